//! A package's modules by name, and which of them an import may lead to a load through.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::OnceLock;

use ruff_python_ast::{Stmt, Suite};
use rustc_hash::FxHashSet;

use super::skim::{self, Loads};
use super::{Obstacle, syntax};
use crate::text;

/// Of one package, nearest to its top first.
const MOST_SKIMMED_MODULES: usize = 250;
const MOST_SKIMMED_BYTES: usize = 4 << 20;
const MOST_IMPORTED_NAMES: usize = 50_000;
/// No real module lies deeper.
const MOST_LEVELS: usize = 32;
/// Generated bindings reach half of this.
pub const MOST_MODULE_BYTES: usize = 2 << 20;

pub type Reader = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync>;

pub struct Module {
    /// From the directory that Python imports from.
    pub file: String,
    /// What the reader knows it by.
    key: String,
    parsed: OnceLock<Result<Parsed, Obstacle>>,
}

pub struct Parsed {
    pub body: Suite,
    pub size: usize,
    line_ends: Vec<usize>,
}

impl Parsed {
    pub fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }
}

impl Module {
    pub fn is_package(&self) -> bool {
        text::file_name(&self.file) == "__init__.py"
    }
}

/// A module that users import.
pub struct Entry {
    pub name: String,
    /// It is a public module of a package whose own `__init__.py` offers nothing.
    pub is_submodule: bool,
}

#[derive(Default)]
pub struct Outline {
    pub entries: Vec<Entry>,
    /// Of all the modules that were skimmed, together.
    pub loads: Loads,
    /// The modules that may load a library, or import one that may.
    pub loading: BTreeSet<String>,
    /// The keys of the files that were seen to have no word of loading.
    pub plain: FxHashSet<String>,
    /// The dotted names that each module seems to import.
    pub imports: BTreeMap<String, Vec<String>>,
    /// The first file that the limits left unread.
    pub stopped_at: Option<String>,
}

pub struct Modules {
    by_name: BTreeMap<String, Module>,
    read: Reader,
    outline: OnceLock<Outline>,
}

pub fn parent(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(parent, _)| parent)
}

/// `a`, `a.b` and `a.b.c`, for the last.
pub fn lineage(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').take(MOST_LEVELS).map(|(at, _)| &name[..at]).chain([name])
}

/// The module that `from ..rest import` names, in a module of this package.
pub fn absolute(package: &str, level: usize, rest: &str) -> String {
    if level == 0 {
        return rest.to_owned();
    }
    let base = (1..level).fold(package, |name, _| parent(name));
    format!("{base}.{rest}").trim_matches('.').to_owned()
}

