//! Platform tags (PEPs 425, 513, 571, 599, 600 and 656).

use derive_more::Display;

use super::release::{Release, number};
use super::{Arch, Embedded, Libc, OsKind};

/// What a platform tag promises.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Platform {
    Any,
    /// `linux_x86_64`: an architecture and nothing more.
    Linux(Arch),
    /// manylinux or musllinux: every system with that C library, from that release on.
    Portable {
        libc: Libc,
        release: Release,
        arch: Arch,
    },
    Macos {
        release: Release,
        /// The name of one architecture or of several, such as `universal2`.
        arch: String,
    },
    Windows {
        arch: Arch,
    },
    Embedded(Embedded),
    /// Kept, so that a report can say that it was not checked.
    Unknown,
}

/// A platform tag, with its spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display("{text}")]
pub struct PlatformTag {
    pub text: String,
    pub platform: Platform,
}

/// The `manylinux` tags from before PEP 600, with the minor version of their glibc.
pub const LEGACY_NAMES: [(&str, u16); 3] =
    [("manylinux1", 5), ("manylinux2010", 12), ("manylinux2014", 17)];
/// The later ones for which the manylinux project publishes an image.
const LATER_IMAGES: [(&str, u16); 2] = [("manylinux_2_28", 28), ("manylinux_2_34", 34)];

impl PlatformTag {
    pub fn parse(text: &str) -> PlatformTag {
        let text = text.to_ascii_lowercase();
        let platform = Platform::parse(&text).unwrap_or(Platform::Unknown);
        PlatformTag { text, platform }
    }

    /// The legacy names were defined for fixed lists of architectures, and PyPI holds to those.
    pub fn alias_exists(&self) -> bool {
        match (self.text.split('_').next(), self.platform.linux_arch()) {
            (Some("manylinux1" | "manylinux2010"), arch) => {
                matches!(arch, Some(Arch::X86_64 | Arch::I686))
            }
            (Some("manylinux2014"), arch) => {
                !matches!(arch, Some(Arch::Riscv64 | Arch::Loongarch64))
            }
            _ => true,
        }
    }

    pub fn legacy_name(&self) -> Option<&'static str> {
        self.name_among(&LEGACY_NAMES)
    }

    /// The name of the image that builds wheels for this tag.
    pub fn official_image(&self) -> Option<&'static str> {
        self.legacy_name().or(self.name_among(&LATER_IMAGES))
    }

    fn name_among(&self, names: &[(&'static str, u16)]) -> Option<&'static str> {
        let Platform::Portable { libc: Libc::Glibc, release, .. } = self.platform else {
            return None;
        };
        names.iter().find(|&&(_, minor)| release == Release::new(2, minor)).map(|&(name, _)| name)
    }

    /// The PEP 600 or PEP 656 spelling.
    pub fn portable(libc: Libc, release: Release, arch: Arch) -> PlatformTag {
        let family = libc.tag_family();
        PlatformTag {
            text: format!("{family}_{}_{}_{arch}", release.major, release.minor),
            platform: Platform::Portable { libc, release: release.without_patch(), arch },
        }
    }
}

impl Platform {
    fn parse(text: &str) -> Option<Platform> {
        let (family, rest) = text.split_once('_').unwrap_or((text, ""));
        if let Some(&(_, minor)) = LEGACY_NAMES.iter().find(|&&(name, _)| name == family) {
            let (release, arch) = (Release::new(2, minor), Arch::from_name(rest)?);
            return Some(Platform::Portable { libc: Libc::Glibc, release, arch });
        }
        let portable = |libc| {
            let (release, arch) = release_and_arch(rest)?;
            Some(Platform::Portable { libc, release, arch: Arch::from_name(arch)? })
        };
        match (family, rest) {
            ("any", "") => Some(Platform::Any),
            ("linux", arch) => Arch::from_name(arch).map(Platform::Linux),
            ("manylinux", _) => portable(Libc::Glibc),
            ("musllinux", _) => portable(Libc::Musl),
            ("macosx", _) => release_and_arch(rest)
                .map(|(release, arch)| Platform::Macos { release, arch: arch.to_owned() }),
            ("win32", "") => Some(Platform::Windows { arch: Arch::I686 }),
            ("win", "amd64") => Some(Platform::Windows { arch: Arch::X86_64 }),
            ("win", "arm64") => Some(Platform::Windows { arch: Arch::Aarch64 }),
            _ => Embedded::parse(family, rest).map(Platform::Embedded),
        }
    }

    /// `None` unless it is for a system whose loader is modelled.
    pub fn os(&self) -> Option<OsKind> {
        match self {
            Platform::Linux(_) | Platform::Portable { .. } => Some(OsKind::Linux),
            Platform::Macos { .. } => Some(OsKind::Macos),
            Platform::Windows { .. } => Some(OsKind::Windows),
            Platform::Any | Platform::Embedded(_) | Platform::Unknown => None,
        }
    }

    /// The architecture of a Linux tag.
    pub fn linux_arch(&self) -> Option<Arch> {
        match *self {
            Platform::Linux(arch) | Platform::Portable { arch, .. } => Some(arch),
            _ => None,
        }
    }
}

pub(super) fn release_and_arch(text: &str) -> Option<(Release, &str)> {
    let mut parts = text.splitn(3, '_');
    let release = Release::new(number(parts.next()?)?, number(parts.next()?)?);
    Some((release, parts.next()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_legacy_alias_promises_what_its_pep_600_tag_does() {
        let platform = |text| PlatformTag::parse(text).platform;
        assert_eq!(platform("manylinux2014_aarch64"), platform("manylinux_2_17_aarch64"));
        assert_eq!(platform("MANYLINUX1_X86_64"), platform("manylinux_2_5_x86_64"));
        assert_eq!(platform("manylinux_2_17_x86_64").linux_arch(), Some(Arch::X86_64));
    }

    #[test]
    fn an_unknown_tag_keeps_its_text() {
        for text in ["freebsd_14_0_release_amd64", "manylinux_2_x86_64", "manylinux_2_+17_i686"] {
            let tag = PlatformTag::parse(text);
            assert_eq!((tag.text.as_str(), tag.platform), (text, Platform::Unknown));
        }
    }
}
