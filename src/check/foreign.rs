//! The systems for a bare binary or an environment of macOS or Windows, which no tag names.

use super::Check;
use super::prepare::systems_of;
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Problem};
use crate::error::{Cause, invalid};
use crate::platform::{Arch, Os, OsKind, PlatformTag, Release};
use crate::system::target::{Target, TargetSpec};

/// An environment does not say which release its Mac has, so none of its files is too new.
const NEWEST_MACOS: Release = Release::new(26, 0);

impl Check<'_> {
    /// Without a target, each slice is held to the oldest system that it states.
    pub(super) fn aim_foreign_file(&mut self, file: &Content, os: OsKind) -> Result<(), Cause> {
        if !self.settings.targets.is_empty() {
            return self.aim_at_named(os, &self.settings.targets);
        }
        for arch in file.architectures() {
            let minimum = file.clone().for_arch(arch).macho().and_then(|slice| slice.minimum);
            let targets = described(os, arch, minimum.unwrap_or(NEWEST_MACOS));
            self.add_targets(targets, None);
        }
        if self.targets.is_empty() {
            return Err(invalid!("it is for a processor that no wheel tag covers"));
        }
        Ok(())
    }

    pub(super) fn aim_foreign_environment(
        &mut self,
        format: OsKind,
        specs: &[TargetSpec],
    ) -> Result<(), Cause> {
        if !specs.is_empty() {
            return self.aim_at_named(format, specs);
        }
        let usual = if format == OsKind::Windows { Arch::X86_64 } else { Arch::Aarch64 };
        let arch = self.installation.commonest_library_arch(format).unwrap_or(usual);
        for target in described(format, arch, NEWEST_MACOS) {
            self.general.push(
                Diagnostic::new(Problem::SystemNotRead { system: format.name() }).on(&target),
            );
            self.add_targets(vec![target], None);
        }
        Ok(())
    }

    fn aim_at_named(&mut self, format: OsKind, specs: &[TargetSpec]) -> Result<(), Cause> {
        for spec in specs {
            let targets = systems_of(spec, None, None)?;
            if targets.iter().any(|target| target.os().kind() != format) {
                return Err(invalid!(
                    "it is for {}, so {} cannot be its target",
                    format.name(),
                    spec.name()
                ));
            }
            self.add_targets(targets, None);
        }
        Ok(())
    }
}

/// `release` counts for macOS alone. Empty for a processor that has no tag.
fn described(format: OsKind, arch: Arch, release: Release) -> Vec<Target> {
    let tag = match (format, arch) {
        (OsKind::Windows, _) => Os::Windows { arch }.suffix_platform(),
        (OsKind::Macos, Arch::X86_64 | Arch::Aarch64) => {
            format!("macosx_{}_{}_{}", release.major, release.minor, format.arch_name(arch))
        }
        _ => return Vec::new(),
    };
    other_than_linux(&PlatformTag::parse(&tag))
}

pub(super) fn other_than_linux(tag: &PlatformTag) -> Vec<Target> {
    TargetSpec::Tag(tag.clone()).targets(Arch::X86_64, None).unwrap_or_default()
}
