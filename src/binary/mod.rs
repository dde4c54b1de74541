//! What a file is, told by its bytes rather than its name.

pub mod contents;
pub mod elf;
pub mod macho;
pub mod pe;
mod placeholder;
mod source;
mod symbols;
#[cfg(any(test, fuzzing))]
pub mod testing;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use placeholder::Placeholder;
pub use source::Source;
pub use symbols::{
    Definition, Exporters, Import, ImportFlags, Symbols, SymbolsBuilder, VersionNeed,
};

use self::elf::Elf;
use self::macho::{MachO, Slice};
use self::pe::Pe;
use crate::error::Cause;
use crate::platform::{Arch, OsKind};
use crate::text;

/// Enough to tell every format, and to hold a symlink that was flattened into text.
pub const HEAD_BYTES: u64 = 256;

#[derive(Clone, Debug)]
pub enum Content {
    Elf(Arc<Elf>),
    MachO(MachO),
    Pe(Arc<Pe>),
    /// Known by its first bytes alone.
    WebAssembly,
    /// One short line that could be a path: what is left of a symlink stored in a zip.
    LinkText(String),
    /// No fault in itself, as any file may be empty; it is one under a binary's name.
    Placeholder(Placeholder),
    /// It begins as ELF but cannot be read as such, or its bytes cannot be had.
    Damaged(String),
    /// It is past a stated limit, so it was not checked.
    OverLimit(String),
    /// The operating system refused to read it.
    Unreadable(String),
    Other,
}

/// The memory that the symbol tables of one input may take together.
pub struct Budget {
    limit: usize,
    spent: AtomicUsize,
}

impl Budget {
    /// Several times what TensorFlow's wheel takes.
    pub fn for_wheel() -> Budget {
        Budget { limit: 1 << 30, spent: AtomicUsize::new(0) }
    }

    /// For an environment or an image, which hold many packages.
    pub fn for_machine() -> Budget {
        Budget { limit: 3 << 30, spent: AtomicUsize::new(0) }
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Cause> {
        if self.spent.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes) > self.limit {
            let limit = self.limit >> 20;
            return Err(Cause::OverLimit(format!("all symbol tables together exceed {limit} MiB")));
        }
        Ok(())
    }
}

impl Content {
    pub fn read(source: &mut dyn Source, budget: &Budget) -> Content {
        match classify(source, budget) {
            Ok(content) => content,
            Err(Cause::Damaged(cause) | Cause::Invalid(cause)) => Content::Damaged(cause),
            Err(Cause::OverLimit(cause)) => Content::OverLimit(cause),
            Err(Cause::Io(error)) => Content::from_io_error(&error),
        }
    }

