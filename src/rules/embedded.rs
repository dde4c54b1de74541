//! Wheels for Android, iOS and Pyodide: each binary's header against the tag. Their loaders are not
//! modelled.

use object::macho::{PLATFORM_IOS, PLATFORM_IOSSIMULATOR};

use super::system::in_file;
use crate::binary::Content;
use crate::binary::elf::Elf;
use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::{Installation, NativeFile, PackageId};
use crate::load::Usable;
use crate::platform::{Embedded, Libc, Platform, Release, Tags};

/// Apple's linker raises any lower minimum to this, the first simulator for Apple silicon.
const FIRST_ARM_SIMULATOR: Release = Release::new(14, 0);

pub(super) fn check(tags: &Tags, installation: &Installation) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for tag in &tags.platforms {
        if let Platform::Embedded(platform) = &tag.platform
            && platform.why_no_installer_takes().is_none()
        {
            found.extend(on_platform(installation, platform));
        }
    }
    found
}

fn on_platform(installation: &Installation, platform: &Embedded) -> Vec<Diagnostic> {
    let fits = |content: &Content| {
        content.system().is_some()
            && matches!(problem(content, platform), None | Some(Problem::NeedsLater { .. }))
    };
    let usable = Usable::of(installation, PackageId::INPUT, fits);
    let mut found = vec![Diagnostic::new(Problem::HeadersOnly { system: platform.system() })];
    for (id, file) in installation.judged_files() {
        let Some(problem) = problem(&file.content, platform) else { continue };
        let exposure =
            if fits(&file.content) { Exposure::Imported } else { exposure(&usable, file) };
        found.push(in_file(installation, id, problem).exposed(exposure));
    }
    found
}

/// For a file that does not fit. An app starts no programs.
fn exposure(usable: &Usable, file: &NativeFile) -> Exposure {
    if usable.replaces(file) || file.content.is_program() {
        Exposure::Spare
    } else if file.extension().is_some() || usable.is_empty() {
        Exposure::Imported
    } else {
        Exposure::Standalone
    }
}

fn problem(content: &Content, platform: &Embedded) -> Option<Problem> {
    match (content, platform) {
        (Content::Elf(elf), &Embedded::Android { api, .. }) => on_android(elf, platform, api),
        (Content::MachO(_), Embedded::Ios { release, arch, is_simulator }) => {
            on_ios(content, *release, arch, *is_simulator)
        }
        (Content::WebAssembly, Embedded::Pyodide { .. }) => None,
        _ => content.system().map(|system| Problem::OtherSystem { system }),
    }
}

fn on_android(elf: &Elf, platform: &Embedded, promised: u16) -> Option<Problem> {
    if elf.libc() == Some(Libc::Glibc) {
        return Some(Problem::OtherSystem { system: "Linux with glibc" });
    }
    if elf.header.arch() != platform.elf_arch() {
        return Some(Problem::MissingSlice { wanted: platform.arch().to_owned() });
    }
    let needs = elf.android_api.filter(|&api| api > u32::from(promised))?;
    Some(Problem::NeedsLater {
        needs: format!("Android API level {needs}"),
        setting: format!("ANDROID_API_LEVEL={promised}"),
    })
}

fn on_ios(file: &Content, tagged: Release, arch: &str, is_simulator: bool) -> Option<Problem> {
    let Some(slice) = file.slices().iter().find(|slice| slice.arch_name == arch) else {
        return Some(Problem::MissingSlice { wanted: arch.to_owned() });
    };
    let system = match slice.platform? {
        platform if platform == PLATFORM_IOS.0 => is_simulator.then_some("iOS devices"),
        platform if platform == PLATFORM_IOSSIMULATOR.0 => {
            (!is_simulator).then_some("the iOS simulator")
        }
        _ => Some("macOS or another of Apple's systems"),
    };
    if let Some(system) = system {
        return Some(Problem::OtherSystem { system });
    }
    let promised =
        if is_simulator && arch == "arm64" { tagged.max(FIRST_ARM_SIMULATOR) } else { tagged };
    let needs = slice.minimum.filter(|&needs| needs > promised)?;
    Some(Problem::NeedsLater {
        needs: format!("iOS {needs}"),
        setting: format!("IPHONEOS_DEPLOYMENT_TARGET={tagged}"),
    })
}
