use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::*;

/// Words from a vocabulary that keeps changing, so that old output falls out of use.
fn prose(seed: u64, length: usize) -> Vec<u8> {
    let mut state = seed;
    let mut bytes = Vec::new();
    while bytes.len() < length {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let word = (state >> 50) + (bytes.len() as u64 >> 17 << 14);
        bytes.extend_from_slice(&word.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes()[..4]);
        bytes.truncate(bytes.len() - (state >> 40 & 1) as usize);
    }
    bytes.iter().map(|byte| byte & 0x3f).collect()
}

fn pack(data: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(level));
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

/// Where the stream was entered, after checking all that is read from there.
fn enter(packed: &[u8], data: &[u8], target: usize, allowance: u64) -> Option<usize> {
    let stream = Deflated::new(packed.to_vec().into(), data.len() as u64);
    let (mut reader, position) = stream.enter_before(target as u64, allowance)?;
    let mut rest = Vec::new();
    reader.read_to_end(&mut rest).unwrap();
    assert!(position as usize <= target && rest == data[position as usize..]);
    Some(position as usize)
}

#[test]
fn an_opening_ends_at_any_bit_and_a_closing_starts_there() {
    for (bit, fill) in (0..8).flat_map(|bit| [(bit, Fill::One), (bit, Fill::Other)]) {
        let (mut bytes, made_up) = splice::opening(fill, 0xff, bit);
        assert_eq!(bytes.last(), Some(&(0xff << bit)));
        bytes.truncate(bytes.len() - usize::from(bit == 0));
        splice::close(&mut bytes, bit);
        let (mut decoder, mut output) = (Decompress::new(false), Vec::with_capacity(1 << 16));
        let status = decoder.decompress_vec(&bytes, &mut output, FlushDecompress::None).unwrap();
        assert_eq!((status, decoder.total_in()), (Status::StreamEnd, bytes.len() as u64));
        assert_eq!(output, vec![fill as u8; made_up]);
    }
}

#[test]
fn what_is_read_after_entering_is_the_streams_own_output() {
    for (seed, level) in [(1, 2), (2, 6), (3, 9)] {
        let data = prose(seed, 4 << 20);
        let position = enter(&pack(&data, level), &data, data.len() - 100_000, u64::MAX);
        assert!(position > Some(1 << 20), "level {level}: {position:?}");
    }
}

#[test]
fn a_deflate_stream_inside_the_data_is_not_taken_for_the_outer_one() {
    let inner = pack(&prose(4, 1 << 20), 6);
    let data = [prose(5, 3 << 20), inner, prose(6, 1 << 18)].concat();
    assert!(enter(&pack(&data, 6), &data, data.len() - 1000, u64::MAX).is_some());
}

#[test]
fn output_that_keeps_copying_from_before_is_never_certain() {
    let mut data = prose(7, 4 << 20);
    for piece in data.chunks_exact_mut(4096) {
        piece[..32].copy_from_slice(b"this is copied from piece before");
    }
    assert_eq!(enter(&pack(&data, 6), &data, data.len() - 1000, u64::MAX), None);
}

#[test]
fn a_changed_stream_is_read_as_in_order_or_not_entered() {
    let packed = pack(&prose(9, 3 << 20), 6);
    let mut entered = 0;
    for round in 1..=100 {
        let mut changed = packed.clone();
        changed[packed.len() - round * 15_013] ^= 1 << (round % 8);
        let mut data = Vec::new();
        if DeflateDecoder::new(&changed[..]).read_to_end(&mut data).is_ok() {
            entered += enter(&changed, &data, data.len() - 1000, 16 << 20).iter().count();
        }
    }
    assert!(entered > 50, "{entered}");
}

#[test]
fn a_search_gives_up_on_damage_on_stored_blocks_and_at_its_allowance() {
    let data = prose(8, 4 << 20);
    let (packed, target) = (pack(&data, 6), data.len() - 1000);
    assert!(enter(&packed, &data, target, 16 << 20).is_some());
    assert_eq!(enter(&packed, &data, target, 1 << 20), None);
    assert_eq!(enter(&packed[..packed.len() - 100], &data, target, 16 << 20), None);
    assert_eq!(enter(&pack(&data, 0), &data, target, 16 << 20), None);
}

#[test]
fn a_block_is_recognised_at_any_bit() {
    let header = &pack(&prose(1, 1 << 20), 6)[..16];
    let header = u128::from_le_bytes(header.try_into().unwrap());
    for bit in 0..200 {
        let mut bytes = vec![0; 64];
        bytes[bit / 8..][..16].copy_from_slice(&(header << (bit % 8)).to_le_bytes());
        assert!(splice::likely_block_starts(&bytes).any(|start| start == bit as u64), "{bit}");
    }
}
