//! Whether a file compiled against NumPy's C API fits the NumPy that is, or may be, installed.

use pep440_rs::Version;
use rustc_hash::FxHashMap;

use crate::binary::contents::NumpyBuild;
use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::{Installation, Kind, Metadata, PackageId};
use crate::load::{Load, LoadedFile};
use crate::platform::{Constraint, Marker, Release, Requirement, normalize_name};

const NUMPY: &str = "numpy";
/// NumPy 2 has no release for an older Python.
const FIRST_PYTHON: Release = Release::new(3, 9);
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
    let mut judge = Judge::new(load.installation);
    let files = load.loaded_files().into_iter();
    files.filter_map(|file| judge.check(file, file.content().contents()?.numpy?)).collect()
}

struct Judge<'a> {
    installation: &'a Installation,
    installed: Vec<(PackageId, Version)>,
    admits_numpy_2: FxHashMap<PackageId, bool>,
}

impl<'a> Judge<'a> {
    fn new(installation: &'a Installation) -> Judge<'a> {
        let mut installed = Vec::new();
        for (id, package) in installation.packages() {
            let Metadata { name, version, .. } = &package.metadata;
            if normalize_name(name) == NUMPY {
                installed.extend(version.parse().ok().map(|version| (id, version)));
            }
        }
        Judge { installation, installed, admits_numpy_2: FxHashMap::default() }
    }

    fn check(&mut self, file: LoadedFile<'_>, build: NumpyBuild) -> Option<Diagnostic> {
        let (installation, package) = (self.installation, file.package()?);
        let problem = match &self.installed[..] {
            [] if build.is_for_numpy_1 && installation.kind == Kind::Wheel => {
                let admits = self.admits_numpy_2.entry(package);
                let admits = *admits.or_insert_with(|| admits_numpy_2(installation, package));
                admits.then_some(Problem::AdmitsNumpy2)?
            }
            [(numpy, version)] if *numpy != package => against(version, build)?,
            // Of several copies, the order of the import path decides.
            _ => return None,
        };
        // A module asks for NumPy when it is imported; a library may do so later, or carry on.
        if !file.is_root() {
            return Some(file.has(problem).exposed(Exposure::Standalone));
        }
        Some(file.has(problem))
    }
}

fn against(version: &Version, build: NumpyBuild) -> Option<Problem> {
    let number = |index| u16::try_from(version.release().get(index).copied().unwrap_or(0)).ok();
    let (release, installed) = (Release::new(number(0)?, number(1)?), version.to_string());
    if build.is_for_numpy_1 && release.major >= 2 {
        return Some(Problem::BuiltForNumpy1 { installed });
    }
    let &(_, needs) = API_RELEASES.iter().find(|&&(api, _)| Some(api) == build.api)?;
    (release < needs).then_some(Problem::NumpyTooOld { needs, installed })
}

/// Whether, on some admitted Python, NumPy is required and an installer may choose NumPy 2.
fn admits_numpy_2(installation: &Installation, package: PackageId) -> bool {
    let lines = installation.package(package).metadata.requirements_of(NUMPY);
    let requirements: Vec<_> =
        lines.take(MOST_REQUIREMENTS).filter(|it| it.url.is_none()).cloned().collect();
    let mut pythons = installation.pythons.admitted.iter().map(|python| python.version);
    pythons.any(|python| python >= FIRST_PYTHON && admit_numpy_2_on(python, &requirements))
}

fn admit_numpy_2_on(python: Release, requirements: &[Requirement]) -> bool {
    let Ok(python) = Constraint::parse_python(&python.to_string()) else { return false };
    let may_apply =
        |marker: &Marker| !Marker::for_python(&python).and(marker.clone()).needs_an_extra();
    let applying: Vec<_> = requirements.iter().filter(|it| may_apply(&it.marker)).collect();
    let is_admitted = |version: Version| applying.iter().all(|it| it.constraint.admits(&version));
    let mut releases = (0..10).flat_map(|minor| (0..10).map(move |patch| [2, minor, patch]));
    !applying.is_empty() && releases.any(|release| is_admitted(Version::new(release)))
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
            admit_numpy_2_on(Release::new(3, minor), &requirements)
        };
        let by_python = ["<2; python_version < '3.11'", " (>=1.23) ; python_version >= '3.11'"];
        assert!(!admits(10, &by_python) && admits(11, &by_python));
        assert!(admits(11, &[""]) && admits(11, &[">=1.20", "<2; extra == 'old'"]));
        for lines in [&[][..], &["~=1.26"], &["; extra == 'fast'"], &[">=1.20", "<2.0a0"]] {
            assert!(!admits(11, lines), "{lines:?}");
        }
    }
}
