//! The names of a wheel's members, and the paths that installers make of them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Part, Refusals, entry_points};
use crate::input::Archive;
use crate::install::wheel::installed_place;
use crate::platform::Refuser::{self, Pip, PipAndUv, Uv};
use crate::platform::{WheelName, normalize_name, parse_version};
use crate::text;

const SCHEMES: [&str; 5] = ["purelib", "platlib", "scripts", "headers", "data"];
/// On the usual file systems of Linux. Those of macOS and Windows count characters.
const MOST_NAME_BYTES: usize = 255;

/// Two members whose paths, or directories, differ only by case.
#[derive(Clone, Debug)]
pub struct Collision {
    pub file: String,
    pub other: String,
    /// One of them replaces the other's data, or cannot be written.
    pub loses_data: bool,
}

pub(super) fn check(
    archive: &Archive,
    name: Option<&WheelName>,
    info: &str,
    refusals: &mut Refusals,
) {
    let own_data = format!("{}.data", info.trim_end_matches(".dist-info"));
    let mut infos = BTreeSet::new();
    for entry in archive.entries() {
        let (written, file) = (text::decode(entry.raw_name()), Some(entry.name.as_str()));
        let top = written.split('/').next().unwrap_or_default();
        if top.ends_with(".dist-info") && top == written {
            refusals.add(
                Pip,
                Part::Path,
                file,
                "it is a file, but is named as a .dist-info directory",
            );
        } else if top.ends_with(".dist-info") {
            infos.insert(top.to_owned());
        } else if top.ends_with(".data")
            && let Some((by, cause)) = data_refusal(&written, top == own_data)
        {
            refusals.add(by, Part::Data, file, cause);
        }
        if entry.name.split('/').any(|part| part.len() > MOST_NAME_BYTES) {
            refusals.add(PipAndUv, Part::Path, file, "its name is longer than 255 bytes");
        }
        // Elsewhere, a backslash within the name of a data file may be meant.
        if written.contains('\\') && (top == written || is_code(&entry.name)) {
            refusals.with_backslashes.push(written.to_string());
        }
        if entry.name.contains(['<', '>', '"', '|', '?', '*']) {
            refusals.not_on_windows.push(entry.name.clone());
        }
    }
    check_dist_info(&infos, name, info, refusals);
    check_paths(archive, refusals);
}

/// `infos` are the top-level names that end in `.dist-info`, as the zip spells them.
fn check_dist_info(
    infos: &BTreeSet<String>,
    name: Option<&WheelName>,
    info: &str,
    refusals: &mut Refusals,
) {
    if infos.len() > 1 {
        let cause = format!("it has {} .dist-info directories", infos.len());
        refusals.add(PipAndUv, Part::Project, None, cause);
    } else if !infos.contains(info) {
        let cause = "no member's name begins with `NAME-VERSION.dist-info/`, spelled just so";
        refusals.add(PipAndUv, Part::DistInfo, None, cause);
    }
    let Some(project) = name.map(|name| normalize_name(&name.name)) else { return };
    if !normalize_name(info).starts_with(&project) {
        let cause = format!("it is named for {project}, but {info} is of another project");
        refusals.add(PipAndUv, Part::Project, None, cause);
    } else if let Some((name, version)) = info.trim_end_matches(".dist-info").split_once('-')
        && normalize_name(name) == project
        && parse_version(version).is_none()
    {
        refusals.add(Pip, Part::DistInfo, None, format!("{info} does not name a valid version"));
    }
}

/// pip takes every top-level `*.data` for the wheel's own, and passes over directories.
fn data_refusal(written: &str, is_own: bool) -> Option<(Refuser, &'static str)> {
    let is_file = !written.ends_with('/');
    let (_, below) = written.split_once('/').unwrap_or_default();
    let (scheme, path) = below.split_once('/').unwrap_or((below, ""));
    if !SCHEMES.contains(&scheme) || (is_file && path.is_empty()) {
        let by = Refuser::among(is_file, is_own && !below.is_empty())?;
        return Some((by, "it lies in a .data directory, but in none of the five known within it"));
    }
    let script = match scheme {
        "scripts" if is_own && path.contains('/') => {
            return Some((Uv, "the directory of scripts has a directory within it"));
        }
        "scripts" => path,
        "data" => path.strip_prefix("bin/")?,
        _ => return None,
    };
    let is_reserved = is_own && entry_points::is_reserved(script.trim_end_matches(".exe"));
    is_reserved.then_some((Uv, "it would replace the interpreter"))
}

/// Finds the members that need one path, as a file or as a directory.
fn check_paths(archive: &Archive, refusals: &mut Refusals) {
    let entries = Vec::from_iter(archive.entries());
    let paths = Vec::from_iter(entries.iter().map(|entry| installed_place(&entry.name, "", "").0));
    // By each path in lower case: how it was first spelled, and for which entry.
    let mut taken: FxHashMap<String, (&str, usize)> = FxHashMap::default();
    let is_file = |path: &str, at: usize| path == paths[at] && !entries[at].is_directory();
    for (at, entry) in entries.iter().enumerate() {
        let mut path = paths[at].as_str();
        while !path.is_empty() {
            let (first, first_at) = *taken.entry(path.to_lowercase()).or_insert((path, at));
            if first_at == at {
                path = text::parent(path);
                continue;
            }
            let other = entries[first_at];
            let files = [is_file(path, at), is_file(first, first_at)];
            if first == path && files[0] != files[1] {
                let by = if entry.is_directory() { Uv } else { PipAndUv };
                let cause = "it needs a path as a file that another member needs as a directory";
                let file = if files[0] { entry } else { other };
                refusals.add(by, Part::Path, Some(&file.name), cause);
            }
            let is_alike = (entry.crc, entry.size) == (other.crc, other.size);
            let loses_data = files[0] != files[1] || (files[0] && !is_alike);
            // A file is found by either spelling, but Python imports a module only by its own.
            if first != path && (loses_data || is_code(&entry.name)) {
                let (file, other) = (entry.name.clone(), other.name.clone());
                refusals.collisions.push(Collision { file, other, loses_data });
            }
            break;
        }
    }
}

fn is_code(name: &str) -> bool {
    name.ends_with(".py") || name.ends_with(".pyd") || text::is_library_name(name)
}
