//! A whole environment that was installed for another system, architecture, C library or Python.
//! Every package then has the same fault, and one command mends them all.

use std::collections::BTreeSet;

use super::Check;
use crate::diagnostic::advice::Misbuilt;
use crate::diagnostic::{Code, Diagnostic, Problem, Trait};
use crate::install::Kind;
use crate::platform::{Cpython, Libc, PlatformTag, Release};
use crate::system::target::Target;
use crate::text;

/// What most of an environment was installed for, and what a target has instead.
struct Mismatch {
    code: Code,
    built_for: String,
    wanted: String,
}

impl Mismatch {
    fn of(code: Code, built_for: impl ToString, wanted: impl ToString) -> Option<Mismatch> {
        let (built_for, wanted) = (built_for.to_string(), wanted.to_string());
        (built_for != wanted).then_some(Mismatch { code, built_for, wanted })
    }
}

impl Check<'_> {
    /// The fault that most native files of the environment have on a target.
    fn misbuilt_on(&self, target: &Target) -> Option<Mismatch> {
        if self.installation.kind != Kind::Environment {
            return None;
        }
        let wanted = target.os().kind().name();
        let system = self.installation.commonest_system()?;
        if system != wanted {
            return Mismatch::of(Code::WrongArchitecture, system, wanted);
        }
        if target.linux().is_none() {
            let (format, wanted) = (target.os().kind(), target.os().arch());
            let arch = self.installation.commonest_library_arch(format)?;
            return Mismatch::of(
                Code::WrongArchitecture,
                format.arch_name(arch),
                format.arch_name(wanted),
            );
        }
        let (linux, (arch, libc)) = (target.linux()?, self.installation.built_for());
        let of_arch = arch.and_then(|arch| Mismatch::of(Code::WrongArchitecture, arch, linux.arch));
        of_arch.or_else(|| Mismatch::of(Code::WrongLibc, libc?, linux.libc))
    }

    /// musl goes on to load what was built for glibc. What it then misses has the same cause.
    pub(super) fn drop_consequences(&self, target: &Target, found: &mut Vec<Diagnostic>) {
        let Some(Mismatch { code, .. }) = self.misbuilt_on(target) else { return };
        let misbuilt = found.iter().filter(|one| one.code() == code && one.is_failure());
        let packages: BTreeSet<_> = misbuilt.map(|one| one.package).collect();
        found.retain(|one| one.has(Trait::Misbuilt) || !packages.contains(&one.package));
    }

    /// For each target, the fault that every package would have there. Its packages are left for
    /// [`join_misbuilt`](super::group::join_misbuilt) to fill in.
    pub(super) fn misbuilt(&self) -> Vec<Diagnostic> {
        if self.installation.kind != Kind::Environment {
            return Vec::new();
        }
        let python = match self.installation.pythons.admitted[..] {
            [only] => Some(only),
            _ => None,
        };
        let mut summaries = Vec::new();
        for (target, _) in self.named_targets() {
            let mismatch = self.misbuilt_on(target).or_else(|| self.for_other_python());
            let Some(Mismatch { code, built_for, wanted }) = mismatch else { continue };
            let (packages, platforms) = (Vec::new(), platforms_for(target));
            let how = Box::new(Misbuilt { built_for, wanted, packages, platforms, python });
            let problem = match code {
                Code::WrongArchitecture => Problem::AllForOtherArchitecture { how },
                Code::WrongLibc => Problem::AllForOtherLibc { how },
                _ => Problem::AllForOtherPython { how },
            };
            summaries.push(Diagnostic::new(problem).on(target));
        }
        summaries
    }

    /// If no extension that names a Python names one of those that will import it.
    fn for_other_python(&self) -> Option<Mismatch> {
        let (built_for, admitted) = (self.suffix_pythons(), &self.installation.pythons.admitted);
        if built_for.len() != 1 || admitted.iter().any(|python| built_for.contains(python)) {
            return None;
        }
        let wanted = text::list(&Vec::from_iter(admitted.iter().map(Cpython::to_string)), 4);
        let built_for = format!("Python {}", built_for.first()?);
        Mismatch::of(Code::ExtensionSuffix, built_for, format!("Python {wanted}"))
    }

    fn suffix_pythons(&self) -> BTreeSet<Cpython> {
        let files = self.installation.judged_files();
        files.filter_map(|(_, file)| file.extension()?.suffix.python()).collect()
    }
}

/// pip takes a platform's older `manylinux_X_Y` tags only if each is named, so the two usual ones are.
fn platforms_for(target: &Target) -> Vec<String> {
    let Some(linux) = target.linux() else {
        return Vec::from_iter(target.os().platform_tags().into_iter().take(1));
    };
    let usual: &[(u16, u16)] = match linux.libc {
        Libc::Glibc => &[(2, 28), (2, 17)],
        Libc::Musl => &[(1, 2), (1, 1)],
    };
    let releases = usual.iter().map(|&(major, minor)| Release::new(major, minor));
    let tags = releases.filter(|release| *release <= linux.release);
    let tags = tags.map(|release| PlatformTag::portable(linux.libc, release, linux.arch));
    tags.map(|tag| tag.legacy_name().map_or(tag.text.clone(), |it| format!("{it}_{}", linux.arch)))
        .collect()
}
