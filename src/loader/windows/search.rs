//! Finding a DLL by its name. There is no search path in a file, and PATH is not known.

use std::sync::Arc;

use itertools::Itertools;

use super::WindowsModel;
use crate::loader::process::{Found, Search};
use crate::loader::{Body, Fault, Need, Object, OtherBuild, Process, Refusal, Via};
use crate::system::windows::{self, PythonDll, SearchFlags};

impl WindowsModel<'_> {
    pub(super) fn search(&self, process: &Process, requester: usize, name: &str) -> Search {
        let folded = name.to_ascii_lowercase();
        let interpreter = &process.loaded[0].object;
        // Whether that is the DLL of each admitted Python is a rule of its own.
        if matches!(interpreter.body, Body::Python { .. }) && PythonDll::parse(&folded).is_some() {
            return Ok(Found::new(interpreter.clone(), Via::System));
        }
        let in_system = self.in_system(&folded).map(|object| Found::new(object, Via::System));
        // Python has its C runtime loaded before any import.
        let comes_first = windows::api_set(&folded).is_some()
            || windows::is_known_dll(&folded)
            || (process.is_dlopen() && folded == "vcruntime140.dll");
        if comes_first && let Some(found) = in_system {
            return Ok(found);
        }

        let usual = self.search_files(Need { process, requester, name }, in_system);
        // A DLL that is loaded already answers to its name, wherever it lies.
        if process.is_dlopen()
            && let Some(loaded) = self.preloaded.get(&folded).and_then(|path| self.files.open(path))
            && matches!(loaded.body, Body::File(_))
            && !usual.as_ref().is_ok_and(|found| found.object.id == loaded.id)
        {
            return Ok(Found::new(loaded, Via::Assumed));
        }
        usual
    }

    fn search_files(&self, need: Need, in_system: Option<Found>) -> Search {
        let Need { process, requester, name } = need;
        let mut skipped = None;
        let paths =
            self.directories(process, requester).map(|directory| format!("{directory}/{name}"));
        for file in paths.filter_map(|path| self.files.open(&path)) {
            match self.refusal(&file) {
                None => return Ok(Found::new(file, Via::SearchPath)),
                Some(Refusal::OtherBuild(other_build)) => {
                    skipped = skipped.or(Some((file, other_build)))
                }
                Some(refusal) => return Err(Fault::Refused { name: name.into(), file, refusal }),
            }
        }
        let earlier = || Some(Found::new(self.files.loaded_earlier(need)?, Via::Assumed));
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
    /// those that were added. The flags of the file that needs the DLL replace those of the load.
    pub(super) fn directories<'s>(
        &'s self,
        process: &'s Process,
        requester: usize,
    ) -> impl Iterator<Item = &'s str> {
        let origin = |position: usize| &*process.loaded[position].origin;
        let own_flags = process.loaded[requester].object.content().pe();
        let own_flags = own_flags.and_then(|pe| SearchFlags::of_file(pe.dependent_load_flags));
        let flags = match own_flags {
            Some(flags) => flags,
            None if process.is_dlopen() => self.flags,
            None => SearchFlags::default(),
        };
        let mut directories = Vec::new();
        if flags.searches_own_directory() {
            directories.push(origin(if own_flags.is_some() { requester } else { process.root }));
        }
        if flags.searches_application() {
            directories.push(origin(0));
        }
        if flags.searches_added() && process.is_dlopen() {
            directories.extend(self.added.iter().map(String::as_str));
        }
        directories.into_iter().dedup().filter(|path| !path.is_empty())
    }

    /// A program may be loaded as a DLL: plugins import from their host so.
    pub(super) fn refusal(&self, object: &Object) -> Option<Refusal> {
        let Body::File(content) = &object.body else { return None };
        let Some(pe) = content.pe() else { return Some(Refusal::OtherFormat) };
        (pe.arch != Some(self.target.arch))
            .then(|| Refusal::OtherBuild(OtherBuild::Arch(pe.arch_name().to_owned())))
    }
}
