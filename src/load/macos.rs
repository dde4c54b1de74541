//! How Python comes by native files on macOS.

use super::filesystem::Filesystem;
use super::{Exposure, Importer, Usable};
use crate::install::{Kind, NativeFile};
use crate::loader::{Object, Offer};
use crate::platform::OsKind;
use crate::system::macos::Macos;
use crate::text;

impl Importer for Macos {
    fn system_libraries(&self, files: &Filesystem<'_>, name: &str) -> Vec<Offer> {
        Vec::from_iter(files.described(name))
    }

    fn may_be_loaded_earlier(&self, copy: &NativeFile, _: &str, _: bool) -> bool {
        !copy.content.is_program()
    }

    fn exposure_of_other_build(&self, usable: &Usable, _: Kind, file: &NativeFile) -> Exposure {
        usable.exposure_on(OsKind::Macos, file)
    }

    fn is_library_name(&self, name: &str) -> bool {
        text::is_library_name(name)
    }

    fn serves_once_opened(&self, opened: &Object, name: &str) -> bool {
        opened.content().soname() == Some(name)
    }
}
