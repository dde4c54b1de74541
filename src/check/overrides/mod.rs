//! The one place where severities, ignores and the baseline change what is reported.
//!
//! They act on diagnostics, before grouping, so that accepting one symbol or file leaves the rest
//! of its finding.

pub mod baseline;
mod flag;
pub mod ignore;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use baseline::Baseline;
pub use flag::{Alarms, as_configuration};
pub use ignore::Ignore;

use super::context::Context;
use crate::diagnostic::advice::Reader;
use crate::diagnostic::{Code, Diagnostic, Problem, Severity, Subject, Trait};
use crate::input::locked;

/// The diagnostics of one input, by what the overrides made of them.
pub struct Sifted {
    pub kept: Vec<Diagnostic>,
    pub ignored: Vec<Diagnostic>,
    pub baselined: Vec<Diagnostic>,
    /// Whether warnings fail the input.
    pub strict: bool,
}

#[derive(Default)]
pub enum Known {
    #[default]
    Nothing,
    Recorded(Baseline),
    /// Everything is taken as known, and written down.
    Recording(Mutex<Baseline>),
}

/// An ignore, and what became of it in this run.
struct Tracked {
    ignore: Ignore,
    /// Some input was for its platforms.
    was_tried: AtomicBool,
    was_used: AtomicBool,
}

/// Shared by all inputs of a run; it remembers which ignores were of use.
#[derive(Default)]
pub struct Overrides {
    severities: BTreeMap<Code, Severity>,
    ignores: Vec<Tracked>,
    /// The platform tags of the first wheel.
    first_platforms: OnceLock<Vec<String>>,
    /// The run is more than one job of a build, so no other input is likely to need an ignore.
    saw_all: AtomicBool,
    pub known: Known,
    pub strict: bool,
    /// What PyPI refuses is an error, whatever the severities say.
    pub upload: bool,
}

impl Overrides {
    pub fn new(
        severities: BTreeMap<Code, Severity>,
        ignores: impl IntoIterator<Item = Ignore>,
    ) -> Overrides {
        let track = |ignore: Ignore| Tracked {
            was_tried: AtomicBool::new(ignore.platforms.is_none()),
            was_used: AtomicBool::new(false),
            ignore,
        };
        let ignores = ignores.into_iter().map(track).collect();
        Overrides { severities, ignores, ..Overrides::default() }
    }

    /// For `diff` and `coverage`, which have no baseline: the diagnostic with its configured
    /// severity, unless it is ignored.
    pub fn apply(
        &self,
        mut diagnostic: Diagnostic,
        package: &str,
        platforms: &[String],
    ) -> Option<Diagnostic> {
        self.set_severity(&mut diagnostic);
        (!self.is_ignored(&diagnostic, package, platforms)).then_some(diagnostic)
    }

    /// Sets the configured severities, and takes out what is ignored or in the baseline.
    pub fn sift(&self, diagnostics: Vec<Diagnostic>, context: &Context<'_>) -> Sifted {
        for tracked in self.ignores.iter().filter(|it| it.ignore.is_for(&context.platforms)) {
            tracked.was_tried.store(true, Ordering::Relaxed);
        }
        let platforms = &context.platforms;
        // A source distribution has no platform, and says nothing of the wheels.
        let differs = !platforms.is_empty()
            && self.first_platforms.get_or_init(|| platforms.clone()) != platforms;
        if differs || platforms == &["any"] || context.reader == Reader::Installer {
            self.saw_all.store(true, Ordering::Relaxed);
        }
        let mut sifted = self.without_ignored(diagnostics, context);
        sifted.baselined = sifted.kept.extract_if(.., |it| self.is_known(it, context)).collect();
        sifted
    }

    fn without_ignored(&self, mut kept: Vec<Diagnostic>, context: &Context<'_>) -> Sifted {
        kept.iter_mut().for_each(|diagnostic| self.set_severity(diagnostic));
        let is_ignored =
            |it: &mut Diagnostic| self.is_ignored(it, context.package_name(it), &context.platforms);
        let ignored = kept.extract_if(.., is_ignored).collect();
        Sifted { kept, ignored, baselined: Vec::new(), strict: self.strict }
    }

    /// Where the ignores are written that have matched nothing so far, and a diagnostic for each.
    /// No baseline covers these.
    pub(super) fn unused(&self) -> Option<(&str, Sifted)> {
        let (mut file, mut diagnostics) = (None, Vec::new());
        let saw_all = self.saw_all.load(Ordering::Relaxed);
        let problem = if saw_all { Problem::UnusedIgnore } else { Problem::UnusedInPartialRun };
        for Tracked { ignore, was_tried, was_used } in &self.ignores {
            let may_be_unused = ignore.allow_unused
                || ignore.is_for_other_commands()
                || ignore.codes == [Code::UnusedIgnore];
            if was_tried.load(Ordering::Relaxed)
                && !was_used.load(Ordering::Relaxed)
                && !may_be_unused
            {
                let label = Subject::Item(ignore.label.clone());
                diagnostics.push(Diagnostic::new(problem.clone()).about(label));
                file = file.or(ignore.file.as_deref());
            }
        }
        if diagnostics.is_empty() {
            return None;
        }
        Some((
            file.unwrap_or("command line"),
            self.without_ignored(diagnostics, &Context::default()),
        ))
    }

    /// Hands over what [`Known::Recording`] has gathered.
    pub fn take_recording(&self) -> Baseline {
        let Known::Recording(baseline) = &self.known else { return Baseline::default() };
        std::mem::take(&mut locked(baseline))
    }

    fn set_severity(&self, diagnostic: &mut Diagnostic) {
        let refused = (self.upload && diagnostic.has(Trait::Upload)).then_some(&Severity::Error);
        let Some(&severity) = refused.or(self.severities.get(&diagnostic.code())) else { return };
        // An error's imports are said to fail, and a setting does not make them fail.
        if severity == Severity::Error && !diagnostic.is_failure() {
            diagnostic.imports = Default::default();
        }
        diagnostic.configured = Some(severity);
    }

    /// Every ignore that matches counts as used, not only the first.
    fn is_ignored(&self, diagnostic: &Diagnostic, package: &str, platforms: &[String]) -> bool {
        let mut is_ignored = false;
        for Tracked { ignore, was_used, .. } in &self.ignores {
            if ignore.selects(diagnostic, package) && ignore.is_for(platforms) {
                was_used.store(true, Ordering::Relaxed);
                is_ignored = true;
            }
        }
        is_ignored
    }

    /// Notes fail nothing and say what was not checked, so they stay out of baselines.
    fn is_known(&self, diagnostic: &Diagnostic, context: &Context<'_>) -> bool {
        let (identity, severity) = (|| context.identity(diagnostic), diagnostic.severity());
        match &self.known {
            _ if severity == Severity::Note => false,
            Known::Nothing => false,
            Known::Recorded(baseline) => baseline.covers(identity(), severity),
            Known::Recording(baseline) => {
                locked(baseline).add(identity(), severity);
                true
            }
        }
    }
}
