//! Python's own symbols: whether each admitted CPython exports them, and the stable ABI.

use super::{Run, Site};
use crate::binary::elf::Import;
use crate::diagnostic::{
    Diagnostic, Problem, PythonProblem, Severity, Subject, Symbol, SymbolProblem, Unverified,
};
use crate::install::{Interpreter, Kind, ModuleName, Promise};
use crate::loader::is_python_name;
use crate::platform::Cpython;
use crate::system::database::python::{
    Presence, {self},
};
use crate::system::target::{KNOWN_CPYTHONS, any_cpython_has};
use crate::text;

/// The loader model lets any CPython's symbol bind; here each admitted build is asked.
pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let installation = run.installation;
    let mut found = Vec::new();
    if !matches!(run.python, Interpreter::Described) {
        return found;
    }
    let unknown = installation.pythons.unknown();
    for site in run.reached().into_iter().filter(|site| site.process.root > 0) {
        let imports = site.object().elf().into_iter().flat_map(|elf| elf.symbols.imports());
        let imports: Vec<Import> =
            imports.filter(|import| is_python_name(import.name) && !import.flags.weak).collect();
        if let Some(name) = unknown.clone().filter(|_| !imports.is_empty()) {
            let note = Diagnostic::new(Severity::Note, Unverified::UnknownPython(name));
            found.push(Diagnostic {
                package: site.root.package().filter(|_| installation.kind == Kind::Wheel),
                ..note
            });
        }
        let (admitted, promise) = builds(run, site);
        let is_bundled = |import: &Import| {
            site.process.loaded[1..]
                .iter()
                .any(|loaded| loaded.object.satisfies(import, run.target.libc))
        };
        for import in imports {
            let name = text::decode(import.name);
            let verdict = obsolete(run, &name).or_else(|| match promise {
                _ if unknown.is_some() || !any_cpython_has(import.name, import.hash) => None,
                Promise::StableAbi => stable_abi(&import, &name, &admitted),
                _ => exported(&import, &admitted, promise == Promise::Exact),
            });
            let Some((severity, problem)) = verdict.filter(|_| !is_bundled(&import)) else {
                continue;
            };
            let since = match problem {
                Problem::Python(PythonProblem::StableSinceLater(_)) => {
                    python::stable_abi_since(&name)
                }
                _ => first_export(&import),
            };
            let since = since.map(|version| format!("Python {version}"));
            let symbol =
                Subject::Symbol(Symbol { name: name.into_owned(), since, ..Symbol::default() });
            found
                .extend(run.at(site, severity, problem).map(|diagnostic| diagnostic.about(symbol)));
        }
    }
    found
}

/// The builds that load a file: the one that its root's suffix names, or all admitted ones.
fn builds(run: &Run<'_>, site: Site<'_>) -> (Vec<Cpython>, Promise) {
    let module = site.root.file.and_then(|id| ModuleName::of(run.installation.file(id)));
    match module.and_then(|module| module.suffix.python()) {
        Some(python) if run.installation.pythons.promise != Promise::StableAbi => {
            (vec![python], Promise::Exact)
        }
        _ => (run.installation.pythons.admitted.clone(), run.installation.pythons.promise.clone()),
    }
}

/// Symbols that only some builds of old Pythons had.
fn obsolete(run: &Run<'_>, name: &str) -> Option<(Severity, Problem)> {
    let narrow = match name {
        "PyFPE_jbuf" if run.installation.kind == Kind::Wheel => {
            return Some((Severity::Error, SymbolProblem::Fpectl.into()));
        }
        _ if name.contains("PyUnicodeUCS2_") => true,
        _ if name.contains("PyUnicodeUCS4_") => false,
        _ => return None,
    };
    // Without an ABI tag, wide builds are the rule on Linux.
    let promised = run.installation.pythons.narrow_unicode.unwrap_or(false);
    (promised != narrow).then(|| (Severity::Error, PythonProblem::Unicode { narrow }.into()))
}

