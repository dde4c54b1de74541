//! Reads each slice from its header to its signature, in file order.

use std::ops::Range;
use std::sync::Arc;

use object::Endianness;
use object::macho::{self, MachHeader32, MachHeader64};
use object::read::macho::MachHeader;

use super::header::{self, Commands};
use super::signature::{self, LARGE_PAGE, hash_pages};
use super::{MachO, Signature, Slice, invalid, symbols};
use crate::binary::contents::{Contents, Layout};
use crate::binary::source::{Allowance, Pieces, Source, joined, require_within_limit};
use crate::error::{Cause, damaged};
use crate::platform::Arch;

/// Real files have tens of kilobytes.
const MOST_COMMAND_BYTES: u64 = 4 << 20;
const STEP_BYTES: u64 = 8 * LARGE_PAGE;
/// In a slice under this size, the signature's length does not tell which page size it uses.
const AMBIGUOUS_BYTES: u64 = 8 << 20;
/// From this size on a slice is hashed whole only where it is read whole anyway.
const LARGE_BYTES: u64 = 32 << 20;

/// `None` for another format, and for Mach-O that dyld never loads, such as objects and archives.
pub fn parse(source: &mut dyn Source, head: &[u8]) -> Result<Option<MachO>, Cause> {
    let refusal = "its names are longer, in sum, than any linker writes";
    let allowance = &mut Allowance::new(source.size().saturating_mul(16), refusal);
    let mut slices = Vec::new();
    for range in header::slices(source, head)? {
        let reader = SliceReader { source, range, allowance, is_first: slices.is_empty() };
        let Some(slice) = reader.read_slice()? else { return Ok(None) };
        slices.push(Arc::new(slice));
    }
    Ok((!slices.is_empty()).then(|| MachO { slices, contents: Contents::default() }))
}

struct SliceReader<'a> {
    source: &'a mut dyn Source,
    /// Where the slice lies in the file. All other ranges here count from its start.
    range: Range<u64>,
    allowance: &'a mut Allowance,
    /// Slices are compiled from the same code, so only the first has its code scanned.
    is_first: bool,
}

