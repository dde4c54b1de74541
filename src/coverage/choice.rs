//! Which of a package's files an installer takes.

use std::cmp::Reverse;

use pep508_rs::pep440_rs::Version;

use super::environment::Environment;
use super::project::{Fallback, Kind, Package, Wheel};

/// The wheel with the best tag, and among those the one with the highest build tag, as in pip.
pub fn best_wheel<'a>(package: &'a Package, environment: &Environment) -> Option<&'a Wheel> {
    ranked_wheels(package, environment).into_iter().next()
}

/// All that install, the best first.
pub fn ranked_wheels<'a>(package: &'a Package, environment: &Environment) -> Vec<&'a Wheel> {
    let python = &environment.full_version;
    let mut ranked: Vec<_> = package
        .wheels
        .iter()
        .filter(|wheel| {
            package.requires_python.admits(python) && wheel.requires_python.admits(python)
        })
        .filter_map(|wheel| Some((environment.rank(&wheel.name.tags)?, wheel)))
        .collect();
    ranked.sort_by_key(|(rank, wheel)| (*rank, Reverse(build_order(wheel))));
    ranked.into_iter().map(|(_, wheel)| wheel).collect()
}

/// What is left without a wheel. No source helps on a Python that the package excludes.
pub fn fallback<'a>(package: &'a Package, environment: &Environment) -> &'a Fallback {
    if package.requires_python.admits(&environment.full_version) {
        &package.fallback
    } else {
        &Fallback::Nothing
    }
}

/// The place of the version to take among several, which are sorted by preference.
pub fn best_version(versions: &[&Package], kind: Kind, environment: &Environment) -> Option<usize> {
    if kind != Kind::Directory {
        return versions.iter().position(|it| it.requires_python.admits(&environment.full_version));
    }
    // pip passes over what it cannot install, but decides on pre-releases from file names alone.
    let is_offered = |package: &Package| {
        package.fallback != Fallback::Nothing
            || package.wheels.iter().any(|wheel| environment.rank(&wheel.name.tags).is_some())
    };
    let release = versions.iter().position(|it| !is_prerelease(it) && is_offered(it));
    let is_allowed = |package: &Package| release.is_none() || !is_prerelease(package);
    versions.iter().position(|it| is_allowed(it) && is_installable(it, environment)).or(release)
}

fn is_prerelease(package: &Package) -> bool {
    let version = package.version.as_ref().and_then(|text| text.parse::<Version>().ok());
    version.is_some_and(|version| version.any_prerelease())
}

fn is_installable(package: &Package, environment: &Environment) -> bool {
    *fallback(package, environment) != Fallback::Nothing
        || best_wheel(package, environment).is_some()
}

/// A build tag sorts by its leading number, of any length, then by the rest as text.
fn build_order(wheel: &Wheel) -> Option<(usize, &str, &str)> {
    let build = wheel.name.build.as_deref()?;
    let rest = build.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = build[..build.len() - rest.len()].trim_start_matches('0');
    Some((number.len(), number, rest))
}
