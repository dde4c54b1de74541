//! Symbols that nothing in scope defines.

use rustc_hash::FxHashMap;

use super::Detail;
use super::evidence::Explained;
use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::loader::Fault;
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{RootKind, evidence};

/// One way in which a file fails to bind.
#[derive(PartialEq, Eq, Hash)]
struct Failure {
    object: usize,
    root: RootKind,
    imports: Vec<usize>,
    unseen: Vec<String>,
}

pub(super) struct Undefined {
    detail: Detail,
    /// A shared library fails the same way under many roots. Only its failures need listing again,
    /// for the sake of the imports that they break.
    known: FxHashMap<Failure, Vec<Explained>>,
}

impl Undefined {
    pub fn new(detail: Detail) -> Undefined {
        Undefined { detail, known: FxHashMap::default() }
    }

    /// `imports` are positions among the file's own.
    pub fn check(&mut self, file: LoadedFile<'_>, imports: &[usize]) -> Vec<Diagnostic> {
        let failure = Failure {
            object: file.object().id,
            root: file.root.kind,
            imports: imports.to_vec(),
            unseen: unseen_libraries(file),
        };
        let template = file.has(Problem::UncheckedSymbol);
        let diagnostic = |explained: &Explained| Diagnostic {
            problem: explained.problem.clone(),
            doubt: explained.doubt.clone(),
            subject: Some(Subject::Symbol(explained.symbol.clone())),
            ..template.clone()
        };
        if let Some(known) = self.known.get(&failure) {
            return known.iter().map(diagnostic).collect();
        }
        let (mut found, mut failures) = (Vec::new(), Vec::new());
        for explained in
            evidence::explain(file, &without_missing_versions(file, imports), &failure.unseen)
        {
            if self.detail == Detail::Alarms && explained.problem == Problem::UncheckedSymbol {
                continue;
            }
            let diagnostic = diagnostic(&explained);
            if diagnostic.is_failure() {
                failures.push(explained);
            }
            if self.detail == Detail::Everything || diagnostic.is_alarm() {
                found.push(diagnostic);
            }
        }
        self.known.insert(failure, failures);
        found
    }
}

/// Where a version is missing, that is the diagnostic, and it lists its symbols.
fn without_missing_versions<'a>(file: LoadedFile<'a>, positions: &[usize]) -> Vec<Import<'a>> {
    let Some(symbols) = file.content().symbols() else { return Vec::new() };
    let mut missing = Vec::new();
    for failure in file.process.failures.iter().filter(|failure| failure.object == file.position) {
        if let Fault::MissingVersion { need, .. } = &failure.fault {
            missing.push(need);
        }
    }
    let imports = positions.iter().map(|&position| symbols.import(position));
    imports.filter(|import| !missing.iter().any(|need| import.asks_for(need))).collect()
}

/// The libraries of a process whose exports could not be looked at.
fn unseen_libraries(file: LoadedFile<'_>) -> Vec<String> {
    match file.process.is_dlopen() {
        true => file.process.absent.union(&file.run.interpreter.absent).cloned().collect(),
        false => file.process.absent.iter().cloned().collect(),
    }
}
