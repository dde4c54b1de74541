//! Searches of AArch64 code, with the encodings of the Arm Architecture Reference Manual, C4.1.

use super::scanner::{Instructions, Window};

/// The bits that tell an instruction, and their value.
#[derive(Clone, Copy)]
struct Pattern(u32, u32);

impl Pattern {
    fn matches(self, word: u32) -> bool {
        word & self.0 == self.1
    }
}

/// `ldadd`, `ldclr` and their kin; `swp`; `cas`; `casp`.
const LSE: [Pattern; 4] = [
    Pattern(0x3f20_8c00, 0x3820_0000),
    Pattern(0x3f20_fc00, 0x3820_8000),
    Pattern(0x3fa0_7c00, 0x08a0_7c00),
    Pattern(0xbfa0_7c00, 0x0820_7c00),
];
/// `ldxr` and `ldaxr`, of any size; the same for pairs.
const LOAD_EXCLUSIVE: [Pattern; 2] =
    [Pattern(0x3fff_7c00, 0x085f_7c00), Pattern(0xbfff_0000, 0x887f_0000)];
const LOAD_BYTE: Pattern = Pattern(0xffc0_0000, 0x3940_0000);
/// `cbz`, `cbnz`, `tbz` and `tbnz`.
const TEST_AND_BRANCH: Pattern = Pattern(0x7c00_0000, 0x3400_0000);
const CALL: Pattern = Pattern(0xfc00_0000, 0x9400_0000);
const CALL_REGISTER: Pattern = Pattern(0xffff_fc1f, 0xd63f_0000);
const BRANCH_IF: Pattern = Pattern(0xff00_0010, 0x5400_0000);
/// `mov w0, #30`, which is `_SC_PAGESIZE`.
const PAGE_SIZE_ARGUMENT: u32 = 0x5280_03c0;
/// `cmp xN, #N, lsl #12`
const COMPARE_PAGES: Pattern = Pattern(0xffc0_001f, 0xf140_001f);
/// `cmp w0, #N`
const COMPARE_RESULT: Pattern = Pattern(0xffc0_03ff, 0x7100_001f);
/// `ldr xN, [xM, #1688]`. Entry 211 of NumPy's table is `PyArray_GetNDArrayCFeatureVersion`.
const LOAD_NUMPY_VERSION_FUNCTION: Pattern = Pattern(0xffff_fc00, 0xf943_4c00);
/// `mov xN, #0x1000000`, the flush-to-zero bit.
const FLUSH_TO_ZERO: Pattern = Pattern(0x7fff_ffe0, 0x52a0_2000);
/// `msr fpcr, xN`
const SET_FPCR: Pattern = Pattern(0xffff_ffe0, 0xd51b_4400);

/// `ptrue pN.T`, with which nearly every SVE loop begins.
const ALL_LANES: Pattern = Pattern(0xff3f_fff0, 0x2518_e3e0);

/// How many words on each side of an atomic instruction are looked at.
const NEARBY: usize = 12;

pub(super) fn search(window: &Window<'_>, seen: &mut Instructions) {
    let lead = (window.offset.wrapping_neg() % 4) as usize;
    let (words, _) = window.bytes.get(lead..).unwrap_or_default().as_chunks::<4>();
    let index_of = |at: usize| at.saturating_sub(lead).div_ceil(4).min(words.len());
    let (first, end) = (index_of(window.own.start), index_of(window.own.end));
    const BLOCK: usize = 32;
    for (number, block) in words[first..end].chunks(BLOCK).enumerate() {
        // With no early exit, the compiler tests a whole block with vector instructions.
        if !block.iter().fold(false, |any, &word| any | is_of_interest(u32::from_le_bytes(word))) {
            continue;
        }
        for (index, &word) in (first + number * BLOCK..).zip(block) {
            if is_of_interest(u32::from_le_bytes(word)) {
                examine(words, index, window.offset + (lead + 4 * index) as u64, seen);
            }
        }
    }
}

fn is_of_interest(word: u32) -> bool {
    is_lse(word)
        | (word == PAGE_SIZE_ARGUMENT)
        | FLUSH_TO_ZERO.matches(word)
        | ALL_LANES.matches(word)
        | LOAD_NUMPY_VERSION_FUNCTION.matches(word)
}

fn is_lse(word: u32) -> bool {
    LSE.iter().fold(false, |any, pattern| any | pattern.matches(word))
}

