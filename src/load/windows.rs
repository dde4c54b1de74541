//! How Python comes by native files on Windows.

use std::sync::Arc;

use itertools::Itertools;

use super::filesystem::Filesystem;
use super::host::TargetHost;
use super::{Exposure, Importer, Usable};
use crate::install::{FileId, Kind, NativeFile, Place};
use crate::loader::{Loaded, Loader, Object, Offer, Process};
use crate::platform::{Arch, OsKind};
use crate::system::windows::{self, Origin, Windows};
use crate::text;

/// It bounds the comparisons among DLLs of one name.
const MOST_COMPARED_IMPORTS: usize = 4096;

impl Importer for Windows {
    fn system_libraries(&self, files: &Filesystem<'_>, name: &str) -> Vec<Offer> {
        let own = files.first_in(&files.installation.dll_directories, name);
        Vec::from_iter(own.or_else(|| files.described(name)))
    }

    /// Another package's copy of the redistributable is an accident; a machine's may serve as well.
    fn may_be_loaded_earlier(&self, _: &NativeFile, name: &str, is_own: bool) -> bool {
        is_own || windows::origin(name) != Some(Origin::Redistributable)
    }

    /// Nearest is a DLL beside the file that needs it, and then one that has what that file imports.
    fn distance(&self, process: &Process, requester: usize, copy: &NativeFile) -> u8 {
        let Loaded { object, origin, .. } = &process.loaded[requester];
        let Some(symbols) = copy.content.symbols() else { return 0 };
        let name = text::file_name(&copy.path);
        let mut imports = object.content().imports().take(MOST_COMPARED_IMPORTS);
        let lacks_one = imports.any(|import| {
            import.library.is_some_and(|library| library.eq_ignore_ascii_case(name))
                && symbols.definitions(import.name, import.hash).next().is_none()
        });
        let lies_elsewhere = text::parent(&copy.path) != &**origin;
        2 * u8::from(lies_elsewhere) + u8::from(lacks_one)
    }

    fn exposure_of_other_build(&self, usable: &Usable, _: Kind, file: &NativeFile) -> Exposure {
        // Windows runs 32-bit programs everywhere, and Intel ones on Arm.
        let is_emulated = file.content.pe().is_some_and(|pe| {
            !pe.is_library && (pe.arch == Some(Arch::I686) || self.arch == Arch::Aarch64)
        });
        if is_emulated { Exposure::Spare } else { usable.exposure_on(OsKind::Windows, file) }
    }

    fn is_library_name(&self, name: &str) -> bool {
        text::is_dll_name(name)
    }

    /// `None` for a path on a drive.
    fn as_opened(&self, name: &str) -> Option<String> {
        let name = name.replace('\\', "/");
        let ending = if text::file_name(&name).contains('.') { "" } else { ".dll" };
        match name.contains('/') {
            _ if name.contains(':') => None,
            true => Some(name + ending),
            false => Some(name.to_ascii_lowercase() + ending),
        }
    }

    /// Of several copies, or of another package's, it is not known which is meant.
    fn own_library(&self, host: &TargetHost<'_, '_>, name: &str) -> Option<Arc<Object>> {
        let (files, installation) = (host.filesystem, host.filesystem.installation);
        let fits = |id: &&FileId| self.fits(&installation.file(**id).content);
        let &copy = files.named(name).iter().filter(fits).exactly_one().ok()?;
        let is_own =
            copy.package == host.package && installation.file(copy).place == Place::Importable;
        (is_own && !windows::always_search_path(&installation.pythons.admitted))
            .then(|| files.file(copy))
    }

    fn serves_once_opened(&self, opened: &Object, name: &str) -> bool {
        text::file_name(&opened.path).eq_ignore_ascii_case(name)
    }
}
