//! Whether a file compiled against NumPy's C API fits the NumPy that is, or may be, installed.

use std::collections::BTreeSet;

use pep440_rs::Version;
use rustc_hash::FxHashMap;

use crate::binary::Import;
use crate::binary::contents::NumpyBuild;
use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::{Installation, Kind, Metadata, PackageId};
use crate::load::{Load, LoadedFile};
use crate::platform::{Constraint, Marker, Release, Requirement};
use crate::platform::{full_version, normalize_name, parse_version};

const NUMPY: &str = "numpy";
/// NumPy 2 has no release for an older Python.
const FIRST_PYTHON: Release = Release::new(3, 9);
/// The first NumPy with wheels for each Python, from the files of NumPy's releases.
const FIRST_RELEASES: [(Release, Release); 9] = [
    (Release::new(3, 6), Release::new(1, 11)),
    (Release::new(3, 7), Release::new(1, 14)),
    (Release::new(3, 8), Release::new(1, 17)),
    (Release::new(3, 9), Release::new(1, 19)),
    (Release::new(3, 10), Release::new(1, 21)),
    (Release::new(3, 11), Release::new(1, 23)),
    (Release::new(3, 12), Release::new(1, 26)),
    (Release::new(3, 13), Release::new(2, 1)),
    (Release::new(3, 14), Release::new(2, 3)),
];
/// Real packages have one line for each Python and platform.
const MOST_REQUIREMENTS: usize = 64;

/// The release that introduced each version of the C API, from NumPy's `numpyconfig.h`.
const API_RELEASES: [(u8, Release); 12] = [
    (0x0b, Release::new(1, 13)),
    (0x0c, Release::new(1, 14)),
    (0x0d, Release::new(1, 16)),
    (0x0e, Release::new(1, 20)),
    (0x0f, Release::new(1, 22)),
    (0x10, Release::new(1, 23)),
    (0x11, Release::new(1, 25)),
    (0x12, Release::new(2, 0)),
    (0x13, Release::new(2, 1)),
    (0x14, Release::new(2, 3)),
    (0x15, Release::new(2, 4)),
    (0x16, Release::new(2, 5)),
];

pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let installation = load.installation;
    let mut installed = Vec::new();
    for (id, package) in installation.packages() {
        let Metadata { name, version, .. } = &package.metadata;
        if normalize_name(name) == NUMPY {
            installed.extend(parse_version(version).map(|version| (id, version)));
        }
    }
    let (mut admitted, mut found) = (FxHashMap::default(), Vec::new());
    for file in load.loaded_files() {
        let build = file.content().contents().and_then(|contents| contents.numpy);
        let (Some(build), Some(package)) = (build, file.package()) else { continue };
        let problem = match &installed[..] {
            [] if installation.kind == Kind::Wheel => {
                let releases = admitted.entry(package);
                among(releases.or_insert_with(|| admitted_releases(installation, package)), build)
            }
            [(numpy, version)] if *numpy != package => against(version, build),
            // Of several copies, the order of the import path decides.
            _ => None,
        };
        let Some(problem) = problem else { continue };
        found.push(match starter(file) {
            Some(started) => started.has(problem),
            None => file.has(problem).exposed(Exposure::Standalone),
        });
    }
    found
}

/// The file, as loaded by a root that has it ask for NumPy. A module asks when it is imported. A
/// library may do so later, or carry on without, unless a module calls its function for that.
fn starter(file: LoadedFile<'_>) -> Option<LoadedFile<'_>> {
    if file.is_root() {
        return Some(file);
    }
    let (load, library) = (file.load, file.object());
    let starts_numpy = |import: Import<'_>| {
        let has = |word: &str| memchr::memmem::find(import.name, word.as_bytes()).is_some();
        let is_named_so = has("import_array") || has(NUMPY) && (has("init") || has("import"));
        is_named_so && load.binds(&import, library)
    };
    load.roots.iter().filter(|loaded| loaded.root.import.is_some()).find_map(|loaded| {
        let objects = &loaded.process.loaded;
        let position = objects.iter().position(|it| it.object.id == library.id)?;
        let mut imports = objects[loaded.process.root].object.content().imports();
        if imports.any(starts_numpy) { load.file_in(loaded, position) } else { None }
    })
}