impl SliceReader<'_> {
    fn read_slice(mut self) -> Result<Option<Slice>, Cause> {
        let head = self.read(0..self.size().min(size_of::<MachHeader64<Endianness>>() as u64))?;
        match head.first_chunk().map(|&magic| u32::from_be_bytes(magic)) {
            Some(macho::MH_MAGIC_64 | macho::MH_CIGAM_64) => self.parse::<MachHeader64<_>>(head),
            Some(macho::MH_MAGIC | macho::MH_CIGAM) => self.parse::<MachHeader32<_>>(head),
            // Static libraries and LLVM's bitcode can be universal too.
            _ if head.starts_with(b"!<arch>") || head.starts_with(b"\xde\xc0\x17\x0b") => Ok(None),
            _ => damaged(format!("its Mach-O header at offset {:#x} is invalid", self.range.start)),
        }
    }

    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn require(&self, what: &str, end: u64) -> Result<(), Cause> {
        if end > self.size() {
            return damaged(format!("it ends after {} bytes, but {what} need {end}", self.size()));
        }
        Ok(())
    }

    fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>, Cause> {
        Ok(self.source.read(self.range.start + range.start..self.range.start + range.end)?)
    }

    /// Reads on until `head` holds the slice's first bytes up to `end`.
    fn extend(&mut self, head: &mut Vec<u8>, end: u64) -> Result<(), Cause> {
        head.extend(self.read(end.min(head.len() as u64)..end)?);
        Ok(())
    }

    fn parse<Mach: MachHeader<Endian = Endianness> + Copy>(
        &mut self,
        mut head: Vec<u8>,
    ) -> Result<Option<Slice>, Cause> {
        let header = *Mach::parse(&head[..], 0).map_err(invalid)?;
        let endian = header.endian().map_err(invalid)?;
        let Some(kind) = header::kind(header.filetype(endian)) else { return Ok(None) };
        let end = size_of::<Mach>() as u64 + u64::from(header.sizeofcmds(endian));
        self.require("its load commands", end)?;
        if end > MOST_COMMAND_BYTES {
            let limit = MOST_COMMAND_BYTES >> 20;
            return Err(Cause::OverLimit(format!("its load commands take over {limit} MiB")));
        }
        self.extend(&mut head, end)?;
        let commands = Commands::parse(&header, endian, kind, &head)?;
        self.require("its segments", commands.end)?;

        let arch = header::arch(header.cputype(endian), header.cpusubtype(endian));
        let layout = self.layout(&commands, arch);
        if self.is_first {
            self.source.lay_out(&layout);
        }
        let tables = joined(symbols::tables::<Mach>(&commands, endian));
        self.require("its tables", tables.last().map_or(0, |table| table.end))?;
        require_within_limit(tables.iter().map(|table| table.end - table.start).sum())?;
        let (pieces, signature) = match commands.signature.clone() {
            None => (self.read_tables(tables)?, Signature::Absent),
            // Only Apple silicon enforces a signature.
            Some(_) if arch != "arm64" => (self.read_tables(tables)?, Signature::Unchecked),
            Some(at) if at.end > self.size() => (self.read_tables(tables)?, Signature::Malformed),
            Some(at) if self.size() >= LARGE_BYTES && !self.source.reads_every_byte() => {
                self.read_signed_start(head, tables, at)?
            }
            Some(at) => self.read_signed(head, tables, at)?,
        };
        let symbols = symbols::read::<Mach>(&commands, endian, &pieces, self.allowance)?;
        let slice = commands.slice;
        let platform = slice.platform.map(|platform| header::platform_on(arch, platform));
        Ok(Some(Slice { arch_name: arch, platform, symbols, signature, layout, ..slice }))
    }

    fn layout(&self, commands: &Commands, arch: &str) -> Layout {
        let Some((text, address)) = &commands.text else { return Layout::default() };
        let text = self.range.start + text.start..self.range.start + text.end;
        let arch = match arch {
            "x86_64" => Some(Arch::X86_64),
            "arm64" => Some(Arch::Aarch64),
            _ => None,
        };
        let code = vec![(text.clone(), *address)];
        Layout { arch, code, constants: vec![text], ..Layout::default() }
    }

    fn read_tables(&mut self, tables: Vec<Range<u64>>) -> Result<Pieces, Cause> {
        self.source.keep(Vec::new());
        let mut pieces = Pieces::new(self.size());
        for table in tables {
            pieces.add(table.start, self.read(table)?);
        }
        Ok(pieces)
    }

    /// Hashes only the pages of the load commands, which every tool that edits a file rewrites.
    fn read_signed_start(
        &mut self,
        mut head: Vec<u8>,
        tables: Vec<Range<u64>>,
        at: Range<u64>,
    ) -> Result<(Pieces, Signature), Cause> {
        require_within_limit(at.end - at.start)?;
        let end = (head.len() as u64).next_multiple_of(LARGE_PAGE);
        self.extend(&mut head, end)?;
        let pieces = self.read_tables(tables)?;
        let blob = self.read(at.clone())?;
        let verdict = signature::directory(&blob, at.start).map(|directory| {
            let signed = overlap(0, &head, &(0..directory.limit));
            directory.judge(&Vec::from_iter(hash_pages(signed, directory.page_size)))
        });
        Ok(match verdict {
            Ok(Signature::Valid) => (pieces, Signature::Unchecked),
            Ok(verdict) | Err(verdict) => (pieces, verdict),
        })
    }

    /// Hashes the pages and picks the tables out as they go by.
    fn read_signed(
        &mut self,
        mut head: Vec<u8>,
        tables: Vec<Range<u64>>,
        at: Range<u64>,
    ) -> Result<(Pieces, Signature), Cause> {
        require_within_limit(at.end - at.start)?;
        // Where the page size may be guessed wrong, a stream must keep the slice for a second try.
        let may_go_back = self.size() < AMBIGUOUS_BYTES;
        self.source.keep(Vec::from_iter(may_go_back.then(|| self.range.clone())));
        let page_size = signature::likely_page_size(&at);
        let mut hashes = Vec::new();
        let mut copies = vec![Vec::new(); tables.len()];
        let end = tables.last().map_or(0, |table| table.end).max(at.start);
        // Every step then begins at the start of a page.
        let page_end = (head.len() as u64).next_multiple_of(LARGE_PAGE);
        self.extend(&mut head, page_end.min(end))?;
        self.each_step(&head, end, |offset, bytes| {
            hashes.extend(hash_pages(overlap(offset, bytes, &(0..at.start)), page_size));
            for (table, copy) in tables.iter().zip(&mut copies) {
                copy.extend_from_slice(overlap(offset, bytes, table));
            }
        })?;
        let mut pieces = Pieces::new(self.size());
        for (table, copy) in tables.iter().zip(copies) {
            pieces.add(table.start, copy);
        }

        let blob = self.read(at.clone())?;
        let directory = match signature::directory(&blob, at.start) {
            Ok(directory) => directory,
            Err(verdict) => return Ok((pieces, verdict)),
        };
        if directory.page_size != page_size || directory.limit != at.start {
            hashes.clear();
            self.each_step(&head, directory.limit, |_, bytes| {
                hashes.extend(hash_pages(bytes, directory.page_size));
            })?;
        }
        Ok((pieces, directory.judge(&hashes)))
    }

    /// Shows every byte before `end` once, with its offset. `head` has been read already.
    fn each_step(
        &mut self,
        head: &[u8],
        end: u64,
        mut visit: impl FnMut(u64, &[u8]),
    ) -> Result<(), Cause> {
        visit(0, overlap(0, head, &(0..end)));
        for start in (head.len() as u64..end).step_by(STEP_BYTES as usize) {
            visit(start, &self.read(start..end.min(start + STEP_BYTES))?);
        }
        Ok(())
    }
}

/// Of the bytes at an offset, those that lie in a range.
fn overlap<'a>(offset: u64, bytes: &'a [u8], range: &Range<u64>) -> &'a [u8] {
    let place = |at: u64| at.saturating_sub(offset).min(bytes.len() as u64) as usize;
    &bytes[place(range.start)..place(range.end)]
}
