//! Files that the loader refuses for what they are, or may refuse depending on the machine.

use crate::binary::elf::{Elf, Stack};
use crate::diagnostic::{Diagnostic, Doubt, Problem, Systems};
use crate::install::Kind;
use crate::load::{Load, LoadedFile, RootKind};
use crate::loader::linux::smallest_failing_page;
use crate::loader::{Fault, LinuxFault};
use crate::platform::{Libc, Release};
use crate::system::linux::Linux;
use crate::system::target::Role;

/// glibc sets this much of its static TLS reserve aside as optional; more starves other imports.
const MODEST_STATIC_TLS: u64 = crate::system::machine::static_tls::OPTIONAL;

pub(super) fn refusals(load: &Load<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for loaded in load.processes() {
        for failure in &loaded.process.failures {
            if let Fault::Linux(fault) = failure.fault
                && let Some(file) = load.file_in(loaded, failure.object)
            {
                found.extend(refused(file, linux, fault));
            }
        }
    }
    found
}

fn refused(file: LoadedFile<'_>, linux: &Linux, fault: LinuxFault) -> Option<Diagnostic> {
    let (elf, is_musl) = (file.content().elf()?, linux.libc == Libc::Musl);
    Some(match fault {
        LinuxFault::ExecutableStack => {
            file.has(Problem::ExecutableStack { unmarked: elf.stack == Stack::Unmarked })
        }
        LinuxFault::PageAlignment { page } => file
            .has(page_alignment(elf, page))
            .doubted(is_musl.then_some(Doubt::OnlySome(Systems::MemoryLayouts))),
        LinuxFault::SegmentAlignment => file.has(Problem::SegmentAlignment),
        LinuxFault::RelrUnsupported => {
            // Alpine's toolchain has packed relocations since 3.19, and the official musllinux_1_2
            // images with it, so the ecosystem takes that tag to mean musl 1.2.4.
            let is_floor = file.load.target.role == Role::Floor;
            let is_usual = is_musl && is_floor && linux.release >= Release::new(1, 2);
            file.has(Problem::RelrUnsupported { libc: linux.libc })
                .doubted(is_usual.then_some(Doubt::OnlySome(Systems::EarlyMusl)))
        }
        LinuxFault::RelrUnmarked => file.has(Problem::RelrUnmarked),
        LinuxFault::UnknownRelocation => file.has(Problem::UnknownRelocation { libc: linux.libc }),
        LinuxFault::Malformed { cause } => file.has(Problem::Damaged { cause: cause.to_owned() }),
        LinuxFault::Irelative => file.has(Problem::Irelative),
        LinuxFault::IsaLevel { level } => file.has(Problem::IsaLevel { level: Some(level) }),
        LinuxFault::StaticTls if is_allocator(file) => {
            file.has(Problem::StaticTlsRefused).doubted(Doubt::Allocator)
        }
        LinuxFault::StaticTls if is_musl => file.has(Problem::StaticTlsRefused),
        LinuxFault::StaticTls => file.has(Problem::StaticTlsTooLarge { tls: elf.tls? }),
    })
}

/// A replacement for `malloc` that nothing links works only through `LD_PRELOAD`, and what is
/// loaded at start-up may have any amount of static TLS.
fn is_allocator(file: LoadedFile<'_>) -> bool {
    let Some(symbols) = file.content().symbols() else { return false };
    let is_standalone = file.root.kind == RootKind::Library && file.is_root();
    is_standalone && symbols.defines(b"malloc") && symbols.defines(b"free")
}

/// A linker keeps address and offset in step modulo the alignment; only a later edit does not.
fn page_alignment(elf: &Elf, page: u64) -> Problem {
    match elf.segments.first().is_some_and(|segment| segment.align >= page) {
        true => Problem::ShiftedSegment { page },
        false => Problem::SmallPages { page },
    }
}

/// What loads here, but not on every kernel, CPU or import order.
pub(super) fn risks(file: LoadedFile<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let Some(elf) = file.content().elf() else { return Vec::new() };
    let mut found = Vec::new();
    if linux.page_size.is_none()
        && let Some(page) = smallest_failing_page(elf, linux)
    {
        found.push(file.has(page_alignment(elf, page)).doubted(Doubt::OnlySome(Systems::Kernels)));
    }
    if elf.isa_level > 1 && (linux.isa_level.is_none() || linux.libc == Libc::Musl) {
        let problem = Problem::IsaLevel { level: Some(elf.isa_level) };
        found.push(file.has(problem).doubted(Doubt::OnlySome(Systems::Processors)));
    }
    if let Some(tls) = elf.tls
        && file.process.static_tls.contains(&file.position)
    {
        if tls.size > MODEST_STATIC_TLS {
            found.push(file.has(Problem::StaticTlsLarge { tls }));
        } else if tls.size > 0 && file.load.installation.kind != Kind::Environment {
            found.push(file.has(Problem::StaticTlsSmall { tls }));
        }
    }
    found
}
