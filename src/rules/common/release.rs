//! Where the wheels of one release disagree with each other, or a wheel with its own metadata.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use pep440_rs::Version;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::install::imports::{is_for_users, module_of};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{Metadata, Named, PackageId, Suffix};
use crate::platform::{
    Arch, Constraint, Cpython, Libc, Marker, Platform, PythonTag, Release, Requirement, Tags,
    macos_slices, parse_version,
};
use crate::python::is_standard;
use crate::text;

/// The platform of a wheel that installs everywhere.
pub const ANY: &str = "any";
/// Later than any Python that a release will name.
const LAST_MINOR: u16 = 50;

/// A wheel's platforms without their releases, such as `manylinux x86_64`. `libc` is for a tag
/// that names none.
pub fn platforms(tags: &Tags, libc: Libc) -> BTreeSet<String> {
    let linux = |libc: Libc, arch| format!("{} {arch}", libc.tag_family());
    let named = tags.platforms.iter().flat_map(|tag| match &tag.platform {
        Platform::Any => vec![ANY.to_owned()],
        &Platform::Portable { libc, arch, .. } => vec![linux(libc, arch)],
        &Platform::Linux(arch) => vec![linux(libc, arch)],
        Platform::Macos { arch, .. } => {
            macos_slices(arch).iter().map(|slice| format!("macOS {slice}")).collect()
        }
        Platform::Windows { .. } | Platform::Embedded(_) | Platform::Unknown => {
            vec![tag.label().to_string()]
        }
    });
    named.collect()
}

/// The path of a member from site-packages, if it is installed there.
fn importable(member: &str) -> Option<&str> {
    match data_scheme(member) {
        Some(("platlib" | "purelib", path)) => Some(path),
        Some(_) => None,
        None => Some(member),
    }
}

/// The extension module that a member is named as, if every build would give it that name.
pub fn module_name(member: &str) -> Option<String> {
    let path = importable(member)?;
    let base = Suffix::strip(path);
    let (stem, suffix) = (text::file_name(base), &path[base.len()..]);
    let is_library = suffix == ".so" && stem.starts_with("lib");
    // mypyc and cffi put a hash into the names of the modules that they make up.
    let is_generated = stem.ends_with("__mypyc") || stem.contains("_cffi__");
    let is_importable = base.chars().all(|c| c.is_alphanumeric() || "_/".contains(c));
    (!suffix.is_empty() && is_importable && !is_library && !is_generated)
        .then(|| base.trim_end_matches("/__init__").replace('/', "."))
}

/// By the label of the wheel that differs.
pub fn mismatches(wheels: &[Named], upload: bool) -> HashMap<String, Vec<Diagnostic>> {
    let mut found = if upload { earlier_versions(wheels) } else { Vec::new() };
    let mut releases: BTreeMap<_, Vec<&Named>> = BTreeMap::new();
    for wheel in wheels {
        // PyPy's wheels often leave out what only speeds up CPython.
        let python = wheel.name.tags.pythons.first().map_or("", |tag| implementation(tag));
        releases.entry((wheel.project(), &wheel.name.version, python)).or_default().push(wheel);
    }
    for mut release in releases.into_values() {
        // Two wheels with the same tags are two tries at one build, not siblings.
        let seen = release.iter().counts_by(|wheel| wheel.name.tags.to_string());
        release.retain(|wheel| seen[&wheel.name.tags.to_string()] == 1);
        if release.len() > 1 {
            let builds: Vec<Build> = release.into_par_iter().filter_map(Build::read).collect();
            for part in [Part::Extension, Part::Module, Part::Requirement] {
                found.extend(lacking(&builds, part));
            }
            found.extend(other_ranges(&builds));
        }
    }
    found.into_iter().map(|(wheel, diagnostic)| (wheel.label.clone(), diagnostic)).into_group_map()
}

/// The `pp` of `pp311`.
fn implementation(python_tag: &str) -> &str {
    python_tag.trim_end_matches(|c: char| !c.is_ascii_alphabetic())
}

fn earlier_versions(wheels: &[Named]) -> Vec<(&Named, Diagnostic)> {
    let mut projects: BTreeMap<_, Vec<(Version, &Named)>> = BTreeMap::new();
    for wheel in wheels {
        let Some(version) = parse_version(&wheel.name.version) else { continue };
        projects.entry((wheel.directory(), wheel.project())).or_default().push((version, wheel));
    }
    let mut found = Vec::new();
    for versions in projects.values() {
        let Some(latest) = versions.iter().map(|(version, _)| version).max() else { continue };
        for (_, wheel) in versions.iter().filter(|(version, _)| version < latest) {
            let problem = Problem::EarlierVersion { latest: latest.to_string() };
            found.push((*wheel, Diagnostic::new(problem).of_package(PackageId::INPUT)));
        }
    }
    found
}

