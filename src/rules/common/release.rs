//! Where the wheels of one release disagree with each other, or a wheel with its own metadata.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use pep440_rs::Version;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{Named, PackageId, Suffix};
use crate::platform::{
    Arch, Constraint, Cpython, Libc, Platform, PythonTag, Release, Tags, macos_slices,
    parse_version,
};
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

/// The extension module that a member is named as, if every build would give it that name.
pub fn module_name(member: &str) -> Option<String> {
    let path = match data_scheme(member) {
        Some(("platlib" | "purelib", path)) => path,
        Some(_) => return None,
        None => member,
    };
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
            found.extend(lacking_extensions(&builds));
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
    modules: BTreeSet<String>,
}

impl<'a> Build<'a> {
    fn read(wheel: &'a Named) -> Option<Build<'a>> {
        let archive = wheel.open()?;
        let modules = archive.members.iter().filter_map(|member| module_name(&member.name));
        Some(Build { wheel, modules: modules.collect() })
    }

    fn libc_and_arch(&self) -> Option<(Libc, Arch)> {
        self.wheel.name.tags.platforms.iter().find_map(|tag| match tag.platform {
            Platform::Portable { libc, arch, .. } => Some((libc, arch)),
            _ => None,
        })
    }
}

/// The builds that have each module.
type Holders<'b> = BTreeMap<&'b str, Vec<&'b Build<'b>>>;

fn holders<'b>(builds: &[&'b Build<'b>]) -> Holders<'b> {
    let mut holders = Holders::new();
    for &build in builds {
        for module in &build.modules {
            holders.entry(module).or_default().push(build);
        }
    }
    holders
}

fn lacking_extensions<'a>(builds: &[Build<'a>]) -> Vec<(&'a Named, Diagnostic)> {
    let mut by_platform: BTreeMap<_, Vec<&Build>> = BTreeMap::new();
    for build in builds {
        by_platform.entry(platforms(&build.wheel.name.tags, Libc::Glibc)).or_default().push(build);
    }
    let on_linux: Vec<&Build> =
        builds.iter().filter(|build| build.libc_and_arch().is_some()).collect();
    let linux_holders = holders(&on_linux);
    let mut found = Vec::new();
    for peers in by_platform.values() {
        let own_holders = holders(peers);
        // The Pythons of one platform share their sources, so what half of them have is expected.
        let mut expected = own_holders.clone();
        expected.retain(|_, having| having.len() * 2 >= peers.len());
        for (module, having) in &linux_holders {
            let is_on_all_others = having.len() + peers.len() == on_linux.len();
            if is_on_all_others
                && !own_holders.contains_key(module)
                && share_libc_and_arch(having, peers[0])
            {
                expected.insert(module, having.clone());
            }
        }
        for build in peers {
            // A module of its own, in the same package, may be the lacking one under another name.
            let own = build.modules.iter().filter(|module| !expected.contains_key(&***module));
            let unique = build
                .modules
                .iter()
                .filter(|module| peers.len() > 1 && own_holders[module.as_str()].len() == 1);
            let renamed: BTreeSet<&str> = own.chain(unique).map(|it| package_of(it)).collect();
            for (&module, having) in &expected {
                if !build.modules.contains(module) && !renamed.contains(package_of(module)) {
                    let sibling = having[0].wheel.name.tags.to_string();
                    let diagnostic = Diagnostic::new(Problem::LacksExtension { sibling })
                        .of_package(PackageId::INPUT);
                    found.push((build.wheel, diagnostic.about(Subject::Item(module.to_owned()))));
                }
            }
        }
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
