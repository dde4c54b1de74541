//! A peer for the benchmark: inflates each ELF member from its start as far as its tables reach.
//!
//! `inflate plan WHEEL` prints, largest first, where each member's data lies and how much of it is
//! needed. `inflate run WHEEL PLAN THREADS` inflates just that; only this step is timed.
//! `inflate sum WHEEL THREADS` inflates every member and sums it, the floor of a plain check.
//! `inflate hash WHEEL THREADS` inflates and hashes every member, which `--verify` cannot do without.

use ring::digest::{Context, SHA256};
use std::cmp::Reverse;
use std::error::Error;
use std::fs::{
    File, {self},
};
use std::io::{
    BufReader, Read, Seek, SeekFrom, {self},
};

use flate2::bufread::DeflateDecoder;
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, elf};
use rayon::iter::{ParallelBridge, ParallelIterator};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["plan", wheel] => plan(wheel),
        ["run", wheel, plan, threads] => run(wheel, &fs::read_to_string(plan)?, threads.parse()?),
        ["sum", wheel, threads] => each_member(wheel, threads.parse()?, || {
            let mut crc = crc32fast::Hasher::new();
            move |bytes: &[u8]| std::hint::black_box(&mut crc).update(bytes)
        }),
        ["hash", wheel, threads] => each_member(wheel, threads.parse()?, || {
            let mut digest = Context::new(&SHA256);
            move |bytes: &[u8]| std::hint::black_box(&mut digest).update(bytes)
        }),
        _ => {
            Err("usage: inflate plan WHEEL | run WHEEL PLAN THREADS | sum|hash WHEEL THREADS"
                .into())
        }
    }
}

fn inflater(wheel: &str, offset: u64) -> io::Result<impl Read> {
    let mut file = File::open(wheel)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(DeflateDecoder::new(BufReader::with_capacity(64 << 10, file)))
}

fn plan(wheel: &str) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    let mut jobs = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index)?;
        if member.compression() != zip::CompressionMethod::DEFLATE {
            continue;
        }
        let offset = member.data_start().ok_or("a member has no data")?;
        let (mut reader, mut data) = (inflater(wheel, offset)?, Vec::new());
        reader.by_ref().take(4).read_to_end(&mut data)?;
        if data == elf::ELFMAG {
            reader.read_to_end(&mut data)?;
            let needed = tables_end::<elf::FileHeader64<Endianness>>(&data)
                .or_else(|| tables_end::<elf::FileHeader32<Endianness>>(&data));
            jobs.extend(needed.map(|needed| (offset, needed)));
        }
    }
    jobs.sort_unstable_by_key(|&(_, needed)| Reverse(needed));
    jobs.iter().for_each(|(offset, needed)| println!("{offset} {needed}"));
    Ok(())
}

/// A table of unstated size counts only up to its start, which errs in this peer's favour.
fn tables_end<H: FileHeader<Endian = Endianness>>(data: &[u8]) -> Option<u64> {
    let header = H::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let dynamic = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_DYNAMIC)?;
    let entries = dynamic.dynamic(endian, data).ok()??;
    let value = |tag| -> Option<u64> {
        Some(entries.iter().find(|entry| entry.d_tag(endian) == tag)?.d_val(endian).into())
    };
    let offset = |tag| {
        let address = value(tag)?;
        let mut loads = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
        loads.find_map(|load| {
            let (start, size) = load.file_range(endian);
            let within = address.checked_sub(load.p_vaddr(endian).into())?;
            (within < size).then_some(start + within)
        })
    };
    let sized = [
        (elf::DT_STRTAB, elf::DT_STRSZ),
        (elf::DT_RELA, elf::DT_RELASZ),
        (elf::DT_REL, elf::DT_RELSZ),
        (elf::DT_JMPREL, elf::DT_PLTRELSZ),
    ];
    let others = [elf::DT_SYMTAB, elf::DT_VERSYM, elf::DT_VERDEF, elf::DT_VERNEED];
    let hash = offset(elf::DT_GNU_HASH).or_else(|| offset(elf::DT_HASH));
    let ends = sized.into_iter().filter_map(|(start, size)| Some(offset(start)? + value(size)?));
    let (start, size) = dynamic.file_range(endian);
    ends.chain(others.into_iter().filter_map(offset)).chain(hash).chain([start + size]).max()
}

/// Shows the bytes of each deflated member to a watcher of its own.
fn each_member<W: FnMut(&[u8])>(wheel: &str, threads: usize, new_watcher: fn() -> W) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index)?;
        if member.compression() == zip::CompressionMethod::DEFLATE {
            members
                .push((Reverse(member.size()), member.data_start().ok_or("a member has no data")?));
        }
    }
    members.sort_unstable();
    let new_buffer = || vec![0; 128 << 10];
    members.into_iter().par_bridge().try_for_each_init(new_buffer, |buffer, (_, offset)| {
        let (mut reader, mut watcher) = (inflater(wheel, offset)?, new_watcher());
        while let length @ 1.. = reader.read(buffer)? {
            watcher(&buffer[..length]);
        }
        Ok(())
    })
}

fn run(wheel: &str, plan: &str, threads: usize) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    plan.lines().par_bridge().try_for_each(|line| {
        let (offset, needed) = line.split_once(' ').ok_or("a line of the plan has no space")?;
        let (mut reader, mut left) = (inflater(wheel, offset.parse()?)?, needed.parse::<usize>()?);
        let mut buffer = vec![0; left.min(256 << 10)];
        while left > 0 {
            let length = left.min(buffer.len());
            reader.read_exact(&mut buffer[..length])?;
            left -= length;
        }
        Ok(())
    })
}