struct Build<'a> {
    wheel: &'a Named,
    platforms: BTreeSet<String>,
    extensions: BTreeSet<String>,
    /// Those in Python.
    modules: BTreeSet<String>,
    /// The names of the requirements without a marker.
    required: BTreeSet<String>,
    metadata: Metadata,
}

/// What the wheels of a release should agree in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Extension,
    Module,
    Requirement,
}

impl<'a> Build<'a> {
    fn read(wheel: &'a Named) -> Option<Build<'a>> {
        let archive = wheel.open()?;
        let names = || archive.members.iter().map(|member| member.name.as_str());
        let sources = names().filter(|name| name.ends_with(".py")).filter_map(importable);
        let metadata = Metadata::parse(&archive.metadata().ok()?);
        Some(Build {
            wheel,
            platforms: platforms(&wheel.name.tags, Libc::Glibc),
            extensions: names().filter_map(module_name).collect(),
            modules: sources.filter_map(module_of).filter(|it| is_for_users(it)).collect(),
            required: unconditional(&metadata).map(|it| it.name.clone()).collect(),
            metadata,
        })
    }

    fn names(&self, part: Part) -> &BTreeSet<String> {
        match part {
            Part::Extension => &self.extensions,
            Part::Module => &self.modules,
            Part::Requirement => &self.required,
        }
    }

    /// A module may be compiled, and a requirement may have a marker.
    fn has(&self, part: Part, name: &str) -> bool {
        match part {
            Part::Extension => self.extensions.contains(name),
            Part::Module => self.modules.contains(name) || self.extensions.contains(name),
            Part::Requirement => {
                let is_in =
                    |names: &[String]| names.binary_search_by(|it| (**it).cmp(name)).is_ok();
                is_in(&self.metadata.requires) && !is_in(&self.metadata.extras)
            }
        }
    }

    fn libc_and_arch(&self) -> Option<(Libc, Arch)> {
        self.wheel.name.tags.platforms.iter().find_map(|tag| match tag.platform {
            Platform::Portable { libc, arch, .. } => Some((libc, arch)),
            _ => None,
        })
    }

    fn lacks(&self, part: Part, name: &str, sibling: &Build) -> (&'a Named, Diagnostic) {
        let sibling = sibling.wheel.name.tags.to_string();
        let problem = match part {
            Part::Extension => Problem::LacksExtension { sibling },
            Part::Module => Problem::LacksModule { sibling },
            Part::Requirement => Problem::LacksRequirement { sibling },
        };
        let diagnostic = Diagnostic::new(problem).of_package(PackageId::INPUT);
        (self.wheel, diagnostic.about(Subject::Item(name.to_owned())))
    }
}

fn unconditional(metadata: &Metadata) -> impl Iterator<Item = &Requirement> {
    metadata.main_requirements().filter(|it| it.marker == Marker::default())
}

/// The builds that have each name.
type Holders<'b> = BTreeMap<&'b str, Vec<&'b Build<'b>>>;

fn holders<'b>(builds: &[&'b Build<'b>], part: Part) -> Holders<'b> {
    let mut holders = Holders::new();
    for &build in builds {
        for name in build.names(part) {
            holders.entry(name).or_default().push(build);
        }
    }
    holders
}

fn lacking<'a>(builds: &[Build<'a>], part: Part) -> Vec<(&'a Named, Diagnostic)> {
    let by_platform = builds.iter().into_group_map_by(|build| &build.platforms);
    let by_python = builds.iter().into_group_map_by(|build| &build.wheel.name.tags.pythons);
    // Systems differ in their modules on purpose, but a lock file has one list of requirements.
    let is_compared = |build: &&Build| match part {
        Part::Extension | Part::Module => build.libc_and_arch().is_some(),
        Part::Requirement => !build.platforms.contains(ANY),
    };
    let compared = Vec::from_iter(builds.iter().filter(is_compared));
    let all_holders = holders(&compared, part);
    let mut found = Vec::new();
    for peers in by_platform.values() {
        let own_holders = holders(peers, part);
        // The Pythons of one platform share their sources, so what half of them have is expected.
        let mut expected = own_holders.clone();
        expected.retain(|_, having| having.len() * 2 >= peers.len());
        for (name, having) in all_holders.iter().filter(|_| is_compared(&peers[0])) {
            let is_on_all_others = having.len() + peers.len() == compared.len();
            if is_on_all_others
                && !own_holders.contains_key(name)
                && (part == Part::Requirement || share_libc_and_arch(having, peers[0]))
            {
                expected.insert(name, having.clone());
            }
        }
        for build in peers {
            // A module of its own, in the same package, may be the lacking one under another name.
            let is_own = |name: &&String| {
                let is_unique = peers.len() > 1 && own_holders[name.as_str()].len() == 1;
                part != Part::Requirement && (is_unique || !expected.contains_key(name.as_str()))
            };
            let own = build.names(part).iter().filter(is_own);
            let renamed: BTreeSet<&str> = own.map(|name| package_of(name)).collect();
            // Source does not fail to compile, so what one Python lacks everywhere is meant so. A
            // module that is named for a standard one, as `numpy.distutils` is, may go when that does.
            let alike = &by_python[&build.wheel.name.tags.pythons];
            let is_meant = |name: &str| {
                part == Part::Module
                    && (alike.len() > 1 || name.split('.').skip(1).any(is_standard))
                    && !alike.iter().any(|other| other.has(part, name))
            };
            let is_lacking = |name: &str| expected.contains_key(name) && !build.has(part, name);
            for (&name, having) in &expected {
                let is_told = part == Part::Module && is_lacking(package_of(name));
                if is_lacking(name)
                    && !is_told
                    && !is_meant(name)
                    && !renamed.contains(package_of(name))
                {
                    found.push(build.lacks(part, name, having[0]));
                }
            }
        }
    }
    found
}