    pub fn from_io_error(error: &io::Error) -> Content {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => Content::Damaged(error.to_string()),
            _ => Content::Unreadable(text::cause(error)),
        }
    }

    /// `None` for what is no binary.
    pub fn symbols(&self) -> Option<&Symbols> {
        match self {
            Content::Elf(elf) => Some(&elf.symbols),
            Content::MachO(file) => Some(&file.slice().symbols),
            Content::Pe(pe) => Some(&pe.symbols),
            _ => None,
        }
    }

    /// The libraries that it names, as it spells them.
    pub fn needed(&self) -> &[String] {
        match self {
            Content::Elf(elf) => &elf.dynamic.needed,
            Content::MachO(file) => &file.slice().needed,
            Content::Pe(pe) => &pe.needed,
            _ => &[],
        }
    }

    /// The name by which other files need it, if it states one. A DLL goes by its file's name.
    pub fn soname(&self) -> Option<&str> {
        match self {
            Content::Elf(elf) => elf.dynamic.soname.as_deref(),
            Content::MachO(file) => file.slice().install_name.as_deref(),
            _ => None,
        }
    }

    /// Those that it has code for, and that some wheel tag names.
    pub fn architectures(&self) -> Vec<Arch> {
        match self {
            Content::Elf(elf) => Vec::from_iter(elf.header.arch()),
            Content::MachO(file) => file.slices.iter().filter_map(|slice| slice.arch()).collect(),
            Content::Pe(pe) => Vec::from_iter(pe.arch),
            _ => Vec::new(),
        }
    }

    /// Whether it is in a system's format, and has code for an architecture.
    pub fn is_for(&self, os: OsKind, arch: Arch) -> bool {
        self.os() == Some(os) && self.architectures().contains(&arch)
    }

    /// A universal file as a process of this architecture sees it.
    pub fn for_arch(mut self, arch: Arch) -> Content {
        if let Content::MachO(file) = &mut self {
            file.slices.sort_by_key(|slice| slice.arch() != Some(arch));
        }
        self
    }

    /// Whether it is, or stands in the place of, something that a loader may be given.
    pub fn is_native_code(&self, path: &str) -> bool {
        match self {
            Content::Other => false,
            // Packages for any system carry such modules as data, for a browser or a runtime.
            Content::WebAssembly => path.ends_with(".so"),
            _ => true,
        }
    }

    pub fn is_program(&self) -> bool {
        match self {
            Content::Elf(elf) => elf.is_executable(),
            Content::MachO(file) => file.slices.iter().all(|it| it.kind == macho::Kind::Program),
            Content::Pe(pe) => !pe.is_library,
            _ => false,
        }
    }

    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        self.symbols().into_iter().flat_map(Symbols::imports)
    }

    /// The system whose loader takes its format.
    pub fn os(&self) -> Option<OsKind> {
        match self {
            Content::Elf(_) => Some(OsKind::Linux),
            Content::MachO(_) => Some(OsKind::Macos),
            Content::Pe(_) => Some(OsKind::Windows),
            _ => None,
        }
    }

    /// The name of the system that its format is for, modelled or not.
    pub fn system(&self) -> Option<&'static str> {
        match self {
            Content::WebAssembly => Some("WebAssembly"),
            _ => self.os().map(OsKind::name),
        }
    }

    /// Why it could not be read.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Content::Damaged(cause) | Content::OverLimit(cause) | Content::Unreadable(cause) => {
                Some(cause)
            }
            Content::Placeholder(placeholder) => Some(placeholder.cause()),
            _ => None,
        }
    }

    pub fn elf(&self) -> Option<&Arc<Elf>> {
        match self {
            Content::Elf(elf) => Some(elf),
            _ => None,
        }
    }

    /// The slice that is looked at.
    pub fn macho(&self) -> Option<&Slice> {
        self.slices().first().map(|slice| &**slice)
    }

    /// Empty for another format than Mach-O.
    pub fn slices(&self) -> &[Arc<Slice>] {
        match self {
            Content::MachO(file) => &file.slices,
            _ => &[],
        }
    }

    pub fn pe(&self) -> Option<&Pe> {
        match self {
            Content::Pe(pe) => Some(pe),
            _ => None,
        }
    }
}

/// Whether a file begins as ELF, PE or Mach-O do. Some other files begin so too.
pub fn has_magic(head: &[u8]) -> bool {
    use object::macho::{FAT_MAGIC, FAT_MAGIC_64, MH_CIGAM, MH_CIGAM_64};
    let mach_o = [FAT_MAGIC, FAT_MAGIC_64, MH_CIGAM, MH_CIGAM_64].map(u32::to_be_bytes);
    head.starts_with(elf::MAGIC)
        || head.starts_with(b"MZ")
        || mach_o.iter().any(|it| head.starts_with(it))
}

fn classify(source: &mut dyn Source, budget: &Budget) -> Result<Content, Cause> {
    let size = source.size();
    let head = source.read(0..size.min(HEAD_BYTES))?;
    if head.starts_with(elf::MAGIC) {
        budget.spend(0)?;
        let Some(elf) = elf::parse(source)? else { return Ok(Content::Other) };
        budget.spend(elf.symbols.bytes_held() + size_of_val(&elf.segments[..]))?;
        return Ok(Content::Elf(Arc::new(elf)));
    }
    if let Some(file) = macho::parse(source, &head)? {
        budget.spend(file.slices.iter().map(|slice| slice.symbols.bytes_held()).sum())?;
        return Ok(Content::MachO(file));
    }
    if let Some(pe) = pe::parse(source, &head)? {
        budget.spend(pe.symbols.bytes_held())?;
        return Ok(Content::Pe(Arc::new(pe)));
    }
    if head.starts_with(b"\0asm") {
        return Ok(Content::WebAssembly);
    }
    if let Some(placeholder) = Placeholder::of(&head) {
        return Ok(Content::Placeholder(placeholder));
    }
    let line = head.trim_ascii_end();
    let is_path = size < HEAD_BYTES && line.iter().all(u8::is_ascii_graphic);
    Ok(match is_path && memchr::memmem::find(line, b".so").is_some() {
        true => Content::LinkText(text::decode(line).into_owned()),
        false => Content::Other,
    })
}
