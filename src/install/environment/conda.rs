//! The packages that conda installed, from `conda-meta`.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::files::is_metadata_directory;
use super::records::{Record, Recorded};
use super::{Environment, Trouble, TroubleKind, directory_at, read_file};
use crate::input::Tree;
use crate::install::Metadata;
use crate::platform::{RequiresDist, required_name};
use crate::text::{file_name, join, parent};

#[derive(Deserialize, Serialize)]
struct Meta {
    name: String,
    version: String,
    depends: Option<Vec<String>>,
    files: Option<Vec<String>>,
}

impl Environment {
    /// The conda prefix that a venv was made from. The venv starts only where that prefix is too,
    /// and its interpreter's `DT_RPATH` offers conda's libraries to the venv's extensions.
    pub fn conda_base(&self) -> Option<&str> {
        let base = parent(parent(self.interpreter.as_deref()?));
        let is_conda = directory_at(&*self.tree, &format!("{base}/conda-meta")).is_some();
        (self.is_venv && is_conda && !["", "/usr"].contains(&base)).then_some(base)
    }
}

/// The fields that are read, without the far longer list of hashes.
pub(super) fn excerpt(bytes: &[u8]) -> Vec<u8> {
    serde_json::from_slice::<Meta>(bytes)
        .and_then(|meta| serde_json::to_vec(&meta))
        .unwrap_or_default()
}

/// Joins conda's records with those of site-packages, so that each package is listed once.
pub(super) fn merge(tree: &dyn Tree, prefix: &str, mut from_sites: Vec<Record>) -> Vec<Record> {
    let directory = format!("{prefix}/conda-meta");
    let mut entries = match tree.list(&directory) {
        Ok(entries) => entries,
        Err(error) => {
            let troubles = vec![Trouble::new(directory, TroubleKind::unreadable(error))];
            from_sites.push(Record { troubles, ..Record::default() });
            return from_sites;
        }
    };
    entries.retain(|(name, _)| name.ends_with(".json"));
    let paths = entries.par_iter().map(|(name, _)| format!("{directory}/{name}"));
    let records: Vec<Record> = paths.map(|path| read(tree, prefix, path)).collect();

    let mut unclaimed: FxHashMap<String, Record> =
        from_sites.into_iter().map(|record| (record.path.clone(), record)).collect();
    let (mut merged, mut replaced) = (Vec::new(), FxHashMap::default());
    for mut record in records {
        let listed = record.files.iter().flat_map(|file| [&*file.path, parent(&file.path)]);
        let own: Vec<&str> = listed.filter(|path| is_site_metadata(path)).collect();
        // Once pip has replaced a package, conda's record of it describes nothing.
        if !own.is_empty() && own.iter().all(|path| matches!(tree.entry(path), Ok(None))) {
            replaced.insert(project_at(own[0]), record.metadata.name);
            continue;
        }
        for same in own.into_iter().filter_map(|path| unclaimed.remove(path)) {
            record.metadata.requires.extend(same.metadata.requires);
            record.metadata.aliases.push((same.metadata.name, same.metadata.version));
        }
        record.metadata.requires.sort_unstable();
        record.metadata.requires.dedup();
        merged.push(record);
    }
    let mut records: Vec<Record> = unclaimed.into_values().collect();
    records.sort_by(|a, b| a.path.cmp(&b.path));
    for Record { path, metadata, .. } in &mut records {
        if let Some(name) = replaced.remove(&project_at(path)) {
            metadata.aliases.push((name, metadata.version.clone()));
        }
    }
    records.extend(merged);
    records
}

/// The project that a metadata directory is named after.
fn project_at(path: &str) -> String {
    required_name(file_name(path).split('-').next().unwrap_or_default())
}

/// `NAME VERSIONS BUILD`. `None` for a property of the machine, such as `__glibc`, and for a
/// dependency with conditions.
fn requirement(spec: &str) -> Option<RequiresDist> {
    if spec.starts_with("__") || spec.contains(['[', ';']) {
        return None;
    }
    let mut words = spec.split_whitespace();
    let (name, versions) = (words.next()?, words.next().unwrap_or_default());
    // A range that PEP 440 cannot read, such as conda's `=1.2` or `>=9e`, is left open.
    let is_fuzzy = versions.starts_with('=') && !versions.starts_with("==");
    let ranged = RequiresDist::new(&format!("{name} {versions}"));
    Some(if is_fuzzy || ranged.requirement().is_none() { RequiresDist::new(name) } else { ranged })
}

fn is_site_metadata(path: &str) -> bool {
    is_metadata_directory(path) && super::files::is_site_packages(parent(path))
}

fn read(tree: &dyn Tree, prefix: &str, path: String) -> Record {
    let meta = read_file(tree, &path).map_err(TroubleKind::unreadable).and_then(|bytes| {
        serde_json::from_slice::<Meta>(&bytes.unwrap_or_default()).map_err(|_| {
            TroubleKind::DamagedRecord("it is not a conda package's JSON record".into())
        })
    });
    let mut record = Record { path, ..Record::default() };
    match meta {
        Ok(Meta { name, version, depends, files }) => {
            let requires = depends.iter().flatten().map(|spec| required_name(spec)).collect();
            let requirements = depends.iter().flatten().filter_map(|it| requirement(it)).collect();
            record.metadata =
                Metadata { name, version, requires, requirements, ..Metadata::default() };
            record.files =
                files.iter().flatten().map(|file| Recorded::at(join(prefix, file))).collect();
        }
        Err(kind) => {
            // `NAME-VERSION-BUILD.json`
            let mut parts = file_name(&record.path).rsplitn(3, '-').skip(1).map(str::to_owned);
            record.metadata.version = parts.next().unwrap_or_default();
            record.metadata.name = parts.next().unwrap_or_default();
            record.troubles.push(Trouble::new(&record.path, kind));
        }
    }
    record
}
