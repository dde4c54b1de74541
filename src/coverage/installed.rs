//! Names what works for the failing packages of an installed environment.

use std::collections::BTreeSet;

use super::checker::{Checker, Wheels};
use super::remedy::{MOST_SEARCHES, Search, is_for_system_package};
use crate::check::{self, Check, Checked, Input, Item, Settings, Siblings, Source};
use crate::diagnostic::{Code, Severity};
use crate::index::Client;
use crate::install::Headers;
use crate::platform::{Os, Tags, normalize_name};
use crate::report::{Finding, Remedy, Report};
use crate::select::Installer;
use crate::system::target::{Role, Target, TargetSpec};
use crate::text::Text;

/// The fix of these is to install again, or to change the environment.
const NOT_OF_THE_WHEEL: [Code; 10] = [
    Code::BrokenEnvironment,
    Code::DamagedFile,
    Code::FlattenedSymlink,
    Code::WrongArchitecture,
    Code::WrongLibc,
    Code::ExtensionSuffix,
    Code::LibraryConflict,
    Code::LoaderVariable,
    Code::UnmetRequirement,
    Code::FileConflict,
];

/// As [`check::reports`], for an environment.
pub fn reports_with_remedies(input: &Input, settings: &Settings) -> Vec<Report> {
    let siblings = &Siblings::default();
    let checked = |item| match check::run(item, settings, siblings) {
        Checked { report, check: Some(check) } => with_remedies(report, &check),
        Checked { report, check: None } => report,
    };
    Item::all_in(input).into_iter().map(checked).collect()
}

fn with_remedies(mut report: Report, check: &Check<'_>) -> Report {
    let Some(client) = &check.settings.client else { return report };
    let mut searched = BTreeSet::new();
    for finding in report.findings.iter_mut().filter(|finding| is_of_the_wheel(finding)) {
        let (Some(name), Some(version)) = (&finding.distribution, &finding.package_version) else {
            continue;
        };
        let mut targets = check.choice.targets.iter().map(|(target, _)| target);
        let failing = targets.clone().find(|it| finding.targets.contains(&Text::new(&it.label)));
        let Some(target) = failing.or(targets.next()) else { continue };
        if !searched.insert((normalize_name(name), &target.label)) {
            continue;
        }
        if searched.len() > MOST_SEARCHES {
            client.remark(Search::limit_reached());
            break;
        }
        let Some(remedy) = search(client, check, target, &normalize_name(name), version) else {
            continue;
        };
        finding.help = match remedy.fix {
            Some(_) => remedy.help(),
            None => format!("{}; {}", finding.help, remedy.help()),
        };
        report.remedies.push(remedy);
    }
    report
}

fn is_of_the_wheel(finding: &Finding) -> bool {
    finding.severity == Severity::Error
        && !NOT_OF_THE_WHEEL.contains(&finding.code)
        && !is_for_system_package(finding)
}

fn search(
    client: &Client,
    check: &Check<'_>,
    target: &Target,
    name: &str,
    version: &str,
) -> Option<Remedy> {
    let [python] = check.installation.pythons.admitted[..] else {
        client.remark("pass --python, so that other releases can be looked for".to_owned());
        return None;
    };
    let Source::Environment(base, origin) = &check.source else { return None };
    let settings = Settings {
        targets: vec![spec_of(check, target)?.with_python(python).on(target.os().arch())],
        python: Some(python),
        // The candidates' findings are not this run's, so no baseline may record them.
        overrides: Default::default(),
        layout: false,
        ..check.settings.clone()
    };
    let (installer, wheels) = (&Installer::new(target.os(), python), &Wheels::default());
    let checker = Checker { settings, accepted: None, installer, base, origin: *origin, wheels };
    let failing = installed_tags(check, name);
    let search = Search {
        client,
        sources: client.indexes(None),
        name,
        version,
        failing: failing.as_ref(),
        target: &target.label,
        checker: &checker,
        chosen: &[],
        before: &checker.audit(&[], None).ok()?,
        least: Severity::Error,
        kind: None,
    };
    Some(search.run())
}

/// What was asked for, or else assumed, that the target came from.
fn spec_of(check: &Check<'_>, target: &Target) -> Option<TargetSpec> {
    let gives_it = |spec: &TargetSpec| {
        let (arch, libc) = match target.os() {
            Os::Linux { arch, libc, .. } => (arch, Some(libc)),
            Os::Macos { arch, .. } | Os::Windows { arch } => (arch, None),
        };
        let targets = spec.targets(arch, libc).unwrap_or_default();
        targets.iter().any(|other| other.label == target.label)
    };
    match check.settings.targets.iter().find(|spec| gives_it(spec)) {
        Some(spec) => Some(spec.clone()),
        None if target.role == Role::Machine => Some(TargetSpec::host()),
        None => TargetSpec::parse(&target.label).ok(),
    }
}

/// From the package's `WHEEL` file.
fn installed_tags(check: &Check<'_>, name: &str) -> Option<Tags> {
    let tree = &check.installation.tree;
    for root in &check.installation.import_roots {
        for (directory, _) in tree.list(root).unwrap_or_default() {
            let project = directory.strip_suffix(".dist-info").and_then(|it| it.rsplit_once('-'));
            if project.is_some_and(|(project, _)| normalize_name(project) == name) {
                let file = tree.read(&format!("{root}/{directory}/WHEEL")).ok()?;
                return Tags::union(Headers::parse(&file).all("Tag"));
            }
        }
    }
    None
}
