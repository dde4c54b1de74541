//! Files that the loader refuses for what they are, or may refuse depending on the machine.

use super::{RootKind, Run, Site};
use crate::binary::Content;
use crate::binary::elf::{Elf, Stack};
use crate::diagnostic::{Diagnostic, FileProblem, Severity};
use crate::install::Kind;
use crate::loader::{Body, Fault, Object, Refusal, smallest_failing_page};
use crate::platform::{Libc, Release};
use crate::system::target::Role;

/// glibc sets this much of its static TLS reserve aside as optional; more starves other imports.
const MODEST_STATIC_TLS: u64 = 512;

pub(super) fn refused(run: &Run<'_>, site: Site<'_>, fault: &Fault) -> Option<Diagnostic> {
    let (target, elf) = (run.target, site.object().elf());
    let is_musl = target.libc == Libc::Musl;
    let (severity, problem) = match fault {
        Fault::MissingLibrary { skipped: Some((file, misfit)), .. } => {
            return unusable(run, site, file, &Refusal::Misfit(misfit.clone()));
        }
        Fault::Refused { file, refusal, .. } => return unusable(run, site, file, refusal),
        Fault::ExecutableStack => (
            Severity::Error,
            FileProblem::ExecutableStack { unmarked: elf?.stack == Stack::Unmarked },
        ),
        // musl checks nothing and maps the wrong bytes, which only sometimes ends in a crash.
        &Fault::PageAlignment { page } if is_musl => {
            (Severity::Warning, page_alignment(elf?, page))
        }
        &Fault::PageAlignment { page } => (Severity::Error, page_alignment(elf?, page)),
        Fault::SegmentAlignment => (Severity::Error, FileProblem::SegmentAlignment),
        // Alpine's toolchain has packed relocations since 3.19, and the official musllinux_1_2
        // images with it, so the ecosystem takes that tag to mean musl 1.2.4.
        Fault::RelrUnsupported
            if is_musl && target.role == Role::Floor && target.release >= Release::new(1, 2) =>
        {
            (Severity::Warning, FileProblem::RelrUnsupported(target.libc))
        }
        Fault::RelrUnsupported => (Severity::Error, FileProblem::RelrUnsupported(target.libc)),
        Fault::RelrUnmarked => (Severity::Error, FileProblem::RelrUnmarked),
        Fault::OverLimit => (Severity::Error, FileProblem::TooManyDependencies),
        Fault::Irelative => (Severity::Error, FileProblem::Irelative),
        // A standalone library may be one of several builds that the package chooses from.
        &Fault::IsaLevel { level } => (site.by_root(), FileProblem::IsaLevel(level)),
        Fault::StaticTls if is_allocator(site) => {
            (Severity::Warning, FileProblem::StaticTlsOfAllocator)
        }
        Fault::StaticTls if is_musl => (Severity::Error, FileProblem::StaticTlsOnMusl),
        Fault::StaticTls => (Severity::Error, static_tls(elf?, true)?),
        Fault::MissingLibrary { .. } | Fault::MissingVersion { .. } | Fault::Undefined { .. } => {
            return None;
        }
    };
    run.at(site, severity, problem)
}

/// A replacement for `malloc` that nothing links works only through `LD_PRELOAD`, and what is
/// loaded at start-up may have any amount of static TLS.
fn is_allocator(site: Site<'_>) -> bool {
    let replaces_malloc = site
        .object()
        .elf()
        .is_some_and(|elf| elf.symbols.defines(b"malloc") && elf.symbols.defines(b"free"));
    site.root.kind == RootKind::Library && site.object == site.process.root && replaces_malloc
}

/// The file at fault is the one that the search ended at, not the one that needs it.
fn unusable(run: &Run<'_>, site: Site<'_>, file: &Object, refusal: &Refusal) -> Option<Diagnostic> {
    let problem = match (refusal, &file.body) {
        (Refusal::Misfit(misfit), _) => {
            FileProblem::Misfit { misfit: misfit.clone(), stray: false }
        }
        (Refusal::Executable, _) => FileProblem::IsExecutable,
        (Refusal::NoOpen, _) => FileProblem::NoOpen,
        (Refusal::NotElf, Body::File(Content::LinkText(_))) => FileProblem::FlattenedSymlink,
        (
            Refusal::NotElf,
            Body::File(
                Content::Damaged(cause) | Content::Unreadable(cause) | Content::OverLimit(cause),
            ),
        ) => FileProblem::Damaged(cause.clone()),
        (Refusal::NotElf, Body::File(Content::Foreign(foreign))) => FileProblem::Format {
            format: super::fitness::format_name(foreign.format),
            stray: false,
        },
        (Refusal::NotElf, _) => FileProblem::NotElf,
    };
    let mut diagnostic = run.at(site, site.by_root(), problem)?.in_file(&run.name(file));
    if file.id != site.object().id {
        diagnostic.chain.push(run.name(file));
    }
    Some(diagnostic)
}

/// A linker keeps address and offset in step modulo the alignment; only a later edit does not.
fn page_alignment(elf: &Elf, page: u64) -> FileProblem {
    let linked_for_it = elf.segments.first().is_some_and(|segment| segment.align >= page);
    FileProblem::PageAlignment { page, damaged: linked_for_it }
}

fn static_tls(elf: &Elf, fails_alone: bool) -> Option<FileProblem> {
    elf.tls.map(|tls| FileProblem::StaticTls { size: tls.size, align: tls.align, fails_alone })
}

/// What loads here, but not on every kernel, CPU or import order.
pub(super) fn risks(run: &Run<'_>) -> Vec<Diagnostic> {
    let target = run.target;
    let mut found = Vec::new();
    for site in run.reached() {
        let Some(elf) = site.object().elf() else { continue };
        if let Some(page) =
            smallest_failing_page(elf, target).filter(|_| target.page_size.is_none())
        {
            found.extend(run.at(site, Severity::Warning, page_alignment(elf, page)));
        }
        if elf.isa_level > 1 && (target.isa_level.is_none() || target.libc == Libc::Musl) {
            found.extend(run.at(site, Severity::Warning, FileProblem::IsaLevel(elf.isa_level)));
        }
        let size = elf
            .tls
            .filter(|_| site.process.static_tls.contains(&site.object))
            .map_or(0, |tls| tls.size);
        if size > MODEST_STATIC_TLS || (size > 0 && run.installation.kind != Kind::Environment) {
            let severity =
                if size > MODEST_STATIC_TLS { Severity::Warning } else { Severity::Note };
            found
                .extend(static_tls(elf, false).and_then(|problem| run.at(site, severity, problem)));
        }
    }
    found
}
