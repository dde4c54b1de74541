//! What manylinux and musllinux forbid even where it would load, and program interpreters.

use super::{Run, Site, versions};
use crate::binary::elf::Elf;
use crate::diagnostic::{
    Diagnostic, FileProblem, Severity, Subject, Symbol, SymbolProblem, Unverified, system_packages,
};
use crate::install::Kind;
use crate::loader::{Files, is_python_name};
use crate::system::database;
use crate::system::target::Role;
use crate::text;

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let policy = run.target.described_system().filter(|_| run.target.role == Role::Floor);
    for site in run.reached() {
        let Some(elf) = site.object().elf() else { continue };
        found.extend(interpreter(run, site, elf));
        if let Some(policy) = policy.filter(|_| run.installation.kind != Kind::Environment) {
            found.extend(forbidden(run, site, elf, policy));
        }
        let needed = elf.dynamic.needed.iter().filter_map(|name| site.process.find(name));
        let libraries = needed.filter_map(|at| site.process.loaded[at].object.described());
        for library in libraries
            .filter(|library| matches!(library.provenance(), database::Provenance::Approximate))
        {
            let note = Diagnostic::new(Severity::Note, Unverified::ApproximateLibrary);
            found.push(
                Diagnostic { package: site.root.package(), ..note }
                    .about(Subject::library(library.soname())),
            );
            found.extend(optional_install(run, site, library.soname()));
        }
    }
    found
}

/// A distribution offers libGL and the like, but its slim images and servers come without.
fn optional_install(run: &Run<'_>, site: Site<'_>, soname: &str) -> Option<Diagnostic> {
    let matters = run.installation.kind == Kind::Environment
        && run.target.role == Role::Distribution
        && site.root.kind.is_essential()
        && system_packages::is_known(soname);
    let warning =
        run.at(site, Severity::Warning, Unverified::MaybeInstalled).filter(|_| matters)?;
    Some(warning.about(Subject::library(soname)))
}

fn forbidden(
    run: &Run<'_>,
    site: Site<'_>,
    elf: &Elf,
    policy: database::System,
) -> Vec<Diagnostic> {
    let is_system = |name: &str| {
        site.process
            .find(name)
            .is_some_and(|at| site.process.loaded[at].object.described().is_some())
    };
    let mut found = Vec::new();
    for need in elf
        .symbols
        .version_needs()
        .iter()
        .filter(|need| need.name == "GLIBC_PRIVATE" && is_system(&need.library))
    {
        // A weak reference outlives the symbol's removal.
        let depends_on_it =
            elf.symbols.imports().any(|import| !import.flags.weak && import.asks_for(need));
        let severity = if depends_on_it { Severity::Error } else { Severity::Warning };
        let diagnostic = run.at(site, severity, SymbolProblem::GlibcPrivate);
        found.extend(
            diagnostic.map(|diagnostic| diagnostic.about(versions::subject(elf, need, None))),
        );
    }
    for library in elf.dynamic.needed.iter().filter(|name| is_system(name)) {
        let names = elf
            .symbols
            .imports()
            .filter(|import| !import.flags.weak && !is_python_name(import.name))
            .map(|import| text::decode(import.name));
        for name in names.filter(|name| policy.forbids(library, name)) {
            let symbol = Symbol {
                name: name.into_owned(),
                library: Some(library.clone()),
                ..Symbol::default()
            };
            let diagnostic = run.at(site, Severity::Error, SymbolProblem::Forbidden);
            found.extend(diagnostic.map(|diagnostic| diagnostic.about(Subject::Symbol(symbol))));
        }
    }
    found
}

/// The kernel refuses a program whose `PT_INTERP` names no file.
fn interpreter(run: &Run<'_>, site: Site<'_>, elf: &Elf) -> Option<Diagnostic> {
    let wanted = elf.interpreter.as_ref().filter(|_| site.object == 0)?;
    let present = match (run.target.described_system(), run.target.runtime()) {
        (Some(system), _) => {
            Some(system.program_interpreter()).filter(|present| present != wanted)?
        }
        (_, runtime) => &runtime.filter(|_| run.filesystem.open(wanted).is_none())?.loader,
    };
    // A package with a loader of its own starts its programs through that.
    let has_own_loader = !run.installation.files_named(text::file_name(wanted)).is_empty();
    let severity = if run.installation.kind == Kind::Wheel && !has_own_loader {
        Severity::Error
    } else {
        site.by_root()
    };
    run.at(
        site,
        severity,
        FileProblem::Interpreter { wanted: wanted.clone(), present: present.to_owned() },
    )
}
