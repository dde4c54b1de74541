//! Evidence that a library which a wheel lacks is meant to come from another package.

use crate::install::wheel::PREFIX;
use crate::install::{Installation, Kind, PackageId};
use crate::load::LoadedFile;
use crate::platform::{Requirement, normalize_name, parse_version};
use crate::system::ecosystem::{self, system_packages};
use crate::text;

/// What search paths left over from a build tree lead to; no package is named so.
const BUILD_DIRECTORIES: [&str; 7] = ["lib", "lib64", "libs", "bin", "build", "src", "external"];

/// The package that probably ships a library, unless it is at hand and was seen not to.
pub fn find(file: LoadedFile<'_>, name: &str) -> Option<String> {
    let (load, installation) = (file.load, file.load.installation);
    if installation.kind == Kind::Environment {
        return among_unseen(file, name);
    }
    let absent = load.filesystem.absent_requirements(PackageId::INPUT, true);
    // Extras hold stubs and tools, such as `types-foo`, so a name alone says nothing of them.
    let always = load.filesystem.absent_requirements(PackageId::INPUT, false);
    if let Some(named) = always.iter().find(|one| is_named_after(name, one)) {
        return Some((*named).to_owned());
    }
    // A `--with` wheel may pass the library on from a requirement of its own.
    let passed_on =
        installation.packages().flat_map(|(id, _)| load.filesystem.absent_requirements(id, false));
    if let Some(known) =
        known_for(name, absent.iter().copied()).or_else(|| known_for(name, passed_on))
    {
        return Some(known.to_owned());
    }
    let directories: Vec<String> =
        file.search_directories().iter().map(|directory| text::join("", directory)).collect();
    let searched = directories.iter().find_map(|directory| owner_of(file, directory, &absent));
    searched.or_else(|| other_part(installation, &always, &directories, name))
}

/// A requirement that is not at hand may ship any library but a system's.
fn among_unseen(file: LoadedFile<'_>, name: &str) -> Option<String> {
    let installation = file.load.installation;
    let requires = &installation.package(file.package()?).metadata.requires;
    let own = || requires.iter().filter(|it| installation.unseen.contains(*it)).map(String::as_str);
    let mut all = installation.unseen.iter().map(String::as_str);
    let likely = known_for(name, own()).or_else(|| known_for(name, all.clone()));
    let likely = likely.or_else(|| all.find(|one| is_named_after(name, one)));
    if likely.is_none() && system_packages::is_known(name) {
        return None;
    }
    likely.or_else(|| own().next()).map(str::to_owned)
}

/// The requirement that ships a library, where an environment lacks it or has another release.
pub fn unmet<'a>(file: LoadedFile<'a>, name: &str) -> Option<&'a Requirement> {
    let installation = file.load.installation;
    if installation.kind != Kind::Environment {
        return None;
    }
    let is_unmet = |it: &&Requirement| match installation.package_named(&it.name) {
        Some(other) => parse_version(&installation.package(other).metadata.version)
            .is_some_and(|version| !it.constraint.admits(&version)),
        None => !installation.unseen.contains(&it.name),
    };
    let lines = installation.package(file.package()?).metadata.requirements.iter();
    let all = lines.filter_map(|line| line.requirement()).filter(is_unmet);
    let all = Vec::from_iter(all.filter(|it| file.load.filesystem.applies(it, false)));
    let named = all.iter().find(|it| is_named_after(name, &it.name));
    let known = all.iter().find(|it| known_for(name, [&*it.name].into_iter()).is_some());
    // `PyQt6-Qt6` says more than `PyQt6-sip`, though both names hold `qt`.
    let last_word = all.iter().find(|it| {
        let word = it.name.rsplit('-').next().unwrap_or_default();
        word.len() > 2 && name.to_lowercase().trim_start_matches("lib").starts_with(word)
    });
    if system_packages::is_known(name) {
        return named.copied();
    }
    named.or(last_word).or(known).copied()
}

fn known_for<'a>(library: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let marks = ecosystem::suppliers(library);
    names.filter(|name| marks.iter().any(|mark| name.contains(mark))).min_by_key(|name| name.len())
}

/// A project that is split over several wheels lays them into the same directories.
fn other_part(
    installation: &Installation,
    absent: &[&str],
    directories: &[String],
    name: &str,
) -> Option<String> {
    let parts = &installation.package(PackageId::INPUT).metadata.parts;
    let part = parts.iter().find(|part| absent.contains(&part.as_str()))?;
    let searches_own = directories.iter().any(|directory| text::is_within(directory, PREFIX));
    (searches_own && !system_packages::is_known(name)).then(|| part.clone())
}

/// `libtvm_ffi.so` and `apache-tvm-ffi`; `libshiboken6.abi3.so.6.8` and `shiboken6`.
fn is_named_after(library: &str, requirement: &str) -> bool {
    let stem = text::stem(library);
    let stem = normalize_name(stem.strip_prefix("lib").unwrap_or(stem));
    let (stem, requirement) =
        (format!("-{stem}-"), format!("-{}-", requirement.trim_start_matches("lib")));
    stem.len() > 4 && (requirement.contains(&stem) || stem.starts_with(&requirement))
}

/// The package that a directory on the search path belongs to, if that is not here.
fn owner_of(file: LoadedFile<'_>, directory: &str, absent: &[&str]) -> Option<String> {
    let installation = file.load.installation;
    // Some families of wheels build a prefix of their own inside site-packages.
    let below = file.object().path.strip_prefix(&format!("{directory}/python"));
    let is_prefix_lib = below.is_some_and(|below| below.split('/').nth(1) == Some("site-packages"));
    if (is_prefix_lib || directory == format!("{PREFIX}/lib")) && !absent.is_empty() {
        return Some("a package that installs into the same prefix".to_owned());
    }
    let site_packages = installation.import_roots.first()?;
    let mut parts = directory.strip_prefix(site_packages)?.strip_prefix('/')?.split('/');
    let top = parts.next()?;
    let exists = |path: &str| installation.entry(&format!("{site_packages}/{path}")).is_some();
    if !exists(top) {
        // A repair tool's directory is the wheel's own, unless it is named after a requirement.
        let own_name = &installation.package(PackageId::INPUT).metadata.name;
        let is_own = match top.strip_suffix(".libs") {
            Some(project) => !absent.contains(&normalize_name(project).as_str()),
            None => normalize_name(top) == normalize_name(own_name),
        };
        let is_leftover = BUILD_DIRECTORIES.contains(&top)
            || top.starts_with("_solib")
            || top.ends_with(".data")
            || top.ends_with(".runfiles");
        return (!is_own && !is_leftover).then(|| top.to_owned());
    }
    // Packages such as nvidia-* share their top directory.
    let below = parts.next().filter(|below| !exists(&format!("{top}/{below}")))?;
    let shared = format!("{}-{}", normalize_name(top), normalize_name(below));
    absent.iter().find(|requirement| requirement.starts_with(&shared)).map(|&name| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::is_named_after;

    #[test]
    fn a_library_is_named_after_whole_words_of_a_requirement() {
        assert!(is_named_after("libtvm_ffi.so", "apache-tvm-ffi"));
        assert!(is_named_after("libcudf_kafka.so", "libcudf"));
        assert!(!is_named_after("libcrypt.so.1", "cryptography"));
        assert!(!is_named_after("libz.so.1", "z"));
    }
}
