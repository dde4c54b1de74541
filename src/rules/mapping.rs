//! Files that the loader refuses for what they are, or may refuse depending on the machine.

use crate::binary::Content;
use crate::binary::elf::{Elf, Stack};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Systems};
use crate::install::Kind;
use crate::loader::{Fault, Object, Refusal, smallest_failing_page};
use crate::platform::{Libc, Release};
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{Run, evidence, fitness};
use crate::system::target::{Linux, Role};

/// glibc sets this much of its static TLS reserve aside as optional; more starves other imports.
const MODEST_STATIC_TLS: u64 = crate::system::machine::static_tls::OPTIONAL;

pub(super) fn refused(file: LoadedFile<'_>, fault: &Fault) -> Option<Diagnostic> {
    let (target, elf) = (file.run.target, file.content().elf());
    let is_musl = target.libc() == Some(Libc::Musl);
    Some(match fault {
        Fault::MissingLibrary { skipped: Some((found, misfit)), .. } => {
            unusable(file, found, &Refusal::Misfit(misfit.clone()))
        }
        Fault::Refused { file: found, refusal, .. } => unusable(file, found, refusal),
        Fault::ExecutableStack => {
            file.has(Problem::ExecutableStack { unmarked: elf?.stack == Stack::Unmarked })
        }
        &Fault::PageAlignment { page } => file
            .has(page_alignment(elf?, page))
            .doubted(is_musl.then_some(Doubt::OnlySome(Systems::MemoryLayouts))),
        Fault::SegmentAlignment => file.has(Problem::SegmentAlignment),
        Fault::RelrUnsupported => {
            // Alpine's toolchain has packed relocations since 3.19, and the official musllinux_1_2
            // images with it, so the ecosystem takes that tag to mean musl 1.2.4.
            let linux = target.linux()?;
            let is_usual =
                is_musl && target.role == Role::Floor && linux.release >= Release::new(1, 2);
            file.has(Problem::RelrUnsupported { libc: linux.libc })
                .doubted(is_usual.then_some(Doubt::OnlySome(Systems::EarlyMusl)))
        }
        Fault::RelrUnmarked => file.has(Problem::RelrUnmarked),
        // Nothing is known of this load, so nothing shows that it is harmless.
        Fault::OverLimit => file.has(Problem::TooManyDependencies).exposed(Exposure::Imported),
        Fault::Irelative => file.has(Problem::Irelative),
        &Fault::IsaLevel { level } => file.has(Problem::IsaLevel { level: Some(level) }),
        Fault::StaticTls if evidence::is_allocator(file) => {
            file.has(Problem::StaticTlsRefused).doubted(Doubt::Allocator)
        }
        Fault::StaticTls if is_musl => file.has(Problem::StaticTlsRefused),
        Fault::StaticTls => file.has(Problem::StaticTlsTooLarge { tls: elf?.tls? }),
        Fault::MissingLibrary { .. } | Fault::MissingVersion { .. } => return None,
    })
}

/// The file at fault is the one that the search ended at, not the one that needs it.
fn unusable(file: LoadedFile<'_>, found: &Object, refusal: &Refusal) -> Diagnostic {
    let problem = match (refusal, found.content()) {
        (Refusal::Misfit(misfit), _) => fitness::problem(misfit),
        (Refusal::Executable, _) => Problem::IsExecutable,
        (Refusal::NoOpen, _) => Problem::NoOpen,
        (Refusal::NotElf, Content::LinkText(_)) => Problem::FlattenedSymlink,
        (Refusal::NotElf, content)
            if let Some(os) = content.os().filter(|_| content.elf().is_none()) =>
        {
            Problem::OtherSystem { system: os.name() }
        }
        (Refusal::NotElf, Content::Other) if file.run.target.windows().is_some() => {
            Problem::NotADll
        }
        (Refusal::NotElf, other) => other
            .failure()
            .map_or(Problem::NotElf, |cause| Problem::Damaged { cause: cause.to_owned() }),
    };
    let name = file.run.name(found);
    let mut diagnostic = file.has(problem).in_file(&name);
    if found.id != file.object().id {
        std::sync::Arc::make_mut(&mut diagnostic.chain).push(name);
    }
    diagnostic
}

/// A linker keeps address and offset in step modulo the alignment; only a later edit does not.
fn page_alignment(elf: &Elf, page: u64) -> Problem {
    match elf.segments.first().is_some_and(|segment| segment.align >= page) {
        true => Problem::ShiftedSegment { page },
        false => Problem::SmallPages { page },
    }
}

/// What loads here, but not on every kernel, CPU or import order.
pub(super) fn risks(run: &Run<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in run.loaded_files() {
        let Some(elf) = file.content().elf() else { continue };
        if linux.page_size.is_none()
            && let Some(page) = smallest_failing_page(elf, linux)
        {
            found.push(
                file.has(page_alignment(elf, page)).doubted(Doubt::OnlySome(Systems::Kernels)),
            );
        }
        if elf.isa_level > 1 && (linux.isa_level.is_none() || linux.libc == Libc::Musl) {
            let problem = Problem::IsaLevel { level: Some(elf.isa_level) };
            found.push(file.has(problem).doubted(Doubt::OnlySome(Systems::Processors)));
        }
        let Some(tls) = elf.tls.filter(|_| file.process.static_tls.contains(&file.position)) else {
            continue;
        };
        if tls.size > MODEST_STATIC_TLS {
            found.push(file.has(Problem::StaticTlsLarge { tls }));
        } else if tls.size > 0 && run.installation.kind != Kind::Environment {
            found.push(file.has(Problem::StaticTlsSmall { tls }));
        }
    }
    found
}
