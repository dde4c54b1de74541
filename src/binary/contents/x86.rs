//! Searches of x86-64 code. Each finds a rare byte or string first, and decodes only around it.
//!
//! A stream gives no instruction boundaries, so a disassembler would be guessing as well.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::Zeroing;
use super::scanner::{Instructions, Window};

const PXOR: u8 = 0xef;
/// Also `xorpd`, with a prefix.
const XORPS: u8 = 0x57;
const VZEROUPPER: u8 = 0x77;
const CPUID: u8 = 0xa2;

/// The first bytes of AVX instructions, by the length of the prefix that they begin.
const VEX_2: u8 = 0xc5;
const VEX_3: u8 = 0xc4;
const EVEX: u8 = 0x62;
const LONGEST_PREFIX: usize = 4;
/// So many instructions fit into the margin of a window.
const MOST_FOLLOWERS: usize = 12;

/// `stmxcsr` and `ldmxcsr`, each with a place on the stack.
static STORE_MXCSR: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\x0f\xae\x5c\x24"));
const LOAD_MXCSR: &[u8] = b"\x0f\xae\x54\x24";
const FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO: [u8; 4] = 0x8040u32.to_le_bytes();

/// `call *0x698(%rax)`. Entry 211 of NumPy's table is `PyArray_GetNDArrayCFeatureVersion`.
static NUMPY_VERSION_CALL: LazyLock<Finder<'static>> =
    LazyLock::new(|| Finder::new(b"\xff\x90\x98\x06\0\0"));

const BLOCK: usize = 32;

pub(super) fn search(window: &Window<'_>, seen: &mut Instructions) {
    let mut with_moves = counts_moves(seen.zeroing);
    for start in window.own.clone().step_by(BLOCK) {
        if is_empty_block(window.bytes, start, with_moves) {
            continue;
        }
        let pairs = window.bytes[start..].windows(2);
        for (at, pair) in (start..window.own.end.min(start + BLOCK)).zip(pairs) {
            if is_zeroing(pair[0], pair[1]) || with_moves {
                examine(window, at, seen);
                with_moves = counts_moves(seen.zeroing);
            }
        }
    }
    for at in window.find(&STORE_MXCSR) {
        if flushes_subnormals(window.from(at, 32)) {
            seen.add_flusher(window.offset + at as u64);
        }
    }
    for at in window.find(&NUMPY_VERSION_CALL) {
        if let Some(version) = least_accepted(window.from(at + 6, 40)) {
            seen.add_numpy_api(version);
        }
    }
}

/// Whether the bytes spell an exclusive or of a register with itself.
fn is_zeroing(opcode: u8, operands: u8) -> bool {
    ((opcode == PXOR) | (opcode == XORPS))
        & (operands >= 0xc0)
        & ((operands >> 3 ^ operands) & 7 == 0)
}

/// Whether the opcode moves data to or from a vector register, as most vector instructions do.
fn is_move(opcode: u8) -> bool {
    // movups, movss and their kin; movaps; movd, movq and movdqa; the store of movq
    (opcode & 0xfe == 0x10) | (opcode & 0xfe == 0x28) | (opcode & 0xee == 0x6e) | (opcode == 0xd6)
}

/// Moves are far commoner than zeroing, so they are counted only until one encoding has a clear lead
/// in that. In most files SSE has it within a few pages.
fn counts_moves(zeroing: Zeroing) -> bool {
    zeroing.avx < Zeroing::TELLING_AVX && zeroing.sse < zeroing.avx + Zeroing::STRAY_SSE
}

/// With no early exit, the compiler tests a whole block with vector instructions.
fn is_empty_block(bytes: &[u8], start: usize, with_moves: bool) -> bool {
    let Some(first) = start.checked_sub(LONGEST_PREFIX) else { return false };
    let Some(block) = bytes[first..].first_chunk::<{ LONGEST_PREFIX + BLOCK + 1 }>() else {
        return false;
    };
    let places = || LONGEST_PREFIX..LONGEST_PREFIX + BLOCK;
    let is_other = |at: usize| {
        let (opcode, is_legacy) = (block[at], block[at - 1] == 0x0f);
        let is_avx = (block[at - 2] == VEX_2) | (block[at - 3] == VEX_3) | (block[at - 4] == EVEX);
        (is_legacy | is_avx) & (is_move(opcode) | (opcode == VZEROUPPER) | (opcode == CPUID))
    };
    let has_zeroing = places().fold(false, |any, at| any | is_zeroing(block[at], block[at + 1]));
    !(has_zeroing || (with_moves && places().fold(false, |any, at| any | is_other(at))))
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Sse,
    Avx,
}

