//! What macOS and its CPythons export. docs/limits.md tells where that knowledge ends.

mod since;

use std::sync::LazyLock;

pub use since::Since;

use crate::binary::Import;
use crate::platform::{Arch, Cpython, InstructionSet, Os, OsKind, Release, macos_slices};
use crate::system::database::Library;
use crate::system::database::python::{self, Presence};
use crate::system::target::{Role, Target};
use crate::system::{AnySystem, System};
use crate::text::{self, Table};

pub const LIBSYSTEM: &str = "/usr/lib/libSystem.B.dylib";
pub const LIBCXX: &str = "/usr/lib/libc++.1.dylib";
/// libSystem loads the others, so every process has them.
pub const ALWAYS_LOADED: [&str; 3] = [LIBSYSTEM, LIBCXX, "/usr/lib/libobjc.A.dylib"];

/// Apple silicon began with macOS 11, whatever a universal2 tag says for Intel.
const FIRST_ON_ARM: Release = Release::new(11, 0);

static LIBRARIES: Table = LazyLock::new(|| text::rows(include_str!("libraries.tsv")).collect());
static FRAMEWORKS: Table = LazyLock::new(|| text::rows(include_str!("frameworks.tsv")).collect());

#[derive(Clone)]
pub struct Macos {
    pub release: Release,
    pub arch: Arch,
}

impl Macos {
    /// `None` for an architecture that is not modelled.
    pub fn target(release: Release, slice: &str) -> Option<Target> {
        let arch = OsKind::Macos.arch_named(slice)?;
        let release = if arch == Arch::Aarch64 { FIRST_ON_ARM.max(release) } else { release };
        let label = format!("macosx_{}_{}_{slice}", release.major, release.minor);
        Some(Target { label, role: Role::Floor, system: AnySystem::Macos(Macos { release, arch }) })
    }

    /// One for each architecture that a tag promises.
    pub fn targets(release: Release, architectures: &str) -> Vec<Target> {
        let slices = macos_slices(architectures).into_iter();
        slices.filter_map(|slice| Macos::target(release, slice)).collect()
    }
}

impl System for Macos {
    fn os(&self) -> Os {
        Os::Macos { release: self.release, arch: self.arch }
    }

    /// Every Apple processor that macOS runs on has LSE.
    fn has_instructions(&self, set: InstructionSet) -> Option<bool> {
        (set == InstructionSet::Lse).then_some(true)
    }

    /// Only Apple can write to the system's directories, so whatever a file was linked with there
    /// is taken to exist. The exports of all but libSystem and libc++ are not listed.
    fn library(&self, path: &str) -> Option<Library> {
        if !is_in_system(path) {
            return None;
        }
        listed(path).or_else(|| in_database("unlisted"))
    }

    fn python_exports(&self, python: Cpython, import: &Import<'_>) -> Presence {
        match only_system_with(import.name, import.hash) {
            Some("linux") => Presence::Never,
            Some(_) => Presence::SomeReleases,
            None => python::presence(python, import.name, import.hash),
        }
    }
}

pub fn is_in_system(path: &str) -> bool {
    let is_sealed = ["/usr/lib/", "/System/"].iter().any(|top| path.starts_with(top));
    is_sealed && !is_python_library(path) && !path.contains("/../")
}

fn in_database(name: &str) -> Option<Library> {
    Library::of("macos", "any", name, "any")
}

/// The library at a path, if its exports are listed.
pub fn listed(path: &str) -> Option<Library> {
    match path {
        LIBSYSTEM | "/usr/lib/libSystem.dylib" => in_database(LIBSYSTEM),
        LIBCXX | "/usr/lib/libc++.dylib" => in_database(LIBCXX),
        _ => None,
    }
}

/// Which listed library has a name in any release, and since when.
pub fn origin(name: &[u8], hash: u32) -> Option<(Library, Option<Since>)> {
    let mut libraries = [LIBSYSTEM, LIBCXX].into_iter().filter_map(listed);
    libraries.find_map(|library| Some((library, Since::of(library, name, hash)?)))
}

fn only_system_with(name: &[u8], hash: u32) -> Option<&'static str> {
    in_database("python")?.definitions(name, hash).next()?.version
}

/// One of Python's names that no build for Linux has.
pub fn is_pythons_only_here(name: &[u8], hash: u32) -> bool {
    only_system_with(name, hash) == Some("macos")
}

