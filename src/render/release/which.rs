//! Names some wheels of a release in a few words: `musllinux, all Pythons (8 wheels)`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::platform::{Platform, PlatformLabel, PlatformTag, PythonLabel};
use crate::report::release::Wheel;
use crate::text::{count, list, runs};

const MOST_CLAUSES: usize = 3;
const MOST_PLATFORMS: usize = 4;

type Platforms<'a> = BTreeSet<&'a PlatformLabel>;
type Pythons<'a> = BTreeSet<&'a PythonLabel>;

/// `chosen` are among `all`, each once.
pub fn which(all: &[Rc<Wheel>], chosen: &[Rc<Wheel>]) -> String {
    if chosen.len() == all.len() && all.len() > 1 {
        return format!("all {}", count(all.len(), "wheel"));
    }
    let offered = by_platform(all);
    let affected = by_platform(chosen);
    let is_described = |wheel: &&Rc<Wheel>| {
        affected.get(&wheel.platform).is_some_and(|pythons| pythons.contains(&wheel.python))
    };
    // Wheels that differ only in their floor share a platform and a Python.
    let is_exact = all.iter().filter(is_described).count() == chosen.len();
    if let [only] = chosen {
        let Wheel { platform, python, tags, input, .. } = &**only;
        return match all.iter().filter(|wheel| wheel.tags == *tags).count() {
            _ if is_exact => format!("{platform}, {}", name_pythons(&Pythons::from([python]))),
            1 => tags.clone(),
            _ => input.clone(),
        };
    }
    let pythons: Pythons<'_> = affected.values().flatten().copied().collect();
    let mut clauses = describe(&offered, &affected, Some(&pythons));
    if clauses.is_empty() {
        clauses = describe(&offered, &affected, None);
    }
    if clauses.len() > MOST_CLAUSES {
        clauses.truncate(MOST_CLAUSES - 1);
        clauses.push("and others".to_owned());
    }
    let some = if is_exact { "" } else { "some of " };
    format!("{some}{} ({})", clauses.join("; "), count(chosen.len(), "wheel"))
}

/// As [`which`], where `all` may be of several releases.
pub fn which_of_releases(all: &[Rc<Wheel>], chosen: &[Rc<Wheel>]) -> String {
    if all.iter().all(|wheel| wheel.title == all[0].title) {
        return which(all, chosen);
    }
    if let [only] = chosen {
        return format!("{}, {}", only.title, only.platform);
    }
    let titles: BTreeSet<_> = chosen.iter().map(|wheel| &wheel.title).collect();
    format!("{} of {}", count(chosen.len(), "wheel"), list(&Vec::from_iter(titles), 2))
}

/// What the tags of several wheels share, in one spelling: `manylinux_2_17`, `macosx_11_0`.
pub fn without_arch(tag: &PlatformTag) -> String {
    match tag.platform {
        Platform::Portable { libc, release, .. } => {
            format!("{}_{}_{}", libc.tag_family(), release.major, release.minor)
        }
        Platform::Macos { release, .. } => format!("macosx_{}_{}", release.major, release.minor),
        _ => tag.label().family,
    }
}

fn by_platform(wheels: &[Rc<Wheel>]) -> BTreeMap<&PlatformLabel, Pythons<'_>> {
    let mut platforms: BTreeMap<_, Pythons<'_>> = BTreeMap::new();
    for wheel in wheels {
        platforms.entry(&wheel.platform).or_default().insert(&wheel.python);
    }
    platforms
}

/// With `shared`, one clause for those Pythons, or none if that would not be true.
fn describe<'a>(
    offered: &BTreeMap<&'a PlatformLabel, Pythons<'a>>,
    affected: &BTreeMap<&'a PlatformLabel, Pythons<'a>>,
    shared: Option<&Pythons<'a>>,
) -> Vec<String> {
    let is_whole = |platform| affected.get(platform) == offered.get(platform);
    // `None` stands for all the Pythons that a platform has.
    let mut groups: BTreeMap<Option<&Pythons<'_>>, Platforms<'_>> = BTreeMap::new();
    let shared = shared.map(|shared| (shared, affected.keys().all(is_whole)));
    for (platform, pythons) in affected {
        let key = match shared {
            Some((_, true)) => None,
            Some((shared, _)) if offered[platform].intersection(shared).eq(pythons) => Some(shared),
            Some(_) => return Vec::new(),
            None => (!is_whole(platform)).then_some(pythons),
        };
        groups.entry(key).or_default().insert(platform);
    }
    let mut clauses = Vec::new();
    for (pythons, platforms) in groups {
        let mut candidates = offered.clone();
        candidates.retain(|_, own| pythons.is_none_or(|pythons| !own.is_disjoint(pythons)));
        let named = name_platforms(&platforms, &candidates.into_keys().collect());
        let pythons = pythons.map_or("all Pythons".to_owned(), name_pythons);
        clauses.push(format!("{named}, {pythons}"));
    }
    clauses
}

fn name_platforms(chosen: &Platforms<'_>, all: &Platforms<'_>) -> String {
    if chosen == all && all.len() > 1 {
        return "all platforms".to_owned();
    }
    let chosen = Vec::from_iter(chosen);
    let mut names = Vec::new();
    for family in chosen.chunk_by(|a, b| a.family == b.family) {
        let name = &family[0].family;
        let whole = all.iter().filter(|platform| platform.family == *name).count();
        let archs = Vec::from_iter(family.iter().map(|platform| platform.arch.as_str()));
        names.push(match family.len() == whole {
            true => name.clone(),
            false => format!("{name} {}", archs.join("/")),
        });
    }
    list(&names, MOST_PLATFORMS)
}

/// `Python 3.9 to 3.12, 3.14t, pp310`
fn name_pythons(pythons: &Pythons<'_>) -> String {
    let mut pythons = Vec::from_iter(pythons);
    pythons.sort_by_key(|python| (python.version.is_none(), python.name.ends_with(['t', '+'])));
    let names = runs(&Vec::from_iter(pythons.iter().map(|python| &python.name)));
    match pythons.first().and_then(|python| python.version) {
        Some(_) => format!("Python {names}"),
        None => names,
    }
}
