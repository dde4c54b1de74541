//! Searches of x86-64 code. Each finds a rare byte or string first, and decodes only around it.
//!
//! A stream gives no instruction boundaries, so a disassembler would be guessing as well.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::scanner::{Instructions, Window};

const PXOR: u8 = 0xef;
/// Also `xorpd`, with a prefix.
const XORPS: u8 = 0x57;

/// `stmxcsr` and `ldmxcsr`, each with a place on the stack.
static STORE_MXCSR: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\x0f\xae\x5c\x24"));
const LOAD_MXCSR: &[u8] = b"\x0f\xae\x54\x24";
const FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO: [u8; 4] = 0x8040u32.to_le_bytes();

/// `call *0x698(%rax)`. Entry 211 of NumPy's table is `PyArray_GetNDArrayCFeatureVersion`.
static NUMPY_VERSION_CALL: LazyLock<Finder<'static>> =
    LazyLock::new(|| Finder::new(b"\xff\x90\x98\x06\0\0"));

pub(super) fn search(window: &Window<'_>, seen: &mut Instructions) {
    const BLOCK: usize = 32;
    for start in window.own.clone().step_by(BLOCK) {
        // With no early exit, the compiler tests a whole block with vector instructions.
        if let Some(block) = window.bytes[start..].first_chunk::<{ BLOCK + 1 }>()
            && !(0..BLOCK).fold(false, |any, at| any | is_zeroing(block[at], block[at + 1]))
        {
            continue;
        }
        for at in start..window.own.end.min(start + BLOCK) {
            count_zeroing(window.bytes, at, seen);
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

/// Counts one by its encoding, if this is the place of its opcode.
fn count_zeroing(bytes: &[u8], at: usize, seen: &mut Instructions) {
    let Some(&operands) = bytes.get(at + 1).filter(|&&next| is_zeroing(bytes[at], next)) else {
        return;
    };
    let register = operands & 7;
    // A VEX prefix ends with the inverse of the third operand.
    let names_it = |last: u8| !last >> 3 & 7 == register;
    let count = match bytes[..at] {
        [.., 0x0f] => &mut seen.zeroing.sse,
        [.., 0xc5, last] if names_it(last) => &mut seen.zeroing.avx,
        [.., 0xc4, map, last] if map & 0x1f == 1 && names_it(last) => &mut seen.zeroing.avx,
        _ => return,
    };
    *count = count.saturating_add(1);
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
    let &[0x89 | 0x8b, operands, next, ..] = &code[prefix..] else { return None };
    let (mode, has_index) = (operands >> 6, operands < 0xc0 && operands & 7 == 4);
    let base = if has_index { next & 7 } else { operands & 7 };
    let displacement = match (mode, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    Some(prefix + 2 + usize::from(has_index) + displacement)
}
