//! Symbols that nothing in scope defines.

mod causes;
mod overloads;
mod surroundings;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::surroundings::Surroundings;
use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::load::{LoadedFile, RootKind};
use crate::loader::{Fault, Process};
use crate::rules::system::{Detail, Explained, SystemRules};

/// One way in which a file fails to bind.
#[derive(PartialEq, Eq, Hash)]
struct Failure {
    object: usize,
    root: RootKind,
    imports: Vec<usize>,
    /// The number of its set of unseen libraries.
    unseen: usize,
}

pub struct Undefined<'a> {
    rules: &'a dyn SystemRules,
    detail: Detail,
    /// A shared library fails the same way under many roots. Only its failures need listing again,
    /// for the sake of the imports that they break.
    known: FxHashMap<Failure, Vec<Explained>>,
    /// Of the process that was last asked about, with the number of its unseen libraries.
    latest: Option<(*const Process, Surroundings, usize)>,
    unseen_sets: FxHashMap<BTreeSet<String>, usize>,
}

impl<'a> Undefined<'a> {
    pub fn new(rules: &'a dyn SystemRules, detail: Detail) -> Undefined<'a> {
        let (known, latest, unseen_sets) = Default::default();
        Undefined { rules, detail, known, latest, unseen_sets }
    }

    /// `imports` are positions among the file's own.
    pub fn check(&mut self, file: LoadedFile<'_>, imports: &[usize]) -> Vec<Diagnostic> {
        self.latest.take_if(|(process, ..)| !std::ptr::eq(*process, file.process));
        let (_, surroundings, unseen) = self.latest.get_or_insert_with(|| {
            let (surroundings, next) = (Surroundings::of(file), self.unseen_sets.len());
            let number = *self.unseen_sets.entry(surroundings.unseen.clone()).or_insert(next);
            (file.process, surroundings, number)
        });
        let failure = Failure {
            object: file.object().id,
            root: file.root.kind,
            imports: imports.to_vec(),
            unseen: *unseen,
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
        let imports = without_missing_versions(file, imports);
        for explained in causes::explain(file, self.rules, &imports, surroundings) {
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
    let mut imports = Vec::from_iter(positions.iter().map(|&position| symbols.import(position)));
    for failure in file.process.failures.iter().filter(|failure| failure.object == file.position) {
        if let Fault::MissingVersion { need, .. } = &failure.fault {
            imports.retain(|import| !import.asks_for(need));
        }
    }
    imports
}