/// The oldest NumPy that has the C API which a build asks for.
fn needed_release(build: NumpyBuild) -> Option<Release> {
    API_RELEASES.iter().find(|&&(api, _)| Some(api) == build.api).map(|&(_, release)| release)
}

fn among(admitted: &BTreeSet<Release>, build: NumpyBuild) -> Option<Problem> {
    if build.is_for_numpy_1 && admitted.last()?.major >= 2 {
        return Some(Problem::AdmitsNumpy2);
    }
    let (needs, oldest) = (needed_release(build)?, *admitted.first()?);
    (oldest < needs).then_some(Problem::AdmitsOldNumpy { needs, oldest })
}

fn against(version: &Version, build: NumpyBuild) -> Option<Problem> {
    let number = |index| u16::try_from(version.release().get(index).copied().unwrap_or(0)).ok();
    let (release, installed) = (Release::new(number(0)?, number(1)?), version.to_string());
    if build.is_for_numpy_1 && release.major >= 2 {
        return Some(Problem::BuiltForNumpy1 { installed });
    }
    let needs = needed_release(build)?;
    (release < needs).then_some(Problem::NumpyTooOld { needs, installed })
}

/// The releases of NumPy that an installer may choose, on the admitted Pythons that require it.
fn admitted_releases(installation: &Installation, package: PackageId) -> BTreeSet<Release> {
    let lines = installation.package(package).metadata.requirements_of(NUMPY);
    let requirements: Vec<_> =
        lines.take(MOST_REQUIREMENTS).filter(|it| it.url.is_none()).cloned().collect();
    let pythons = installation.pythons.admitted.iter();
    pythons.flat_map(|python| admitted_on(python.version, &requirements)).collect()
}

fn admitted_on(python: Release, requirements: &[Requirement]) -> Vec<Release> {
    let Ok(only) = Constraint::parse_python(&python.to_string()) else { return Vec::new() };
    let may_apply =
        |marker: &Marker| !Marker::for_python(&only).and(marker.clone()).needs_an_extra();
    let applying: Vec<_> = requirements.iter().filter(|it| may_apply(&it.marker)).collect();
    let is_admitted = |version: Version| applying.iter().all(|it| it.constraint.admits(&version));
    let first = FIRST_RELEASES.iter().rfind(|(since, _)| *since <= python).map(|&(_, first)| first);
    let mut releases = Vec::from_iter((7..=26).map(|minor| Release::new(1, minor)));
    if python >= FIRST_PYTHON {
        releases.extend((0..10).map(|minor| Release::new(2, minor)));
    }
    releases.retain(|&release| {
        !applying.is_empty()
            && Some(release) >= first
            && (0..10).any(|patch| is_admitted(full_version(release, patch)))
    });
    releases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_requirements_that_apply_count() {
        let admits = |minor, lines: &[&str]| {
            let requirements: Vec<_> = lines
                .iter()
                .map(|line| Requirement::parse(&format!("numpy{line}")).unwrap())
                .collect();
            admitted_on(Release::new(3, minor), &requirements).iter().any(|it| it.major == 2)
        };
        let by_python = ["<2; python_version < '3.11'", " (>=1.23) ; python_version >= '3.11'"];
        assert!(!admits(10, &by_python) && admits(11, &by_python));
        assert!(admits(11, &[""]) && admits(11, &[">=1.20", "<2; extra == 'old'"]));
        for lines in [&[][..], &["~=1.26"], &["; extra == 'fast'"], &[">=1.20", "<2.0a0"]] {
            assert!(!admits(11, lines), "{lines:?}");
        }
    }

    #[test]
    fn a_floor_counts_only_where_that_numpy_exists() {
        let problem = |minor, line| {
            let admitted =
                admitted_on(Release::new(3, minor), &[Requirement::parse(line).unwrap()]);
            let build = NumpyBuild { is_for_numpy_1: false, api: Some(0x10) };
            among(&admitted.into_iter().collect(), build)
        };
        let (needs, oldest) = (Release::new(1, 23), Release::new(1, 21));
        assert_eq!(problem(10, "numpy>=1.16"), Some(Problem::AdmitsOldNumpy { needs, oldest }));
        assert_eq!((problem(11, "numpy>=1.16"), problem(10, "numpy>=1.23.5")), (None, None));
    }
}
