//! How a file's relocations use each of its symbols.

use object::elf::{self, RelocationType};

use crate::error::{Cause, damaged};
use crate::platform::Arch;

/// The ways in which relocations name one symbol.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub named: bool,
    /// Some relocation is not a call through the PLT, so lazy binding does not defer it.
    pub eager: bool,
    pub copy: bool,
    pub initial_exec: bool,
}

/// The relocation types that matter to a verdict.
struct Types {
    call: RelocationType,
    copy: RelocationType,
    irelative: RelocationType,
    initial_exec: [RelocationType; 2],
}

impl Types {
    fn of(arch: Arch) -> Types {
        use elf::*;
        let (call, copy, irelative, initial_exec) = match arch {
            Arch::X86_64 => {
                (R_X86_64_JUMP_SLOT, R_X86_64_COPY, R_X86_64_IRELATIVE, [R_X86_64_TPOFF64; 2])
            }
            Arch::I686 => {
                (R_386_JMP_SLOT, R_386_COPY, R_386_IRELATIVE, [R_386_TLS_TPOFF, R_386_TLS_TPOFF32])
            }
            Arch::Aarch64 => {
                (R_AARCH64_JUMP_SLOT, R_AARCH64_COPY, R_AARCH64_IRELATIVE, [R_AARCH64_TLS_TPREL; 2])
            }
            Arch::Armv7l => (R_ARM_JUMP_SLOT, R_ARM_COPY, R_ARM_IRELATIVE, [R_ARM_TLS_TPOFF32; 2]),
            Arch::Ppc64le | Arch::Ppc64 => {
                (R_PPC64_JMP_SLOT, R_PPC64_COPY, R_PPC64_IRELATIVE, [R_PPC64_TPREL64; 2])
            }
            Arch::S390x => (R_390_JMP_SLOT, R_390_COPY, R_390_IRELATIVE, [R_390_TLS_TPOFF; 2]),
            Arch::Riscv64 => {
                (R_RISCV_JUMP_SLOT, R_RISCV_COPY, R_RISCV_IRELATIVE, [R_RISCV_TLS_TPREL64; 2])
            }
            Arch::Loongarch64 => {
                (R_LARCH_JUMP_SLOT, R_LARCH_COPY, R_LARCH_IRELATIVE, [R_LARCH_TLS_TPREL64; 2])
            }
        };
        Types { call, copy, irelative, initial_exec }
    }
}

pub(super) struct Uses {
    /// `None` for a machine that no wheel tag covers.
    types: Option<Types>,
    /// By symbol index. Index 0 stands for the file itself.
    pub symbols: Vec<Use>,
    pub irelative: bool,
}

impl Uses {
    pub fn new(arch: Option<Arch>, symbol_count: usize) -> Uses {
        let symbols = vec![Use::default(); symbol_count.max(1)];
        Uses { types: arch.map(Types::of), symbols, irelative: false }
    }

    pub fn record(
        &mut self,
        relocations: impl Iterator<Item = (u32, RelocationType)>,
    ) -> Result<(), Cause> {
        let mut previous = None;
        for (symbol, kind) in relocations.filter(|&(_, kind)| kind.0 != 0) {
            // Most are relative ones, which come in one run and name no symbol.
            if previous.replace((symbol, kind)) == Some((symbol, kind)) {
                continue;
            }
            let Some(used) = self.symbols.get_mut(symbol as usize) else {
                return damaged(format!("a relocation names symbol {symbol}, beyond the table"));
            };
            used.named = true;
            let Some(types) = &self.types else { continue };
            used.eager |= kind != types.call;
            used.copy |= kind == types.copy;
            used.initial_exec |= types.initial_exec.contains(&kind);
            self.irelative |= kind == types.irelative;
        }
        Ok(())
    }
}
