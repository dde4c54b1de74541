//! What installs where: the platform tags that an installer accepts on a system.

use super::{Arch, Libc, Platform, PlatformTag, Release, Tags};

/// The names of macOS wheels for several architectures, in the order that installers prefer.
const MACOS_FORMATS: [(&str, &[&str]); 6] = [
    ("intel", &["x86_64", "i386"]),
    ("fat64", &["x86_64", "ppc64"]),
    ("fat3", &["x86_64", "i386", "ppc"]),
    ("fat", &["i386", "ppc"]),
    ("universal2", &["x86_64", "arm64"]),
    ("universal", &["x86_64", "i386", "ppc", "ppc64"]),
];

/// The operating systems whose loaders are modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
pub enum OsKind {
    Linux,
    #[strum(serialize = "macOS")]
    Macos,
    Windows,
}

impl OsKind {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `os.name`, `sys.platform` and `platform.system()`.
    pub fn python_names(self) -> [&'static str; 3] {
        match self {
            OsKind::Linux => ["posix", "linux", "Linux"],
            OsKind::Macos => ["posix", "darwin", "Darwin"],
            OsKind::Windows => ["nt", "win32", "Windows"],
        }
    }

    /// As its wheel tags spell it.
    pub fn arch_name(self, arch: Arch) -> &'static str {
        match (self, arch) {
            (OsKind::Macos | OsKind::Windows, Arch::Aarch64) => "arm64",
            (OsKind::Macos, Arch::I686) => "i386",
            (OsKind::Windows, Arch::I686) => "x86",
            (OsKind::Windows, Arch::X86_64) => "amd64",
            _ => arch.name(),
        }
    }

    pub fn arch_named(self, name: &str) -> Option<Arch> {
        let architectures: &[Arch] = match self {
            OsKind::Linux => &Arch::ALL,
            OsKind::Macos => &[Arch::X86_64, Arch::Aarch64, Arch::I686, Arch::Ppc64],
            OsKind::Windows => &[Arch::X86_64, Arch::Aarch64, Arch::I686],
        };
        architectures.iter().copied().find(|&arch| self.arch_name(arch) == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Os {
    Linux { libc: Libc, release: Release, arch: Arch },
    Macos { release: Release, arch: Arch },
    Windows { arch: Arch },
}

impl Os {
    pub fn kind(&self) -> OsKind {
        match self {
            Os::Linux { .. } => OsKind::Linux,
            Os::Macos { .. } => OsKind::Macos,
            Os::Windows { .. } => OsKind::Windows,
        }
    }

    /// The oldest system that a tag admits. `None` if the tag does not describe one system.
    pub fn of_tag(tag: &PlatformTag) -> Option<Os> {
        match tag.platform.clone() {
            Platform::Portable { libc, release, arch } => {
                let major = if libc == Libc::Musl { 1 } else { 2 };
                (release.major == major).then_some(Os::Linux { libc, release, arch })
            }
            Platform::Macos { release, arch } => {
                let arch = OsKind::Macos.arch_named(&arch)?;
                let oldest = match arch {
                    Arch::X86_64 => Release::new(10, 4),
                    Arch::Aarch64 => Release::new(11, 0),
                    _ => return None,
                };
                (release >= oldest).then_some(Os::Macos { release, arch })
            }
            Platform::Windows { arch } => Some(Os::Windows { arch }),
            Platform::Any | Platform::Linux(_) | Platform::Embedded(_) | Platform::Unknown => None,
        }
    }

    /// The platform tags that an installer accepts here, best first.
    pub fn platform_tags(&self) -> Vec<String> {
        match self {
            Os::Linux { libc, release, arch } => linux_tags(*libc, *release, *arch),
            Os::Macos { release, .. } => macos_tags(*release, self.arch_name()),
            Os::Windows { arch: Arch::I686 } => vec!["win32".to_owned()],
            Os::Windows { .. } => vec![format!("win_{}", self.arch_name())],
        }
    }

    /// Whether an installer here takes a wheel with these tags, given the right Python.
    pub fn installs(&self, tags: &Tags) -> bool {
        tags.platforms.iter().any(|tag| self.accepts(tag))
    }

    pub fn accepts(&self, tag: &PlatformTag) -> bool {
        tag.platform == Platform::Any || self.platform_tags().contains(&tag.text)
    }

    /// The tag of a wheel that is built on this very system.
    pub fn plain_tag(&self) -> String {
        match self {
            Os::Linux { arch, .. } => format!("linux_{arch}"),
            Os::Macos { release: Release { major, minor, .. }, .. } => {
                format!("macosx_{major}_{minor}_{}", self.arch_name())
            }
            Os::Windows { .. } => self.platform_tags().concat(),
        }
    }

    /// How the suffix of an extension module names it.
    pub fn suffix_platform(&self) -> String {
        match self {
            Os::Linux { libc, arch, .. } => arch.triplet(*libc),
            Os::Macos { .. } => "darwin".to_owned(),
            Os::Windows { .. } => self.plain_tag(),
        }
    }

    pub fn arch(&self) -> Arch {
        match *self {
            Os::Linux { arch, .. } | Os::Macos { arch, .. } | Os::Windows { arch } => arch,
        }
    }

    /// As its platform tags spell it.
    pub fn arch_name(&self) -> &'static str {
        self.kind().arch_name(self.arch())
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
        let tag = PlatformTag::portable(libc, Release::new(release.major, minor), arch);
        let legacy = tag.legacy_name().map(|name| format!("{name}_{arch}"));
        tags.push(tag.text);
        tags.extend(legacy);
    }
    tags
}

/// The architecture names of macOS wheels that hold code for `arch`, best first.
pub fn macos_formats(arch: &str) -> Vec<&str> {
    let holding = MACOS_FORMATS.iter().filter(|(_, slices)| slices.contains(&arch));
    [arch].into_iter().chain(holding.map(|&(name, _)| name)).collect()
}

/// The architectures that a macOS tag's name stands for.
pub fn macos_slices(name: &str) -> Vec<&str> {
    let format = MACOS_FORMATS.iter().find(|&&(known, _)| known == name);
    format.map_or(vec![name], |(_, slices)| slices.to_vec())
}

fn macos_tags(release: Release, arch: &str) -> Vec<String> {
    let mut tags = Vec::new();
    for major in (11..=release.major).rev() {
        tags.extend(macos_formats(arch).iter().map(|format| format!("macosx_{major}_0_{format}")));
    }
    // A 10.x tag can hold arm64 code only as the other half of an Intel wheel.
    let formats = if arch == "arm64" { vec!["universal2"] } else { macos_formats(arch) };
    let newest = if release.major == 10 { release.minor } else { 16 };
    for minor in (4..=newest).rev() {
        tags.extend(formats.iter().map(|format| format!("macosx_10_{minor}_{format}")));
    }
    tags
}
