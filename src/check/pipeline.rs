//! The phases of a check, in order.

use std::path::Path;
use std::time::Instant;

use super::open::{Item, Opened, Source};
use super::{
    Check, Context, Input, Settings, Siblings, group, judge, linux, summary, suppliers,
    system_packages, word,
};
use crate::error::Cause;
use crate::install::Kind;
use crate::report::{InputKind, Report};
use crate::rules;

/// A report, with what it was made from.
pub struct Checked<'a> {
    pub report: Report,
    /// `None` for a source distribution, and for what cannot be read.
    pub check: Option<Check<'a>>,
}

/// Checks one wheel, binary or environment.
pub fn run<'a>(item: Item, settings: &'a Settings, siblings: &'a Siblings) -> Checked<'a> {
    let label = &item.label.clone();
    let unchecked = |report| Checked { report, check: None };

    if let Some(path) = item.sdist().filter(|_| settings.upload) {
        return unchecked(sdist_for_upload(label, path, settings));
    }
    let opened = match phase(label, "open", || item.open(settings)) {
        Ok(Some(opened)) => opened,
        Ok(None) => return unchecked(Report::new(label, InputKind::Sdist, Vec::new())),
        Err(cause) => return unchecked(Report::unreadable(label, &cause)),
    };
    let check = match phase(label, "choose targets", || target(opened, settings, siblings)) {
        Ok(check) => check,
        Err(cause) => return unchecked(Report::unreadable(label, &cause)),
    };
    let loads = phase(label, "load", || check.load_all());
    let (diagnostics, best_policy) = phase(label, "judge", || {
        rayon::join(|| judge::for_report(&check, loads), || linux::best_policy(&check))
    });

    let best_tag = best_policy.map(|policy| policy.tag());
    let context = &Context { best_tag: best_tag.as_deref(), ..check.context() };
    let system_packages = system_packages::lacking(&check, &diagnostics, context);
    let sifted = settings.overrides.sift(diagnostics, context);
    let groups = phase(label, "group", || {
        let mut groups = group::group(&sifted.kept, context);
        for whole in judge::whole_environment(&check) {
            group::join_as_whole(&mut groups, whole, context);
        }
        groups
    });
    let report =
        phase(label, "word", || word::report(label, check.kind(), &groups, &sifted, context));
    let report = summary::complete(Report { best_tag, system_packages, ..report }, &check);
    Checked { report, check: Some(check) }
}

/// The first two phases, for a command that judges in its own way. `None` for a source distribution.
pub fn prepare<'a>(
    item: Item,
    settings: &'a Settings,
    siblings: &'a Siblings,
) -> Result<Option<Check<'a>>, Cause> {
    item.open(settings)?.map(|opened| target(opened, settings, siblings)).transpose()
}

/// One input has one report, except a zip of wheels, which has one for each.
pub fn reports(input: &Input, settings: &Settings, siblings: &Siblings) -> Vec<Report> {
    let mut reports = Vec::new();
    for item in Item::all_in(input) {
        let Checked { report, check } = run(item, settings, siblings);
        reports.push(report);
        // Freeing an environment takes long enough not to hold the report back for it. If no
        // thread can be had, it is freed here.
        if let Some(Check { installation, .. }) = check
            && installation.kind == Kind::Environment
        {
            let _ = std::thread::Builder::new().spawn(move || drop(installation));
        }
    }
    reports
}

fn sdist_for_upload(label: &str, path: &Path, settings: &Settings) -> Report {
    let context = &Context::default();
    let sifted = settings.overrides.sift(rules::judge_sdist(path), context);
    word::report(label, InputKind::Sdist, &group::group(&sifted.kept, context), &sifted, context)
}

fn target<'a>(
    opened: Opened,
    settings: &'a Settings,
    siblings: &'a Siblings,
) -> Result<Check<'a>, Cause> {
    let check = Check::new(opened, settings, siblings)?;
    match (&settings.client, &check.source) {
        (Some(client), Source::Wheel(wheel)) => suppliers::add(client, &wheel.clone(), check),
        _ => Ok(check),
    }
}

fn phase<T>(label: &str, name: &str, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    log::info!("{label}: {name} took {:.1?}", started.elapsed());
    result
}
