//! How a file's relocations use each of its symbols.

use std::ops::{Range, RangeInclusive};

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
    /// The file defines it, and its hash table leads there.
    pub is_exported: bool,
    pub initial_exec: bool,
}

/// The relocation types that matter to a verdict.
struct Types {
    call: RelocationType,
    copy: RelocationType,
    irelative: RelocationType,
    initial_exec: [RelocationType; 2],
    relative: RelocationType,
    /// All that glibc's `dl-machine.h` or musl's `reloc.h` applies, and a few between them.
    known: &'static [RangeInclusive<u32>],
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
        let (relative, known): (_, &[_]) = match arch {
            Arch::X86_64 => {
                (R_X86_64_RELATIVE, &[1..=2, 5..=8, 10..=10, 16..=18, 32..=33, 36..=38])
            }
            Arch::I686 => (R_386_RELATIVE, &[1..=2, 5..=8, 14..=14, 35..=38, 41..=42]),
            Arch::Aarch64 => (R_AARCH64_RELATIVE, &[256..=258, 1024..=1032]),
            Arch::Armv7l => (R_ARM_RELATIVE, &[1..=3, 13..=13, 17..=23, 160..=160]),
            Arch::Ppc64le | Arch::Ppc64 => (
                R_PPC64_RELATIVE,
                &[1..=10, 19..=26, 37..=44, 56..=57, 68..=78, 95..=113, 247..=248],
            ),
            Arch::S390x => (R_390_RELATIVE, &[1..=5, 9..=23, 54..=56, 61..=61]),
            Arch::Riscv64 => (R_RISCV_RELATIVE, &[1..=12, 58..=58]),
            Arch::Loongarch64 => (R_LARCH_RELATIVE, &[1..=14]),
        };
        Types { call, copy, irelative, initial_exec, relative, known }
    }
}

pub(super) struct Uses {
    /// `None` for a machine that no wheel tag covers.
    types: Option<Types>,
    /// By symbol index. Index 0 stands for the file itself.
    pub symbols: Vec<Use>,
    pub irelative: bool,
    /// Some type is one that no loader applies.
    pub unknown: bool,
    /// Sorted, and apart.
    relocatable: Vec<Range<u64>>,
}

impl Uses {
    pub fn new(arch: Option<Arch>, symbol_count: usize, relocatable: Vec<Range<u64>>) -> Uses {
        let symbols = vec![Use::default(); symbol_count.max(1)];
        Uses { types: arch.map(Types::of), symbols, irelative: false, unknown: false, relocatable }
    }

    /// How many relative relocations a table begins with; no limit if it has nothing else.
    pub fn leading_relative(&self, mut kinds: impl Iterator<Item = RelocationType>) -> u64 {
        let Some(types) = &self.types else { return u64::MAX };
        kinds.position(|kind| kind != types.relative).map_or(u64::MAX, |count| count as u64)
    }

    /// Each relocation is a place, a symbol and a type.
    pub fn record(
        &mut self,
        relocations: impl Iterator<Item = (u64, u32, RelocationType)>,
    ) -> Result<(), Cause> {
        let mut previous = None;
        for (place, symbol, kind) in relocations.filter(|&(.., kind)| kind.0 != 0) {
            let next = self.relocatable.partition_point(|range| range.end <= place);
            if !self.relocatable.get(next).is_some_and(|range| range.contains(&place)) {
                return damaged(format!(
                    "a relocation writes to {place:#x}, which is not writable"
                ));
            }
            // Most are relative ones, which come in one run and name no symbol.
            if previous.replace((symbol, kind)) == Some((symbol, kind)) {
                continue;
            }
            let Some(used) = self.symbols.get_mut(symbol as usize) else {
                return damaged(format!("a relocation names symbol {symbol}, beyond the table"));
            };
            used.named = true;
            let Some(types) = &self.types else { continue };
            self.unknown |= !types.known.iter().any(|known| known.contains(&kind.0));
            used.eager |= kind != types.call;
            used.copy |= kind == types.copy;
            used.initial_exec |= types.initial_exec.contains(&kind);
            self.irelative |= kind == types.irelative;
        }
        Ok(())
    }
}