impl Modules {
    /// Each file comes with the key that `read` takes.
    pub fn new<'a>(files: impl Iterator<Item = (&'a str, &'a str)>, read: Reader) -> Modules {
        let mut by_name = BTreeMap::new();
        for (file, key) in files {
            let Some(stem) = file.strip_suffix(".py") else { continue };
            if stem.contains(['.', '-', ' ']) || stem.starts_with('/') {
                continue;
            }
            let name = stem.trim_end_matches("/__init__").replace('/', ".");
            let (file, key) = (file.to_owned(), key.to_owned());
            let module = Module { file, key, parsed: OnceLock::new() };
            if module.is_package() || !by_name.contains_key(&name) {
                by_name.insert(name, module);
            }
        }
        Modules { by_name, read, outline: OnceLock::new() }
    }

    pub fn get(&self, name: &str) -> Option<(&str, &Module)> {
        self.by_name.get_key_value(name).map(|(name, module)| (name.as_str(), module))
    }

    /// Whether it is a module, or a directory that holds some.
    pub fn holds(&self, name: &str) -> bool {
        self.by_name.contains_key(name) || self.below(name).next().is_some()
    }

    fn below(&self, name: &str) -> impl Iterator<Item = &String> {
        self.by_name.range(format!("{name}.")..format!("{name}/")).map(|(name, _)| name)
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        (self.read)(key)
    }

    pub fn source(&self, module: &Module) -> Option<Vec<u8>> {
        self.read(&module.key)
    }

    pub fn parsed<'m>(&self, module: &'m Module) -> Result<&'m Parsed, Obstacle> {
        let parse = || {
            let bytes = self.source(module).ok_or(Obstacle::Unreadable)?;
            if bytes.len() > MOST_MODULE_BYTES {
                return Err(Obstacle::OverLimit);
            }
            let source = text::of_file(&bytes);
            let line_ends = memchr::memchr_iter(b'\n', source.as_bytes()).collect();
            let body = syntax::parse(&source).ok_or(Obstacle::Unparsed)?;
            Ok(Parsed { body, size: source.len(), line_ends })
        };
        module.parsed.get_or_init(parse).as_ref().map_err(|&obstacle| obstacle)
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| self.skim())
    }

    fn skim(&self) -> Outline {
        let is_top =
            |name: &&String| lineage(parent(name)).all(|above| !self.by_name.contains_key(above));
        let tops: Vec<&String> = self.by_name.keys().filter(is_top).collect();
        let (mut outline, mut bytes, mut names) = (Outline::default(), 0, 0);
        let mut ahead: VecDeque<&str> = tops.iter().map(|name| name.as_str()).collect();
        let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let (mut loading, mut bare) = (Vec::new(), BTreeSet::new());
        while let Some(name) = ahead.pop_front() {
            let module = &self.by_name[name];
            if outline.imports.contains_key(name) {
                continue;
            }
            if outline.imports.len() >= MOST_SKIMMED_MODULES || bytes > MOST_SKIMMED_BYTES {
                outline.stopped_at = Some(module.file.clone());
                break;
            }
            let source = self.source(module);
            // What cannot be read may hold anything. It is reported if an import reaches it.
            let loads = source.as_deref().map_or(Loads::Anywhere, skim::loads);
            outline.loads = outline.loads.max(loads);
            if loads != Loads::Nowhere {
                loading.push(name);
            } else {
                outline.plain.insert(module.key.clone());
            }
            let source = source.unwrap_or_default();
            bytes += source.len();
            let package = if module.is_package() { name } else { parent(name) };
            let lazy = skim::lazy_part(&source).unwrap_or_default();
            let mut imported = imported_names(package, &source[..lazy.start]);
            imported.extend(imported_names(package, &source[lazy.end..]));
            let put_off = imported_names(package, &source[lazy]);
            names += imported.len() + put_off.len();
            if names > MOST_IMPORTED_NAMES {
                outline.stopped_at = Some(module.file.clone());
                break;
            }
            let own = self.own_modules(name, &imported);
            let is_top = tops.binary_search_by(|top| top.as_str().cmp(name)).is_ok();
            // What looks like an import may be an example in its documentation.
            let offered = &own | &self.own_modules(name, &put_off);
            let offers_no_module = offered.iter().all(|other| other.contains("version"));
            if is_top && (offers_no_module || (source.len() < 8 << 10 && self.is_inert(name))) {
                bare.insert(name);
                ahead.extend(self.public_children(name));
            }
            for other in own {
                importers.entry(other).or_default().push(name);
                ahead.push_back(other);
            }
            outline.imports.insert(name.to_owned(), imported);
        }
        while let Some(name) = loading.pop() {
            if outline.loading.insert(name.to_owned()) {
                loading.extend(importers.get(name).into_iter().flatten());
            }
        }
        for top in tops {
            // Private modules, and scripts in a directory, are not what users import.
            let is_script = top.contains('.') && !self.by_name[top].is_package();
            if outline.loading.contains(top) && !top.starts_with('_') && !is_script {
                outline.entries.push(Entry { name: top.clone(), is_submodule: false });
            }
            let children = self.public_children(top).filter(|name| outline.loading.contains(*name));
            let children: Vec<&str> = children.collect();
            if bare.contains(top.as_str()) && !children.is_empty() && self.offers_nothing(top) {
                let entry = |name: &str| Entry { name: name.to_owned(), is_submodule: true };
                outline.entries.extend(children.into_iter().map(entry));
            }
        }
        outline
    }

    /// The package's modules that importing these names runs, other than those above the importer.
    fn own_modules(&self, importer: &str, imported: &[String]) -> BTreeSet<&str> {
        let is_above = |other: &str| lineage(importer).any(|above| above == other);
        let own = imported.iter().flat_map(|name| lineage(name)).filter(|one| !is_above(one));
        own.filter_map(|one| Some(self.get(one)?.0)).collect()
    }

    fn public_children<'m>(&'m self, name: &'m str) -> impl Iterator<Item = &'m str> {
        let children = self.below(name).map(String::as_str);
        children
            .filter(move |child| parent(child) == name && !child[name.len()..].starts_with("._"))
    }

    fn is_inert(&self, name: &str) -> bool {
        let is_plain = |statement: &Stmt| matches!(statement, Stmt::Expr(_) | Stmt::Assign(_));
        self.parsed(&self.by_name[name]).is_ok_and(|parsed| parsed.body.iter().all(is_plain))
    }

    fn offers_nothing(&self, name: &str) -> bool {
        let defines = |statement: &Stmt| matches!(statement, Stmt::ClassDef(_));
        self.parsed(&self.by_name[name]).is_ok_and(|parsed| !parsed.body.iter().any(defines))
    }
}

fn imported_names(package: &str, source: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    for import in skim::imports(source) {
        if names.len() > MOST_IMPORTED_NAMES {
            break;
        }
        let Some(from) = import.from else {
            names.extend(import.names().map(str::to_owned));
            continue;
        };
        let rest = from.trim_start_matches('.');
        let base = absolute(package, from.len() - rest.len(), rest);
        names.extend(import.names().map(|name| format!("{base}.{name}")));
    }
    names
}
