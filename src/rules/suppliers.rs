//! Evidence that a library which a wheel lacks is meant to come from elsewhere.

use super::{Run, Site};
use crate::diagnostic::system_packages;
use crate::install::wheel::PREFIX;
use crate::install::{Installation, Kind};
use crate::loader::Loader;
use crate::platform::normalize_name;
use crate::text;

pub const SUPPLIERS: &str = include_str!("data/suppliers.tsv");
const PLUGGABLE: &str = include_str!("data/pluggable.tsv");
const DRIVERS: &str = include_str!("data/drivers.tsv");
/// What search paths left over from a build tree lead to; no package is named so.
const BUILD_DIRECTORIES: [&str; 7] = ["lib", "lib64", "libs", "bin", "build", "src", "external"];

pub fn is_driver(name: &str) -> bool {
    text::rows(DRIVERS).any(|row| name.starts_with(row[0]))
}

pub(super) fn is_pluggable(symbol: &str) -> bool {
    text::rows(PLUGGABLE).any(|row| symbol.starts_with(row[0]))
}

/// The package that probably ships a library, unless it is at hand and was seen not to.
pub(super) fn find(run: &Run<'_>, site: Site<'_>, name: &str) -> Option<String> {
    let installation = run.installation;
    if installation.kind != Kind::Wheel {
        return None;
    }
    let requires = &installation.packages[0].metadata.requires;
    let absent: Vec<&String> =
        requires.iter().filter(|name| !installation.has_package(name)).collect();
    let row = text::rows(SUPPLIERS).find(|row| name.starts_with(row[0])).unwrap_or_default();
    let is_known_for =
        |requirement: &str| row.iter().skip(1).any(|mark| requirement.contains(mark));
    let named = absent.iter().find(|requirement| is_named_after(name, requirement));
    let requirement = named
        .or_else(|| absent.iter().filter(|name| is_known_for(name)).min_by_key(|name| name.len()));
    // A `--with` wheel may pass the library on from a requirement of its own.
    let passed_on = || {
        let further =
            installation.packages[1..].iter().flat_map(|package| &package.metadata.requires);
        further
            .filter(|further| !installation.has_package(further))
            .find(|further| is_known_for(further))
    };
    requirement.copied().or_else(passed_on).cloned().or_else(|| {
        let searched =
            Loader::new(run.target, &run.filesystem).directories(site.process, site.object);
        let directories: Vec<_> =
            searched.iter().map(|(directory, _)| without_dots(directory)).collect();
        sibling(run, site, &directories, &absent)
            .or_else(|| other_part(installation, &directories, name))
    })
}

/// A project that is split over several wheels lays them into the same directories.
fn other_part(installation: &Installation, directories: &[String], name: &str) -> Option<String> {
    let part = installation.packages[0]
        .metadata
        .parts
        .iter()
        .find(|part| !installation.has_package(part))?;
    let searches_own_directory =
        directories.iter().any(|directory| text::is_within(directory, PREFIX));
    (searches_own_directory && !system_packages::is_known(name)).then(|| part.clone())
}

/// `libtvm_ffi.so` and `apache-tvm-ffi`; `libshiboken6.abi3.so.6.8` and `shiboken6`.
fn is_named_after(library: &str, requirement: &str) -> bool {
    let stem = library.split('.').next().unwrap_or_default();
    let stem = normalize_name(stem.strip_prefix("lib").unwrap_or(stem));
    let (stem, requirement) =
        (format!("-{stem}-"), format!("-{}-", requirement.trim_start_matches("lib")));
    stem.len() > 4 && (requirement.contains(&stem) || stem.starts_with(&requirement))
}

/// A directory on the search path that belongs to a package which is not here.
fn sibling(
    run: &Run<'_>,
    site: Site<'_>,
    directories: &[String],
    absent: &[&String],
) -> Option<String> {
    let site_packages = &run.installation.import_roots[0];
    let own_name = normalize_name(&run.installation.packages[0].metadata.name);
    directories.iter().find_map(|directory| {
        // Some families of wheels build a prefix of their own inside site-packages.
        let below = site.object().path.strip_prefix(&format!("{directory}/python"));
        let is_prefix_lib =
            below.is_some_and(|below| below.split('/').nth(1) == Some("site-packages"));
        if (is_prefix_lib || *directory == format!("{PREFIX}/lib")) && !absent.is_empty() {
            return Some("a package that installs into the same prefix".to_owned());
        }
        let mut parts =
            directory.strip_prefix(site_packages.as_str())?.strip_prefix('/')?.split('/');
        let top = parts.next()?;
        let exists =
            |path: String| run.installation.entry(&format!("{site_packages}/{path}")).is_some();
        if !exists(top.to_owned()) {
            // A repair tool's directory is the wheel's own, unless it is named after a requirement.
            let is_own = match top.strip_suffix(".libs") {
                Some(project) => !absent.contains(&&normalize_name(project)),
                None => normalize_name(top) == own_name,
            };
            let is_leftover = BUILD_DIRECTORIES.contains(&top)
                || top.starts_with("_solib")
                || top.ends_with(".runfiles");
            return (!is_own && !is_leftover).then(|| top.to_owned());
        }
        // Packages such as nvidia-* share their top directory.
        let below = parts.next().filter(|below| !exists(format!("{top}/{below}")))?;
        let shared = format!("{}-{}", normalize_name(top), normalize_name(below));
        absent
            .iter()
            .find(|requirement| requirement.starts_with(&shared))
            .map(|name| name.to_string())
    })
}

fn without_dots(path: &str) -> String {
    path.split('/').fold(String::new(), |so_far, part| match part {
        "" | "." => so_far,
        ".." => text::parent(&so_far).to_owned(),
        name => format!("{so_far}/{name}"),
    })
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
