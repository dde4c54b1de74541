//! When two diagnostics are the same fault.
//!
//! An [`Identity`] is the key: a fault on one system, without what a rebuild changes. Baselines,
//! fingerprints, releases, `diff` and `coverage` all compare it. Within one input no rebuild lies
//! between two diagnostics, so they are compared exactly, as an [`Occurrence`].

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use serde::{Deserialize, Serialize};

use super::{Code, Diagnostic, Doubt, Problem, Severity, Subject, Symbol};
use crate::install::{PackageId, Suffix};
use crate::platform::{Arch, OsKind, normalize_name};
use crate::text::{self, Text};

/// What diagnostics share if one piece of advice serves them all, whatever they are about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProblemKind {
    system: Option<OsKind>,
    severity: Severity,
    problem: Discriminant<Problem>,
    doubt: Option<Discriminant<Doubt>>,
}

impl Diagnostic {
    pub fn kind(&self) -> ProblemKind {
        ProblemKind {
            system: self.system,
            severity: self.severity(),
            problem: discriminant(&self.problem),
            doubt: self.doubt.as_ref().map(discriminant),
        }
    }

    /// What is wrong on any system is wrong on the other's too.
    pub fn shares_system(&self, other: &Diagnostic) -> bool {
        self.system.zip(other.system).is_none_or(|(own, other)| own == other)
    }
}

/// One fault of one input, whichever root or target showed it.
#[derive(PartialEq, Eq, Hash)]
pub struct Occurrence<'a> {
    package: Option<PackageId>,
    file: Option<&'a str>,
    about: About<'a>,
}

/// A symbol or library can be missing for another reason on each target, so those have no code.
#[derive(PartialEq, Eq, Hash)]
enum About<'a> {
    Symbol { name: &'a str, version: Option<&'a str> },
    Library(&'a str),
    Version { library: &'a str, name: &'a str },
    File(Code, Option<&'a str>),
    Input(&'a Problem, Option<&'a str>),
}

impl Occurrence<'_> {
    pub fn of(diagnostic: &Diagnostic) -> Occurrence<'_> {
        let item = diagnostic.subject.as_ref().map(Subject::name);
        let about = match &diagnostic.subject {
            // One file of metadata may have several faults, which only the problem tells apart.
            _ if diagnostic.file.is_none() || diagnostic.code() == Code::InvalidWheel => {
                About::Input(&diagnostic.problem, item)
            }
            Some(Subject::Symbol(symbol)) => {
                About::Symbol { name: &symbol.name, version: symbol.version.as_deref() }
            }
            Some(Subject::Library { name, .. }) => About::Library(name),
            Some(Subject::Version { library, name, .. }) => About::Version { library, name },
            Some(Subject::Item(_)) | None => About::File(diagnostic.code(), item),
        };
        Occurrence { package: diagnostic.package, file: diagnostic.file.as_deref(), about }
    }
}

/// One fault, without whatever a rebuild changes. Users store these: a field keeps its meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<String>,
    /// Text, so that a file with a code from another release still opens.
    code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    library: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<String>,
    /// It is not stored: one baseline serves the wheels of every system.
    #[serde(skip)]
    system: Option<OsKind>,
}

impl Identity {
    /// `package` is empty if no package owns the file.
    pub fn of(diagnostic: &Diagnostic, package: &str) -> Identity {
        let stored = |text: &str| Some(Text::new(text).into());
        let mut identity = Identity {
            package: if package.is_empty() { None } else { stored(package) },
            system: diagnostic.system,
            code: diagnostic.code().name().to_owned(),
            file: diagnostic.file.as_deref().and_then(stored),
            ..Identity::default()
        };
        match &diagnostic.subject {
            Some(Subject::Symbol(symbol)) => identity.symbol = stored(&symbol.name),
            Some(Subject::Library { name, .. }) => identity.library = stored(name),
            Some(Subject::Version { library, name, .. }) => {
                identity.library = stored(library);
                identity.version = stored(name);
            }
            Some(Subject::Item(item)) => identity.item = stored(item),
            None => {}
        }
        identity.without_releases()
    }

    /// The same fault of the same file, about another symbol.
    pub fn with_symbol(&self, symbol: &Symbol) -> Identity {
        Identity { symbol: Some(Text::new(&symbol.name).into()), ..self.clone() }
    }

    pub fn on_system(self, system: Option<OsKind>) -> Identity {
        Identity { system, ..self }
    }

    /// The form that is stored. People edit baselines, so stored entries pass through it again.
    pub fn without_releases(self) -> Identity {
        Identity {
            package: self.package.as_deref().map(normalize_name),
            file: self.file.as_deref().map(stable_path),
            library: self.library.as_deref().map(stable_path),
            item: self.item.as_deref().map(stable_path),
            ..self
        }
    }

    /// The form that is compared: a fault is the same whichever Python and architecture it was
    /// built for.
    pub fn in_any_build(self) -> Identity {
        Identity {
            file: self.file.as_deref().map(Suffix::strip).map(without_build),
            library: self.library.as_deref().map(without_build),
            item: self.item.as_deref().map(without_build),
            ..self
        }
    }

    /// For two bare files, which are compared whatever their names.
    pub fn in_any_file(self) -> Identity {
        Identity { file: None, ..self }
    }
}

/// Names a finding by the baseline entries that it consists of.
pub fn fingerprint(identities: &BTreeSet<Identity>) -> String {
    let digest = text::sha256(&serde_json::to_vec(identities).unwrap_or_default());
    text::hex(&digest.as_ref()[..16])
}

