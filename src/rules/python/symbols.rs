//! Python's own symbols: whether each admitted CPython exports them, and the stable ABI.

use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Subject, Symbol, Systems};
use crate::install::{Installation, Interpreter, Kind, ModuleName, Promise};
use crate::load::{Load, LoadedFile};
use crate::loader::is_python_name;
use crate::platform::{Cpython, Release};
use crate::rules::system::SystemRules;
use crate::system::database::python::{self, Presence, Pypy};
use crate::system::target::{KNOWN_CPYTHONS, Target};
use crate::text;

/// The loader model lets any CPython's symbol bind; here each admitted build is asked.
pub fn check(load: &Load<'_>, rules: &dyn SystemRules) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if !matches!(load.python, Interpreter::Described) {
        return found;
    }
    if described_pypy(load).is_some_and(Pypy::is_measured) {
        return found;
    }
    let unknown = load.installation.pythons.unknown();
    // The standard library's modules were built with the interpreter that they lie beside.
    let is_standard = |file: &LoadedFile<'_>| {
        load.installation.kind == Kind::Environment
            && text::parent(&file.object().path).ends_with("/lib-dynload")
    };
    let opened = load.loaded_files().into_iter().filter(|file| file.process.is_dlopen());
    for file in opened.filter(|file| !is_standard(file)) {
        let imports: Vec<Import> = file
            .content()
            .imports()
            .filter(|import| is_python_name(import.name) && !import.flags.weak)
            .collect();
        if !imports.is_empty()
            && let Some(name) = unknown.clone()
        {
            let wheel =
                if load.installation.kind == Kind::Wheel { file.root.package() } else { None };
            found.push(Diagnostic::new(Problem::UnknownPython { name }).of_package(wheel));
        }
        let builds = Builds::loading(file);
        for import in &imports {
            let diagnostic = match obsolete(load.installation, import) {
                Some(problem) => Some(file.has(problem)),
                None if unknown.is_some() || !is_pythons(load.target, import) => None,
                None if let Some(problem) = rules.lack_of_python(file, import) => {
                    Some(file.has(problem))
                }
                None if builds.promise == Promise::StableAbi => {
                    builds.stable_abi(load.target, import).map(|problem| file.has(problem))
                }
                None => builds.exports(file, import),
            };
            if let Some(diagnostic) = diagnostic
                && !is_bundled(file, import)
            {
                let subject = subject(load.target, &diagnostic.problem, import);
                let doubt = match (&diagnostic.problem, &diagnostic.doubt) {
                    (Problem::NotInPython { .. } | Problem::ExtraUnderscore, None) => {
                        rules.doubt_of_undefined(file)
                    }
                    (_, doubt) => doubt.clone(),
                };
                found.push(diagnostic.about(subject).doubted(doubt));
            }
        }
    }
    found
}

/// The PyPy that the input is for, where no real interpreter is at hand.
pub fn described_pypy(load: &Load<'_>) -> Option<Pypy> {
    match (&load.installation.pythons.promise, load.python) {
        (Promise::Other(name), Interpreter::Described) => Pypy::named(name),
        _ => None,
    }
}

fn is_pythons(target: &Target, import: &Import<'_>) -> bool {
    KNOWN_CPYTHONS
        .iter()
        .rev()
        .any(|&known| target.system().python_exports(known, import) != Presence::Never)
}

/// Whether a library other than the interpreter defines it.
pub fn is_bundled(file: LoadedFile<'_>, import: &Import<'_>) -> bool {
    let mut libraries =
        file.process.loaded.iter().filter(|loaded| {
            loaded.parent.is_some() && loaded.object.content().symbols().is_some()
        });
    libraries.any(|loaded| file.load.binds(import, &loaded.object))
}

fn subject(target: &Target, problem: &Problem, import: &Import<'_>) -> Subject {
    let since = match problem {
        Problem::StableSinceLater { .. } => python::stable_abi_since(&text::decode(import.name)),
        Problem::ExtraUnderscore => None,
        _ => first_export(target, import),
    };
    let since = since.map(|version| format!("Python {version}"));
    Subject::Symbol(Symbol { since, ..Symbol::named(import.name) })
}

/// Symbols that only some builds of old Pythons had.
fn obsolete(installation: &Installation, import: &Import<'_>) -> Option<Problem> {
    match Problem::of_obsolete_symbol(&text::decode(import.name))? {
        Problem::Fpectl if installation.kind != Kind::Wheel => None,
        // Without an ABI tag, wide builds are the rule on Linux.
        Problem::Unicode { narrow }
            if narrow == installation.pythons.narrow_unicode.unwrap_or(false) =>
        {
            None
        }
        problem => Some(problem),
    }
}