fn examine(words: &[[u8; 4]], index: usize, offset: u64, seen: &mut Instructions) {
    let word = u32::from_le_bytes(words[index]);
    let (before, after) = (&words[index.saturating_sub(NEARBY)..index], &words[index + 1..]);
    if is_lse(word) {
        let after = &after[..NEARBY.min(after.len())];
        if tests_flag(before) {
            seen.has_guarded_lse = true;
        } else if !has_fallback(before, after) && is_code(before, after) {
            seen.unguarded_lse = seen.unguarded_lse.saturating_add(1);
            seen.lse_span.add(offset);
        }
    } else if ALL_LANES.matches(word) {
        seen.sve_span.add(offset);
    } else if word == PAGE_SIZE_ARGUMENT {
        seen.page_limit = seen.page_limit.max(page_limit(after));
    } else if FLUSH_TO_ZERO.matches(word) {
        if after_first(after, SET_FPCR, 1).is_some() {
            seen.add_flusher(offset);
        }
    } else if let Some(version) = least_accepted(after) {
        seen.add_numpy_api(version);
    }
}

fn decoded(words: &[[u8; 4]]) -> impl Iterator<Item = u32> {
    words.iter().map(|&word| u32::from_le_bytes(word))
}

/// The first match among so many words, and the words after it.
fn after_first(words: &[[u8; 4]], wanted: Pattern, within: usize) -> Option<(u32, &[[u8; 4]])> {
    let index = decoded(words).take(within).position(|word| wanted.matches(word))?;
    Some((u32::from_le_bytes(words[index]), &words[index + 1..]))
}

/// Compilers test a flag just before the instruction.
fn tests_flag(before: &[[u8; 4]]) -> bool {
    let last = &before[before.len().saturating_sub(4)..];
    after_first(last, LOAD_BYTE, last.len()).is_some_and(|(load, rest)| {
        decoded(rest).any(|word| TEST_AND_BRANCH.matches(word) && word & 31 == load & 31)
    })
}

/// Where the test lies further off, the older sequence is still beside the instruction.
fn has_fallback(before: &[[u8; 4]], after: &[[u8; 4]]) -> bool {
    let is_exclusive = |word| LOAD_EXCLUSIVE.iter().any(|pattern| pattern.matches(word));
    decoded(before).chain(decoded(after)).any(is_exclusive)
}

/// Constants share the segment, and one random word in a thousand reads as an atomic instruction.
/// Around real ones, most words are everyday instructions, and of several kinds.
fn is_code(before: &[[u8; 4]], after: &[[u8; 4]]) -> bool {
    let (mut everyday, mut kinds) = (0, 0u32);
    for word in decoded(before).chain(decoded(after)) {
        let kind = match word >> 24 {
            0xf9 | 0xa8 | 0xa9 => 0,
            0xaa | 0x2a => 1,
            0x52 | 0xd2 | 0x12 | 0x92 => 2,
            0x91 | 0xd1 | 0x11 | 0x51 | 0x8b | 0xcb => 3,
            0x14 | 0x17 | 0x94 | 0x97 | 0xd6 => 4,
            0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => 5,
            0x71 | 0xf1 | 0x6b | 0xeb => 6,
            // Apart from padding, no instruction begins so.
            top if top & 0x1e == 0 && word != 0 => return false,
            _ => continue,
        };
        everyday += 1;
        kinds |= 1 << kind;
    }
    2 * everyday > before.len() + after.len() && kinds.count_ones() >= 4
}

/// jemalloc calls `sysconf`, and gives up if the result is higher than the size it was built for.
fn page_limit(after_argument: &[[u8; 4]]) -> Option<u64> {
    let (_, rest) = after_first(after_argument, CALL, 12)?;
    let (comparison, rest) = after_first(rest, COMPARE_PAGES, 12)?;
    let (branch, _) = after_first(rest, BRANCH_IF, 6)?;
    let size = u64::from(comparison >> 10 & 0xfff) << 12;
    // b.hi, b.ls
    (matches!(branch & 0xf, 0x8 | 0x9) && size.is_power_of_two()).then_some(size)
}

/// The bound that the result of a call is compared with.
fn least_accepted(after_load: &[[u8; 4]]) -> Option<u8> {
    let (_, rest) = after_first(after_load, CALL_REGISTER, 2)?;
    let (comparison, rest) = after_first(rest, COMPARE_RESULT, 4)?;
    let (branch, _) = after_first(rest, BRANCH_IF, 4)?;
    let bound = u8::try_from(comparison >> 10 & 0xfff).ok()?;
    match branch & 0xf {
        // b.hs, b.lo, b.ge, b.lt
        0x2 | 0x3 | 0xa | 0xb => Some(bound),
        // b.hi, b.ls, b.gt, b.le
        0x8 | 0x9 | 0xc | 0xd => bound.checked_add(1),
        _ => None,
    }
}
