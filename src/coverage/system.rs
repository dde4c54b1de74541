//! The systems that a project is to be installed on, and the platform tags each accepts.

use crate::platform::{Arch, Libc, Platform, PlatformTag, Release};
use crate::system::target::TargetSpec;

/// The `manylinux` tags from before PEP 600, by glibc's minor version.
const LEGACY_NAMES: [(u16, &str); 3] =
    [(17, "manylinux2014"), (12, "manylinux2010"), (5, "manylinux1")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Os {
    Linux { libc: Libc, release: Release, arch: Arch },
    Macos { release: Release, arch: String },
    Windows { arch: String },
}

#[derive(Clone)]
pub struct System {
    /// What reports call it, such as `centos:7/aarch64`.
    pub name: String,
    pub os: Os,
    /// What wheels for it are checked against.
    pub spec: TargetSpec,
}

impl Os {
    /// The oldest system that a tag admits. `None` if the tag does not describe one system.
    pub fn of_tag(tag: &PlatformTag) -> Option<Os> {
        match tag.platform.clone() {
            Platform::Portable { libc, release, arch } => {
                let major = if libc == Libc::Musl { 1 } else { 2 };
                (release.major == major).then_some(Os::Linux { libc, release, arch })
            }
            Platform::Macos { release, arch } => {
                let oldest = match arch.as_str() {
                    "x86_64" => Release::new(10, 4),
                    "arm64" => Release::new(11, 0),
                    _ => return None,
                };
                (release >= oldest).then_some(Os::Macos { release, arch })
            }
            Platform::Windows { arch } => Some(Os::Windows { arch }),
            Platform::Any | Platform::Linux(_) | Platform::Unknown => None,
        }
    }

    /// The platform tags that an installer accepts here, best first.
    pub fn platform_tags(&self) -> Vec<String> {
        match self {
            Os::Linux { libc, release, arch } => linux_tags(*libc, *release, *arch),
            Os::Macos { release, arch } => macos_tags(*release, arch),
            Os::Windows { arch } if arch == "x86" => vec!["win32".to_owned()],
            Os::Windows { arch } => vec![format!("win_{arch}")],
        }
    }

    /// The architecture, as platform tags spell it.
    pub fn arch(&self) -> &str {
        match self {
            Os::Linux { arch, .. } => arch.name(),
            Os::Macos { arch, .. } | Os::Windows { arch } => arch,
        }
    }
}

fn linux_tags(libc: Libc, release: Release, arch: Arch) -> Vec<String> {
    let oldest = match (libc, arch) {
        (Libc::Musl, _) => 0,
        (Libc::Glibc, Arch::X86_64 | Arch::I686) => 5,
        (Libc::Glibc, _) => 17,
    };
    // A wheel built for this very machine outranks the portable ones.
    let mut tags = vec![format!("linux_{arch}")];
    for minor in (oldest..=release.minor).rev() {
        tags.push(PlatformTag::portable(libc, Release::new(release.major, minor), arch).text);
        let legacy = LEGACY_NAMES.iter().find(|(at, _)| libc == Libc::Glibc && *at == minor);
        tags.extend(legacy.map(|(_, name)| format!("{name}_{arch}")));
    }
    tags
}

/// The architecture names of macOS wheels that hold code for `arch`, best first.
pub fn macos_formats(arch: &str) -> &'static [&'static str] {
    match arch {
        "arm64" => &["arm64", "universal2"],
        _ => &["x86_64", "intel", "fat64", "fat3", "universal2", "universal"],
    }
}

fn macos_tags(release: Release, arch: &str) -> Vec<String> {
    let mut tags = Vec::new();
    for major in (11..=release.major).rev() {
        tags.extend(macos_formats(arch).iter().map(|format| format!("macosx_{major}_0_{format}")));
    }
    // A 10.x tag can hold arm64 code only as the other half of an Intel wheel.
    let formats = if arch == "arm64" { &["universal2"] } else { macos_formats(arch) };
    let newest = if release.major == 10 { release.minor } else { 16 };
    for minor in (4..=newest).rev() {
        tags.extend(formats.iter().map(|format| format!("macosx_10_{minor}_{format}")));
    }
    tags
}