/// `Python.framework/Versions/3.12/Python` or `libpython3.12.dylib`, wherever it lies.
pub fn is_python_library(path: &str) -> bool {
    let name = text::file_name(path);
    let version = name.strip_prefix("libpython");
    matches!(name, "Python" | "Python3" | "PythonT")
        || version.is_some_and(|rest| rest.starts_with(['2', '3', '.']) && rest.ends_with(".dylib"))
}

fn row_of(path: &str) -> Option<&'static [&'static str]> {
    let name = path.strip_prefix("/usr/lib/")?;
    LIBRARIES.iter().find(|row| row[0] == name).map(Vec::as_slice)
}

/// Whether a search may count on a path that no file was seen to be linked with.
pub fn is_known(path: &str) -> bool {
    row_of(path).is_some() || path.starts_with("/usr/lib/swift/libswift")
}

/// Whether a library of the system may load others that are not known.
fn loads_more(path: &str) -> bool {
    row_of(path).is_none_or(|row| row[1] != "alone")
}

/// Whether what the system's library at a path loads may export a name.
pub fn may_bring(path: &str, name: &[u8]) -> bool {
    match row_of(path).map(|row| row[1]) {
        None => true,
        Some("alone") => false,
        Some(starts) => starts.split(' ').any(|start| name.starts_with(start.as_bytes())),
    }
}

/// An unlisted part of the system, to which a name belongs by its spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    /// By its file name.
    Library(&'static str),
    Framework(&'static str),
}

impl Owner {
    pub fn of(name: &[u8]) -> Option<Owner> {
        let begins =
            |starts: &[&str]| starts.iter().any(|start| name.starts_with(start.as_bytes()));
        let library = LIBRARIES.iter().find(|row| begins(&row[2..]));
        let framework = || FRAMEWORKS.iter().find(|row| begins(&row[1..]));
        library
            .map(|row| Owner::Library(row[0]))
            .or_else(|| Some(Owner::Framework(framework()?[0])))
    }

    /// Whether it is, or may be loaded by, the system's library at a path.
    pub fn comes_with(self, path: &str) -> bool {
        loads_more(path) || matches!(self, Owner::Library(name) if name == text::file_name(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::gnu_hash;

    fn lacks(release: &str, name: &str) -> bool {
        let (_, since) = origin(name.as_bytes(), gnu_hash(name.as_bytes())).unwrap();
        since.is_some_and(|since| since.is_after(Release::parse(release).unwrap()))
    }

    /// Apple's headers and LLVM's state these dates apart from the builds that were measured.
    #[test]
    fn dates_agree_with_the_headers() {
        let dates = [
            ("clock_gettime", "10.11", "10.12"),
            ("utimensat", "10.12", "10.13"),
            ("preadv", "10.15", "11.0"),
            ("mkfifoat", "12.0", "13.0"),
            ("_ZNSt3__123__cxx_atomic_notify_allEPVKv", "10.15", "11.0"),
            ("_ZNSt3__113basic_filebufIcNS_11char_traitsIcEEE5closeEv", "11.0", "12.0"),
            ("_ZNSt3__18to_charsEPcS0_d", "13.0", "13.3"),
            ("_ZNSt3__13pmr20get_default_resourceEv", "13.3", "14.0"),
        ];
        for (name, before, first) in dates {
            assert!(lacks(before, name) && !lacks(first, name), "{name}");
        }
        assert!(!lacks("10.4", "malloc") && !lacks("10.9", "__cxa_throw"));
    }

    #[test]
    fn a_framework_may_bring_any_name_and_a_listed_library_only_some() {
        assert!(may_bring("/System/Library/Frameworks/Cocoa.framework/Cocoa", b"hts_open"));
        assert!(may_bring("/usr/lib/libcurl.4.dylib", b"EVP_sha256"));
        assert!(!may_bring("/usr/lib/libcurl.4.dylib", b"hts_open"));
        assert!(!may_bring(LIBSYSTEM, b"alone"));
    }

    #[test]
    fn only_sealed_directories_hold_system_libraries() {
        let macos = Macos { release: Release::new(11, 0), arch: Arch::Aarch64 };
        assert!(macos.library("/System/Library/Frameworks/Metal.framework/Metal").is_some());
        for path in [
            "/usr/local/lib/libz.1.dylib",
            "/usr/lib/../local/lib/libz.1.dylib",
            "/System/Library/Frameworks/Python.framework/Versions/2.7/Python",
        ] {
            assert!(macos.library(path).is_none(), "{path}");
        }
    }
}
