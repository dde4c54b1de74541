//! What follows a module's name in its file name, and which interpreters look for it.

use crate::platform::{Arch, Cpython, Libc, Os, Release};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix<'a> {
    /// `.so`
    Plain,
    /// `.abi3.so`, `.abi3t.so`, or those with a triplet.
    Stable { free_threaded: bool, triplet: Option<&'a str> },
    /// `.cpython-311-x86_64-linux-gnu.so`. `flags` follow the version, as `d` and `m` do.
    Cpython { python: Cpython, flags: &'a str, triplet: Option<&'a str> },
    /// `.pyd`, or `.cp311-win_amd64.pyd` with that Python and platform.
    Pyd(Option<(Cpython, &'a str)>),
    /// `.pypy310-pp73-x86_64-linux-gnu.so` and the like, without the first and last dot's parts.
    Other(&'a str),
}

impl<'a> Suffix<'a> {
    /// Reads all that follows the first dot of a file name.
    pub(super) fn parse(ending: &'a str) -> Option<Suffix<'a>> {
        let (tag, extension) = ending.rsplit_once('.').unwrap_or(("", ending));
        let split =
            |text: &'a str| text.split_once('-').map_or((text, None), |(a, b)| (a, Some(b)));
        let is_other = ["pypy", "graalpy", "pyston"].iter().any(|name| tag.starts_with(name));
        Some(match (split(tag), extension) {
            (_, "so" | "pyd") if is_other => Suffix::Other(tag),
            (("", None), "so") => Suffix::Plain,
            (("abi3", triplet), "so") => Suffix::Stable { free_threaded: false, triplet },
            (("abi3t", triplet), "so") => Suffix::Stable { free_threaded: true, triplet },
            (("cpython", Some(rest)), "so") => {
                let (version, triplet) = split(rest);
                let flags = version.trim_start_matches(|c: char| c.is_ascii_digit());
                Suffix::Cpython { python: Cpython::from_compact(version)?, flags, triplet }
            }
            (("", None), "pyd") => Suffix::Pyd(None),
            ((python, Some(platform)), "pyd")
                if let Some(python) = python.strip_prefix("cp").and_then(Cpython::from_compact) =>
            {
                Suffix::Pyd(Some((python, platform)))
            }
            // `MPI.msmpi.cp311-win_amd64.pyd` is for a finder of the package's own, as with `.so`.
            (_, "pyd") if !tag.contains('.') => Suffix::Other(tag),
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

    /// The suffix that a CPython tries first.
    pub fn own(python: Cpython, os: &Os) -> String {
        match os {
            Os::Windows { .. } if python.version < Release::new(3, 5) => ".pyd".to_owned(),
            Os::Windows { .. } => format!(
                ".cp{}-{}.pyd",
                python.compact().trim_end_matches('m'),
                os.suffix_platform()
            ),
            _ if python.version < Release::new(3, 0) => ".so".to_owned(),
            _ => format!(".cpython-{}-{}.so", python.compact(), os.suffix_platform()),
        }
    }

    /// Whether this CPython, on this system, looks for files with this suffix. `is_debug` is for a
    /// build with `--with-pydebug`, which from 3.8 on also takes the extensions of the usual one.
    pub fn is_found_by(&self, python: Cpython, is_debug: bool, os: &Os) -> bool {
        let since = |minor| python.version >= Release::new(3, minor);
        let fits = |triplet: &str| match *os {
            // Before 3.11, most musl builds of CPython called themselves `gnu`.
            Os::Linux { arch, .. } if !since(11) && triplet == arch.triplet(Libc::Glibc) => true,
            _ => triplet == os.suffix_platform(),
        };
        match (*self, os) {
            (Suffix::Pyd(None), Os::Windows { .. }) => true,
            (Suffix::Pyd(Some((built_for, platform))), Os::Windows { .. }) => {
                built_for == python && fits(platform)
            }
            (Suffix::Pyd(_) | Suffix::Other(_), _) | (_, Os::Windows { .. }) => false,
            (Suffix::Plain, _) => true,
            (Suffix::Stable { free_threaded, triplet }, _) => {
                let build_fits = if free_threaded {
                    since(15)
                } else {
                    since(2) && !(python.free_threaded && since(15))
                };
                build_fits && triplet.is_none_or(|triplet| since(15) && fits(triplet))
            }
            (Suffix::Cpython { python: built_for, flags, triplet }, _) => {
                // pymalloc's `m` went with 3.8, and wide Unicode's `u` with 3.3.
                let has_right_flags =
                    flags.contains('m') != since(8) && !(flags.contains('u') && since(3));
                let has_right_debug = flags.contains('d') == is_debug || (is_debug && since(8));
                built_for == python
                    && has_right_flags
                    && has_right_debug
                    && triplet.map_or(!since(5), fits)
            }
        }
    }

    /// Whether the implementation with this ABI tag looks for it. `None` where that is not known.
    pub fn is_found_by_other(&self, abi: &str, os: &Os) -> Option<bool> {
        let Suffix::Other(tag) = self else {
            // PyPy looks for its own suffix alone, and no other implementation for CPython's.
            return (self.python().is_some() || abi.starts_with("pypy")).then_some(false);
        };
        // `pypy310_pp73`; an environment gives only `pypy`, and old tags have other forms.
        let Some((version, api)) =
            abi.split_once("_pp").filter(|(version, _)| version.starts_with("pypy3"))
        else {
            let family = abi.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            return (family == "pypy" && !tag.starts_with(family)).then_some(false);
        };
        let Some(triplet) = tag.strip_prefix(&format!("{version}-pp{api}-")) else {
            return Some(false);
        };
        Some(match *os {
            // PyPy spells two processors its own way, and has called musl `gnu`.
            Os::Linux { arch, .. } => {
                let cpu = triplet.split('-').next().unwrap_or_default();
                cpu == arch.triplet_cpu()
                    || cpu == arch.name()
                    || matches!(
                        (cpu, arch),
                        ("x86", Arch::I686) | ("ppc_64", Arch::Ppc64 | Arch::Ppc64le)
                    )
            }
            _ => triplet == os.suffix_platform(),
        })
    }

    pub fn python(&self) -> Option<Cpython> {
        match *self {
            Suffix::Cpython { python, .. } | Suffix::Pyd(Some((python, _))) => Some(python),
            _ => None,
        }
    }

    /// The architecture and C library that its triplet names.
    pub fn linux(&self) -> Option<(Arch, Libc)> {
        let (Suffix::Cpython { triplet, .. } | Suffix::Stable { triplet, .. }) = *self else {
            return None;
        };
        let mut systems = Arch::ALL.into_iter().flat_map(|arch| Libc::ALL.map(|libc| (arch, libc)));
        systems.find(|&(arch, libc)| triplet == Some(&arch.triplet(libc)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn os(tag: &str) -> Os {
        Os::of_tag(&crate::platform::PlatformTag::parse(tag)).unwrap()
    }

    #[test]
    fn a_suffix_names_one_build_on_one_system() {
        let (glibc, musl) = ("manylinux_2_17_x86_64", "musllinux_1_2_x86_64");
        let cases = [
            ("cpython-311-x86_64-linux-gnu.so", "3.11", glibc, true),
            ("cpython-311-x86_64-linux-gnu.so", "3.12", glibc, false),
            ("cpython-311-aarch64-linux-gnu.so", "3.11", glibc, false),
            ("cpython-313-x86_64-linux-gnu.so", "3.13t", glibc, false),
            ("cpython-311.so", "3.11", glibc, false),
            ("cpython-311d-x86_64-linux-gnu.so", "3.11", glibc, false),
            ("cpython-311m-x86_64-linux-gnu.so", "3.11", glibc, false),
            ("cpython-37m-x86_64-linux-gnu.so", "3.7", glibc, true),
            ("cpython-37-x86_64-linux-gnu.so", "3.7", glibc, false),
            ("cpython-310-x86_64-linux-gnu.so", "3.10", musl, true),
            ("cpython-311-x86_64-linux-gnu.so", "3.11", musl, false),
            ("cpython-311-darwin.so", "3.11", "macosx_11_0_arm64", true),
            ("abi3.so", "3.11", "macosx_11_0_arm64", true),
            ("cp311-win_amd64.pyd", "3.11", "win_amd64", true),
            ("cp311-win_amd64.pyd", "3.11", "win32", false),
            ("cp313t-win_amd64.pyd", "3.13", "win_amd64", false),
            ("pyd", "3.11", "win_arm64", true),
            ("abi3.pyd", "3.11", "win_amd64", false),
            ("abi3.so", "3.11", "win_amd64", false),
        ];
        for (ending, python, tag, is_found) in cases {
            let (suffix, python) =
                (Suffix::parse(ending).unwrap(), Cpython::from_dotted(python).unwrap());
            assert_eq!(suffix.is_found_by(python, false, &os(tag)), is_found, "{ending} on {tag}");
        }
    }

    #[test]
    fn pypy_looks_for_its_own_version_and_architecture_alone() {
        let cases = [
            ("pypy310-pp73-x86_64-linux-gnu.so", true),
            ("pypy39-pp73-x86_64-linux-gnu.so", false),
            ("pypy310-pp73-aarch64-linux-gnu.so", false),
            ("cpython-310-x86_64-linux-gnu.so", false),
            ("abi3.so", false),
        ];
        for (ending, is_found) in cases {
            let found = Suffix::parse(ending)
                .unwrap()
                .is_found_by_other("pypy310_pp73", &os("manylinux_2_17_x86_64"));
            assert_eq!(found, Some(is_found), "{ending}");
        }
    }
}
