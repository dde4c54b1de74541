//! The bits that make a run of deflate blocks a stream of its own. RFC 1951 gives the format.

/// How far back a block may copy from.
pub const WINDOW_BYTES: usize = 32 << 10;

/// What a made-up window is full of. Both bytes have fixed codes of nine bits.
#[derive(Clone, Copy)]
pub enum Fill {
    One = 0xff,
    Other = 0xfe,
}

/// Blocks that fill the window and end just before a bit, followed by the rest of that bit's
/// byte. Also gives the length of their output.
pub fn opening(fill: Fill, byte: u8, bit: u64) -> (Vec<u8>, usize) {
    let length = WINDOW_BYTES as u16;
    let mut bytes = [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes()].concat();
    bytes.resize(bytes.len() + WINDOW_BYTES, fill as u8);

    // A fixed block takes ten bits and each literal nine, so some count ends at any bit.
    let literals = (bit as usize % 8 + 6) % 8;
    let code = u128::from((0x100 | fill as u16).reverse_bits() >> 7);
    let block = (0..literals).fold(0b010, |block, index| block | code << (3 + 9 * index));
    bytes.extend_from_slice(&block.to_le_bytes()[..(10 + 9 * literals) / 8]);
    // The block's last seven bits are zeros.
    bytes.push(byte & 0xff << (bit % 8));
    (bytes, WINDOW_BYTES + literals)
}

/// Puts an empty, final, stored block at a bit. The bytes end with the last one before that bit.
pub fn close(bytes: &mut Vec<u8>, bit: u64) {
    let used = bit % 8;
    let last = if used > 0 { bytes.pop().unwrap_or_default() } else { 0 };
    let header = u16::from(last) & ((1 << used) - 1) | 1 << used;
    bytes.extend_from_slice(&header.to_le_bytes()[..(used + 3).div_ceil(8) as usize]);
    bytes.extend_from_slice(&[0, 0, 0xff, 0xff]);
}

/// The bits at which a dynamic block that is not the last could begin: about one in a thousand.
pub fn likely_block_starts(bytes: &[u8]) -> impl Iterator<Item = u64> {
    (0..).zip(bytes.array_windows()).flat_map(|(at, window)| {
        let bits = u128::from_le_bytes(*window);
        (0..8)
            .filter(move |shift| is_dynamic_header(bits >> shift))
            .map(move |shift| at * 8 + shift)
    })
}

fn is_dynamic_header(bits: u128) -> bool {
    let field = |start: u32, width: u32| (bits >> start) as u32 & ((1 << width) - 1);
    // The lengths of the code that the other codes are written in must leave no code unused.
    let lengths = (0..field(13, 4) + 4).map(|index| field(17 + 3 * index, 3));
    field(0, 3) == 0b100
        && field(3, 5) <= 29
        && field(8, 5) <= 29
        && lengths.filter(|&length| length > 0).map(|length| 128 >> length).sum::<u32>() == 128
}
