//! From an input to a report: reads it, picks its targets and runs the rules on each.

mod batch;
mod best_tag;
mod context;
mod discover;
mod distributions;
mod failing_imports;
mod foreign;
mod group;
mod interpreter;
mod machines;
mod misbuilt;
mod open;
pub mod overrides;
mod overview;
mod pattern;
mod prepare;
mod python;
pub mod release;
mod settings;
mod siblings;
mod suppliers;
mod system_packages;
mod variables;
pub mod word;

pub use batch::together;
pub use context::Context;
pub use discover::{Input, discover};
pub use open::{for_each, is_zip};
pub use overrides::Overrides;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
pub use settings::{Settings, glob_set, read_companions};
pub use siblings::Siblings;

use crate::binary::Content;
use crate::diagnostic::advice::Reader;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::install::{Installation, Interpreter, Kind};
use crate::load::Load;
use crate::platform::Tags;
use crate::report::{InputKind, Report};
use crate::rules::{self, Detail};
use crate::system::target::{Role, Target};
use crate::text::Text;

/// One input has one report, except a zip of wheels, which has one for each.
pub fn reports(input: &Input, settings: &Settings, siblings: &Siblings) -> Vec<Report> {
    let mut reports = Vec::new();
    for_each(input, settings, siblings, &mut |label, opened| {
        reports.push(match opened {
            Ok(Some(check)) => {
                let report = check.report();
                free(check.installation);
                report
            }
            Ok(None) => Report::new(label, InputKind::Sdist, Vec::new()),
            Err(cause) => Report::unreadable(label, &cause),
        });
    });
    reports
}

/// Freeing an environment's syntax trees takes long enough not to hold the report back for it.
fn free(installation: Installation) {
    if installation.kind == Kind::Environment {
        // If no thread can be had, it is freed here.
        let _ = std::thread::Builder::new().spawn(move || drop(installation));
    }
}

/// One input, read and paired with the systems that it is checked against.
pub struct Check<'a> {
    pub label: String,
    pub settings: &'a Settings,
    pub installation: Installation,
    /// A wheel's own tags.
    pub tags: Option<Tags>,
    /// Each with the interpreter that imports there.
    pub targets: Vec<(Target, Interpreter)>,
    /// What is wrong on any system.
    pub general: Vec<Diagnostic>,
}

impl Check<'_> {
    pub fn run<'r>(&'r self, target: &'r Target, interpreter: &'r Interpreter) -> Load<'r> {
        Load::new(&self.installation, target, interpreter, &self.settings.exclude, None)
    }

    /// Everything found, on all targets.
    pub fn diagnostics(&self) -> Diagnostics {
        let on_target = |(target, interpreter): &(Target, Interpreter)| {
            // A tag's newest end has no notes that its oldest lacks.
            let detail =
                if target.role == Role::Newest { Detail::Alarms } else { Detail::Everything };
            let found = rules::judge(&self.run(target, interpreter), detail);
            let changes = variables::changes(self, target, interpreter, &found);
            let mut all = found.into_vec();
            all.splice(0..0, changes);
            self.drop_consequences(target, &mut all);
            all
        };
        let by_target: Vec<Vec<Diagnostic>> = self.targets.par_iter().map(on_target).collect();
        let mut all = Diagnostics::from_iter(self.general.iter().cloned());
        by_target.into_iter().for_each(|found| all.extend(found));
        all
    }

    pub fn report(&self) -> Report {
        let (diagnostics, best_policy) = rayon::join(|| self.diagnostics(), || self.best_policy());
        let (mut diagnostics, best_tag) =
            (diagnostics.into_vec(), best_policy.map(|policy| policy.tag()));
        self.name_failing_distributions(&mut diagnostics);
        self.name_failing_packages(&mut diagnostics);
        let kind = match self.installation.kind {
            Kind::Wheel => InputKind::Wheel,
            Kind::File => InputKind::File,
            Kind::Environment => InputKind::Environment,
        };
        let context = Context { best_tag: best_tag.as_deref(), ..self.context() };
        let system_packages = self.system_packages(&diagnostics, &context);
        let sifted = self.settings.overrides.sift(diagnostics, &context);
        let mut groups = group::group(&sifted.kept, &context);
        for summary in self.misbuilt() {
            group::join_misbuilt(&mut groups, summary, &context);
        }
        let report = word::report(&self.label, kind, &groups, &sifted, &context);
        let (architectures, pythons) = self.checked_for();
        let files = self.installation.judged_files();
        Report {
            targets: Text::all(self.named_targets().map(|(target, _)| &target.label)),
            packages: self.installation.judged.len(),
            native_files: files
                .filter(|(_, file)| !matches!(file.content, Content::LinkText(_)))
                .count(),
            layout: self.settings.layout.then(|| self.layout(best_tag.as_deref()).into()),
            partly_read: (self.installation.judged_files())
                .filter(|(_, file)| file.content.contents().is_some_and(|read| read.is_partial))
                .count(),
            best_tag,
            architectures,
            pythons,
            system_packages,
            ..report
        }
    }

    /// The targets, less the newest end that each tag implies.
    fn named_targets(&self) -> impl Iterator<Item = &(Target, Interpreter)> {
        self.targets.iter().filter(|(target, _)| target.role != Role::Newest)
    }

    pub fn context(&self) -> Context<'_> {
        let packages = self.installation.packages().map(|(id, package)| (id, &package.metadata));
        let reader = if self.installation.kind == Kind::Environment {
            Reader::Installer
        } else {
            Reader::Publisher
        };
        let platforms = self.platforms();
        Context { packages: packages.collect(), reader, platforms, ..Context::default() }
    }
}
