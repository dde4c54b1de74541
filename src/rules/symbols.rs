//! Symbols that nothing in scope defines, and the likeliest cause of each.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::overloads::{
    Twin, {self},
};
use super::{Root, RootKind, Run, Site, python, suppliers, versions};
use crate::binary::elf::Import;
use crate::diagnostic::symbol::{is_cxx, uses_cxx11_abi};
use crate::diagnostic::{
    Diagnostic, Problem, Reference, Severity, Subject, Symbol, SymbolProblem, Unverified,
};
use crate::loader::{Fault, Files, Object, Process, Via};
use crate::platform::Libc;
use crate::system::database;
use crate::text;

type Verdict = (Severity, Problem, Symbol);

/// A file, a kind of root, the imports that failed and the libraries that were not seen.
type Case = (usize, RootKind, Vec<usize>, Vec<String>);

pub(super) struct Judge<'a> {
    run: &'a Run<'a>,
    least: Severity,
    /// A shared library fails the same way under many roots. Only errors need listing again,
    /// for the sake of the imports that they break.
    errors: FxHashMap<Case, Vec<Verdict>>,
}

impl<'a> Judge<'a> {
    pub fn new(run: &'a Run<'a>, least: Severity) -> Judge<'a> {
        Judge { run, least, errors: FxHashMap::default() }
    }

    pub fn undefined(&mut self, root: &Root, process: &Process) -> Vec<Diagnostic> {
        let mut by_object: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for failure in &process.failures {
            if let Fault::Undefined { import } = failure.fault {
                by_object.entry(failure.object).or_default().push(import);
            }
        }
        let mut found = Vec::new();
        for (object, positions) in by_object {
            let site = Site { root, process, object };
            let Some(template) = self.run.at(site, Severity::Note, Unverified::Symbols) else {
                continue;
            };
            let case =
                (site.object().id, root.kind, positions, unseen_libraries(self.run, process));
            let verdicts = self.errors.get(&case).cloned().unwrap_or_else(|| {
                let verdicts = File::new(self.run, site, &case.3).judge(&case.2);
                let errors = verdicts.iter().filter(|verdict| verdict.0 == Severity::Error);
                self.errors.insert(case.clone(), errors.cloned().collect());
                verdicts
            });
            for (severity, problem, symbol) in
                verdicts.into_iter().filter(|verdict| verdict.0 >= self.least)
            {
                found.push(
                    Diagnostic { severity, problem, ..template.clone() }
                        .about(Subject::Symbol(symbol)),
                );
            }
        }
        found
    }
}

/// The libraries of a closure whose exports could not be looked at.
fn unseen_libraries(run: &Run<'_>, process: &Process) -> Vec<String> {
    let of_interpreter = run.interpreter.absent_libraries().filter(|_| process.root > 0);
    let absent = process.absent_libraries().chain(of_interpreter);
    let mut names: Vec<String> = absent.map(str::to_owned).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// One file with undefined symbols.
struct File<'a> {
    run: &'a Run<'a>,
    site: Site<'a>,
    unseen: &'a [String],
    /// The libraries that it names itself, other than the system's.
    linked: Vec<usize>,
    /// It names a library that was not seen, which could define anything.
    links_unseen: bool,
}

