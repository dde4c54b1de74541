//! Chooses the systems that an input is checked against.

mod interpreter;
mod linux;
pub(super) mod pythons;
mod untagged;
mod wheel;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::open::{Opened, Source};
use super::{Settings, Siblings};
use crate::error::{Cause, invalid};
use crate::install::{Installation, Interpreter};
use crate::platform::{Arch, Cpython, Libc, OsKind, Platform, PlatformTag};
use crate::system::target::{Role, Target, TargetSpec};

#[derive(Default)]
pub struct Choice {
    /// Each with the interpreter that imports there. The oldest system comes first, as its
    /// diagnostic of a fault is the one that is kept.
    pub targets: Vec<(Target, Interpreter)>,
    /// The tags that a wheel is held to: its own, or those of `--target`.
    pub platforms: Vec<PlatformTag>,
    /// The floors of tags in whose place `--oldest` has put distributions.
    pub replaced_floors: Vec<Target>,
    /// A pure wheel promises no system, so what its code opens is told for this one.
    pub example: Option<Target>,
    /// The targets that stand in for a machine which could not be read.
    pub stand_ins: Vec<Target>,
    /// The targets to which an environment's interpreter does not travel.
    pub without_interpreter: Vec<Target>,
    /// The names of the systems that were asked for, but that the wheel is not for.
    pub skipped: Vec<String>,
    /// The targets whose Python cannot use the input.
    pub refused_pythons: Vec<(Target, Cpython)>,
}

impl Choice {
    /// The targets, less the newest end that each tag implies.
    pub fn named(&self) -> impl Iterator<Item = &(Target, Interpreter)> {
        self.targets.iter().filter(|(target, _)| target.role != Role::Newest)
    }

    fn standing_in(target: Option<Target>) -> Choice {
        let mut choice = Choice { stand_ins: Vec::from_iter(target.clone()), ..Choice::default() };
        choice.add(target);
        choice
    }

    fn add(&mut self, targets: impl IntoIterator<Item = Target>) {
        for target in targets {
            let is_same = |(known, _): &(Target, _)| {
                known.label == target.label && known.os().arch() == target.os().arch()
            };
            if !self.targets.iter().any(is_same) {
                self.targets.push((target, Interpreter::Described));
            }
        }
    }
}

/// All that the choice depends on.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub installation: &'a Installation,
    pub built_for: BuiltFor,
    pub settings: &'a Settings,
    pub siblings: &'a Siblings,
}

pub(super) fn choose(source: &Source, request: Request<'_>) -> Result<Choice, Cause> {
    let mut choice = match source {
        Source::Wheel(read) => wheel::choose(read, request)?,
        Source::File => untagged::for_file(request)?,
        Source::Environment(read, origin) => untagged::for_environment(read, *origin, request)?,
    };
    linux::complete(&mut choice, source.environment(), request);
    Ok(choice)
}

/// What an input's code for Linux is for. The name of a distribution or of a policy leaves that
/// open, so it is taken from here.
#[derive(Clone, Copy)]
pub struct BuiltFor {
    /// `None` if it has no code for Linux.
    pub arch: Option<Arch>,
    pub libc: Option<Libc>,
}

impl BuiltFor {
    /// Goes by a wheel's tags, or else by its files.
    pub(super) fn of(opened: &Opened) -> BuiltFor {
        let (mut arches, mut libcs, mut is_for_linux) = (Vec::new(), Vec::new(), true);
        for tag in opened.source.tags().into_iter().flat_map(|tags| &tags.platforms) {
            arches.extend(tag.platform.linux_arch());
            match tag.platform {
                Platform::Portable { libc, .. } => libcs.push(libc),
                Platform::Embedded(_) => is_for_linux = false,
                ref other => is_for_linux &= other.os().is_none_or(|os| os == OsKind::Linux),
            }
        }
        let (arch, libc) = opened.installation.built_for();
        BuiltFor {
            arch: match arch {
                Some(arch) if arches.contains(&arch) => Some(arch),
                _ if is_for_linux => arches.first().copied().or(arch),
                _ => arches.first().copied(),
            },
            libc: match libc {
                Some(libc) if libcs.contains(&libc) => Some(libc),
                _ => libcs.into_iter().min().or(libc),
            },
        }
    }

    /// Never empty. An input without code for Linux fares alike on every architecture.
    fn targets(self, spec: &TargetSpec) -> Result<Vec<Target>, Cause> {
        let targets = spec.targets(self.arch.unwrap_or(Arch::X86_64), self.libc)?;
        if targets.is_empty() {
            return Err(invalid!("no system is known for the target {}", spec.name()));
        }
        Ok(targets)
    }
}

/// Python source that opens libraries is checked even where there is no native file.
fn opens_libraries(installation: &Installation) -> bool {
    installation.judged.par_iter().any(|&it| installation.package(it).code.may_open_libraries())
}
