//! Tells which directories are environments, and of what kind.

use std::cmp::Reverse;

use super::Kind;
use super::files::{is_metadata_directory, is_site_packages};
use super::layout::{
    Layout, {self},
};
use crate::input::{Entry, Tree};

/// `/home/user/.cache/pypoetry/virtualenvs/NAME` lies six deep.
const DEEPEST: usize = 7;
const NEVER_ENTERED: [&str; 9] = [
    "/proc",
    "/sys",
    "/dev",
    "/etc",
    "/usr/include",
    "/usr/share/doc",
    "/usr/share/man",
    "/usr/share/locale",
    "/var/lib/dpkg",
];
/// Caches hold unpacked packages and tools' own throwaway environments.
const CACHES: [&str; 7] =
    ["pkgs", "node_modules", ".git", "archive-v0", "builds-v0", "__pycache__", "include"];

pub(super) fn kind_of(tree: &dyn Tree, directory: &str) -> Option<Kind> {
    let entry = |name: &str| tree.entry(&format!("{directory}/{name}")).ok().flatten();
    if entry("pyvenv.cfg").is_some() {
        Some(Kind::Venv)
    } else if entry("conda-meta") == Some(Entry::Directory) {
        Some(Kind::Conda)
    } else if entry("bin") == Some(Entry::Directory) && layout::is_prefix(tree, directory) {
        Some(Kind::Prefix)
    } else {
        (is_site_packages(directory) || holds_installed(tree, directory))
            .then_some(Kind::TargetDirectory)
    }
}

/// An unpacked wheel has one `.dist-info`, and no installer has signed it.
fn holds_installed(tree: &dyn Tree, directory: &str) -> bool {
    let mut records = metadata_directories(tree, directory);
    records.retain(|name| name.ends_with(".dist-info"));
    match &records[..] {
        [only] => matches!(tree.entry(&format!("{directory}/{only}/INSTALLER")), Ok(Some(_))),
        records => records.len() > 1,
    }
}

fn metadata_directories(tree: &dyn Tree, directory: &str) -> Vec<String> {
    let names = tree.list(directory).unwrap_or_default().into_iter().map(|(name, _)| name);
    names.filter(|name| is_metadata_directory(name)).collect()
}

/// The one with most packages comes first, and the system's own Python last.
pub(super) fn find_in(tree: &dyn Tree) -> Vec<String> {
    let (mut found, mut sites) = (Vec::new(), Vec::new());
    let mut level = vec![String::new()];
    for _ in 0..=DEEPEST {
        let mut next = Vec::new();
        for directory in level {
            let layout = kind_of(tree, &directory)
                .filter(|_| !sites.contains(&directory))
                .and_then(|_| Layout::read(tree, &directory).ok())
                .filter(|layout| layout.prefix == directory);
            let kind = layout.as_ref().map(|layout| layout.kind);
            if let Some(layout) = layout {
                let packages =
                    layout.sites.iter().map(|site| metadata_directories(tree, site).len());
                found.push((
                    directory == "/usr",
                    Reverse(packages.sum::<usize>()),
                    directory.clone(),
                ));
                sites.extend(layout.sites);
            }
            match kind {
                Some(Kind::Conda) => {
                    next.extend(subdirectories(tree, &format!("{directory}/envs")))
                }
                Some(Kind::Venv | Kind::TargetDirectory) => {}
                _ if is_site_packages(&directory) => {}
                _ => next.extend(subdirectories(tree, &directory)),
            }
        }
        level = next;
    }
    found.sort();
    found.into_iter().map(|(_, _, directory)| directory).collect()
}

fn subdirectories(tree: &dyn Tree, directory: &str) -> impl Iterator<Item = String> + use<> {
    let (entries, directory) = (tree.list(directory).unwrap_or_default(), directory.to_owned());
    (entries.into_iter())
        .filter(|(name, entry)| *entry == Entry::Directory && !CACHES.contains(&name.as_str()))
        .map(move |(name, _)| format!("{directory}/{name}"))
        .filter(|path| !NEVER_ENTERED.contains(&path.as_str()))
}
