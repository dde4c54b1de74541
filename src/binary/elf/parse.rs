//! Reads one ELF file from front to back, for any class and byte order.

use object::read::elf::{FileHeader, ProgramHeader, Rel, Rela, SectionHeader, Sym};
use object::{Endianness, U16, elf};

use super::dynamic::Entries;
use super::relocations::Uses;
use super::segments::{Segments, android_api, isa_level};
use super::{Elf, Header, Segment, Stack, Tls, hash, versions};
use crate::binary::source::{read_all, records, span};
use crate::binary::symbols::{Export, HIDDEN, StoredImport, Strings, Versions};
use crate::binary::{ImportFlags, Source, Symbols};
use crate::error::{Cause, damaged};
use crate::platform::{Arch, gnu_hash};

/// `None` for what no loader takes: object files, core dumps, debug-only files, device code.
pub fn parse(source: &mut dyn Source) -> Result<Option<Elf>, Cause> {
    let head = source.read(0..source.size().min(64))?;
    // Other kinds of file borrow the format, and need not keep to the rest of the header.
    if head.get(16..18).is_some_and(|kind| !matches!(kind, [2 | 3, 0] | [0, 2 | 3])) {
        return Ok(None);
    }
    match head.get(4).copied().map(elf::FileClass) {
        Some(elf::ELFCLASS32) => parse_class::<elf::FileHeader32<Endianness>>(source, &head),
        Some(elf::ELFCLASS64) => parse_class::<elf::FileHeader64<Endianness>>(source, &head),
        Some(class) => damaged(format!("its ELF class is {}, neither 32 nor 64 bits", class.0)),
        None => damaged("it is cut short within the ELF header"),
    }
}

trait Class: FileHeader<Endian = Endianness> {}
impl<H: FileHeader<Endian = Endianness>> Class for H {}

