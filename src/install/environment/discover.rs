//! Tells which directories are environments, and of what kind.

use std::cmp::Reverse;

use super::Kind;
use super::files::{is_metadata_directory, is_site_packages};
use super::layout::{self, Layout, NamedPython};
use crate::input::{Entry, Tree, directory_at, resolve};
use crate::platform::Cpython;
use crate::text::file_name;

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

/// Where images keep the Python that they run, in the order of their `PATH`.
const PROGRAM_DIRECTORIES: [&str; 4] =
    ["/var/lang/bin", "/opt/conda/bin", "/usr/local/bin", "/usr/bin"];

pub(super) fn kind_of(tree: &dyn Tree, directory: &str) -> Option<Kind> {
    let entry = |name: &str| tree.entry(&format!("{directory}/{name}")).ok().flatten();
    if entry("pyvenv.cfg").is_some() {
        Some(Kind::Venv)
    } else if entry("conda-meta") == Some(Entry::Directory) {
        Some(Kind::Conda)
    } else if (entry("bin") == Some(Entry::Directory) && layout::is_prefix(tree, directory))
        || (entry("python.exe").is_some() && layout::windows_site(tree, directory).is_some())
    {
        Some(Kind::Prefix)
    } else {
        (is_site_packages(directory) || holds_installed(tree, directory))
            .then_some(Kind::TargetDirectory)
    }
}

/// An unpacked wheel has one `.dist-info`, with no `INSTALLER` in it.
fn holds_installed(tree: &dyn Tree, directory: &str) -> bool {
    let mut records = records_in(tree, directory);
    records.retain(|name| name.ends_with(".dist-info"));
    match &records[..] {
        [only] => matches!(tree.entry(&format!("{directory}/{only}/INSTALLER")), Ok(Some(_))),
        records => records.len() > 1,
    }
}

pub(super) fn records_in(tree: &dyn Tree, directory: &str) -> Vec<String> {
    tree.names(directory).into_iter().filter(|name| is_metadata_directory(name)).collect()
}

/// The one with most packages comes first, and the system's own Python last.
pub(super) fn find_in(tree: &dyn Tree) -> Vec<String> {
    let mut found = Vec::new();
    let mut sites = Vec::new();
    let mut level = vec![String::new()];
    for _ in 0..=DEEPEST {
        let mut next = Vec::new();
        for directory in level {
            let mut kind = None;
            if kind_of(tree, &directory).is_some()
                && !sites.contains(&directory)
                && let Ok(layout) = Layout::read(tree, &directory)
                && layout.prefix == directory
            {
                let count = |site: &String| records_in(tree, site).len();
                let packages: usize = layout.sites.iter().map(count).sum();
                found.push((directory == "/usr", Reverse(packages), directory.clone()));
                kind = Some(layout.kind);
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

/// `preferred` if the image has it anywhere, and else the Python that `python3` would start.
pub(super) fn python_in(tree: &dyn Tree, preferred: Option<Cpython>) -> Option<Cpython> {
    let pythons_in = |directory: &str| {
        let mut names = vec!["python3".to_owned()];
        names.extend(directory_at(tree, directory).iter().flat_map(|real| tree.names(real)));
        names.retain(|name| name.starts_with("python3"));
        let python = |name: &String| {
            let (real, _) = resolve(tree, &format!("{directory}/{name}")).ok()?;
            Some(NamedPython::parse(file_name(&real))?.cpython)
        };
        Vec::from_iter(names.iter().filter_map(python))
    };
    let mut found = Vec::from_iter(PROGRAM_DIRECTORIES.into_iter().flat_map(pythons_in));
    if found.is_empty() || preferred.is_some_and(|python| !found.contains(&python)) {
        let layouts = find_in(tree).into_iter().filter_map(|path| Layout::read(tree, &path).ok());
        let working = layouts.filter(|layout| layout.interpreter.is_some());
        found.extend(working.filter_map(|layout| Some(layout.python?.cpython)));
    }
    preferred.filter(|python| found.contains(python)).or(found.first().copied())
}

fn subdirectories(tree: &dyn Tree, directory: &str) -> Vec<String> {
    (tree.list(directory).unwrap_or_default().into_iter())
        .filter(|(name, entry)| *entry == Entry::Directory && !CACHES.contains(&name.as_str()))
        .map(|(name, _)| format!("{directory}/{name}"))
        .filter(|path| !NEVER_ENTERED.contains(&path.as_str()))
        .collect()
}
