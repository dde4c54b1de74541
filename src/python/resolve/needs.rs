//! Whether a module has what it needs besides modules and names.

use super::Fault;
use super::run::{Id, Raised, Run};
use crate::python::modules::top_of;
use crate::python::summary::Need;
use crate::text;

impl Run<'_> {
    pub fn meet(&self, id: Id, need: &Need) -> Result<(), Raised> {
        let (files, module) = (self.finder.files, &self.modules[id].name);
        let unmet = match need {
            Need::File(path) => self.absent_file(id, path).map(|path| Need::File(path.into())),
            Need::Metadata(name) if files.may_have_package(name, top_of(module)) => None,
            Need::Metadata(_) | Need::Type(_) => Some(need.clone()),
        };
        unmet.map_or(Ok(()), |need| Err(Fault::Unmet(need).into()))
    }

    /// Only within the module's own package, or directly in site-packages. Other packages may put
    /// files anywhere else.
    fn absent_file(&self, id: Id, relative: &str) -> Option<String> {
        let module = &self.modules[id];
        let directory = text::parent(module.found.file.as_deref()?);
        let path = text::join(directory, relative);
        let top = &self.modules[*self.ids.get(top_of(&module.name))?].found;
        let package = if top.file.is_some() { top } else { &module.found };
        let mut own = package.directories.iter().filter(|it| text::is_within(&path, it));
        let base = own.next().or(self.finder.roots.iter().find(|it| *it == text::parent(&path)))?;
        if self.finder.files.may_be_elsewhere(&module.name, false) {
            return None;
        }
        let mut directory = base.clone();
        for part in path[base.len()..].split('/').skip(1) {
            let entries = self.finder.files.list(&directory)?;
            self.spend(entries.len()).then_some(())?;
            // The usual file systems of macOS and Windows ignore case.
            let Some(entry) = entries.into_iter().find(|it| it.name.eq_ignore_ascii_case(part))
            else {
                return Some(path);
            };
            directory = entry.path;
        }
        None
    }
}
