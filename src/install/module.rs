//! Extension modules: how a file's name and its init hook tie it to an `import`.

use super::environment::is_named_like_library;
use super::{NativeFile, Suffix};
use crate::binary::{Content, Symbols};
use crate::platform::{Cpython, Release};
use crate::text;

/// The function that `import` calls in an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// `PyInit_NAME`
    Init,
    /// `PyModExport_NAME`, from CPython 3.15 on.
    Export,
    /// cffi's, which PyPy alone calls.
    PypyCffi,
    /// `initNAME`
    Python2,
}

impl Hook {
    pub fn description(self) -> &'static str {
        match self {
            Hook::Init => "`PyInit_`, which only Python 3 calls",
            Hook::Export => "`PyModExport_`, which only CPython 3.15 and later call",
            Hook::PypyCffi => "cffi's hook for PyPy",
            Hook::Python2 => "the `init` function of Python 2",
        }
    }

    pub fn is_called_by(self, python: Cpython) -> bool {
        match self {
            Hook::Init => python.version.major >= 3,
            Hook::Export => python.version >= Release::new(3, 15),
            Hook::PypyCffi => false,
            Hook::Python2 => python.version.major == 2,
        }
    }
}

/// A file that is named as an extension module could be.
#[derive(Clone, Copy, Debug)]
pub struct ModuleName<'a> {
    /// The installed path without the suffix. Files that share it are builds of one module.
    pub base: &'a str,
    /// The last part of the dotted name.
    pub stem: &'a str,
    pub suffix: Suffix<'a>,
}

impl<'a> ModuleName<'a> {
    pub fn of(file: &'a NativeFile) -> Option<ModuleName<'a>> {
        let (stem, ending) = text::file_name(&file.path).split_once('.')?;
        let suffix = Suffix::parse(ending)?;
        let base = &file.path[..file.path.len() - ending.len() - 1];
        let stem = if stem == "__init__" { text::file_name(text::parent(base)) } else { stem };
        Some(ModuleName { base, stem, suffix })
    }

    /// The hooks for this module that these symbols hold.
    pub fn hooks_in(&self, symbols: &Symbols) -> Vec<Hook> {
        let defines = |prefix: &str| match self.stem.is_ascii() {
            true => symbols.defines(format!("{prefix}_{}", self.stem.replace('-', "_")).as_bytes()),
            // The hooks of other names hold the name in Punycode.
            false => symbols.exports(format!("{prefix}U_").as_bytes()).next().is_some(),
        };
        let prefixes = [
            ("PyInit", Hook::Init),
            ("PyModExport", Hook::Export),
            ("_cffi_pypyinit", Hook::PypyCffi),
        ];
        let mut hooks: Vec<Hook> = prefixes
            .into_iter()
            .filter(|(prefix, _)| defines(prefix))
            .map(|(_, hook)| hook)
            .collect();
        // Any library may have a function named `initfoo`; Python 2's modules also register.
        let registers =
            || symbols.imports().any(|import| import.name.starts_with(b"Py_InitModule"));
        if symbols.defines(format!("init{}", self.stem).as_bytes()) && registers() {
            hooks.push(Hook::Python2);
        }
        hooks
    }

    pub fn has_hook_in(&self, symbols: &Symbols) -> bool {
        !self.hooks_in(symbols).is_empty()
    }

    /// Whether the suffix alone says that this is meant to be imported.
    pub fn is_tagged(&self) -> bool {
        matches!(self.suffix, Suffix::Cpython { .. } | Suffix::Pyd(_) | Suffix::Other(_))
    }
}

/// What a file holds, held to its name: text under an extension's suffix is a damaged extension.
/// Under a plain `.so` only a placeholder counts, as linker scripts are named so.
pub(super) fn held_to_name(path: &str, content: Content) -> Content {
    let suffix =
        text::file_name(path).split_once('.').and_then(|(_, ending)| Suffix::parse(ending));
    let promises_binary = match suffix {
        Some(Suffix::Stable { .. } | Suffix::Pyd(Some(_))) => true,
        Some(Suffix::Cpython { triplet: Some(platform), .. } | Suffix::Other(platform)) => {
            platform.contains("linux") || platform.ends_with("darwin")
        }
        _ => false,
    };
    let is_text = match &content {
        Content::Other | Content::Placeholder(_) => true,
        // A flattened link to a library has a code of its own.
        Content::LinkText(link) => !text::is_library_name(link),
        _ => false,
    };
    if !(promises_binary && is_text) {
        let is_data = matches!(content, Content::Placeholder(_)) && !is_named_like_library(path);
        return if is_data { Content::Other } else { content };
    }
    Content::Damaged(
        "it is named as an extension but is no loadable binary; it may be empty, a Git LFS pointer \
         or a failed download"
            .to_owned(),
    )
}

impl NativeFile {
    /// Its module name, if it has the hook for it. A static file has no symbols, so its name tells.
    pub fn extension(&self) -> Option<ModuleName<'_>> {
        let name = ModuleName::of(self)?;
        let is_extension = match &self.content {
            Content::Elf(elf) if !elf.dynamic.present => name.is_tagged(),
            content => content.symbols().is_some_and(|symbols| name.has_hook_in(symbols)),
        };
        is_extension.then_some(name)
    }

    /// The names of all modules that it has a hook for.
    pub fn hooks(&self) -> Vec<String> {
        let exports =
            self.content.symbols().into_iter().flat_map(|symbols| symbols.exports(b"PyInit_"));
        let mut hooks: Vec<String> =
            exports.map(|(name, _)| text::decode(name).into_owned()).collect();
        hooks.sort_unstable();
        hooks
    }
}
