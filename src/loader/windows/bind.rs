//! Looks each import up in the one DLL that it names, and follows forwarders from there.

use rustc_hash::FxHashMap;

use super::WindowsModel;
use crate::binary::{Import, pe};
use crate::loader::walk::PATH_STEPS;
use crate::loader::{Body, Object, Process, PythonExports};
use crate::platform::{Release, gnu_hash};
use crate::system::windows;

/// Real chains have one or two links; a longer one is a cycle.
const MOST_FORWARDS: usize = 32;

/// For each object whose imports all bound without a forwarder, the ids of the DLLs that served. A
/// DLL is in the closure of many roots, and need not be bound again for each.
pub(super) type Cache = FxHashMap<usize, Vec<Option<usize>>>;

impl WindowsModel<'_> {
    /// Loads the DLLs that an object names, and binds its imports.
    pub(super) fn bind(&mut self, process: &mut Process, position: usize) {
        let object = process.loaded[position].object.clone();
        let content = object.content();
        let mut providers = Vec::new();
        for name in content.needed() {
            let provider = self.need(process, position, name);
            providers.push(provider.map(|at| process.loaded[at].object.id));
        }
        self.steps.take(providers.len());
        if self.bindings.get(&object.id) == Some(&providers) {
            return;
        }
        let toolset = content.pe().and_then(pe::Pe::toolset);
        let mut is_settled = true;
        for (index, import) in content.imports().enumerate() {
            let provider = import.library.and_then(|name| process.find(name));
            let forwards = |at: usize| forwarder(&process.loaded[at].object, import.name).is_some();
            is_settled &= !provider.is_some_and(forwards);
            if !provider.is_some_and(|at| self.resolves(process, position, at, import, toolset)) {
                process.undefined.entry(position).or_default().push(index);
                is_settled = false;
            }
        }
        if is_settled {
            self.bindings.insert(object.id, providers);
        }
    }

    /// A forwarder's DLL is loaded only for an import that reaches it, so the importer needs it.
    fn resolves(
        &self,
        process: &mut Process,
        importer: usize,
        provider: usize,
        import: Import<'_>,
        toolset: Option<Release>,
    ) -> bool {
        let mut object = process.loaded[provider].object.clone();
        self.steps.take(1);
        let Some(mut next) = forwarder(&object, import.name).cloned() else {
            return self.exports(&object, &import, toolset);
        };
        for _ in 0..MOST_FORWARDS {
            self.steps.take(PATH_STEPS);
            // A DLL that is missing is the fault, and is recorded once.
            if process.absent.contains(&next.library) {
                return true;
            }
            let Some(at) = self.need(process, importer, &next.library) else { return true };
            object = process.loaded[at].object.clone();
            let Some(further) = forwarder(&object, &next.name) else {
                let (name, library) = (&next.name[..], Some(next.library.as_str()));
                let import = Import { name, hash: gnu_hash(name), library, ..import };
                return self.exports(&object, &import, toolset);
            };
            next = further.clone();
        }
        false
    }

    fn exports(&self, object: &Object, import: &Import<'_>, toolset: Option<Release>) -> bool {
        let ordinal = pe::ordinal_of(import.name);
        let by_name = || object.defines(import);
        match &object.body {
            Body::File(content) => match content.pe().zip(ordinal) {
                Some((pe, ordinal)) => pe.has_ordinal(ordinal),
                None => by_name(),
            },
            // Only names are recorded.
            Body::Described(library) => {
                ordinal.is_some() || !windows::has_all_exports(*library, toolset) || by_name()
            }
            Body::Python { exports: PythonExports::AnyKnown, .. } => {
                ordinal.is_some() || windows::any_cpython_has(self.target.arch, import)
            }
            Body::Python { .. } => true,
        }
    }
}

fn forwarder<'a>(object: &'a Object, name: &[u8]) -> Option<&'a pe::Forwarder> {
    object.content().pe()?.forwarder(name)
}
