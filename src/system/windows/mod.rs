//! What Windows 10 and 11, Microsoft's runtime and CPython for Windows offer, by name.

mod names;
mod python;
mod search;

pub use names::{Origin, PythonDll, is_known_dll, origin};
pub use python::{any_cpython_has, is_measured};
pub use search::{SearchFlags, always_search_path};

use crate::binary::Import;
use crate::platform::{Arch, Cpython, Os, OsKind, Release, gnu_hash};
use crate::system::database::python::Presence;
use crate::system::database::{Library, Provenance};
use crate::system::target::{Role, Target};
use crate::system::{AnySystem, System};

#[derive(Clone)]
pub struct Windows {
    pub arch: Arch,
}

/// What is known of a name such as `api-ms-win-core-path-l1-1-0.dll`, which is no file: the loader
/// maps it to a DLL of the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApiSet {
    Known,
    /// Other versions of it are known.
    OtherVersion,
    Unknown,
}

/// The data keeps lists of names in the form of libraries.
fn list(name: &str) -> Option<Library> {
    Library::of("windows", "any", name, "10")
}

fn is_on(list_name: &str, name: &str) -> bool {
    let (name, hash) = (name.as_bytes(), gnu_hash(name.as_bytes()));
    list(list_name).is_some_and(|list| list.definitions(name, hash).next().is_some())
}

/// `None` for a name that is not spelled like one. Every name here is in lower case.
pub fn api_set(name: &str) -> Option<ApiSet> {
    if !name.starts_with("api-ms-") && !name.starts_with("ext-ms-") {
        return None;
    }
    // The loader ignores the last number.
    let contract = name.rsplit_once('-')?.0;
    Some(match contract.rsplitn(3, '-').last() {
        _ if contract.ends_with(|c: char| c.is_ascii_digit()) && is_on("ApiSets", contract) => {
            ApiSet::Known
        }
        Some(family) if is_on("ApiSets", family) => ApiSet::OtherVersion,
        _ => ApiSet::Unknown,
    })
}

/// Whether a name is one of Windows's own.
pub fn is_part_of_windows(name: &str) -> bool {
    api_set(name).map_or_else(|| is_on("System32", name), |set| set == ApiSet::Known)
}

/// Whether a name that a described DLL lacks is really missing, for code of this toolset.
pub fn has_all_exports(library: Library, toolset: Option<Release>) -> bool {
    let is_newer = || toolset.zip(Release::parse(library.edition())).is_some_and(|(a, b)| a > b);
    library.provenance() == Provenance::Measured && !is_newer()
}

impl Windows {
    pub fn target(arch: Arch) -> Target {
        let label = Os::Windows { arch }.plain_tag();
        Target { label, role: Role::Floor, system: AnySystem::Windows(Windows { arch }) }
    }
}

impl System for Windows {
    fn os(&self) -> Os {
        Os::Windows { arch: self.arch }
    }

    fn python_exports(&self, python: Cpython, import: &Import<'_>) -> Presence {
        python::python_exports(self.arch, python, import)
    }

    fn may_be_in_pypy(&self, name: &[u8]) -> bool {
        python::may_be_in_pypy(name)
    }

    /// A DLL that Windows, Python or the Visual C++ redistributable puts where every search finds
    /// it. An approximate library stands in for one whose exports are not recorded.
    fn library(&self, name: &str) -> Option<Library> {
        let name = name.to_ascii_lowercase();
        let is_installed = matches!(origin(&name), Some(Origin::Python | Origin::Redistributable));
        if !is_installed && !is_part_of_windows(&name) {
            return None;
        }
        let file = if name.starts_with("api-ms-win-crt-") { "ucrtbase.dll" } else { &name };
        Library::editions("windows-runtime", OsKind::Windows.arch_name(self.arch), file)
            .next_back()
            .or(list("System32"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_api_set_is_known_by_all_but_its_last_number() {
        assert_eq!(api_set("api-ms-win-core-synch-l1-2-9.dll"), Some(ApiSet::Known));
        assert_eq!(api_set("api-ms-win-core-synch-l7-1-0.dll"), Some(ApiSet::OtherVersion));
        assert_eq!(api_set("api-ms-win-core-none-l1-1-0.dll"), Some(ApiSet::Unknown));
        assert_eq!(api_set("api-client.dll"), None);
    }

    #[test]
    fn exports_are_recorded_for_the_runtime_on_amd64_alone() {
        let is_recorded = |arch, name| {
            let library = Windows { arch }.library(name);
            library.map(|library| has_all_exports(library, None))
        };
        assert_eq!(is_recorded(Arch::X86_64, "api-ms-win-crt-heap-l1-1-0.dll"), Some(true));
        assert_eq!(is_recorded(Arch::X86_64, "MSVCP140.dll"), Some(true));
        assert_eq!(is_recorded(Arch::I686, "MSVCP140.dll"), Some(false));
        assert_eq!(is_recorded(Arch::Aarch64, "KERNEL32.dll"), Some(false));
        assert_eq!(is_recorded(Arch::X86_64, "ucrtbased.dll"), None);
    }
}
