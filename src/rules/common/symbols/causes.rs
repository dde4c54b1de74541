//! The likeliest cause of each symbol that nothing in scope defines.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::overloads::{self, Overload};
use super::surroundings::{Surroundings, family};
use crate::binary::Import;
use crate::diagnostic::symbol::uses_cxx11_abi;
use crate::diagnostic::{Doubt, Effect, Exposure, Preloader, Problem, Shadow, Symbol};
use crate::install::{Kind, PackageId, Place};
use crate::load::{LoadedFile, RootKind};
use crate::loader::{Object, Via};
use crate::rules::evidence::shadow;
use crate::rules::python;
use crate::rules::system::{Explained, SystemRules};
use crate::system::ecosystem;
use crate::text;

pub fn explain<'a>(
    file: LoadedFile<'a>,
    rules: &'a dyn SystemRules,
    imports: &[Import<'a>],
    surroundings: &'a Surroundings,
) -> Vec<Explained> {
    let search = Search::new(file, rules, surroundings);
    let overloads = overloads::find(file.process, search.suspects(), imports);
    let mut all: Vec<Explained> =
        imports.iter().map(|import| search.explain(import, overloads.get(import.name))).collect();
    if file.root.kind == RootKind::Library {
        excuse_runtime_of_layer(&mut all);
    }
    if is_plugin_of_a_program(file) {
        excuse_symbols_of_program(&mut all);
    }
    rules.revise(file, imports, &mut all);
    all
}

/// conda's packages put the plugins of any program into the prefix, even where the program is in
/// another package: libpq brings those of PostgreSQL's server. No import leads to them, and unlike
/// libraries they have no `lib` soname to be linked by.
fn is_plugin_of_a_program(file: LoadedFile<'_>) -> bool {
    let installation = file.load.installation;
    let Some(root) = file.root.file.map(|id| installation.file(id)) else { return false };
    installation.kind == Kind::Environment
        && root.place == Place::Elsewhere
        && file.root.kind == RootKind::Library
        && !file.root.is_essential
        && !root.content.soname().is_some_and(|soname| soname.starts_with("lib"))
}

fn excuse_symbols_of_program(all: &mut [Explained]) {
    for one in all {
        let has_no_cause =
            matches!(one.problem, Problem::NoProvider | Problem::NotInDependencies { .. });
        if has_no_cause && one.doubt.is_none() {
            one.problem = Problem::NoProvider;
            one.doubt = Some(Doubt::LoadedFirst(Preloader::Program));
        }
    }
}

/// A library that takes symbols from siblings which it does not link is one layer of several, put
/// together by the final program. That program also picks the OpenMP or MPI runtime.
fn excuse_runtime_of_layer(all: &mut [Explained]) {
    if !all.iter().any(|one| matches!(one.problem, Problem::OutOfScope { .. })) {
        return;
    }
    for one in all {
        let is_certain = one.doubt.is_none() && one.problem.effect() == Effect::Refused;
        if is_certain && ecosystem::is_pluggable(&one.symbol.name) {
            (one.problem, one.doubt) = (Problem::NoProvider, Some(Doubt::LeftToProgram));
        }
    }
}

/// The search for causes in one file.
struct Search<'a> {
    file: LoadedFile<'a>,
    rules: &'a dyn SystemRules,
    surroundings: &'a Surroundings,
    /// The libraries that it names itself, other than the system's.
    linked: Vec<usize>,
    /// The labels of the other packages that ship those.
    dependencies: OnceCell<Vec<String>>,
    /// Who is to blame for each family of names.
    blamed: RefCell<FxHashMap<Option<Vec<u8>>, Option<Problem>>>,
    /// It names a library that was not seen, which could define anything.
    links_unseen: bool,
    /// The other packages whose files may export what it lacks.
    related: OnceCell<BTreeSet<PackageId>>,
    /// The suspects of which there is another copy.
    doubled: OnceCell<Vec<usize>>,
    opens_requirement: OnceCell<bool>,
    /// By position, the name that the file asks for: a preloaded copy was loaded under its path.
    names: BTreeMap<usize, &'a str>,
}

