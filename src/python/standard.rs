//! What the standard library holds, on each setup.

use std::sync::LazyLock;

use ruff_python_stdlib::sys::is_known_standard_library;
use rustc_hash::FxHashMap;

use super::Setups;
use crate::platform::OsKind;

/// The releases that Ruff has lists for. Earlier and later ones are taken to be like the nearest.
pub const OLDEST_MINOR: u16 = 7;
const NEWEST_MINOR: u16 = 15;

/// Every Python has these, and Ruff's lists leave them out.
const UNLISTED: [&str; 2] = ["__future__", "__main__"];

/// From the lines headed "Availability" in Python's library reference.
pub const ONLY_ON_WINDOWS: [&str; 8] =
    ["_overlapped", "_winapi", "_winreg", "msilib", "msvcrt", "nt", "winreg", "winsound"];
pub const NOT_ON_WINDOWS: [&str; 9] =
    ["crypt", "fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios"];

/// The setups whose release has this top-level module, on some system.
pub fn releases_with(module: &str) -> Setups {
    if UNLISTED.contains(&module) || module.starts_with("_sysconfigdata") {
        return Setups::ALL;
    }
    let mut found = Setups::NONE;
    for minor in OLDEST_MINOR..=NEWEST_MINOR {
        if is_known_standard_library(minor as u8, module) {
            found = found | releases(minor, minor);
        }
    }
    found
}

/// Whether some release has this top-level module.
pub fn is_standard(module: &str) -> bool {
    !releases_with(module).is_empty()
}

/// The setups whose system has this top-level module, if their release has it.
pub fn systems_with(module: &str) -> Setups {
    let windows = || Setups::matching(|setup| setup.os == OsKind::Windows);
    if ONLY_ON_WINDOWS.contains(&module) {
        return windows();
    }
    if NOT_ON_WINDOWS.contains(&module) { !windows() } else { Setups::ALL }
}

/// The setups that have a name or a submodule, such as `typing.Self`. Only those that some release
/// added or removed are known, and any other is taken to be everywhere.
pub fn releases_with_member(module: &str, name: &str) -> Setups {
    static CHANGED: LazyLock<FxHashMap<(&str, &str), Setups>> = LazyLock::new(|| {
        let mut changed = FxHashMap::default();
        for line in include_str!("standard.tsv").lines().filter(|line| !line.starts_with('#')) {
            let [module, first, last, names] = line.split('\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            let setups = releases(first.parse().unwrap_or(0), last.parse().unwrap_or(u16::MAX));
            changed.extend(names.split(' ').map(|name| ((module, name), setups)));
        }
        changed
    });
    CHANGED.get(&(module, name)).copied().unwrap_or(Setups::ALL)
}

fn releases(first: u16, last: u16) -> Setups {
    let from = if first <= OLDEST_MINOR { Setups::ALL } else { Setups::since(first) };
    if last >= NEWEST_MINOR { from } else { from & !Setups::since(last + 1) }
}
