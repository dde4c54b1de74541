//! Byte strings that give a library away. They are the same in every file format.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::scanner::Window;
use crate::platform::Arch;

#[derive(Clone, Copy)]
enum Mark {
    NumpyCapsule,
    NumpyAbiTest,
    Numpy2Module,
    CffiModule,
    FipsSelfTest,
    JemallocPageTest,
}

/// In the order of [`Mark`]. The first three are from `_import_array` in NumPy's
/// `__multiarray_api.h`, which is compiled into every user of its C API. The others are from
/// cffi's `_cffi_include.h`, Red Hat's `crypto/fips/fips.c` and jemalloc's `src/pages.c`.
const TEXTS: [&str; 6] = [
    "_ARRAY_API\0",
    "module compiled against ABI version",
    "numpy._core._multiarray_umath",
    "_init_cffi_1_0_external_module",
    "FATAL FIPS SELFTEST FAILURE",
    "<jemalloc>: Unsupported system page size",
];

static FINDERS: LazyLock<[Finder<'static>; TEXTS.len()]> = LazyLock::new(|| TEXTS.map(Finder::new));

#[derive(Default)]
pub(super) struct Strings {
    seen: [bool; TEXTS.len()],
}

impl Strings {
    pub fn search(&mut self, window: &Window<'_>, arch: Option<Arch>) {
        // jemalloc's size is read only from aarch64 code.
        let wanted =
            if arch == Some(Arch::Aarch64) { TEXTS.len() } else { Mark::JemallocPageTest as usize };
        for (seen, finder) in self.seen.iter_mut().zip(&FINDERS[..wanted]) {
            *seen = *seen || window.find(finder).next().is_some();
        }
    }

    fn has(&self, mark: Mark) -> bool {
        self.seen[mark as usize]
    }

    pub fn imports_numpy(&self) -> bool {
        self.has(Mark::NumpyCapsule) && self.has(Mark::NumpyAbiTest)
    }

    pub fn knows_numpy_2(&self) -> bool {
        self.has(Mark::Numpy2Module)
    }

    pub fn imports_cffi(&self) -> bool {
        self.has(Mark::CffiModule)
    }

    pub fn has_fips_self_test(&self) -> bool {
        self.has(Mark::FipsSelfTest)
    }

    pub fn has_jemalloc(&self) -> bool {
        self.has(Mark::JemallocPageTest)
    }
}
