//! The targets of what has no tags of its own: a bare binary or an environment.

use super::{BuiltFor, Choice, Request, linux, opens_libraries};
use crate::binary::Content;
use crate::error::{Cause, invalid};
use crate::install::environment::{Environment, Origin};
use crate::platform::{Arch, OsKind, Release};
use crate::system::macos::Macos;
use crate::system::target::{Target, TargetSpec};
use crate::system::windows::Windows;

/// An environment does not say which release its Mac has, so none of its files is too new.
const NEWEST_MACOS: Release = Release::new(26, 0);

pub(super) fn for_file(request: Request<'_>) -> Result<Choice, Cause> {
    let Request { installation, built_for, settings, .. } = request;
    let mut choice = Choice::default();
    for (_, file) in installation.judged_files() {
        let content = &file.content;
        let Some(os) = content.os() else { continue };
        if let Some(elf) = content.elf().filter(|elf| elf.header.arch().is_none()) {
            return Err(invalid!(
                "it is for a {}, which no wheel tag covers",
                elf.header.arch_name()
            ));
        }
        match os {
            _ if !settings.targets.is_empty() => return named(os, &settings.targets, built_for),
            OsKind::Linux => return Ok(linux::this_machine(built_for)),
            // Each slice is held to the oldest system that it states.
            OsKind::Macos => choice.add(
                content
                    .slices()
                    .iter()
                    .filter_map(|slice| mac(slice.arch()?, slice.minimum.unwrap_or(NEWEST_MACOS))),
            ),
            OsKind::Windows => choice.add(content.architectures().into_iter().map(Windows::target)),
        }
    }
    if choice.targets.is_empty() {
        return Err(invalid!("it is for a processor that no wheel tag covers"));
    }
    Ok(choice)
}

pub(super) fn for_environment(
    environment: &Environment,
    origin: Origin,
    request: Request<'_>,
) -> Result<Choice, Cause> {
    let Request { installation, built_for, settings, .. } = request;
    let specs = match origin {
        Origin::Zip if settings.targets.is_empty() => &linux::lambda_for(environment, settings),
        _ => &settings.targets,
    };
    // Images and Lambda run Linux. Other systems' packages fail there, which is then the finding.
    let goes_to_linux = matches!(origin, Origin::Image | Origin::Zip)
        || specs.iter().any(|spec| spec.os() == Some(OsKind::Linux));
    let os = if goes_to_linux { OsKind::Linux } else { environment.os };
    let program = environment.interpreter.as_ref().map(|path| environment.tree.content(path));
    let program = program.as_ref().and_then(Content::elf);
    let program_arch = program.and_then(|program| program.header.arch());
    if !specs.is_empty() {
        return named(os, specs, BuiltFor { arch: built_for.arch.or(program_arch), ..built_for });
    }
    let arch = installation.commonest_library_arch(os);
    let stand_in = match os {
        OsKind::Linux => {
            // Here, the interpreter decides what can be imported.
            let libc = program.and_then(|program| program.libc()).or(built_for.libc);
            let mut arch = program_arch.or(built_for.arch);
            if arch.is_none() && opens_libraries(installation) {
                arch = Arch::from_name(std::env::consts::ARCH).or(Some(Arch::X86_64));
            }
            return Ok(linux::this_machine(BuiltFor { arch, libc }));
        }
        OsKind::Macos => mac(arch.unwrap_or(Arch::Aarch64), NEWEST_MACOS),
        OsKind::Windows => Some(Windows::target(arch.unwrap_or(Arch::X86_64))),
    };
    Ok(Choice::standing_in(stand_in))
}

fn named(os: OsKind, specs: &[TargetSpec], built_for: BuiltFor) -> Result<Choice, Cause> {
    let mut choice = Choice::default();
    for spec in specs {
        choice.add(built_for.targets(spec)?);
        if spec.os() != Some(os) {
            return Err(invalid!(
                "it is for {}, so {} cannot be its target",
                os.name(),
                spec.name()
            ));
        }
    }
    Ok(choice)
}

/// `None` for a processor that no current tag names.
fn mac(arch: Arch, release: Release) -> Option<Target> {
    if !matches!(arch, Arch::X86_64 | Arch::Aarch64) {
        return None;
    }
    Macos::target(release.without_patch(), OsKind::Macos.arch_name(arch))
}