/// The builds of Python that load a file.
pub struct Builds {
    pub admitted: Vec<Cpython>,
    pub promise: Promise,
}

impl Builds {
    /// The one that its root's suffix names, or all admitted ones.
    pub fn loading(file: LoadedFile<'_>) -> Builds {
        let installation = file.load.installation;
        let module = file.root.file.and_then(|id| ModuleName::of(installation.file(id)));
        let pythons = &installation.pythons;
        match module.and_then(|module| module.suffix.python()) {
            Some(python) if pythons.promise != Promise::StableAbi => {
                Builds { admitted: vec![python], promise: Promise::Exact }
            }
            _ => Builds { admitted: pythons.admitted.clone(), promise: pythons.promise.clone() },
        }
    }

    fn exports(&self, file: LoadedFile<'_>, import: &Import<'_>) -> Option<Diagnostic> {
        let target = file.load.target;
        let each_is_promised = self.promise == Promise::Exact;
        let lacking = with_presence(target, import, &self.admitted, Presence::Never);
        let Some(&last) = lacking.last() else {
            let varies =
                !with_presence(target, import, &self.admitted, Presence::SomeReleases).is_empty();
            return (each_is_promised && varies).then(|| file.has(Problem::InSomePatchReleases));
        };
        // A private name of a later version may be backported in a patch release.
        let is_later = |python: &Cpython| {
            python.version > last.version && python.free_threaded == last.free_threaded
        };
        let may_arrive = import.name.starts_with(b"_")
            && with_presence(target, import, &KNOWN_CPYTHONS, Presence::Always)
                .iter()
                .any(is_later);
        let is_certain = !may_arrive && (each_is_promised || lacking.len() == self.admitted.len());
        let doubt = (!is_certain).then_some(Doubt::OnlySome(Systems::Pythons));
        Some(file.has(Problem::NotInPython { pythons: lacking }).doubted(doubt))
    }

    fn stable_abi(&self, target: &Target, import: &Import<'_>) -> Option<Problem> {
        let promised = self.admitted.first()?.version;
        let lacking = with_presence(target, import, &self.admitted, Presence::Never);
        match python::stable_abi_since(&text::decode(import.name)) {
            Some(since) if since > promised => Some(Problem::StableSinceLater { promised }),
            Some(_) if lacking.is_empty() => None,
            Some(_) => Some(Problem::NotInPython { pythons: lacking }),
            None if lacking.is_empty() => Some(Problem::ExportedButNotStable),
            None => Some(Problem::NotStable { lacking }),
        }
    }
}

fn with_presence(
    target: &Target,
    import: &Import<'_>,
    admitted: &[Cpython],
    wanted: Presence,
) -> Vec<Cpython> {
    let known = admitted.iter().copied().filter(|python| KNOWN_CPYTHONS.contains(python));
    known.filter(|&python| target.system().python_exports(python, import) == wanted).collect()
}

/// The version that added a symbol, if the database sees it being added.
fn first_export(target: &Target, import: &Import<'_>) -> Option<Release> {
    let has_it =
        |python: &&Cpython| target.system().python_exports(**python, import) != Presence::Never;
    KNOWN_CPYTHONS
        .iter()
        .find(has_it)
        .filter(|first| Some(*first) != KNOWN_CPYTHONS.first())
        .map(|first| first.version)
}

/// The cause of an undefined symbol that is spelled like one of Python's.
pub fn undefined(file: LoadedFile<'_>, import: &Import<'_>) -> Option<Problem> {
    if !is_python_name(import.name) || !file.process.is_dlopen() {
        return None;
    }
    let Builds { admitted, promise } = Builds::loading(file);
    let is_private = import.name.starts_with(b"_Py");
    if !matches!(file.load.python, Interpreter::Described) {
        let is_known = is_private || is_pythons(file.load.target, import);
        return is_known.then_some(Problem::NotInPython { pythons: admitted });
    }
    let is_measured =
        promise != Promise::Any && admitted.iter().any(|python| KNOWN_CPYTHONS.contains(python));
    Some(match promise {
        Promise::StableAbi if is_private => Problem::NotStable { lacking: admitted },
        _ if is_private || !is_measured => Problem::UnknownPrivate,
        _ => Problem::NotInPython { pythons: admitted },
    })
}
