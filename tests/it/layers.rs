//! The order of the source's layers: no import runs upward, and so none runs in a circle.

use std::fs;
use std::path::{Path, PathBuf};

/// Lowest first. `docs/development.md` tells what each is for.
const CRATE: &str = "text error platform binary input index system python install select loader \
    load diagnostic rules report check explain diff coverage render cli api fuzz";
const RULES: &str = "evidence system python common embedded linux macos windows";

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The names that follow a prefix, also inside the braces of `prefix{a, b::c}`.
fn names_after(prefix: &str, source: &str) -> Vec<String> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(code).join(" ");
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix).filter(|&(at, _)| !code[..at].ends_with(':')) {
        let rest = &code[at + prefix.len()..];
        let paths = match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        let first = |path: &str| path.trim_start().chars().take_while(|&c| is_name(c)).collect();
        names.extend(paths.into_iter().map(first));
    }
    names
}

/// Each import of a higher layer among the modules of a directory, whose path is `module`.
fn upward_imports(directory: &str, module: &str, order: &str) -> Vec<String> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
    let rank = |name: &str| order.split_whitespace().position(|layer| layer == name);
    let mut found = Vec::new();
    for file in sources(&directory) {
        let inside = file.strip_prefix(&directory).unwrap().with_extension("");
        let layer = inside.iter().next().unwrap().to_str().unwrap();
        if ["lib", "main", "mod"].contains(&layer) {
            continue;
        }
        let own = rank(layer).unwrap_or_else(|| panic!("{layer} has no place in the order"));
        let depth = inside.iter().filter(|&part| part != "mod").count();
        let source = fs::read_to_string(&file).unwrap();
        for prefix in [module, &"super::".repeat(depth)] {
            for name in names_after(prefix, &source) {
                if rank(&name).is_some_and(|other| other > own) {
                    found.push(format!("{} imports {name}", inside.display()));
                }
            }
        }
    }
    found
}

#[test]
fn no_import_runs_upward() {
    assert_eq!(upward_imports("src", "crate::", CRATE), [""; 0]);
    assert_eq!(upward_imports("src/rules", "crate::rules::", RULES), [""; 0]);
}

#[test]
fn an_upward_import_is_seen() {
    let swapped = CRATE.replace("loader ", "").replace("text ", "loader text ");
    let found = upward_imports("src", "crate::", &swapped);
    assert!(
        found.contains(&"loader/mod imports system".replace('/', std::path::MAIN_SEPARATOR_STR))
    );
}
