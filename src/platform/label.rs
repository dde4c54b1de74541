//! Platforms and Pythons as people name them, without the releases that a tag's floor adds.

use std::collections::BTreeSet;

use super::{OsKind, Platform, PlatformTag, PythonTag, Release, Tags};

/// Such as `manylinux x86_64`, `macOS universal2` or `any`. Labels sort as tables list them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlatformLabel {
    rank: u8,
    pub family: String,
    /// Empty for `any`.
    pub arch: String,
}

/// Such as `3.12`, `3.14t`, `3.9+` for the stable ABI, `py3` or `pp310`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PythonLabel {
    /// `None` for all but CPython.
    pub version: Option<Release>,
    pub name: String,
}

impl PlatformTag {
    pub fn label(&self) -> PlatformLabel {
        let (rank, family, arch) = match &self.platform {
            Platform::Portable { libc, arch, .. } => (0, libc.tag_family(), arch.to_string()),
            Platform::Linux(arch) => (1, "linux", arch.to_string()),
            Platform::Macos { arch, .. } => (2, "macOS", arch.clone()),
            Platform::Windows { arch } => {
                (3, "Windows", OsKind::Windows.arch_name(*arch).to_owned())
            }
            Platform::Embedded(it) => (4, it.system(), it.arch().to_owned()),
            // The tags of the BSDs hold a release too.
            Platform::Unknown => {
                let mut words = self.text.split('_').filter(|word| word.parse::<u32>().is_err());
                let family = words.next().unwrap_or(&self.text);
                let rest = self.text.split_once(family).map_or("", |(_, rest)| rest);
                let is_release = |character: char| character == '_' || character.is_ascii_digit();
                (4, family, rest.trim_start_matches(is_release).to_owned())
            }
            Platform::Any => (5, "any", String::new()),
        };
        PlatformLabel { rank, family: family.to_owned(), arch }
    }
}

impl std::fmt::Display for PlatformLabel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(format!("{} {}", self.family, self.arch).trim_end())
    }
}

impl Tags {
    /// One label for the whole wheel: that of its first tag, with the architectures of the others.
    pub fn platform_label(&self) -> Option<PlatformLabel> {
        let labels = BTreeSet::from_iter(self.platforms.iter().map(PlatformTag::label));
        let first = labels.first()?.clone();
        let of_family = labels.iter().filter(|label| label.family == first.family);
        let arch = Vec::from_iter(of_family.map(|label| label.arch.as_str())).join("+");
        Some(PlatformLabel { arch, ..first })
    }

    /// One label for the whole wheel.
    pub fn python_label(&self) -> PythonLabel {
        match &self.python_tags()[..] {
            [(_, PythonTag::Exact(python))] => {
                PythonLabel { version: Some(python.version), name: python.to_string() }
            }
            [(_, PythonTag::StableAbi(first)), ..] => {
                PythonLabel { version: Some(first.version), name: format!("{first}+") }
            }
            _ => PythonLabel { version: None, name: self.pythons.join(".") },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheel_has_one_platform_and_one_python() {
        for (tags, platform, python) in [
            ("cp314-cp314t-manylinux2014_i686.manylinux_2_28_i686", "manylinux i686", "3.14t"),
            ("cp39-abi3-macosx_10_9_x86_64.macosx_11_0_arm64", "macOS arm64+x86_64", "3.9+"),
            ("pp310-pypy310_pp73-win32", "Windows x86", "pp310"),
            ("cp313-cp313-ios_13_0_x86_64_iphonesimulator", "iOS simulator x86_64", "3.13"),
            ("py2.py3-none-any", "any", "py2.py3"),
        ] {
            let tags = Tags::parse(tags).unwrap();
            assert_eq!(tags.platform_label().unwrap().to_string(), platform);
            assert_eq!(tags.python_label().name, python);
        }
    }
}
