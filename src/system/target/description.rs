//! What `target list` and `target show` tell of a system.

use serde::Serialize;

use super::{Image, names};
use crate::platform::{Arch, Cpython, Libc};
use crate::system::linux::{Libraries, Linux};
use crate::system::{System, database};
use crate::text::{self, Text};

/// A name that `--target` takes.
#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub kind: &'static str,
    pub libc: String,
    pub architectures: Vec<&'static str>,
    /// Other spellings of a distribution's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The distribution that an image is built on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<&'static str>,
}

pub fn listed() -> Vec<Listed> {
    let mut systems: Vec<database::System> = Vec::new();
    for arch in Arch::ALL {
        systems.extend(Libc::ALL.into_iter().flat_map(|libc| database::policies(arch, libc)));
        systems.extend(database::distributions(arch));
    }
    systems.sort_by_cached_key(|system| {
        let name = system.name();
        let family = if system.is_distribution() { name.split(':').next() } else { None };
        let number = text::version_numbers(&name.replace(':', "_")).map(|(_, numbers)| numbers);
        (family, system.libc(), number, system.arch())
    });
    let listed = |systems: &[database::System]| Listed {
        name: systems[0].name().to_owned(),
        aliases: names::aliases(systems[0].name()),
        base: None,
        kind: if systems[0].is_distribution() { "distribution" } else { "policy" },
        libc: format!("{} {}", systems[0].libc(), systems[0].release()),
        architectures: systems.iter().map(|system| system.arch().name()).collect(),
    };
    let mut all: Vec<Listed> = systems.chunk_by(|a, b| a.name() == b.name()).map(listed).collect();
    let official = Image::official_names().into_iter().filter_map(|name| Image::parse(&name)?.ok());
    for image in official.chain(Image::lambdas()) {
        let Some(base) = all.iter().find(|it| it.name == image.distribution) else { continue };
        all.push(Listed {
            name: image.name,
            kind: "image",
            libc: base.libc.clone(),
            architectures: base.architectures.clone(),
            aliases: Vec::new(),
            base: Some(image.distribution),
        });
    }
    all
}

#[derive(Serialize)]
pub struct Description {
    pub name: Text,
    pub architecture: &'static str,
    pub libc: String,
    /// The distribution that a named image is built on, and its Python.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<Cpython>,
    pub program_interpreter: Text,
    pub page_size: Option<u64>,
    pub ld_library_path: Vec<Text>,
    pub ld_preload: Vec<Text>,
    #[serde(rename = "default_folders")]
    pub default_directories: Vec<Text>,
    pub libraries: Vec<Library>,
}

#[derive(Serialize)]
pub struct Library {
    pub soname: Text,
    /// `measured`, `derived` or `approximate` for the database's; `listed` where only the name is
    /// known; the path for a machine's.
    pub source: Text,
    /// The newest version of each family, and the versions without a number.
    pub versions: Vec<&'static str>,
}

impl Linux {
    pub fn description(&self, label: &str) -> Description {
        let mut libraries = Vec::new();
        let program_interpreter = match &self.libraries {
            Libraries::Described(system) => {
                for soname in self.described_names().into_iter().flatten() {
                    libraries.push(
                        self.library(soname).map_or_else(|| named(soname, "listed"), described),
                    );
                }
                system.program_interpreter()
            }
            Libraries::Real(_, runtime) => {
                for (soname, paths) in &runtime.cache {
                    libraries.extend(paths.first().map(|path| named(soname, path)));
                }
                &runtime.loader
            }
        };
        libraries.sort_by(|a, b| a.soname.cmp(&b.soname));
        let directories = self.runtime().map_or(&[][..], |runtime| &runtime.default_directories);
        Description {
            name: Text::new(label),
            architecture: self.arch.name(),
            libc: format!("{} {}", self.libc, self.release),
            base: self.image.as_ref().map(|image| image.distribution),
            python: self.image.as_ref().map(|image| image.python),
            program_interpreter: Text::new(program_interpreter),
            page_size: self.page_size,
            ld_library_path: Text::all(&self.library_path),
            ld_preload: Text::all(&self.preload),
            default_directories: Text::all(directories),
            libraries,
        }
    }
}

fn named(soname: &str, source: &str) -> Library {
    Library { soname: Text::new(soname), source: Text::new(source), versions: Vec::new() }
}

fn described(library: database::Library) -> Library {
    let mut versions: Vec<&str> = library.versions();
    versions.retain(|version| *version != library.soname() && !version.ends_with("_PRIVATE"));
    versions.sort_by_cached_key(|version| std::cmp::Reverse(text::version_numbers(version)));
    versions.dedup_by(|a, b| {
        text::version_numbers(a).zip(text::version_numbers(b)).is_some_and(|(a, b)| a.0 == b.0)
    });
    Library { versions, ..named(library.soname(), &library.provenance().to_string()) }
}
