//! What macOS and its CPythons export. docs/limits.md tells where that knowledge ends.

mod owner;
mod since;

pub use owner::{Owner, is_framework, is_known, may_bring};
pub use since::Since;

use crate::binary::Import;
use crate::platform::{Arch, Cpython, InstructionSet, Os, OsKind, Release, gnu_hash, macos_slices};
use crate::system::database::Library;
use crate::system::database::python::{self, Presence};
use crate::system::target::{Role, Target};
use crate::system::{AnySystem, System};
use crate::text;

pub const LIBSYSTEM: &str = "/usr/lib/libSystem.B.dylib";
pub const LIBCXX: &str = "/usr/lib/libc++.1.dylib";
const LIBOBJC: &str = "/usr/lib/libobjc.A.dylib";
/// libSystem loads the others, so every process has them.
pub const ALWAYS_LOADED: [&str; 3] = [LIBSYSTEM, LIBCXX, LIBOBJC];

/// Apple silicon began with macOS 11, whatever a universal2 tag says for Intel.
const FIRST_ON_ARM: Release = Release::new(11, 0);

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

    /// One for each architecture that a tag promises. `intel` and its kin also name i386, but no
    /// such Python is left, and builds for x86_64 alone commonly carry those tags.
    pub fn targets(release: Release, architectures: &str) -> Vec<Target> {
        let mut slices = macos_slices(architectures);
        if slices.contains(&"x86_64") {
            slices.retain(|&slice| slice != "i386");
        }
        slices.into_iter().filter_map(|slice| Macos::target(release, slice)).collect()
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
    /// is taken to exist. Only libSystem and libc++ have all their exports listed.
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

/// Which listed library or framework has a name in any release, and since when.
pub fn origin(name: &[u8], hash: u32) -> Option<(Library, Option<Since>)> {
    in_every_process(name, hash).or_else(|| framework_with(name, hash))
}

/// The same, of libSystem and libc++ alone.
pub fn in_every_process(name: &[u8], hash: u32) -> Option<(Library, Option<Since>)> {
    let mut libraries = [LIBSYSTEM, LIBCXX].into_iter().filter_map(listed);
    libraries.find_map(|library| Some((library, Since::of(library, name, hash)?)))
}

/// The same, of the frameworks alone.
pub fn framework_with(name: &[u8], hash: u32) -> Option<(Library, Option<Since>)> {
    // The database has only one of the two names of a class.
    if let Some(class) = name.strip_prefix(b"OBJC_METACLASS_") {
        let name = [b"OBJC_CLASS_", class].concat();
        return framework_with(&name, gnu_hash(&name));
    }
    let framework = Library::exporting("macos-frameworks", name, hash)?;
    Some((framework, Since::of(framework, name, hash)?))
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

#[cfg(test)]
mod tests {
    use super::*;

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
            ("SecTrustEvaluateWithError", "10.13", "10.14"),
            ("kIOMainPortDefault", "11.0", "12.0"),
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
