//! Android, iOS and Pyodide (PEPs 738, 730 and 783), where Python is embedded in an app or a page.

use super::release::number;
use super::tag::release_and_arch;
use super::{Arch, Release};

/// Android's names for its architectures.
const ANDROID_ABIS: [(&str, Arch); 4] = [
    ("arm64_v8a", Arch::Aarch64),
    ("armeabi_v7a", Arch::Armv7l),
    ("x86_64", Arch::X86_64),
    ("x86", Arch::I686),
];
/// Installers count down to these, as `packaging.tags` does.
const OLDEST_ANDROID_API: u16 = 16;
const OLDEST_IOS: Release = Release::new(12, 0);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, derive_more::Display)]
pub enum Embedded {
    #[display("Android from API level {api}, on {abi}")]
    Android { api: u16, abi: String },
    #[display("{} {release} and later, on {arch}", self.system())]
    Ios { release: Release, arch: String, is_simulator: bool },
    #[display("one release of Pyodide's ABI, on {arch}")]
    Pyodide { arch: String },
}

impl Embedded {
    /// `rest` is what follows the first underscore of the tag.
    pub(super) fn parse(family: &str, rest: &str) -> Option<Embedded> {
        match family {
            "android" => {
                let (api, abi) = rest.split_once('_')?;
                Some(Embedded::Android { api: number(api)?, abi: abi.to_owned() })
            }
            "ios" => {
                let (release, multiarch) = release_and_arch(rest)?;
                let (arch, is_simulator) = match multiarch.rsplit_once('_')? {
                    (arch, "iphoneos") => (arch, false),
                    (arch, "iphonesimulator") => (arch, true),
                    _ => return None,
                };
                Some(Embedded::Ios { release, arch: arch.to_owned(), is_simulator })
            }
            "pyodide" | "pyemscripten" | "emscripten" => {
                Some(Embedded::Pyodide { arch: rest.rsplit_once('_')?.1.to_owned() })
            }
            _ => None,
        }
    }

    pub fn system(&self) -> &'static str {
        match self {
            Embedded::Android { .. } => "Android",
            Embedded::Ios { is_simulator: false, .. } => "iOS",
            Embedded::Ios { is_simulator: true, .. } => "iOS simulator",
            Embedded::Pyodide { .. } => "Pyodide",
        }
    }

    /// As the tag spells it.
    pub fn arch(&self) -> &str {
        match self {
            Embedded::Android { abi: arch, .. }
            | Embedded::Ios { arch, .. }
            | Embedded::Pyodide { arch } => arch,
        }
    }

    /// The processor of an Android tag.
    pub fn elf_arch(&self) -> Option<Arch> {
        ANDROID_ABIS.iter().find(|&&(abi, _)| abi == self.arch()).map(|&(_, arch)| arch)
    }

    pub fn why_no_installer_takes(&self) -> Option<&'static str> {
        match self {
            Embedded::Android { .. } if self.elf_arch().is_none() => Some(
                "Android tags name their architecture as arm64_v8a, armeabi_v7a, x86_64 or x86",
            ),
            Embedded::Android { api, .. } if *api < OLDEST_ANDROID_API => {
                Some("Android tags name an API level, of 16 or more")
            }
            Embedded::Ios { release, .. } if *release < OLDEST_IOS => {
                Some("iOS tags begin with ios_12_0")
            }
            Embedded::Ios { arch, is_simulator, .. }
                if arch != "arm64" && !(arch == "x86_64" && *is_simulator) =>
            {
                Some("iOS devices are arm64, and simulators arm64 or x86_64")
            }
            Embedded::Pyodide { arch } if arch != "wasm32" => Some("Pyodide tags end in wasm32"),
            _ => None,
        }
    }
}
