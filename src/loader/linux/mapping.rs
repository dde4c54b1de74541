//! What makes a loader refuse a file for reasons other than its libraries and symbols.

use super::LinuxModel;
use crate::binary::elf::{Elf, Stack};
use crate::loader::{Fault, LinuxFault, OtherBuild, Process};
use crate::platform::{Arch, Libc, Release};
use crate::system::System;
use crate::system::linux::Linux;
use crate::system::machine::{Tunables, static_tls};

const RELR_MARKER: &str = "GLIBC_ABI_DT_RELR";

pub fn other_build(elf: &Elf, target: &Linux) -> Option<OtherBuild> {
    let is_dynamic = !elf.dynamic.needed.is_empty() || !elf.is_executable();
    if elf.header.arch() != Some(target.arch) {
        Some(OtherBuild::Arch(elf.header.arch_name()))
    } else if elf.header.is_arm_soft_float() && is_dynamic {
        Some(OtherBuild::SoftFloat)
    } else if elf.header.has_foreign_os_abi() && target.libc == Libc::Glibc {
        Some(OtherBuild::OsAbi)
    } else {
        elf.libc().filter(|&libc| libc != target.libc).map(OtherBuild::Libc)
    }
}

/// The smallest of the architecture's page sizes that the file cannot be mapped with.
pub fn smallest_failing_page(elf: &Elf, target: &Linux) -> Option<u64> {
    let checks_alignment = target.is_glibc_before(35) && !elf.is_executable();
    target.arch.page_sizes().iter().copied().find(|&page| {
        elf.segments.iter().any(|segment| {
            segment.address.wrapping_sub(segment.offset) % page != 0
                || (checks_alignment && segment.align % page != 0)
        })
    })
}

impl LinuxModel<'_> {
    pub(super) fn check_mapping(&self, process: &mut Process) {
        let stack_is_executable = self.tunables().executable_stack
            || process.loaded[0].object.elf().is_some_and(|elf| self.wants_executable_stack(elf));
        for index in process.root..process.loaded.len() {
            let Some(elf) = process.loaded[index].object.elf().cloned() else { continue };
            let changes_stack =
                process.is_dlopen() && !stack_is_executable && self.wants_executable_stack(&elf);
            let stack = (changes_stack && self.target.is_glibc_since(41))
                .then_some(LinuxFault::ExecutableStack);
            let faults = [
                self.damage_fault(&elf),
                stack,
                self.alignment_fault(&elf),
                self.relocation_fault(&elf),
                self.isa_fault(&elf),
            ];
            for fault in faults.into_iter().flatten() {
                process.fail(index, Fault::Linux(fault));
            }
        }
        self.check_static_tls(process);
    }

    fn damage_fault(&self, elf: &Elf) -> Option<LinuxFault> {
        // The kernel maps a program, and does not test these fields.
        let is_tested = self.target.libc == Libc::Glibc && !elf.is_executable();
        let cause = elf.refused_by_glibc?;
        is_tested.then_some(LinuxFault::Malformed { cause })
    }

    fn tunables(&self) -> Tunables {
        match self.target.machine() {
            Some(machine) if self.target.is_glibc_since(32) => machine.tunables,
            _ => Tunables::default(),
        }
    }

    fn wants_executable_stack(&self, elf: &Elf) -> bool {
        let by_default =
            matches!(self.target.arch, Arch::X86_64 | Arch::I686 | Arch::Armv7l | Arch::S390x);
        elf.stack == Stack::Executable || (elf.stack == Stack::Unmarked && by_default)
    }

    fn alignment_fault(&self, elf: &Elf) -> Option<LinuxFault> {
        let target = self.target;
        let largest = target.page_size.unwrap_or(target.arch.page_sizes()[0]);
        if let Some(page) = smallest_failing_page(elf, target).filter(|&page| page <= largest) {
            return Some(LinuxFault::PageAlignment { page });
        }
        let disagrees = elf.segments.iter().any(|segment| {
            segment.address.wrapping_sub(segment.offset) & segment.align.wrapping_sub(1) != 0
                && segment.align != 0
        });
        (disagrees && target.is_glibc_before(35) && !elf.is_executable())
            .then_some(LinuxFault::SegmentAlignment)
    }

    fn relocation_fault(&self, elf: &Elf) -> Option<LinuxFault> {
        // A static executable relocates itself.
        if elf.is_executable() && elf.interpreter.is_none() {
            return None;
        }
        let needs = elf.symbols.version_needs();
        let marked = needs.iter().any(|need| need.name == RELR_MARKER);
        let links_libc = elf.dynamic.needed.iter().any(|name| name.starts_with("libc.so."));
        match self.target.libc {
            _ if elf.has_unknown_relocation => Some(LinuxFault::UnknownRelocation),
            Libc::Musl if elf.has_irelative => Some(LinuxFault::Irelative),
            _ if !elf.dynamic.relr => None,
            Libc::Musl if self.target.backports.relr => None,
            Libc::Musl => (self.target.release < Release::with_patch(1, 2, 4))
                .then_some(LinuxFault::RelrUnsupported),
            // With the marker, the version check has refused it already.
            Libc::Glibc if marked => None,
            Libc::Glibc if self.target.is_glibc_before(36) => Some(LinuxFault::RelrUnsupported),
            Libc::Glibc => (links_libc && !needs.is_empty()).then_some(LinuxFault::RelrUnmarked),
        }
    }

    fn isa_fault(&self, elf: &Elf) -> Option<LinuxFault> {
        let above_cpu = self.target.isa_level.is_some_and(|level| elf.isa_level > level);
        (above_cpu && self.target.is_glibc_since(33))
            .then_some(LinuxFault::IsaLevel { level: elf.isa_level })
    }

    fn check_static_tls(&self, process: &mut Process) {
        let tls = |at: usize| process.loaded[at].object.elf().and_then(|elf| elf.tls);
        let mut users: Vec<_> =
            process.static_tls.iter().filter_map(|&at| Some((at, tls(at)?))).collect();
        if self.target.libc == Libc::Glibc {
            let total = users.iter().fold(0u64, |sum, (_, tls)| sum.saturating_add(tls.size));
            let reserve = static_tls::RESERVE.saturating_add(self.tunables().extra_static_tls);
            let largest = users.iter().max_by_key(|(_, tls)| tls.size).map(|&(at, _)| at);
            users.retain(|&(at, tls)| {
                tls.align > static_tls::ALIGNMENT || (total >= reserve && largest == Some(at))
            });
        }
        for (at, _) in users {
            process.fail(at, Fault::Linux(LinuxFault::StaticTls));
        }
    }
}
