//! The modules that importing a package imports on any system, whatever its tests say.

use std::collections::{BTreeSet, VecDeque};

use ruff_python_ast::Stmt;

use super::modules::{Modules, absolute, lineage, parent};
use super::syntax;
use crate::text;

/// A package's extensions lie a few imports from its top. Those further off are left out.
const MOST_PARSED_BYTES: usize = 1 << 20;

/// Follows only statements at a module's top level: what stands under `if` or `try` may not run,
/// or may fail unheard.
pub fn imported_by(modules: &Modules, top: &str) -> BTreeSet<String> {
    let (mut found, mut bytes) = (BTreeSet::new(), 0);
    let mut ahead = VecDeque::from([top.to_owned()]);
    while let Some(name) = ahead.pop_front() {
        let Some((_, module)) = modules.get(&name) else { continue };
        let Some(source) = modules.source(module) else { continue };
        bytes += source.len();
        if bytes > MOST_PARSED_BYTES {
            break;
        }
        let package = if module.is_package() { &name } else { parent(&name) };
        for statement in syntax::parse(&text::of_file(&source)).unwrap_or_default() {
            for imported in names(package, &statement) {
                for one in lineage(&imported) {
                    if one != top && found.insert(one.to_owned()) {
                        ahead.push_back(one.to_owned());
                    }
                }
            }
        }
    }
    found
}

fn names(package: &str, statement: &Stmt) -> Vec<String> {
    match statement {
        Stmt::Import(import) => import.names.iter().map(|alias| alias.name.to_string()).collect(),
        Stmt::ImportFrom(import) => {
            let from = import.module.as_ref().map_or("", |name| name.as_str());
            let base = absolute(package, import.level as usize, from);
            import.names.iter().map(|alias| format!("{base}.{}", alias.name)).collect()
        }
        _ => Vec::new(),
    }
}