/// A path without hashes and version numbers: `x-1.0.data/libz-558a5e64.so.1` is `x-*.data/libz.so`.
pub fn stable_path(path: &str) -> String {
    let path = path.strip_prefix("./").unwrap_or(path);
    path.split('/').map(stable_name).collect::<Vec<_>>().join("/")
}

fn stable_name(name: &str) -> String {
    let ending = [".data", ".dist-info", ".egg-info"].into_iter().find(|end| name.ends_with(end));
    if let (Some(ending), Some((project, _))) = (ending, name.split_once('-')) {
        return format!("{project}-*{ending}");
    }
    let name = text::without_hash(name);
    let soname_end = name.match_indices(".so.").map(|(at, _)| at + ".so".len());
    let mut soname_end =
        soname_end.filter(|&end| name[end + 1..].starts_with(|c: char| c.is_ascii_digit()));
    without_numbers(&name[..soname_end.next().unwrap_or(name.len())])
}

/// Replaces `1.2.3` anywhere, and a lone number that stands apart as in `libLLVM-17.so`.
/// The digits of `libc10` and `cpython-311-x86_64` are part of the name.
fn without_numbers(name: &str) -> String {
    let (mut plain, mut rest) = (String::new(), name);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, run) = rest.split_at(start);
        let end = run.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(run.len());
        let (number, after) = run.split_at(run[..end].trim_end_matches('.').len());
        let stands_apart =
            before.ends_with(['-', '.']) && (after.is_empty() || after.starts_with('.'));
        plain.extend([before, if stands_apart || number.contains('.') { "*" } else { number }]);
        rest = after;
    }
    plain + rest
}

/// How Debian, Go, Windows and musl spell architectures, where a platform tag has another name.
const OTHER_ARCH_NAMES: [&str; 8] =
    ["amd64", "arm64", "armhf", "armv7", "i386", "ppc64el", "x64", "x86"];

/// Replaces the words of a stable path that name an architecture or a version of Python.
pub fn without_build(path: &str) -> String {
    // By now `x86-64.so` is `x86-*.so`, and `libpython3.13t` is `libpython*t`.
    let mut path = path.replace("python*t", "python*");
    for spelling in ["x86_64", "x86-64", "x86-*"] {
        path = path.replace(spelling, "x64");
    }
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let mut plain = String::new();
    for piece in path.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let is_arch = OTHER_ARCH_NAMES.contains(&word)
            || Arch::ALL.iter().any(|arch| [arch.name(), arch.triplet_cpu()].contains(&word));
        let (letters, number) = word.split_at(word.find('3').unwrap_or(word.len()));
        let names_python = ["cp", "pp", "py", "pypy"].contains(&letters)
            || letters.ends_with("python")
            || (letters.is_empty() && plain.ends_with("cpython-"));
        let digits = number.trim_end_matches(['m', 't']);
        if is_arch {
            plain.push('*');
        } else if names_python && digits.len() > 1 && digits.parse::<u16>().is_ok() {
            plain.extend([letters, "*"]);
        } else {
            plain.push_str(word);
        }
        plain.push_str(&piece[word.len()..]);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_python_and_the_architecture_are_left_out_of_a_comparison() {
        let compared = |path| without_build(&stable_path(path));
        for (one, other) in [
            ("linux_x86_64", "linux_aarch64"),
            ("libc.musl-x86_64.so.1", "libc.musl-armv7.so.1"),
            ("ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"),
            ("p/bin/linux-amd64/tool", "p/bin/linux-arm64/tool"),
            ("libboost_python39.so.1.82.0", "libboost_python314.so.1.82.0"),
            ("libpython3.12.so.1.0", "libpython3.14t.so.1.0"),
            ("/opt/python/cp312-cp312/lib", "/opt/python/cp314-cp314t/lib"),
            ("build/lib.linux-i686-cpython-39", "build/lib.linux-s390x-cpython-313"),
        ] {
            assert_eq!(compared(one), compared(other));
        }
        for (one, other) in [("libx264.so", "libx265.so"), ("p/sha384.so", "p/sha3.so")] {
            assert_ne!(compared(one), compared(other));
        }
    }

    #[test]
    fn paths_lose_versions_and_hashes_and_nothing_else() {
        for (path, stable) in [
            ("x-1.0rc1+cpu.data/scripts/tool", "x-*.data/scripts/tool"),
            ("x.libs/libz-558a5e64.so.1.2.13", "x.libs/libz.so"),
            ("x.libs/libgfortran-040039e1-0352e75f.so.5.0.0", "x.libs/libgfortran.so"),
            ("libopenblasp-r0-23e5df77.3.21.dev.so", "libopenblasp-r*.dev.so"),
            ("libLLVM-17.so", "libLLVM-*.so"),
            (".dylibs/libz.1.dylib", ".dylibs/libz.*.dylib"),
            ("./lib/python3.11/libc10.so", "lib/python*/libc10.so"),
            ("x/a.cpython-311-x86_64-linux-gnu.so", "x/a.cpython-311-x86_64-linux-gnu.so"),
            ("x/é1.abi3.so.debug", "x/é1.abi3.so.debug"),
        ] {
            assert_eq!(stable_path(path), stable);
            assert_eq!(stable_path(stable), stable, "stored entries pass through it again");
        }
    }
}
