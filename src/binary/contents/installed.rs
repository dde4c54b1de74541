//! Scans a file that can be read at any offset. Its symbols tell which parts can matter.

use std::io;
use std::ops::Range;

use super::scanner::Scanner;
use super::{Contents, Layout, MOST_SCANNED_BYTES, Vectors, Zeroing};
use crate::binary::macho::Signature;
use crate::binary::source::joined;
use crate::binary::{Budget, Content, Source};
use crate::platform::Arch;

const STEP_BYTES: u64 = 128 << 10;
const SAMPLES: u64 = 8;
const SAMPLE_BYTES: u64 = 8 << 10;
/// More code than this with hardly a vector register in the samples is mostly data.
const MOST_UNTELLING_BYTES: u64 = 4 << 20;
/// Room for a function that only sets a flag.
const INITIALISER_BYTES: u64 = 48;

pub fn read_installed(source: &mut dyn Source, budget: &Budget) -> Content {
    let content = Content::read(source, budget);
    // Every Apple processor has LSE and one size of page, so only NumPy matters in its code.
    let is_for_apple_silicon = content.macho().is_some_and(|it| it.arch() == Some(Arch::Aarch64));
    let wants_strings = may_have_strings(&content);
    let scanned = match content.layout() {
        Some(layout) if wants_strings || !is_for_apple_silicon => {
            Some(scan(layout, wants_strings, source))
        }
        _ => None,
    };
    let content = match scanned {
        None => content,
        Some(Ok(contents)) => content.with_contents(contents),
        Some(Err(error)) => Content::from_io_error(&error),
    };
    if has_unchecked_signature(&content) { content.read_in_part() } else { content }
}

fn has_unchecked_signature(content: &Content) -> bool {
    let mut signed = content.slices().iter().filter(|slice| slice.arch() == Some(Arch::Aarch64));
    signed.any(|slice| slice.signature == Signature::Unchecked)
}

fn scan(layout: &Layout, wants_strings: bool, source: &mut dyn Source) -> io::Result<Contents> {
    let code: Vec<_> = layout.code.iter().map(|(range, _)| range.clone()).collect();
    let whole = joined([&code[..], &layout.constants].concat());
    let is_small = total(&whole) < MOST_SCANNED_BYTES;
    // A single atomic instruction or jemalloc's one comparison can lie anywhere.
    let is_aarch64 = layout.arch == Some(Arch::Aarch64);
    if is_aarch64 && is_small {
        return scan_ranges(whole, layout, source);
    }

    let mut ranges: Vec<_> = code.iter().flat_map(samples).collect();
    for start in layout.initialisers(source)? {
        ranges.push(start..source.size().min(start + INITIALISER_BYTES));
    }
    let has_room = total(&layout.constants) < MOST_SCANNED_BYTES;
    if wants_strings && has_room {
        ranges.extend(layout.constants.iter().cloned());
    }
    let ranges = joined(ranges);
    let has =
        |part: &Range<u64>| ranges.iter().any(|one| one.start <= part.start && part.end <= one.end);
    let has_all_code = code.iter().all(has);
    let mut scanner = Scanner::new(layout);
    feed(&mut scanner, ranges, source)?;
    let first = scanner.finish(layout, source)?;
    let wants_code = first.numpy.is_some()
        || (layout.arch == Some(Arch::X86_64) && may_be_avx(first.zeroing, total(&code)));
    if has_all_code && (has_room || !wants_strings) && !is_aarch64 {
        return Ok(first);
    }
    if wants_code && is_small {
        scanner.start_code_again();
        feed(&mut scanner, joined(code), source)?;
        return scanner.finish(layout, source);
    }
    let is_partial = is_aarch64 || wants_code || (wants_strings && !has_room);
    // Samples can only rule AVX out.
    Ok(Contents { is_partial, zeroing: Zeroing::default(), vectors: Vectors::default(), ..first })
}

/// NumPy hands its C API over in a capsule, and Red Hat's OpenSSL has a switch for FIPS mode.
fn may_have_strings(content: &Content) -> bool {
    let opens_capsule = |name: &[u8]| name.ends_with(b"PyCapsule_GetPointer");
    content.elf().is_some_and(|elf| elf.symbols.defines(b"FIPS_mode"))
        || content.imports().any(|import| opens_capsule(import.name))
}

fn may_be_avx(Zeroing { avx, sse }: Zeroing, code_bytes: u64) -> bool {
    avx / 2 > sse || (sse < Zeroing::STRAY_SSE && code_bytes <= MOST_UNTELLING_BYTES)
}

fn samples(code: &Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let stride = (code.end - code.start).div_ceil(SAMPLES);
    (0..SAMPLES).map(move |number| {
        let start = code.end.min(code.start + number * stride);
        start..code.end.min(start + SAMPLE_BYTES)
    })
}

fn scan_ranges(
    ranges: Vec<Range<u64>>,
    layout: &Layout,
    source: &mut dyn Source,
) -> io::Result<Contents> {
    let mut scanner = Scanner::new(layout);
    feed(&mut scanner, ranges, source)?;
    scanner.finish(layout, source)
}

fn feed(scanner: &mut Scanner, ranges: Vec<Range<u64>>, source: &mut dyn Source) -> io::Result<()> {
    for range in ranges {
        for start in range.clone().step_by(STEP_BYTES as usize) {
            scanner.feed(start, &source.read(start..range.end.min(start + STEP_BYTES))?);
        }
    }
    Ok(())
}

fn total(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}
