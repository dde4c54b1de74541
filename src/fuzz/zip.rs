//! What must hold for any bytes given as a zip archive or as a deflate stream.

use std::io::{self, Read};

use flate2::bufread::DeflateDecoder;
use flate2::{Compress, Compression, FlushCompress};

use crate::binary::testing::describe;
use crate::binary::{Budget, Content, Source};
use crate::input::{Archive, Deflated, Stream};

/// A few kilobytes can inflate to megabytes, which would only slow the fuzzer down.
const MOST_INFLATED_BYTES: u64 = 1 << 20;

/// The names of an archive that opens are safe, and each member is in place what it is unpacked.
pub fn zip(data: &[u8]) {
    let Ok(archive) = Archive::new(data.to_vec().into()) else { return };
    check_members(&archive);
    for member in archive.members.iter().filter(|member| member.size <= MOST_INFLATED_BYTES) {
        if let Ok(nested) = archive.nested(member) {
            check_members(&nested);
        }
    }
}

fn check_members(archive: &Archive) {
    assert!(archive.members.is_sorted_by(|a, b| a.name < b.name));
    for member in &archive.members {
        assert!(member.name.split(['/', '\\']).all(|part| !matches!(part, "" | "." | "..")));
        let in_place = archive.content(member, &Budget::for_wheel());
        let Ok(reader) = archive.reader(member) else {
            assert!(matches!(in_place, Content::Damaged(_)));
            continue;
        };
        let mut bytes = Vec::new();
        let read = reader.take(MOST_INFLATED_BYTES).read_to_end(&mut bytes);
        let is_whole = read.is_ok() && bytes.len() as u64 == member.size;
        if is_whole && crc32fast::hash(&bytes) == member.crc {
            let unpacked = Content::read(&mut &bytes[..], &Budget::for_wheel());
            assert_eq!(describe(&in_place), describe(&unpacked));
        }
    }
}

/// Skipping ahead in a sound stream gives the bytes that reading it in order does. Few inputs are
/// sound streams, so each is also packed into one. Returns whether each of the two was entered.
pub fn skip(data: &[u8]) -> [bool; 2] {
    [compare_skip(data), compare_skip(&short_blocks(data))]
}

/// A block for each piece of the data, repeated so that the output spans several windows.
fn short_blocks(data: &[u8]) -> Vec<u8> {
    let mut packer = Compress::new(Compression::new(2 + data.len() as u32 % 8), false);
    let mut packed = Vec::with_capacity(64 << 10);
    for piece in data.chunks(40).take(24) {
        let flush = match piece[0] % 4 {
            0 => FlushCompress::Full,
            1 => FlushCompress::Sync,
            // The next block then starts within a byte.
            _ => FlushCompress::Partial,
        };
        packer.compress_vec(&piece.repeat(300), &mut packed, flush).unwrap();
    }
    packer.compress_vec(&[], &mut packed, FlushCompress::Finish).unwrap();
    packed
}

fn compare_skip(packed: &[u8]) -> bool {
    let mut decoder = DeflateDecoder::new(packed);
    let mut in_order = Vec::new();
    let read = decoder.by_ref().take(MOST_INFLATED_BYTES).read_to_end(&mut in_order);
    let size = in_order.len() as u64;
    let is_sound = read.is_ok() && size < MOST_INFLATED_BYTES && decoder.get_ref().is_empty();

    // The length picks the step and the target, so that all of an input can be the stream.
    let length = packed.len() as u64;
    let step = 128 << (length % 3);
    let target = size - size * (length % 16) / 64;
    let deflated = Deflated { packed: packed.to_vec().into(), size, step };
    let enter = |target| deflated.enter_before(target, 4 * MOST_INFLATED_BYTES);
    if !is_sound {
        // Damage before the place of entry goes unseen, so only a panic or a hang is a fault.
        enter(target);
        return false;
    }

    let skip = |unwanted: std::ops::Range<u64>| enter(unwanted.end);
    let open = || -> Box<dyn Read> { Box::new(io::Cursor::new(in_order.clone())) };
    let mut stream = Stream::new(size, open).skipping(&skip);
    stream.keep(Vec::new());
    let tail = stream.read(target..size).unwrap();
    assert!(tail == in_order[target as usize..], "the bytes from {target} on differ");
    stream.has_skipped
}
