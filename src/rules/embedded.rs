//! Wheels for Android, iOS and Pyodide: each binary's header against the tag. Their loaders are not
//! modelled.

use object::macho::{PLATFORM_IOS, PLATFORM_IOSSIMULATOR};

use super::exposure::Usable;
use super::in_file;
use crate::binary::Content;
use crate::binary::elf::Elf;
use crate::diagnostic::{Diagnostic, Problem};
use crate::install::{Installation, NativeFile, PackageId};
use crate::platform::{Embedded, Libc, Release};

/// Apple's linker raises any lower minimum to this, the first simulator for Apple silicon.
const FIRST_ARM_SIMULATOR: Release = Release::new(14, 0);

pub(super) fn check(installation: &Installation, platform: &Embedded) -> Vec<Diagnostic> {
    let fits = |file: &NativeFile| {
        file.content.system().is_some()
            && matches!(fault(&file.content, platform), None | Some(Problem::NeedsLater { .. }))
    };
    let usable = Usable::of(installation, PackageId::INPUT, fits);
    let mut found = vec![Diagnostic::new(Problem::HeadersOnly { system: platform.system() })];
    for (id, file) in installation.judged_files() {
        let Some(problem) = fault(&file.content, platform) else { continue };
        let diagnostic = in_file(installation, id, problem);
        found.push(match fits(file) {
            true => diagnostic,
            false => diagnostic.exposed(usable.on_embedded(file)),
        });
    }
    found
}

fn fault(content: &Content, platform: &Embedded) -> Option<Problem> {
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
    let Some(details) = file.slices().iter().find(|slice| slice.arch_name == arch) else {
        return Some(Problem::MissingSlice { wanted: arch.to_owned() });
    };
    let system = match details.platform? {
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
    let needs = details.minimum.filter(|&needs| needs > promised)?;
    Some(Problem::NeedsLater {
        needs: format!("iOS {needs}"),
        setting: format!("IPHONEOS_DEPLOYMENT_TARGET={tagged}"),
    })
}