fn with_presence(import: &Import<'_>, admitted: &[Cpython], wanted: Presence) -> Vec<Cpython> {
    let known = admitted.iter().copied().filter(|python| KNOWN_CPYTHONS.contains(python));
    known.filter(|&python| python::presence(python, import.name, import.hash) == wanted).collect()
}

/// The version that added a symbol, if the database sees it being added.
fn first_export(import: &Import<'_>) -> Option<crate::platform::Release> {
    let has_it =
        |python: &&Cpython| python::presence(**python, import.name, import.hash) != Presence::Never;
    KNOWN_CPYTHONS
        .iter()
        .find(has_it)
        .filter(|first| Some(*first) != KNOWN_CPYTHONS.first())
        .map(|first| first.version)
}

fn exported(
    import: &Import<'_>,
    admitted: &[Cpython],
    each_is_promised: bool,
) -> Option<(Severity, Problem)> {
    let lacking = with_presence(import, admitted, Presence::Never);
    let Some(&last) = lacking.last() else {
        let varies =
            each_is_promised && !with_presence(import, admitted, Presence::SomeReleases).is_empty();
        return varies.then(|| (Severity::Warning, PythonProblem::OnlySomeReleases.into()));
    };
    // A private name of a later version may be backported in a patch release.
    let later = |python: &Cpython| {
        python.version > last.version && python.free_threaded == last.free_threaded
    };
    let may_arrive = import.name.starts_with(b"_")
        && with_presence(import, &KNOWN_CPYTHONS, Presence::Always).iter().any(later);
    let is_certain = !may_arrive && (each_is_promised || lacking.len() == admitted.len());
    Some((
        if is_certain { Severity::Error } else { Severity::Warning },
        PythonProblem::Lacks(lacking).into(),
    ))
}

fn stable_abi(
    import: &Import<'_>,
    name: &str,
    admitted: &[Cpython],
) -> Option<(Severity, Problem)> {
    let oldest = admitted.first()?.version;
    let lacking = with_presence(import, admitted, Presence::Never);
    match python::stable_abi_since(name) {
        Some(since) if since > oldest => {
            Some((Severity::Error, PythonProblem::StableSinceLater(oldest).into()))
        }
        Some(_) if lacking.is_empty() => None,
        Some(_) => Some((Severity::Error, PythonProblem::Lacks(lacking).into())),
        None if lacking.is_empty() => {
            Some((Severity::Warning, PythonProblem::NotStable { lacking }.into()))
        }
        None => Some((Severity::Error, PythonProblem::NotStable { lacking }.into())),
    }
}

/// The cause of an undefined symbol that is spelled like one of Python's.
pub(super) fn undefined(
    run: &Run<'_>,
    site: Site<'_>,
    import: &Import<'_>,
) -> Option<(Severity, Problem)> {
    if !is_python_name(import.name) || site.process.root == 0 {
        return None;
    }
    let (admitted, promise) = builds(run, site);
    let is_real = !matches!(run.python, Interpreter::Described);
    let is_measured =
        promise != Promise::Any && admitted.iter().any(|python| KNOWN_CPYTHONS.contains(python));
    if is_real {
        let is_pythons =
            import.name.starts_with(b"_Py") || any_cpython_has(import.name, import.hash);
        return is_pythons.then(|| (Severity::Error, PythonProblem::Lacks(admitted).into()));
    }
    match promise {
        Promise::StableAbi if import.name.starts_with(b"_Py") => {
            Some((Severity::Error, PythonProblem::NotStable { lacking: admitted }.into()))
        }
        _ if import.name.starts_with(b"_Py") || !is_measured => {
            Some((Severity::Warning, PythonProblem::UnknownPrivate.into()))
        }
        _ => Some((Severity::Error, PythonProblem::Lacks(admitted).into())),
    }
}
