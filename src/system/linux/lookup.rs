//! Where `ctypes.util.find_library` looks. It does not ask the loader: CPython's `ctypes/util.py`
//! runs `/sbin/ldconfig -p`, then `gcc` and then `ld`, and `objdump` on what those two find.

use super::Linux;
use crate::input::resolve;
use crate::platform::Libc;
use crate::system::System;

/// What it has before it turns to a linker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lookup {
    /// The names in ldconfig's cache.
    Cache,
    /// Alpine patches its own Python to list the loader's directories.
    Directories,
    /// musl has no cache, and a distroless image no ldconfig.
    Nothing,
}

impl Linux {
    pub fn lookup(&self) -> Lookup {
        let is_unpatched =
            self.image.is_some() || self.has_file("/usr/local/bin/python3") == Some(true);
        match self.libc {
            Libc::Glibc if self.has_file("/sbin/ldconfig") == Some(false) => Lookup::Nothing,
            Libc::Glibc => Lookup::Cache,
            Libc::Musl if is_unpatched => Lookup::Nothing,
            Libc::Musl => Lookup::Directories,
        }
    }

    /// A linker finds `libNAME.so`, in the directories of `LD_LIBRARY_PATH` too.
    pub fn may_have_linker(&self) -> bool {
        if let Some(image) = &self.image {
            return image.has_linker;
        }
        let may_have = |path| self.has_file(path) != Some(false);
        self.machine().is_some_and(|machine| machine.is_host)
            || (may_have("/usr/bin/ld") && may_have("/usr/bin/objdump"))
    }

    /// `None` for a description, and for a snapshot or a sysroot that holds only libraries.
    fn has_file(&self, path: &str) -> Option<bool> {
        let tree = &*self.machine()?.tree;
        let is_there = resolve(tree, path).is_ok();
        (is_there || resolve(tree, "/etc/passwd").is_ok()).then_some(is_there)
    }
}