/// That of a move or a zeroing, if this is the place of its opcode. The prefix of these has one
/// value for the third operand, so other bytes seldom read as one.
fn encoding(bytes: &[u8], at: usize) -> Option<Encoding> {
    let &[opcode, operands] = bytes.get(at..)?.first_chunk()?;
    let (third_operand, known_bits) = match opcode {
        _ if is_zeroing(opcode, operands) => (operands & 7, 0b0111),
        _ if is_move(opcode) || opcode == VZEROUPPER => (0, 0b1111),
        _ => return None,
    };
    // The prefix holds its inverse.
    let has_it = |byte: u8| !byte >> 3 & known_bits == third_operand;
    match bytes[..at] {
        [.., 0x0f] => Some(Encoding::Sse),
        [.., VEX_2, last] if has_it(last) => Some(Encoding::Avx),
        [.., VEX_3, map, last] if map & 0x1f == 1 && has_it(last) => Some(Encoding::Avx),
        [.., EVEX, map, middle, _] if map & 0x0f == 1 && has_it(middle) => Some(Encoding::Avx),
        _ => None,
    }
}

/// Counts an instruction, if this is the place of its opcode.
fn examine(window: &Window<'_>, at: usize, seen: &mut Instructions) {
    let (bytes, offset) = (window.bytes, window.offset + at as u64);
    let vectors = &mut seen.vectors;
    if bytes[..=at].ends_with(&[0x0f, CPUID]) {
        vectors.cpuid_span.add(offset);
    }
    let Some(encoding) = encoding(bytes, at) else { return };
    let add = |count: &mut u32, more: u32| *count = count.saturating_add(more);
    if is_zeroing(bytes[at], bytes[at + 1]) {
        match encoding {
            Encoding::Sse => add(&mut seen.zeroing.sse, 1),
            Encoding::Avx => add(&mut seen.zeroing.avx, 1),
        }
    }
    match encoding {
        Encoding::Sse => add(&mut vectors.sse, 1),
        Encoding::Avx => {
            add(&mut vectors.avx, 1);
            add(&mut vectors.other_avx, followers(bytes, at));
            vectors.avx_span.add(offset);
        }
    }
}

/// How many AVX instructions come right after the one with this opcode, up to the next that is
/// counted by itself. Here the boundaries are known, so the first byte of each tells.
fn followers(bytes: &[u8], mut at: usize) -> u32 {
    let (mut count, mut map) = (0, 1);
    for _ in 0..MOST_FOLLOWERS {
        let operands = match (map, bytes[at]) {
            (1, VZEROUPPER) => Some(0),
            // These end in a constant of one byte.
            (1, 0x70..=0x73 | 0xc2 | 0xc4..=0xc6) | (3, _) => {
                operand_length(&bytes[at + 1..]).map(|length| length + 1)
            }
            _ => operand_length(&bytes[at + 1..]),
        };
        let Some(next) = operands.map(|length| at + 1 + length) else { break };
        (map, at) = match bytes.get(next..) {
            Some([VEX_2, _, _, ..]) => (1, next + 2),
            Some([VEX_3, map, _, _, ..]) => (map & 0x1f, next + 3),
            Some([EVEX, map, _, _, _, ..]) => (map & 7, next + 4),
            _ => break,
        };
        if encoding(bytes, at) == Some(Encoding::Avx) {
            break;
        }
        count += 1;
    }
    count
}

fn flushes_subnormals(code: &[u8]) -> bool {
    let Some(load) = memmem::find(code, LOAD_MXCSR) else { return false };
    memmem::find(&code[..load], &FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO).is_some()
}

/// The bound of `cmp $N, %eax` and its jump, with nothing but moves around them.
fn least_accepted(code: &[u8]) -> Option<u8> {
    let [0x83, 0xf8, bound @ ..0x7f, rest @ ..] = skip_moves(code) else { return None };
    let condition = match skip_moves(rest) {
        [short @ 0x70..=0x7f, ..] => short & 0xf,
        [0x0f, near @ 0x80..=0x8f, ..] => near & 0xf,
        _ => return None,
    };
    match condition {
        // jb, jae, jl, jge
        0x2 | 0x3 | 0xc | 0xd => Some(*bound),
        // jbe, ja, jle, jg
        0x6 | 0x7 | 0xe | 0xf => Some(bound + 1),
        _ => None,
    }
}

fn skip_moves(mut code: &[u8]) -> &[u8] {
    while let Some(rest) = move_length(code).and_then(|length| code.get(length..)) {
        code = rest;
    }
    code
}

/// The length of a `mov` between a register and a register or memory.
fn move_length(code: &[u8]) -> Option<usize> {
    let prefix = usize::from(matches!(code, [0x40..=0x4f, ..]));
    let [0x89 | 0x8b, operands @ ..] = &code[prefix..] else { return None };
    Some(prefix + 1 + operand_length(operands)?)
}

/// The length of the bytes that name a register, and another or a place in memory.
fn operand_length(code: &[u8]) -> Option<usize> {
    let &[operands, next] = code.first_chunk()?;
    let (mode, has_index) = (operands >> 6, operands < 0xc0 && operands & 7 == 4);
    let base = if has_index { next & 7 } else { operands & 7 };
    let displacement = match (mode, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    Some(1 + usize::from(has_index) + displacement)
}
