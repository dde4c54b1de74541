//! Holds the records' lists of files against each other, and against the files.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry as Slot;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::records::{Record, Recorded};
use super::{Trouble, TroubleKind, optional_text};
use crate::input::{Tree, Unresolved, resolve};
use crate::install::imports::{is_for_users, module_of};
use crate::install::verify;
use crate::platform::normalize_name;

/// The modules that two packages list, by the position of the later record.
pub(super) fn shared(
    tree: &dyn Tree,
    records: &[Record],
    sites: &[String],
) -> Vec<(usize, Trouble)> {
    let mut first = FxHashMap::default();
    let mut by_pair = BTreeMap::<_, Vec<(&str, bool)>>::new();
    for (index, record) in records.iter().enumerate() {
        for file in &record.files {
            let (earlier, listed): (usize, &Recorded) = match first.entry(&*file.path) {
                Slot::Occupied(known) => *known.get(),
                Slot::Vacant(slot) => *slot.insert((index, file)),
            };
            if earlier != index && is_own_module(tree, file, sites) {
                let is_equal = file.hash == listed.hash && !file.hash.is_empty();
                by_pair.entry((earlier, index)).or_default().push((&file.path, is_equal));
            }
        }
    }
    let mut found = Vec::new();
    for ((earlier, later), mut files) in by_pair {
        let [one, other] = [earlier, later].map(|index| &records[index].metadata);
        // Debian gives some packages both an egg's and a wheel's metadata.
        if normalize_name(&one.name) == normalize_name(&other.name) && one.version == other.version
        {
            continue;
        }
        let are_equal = files.iter().all(|&(_, is_equal)| is_equal);
        files.retain(|&(_, is_equal)| is_equal == are_equal);
        let kind = TroubleKind::Shared { owners: [one.label(), other.label()], are_equal };
        found.extend(files.into_iter().map(|(path, _)| (later, Trouble::new(path, kind.clone()))));
    }
    found
}

/// Packages share stray tests and the `__init__.py` of a namespace, and come to no harm.
fn is_own_module(tree: &dyn Tree, file: &Recorded, sites: &[String]) -> bool {
    let below = sites.iter().find_map(|site| file.path.strip_prefix(site)?.strip_prefix('/'));
    if !below.and_then(module_of).is_some_and(|module| is_for_users(&module)) {
        return false;
    }
    if !file.path.ends_with("/__init__.py") {
        return true;
    }
    let source = optional_text(tree, &file.path);
    let is_code = |line: &str| !line.trim().is_empty() && !line.starts_with('#');
    let is_namespace = source.contains("extend_path") || source.contains("declare_namespace");
    source.lines().any(is_code) && !is_namespace
}

/// Reads every file that a record has a hash for.
pub(super) fn changed(tree: &dyn Tree, record: &Record) -> Vec<Trouble> {
    let fault = |file: &Recorded| match resolve(tree, &file.path) {
        Err(Unresolved::Absent) => Some(TroubleKind::Changed),
        Err(cause) => Some(TroubleKind::BrokenLink(cause)),
        Ok((real, _)) => match tree.reader(&real).and_then(|it| verify::has_hash(it, &file.hash)) {
            Ok(Some(true)) => None,
            Ok(Some(false)) => Some(TroubleKind::Changed),
            Ok(None) => Some(TroubleKind::unreadable("RECORD has no SHA-256 or stronger hash")),
            Err(error) => Some(TroubleKind::unreadable(error)),
        },
    };
    let hashed = record.files.par_iter().filter(|file| !file.hash.is_empty());
    hashed.filter_map(|file| Some(Trouble::new(&file.path, fault(file)?))).collect()
}
