//! Finding a DLL by its name. There is no search path in a file, and PATH is not searched.

use std::sync::Arc;

use super::Loader;
use crate::loader::{Body, Fault, Misfit, Object, Process, Refusal, Via};
use crate::system::windows::{self, PythonDll};

impl Loader<'_> {
    pub(super) fn search(
        &self,
        process: &Process,
        requester: usize,
        name: &str,
    ) -> Result<(Arc<Object>, Via), Fault> {
        let folded = name.to_ascii_lowercase();
        let interpreter = &process.loaded[0].object;
        // Whether that is the DLL of each admitted Python is a rule of its own.
        if matches!(interpreter.body, Body::Python { .. }) && PythonDll::parse(&folded).is_some() {
            return Ok((interpreter.clone(), Via::System));
        }
        let in_system = self.in_system(&folded).map(|object| (object, Via::System));
        // Python has its C runtime loaded before any import.
        let comes_first = windows::api_set(&folded).is_some()
            || windows::is_known_dll(&folded)
            || (process.is_dlopen() && folded == "vcruntime140.dll");
        if let Some(found) = in_system.clone().filter(|_| comes_first) {
            return Ok(found);
        }

        let usual = self.search_files(process, requester, name, in_system);
        // A DLL that is loaded already answers to its name, wherever it lies.
        let path = self.preloaded.get(&folded).filter(|_| process.is_dlopen());
        match (path.and_then(|path| self.files.open(path)), &usual) {
            (Some(loaded), Ok((found, _))) if loaded.id == found.id => usual,
            (Some(loaded), _) if matches!(loaded.body, Body::File(_)) => Ok((loaded, Via::Assumed)),
            _ => usual,
        }
    }

    fn search_files(
        &self,
        process: &Process,
        requester: usize,
        name: &str,
        in_system: Option<(Arc<Object>, Via)>,
    ) -> Result<(Arc<Object>, Via), Fault> {
        let mut skipped = None;
        let paths = self.directories(process).map(|directory| format!("{directory}/{name}"));
        for file in paths.filter_map(|path| self.files.open(&path)) {
            match self.refusal(&file) {
                None => return Ok((file, Via::SearchPath)),
                Some(Refusal::Misfit(misfit)) => skipped = skipped.or(Some((file, misfit))),
                Some(refusal) => return Err(Fault::Refused { name: name.into(), file, refusal }),
            }
        }
        let earlier = || Some((self.files.loaded_earlier(process, requester, name)?, Via::Assumed));
        // Only some machines have the redistributable, so a package's copy of it is meant to serve.
        let found = match windows::origin(&name.to_ascii_lowercase()) {
            Some(windows::Origin::Redistributable) => earlier().or(in_system),
            _ => in_system.or_else(earlier),
        };
        found.ok_or(Fault::MissingLibrary { name: name.into(), skipped })
    }

    pub(super) fn in_system(&self, folded: &str) -> Option<Arc<Object>> {
        self.files.system(folded).pop().map(|(object, _)| object)
    }

    /// That of the file which was opened or started; then, in Python, that of `python.exe` and
    /// those that were added.
    pub(super) fn directories<'s>(&'s self, process: &'s Process) -> impl Iterator<Item = &'s str> {
        let of_python = [&*process.loaded[0].origin].into_iter();
        let of_python = of_python.chain(self.added.iter().map(String::as_str));
        let all = [&*process.loaded[process.root].origin].into_iter();
        all.chain(of_python.filter(|_| process.is_dlopen())).filter(|path| !path.is_empty())
    }

    /// A program may be loaded as a DLL: plugins import from their host so.
    pub(super) fn refusal(&self, object: &Object) -> Option<Refusal> {
        let Body::File(content) = &object.body else { return None };
        let Some(pe) = content.pe() else { return Some(Refusal::NotElf) };
        (pe.arch != Some(self.target.arch))
            .then(|| Refusal::Misfit(Misfit::Arch(pe.arch_name().to_owned())))
    }
}
