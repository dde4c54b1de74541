//! Tags that no installer takes or that PyPI refuses, after packaging's `tags.py` and `_manylinux.py`
//! and warehouse's `_valid_platform_tag`.

use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::platform::{Arch, Libc, Platform, PlatformTag, PythonTag, Release, Tags, macos_slices};
use crate::system::database;
use crate::system::macos::Macos;
use crate::system::target::TargetSpec;

const MACOS_PROCESSORS: [&str; 5] = ["ppc", "ppc64", "i386", "x86_64", "arm64"];
/// What other systems call processors that Linux names otherwise.
const NON_LINUX_ARCH_NAMES: [&str; 4] = ["_arm64", "_amd64", "_x64", "_x86"];

/// `platforms` are the tags that the wheel is checked against: its own, or those of `--target`.
pub fn check(tags: &Tags, platforms: &[PlatformTag]) -> Vec<Diagnostic> {
    let mut found = python_tags(tags);
    let installs = platforms.iter().any(|tag| why_no_installer_takes(tag).is_none());
    for tag in platforms {
        let problems = match why_no_installer_takes(tag) {
            Some(reason) if installs => [Some(Problem::UselessPlatformTag { reason }), None],
            Some(reason) => [Some(Problem::ImpossiblePlatformTag { reason }), None],
            None => [
                why_pypi_refuses(tag).map(|reason| Problem::RefusedByPypi { reason }),
                platform_tag(tag),
            ],
        };
        let about = |problem| Diagnostic::new(problem).about(Subject::Item(tag.text.clone()));
        found.extend(problems.into_iter().flatten().map(about));
    }
    found
}

fn python_tags(tags: &Tags) -> Vec<Diagnostic> {
    let needs_a_platform = tags.platforms.iter().all(|tag| tag.platform == Platform::Any)
        && tags.abis.iter().all(|abi| abi != "none");
    let mut found = Vec::new();
    for (spelling, tag) in tags.python_tags() {
        let reason = match tag {
            PythonTag::Impossible(reason) => reason,
            _ if needs_a_platform => "the platform tag `any` goes only with the ABI tag `none`",
            // `cp38.cp39-cp38.cp39` spells impossible pairs along with the intended ones.
            _ => return Vec::new(),
        };
        found.push(
            Diagnostic::new(Problem::ImpossiblePythonTag { reason }).about(Subject::Item(spelling)),
        );
    }
    found
}

fn why_no_installer_takes(tag: &PlatformTag) -> Option<&'static str> {
    let text = tag.text.as_str();
    match &tag.platform {
        Platform::Macos { arch, .. } if !is_macos_arch(arch) => {
            Some("macOS tags name their architecture as x86_64, arm64 or universal2")
        }
        Platform::Macos { release, .. } if release.major >= 11 && release.minor != 0 => {
            Some("from macOS 11 on, the minor version in a tag is always 0")
        }
        Platform::Macos { release, arch } if arch == "arm64" && release.major < 11 => {
            Some("arm64 tags begin with macosx_11_0")
        }
        Platform::Embedded(embedded) => embedded.why_no_installer_takes(),
        Platform::Unknown
            if is_linux(text) && NON_LINUX_ARCH_NAMES.iter().any(|name| text.ends_with(name)) =>
        {
            Some("Linux tags name their architecture as x86_64, aarch64 or i686")
        }
        Platform::Unknown
            if text.starts_with("win") && !["win_arm32", "win_ia64"].contains(&text) =>
        {
            Some("the Windows tags are win_amd64, win_arm64 and win32")
        }
        _ => None,
    }
}

fn is_linux(tag: &str) -> bool {
    ["manylinux", "musllinux", "linux_"].iter().any(|name| tag.starts_with(name))
}

/// A plain `linux_` tag of a known architecture has a problem of its own.
fn why_pypi_refuses(tag: &PlatformTag) -> Option<&'static str> {
    const ARCHITECTURE: &str = "installers take it, but PyPI does not list that architecture";
    match &tag.platform {
        Platform::Portable { arch: Arch::Loongarch64, .. }
        | Platform::Portable { libc: Libc::Musl, arch: Arch::Ppc64, .. } => Some(ARCHITECTURE),
        Platform::Portable { release, .. } if release.minor >= 17 && !tag.alias_exists() => {
            Some("the names from before PEP 600 were defined only for older architectures")
        }
        Platform::Unknown if is_linux(&tag.text) && tag.text != "linux_armv6l" => Some(
            "PyPI takes Linux tags only in the usual form, for the architectures that it lists",
        ),
        Platform::Macos { release, .. } if (16..26).contains(&release.major) => {
            Some("macOS went from 15 to 26, and PyPI lists no release between them")
        }
        Platform::Macos { arch, .. } if arch == "fat32" => Some("PyPI spells that format fat3"),
        _ => None,
    }
}

/// `fat32` is what older installers call `fat3`.
fn is_macos_arch(name: &str) -> bool {
    name == "fat32" || macos_slices(name).iter().all(|slice| MACOS_PROCESSORS.contains(slice))
}

fn platform_tag(tag: &PlatformTag) -> Option<Problem> {
    match tag.platform {
        // PyPI takes this one, for the Raspberry Pi.
        Platform::Linux(Arch::Armv7l) => None,
        Platform::Linux(_) => Some(Problem::PlainLinuxTag),
        Platform::Unknown => Some(Problem::UnknownPlatform),
        Platform::Macos { release, ref arch } if Macos::targets(release, arch).is_empty() => {
            Some(Problem::UnknownPlatform)
        }
        Platform::Portable { libc, release, arch } => portable_tag(tag, libc, release, arch),
        Platform::Any
        | Platform::Macos { .. }
        | Platform::Windows { .. }
        | Platform::Embedded(_) => None,
    }
}

fn portable_tag(tag: &PlatformTag, libc: Libc, release: Release, arch: Arch) -> Option<Problem> {
    let oldest = database::policies(arch, libc).first().map(|policy| policy.tag());
    let has_policy = TargetSpec::Tag(tag.clone()).targets(arch, None).is_ok();
    // Installers count down to 2.17 on every architecture, also on those that are younger.
    let is_offered = libc == Libc::Glibc && release.major == 2 && release.minor >= 17;
    match oldest {
        Some(_) if is_offered && !tag.alias_exists() => None,
        // musl runs there and installers take its tags, though no policy was ever written.
        None if libc == Libc::Musl && release.major == 1 => Some(Problem::UnknownPlatform),
        Some(oldest) if is_offered && !has_policy => Some(Problem::BeforeDatabase { oldest }),
        oldest if !has_policy || !tag.alias_exists() => Some(Problem::NoSuchPlatform { oldest }),
        _ => {
            let newest = database::newest(arch, libc).filter(|it| it.release() < release)?;
            Some(Problem::BeyondDatabase { newest: newest.name().to_owned() })
        }
    }
}