impl<'a> File<'a> {
    fn new(run: &'a Run<'a>, site: Site<'a>, unseen: &'a [String]) -> File<'a> {
        let needed = site.object().needed();
        let linked = needed.iter().filter_map(|name| site.process.find(name));
        let linked = linked.filter(|&at| site.process.loaded[at].via != Via::System).collect();
        let links_unseen = needed.iter().any(|name| unseen.iter().any(|unseen| unseen == name));
        File { run, site, unseen, linked, links_unseen }
    }

    fn loaded(&self, at: usize) -> &'a Object {
        &self.site.process.loaded[at].object
    }

    /// Another package as a whole, as all its libraries change together; or else the one file.
    fn supplier(&self, at: usize) -> String {
        let package = |object| self.run.owner(object).map(|id| id.package);
        match package(self.loaded(at)).filter(|&other| Some(other) != package(self.site.object())) {
            Some(other) => self.run.installation.packages[other].metadata.label(),
            None => self.run.name(self.loaded(at)),
        }
    }

    fn judge(&self, positions: &[usize]) -> Vec<Verdict> {
        let Some(elf) = self.site.object().elf() else { return Vec::new() };
        let imports = positions.iter().map(|&position| elf.symbols.import(position));
        let imports: Vec<Import> =
            imports.filter(|import| !self.version_is_missing(import)).collect();
        let names: Vec<&[u8]> = imports.iter().map(|import| import.name).collect();
        let overloads = overloads::find(
            self.site.process,
            if self.links_unseen { &[] } else { &self.linked },
            &names,
        );
        // glibc binds a program's calls when they are first made.
        let binds_lazily = self.site.process.root == 0
            && !elf.dynamic.bind_now
            && self.run.target.libc == Libc::Glibc;
        let judge = |import: &Import| {
            let (severity, problem, symbol) = self.cause(import, overloads.get(import.name));
            match problem {
                Problem::Symbol(SymbolProblem::NoProvider { .. })
                    if binds_lazily && import.flags.call_only =>
                {
                    (Severity::Warning, SymbolProblem::NoProvider { lazy: true }.into(), symbol)
                }
                problem => (severity, problem, symbol),
            }
        };
        let mut verdicts: Vec<Verdict> = imports.iter().map(judge).collect();
        self.excuse_runtime_of_layer(&mut verdicts);
        verdicts
    }

    /// A library that takes symbols from siblings which it does not link is one layer of several,
    /// put together by the final program. That program also picks the OpenMP or MPI runtime.
    fn excuse_runtime_of_layer(&self, verdicts: &mut [Verdict]) {
        let from_sibling = |verdict: &Verdict| {
            matches!(verdict.1, Problem::Symbol(SymbolProblem::OutOfScope { .. }))
        };
        if self.site.root.kind == RootKind::Library && verdicts.iter().any(from_sibling) {
            let errors = verdicts.iter_mut().filter(|verdict| verdict.0 == Severity::Error);
            for verdict in errors.filter(|verdict| suppliers::is_pluggable(&verdict.2.name)) {
                (verdict.0, verdict.1) = (Severity::Warning, Unverified::LeftToProgram.into());
            }
        }
    }

    /// Then the version is the finding, and lists its symbols.
    fn version_is_missing(&self, import: &Import<'_>) -> bool {
        import.version.is_some()
            && self.site.process.failures.iter().take_while(|failure| !matches!(failure.fault, Fault::Undefined { .. })).any(|failure| {
                matches!(&failure.fault, Fault::MissingVersion { need, .. } if failure.object == self.site.object
                    && import.asks_for(need))
            })
    }

    fn cause(&self, import: &Import<'_>, twin: Option<&Twin<'_>>) -> Verdict {
        let mut symbol = Symbol {
            name: text::decode(import.name).into_owned(),
            version: import.version.map(str::to_owned),
            library: import.library.map(str::to_owned),
            ..Symbol::default()
        };
        // A version ties a symbol to one library, so other libraries' absence does not excuse it.
        let library = import.library.filter(|_| self.run.target.libc == Libc::Glibc);
        let named = library.and_then(|name| self.site.process.find(name));
        let uncertain = named.is_none() && !self.unseen.is_empty();
        let from_system = named.is_none_or(|at| self.run.owner(self.loaded(at)).is_none());
        let (severity, problem) = if library.is_some() && named.is_none() {
            (Severity::Note, Unverified::Symbols.into())
        } else if let Some(shadow) = self.shadow(import, named) {
            (Severity::Error, SymbolProblem::Shadowed(shadow).into())
        } else if let Some(found) =
            from_system.then(|| self.known_elsewhere(import, &mut symbol, uncertain)).flatten()
        {
            found
        } else if let Some(twin) = twin {
            symbol.instead = Some(text::decode(twin.name).into_owned());
            symbol.library = Some(self.site.process.loaded[twin.provider].name.to_string());
            let provider = self.supplier(twin.provider);
            let problem = match twin.other_abi {
                true => SymbolProblem::OtherCxxAbi {
                    provider,
                    wants_cxx11: uses_cxx11_abi(import.name),
                },
                false => SymbolProblem::OtherSignature { provider },
            };
            (Severity::Error, problem.into())
        } else if uncertain {
            (Severity::Note, Unverified::Symbols.into())
        } else if let Some(at) = named {
            (Severity::Error, SymbolProblem::NotIn { provider: self.supplier(at) }.into())
        } else {
            let unlinked = || {
                self.out_of_scope(import).or_else(|| python::undefined(self.run, self.site, import))
            };
            unlinked().unwrap_or_else(|| (Severity::Error, self.unprovided(import).into()))
        };
        (severity, problem, symbol)
    }

    /// A linked library lacks the symbol, while another copy under its name has it.
    fn shadow(
        &self,
        import: &Import<'_>,
        named: Option<usize>,
    ) -> Option<crate::diagnostic::Shadow> {
        let serves = |copy: &Object| copy.satisfies(import, self.run.target.libc);
        let suspects = if self.links_unseen {
            named.as_slice()
        } else {
            named.as_ref().map_or(&self.linked[..], std::slice::from_ref)
        };
        // By the name that this file asks for: a preloaded copy was loaded under its path.
        let needed = self.site.object().needed();
        suspects.iter().find_map(|&at| {
            let name = needed.iter().find(|name| self.site.process.find(name) == Some(at))?;
            versions::shadow(self.run, self.site, at, name, serves)
        })
    }

    /// The database knows the symbol from some system library.
    fn known_elsewhere(
        &self,
        import: &Import<'_>,
        symbol: &mut Symbol,
        uncertain: bool,
    ) -> Option<(Severity, Problem)> {
        let (target, process) = (self.run.target, self.site.process);
        let origins = database::origins(target.arch, &symbol.name);
        let usable = || {
            origins
                .iter()
                .filter(|origin| origin.libc == target.libc || is_compiler_runtime(origin.library))
        };
        let has_it = |origin: &&database::Origin| {
            self.run
                .filesystem
                .system(origin.library)
                .iter()
                .any(|(library, _)| library.satisfies(import, target.libc))
        };
        let unlinked =
            usable().filter(|origin| process.find(origin.library).is_none()).find(has_it);
        let in_scope = usable().find(|origin| process.find(origin.library).is_some());
        let origin = unlinked.or(in_scope).or(usable().next()).or(origins.first())?;
        let hidden_here = process.loaded.iter().any(|loaded| {
            loaded.object.any_definition(import.name, import.hash, |found| found.hidden)
        });
        let problem = match process.find(origin.library) {
            _ if usable().next().is_none() && target.libc == Libc::Musl => SymbolProblem::GlibcOnly,
            _ if usable().next().is_none() => return None,
            _ if hidden_here && import.version.is_none() && unlinked.is_none() => {
                SymbolProblem::Withdrawn
            }
            None if uncertain => return None,
            None => SymbolProblem::NotLinked { library: origin.library.to_owned() },
            Some(at) => {
                let cxx = origin.library.starts_with("libstdc++");
                let ceiling =
                    versions::newest_of_family(self.loaded(at), "GLIBCXX_3").filter(|_| cxx);
                let ceiling =
                    ceiling.unwrap_or_else(|| format!("{} {}", target.libc, target.release));
                let unless = if uncertain { self.unseen.to_vec() } else { Vec::new() };
                let reference = match import.version {
                    _ if origin.libc == Libc::Musl => Reference::ToMusl,
                    Some(_) => Reference::Versioned,
                    None => Reference::Unversioned,
                };
                SymbolProblem::TooNew { cxx, reference, ceiling, unless }
            }
        };
        symbol.library = Some(origin.library.to_owned());
        symbol.first_version = origin.version.map(str::to_owned);
        symbol.since = origin.since.clone();
        Some((if uncertain { Severity::Warning } else { Severity::Error }, problem.into()))
    }

    /// Another file of the package, or of a requirement, exports it.
    fn out_of_scope(&self, import: &Import<'_>) -> Option<(Severity, Problem)> {
        let (installation, package) = (self.run.installation, self.site.root.package()?);
        let exports = |package| {
            // A program's copy of a variable is no definition of it.
            let mut files = installation
                .files_of(package)
                .filter(|(_, file)| file.path != self.site.object().path);
            files.find(|(_, file)| {
                file.elf().is_some_and(|elf| {
                    elf.symbols.definitions(import.name, import.hash).next().is_some()
                })
            })
        };
        let others = (0..installation.packages.len())
            .filter(|&other| other != package && !installation.packages[other].files.is_empty());
        let is_standalone = !self.site.root.kind.is_essential();
        // A plugin takes symbols from the package that loads it, which is not among its requirements.
        let related = |&other: &usize| {
            installation.requires(package, other)
                || (is_standalone && installation.requires(other, package))
        };
        let (id, _) = exports(package).or_else(|| others.filter(related).find_map(exports))?;
        let goes_global =
            |package: usize| installation.packages[package].code.preloads().global_symbols;
        let preloaded = is_standalone
            || (self.site.process.root > 0 && (goes_global(package) || goes_global(id.package)));
        let severity = match (is_standalone, preloaded) {
            (true, _) => Severity::Note,
            (false, true) => Severity::Warning,
            (false, false) => Severity::Error,
        };
        let exporter = self.run.provider(&self.run.filesystem.file(id));
        Some((severity, SymbolProblem::OutOfScope { exporter, preloaded }.into()))
    }

    /// Blames a library from elsewhere, if it exports other names of the same family.
    fn unprovided(&self, import: &Import<'_>) -> SymbolProblem {
        let package = |object| self.run.owner(object).map(|id| id.package);
        let is_related = |&&at: &&usize| {
            let exports = |family| {
                self.loaded(at)
                    .elf()
                    .is_some_and(|elf| elf.symbols.exports(family).next().is_some())
            };
            family(import.name).is_some_and(exports)
        };
        let blame = |&at: &usize| {
            let (name, provider) = (&self.site.process.loaded[at].name, self.supplier(at));
            match package(self.loaded(at))? {
                other if Some(other) != package(self.site.object()) => {
                    Some(SymbolProblem::NotIn { provider })
                }
                _ => (text::without_hash(name) != **name)
                    .then_some(SymbolProblem::OldBundledCopy { provider }),
            }
        };
        // An underlinked file gets a compiler's runtime through the libraries that it does link.
        let indirect = || {
            let closure: Vec<usize> =
                (self.site.object + 1..self.site.process.loaded.len()).collect();
            let mut blamed = closure.iter().filter(is_related).filter_map(blame);
            blamed.find(|problem| matches!(problem, SymbolProblem::OldBundledCopy { .. }))
        };
        self.linked.iter().filter(is_related).find_map(blame).or_else(indirect).unwrap_or_else(
            || {
                let own = package(self.site.object());
                let is_neighbour = |&&at: &&usize| {
                    package(self.loaded(at)).is_some_and(|other| Some(other) != own)
                };
                let neighbours: BTreeSet<String> =
                    self.linked.iter().filter(is_neighbour).map(|&at| self.supplier(at)).collect();
                // A program may live on without a function, which `NoProvider` allows for.
                match neighbours.is_empty() || self.site.process.root == 0 {
                    true => SymbolProblem::NoProvider { lazy: false },
                    false => SymbolProblem::NotInNeighbours(neighbours.into_iter().collect()),
                }
            },
        )
    }
}

/// musl systems take these from GCC too, though their policy makes wheels bundle them.
fn is_compiler_runtime(library: &str) -> bool {
    ["libstdc++", "libgcc_s", "libatomic"].iter().any(|name| library.starts_with(name))
}

/// The start of a name that the rest of its library shares: a namespace, or a C prefix.
fn family(name: &[u8]) -> Option<&[u8]> {
    let prefix = || Some(name.iter().skip(2).position(|&byte| byte == b'_')? + 3);
    name.get(..if is_cxx(name) { 6 } else { prefix()? })
}
