//! Evidence that a library which a wheel lacks is meant to come from another package.

use crate::install::wheel::PREFIX;
use crate::install::{Installation, PackageId};
use crate::load::LoadedFile;
use crate::platform::normalize_name;
use crate::system::ecosystem::{self, system_packages};
use crate::text;

/// What search paths left over from a build tree lead to; no package is named so.
const BUILD_DIRECTORIES: [&str; 7] = ["lib", "lib64", "libs", "bin", "build", "src", "external"];

/// The package that probably ships a library, unless it is at hand and was seen not to.
pub fn find(file: LoadedFile<'_>, name: &str) -> Option<String> {
    let installation = file.load.installation;
    let absent = absent_requirements(installation, PackageId::INPUT);
    // Extras hold stubs and tools, such as `types-foo`, so a name alone says nothing of them.
    let extras = &installation.package(PackageId::INPUT).metadata.extras;
    let is_extra = |name: &str| extras.binary_search_by(|extra| extra.as_str().cmp(name)).is_ok();
    if let Some(named) = absent.iter().find(|one| is_named_after(name, one) && !is_extra(one)) {
        return Some((*named).to_owned());
    }
    let marks = ecosystem::suppliers(name);
    let is_known_for = |requirement: &&str| marks.iter().any(|mark| requirement.contains(mark));
    if let Some(known) = absent.iter().copied().filter(is_known_for).min_by_key(|name| name.len()) {
        return Some(known.to_owned());
    }
    // A `--with` wheel may pass the library on from a requirement of its own.
    let mut passed_on =
        installation.packages().flat_map(|(package, _)| absent_requirements(installation, package));
    if let Some(known) = passed_on.find(is_known_for) {
        return Some(known.to_owned());
    }
    let directories: Vec<String> =
        file.search_directories().iter().map(|directory| text::join("", directory)).collect();
    let searched = directories.iter().find_map(|directory| owner_of(file, directory, &absent));
    searched.or_else(|| other_part(installation, &directories, name))
}

fn absent_requirements(installation: &Installation, package: PackageId) -> Vec<&str> {
    let requires = installation.package(package).metadata.requires.iter().map(String::as_str);
    requires.filter(|name| !installation.has_package(name)).collect()
}

/// A project that is split over several wheels lays them into the same directories.
fn other_part(installation: &Installation, directories: &[String], name: &str) -> Option<String> {
    let parts = &installation.package(PackageId::INPUT).metadata.parts;
    let part = parts.iter().find(|part| !installation.has_package(part))?;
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
