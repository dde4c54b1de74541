//! The one place where severities, ignores and the baseline change what is reported.
//!
//! They act on diagnostics, before grouping, so that accepting one symbol or file leaves the rest
//! of its finding.

pub mod baseline;
mod flag;
pub mod ignore;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use baseline::Baseline;
pub use ignore::Ignore;

use super::Context;
use crate::diagnostic::{Code, Diagnostic, Problem, Severity, Subject, Trait};
use crate::input::locked;
use crate::report::{Finding, InputKind, Report, Verdict};
use crate::text::Text;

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

    pub fn report(
        &self,
        input: &str,
        kind: InputKind,
        diagnostics: Vec<Diagnostic>,
        context: &Context<'_>,
    ) -> Report {
        for tracked in self.ignores.iter().filter(|it| it.ignore.is_for(&context.platforms)) {
            tracked.was_tried.store(true, Ordering::Relaxed);
        }
        let (mut kept, mut ignored, mut baselined) = (diagnostics, Vec::new(), Vec::new());
        kept.retain_mut(|diagnostic| {
            self.set_severity(diagnostic);
            if self.is_ignored(diagnostic, context.package_name(diagnostic), &context.platforms) {
                ignored.push(diagnostic.clone());
                return false;
            }
            if kind != InputKind::Configuration && self.is_known(diagnostic, context) {
                baselined.push(diagnostic.clone());
                return false;
            }
            true
        });
        let mut findings = Vec::new();
        let alarms = flag::Alarms::among(&kept);
        for members in context.causes(&kept) {
            let accept = (kind != InputKind::Configuration)
                .then(|| flag::accepting(&members, &alarms, context));
            let (finding, fingerprint) =
                rayon::join(|| context.finding(&members), || context.fingerprint(&members));
            findings.push(Finding {
                fingerprint,
                accept: accept.flatten().map(Text::new),
                ..finding
            });
        }
        let mut report = Report {
            strict: self.strict,
            ignored: context.causes(&ignored).len(),
            baselined: context.causes(&baselined).len(),
            ..Report::new(input, kind, findings)
        };
        if report.findings.iter().any(|finding| report.fails_for(finding)) {
            report.verdict = Verdict::Fail;
        }
        report
    }

    /// The ignores that have matched nothing so far, as a report of their own.
    pub fn unused(&self) -> Option<Report> {
        let unused: Vec<&Ignore> = self
            .ignores
            .iter()
            .filter(|it| {
                it.was_tried.load(Ordering::Relaxed) && !it.was_used.load(Ordering::Relaxed)
            })
            .map(|tracked| &tracked.ignore)
            .filter(|ignore| !ignore.allow_unused && !ignore.is_for_other_commands())
            .filter(|ignore| ignore.codes != [Code::UnusedIgnore])
            .collect();
        let diagnostics = unused.iter().map(|ignore| {
            Diagnostic::new(Problem::UnusedIgnore).about(Subject::Item(ignore.label.clone()))
        });
        let input = unused.iter().find_map(|ignore| ignore.file.as_deref());
        let input = input.unwrap_or("command line");
        (!unused.is_empty()).then(|| {
            self.report(input, InputKind::Configuration, diagnostics.collect(), &Context::default())
        })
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
