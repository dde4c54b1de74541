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
    // A header takes up to 74 bits, so 128 serve 48 places.
    (0..).zip(bytes.array_windows()).step_by(6).flat_map(|(at, window)| {
        let bits = u128::from_le_bytes(*window);
        // The places where the block type is right, all found at once.
        let mut places = (!bits & !bits >> 1 & bits >> 2) as u64 & ((1 << 48) - 1);
        let shifts = std::iter::from_fn(move || {
            let shift = (places != 0).then(|| places.trailing_zeros())?;
            places &= places - 1;
            Some(u64::from(shift))
        });
        shifts.filter(move |shift| has_valid_codes(bits >> shift)).map(move |shift| at * 8 + shift)
    })
}

/// For three lengths of three bits each, how many of 128 codes they use up.
const CODES_USED: [u8; 512] = {
    const OF_LENGTH: [u8; 8] = [0, 64, 32, 16, 8, 4, 2, 1];
    let (mut table, mut index) = ([0; 512], 0);
    while index < table.len() {
        table[index] = OF_LENGTH[index & 7] + OF_LENGTH[index >> 3 & 7] + OF_LENGTH[index >> 6];
        index += 1;
    }
    table
};

fn has_valid_codes(header: u128) -> bool {
    let field = |start: u32, width: u32| (header >> start) as u32 & ((1 << width) - 1);
    // The lengths of the code that the other codes are written in must leave no code unused.
    let lengths = (header >> 17) as u64 & ((1 << (3 * (field(13, 4) + 4))) - 1);
    let used = (0..7).map(|three| u32::from(CODES_USED[(lengths >> (9 * three)) as usize & 511]));
    used.sum::<u32>() == 128 && field(3, 5) <= 29 && field(8, 5) <= 29
}
