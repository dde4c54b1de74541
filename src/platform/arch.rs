//! The architectures and C libraries that wheels are built for.

use derive_more::Display;
use strum::{IntoStaticStr, VariantArray};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, IntoStaticStr, VariantArray,
)]
#[display("{}", self.name())]
#[strum(serialize_all = "lowercase")]
pub enum Arch {
    X86_64,
    I686,
    Aarch64,
    Armv7l,
    Ppc64le,
    Ppc64,
    S390x,
    Riscv64,
    Loongarch64,
}

/// Instructions that not every processor of an architecture has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum InstructionSet {
    Avx,
    /// The atomics of ARMv8.1.
    Lse,
}

impl Arch {
    pub const ALL: [Arch; Arch::VARIANTS.len()] = *Arch::VARIANTS.first_chunk().unwrap();

    /// The name in a Linux tag.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn from_name(name: &str) -> Option<Arch> {
        Arch::ALL.into_iter().find(|arch| arch.name() == name)
    }

    /// The first part of the GNU triplet, as in Debian's directories and in extension suffixes.
    pub fn triplet_cpu(self) -> &'static str {
        match self {
            Arch::I686 => "i386",
            Arch::Armv7l => "arm",
            Arch::Ppc64le => "powerpc64le",
            Arch::Ppc64 => "powerpc64",
            other => other.name(),
        }
    }

    /// Such as `aarch64-linux-gnu` or `arm-linux-musleabihf`.
    pub fn triplet(self, libc: Libc) -> String {
        let system = if libc == Libc::Musl { "musl" } else { "gnu" };
        let abi = if self == Arch::Armv7l { "eabihf" } else { "" };
        format!("{}-linux-{system}{abi}", self.triplet_cpu())
    }

    pub fn is_64_bit(self) -> bool {
        !matches!(self, Arch::I686 | Arch::Armv7l)
    }

    pub fn is_big_endian(self) -> bool {
        matches!(self, Arch::Ppc64 | Arch::S390x)
    }

    /// The page sizes that distributions' kernels use, smallest first.
    pub fn page_sizes(self) -> &'static [u64] {
        match self {
            Arch::Aarch64 => &[0x1000, 0x4000, 0x10000],
            Arch::Ppc64le | Arch::Ppc64 => &[0x1000, 0x10000],
            Arch::Loongarch64 => &[0x1000, 0x4000],
            _ => &[0x1000],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display(rename_all = "lowercase")]
pub enum Libc {
    Glibc,
    Musl,
}

impl Libc {
    pub const ALL: [Libc; 2] = [Libc::Glibc, Libc::Musl];

    /// How the tags of its wheels begin.
    pub fn tag_family(self) -> &'static str {
        match self {
            Libc::Glibc => "manylinux",
            Libc::Musl => "musllinux",
        }
    }
}
