//! A package's modules by name, and which of them an import may lead to a load through.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::preload::Loads;
use super::summary::{Mention, Scope};
pub use super::syntax::Parsed;
use super::{Obstacle, Sources, Summary, syntax};
use crate::text;

/// No real module lies deeper.
const MOST_LEVELS: usize = 32;

pub struct Module {
    /// From the directory that Python imports from.
    pub file: String,
    /// Its position among the sources.
    source: usize,
    parsed: OnceLock<Result<Parsed, Obstacle>>,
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
    /// Of all the modules that were reached, together.
    pub loads: Loads,
    /// The modules that may load a library, or import one that may.
    pub loading: BTreeSet<String>,
    /// The dotted names that each module may import.
    pub imports: BTreeMap<String, Vec<String>>,
}

pub struct Modules {
    by_name: BTreeMap<String, Module>,
    pub sources: Arc<Sources>,
    /// The modules that the user has asked to import.
    wanted: Vec<String>,
    outline: OnceLock<Outline>,
}

pub fn parent(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(parent, _)| parent)
}

pub fn top_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(top, _)| top)
}

pub fn last_of(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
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

/// `a.b`, for `a/b.py` and `a/b/__init__.py`. `None` if no import can name the file.
fn module_name(file: &str) -> Option<String> {
    let stem = file.strip_suffix(".py").filter(|stem| !stem.contains(['.', '-', ' ']))?;
    (!stem.starts_with('/')).then(|| stem.trim_end_matches("/__init__").replace('/', "."))
}

impl Modules {
    pub fn new(sources: Arc<Sources>, wanted: Vec<String>) -> Modules {
        let mut by_name = BTreeMap::new();
        for (source, file) in sources.run_on_import() {
            let Some(name) = module_name(&file.name) else { continue };
            let module = Module { file: file.name.clone(), source, parsed: OnceLock::new() };
            if module.is_package() || !by_name.contains_key(&name) {
                by_name.insert(name, module);
            }
        }
        Modules { by_name, sources, wanted, outline: OnceLock::new() }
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

    pub fn parsed<'m>(&self, module: &'m Module) -> Result<&'m Parsed, Obstacle> {
        let parse = || {
            let parsed = syntax::parse(&self.sources.read(module.source)?)?;
            if parsed.is_python() { Ok(parsed) } else { Err(Obstacle::Unparsed) }
        };
        module.parsed.get_or_init(parse).as_ref().map_err(|&obstacle| obstacle)
    }

    fn summary(&self, name: &str) -> &Summary {
        self.sources.summary(self.by_name[name].source)
    }

    pub fn summarise_all(&self) {
        self.by_name.par_iter().for_each(|(_, module)| _ = self.sources.summary(module.source));
    }

    fn may_load(&self, name: &str) -> bool {
        self.sources.may_load(self.by_name[name].source)
    }

    /// The dotted names in those of a module's import statements that count.
    fn imported_by(&self, name: &str, counts: impl Fn(&Mention) -> bool) -> Vec<String> {
        let package = if self.by_name[name].is_package() { name } else { parent(name) };
        let mentions = self.summary(name).mentions.iter().filter(|it| counts(it));
        mentions.flat_map(|mention| mention.modules(package)).collect()
    }

    /// The dotted names that a module imports in some scopes.
    fn imported(&self, name: &str, scopes: &[Scope]) -> Vec<String> {
        self.imported_by(name, |it| scopes.contains(&it.scope))
    }

    /// The dotted names that a module imports whenever it is run.
    pub fn surely_imported(&self, name: &str) -> Vec<String> {
        self.imported_by(name, |it| it.scope == Scope::Module && !it.is_guarded)
    }

    /// The modules that others import; with `only_guarded`, under an `if`, a `try` or a `with`.
    pub fn mentioned(&self, only_guarded: bool) -> BTreeSet<String> {
        let of_module = |(name, _): (&String, &Module)| {
            let imported = self.imported_by(name, |it| it.is_guarded || !only_guarded);
            let last = |one: &String| lineage(one).filter_map(|it| self.get(it)).last();
            let others = imported.iter().filter_map(last).map(|(other, _)| other);
            Vec::from_iter(others.filter(|other| !is_above(other, name)).map(str::to_owned))
        };
        self.by_name.par_iter().flat_map_iter(of_module).collect()
    }

    pub fn outline(&self) -> &Outline {
        // Not `get_or_init` alone: while the work waits for other threads, this one may be handed
        // a job that asks for the same outline.
        self.outline.get().unwrap_or_else(|| {
            let outline = self.draw_outline();
            self.outline.get_or_init(|| outline)
        })
    }

    fn draw_outline(&self) -> Outline {
        // Private modules, and scripts in a directory, are not what users import.
        let is_top = |(name, module): &(&String, &Module)| {
            lineage(parent(name)).all(|above| !self.by_name.contains_key(above))
                && !name.starts_with('_')
                && (module.is_package() || !name.contains('.'))
        };
        let tops = self.by_name.iter().filter(is_top).map(|(name, _)| name.as_str());
        let wanted = self.wanted.iter().filter_map(|name| Some(self.get(name)?.0));
        let tops: BTreeSet<&str> = tops.chain(wanted).collect();
        let children: Vec<Vec<&str>> = tops.par_iter().map(|top| self.stand_ins(top)).collect();

        let mut outline = Outline::default();
        let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut seen: BTreeSet<&str> =
            tops.iter().chain(children.iter().flatten()).copied().collect();
        let (mut level, mut loading) = (Vec::from_iter(seen.iter().copied()), Vec::new());
        while !level.is_empty() {
            let read: Vec<_> = level.par_drain(..).map(|name| (name, self.leads(name))).collect();
            for (name, (imported, own)) in read {
                let summary = self.summary(name);
                outline.loads = outline.loads.max(summary.preloads.loads);
                if summary.preloads.loads != Loads::Nowhere {
                    loading.push(name);
                }
                for other in own {
                    importers.entry(other).or_default().push(name);
                    if seen.insert(other) {
                        level.push(other);
                    }
                }
                outline.imports.insert(name.to_owned(), imported);
            }
        }
        while let Some(name) = loading.pop() {
            if outline.loading.insert(name.to_owned()) {
                loading.extend(importers.get(name).into_iter().flatten());
            }
        }
        for (&top, children) in tops.iter().zip(children) {
            let children = children.into_iter().filter(|child| !tops.contains(child));
            for name in [top].into_iter().chain(children).filter(|it| outline.loading.contains(*it))
            {
                outline.entries.push(Entry { name: name.to_owned(), is_submodule: name != top });
            }
        }
        outline
    }

    /// All that a module may import, and those modules of the package that are worth reading on.
    /// Functions import most of a large package, so there only a module that may load counts.
    fn leads(&self, name: &str) -> (Vec<String>, BTreeSet<&str>) {
        let mut imported = self.imported(name, &[Scope::Module, Scope::Class]);
        let in_functions = self.imported(name, &[Scope::Function]);
        let mut own = self.own_modules(name, &imported);
        own.extend(
            self.own_modules(name, &in_functions).into_iter().filter(|it| self.may_load(it)),
        );
        imported.extend(in_functions);
        (imported, own)
    }

    /// The public modules of a package whose `__init__.py` offers nothing, if one may load.
    fn stand_ins<'m>(&'m self, top: &'m str) -> Vec<&'m str> {
        let scopes = [Scope::Module, Scope::Class, Scope::Function, Scope::Getattr];
        let offered = self.own_modules(top, &self.imported(top, &scopes));
        let below = Vec::from_iter(self.below(top).map(String::as_str));
        if self.summary(top).defines_class
            || !offered.iter().all(|other| other.contains("version"))
            || !below.par_iter().any(|name| self.may_load(name))
        {
            return Vec::new();
        }
        let is_public =
            |child: &&str| parent(child) == top && !child[top.len()..].starts_with("._");
        below.into_iter().filter(is_public).collect()
    }

    /// The package's modules that importing these names runs, other than those above the importer.
    fn own_modules(&self, importer: &str, imported: &[String]) -> BTreeSet<&str> {
        let own = imported.iter().flat_map(|name| lineage(name));
        own.filter(|one| !is_above(one, importer))
            .filter_map(|one| Some(self.get(one)?.0))
            .collect()
    }
}

fn is_above(package: &str, module: &str) -> bool {
    lineage(module).any(|above| above == package)
}