impl<'a> Search<'a> {
    fn new(
        file: LoadedFile<'a>,
        rules: &'a dyn SystemRules,
        surroundings: &'a Surroundings,
    ) -> Search<'a> {
        let needed = file.content().needed();
        let linked = needed.iter().filter_map(|name| file.process.find(name));
        let linked = linked.filter(|&at| file.process.loaded[at].via != Via::System).collect();
        let links_unseen = needed.iter().any(|name| surroundings.unseen.contains(name));
        let mut names = BTreeMap::new();
        for name in needed {
            if let Some(position) = file.process.find(name) {
                names.entry(position).or_insert(name.as_str());
            }
        }
        let (dependencies, blamed, related, doubled, opens_requirement) = Default::default();
        Search {
            file,
            rules,
            surroundings,
            linked,
            dependencies,
            blamed,
            links_unseen,
            related,
            doubled,
            opens_requirement,
            names,
        }
    }

    /// The libraries that may be blamed for a reference which names none.
    fn suspects(&self) -> &[usize] {
        if self.links_unseen { &[] } else { &self.linked }
    }

    /// The package of a loaded library, if that is not the file's own.
    fn other_package(&self, position: usize) -> Option<PackageId> {
        let package = self.file.load.package_of(self.file.loaded(position));
        package.filter(|&package| Some(package) != self.file.package())
    }

    /// Another package as a whole, as all its libraries change together; or else the one file.
    fn provider(&self, position: usize) -> String {
        match self.other_package(position) {
            Some(package) => self.file.load.label(package),
            None => self.file.load.name(self.file.loaded(position)),
        }
    }

    fn explain(&self, import: &Import<'_>, overload: Option<&Overload<'_>>) -> Explained {
        let mut symbol = Symbol {
            version: import.version.map(str::to_owned),
            library: import.library.map(str::to_owned),
            ..Symbol::named(import.name)
        };
        let (problem, mut doubt) = self.cause(import, overload, &mut symbol);
        if doubt.is_none() && problem != Problem::UncheckedSymbol {
            doubt = self.rules.doubt_of_undefined(self.file);
        }
        Explained { problem, doubt, symbol }
    }

    /// Tries the causes from the surest to the vaguest.
    fn cause(
        &self,
        import: &Import<'_>,
        overload: Option<&Overload<'_>>,
        symbol: &mut Symbol,
    ) -> (Problem, Option<Doubt>) {
        let (file, load) = (self.file, self.file.load);
        // The absence of other libraries does not excuse a reference that is tied to one.
        let library = if load.behavior.heeds_named_library { import.library } else { None };
        let named = library.and_then(|name| file.process.find(name));
        if library.is_some() && named.is_none() {
            return (Problem::UncheckedSymbol, None);
        }
        if let Some(shadow) = self.shadow(import, named) {
            return (Problem::SymbolShadowed { shadow }, None);
        }
        let is_uncertain = named.is_none() && !self.surroundings.unseen.is_empty();
        let is_of_system = named.is_none_or(|at| load.package_of(file.loaded(at)).is_none());
        let unseen = is_uncertain.then_some(&self.surroundings.doubt);
        if is_of_system && let Some(cause) = self.rules.system_cause(file, import, symbol, unseen) {
            return cause;
        }
        if let Some(overload) = overload {
            return (self.overloaded(import, overload, symbol), None);
        }
        if is_uncertain {
            return (Problem::UncheckedSymbol, None);
        }
        // A reference may name the interpreter as it does any library.
        if named == Some(0)
            && let Some(problem) = self
                .rules
                .lack_of_python(file, import)
                .or_else(|| python::symbols::undefined(file, import))
        {
            return (problem, None);
        }
        if let Some(position) = named {
            return (Problem::NotIn { provider: self.provider(position) }, None);
        }
        if let Some(found) = self.out_of_scope(import) {
            return found;
        }
        if let Some(problem) = python::symbols::undefined(file, import) {
            return (problem, None);
        }
        let family = family(import.name);
        let mut blamed = self.blamed.borrow_mut();
        let entry = blamed.entry(family.map(<[u8]>::to_vec));
        let problem = entry.or_insert_with(|| self.release_to_blame(family)).clone();
        let doubt = self.may_open_requirement().then_some(Doubt::FromRequirement(None));
        (problem.unwrap_or(Problem::NoProvider), doubt)
    }

    /// Python code that opens a file for all to see may be opening that of a requirement.
    fn may_open_requirement(&self) -> bool {
        let load = self.file.load;
        let Some(package) = self.file.root.package() else { return false };
        *self.opens_requirement.get_or_init(|| {
            load.installation.kind == Kind::Wheel
                && self.file.process.is_dlopen()
                && load.installation.package(package).code.preloads().global_symbols
                && !load.filesystem.absent_requirements(package, false).is_empty()
        })
    }

    /// A linked library lacks the symbol, while another copy under its name has it.
    fn shadow(&self, import: &Import<'_>, named: Option<usize>) -> Option<Shadow> {
        let file = self.file;
        let find = |position: usize, serves: &dyn Fn(&Object) -> bool| {
            shadow(file, position, self.names.get(&position)?, serves)
        };
        let doubled = || {
            let suspects = self.suspects().iter().copied();
            suspects.filter(|&position| find(position, &|_| true).is_some()).collect()
        };
        let suspects = named.as_ref().map(std::slice::from_ref);
        let suspects = suspects.unwrap_or_else(|| self.doubled.get_or_init(doubled));
        suspects.iter().find_map(|&position| find(position, &|copy| file.load.binds(import, copy)))
    }

    fn overloaded(&self, import: &Import, overload: &Overload, symbol: &mut Symbol) -> Problem {
        symbol.instead = Some(text::decode(overload.name).into_owned());
        symbol.library = Some(self.file.process.loaded[overload.provider].name.to_string());
        let provider = self.provider(overload.provider);
        match overload.other_abi {
            true => Problem::OtherCxxAbi { provider, wants_cxx11: uses_cxx11_abi(import.name) },
            false => Problem::OtherSignature { provider },
        }
    }

    /// Another file of the package, or of a requirement, exports it.
    fn out_of_scope(&self, import: &Import<'_>) -> Option<(Problem, Option<Doubt>)> {
        let (file, installation) = (self.file, self.file.load.installation);
        let package = file.root.package()?;
        let exporter_in = |package| {
            // A program's copy of a variable is no definition of it.
            let mut files = installation.exporters(package, import.name, import.hash);
            files.find(|&other| installation.file(other).path != file.object().path)
        };
        let is_plugin = file.exposure() == Exposure::Standalone;
        // A plugin takes symbols from the package that loads it, which is not among its requirements.
        let others = self.related.get_or_init(|| {
            let mut related = BTreeSet::from_iter(installation.requirements(package));
            if is_plugin {
                related.extend(installation.dependents(package));
            }
            related.retain(|&id| id != package && !installation.package(id).files.is_empty());
            related
        });
        let mut candidates = [package].into_iter().chain(others.iter().copied());
        let exporter = candidates.find_map(exporter_in)?;

        let goes_global = |package| installation.package(package).code.preloads().global_symbols;
        let preloader = if is_plugin {
            Some(Preloader::Host)
        } else {
            let by_hand =
                file.process.is_dlopen() && (goes_global(package) || goes_global(exporter.package));
            by_hand.then_some(Preloader::PythonCode)
        };
        let exporter = file.load.provider(&file.load.filesystem.file(exporter));
        Some((Problem::OutOfScope { exporter }, preloader.map(Doubt::LoadedFirst)))
    }

    /// A library from elsewhere is blamed if it exports other names of the same family.
    fn release_to_blame(&self, family: Option<&[u8]>) -> Option<Problem> {
        let file = self.file;
        let related = self.surroundings.exporters_of(file, family).iter().copied();
        for position in related.clone().filter(|position| self.names.contains_key(position)) {
            if self.other_package(position).is_some() {
                return Some(Problem::NotIn { provider: self.provider(position) });
            }
            if self.is_bundled_copy(position) {
                return Some(Problem::OldBundledCopy { provider: self.provider(position) });
            }
        }
        // An underlinked file gets a compiler's runtime through the libraries that it does link.
        let mut later = related.filter(|&position| position > file.position);
        if let Some(position) = later.find(|&position| self.is_bundled_copy(position)) {
            return Some(Problem::OldBundledCopy { provider: self.provider(position) });
        }
        let packages = self.dependencies.get_or_init(|| {
            let packages = self.linked.iter().filter_map(|&position| self.other_package(position));
            Vec::from_iter(BTreeSet::from_iter(packages.map(|package| file.load.label(package))))
        });
        // A program may live on without a function, which `NoProvider` allows for.
        (file.process.is_dlopen() && !packages.is_empty())
            .then(|| Problem::NotInDependencies { packages: packages.clone() })
    }

    /// Whether a repair tool put a library into the file's own package.
    fn is_bundled_copy(&self, position: usize) -> bool {
        let (name, package) = (
            &*self.file.process.loaded[position].name,
            self.file.load.package_of(self.file.loaded(position)),
        );
        package.is_some() && package == self.file.package() && text::without_hash(name) != name
    }
}
