//! Code that site-packages only points to: `.pth` files, egg links and editable import hooks.
//!
//! The hooks are Python programs. They are only searched as text, for the paths they quote.

use std::collections::BTreeMap;

use super::files::is_editable_hook;
use super::{directory_at, optional_text};
use crate::input::Tree;
use crate::text::{file_name, join, parent};

/// A place outside site-packages that a file in it names.
pub(super) struct Pointer {
    /// The file that names it, whose owner owns what is found there.
    pub from: String,
    pub target: String,
    /// The path from site-packages that it is imported as; `None` for a directory on `sys.path`.
    pub imported_as: Option<String>,
}

/// `None` for an import hook of an unknown kind.
pub(super) fn pointers_in(tree: &dyn Tree, site: &str, name: &str) -> Option<Vec<Pointer>> {
    let from = format!("{site}/{name}");
    let text = || optional_text(tree, &from);
    let pointer = |target, imported_as| Pointer { from: from.clone(), target, imported_as };
    let on_path = |directory: &str| pointer(join(site, &with_slashes(directory)), None);
    let mapped = |(name, target): (String, String)| pointer(with_slashes(&target), Some(name));
    Some(match name.rsplit_once('.') {
        Some((_, "pth")) if !name.starts_with('.') => {
            text().lines().filter_map(path_line).map(on_path).collect()
        }
        Some((_, "egg-link")) => text().lines().take(1).map(on_path).collect(),
        _ if is_editable_hook(name) => hooked(tree, &text())?.into_iter().map(mapped).collect(),
        _ => Vec::new(),
    })
}

/// A path on a drive of Windows, as the tree of that drive spells it.
fn with_slashes(path: &str) -> String {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => {
            join("", &path[2..].replace('\\', "/"))
        }
        _ => path.replace('\\', "/"),
    }
}

/// The directory that a line of a `.pth` file puts on `sys.path`.
pub(in crate::install) fn path_line(line: &str) -> Option<&str> {
    let line = line.trim_end();
    if line.starts_with("import ") || line.starts_with("import\t") {
        let (_, argument) = line.split_once("addsitedir(")?;
        return if argument.starts_with(['\'', '"']) { quoted(argument).next() } else { None };
    }
    (!line.is_empty() && !line.starts_with('#')).then_some(line)
}

/// Pairs of an import path and the file or directory behind it.
fn hooked(tree: &dyn Tree, source: &str) -> Option<Vec<(String, String)>> {
    if let Some(mapping) = source.lines().find(|line| line.starts_with("MAPPING")) {
        return Some(setuptools_mapping(tree, mapping));
    }
    let last_call = |name: &str| source.rfind(name).map(|at| &source[at..]);
    if source.contains("MesonpyMetaFinder") {
        let call = last_call("\ninstall(").or_else(|| last_call("MesonpyMetaFinder("))?;
        return quoted(call)
            .find(|word| word.starts_with('/'))
            .map(|build| meson_plan(tree, build));
    }
    // scikit-build-core and the `editables` library map each source module to its file.
    let first_mapping = source.find(".map_module(").map(|at| &source[at..]);
    let words: Vec<&str> = quoted(last_call("\ninstall(").or(first_mapping)?).collect();
    let packages = words.windows(2).filter_map(|pair| {
        let directory =
            pair[1].strip_suffix("/__init__.py").filter(|path| path.starts_with('/'))?;
        (!pair[0].contains(['.', '/'])).then(|| (pair[0].to_owned(), directory.to_owned()))
    });
    Some(packages.collect())
}

/// A package maps to its directory, and a module to its path without the suffix.
fn setuptools_mapping(tree: &dyn Tree, line: &str) -> Vec<(String, String)> {
    let words: Vec<&str> = quoted(line).collect();
    let mut found = Vec::new();
    for [module, target] in words.as_chunks().0 {
        let name = module.replace('.', "/");
        let siblings = directory_at(tree, parent(target)).map(|directory| tree.names(&directory));
        let suffixes: Vec<&str> = (siblings.iter().flatten())
            .filter_map(|sibling| sibling.strip_prefix(file_name(target)))
            .filter(|suffix| *suffix == ".py" || suffix.starts_with('.') && suffix.ends_with(".so"))
            .collect();
        if suffixes.is_empty() || directory_at(tree, target).is_some() {
            found.push((name.clone(), (*target).to_owned()));
        }
        found.extend(suffixes.iter().map(|end| (format!("{name}{end}"), format!("{target}{end}"))));
    }
    found
}

/// meson-python imports straight from the build directory, as Meson's install plan directs.
fn meson_plan(tree: &dyn Tree, build: &str) -> Vec<(String, String)> {
    #[derive(serde::Deserialize)]
    struct Planned {
        destination: String,
    }
    let path = format!("{build}/meson-info/intro-install_plan.json");
    let text = optional_text(tree, &path);
    let plan = serde_json::from_str::<BTreeMap<String, BTreeMap<String, Planned>>>(&text);
    // A pointer to the absent plan is reported as a broken link.
    let Ok(plan) = plan else { return vec![(file_name(&path).to_owned(), path)] };
    let files = plan.into_values().flatten().filter_map(|(source, planned)| {
        let (directory, name) = planned.destination.split_once('/')?;
        matches!(directory, "{py_platlib}" | "{py_purelib}").then(|| (name.to_owned(), source))
    });
    files.collect()
}

/// The contents of the string literals in a piece of Python.
fn quoted(mut source: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = source.find(['\'', '"'])?;
        let (literal, rest) = source[start + 1..].split_once(&source[start..=start])?;
        source = rest;
        Some(literal)
    })
}
