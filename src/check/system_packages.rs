//! The system packages that an environment's imports lack on each target.

use std::collections::BTreeSet;

use super::{Check, Context};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem};
use crate::install::Kind;
use crate::report::SystemPackages;
use crate::text::Text;

/// Only for the targets that lack some library. One that is in the baseline is still lacking.
pub(super) fn lacking(
    check: &Check<'_>,
    diagnostics: &[Diagnostic],
    context: &Context<'_>,
) -> Vec<SystemPackages> {
    if check.installation.kind != Kind::Environment {
        return Vec::new();
    }
    let lacking = diagnostics.iter().filter(|one| is_lacking(one)).filter_map(|one| {
        let package = context.package_name(one);
        check.settings.overrides.apply(one.clone(), package, &context.platforms)
    });
    let lacking: Vec<Diagnostic> = lacking.collect();
    let mut all = Vec::new();
    for (target, _) in check.choice.named() {
        let Some(manager) = target.system().package_manager() else {
            continue;
        };
        let (mut packages, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        let here = lacking.iter().filter(|it| it.targets.iter().any(|on| on.0 == target.label));
        for soname in here.flat_map(|one| &one.subject).map(|subject| subject.name()) {
            match manager.package(soname) {
                Some(package) => packages.insert(package),
                None => unknown.insert(Text::new(soname)),
            };
        }
        if !packages.is_empty() || !unknown.is_empty() {
            let (target, command) = (Text::new(&target.label), manager.unattended());
            all.push(SystemPackages { target, command, packages, unknown });
        }
    }
    all
}

/// What only a plugin needs is left out: Qt's plugins alone would bring every database client.
fn is_lacking(diagnostic: &Diagnostic) -> bool {
    let is_imported = match diagnostic.problem {
        Problem::MissingLibrary => diagnostic.exposure == Exposure::Imported,
        Problem::OpenedLibraryMissing { .. } => diagnostic.exposure != Exposure::Spare,
        _ => false,
    };
    is_imported
        && matches!(
            diagnostic.doubt,
            None | Some(Doubt::NotAlwaysInstalled | Doubt::OptionalBackEnd)
        )
}
