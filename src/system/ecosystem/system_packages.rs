//! The system package to install for a common library.

use std::collections::BTreeSet;

use crate::platform::Release;
use crate::system::linux::backports::{ENTERPRISE, os_release_field};
use crate::text;

static TABLE: text::Table =
    text::Table::new(|| text::rows(include_str!("system_packages.tsv")).collect());

/// A package manager, with the names that one distribution gives its packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// With the release of Debian, from 11 to 13, whose names come closest.
    Apt(u16),
    Dnf,
    Yum,
    Apk,
    /// It is asked by soname, so it needs no column.
    Zypper,
}

/// For advice that names no system.
const USUAL: [Manager; 3] = [Manager::Apt(12), Manager::Dnf, Manager::Apk];

impl Manager {
    /// The family is an `ID` of os-release, or begins a distribution's name.
    pub fn of(family: &str, version: &str) -> Option<Manager> {
        let major = Release::parse(version).map(|release| release.major);
        Some(match (family, major) {
            // Debian's unreleased suites state no version.
            ("debian", _) => Manager::Apt(major.unwrap_or(13).clamp(11, 13)),
            ("ubuntu", Some(..22)) => Manager::Apt(11),
            ("ubuntu", Some(22..24)) => Manager::Apt(12),
            ("ubuntu", _) => Manager::Apt(13),
            ("amazonlinux" | "amzn", Some(2)) => Manager::Yum,
            (_, Some(..=7)) if ENTERPRISE.contains(&family) => Manager::Yum,
            ("amazonlinux" | "amzn" | "fedora", _) => Manager::Dnf,
            _ if ENTERPRISE.contains(&family) => Manager::Dnf,
            ("alpine", _) => Manager::Apk,
            ("opensuse" | "suse", _) => Manager::Zypper,
            _ => return None,
        })
    }

    pub fn of_os_release(content: &str) -> Option<Manager> {
        let field = |key| os_release_field(content, key);
        let mut families = [field("ID")].into_iter().chain(field("ID_LIKE").split(' '));
        families.find_map(|family| Manager::of(family, field("VERSION_ID")))
    }

    /// As a script or a Dockerfile would begin the line.
    pub fn unattended(self) -> &'static str {
        match self {
            Manager::Apt(_) => "apt-get install -y --no-install-recommends",
            Manager::Dnf => "dnf install -y",
            Manager::Yum => "yum install -y",
            Manager::Apk => "apk add",
            Manager::Zypper => "zypper install -y",
        }
    }

    /// `None` if the table does not know the library, or this distribution does not have it.
    pub fn package(self, soname: &str) -> Option<String> {
        let column = match self {
            Manager::Apt(release) => usize::from(release) - 10,
            Manager::Dnf | Manager::Yum | Manager::Zypper => 4,
            Manager::Apk => 5,
        };
        let row = rows(soname).find(|row| row[column] != "-")?;
        match self {
            // openSUSE is known for 64-bit architectures only.
            Manager::Zypper => row[0].contains(".so").then(|| format!("{}()(64bit)", row[0])),
            _ => Some(row[column].trim_end_matches('?').to_owned()),
        }
    }

    /// `` `apt install libgl1` ``; `None` if it has a package for none of the libraries.
    pub fn command(self, sonames: &[&str]) -> Option<String> {
        let start = self.unattended().split(" -y").next()?.replace("apt-get", "apt");
        let packages: BTreeSet<String> =
            sonames.iter().filter_map(|soname| self.package(soname)).collect();
        (!packages.is_empty()).then(|| format!("`{start} {}`", words(&packages)))
    }
}

/// Packages as a shell must get them.
pub fn words(packages: &BTreeSet<String>) -> String {
    // `+` is harmless, but is among what would be quoted.
    let word = |name: &String| match name.contains('(') {
        true => text::shell_word(name),
        false => name.clone(),
    };
    Vec::from_iter(packages.iter().map(word)).join(" ")
}

/// `libz.so`, as Python code asks for it, is any release of the library. `libz.so.2` is not `libz.so.1`.
fn rows(soname: &str) -> impl Iterator<Item = &'static Vec<&'static str>> {
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    TABLE.iter().filter(move |row| match row[0].contains(".so") {
        true => extends(soname, row[0]) || (soname.ends_with(".so") && extends(row[0], soname)),
        false => soname.starts_with(row[0]),
    })
}

pub fn is_known(soname: &str) -> bool {
    rows(soname).next().is_some()
}

/// Whether every usual distribution has a package for it.
pub fn is_common(soname: &str) -> bool {
    USUAL.iter().all(|manager| manager.package(soname).is_some())
}

/// `` `apt install libgl1`, `dnf install mesa-libGL` or `apk add mesa-gl` ``
pub fn install_commands<'a>(sonames: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let sonames = Vec::from_iter(sonames);
    let mut commands = Vec::from_iter(USUAL.iter().filter_map(|it| it.command(&sonames)));
    let last = commands.pop()?;
    Some(if commands.is_empty() { last } else { format!("{} or {last}", commands.join(", ")) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_every_column_and_names_some_package() {
        for row in TABLE.iter() {
            assert!(row.len() == 6 && row[1..].iter().any(|name| *name != "-"), "{row:?}");
        }
        let commands = install_commands(["libGL.so.1", "libunknown.so"]).unwrap();
        assert_eq!(commands, "`apt install libgl1`, `dnf install mesa-libGL` or `apk add mesa-gl`");
    }

    #[test]
    fn a_package_is_named_as_the_release_names_it() {
        for (os_release, soname, expected) in [
            ("ID=debian\nVERSION_ID=\"12\"", "libmagic.so", Some("libmagic1")),
            ("ID=ubuntu\nVERSION_ID=\"24.04\"", "libasound.so.2", Some("libasound2t64")),
            ("ID=debian\nVERSION_ID=\"11\"", "libssl.so.3", None),
            ("ID=debian\nVERSION_ID=\"12\"", "libmagic.so.2", None),
            (
                "ID=rocky\nID_LIKE=\"rhel fedora\"\nVERSION_ID=9.4",
                "libmagic.so.1",
                Some("file-libs"),
            ),
            ("ID=sles\nID_LIKE=suse", "libGL.so.1", Some("libGL.so.1()(64bit)")),
        ] {
            let manager = Manager::of_os_release(os_release).unwrap();
            assert_eq!(manager.package(soname).as_deref(), expected, "{os_release}");
        }
    }
}