/// Requirements with another range than most wheels for the same Python have. Each Python may well
/// have its own, as a build needs the NumPy that it was compiled with.
fn other_ranges<'a>(builds: &[Build<'a>]) -> Vec<(&'a Named, Diagnostic)> {
    let mut ranges = BTreeMap::<_, BTreeMap<String, Vec<&Build<'a>>>>::new();
    for build in builds {
        for (name, lines) in unconditional(&build.metadata).into_group_map_by(|it| &it.name) {
            let of_name = ranges.entry((&build.wheel.name.tags.pythons, name)).or_default();
            let range = lines.iter().map(ToString::to_string).sorted().dedup().join(", ");
            of_name.entry(range).or_default().push(build);
        }
    }
    let mut found = Vec::new();
    for of_name in ranges.values() {
        let Some((usual, having)) = of_name.iter().max_by_key(|(_, it)| it.len()) else { continue };
        let others = of_name.iter().filter(|(range, _)| *range != usual).flat_map(|(_, it)| it);
        found.extend(others.map(|build| build.lacks(Part::Requirement, usual, having[0])));
    }
    found
}

/// Whether one of these has the C library of a build and one its architecture. Then neither can
/// be why the build lacks a module that they have.
fn share_libc_and_arch(having: &[&Build], build: &Build) -> bool {
    let Some((libc, arch)) = build.libc_and_arch() else { return false };
    let others = || having.iter().filter_map(|other| other.libc_and_arch());
    others().any(|(other, _)| other == libc) && others().any(|(_, other)| other == arch)
}

fn package_of(module: &str) -> &str {
    module.rsplit_once('.').map_or("", |(package, _)| package)
}

/// `Requires-Python` that admits no Python of the wheel's tags.
pub fn excluded_python(wheel: &Wheel) -> Option<Diagnostic> {
    let constraint = Constraint::parse_python(wheel.metadata.requires_python.as_deref()?).ok()?;
    let versions = tagged_versions(&wheel.tags);
    let is_admitted = |&version: &Release| constraint.latest_patch(version).is_some();
    (!versions.is_empty() && !versions.iter().any(is_admitted))
        .then(|| Diagnostic::new(Problem::ExcludesItsPython { constraint: constraint.text }))
}

/// The versions of the language that the tags admit, in any implementation.
fn tagged_versions(tags: &Tags) -> BTreeSet<Release> {
    let mut versions = BTreeSet::new();
    for (spelling, tag) in tags.python_tags() {
        match tag {
            PythonTag::Exact(python) => versions.extend([python.version]),
            PythonTag::StableAbi(Cpython { version: since, .. }) | PythonTag::Any { since } => {
                let minors = since.minor..=LAST_MINOR;
                versions.extend(minors.map(|minor| Release::new(since.major, minor)));
            }
            PythonTag::Other(_) => {
                let python = spelling.split('-').next().unwrap_or_default();
                let named = Cpython::from_compact(&python[implementation(python).len()..]);
                // Old PyPy tags, such as `pp373`, hold PyPy's own version instead.
                versions.extend(named.map(|it| it.version).filter(|it| it.minor <= LAST_MINOR));
            }
            PythonTag::Impossible(_) => {}
        }
    }
    versions
}
