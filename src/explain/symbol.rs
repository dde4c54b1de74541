//! What the database knows of a symbol: which library or Python exports it, and since when.

use serde::Serialize;

use super::availability::{self, Availability};
use super::log::Loader;
use crate::diagnostic::symbol::demangle;
use crate::loader::linux::binds;
use crate::platform::{Arch, Cpython, Libc, gnu_hash};
use crate::system::database::python::{self, Presence};
use crate::system::database::{self, Library, Provenance, System};
use crate::system::target::{KNOWN_CPYTHONS, any_cpython_has};
use crate::text::{self, Text};

#[derive(Clone, Debug, Default, Serialize)]
pub struct SymbolFacts {
    pub name: Text,
    /// The version that the reference asks for.
    pub version: Option<Text>,
    pub demangled: Option<Text>,
    /// The library that had it first comes first.
    pub libraries: Vec<Exporter>,
    /// `None` where no library exports it, or old releases of the library are not known.
    pub availability: Option<Availability>,
    pub python: Option<PythonFacts>,
    /// Newer glibc keeps it only for references that carry a version.
    pub withdrawn: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Exporter {
    pub library: &'static str,
    #[serde(skip)]
    pub loader: Loader,
    pub first_version: Option<&'static str>,
    pub since: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PythonFacts {
    pub exported_by: Vec<Cpython>,
    /// Versions of which only some patch releases or builds export it.
    pub sometimes_exported_by: Vec<Cpython>,
    pub missing_from: Vec<Cpython>,
    pub stable_abi_since: Option<String>,
}

impl SymbolFacts {
    /// `libcs` are the kinds of system to ask; a library that musl's lack is asked of glibc's.
    pub fn look_up(name: &str, version: Option<&str>, arch: Option<Arch>, libcs: &[Libc]) -> Self {
        let mut known = availability::candidates(arch).into_iter();
        let known = known.find(|&arch| !database::origins(arch, name).is_empty());
        let origins = known.map(|arch| database::origins(arch, name)).unwrap_or_default();
        let hash = gnu_hash(name.as_bytes());
        let libraries = |system: System| -> Vec<Library> {
            origins.iter().filter_map(|origin| system.library(origin.library)).collect()
        };
        let has = |system: System| {
            let mut definitions = libraries(system)
                .into_iter()
                .flat_map(|one| one.definitions(name.as_bytes(), hash));
            definitions.any(|found| binds(version, found, system.libc()))
        };
        let newest = known.and_then(|arch| database::newest(arch, Libc::Glibc));
        let is_approximate = newest.map(libraries).is_some_and(|libraries| {
            libraries.iter().any(|library| library.provenance() == Provenance::Approximate)
        });
        let is_libc = origins.iter().any(|origin| is_part_of_libc(origin.library));
        let libcs = if is_libc { libcs } else { &[Libc::Glibc] };
        let on_glibc = origins.iter().any(|origin| origin.libc == Libc::Glibc);
        // Asked about one version, tell of that one alone.
        let defining = |origin: &database::Origin| {
            let library = newest?.library(origin.library)?;
            let mut versions =
                library.definitions(name.as_bytes(), hash).filter_map(|one| one.version);
            let found = versions.find(|&found| Some(found) == version)?;
            Some(Exporter {
                first_version: Some(found),
                since: database::version_release(found),
                ..origin.into()
            })
        };
        let mut exporters: Vec<Exporter> = origins.iter().filter_map(defining).collect();
        if exporters.is_empty() {
            exporters = origins.iter().map(Exporter::from).collect();
        }
        let ask = |arch| Availability::of(arch, libcs, has);
        SymbolFacts {
            version: version.map(Text::new),
            libraries: exporters,
            availability: if is_approximate { None } else { known.map(ask) },
            python: any_cpython_has(name.as_bytes(), hash)
                .then(|| PythonFacts::look_up(name, hash)),
            withdrawn: on_glibc && is_libc && version.is_none() && !newest.is_some_and(has),
            ..SymbolFacts::unknown(name)
        }
    }

    /// What the spelling alone tells.
    pub fn unknown(name: &str) -> Self {
        let demangled = demangle(name).map(Text::new);
        SymbolFacts { name: Text::new(name), demangled, ..SymbolFacts::default() }
    }

    pub fn is_known(&self) -> bool {
        !self.libraries.is_empty() || self.python.is_some()
    }

    pub fn exporter_on(&self, libc: Libc) -> Option<&Exporter> {
        self.libraries.iter().find(|exporter| exporter.loader == Loader::Linux(libc))
    }
}

impl From<&database::Origin> for Exporter {
    fn from(origin: &database::Origin) -> Exporter {
        let (library, loader) = (origin.library, Loader::Linux(origin.libc));
        Exporter { library, loader, first_version: origin.version, since: origin.since.clone() }
    }
}

impl Exporter {
    /// Whether `since` alone tells which releases of its system have the symbol.
    pub fn is_dated(&self) -> bool {
        match self.loader {
            Loader::Macos => true,
            Loader::Linux(_) | Loader::Windows => false,
        }
    }

    /// `libstdc++ since GLIBCXX_3.4.21 (GCC 5)`
    pub fn describe(&self) -> String {
        let library = if self.library == "libc.so" { "musl" } else { text::stem(self.library) };
        match (self.first_version, &self.since) {
            (Some(version), Some(release)) => format!("{library} since {version} ({release})"),
            (Some(version), None) => format!("{library}, in version {version}"),
            (None, Some(release)) => format!("{library} since {release}"),
            (None, None) => library.to_owned(),
        }
    }
}

impl PythonFacts {
    fn look_up(name: &str, hash: u32) -> PythonFacts {
        let with = |wanted: Presence| {
            let mut pythons = KNOWN_CPYTHONS.clone();
            pythons.retain(|&one| python::presence(one, name.as_bytes(), hash) == wanted);
            pythons.sort_by_key(|one| one.free_threaded);
            pythons
        };
        PythonFacts {
            exported_by: with(Presence::Always),
            sometimes_exported_by: with(Presence::SomeReleases),
            missing_from: with(Presence::Never),
            stable_abi_since: python::stable_abi_since(name).map(|since| since.to_string()),
        }
    }
}

pub fn is_part_of_libc(soname: &str) -> bool {
    let parts = ["c", "m", "dl", "pthread", "rt", "util", "resolv", "mvec", "anl", "nsl"];
    let name = text::stem(soname).strip_prefix("lib");
    name.is_some_and(|name| parts.contains(&name)) || soname.starts_with("ld")
}

/// The known names within a slip or two of this one, the nearest first.
pub fn near_misses(typed: &str) -> Vec<&'static str> {
    let most = if typed.len() < 8 { 1 } else { 2 };
    let plain = |name: &str| name.trim_start_matches('_').to_ascii_lowercase();
    let typed_plain = plain(typed);
    let names = database::symbol_names().filter(|name| name.len().abs_diff(typed.len()) <= 2);
    let scored = names.map(|name| (strsim::osa_distance(&typed_plain, &plain(name)), name));
    let mut near: Vec<_> = scored.filter(|(distance, _)| *distance <= most).collect();
    near.sort_unstable();
    near.into_iter().take(3).map(|(_, name)| name).collect()
}
