//! The machine that this process runs on.

use std::sync::Arc;

use super::Machine;
use crate::input::Disk;
use crate::platform::InstructionSet;

impl Machine {
    pub fn host() -> Machine {
        let mut machine = Machine::from_tree("this machine", Arc::new(Disk::new("/")));
        machine.is_host = true;
        machine.page_size = page_size();
        machine.isa_level = isa_level();
        for name in ["LD_LIBRARY_PATH", "LD_PRELOAD", "GLIBC_TUNABLES"] {
            machine.set_variable(name, &machine.variable(name).unwrap_or_default());
        }
        machine
    }

    /// `None` if its processor is not known well enough. AVX came between levels 2 and 3.
    pub fn has_instructions(&self, set: InstructionSet) -> Option<bool> {
        match (set, self.isa_level) {
            (InstructionSet::Avx, Some(..=1)) => Some(false),
            (InstructionSet::Avx, Some(3..)) => Some(true),
            // At level 2, having AVX settles nothing: the code may need AVX2 as well.
            (InstructionSet::Avx, _) if self.is_host && lacks_avx() => Some(false),
            (InstructionSet::Lse, _) if self.is_host => has_lse(),
            _ => None,
        }
    }
}

fn lacks_avx() -> bool {
    #[cfg(target_arch = "x86_64")]
    return !std::arch::is_x86_feature_detected!("avx");
    #[cfg(not(target_arch = "x86_64"))]
    return false;
}

fn has_lse() -> Option<bool> {
    #[cfg(target_arch = "aarch64")]
    return Some(std::arch::is_aarch64_feature_detected!("lse"));
    #[cfg(not(target_arch = "aarch64"))]
    return None;
}

/// From the auxiliary vector, where Linux tells it to the loader too.
fn page_size() -> Option<u64> {
    const AT_PAGESZ: usize = 6;
    let vector = std::fs::read("/proc/self/auxv").ok()?;
    let (words, _) = vector.as_chunks::<{ size_of::<usize>() }>();
    let (pairs, _) = words.as_chunks::<2>();
    let [_, size] = pairs.iter().find(|[key, _]| usize::from_ne_bytes(*key) == AT_PAGESZ)?;
    Some(usize::from_ne_bytes(*size) as u64)
}

/// The levels of the x86-64 psABI.
#[cfg(target_arch = "x86_64")]
fn isa_level() -> Option<u8> {
    macro_rules! has {
        ($($feature:tt),+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
    }
    let levels = [
        has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2"),
        has!("avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe"),
        has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    ];
    Some(1 + levels.into_iter().take_while(|&reached| reached).count() as u8)
}

#[cfg(not(target_arch = "x86_64"))]
fn isa_level() -> Option<u8> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::MemoryTree;

    #[test]
    fn the_level_of_another_machine_settles_avx_unless_it_is_2() {
        let has_avx = |isa_level| {
            let machine = Machine::from_tree("another", Arc::new(MemoryTree::default()));
            Machine { isa_level, ..machine }.has_instructions(InstructionSet::Avx)
        };
        assert_eq!(
            [None, Some(1), Some(2), Some(3)].map(has_avx),
            [None, Some(false), None, Some(true)]
        );
    }
}