fn parse_class<H: Class>(source: &mut dyn Source, head: &[u8]) -> Result<Option<Elf>, Cause> {
    let Ok((file, endian)) = H::parse(head).and_then(|file| Ok((file, file.endian()?))) else {
        return damaged("its ELF header is cut short or invalid");
    };
    let header = Header {
        is_64_bit: file.is_class_64(),
        big_endian: file.is_big_endian(),
        machine: file.e_machine(endian).0,
        flags: file.e_flags(endian).0,
        os_abi: file.e_ident().os_abi.0,
        fixed_address: file.e_type(endian) == elf::ET_EXEC,
    };
    let loadable = header.fixed_address || file.e_type(endian) == elf::ET_DYN;
    if !loadable || header.is_device_code() {
        return Ok(None);
    }
    let refused_by_glibc = header_fault(file, endian);
    let mut summary = Elf { header, refused_by_glibc, ..Elf::default() };
    match read_loadable(source, file, endian, &mut summary) {
        Ok(loadable) => Ok(loadable.then_some(summary)),
        // Other machines have layouts of their own; the header is enough to refuse the file.
        Err(Cause::Damaged(_)) if header.arch().is_none() => {
            Ok(Some(Elf { header, ..Elf::default() }))
        }
        Err(Cause::Damaged(_)) if has_code_stripped_out(source, file, endian) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The tests of glibc's `open_verify` that the parser has not made.
fn header_fault<H: Class>(file: &H, endian: Endianness) -> Option<&'static str> {
    const GNU_ABI_VERSIONS: u8 = 4;
    let ident = file.e_ident();
    let abi_versions = if ident.os_abi == elf::ELFOSABI_GNU { GNU_ABI_VERSIONS } else { 1 };
    if file.e_version(endian) != 1 {
        Some("its ELF header gives an unknown version of the format")
    } else if ident.abi_version >= abi_versions {
        Some("its ELF header gives an unknown version of the ABI")
    } else if ident.padding != [0; 7] {
        Some("the padding in its ELF header is not zero")
    } else {
        None
    }
}

/// Some tools write debug-only files that keep the original's program headers unchanged.
fn has_code_stripped_out<H: Class>(source: &mut dyn Source, file: &H, endian: Endianness) -> bool {
    let size = u64::from(file.e_shnum(endian)) * size_of::<H::SectionHeader>() as u64;
    let range = span(source, "the section table", file.e_shoff(endian).into(), size);
    let table = range.ok().and_then(|range| source.read(range).ok()).unwrap_or_default();
    records::<H::SectionHeader>(&table).iter().any(|section| {
        section.sh_type(endian) == elf::SHT_NOBITS
            && section.sh_flags(endian).0 & elf::SHF_EXECINSTR.0 != 0
    })
}

/// Fills the summary in; false for a debug-only file.
fn read_loadable<H: Class>(
    source: &mut dyn Source,
    file: &H,
    endian: Endianness,
    summary: &mut Elf,
) -> Result<bool, Cause> {
    let stride = usize::from(file.e_phentsize(endian));
    if stride != size_of::<H::ProgramHeader>() {
        return damaged(format!("its program headers claim {stride} bytes each"));
    }
    let size = u64::from(file.e_phnum(endian)) * stride as u64;
    let range = span(source, "the program header table", file.e_phoff(endian).into(), size)?;
    let table = source.read(range)?;
    let headers: &[H::ProgramHeader] = records(&table);
    let segments = Segments::new(headers, endian, source.size());
    let dynamic = segments.last(elf::PT_DYNAMIC);
    if dynamic.is_some_and(|dynamic| dynamic.file_size == 0) {
        return Ok(false);
    }
    segments.check_inside(source)?;
    describe_segments(&segments, summary);
    summary.layout = segments.layout(summary.header.arch());
    source.lay_out(&summary.layout);
    let Some(dynamic) = dynamic else {
        return match summary.header.fixed_address {
            true => Ok(true),
            false => damaged("it is a shared object without a dynamic table"),
        };
    };

    // The loader finds the dynamic table by its address; the offset beside it may be stale.
    let room = segments.bytes_at("the dynamic table", dynamic.address)?;
    let dynamic = room.start..room.end.min(room.start + dynamic.file_size.min(1 << 20));
    source.keep(segments.likely_tables(&dynamic));
    let small = |what, entry: Option<&super::segments::Entry>| match entry {
        Some(entry) => span(source, what, entry.offset, entry.file_size.min(4096)),
        None => Ok(0..0),
    };
    let is_property_note = |header: &&H::ProgramHeader| {
        let kind = header.p_type(endian);
        let aligned_note = kind == elf::PT_NOTE && header.p_align(endian).into() == 8;
        summary.header.arch() == Some(Arch::X86_64)
            && (kind == elf::PT_GNU_PROPERTY || aligned_note)
    };
    let note = headers.iter().find(is_property_note);
    // Android's note follows the headers; one that a tool has moved is not worth a second pass.
    let is_early_note = |header: &&H::ProgramHeader| {
        header.p_type(endian) == elf::PT_NOTE
            && header.p_align(endian).into() <= 4
            && header.p_offset(endian).into() < 4096
    };
    let range_of = |note: Option<&H::ProgramHeader>| {
        let (at, size) = note.map(|note| note.file_range(endian)).unwrap_or_default();
        span(source, "a note", at, size.min(4096)).unwrap_or_default()
    };
    let (note_range, early_range) = (range_of(note), range_of(headers.iter().find(is_early_note)));
    let interpreter = small("the interpreter's name", segments.last(elf::PT_INTERP))?;
    let [dynamic, interpreter, notes, early_notes] =
        read_all(source, [dynamic, interpreter, note_range, early_range])?;
    source.keep(Vec::new());

    let name = interpreter.split(|&byte| byte == 0).next().filter(|name| !name.is_empty());
    summary.interpreter = name.map(|name| crate::text::decode(name).into_owned());
    summary.isa_level = note.map_or(0, |note| isa_level::<H>(&notes, note.p_align(endian), endian));
    summary.android_api = android_api::<H>(&early_notes, endian);
    let entries = Entries::new::<H::Dyn>(records(&dynamic), endian);
    read_tables::<H>(source, &segments, &entries, endian, summary)?;
    Ok(true)
}

fn describe_segments(segments: &Segments, summary: &mut Elf) {
    summary.segments = (segments.of(elf::PT_LOAD))
        .map(|load| Segment { offset: load.offset, address: load.address, align: load.align })
        .collect();
    summary.stack = match segments.last(elf::PT_GNU_STACK) {
        Some(stack) if stack.executable => Stack::Executable,
        Some(_) => Stack::Plain,
        None => Stack::Unmarked,
    };
    let tls = segments.last(elf::PT_TLS).filter(|tls| tls.memory_size > 0);
    summary.tls = tls.map(|tls| Tls { size: tls.memory_size, align: tls.align });
}

fn read_tables<H: Class>(
    source: &mut dyn Source,
    segments: &Segments,
    entries: &Entries,
    endian: Endianness,
    summary: &mut Elf,
) -> Result<(), Cause> {
    let has_gnu_hash = entries.get(elf::DT_GNU_HASH).is_some();
    let hash_tag = if has_gnu_hash { elf::DT_GNU_HASH } else { elf::DT_HASH };
    let sized = |what, tags| entries.sized_table(segments, what, tags);
    let open_ended = |what, tag| entries.unsized_table(segments, what, tag);
    let ranges = [
        sized("the string table", (elf::DT_STRTAB, elf::DT_STRSZ))?,
        open_ended("the symbol table", elf::DT_SYMTAB)?,
        open_ended("the hash table", hash_tag)?,
        open_ended("the version index table", elf::DT_VERSYM)?,
        open_ended("the version definition table", elf::DT_VERDEF)?,
        open_ended("the version need table", elf::DT_VERNEED)?,
        sized("a relocation table", (elf::DT_RELA, elf::DT_RELASZ))?,
        sized("a relocation table", (elf::DT_REL, elf::DT_RELSZ))?,
        sized("the PLT's relocation table", (elf::DT_JMPREL, elf::DT_PLTRELSZ))?,
    ];
    let [strings, symbols, hashes, indices, definitions, needs, rela, rel, plt] =
        read_all(source, ranges)?;

    if matches!(summary.header.arch(), Some(Arch::X86_64 | Arch::Aarch64)) {
        let relocations = records::<H::Rela>(&rela).iter();
        let addends =
            relocations.map(|r| (r.r_offset(endian).into(), r.r_addend(endian).into() as u64));
        summary.layout.initialisers = entries.initialisers(segments, addends);
    }
    let symbols: &[H::Sym] = records(&symbols);
    let mut uses = Uses::new(summary.header.arch(), symbols.len(), entries.relocatable(segments));
    let plt_has_addends = entries.get(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
    let kinds = records::<H::Rela>(&rela).iter().map(|r| r.r_type(endian, false));
    let relative = uses.leading_relative(kinds);
    let fault = segments.fault().or(entries.fault::<H>(segments, relative)).or(versions::fault(
        &definitions,
        &needs,
        endian,
    ));
    summary.refused_by_glibc = summary.refused_by_glibc.or(fault);
    for (table, has_addends) in [(rela, true), (rel, false), (plt, plt_has_addends)] {
        if has_addends {
            let table = records::<H::Rela>(&table).iter();
            uses.record(table.map(|r| {
                (r.r_offset(endian).into(), r.r_sym(endian, false), r.r_type(endian, false))
            }))?;
        } else {
            let table = records::<H::Rel>(&table).iter();
            uses.record(
                table.map(|r| (r.r_offset(endian).into(), r.r_sym(endian), r.r_type(endian))),
            )?;
        }
    }
    let reachable = match (hashes.is_empty(), has_gnu_hash) {
        (true, _) => hash::Table::default(),
        (_, true) => hash::gnu(&hashes, &summary.header, endian)?,
        (_, false) => hash::sysv(&hashes, &summary.header, endian)?,
    };

    let mut strings = Strings::new(strings);
    let mut versions = Versions::default();
    versions.read_definitions(&definitions, &mut strings, endian)?;
    versions.read_needs(&needs, &mut strings, endian)?;
    summary.dynamic = entries.summary(&mut strings)?;
    let table = SymbolTable { symbols, indices: records(&indices), endian };
    let exports = table.exports(&reachable, &mut uses, &mut strings)?;
    let imports = table.imports(&uses, &mut strings)?;
    let mut indices =
        exports.iter().map(|it| it.version).chain(imports.iter().map(|it| it.version));
    if indices.any(|index| !versions.has_room_for(index)) {
        summary.refused_by_glibc = Some("a symbol has a version that its tables do not list");
    }
    let is_own_ifunc =
        |symbol: &H::Sym| symbol.st_type() == elf::STT_GNU_IFUNC && !symbol.is_undefined(endian);
    summary.has_unknown_relocation = uses.unknown;
    summary.has_irelative = uses.irelative
        || symbols
            .iter()
            .zip(&uses.symbols)
            .any(|(symbol, used)| used.named && is_own_ifunc(symbol));
    summary.initial_exec_tls = uses.symbols.iter().enumerate().any(|(index, used)| {
        used.initial_exec && (index == 0 || !symbols[index].is_undefined(endian))
    });
    summary.has_unique_facets = table.has_unique_facets(&mut strings);
    summary.symbols = Symbols::new(strings, versions, imports, &exports)?;
    Ok(())
}

struct SymbolTable<'a, S> {
    symbols: &'a [S],
    indices: &'a [U16<Endianness>],
    endian: Endianness,
}

impl<S: Sym<Endian = Endianness>> SymbolTable<'_, S> {
    fn version(&self, index: usize) -> u16 {
        self.indices.get(index).map_or(1, |version| version.get(self.endian))
    }

    fn imports(&self, uses: &Uses, strings: &mut Strings) -> Result<Vec<StoredImport>, Cause> {
        let mut imports = Vec::new();
        for (index, (symbol, used)) in self.symbols.iter().zip(&uses.symbols).enumerate() {
            if !used.named || symbol.st_bind() == elf::STB_LOCAL {
                continue;
            }
            // A file's own definition answers its reference, unless the hash table does not lead
            // to it, or musl cannot see it.
            let version = self.version(index);
            let is_lost = !used.is_exported
                && symbol.st_visibility() == elf::STV_DEFAULT
                && self.is_definition(symbol);
            if symbol.is_undefined(self.endian) || is_lost || used.copy || version & HIDDEN != 0 {
                let name = strings.range(symbol.st_name(self.endian).into())?;
                let flags = ImportFlags {
                    weak: symbol.is_weak(),
                    call_only: !used.eager,
                    copy: used.copy,
                    initial_exec: used.initial_exec,
                };
                let hash = gnu_hash(strings.get(&name));
                imports.push(StoredImport { name, hash, version, flags });
            }
        }
        Ok(imports)
    }

    fn exports(
        &self,
        table: &hash::Table<'_>,
        uses: &mut Uses,
        strings: &mut Strings,
    ) -> Result<Vec<Export>, Cause> {
        let mut exports = Vec::with_capacity(table.chained.len());
        for &chained in &table.chained {
            let index = chained.index;
            let symbol = self.symbols.get(index as usize);
            let Some(symbol) = symbol.filter(|symbol| strings.holds(symbol.st_name(self.endian)))
            else {
                return damaged(format!("symbol {index} or its name lies outside its table"));
            };
            let name = symbol.st_name(self.endian);
            if self.is_definition(symbol)
                && let Some(hash) = table.hash_of(chained, name, strings)?
            {
                uses.symbols[index as usize].is_exported = true;
                exports.push(Export { hash, name, version: self.version(index as usize) });
            }
        }
        // Without its hook, a module with a plain `.so` would pass for a sound library.
        for (symbol, used) in self.symbols.iter().zip(&uses.symbols) {
            if !used.is_exported
                && self.is_definition(symbol)
                && let Ok(name) = strings.range(symbol.st_name(self.endian).into())
                && strings.get(&name).starts_with(b"PyInit_")
            {
                return damaged("its hash table does not lead to its init hook");
            }
        }
        Ok(exports)
    }

    /// Every copy of libstdc++'s locale code defines `std::numpunct<char>::id`, in one of two ABIs.
    fn has_unique_facets(&self, strings: &mut Strings) -> bool {
        const NAMES: [&[u8]; 2] = [b"_ZNSt8numpunctIcE2idE", b"_ZNSt7__cxx118numpunctIcE2idE"];
        let is_id = |symbol: &&S| {
            symbol.st_bind() == elf::STB_GNU_UNIQUE
                && symbol.st_size(self.endian).into() <= 8
                && self.is_definition(symbol)
        };
        self.symbols.iter().filter(is_id).any(|symbol| {
            let name = strings.range(symbol.st_name(self.endian).into());
            name.is_ok_and(|name| NAMES.contains(&strings.get(&name)))
        })
    }

    fn is_definition(&self, symbol: &S) -> bool {
        use elf::{STT_COMMON, STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE, STT_OBJECT, STT_TLS};
        let has_value = symbol.st_value(self.endian).into() != 0
            || symbol.st_type() == STT_TLS
            || symbol.is_absolute(self.endian);
        has_value
            && !symbol.is_undefined(self.endian)
            && matches!(symbol.st_bind(), elf::STB_GLOBAL | elf::STB_WEAK | elf::STB_GNU_UNIQUE)
            && matches!(symbol.st_visibility(), elf::STV_DEFAULT | elf::STV_PROTECTED)
            && matches!(
                symbol.st_type(),
                STT_NOTYPE | STT_OBJECT | STT_FUNC | STT_COMMON | STT_TLS | STT_GNU_IFUNC
            )
    }
}
