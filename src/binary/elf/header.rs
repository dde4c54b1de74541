//! The identity of an ELF file: class, byte order, machine and ABI.

use object::elf;

use crate::platform::Arch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub is_64_bit: bool,
    pub big_endian: bool,
    pub machine: u16,
    pub flags: u32,
    pub os_abi: u8,
    /// `ET_EXEC` rather than `ET_DYN`.
    pub fixed_address: bool,
}

const ARM_EABI_MASK: u32 = 0xff00_0000;
const ARM_EABI_5: u32 = 0x0500_0000;
const ARM_SOFT_FLOAT: u32 = 0x200;

impl Header {
    pub fn arch(&self) -> Option<Arch> {
        Some(match (elf::Machine(self.machine), self.is_64_bit, self.big_endian) {
            (elf::EM_X86_64, true, false) => Arch::X86_64,
            (elf::EM_386, false, false) => Arch::I686,
            (elf::EM_AARCH64, true, false) => Arch::Aarch64,
            (elf::EM_ARM, false, false) => Arch::Armv7l,
            (elf::EM_PPC64, true, false) => Arch::Ppc64le,
            (elf::EM_PPC64, true, true) => Arch::Ppc64,
            (elf::EM_S390, true, true) => Arch::S390x,
            (elf::EM_RISCV, true, false) => Arch::Riscv64,
            (elf::EM_LOONGARCH, true, false) => Arch::Loongarch64,
            _ => return None,
        })
    }

    /// A name for any machine, including those that no wheel tag covers.
    pub fn arch_name(&self) -> String {
        let bits = if self.is_64_bit { 64 } else { 32 };
        match self.arch() {
            Some(arch) => arch.name().to_owned(),
            None => format!("{bits}-bit ELF machine {}", self.machine),
        }
    }

    /// Code for a GPU or another coprocessor, which no dynamic loader ever sees.
    pub fn is_device_code(&self) -> bool {
        const INTEL_GT: u16 = 205;
        let devices = [elf::EM_CUDA, elf::EM_AMDGPU, elf::EM_BPF, elf::EM_HEXAGON];
        devices.contains(&elf::Machine(self.machine)) || self.machine == INTEL_GT
    }

    /// glibc accepts System V and GNU only.
    pub fn has_foreign_os_abi(&self) -> bool {
        ![elf::ELFOSABI_SYSV, elf::ELFOSABI_GNU].contains(&elf::OsAbi(self.os_abi))
    }

    /// Old toolchains set neither float flag, and the loader takes those files.
    pub fn is_arm_soft_float(&self) -> bool {
        self.arch() == Some(Arch::Armv7l)
            && self.flags & ARM_EABI_MASK == ARM_EABI_5
            && self.flags & ARM_SOFT_FLOAT != 0
    }
}
