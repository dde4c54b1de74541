//! Whether a library lacks something only because another copy of it was loaded first.

use crate::diagnostic::Shadow;
use crate::load::LoadedFile;
use crate::loader::{Files, Object, Via};

/// Another copy of a loaded library that would have served: one that the file's own search path
/// leads to, or the system's.
pub fn shadow(
    file: LoadedFile<'_>,
    provider: usize,
    name: &str,
    serves: impl Fn(&Object) -> bool,
) -> Option<Shadow> {
    let (load, loaded) = (file.load, &file.process.loaded[provider]);
    let paths =
        file.search_directories().into_iter().map(|directory| format!("{directory}/{name}"));
    let on_path = paths.filter_map(|path| load.filesystem.open(&path));
    let mut copies =
        on_path.chain(load.filesystem.system(name).into_iter().map(|(object, _)| object));
    let hidden = copies.find(|copy| copy.id != loaded.object.id && serves(copy))?;
    Some(Shadow {
        library: name.to_owned(),
        loaded: load.provider(&loaded.object),
        hidden: hidden.content().symbols().is_some().then(|| load.provider(&hidden)),
        through_variable: matches!(loaded.via, Via::LibraryPath | Via::Preload),
    })
}
