//! Extension modules: how a file's name and its init hook tie it to an `import`.

use super::NativeFile;
use crate::binary::Content;
use crate::binary::elf::Symbols;
use crate::platform::{Arch, Cpython, Libc, Release};
use crate::text;

const HOOK_PREFIXES: [&str; 3] = ["PyInit_", "PyModExport_", "_cffi_pypyinit_"];
/// The hooks of names that are not ASCII hold the name in Punycode.
const ENCODED_HOOK_PREFIXES: [&str; 2] = ["PyInitU_", "PyModExportU_"];

/// What follows a module's name in its file name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix<'a> {
    /// `.so`
    Plain,
    /// `.abi3.so`, `.abi3t.so`, or those with a triplet.
    Stable { free_threaded: bool, triplet: Option<&'a str> },
    /// `.cpython-311-x86_64-linux-gnu.so`
    Cpython { python: Cpython, triplet: Option<&'a str> },
    /// `.pypy310-pp73-x86_64-linux-gnu.so` and the like, or Windows' `.pyd`.
    Other(&'a str),
}

/// A file that is named as an extension module could be.
#[derive(Clone, Copy, Debug)]
pub struct ModuleName<'a> {
    /// The installed path without the suffix. Files that share it are builds of one module.
    pub base: &'a str,
    /// The last part of the dotted name.
    pub stem: &'a str,
    pub suffix: Suffix<'a>,
}

impl<'a> ModuleName<'a> {
    pub fn of(file: &'a NativeFile) -> Option<ModuleName<'a>> {
        let (stem, ending) = text::file_name(&file.path).split_once('.')?;
        let suffix = Suffix::parse(ending)?;
        let base = &file.path[..file.path.len() - ending.len() - 1];
        let stem = if stem == "__init__" { text::file_name(text::parent(base)) } else { stem };
        Some(ModuleName { base, stem, suffix })
    }

    /// Whether these symbols hold the function that `import` calls for this module.
    pub fn has_hook_in(&self, symbols: &Symbols) -> bool {
        if !self.stem.is_ascii() {
            return ENCODED_HOOK_PREFIXES
                .iter()
                .any(|prefix| symbols.exports(prefix.as_bytes()).next().is_some());
        }
        let defines = |prefix: &str| {
            symbols.defines(format!("{prefix}{}", self.stem.replace('-', "_")).as_bytes())
        };
        // Any library may have a function named `initfoo`; Python 2's modules also register.
        let registers =
            || symbols.imports().any(|import| import.name.starts_with(b"Py_InitModule"));
        HOOK_PREFIXES.into_iter().any(defines) || (defines("init") && registers())
    }

    /// Whether the suffix alone says that this is meant to be imported.
    pub fn is_tagged(&self) -> bool {
        matches!(self.suffix, Suffix::Cpython { .. } | Suffix::Other(_))
    }
}

impl<'a> Suffix<'a> {
    fn tagged(tag: &'a str) -> Option<Suffix<'a>> {
        let split =
            |text: &'a str| text.split_once('-').map_or((text, None), |(a, b)| (a, Some(b)));
        Some(match split(tag) {
            ("abi3", triplet) => Suffix::Stable { free_threaded: false, triplet },
            ("abi3t", triplet) => Suffix::Stable { free_threaded: true, triplet },
            ("cpython", Some(rest)) => {
                let (version, triplet) = split(rest);
                Suffix::Cpython { python: Cpython::from_compact(version)?, triplet }
            }
            _ if ["pypy", "graalpy", "pyston"].iter().any(|name| tag.starts_with(name)) => {
                Suffix::Other(tag)
            }
            _ => return None,
        })
    }

    /// The path of an extension without its suffix. Any other path stays as it is.
    pub fn strip(path: &str) -> &str {
        match text::file_name(path).split_once('.') {
            Some((_, ending)) if Suffix::parse(ending).is_some() => {
                &path[..path.len() - ending.len() - 1]
            }
            _ => path,
        }
    }

    /// Reads all that follows the first dot of a file name.
    fn parse(ending: &'a str) -> Option<Suffix<'a>> {
        match ending.strip_suffix(".so") {
            Some(tag) => Suffix::tagged(tag),
            None if ending == "so" => Some(Suffix::Plain),
            None => ending.ends_with("pyd").then_some(Suffix::Other(ending)),
        }
    }

    /// Whether this CPython, on this system, looks for files with this suffix.
    pub fn is_found_by(&self, python: Cpython, arch: Arch, libc: Libc) -> bool {
        let since = |minor| python.version >= Release::new(3, minor);
        // Before 3.11, most musl builds of CPython called themselves `gnu`.
        let fits = |triplet: &str| {
            triplet == arch.triplet(libc) || (!since(11) && triplet == arch.triplet(Libc::Glibc))
        };
        match *self {
            Suffix::Plain => true,
            Suffix::Stable { free_threaded, triplet } => {
                let build_fits = if free_threaded {
                    since(15)
                } else {
                    since(2) && !(python.free_threaded && since(15))
                };
                build_fits && triplet.is_none_or(|triplet| since(15) && fits(triplet))
            }
            Suffix::Cpython { python: built_for, triplet } => {
                built_for == python && triplet.map_or(!since(5), fits)
            }
            Suffix::Other(_) => false,
        }
    }

    pub fn python(&self) -> Option<Cpython> {
        match *self {
            Suffix::Cpython { python, .. } => Some(python),
            _ => None,
        }
    }
}

impl NativeFile {
    /// Its module name, if it is an ELF file with the hook for it, or another format's extension.
    pub fn extension(&self) -> Option<ModuleName<'_>> {
        let name = ModuleName::of(self)?;
        let is_extension = match &self.content {
            Content::Elf(elf) if elf.dynamic.present => name.has_hook_in(&elf.symbols),
            Content::Elf(_) | Content::Foreign(_) => name.is_tagged(),
            _ => false,
        };
        is_extension.then_some(name)
    }

    /// The names of all modules that it has a hook for.
    pub fn hooks(&self) -> Vec<String> {
        let exports =
            self.content.symbols().into_iter().flat_map(|symbols| symbols.exports(b"PyInit_"));
        let mut hooks: Vec<String> =
            exports.map(|(name, _)| text::decode(name).into_owned()).collect();
        hooks.sort_unstable();
        hooks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(tag: &str, python: &str, libc: Libc) -> bool {
        Suffix::tagged(tag).unwrap().is_found_by(
            Cpython::from_dotted(python).unwrap(),
            Arch::X86_64,
            libc,
        )
    }

    #[test]
    fn a_suffix_names_one_build_on_one_system() {
        assert!(found("cpython-311-x86_64-linux-gnu", "3.11", Libc::Glibc));
        assert!(!found("cpython-311-x86_64-linux-gnu", "3.12", Libc::Glibc));
        assert!(!found("cpython-311-aarch64-linux-gnu", "3.11", Libc::Glibc));
        assert!(!found("cpython-313-x86_64-linux-gnu", "3.13t", Libc::Glibc));
        assert!(!found("cpython-311", "3.11", Libc::Glibc));
    }

    #[test]
    fn musl_builds_took_the_gnu_triplet_until_3_11() {
        assert!(found("cpython-310-x86_64-linux-gnu", "3.10", Libc::Musl));
        assert!(!found("cpython-311-x86_64-linux-gnu", "3.11", Libc::Musl));
    }
}
