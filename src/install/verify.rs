//! Reads every member of a wheel to its end, against its CRC and its line in `RECORD`.

use std::collections::BTreeMap;
use std::io::{
    Read, {self},
};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::wheel::largest_first;
use crate::input::{Bundle, MOST_MEMBERS};
use crate::text;

/// Past so many, the files that only `RECORD` knows are counted instead of named.
const MOST_ABSENT_NAMED: usize = 1000;
/// The CSV reader takes memory for each column.
const MOST_COMMAS: usize = 16 * MOST_MEMBERS;

#[derive(Default)]
struct Record {
    /// The hash and size columns, by the member's index.
    lines: BTreeMap<usize, (String, String)>,
    absent: Vec<String>,
    absent_count: usize,
}

/// Each member that is not as the wheel says, with its fault.
pub(super) fn mismatches(bundle: &Bundle, dist_info: &str) -> Vec<(String, String)> {
    let record_name = format!("{dist_info}/RECORD");
    let record = read_record(bundle, &record_name);
    // RECORD cannot list its own hash, nor those of its signatures.
    let is_exempt =
        |name: &str| matches!(name.strip_prefix(&record_name), Some("" | ".jws" | ".p7s"));
    let lines_for = |name: &str| record.as_ref().ok().filter(|_| !is_exempt(name));
    let faults = largest_first(bundle, |index| {
        let name = bundle.name(index);
        check(bundle, index, lines_for(name)).err().map(|fault| (name.to_owned(), fault))
    });
    let mut faults: Vec<_> = faults.into_iter().flatten().collect();
    match &record {
        Ok(Record { absent_count: count, .. }) if *count > MOST_ABSENT_NAMED => {
            faults.push((
                record_name.clone(),
                format!("it lists {count} files that are not in the wheel"),
            ));
        }
        Ok(record) => {
            let fault = "RECORD lists it, but it is not in the wheel";
            faults.extend(record.absent.iter().map(|name| (name.clone(), fault.to_owned())));
        }
        Err(fault) => faults.push((record_name.clone(), fault.clone())),
    }
    faults
}

fn read_record(bundle: &Bundle, name: &str) -> Result<Record, String> {
    let bytes = bundle
        .text(bundle.find(name).ok_or("it is missing")?)
        .map_err(|error| error.to_string())?;
    if memchr::memchr_iter(b',', &bytes).count() > MOST_COMMAS {
        return Err(format!("it is over the limit of {MOST_COMMAS} columns"));
    }
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(&bytes[..]);
    let mut record = Record::default();
    for (number, row) in reader.byte_records().enumerate() {
        if number == MOST_MEMBERS {
            return Err(format!("it is over the limit of {MOST_MEMBERS} lines"));
        }
        let row = row.map_err(|error| error.to_string())?;
        if row.as_slice().len() > usize::from(u16::MAX) {
            return Err(format!("its line {} is longer than any member's name", number + 1));
        }
        let column = |index| text::decode(row.get(index).unwrap_or_default()).into_owned();
        let path = column(0).replace('\\', "/");
        let path = path.trim_start_matches("./");
        if let Some(index) = bundle.find(path) {
            record.lines.insert(index, (column(1), column(2)));
        } else if !path.ends_with('/') {
            record.absent_count += 1;
            if record.absent.len() < MOST_ABSENT_NAMED {
                record.absent.push(path.chars().take(4096).collect());
            }
        }
    }
    Ok(record)
}

fn check(bundle: &Bundle, index: usize, record: Option<&Record>) -> Result<(), String> {
    let line = record.map(|record| record.lines.get(&index));
    let (algorithm, expected) =
        line.flatten().and_then(|(hash, _)| hash.split_once('=')).unwrap_or_default();
    let stated_size = bundle.size(index);
    let read = bundle.reader(index).and_then(|reader| {
        let reader = reader.take(stated_size + 1);
        match algorithm {
            "sha384" => measure::<Sha384>(reader),
            "sha512" => measure::<Sha512>(reader),
            _ => measure::<Sha256>(reader),
        }
    });
    let (size, crc, hash) = read.map_err(|error| error.to_string())?;
    if size != stated_size {
        return Err(format!("its data does not have the stated {stated_size} bytes"));
    }
    if bundle.crc(index).is_some_and(|stated| stated != crc) {
        return Err("its CRC-32 does not match its data".into());
    }
    if !bundle.is_named_alike(index).map_err(|error| error.to_string())? {
        return Err("its zip header gives it another name than the zip directory does".into());
    }
    match line {
        None => Ok(()),
        Some(None) => Err("RECORD does not list it".into()),
        Some(Some(_)) if !["sha256", "sha384", "sha512"].contains(&algorithm) => {
            Err("RECORD has no SHA-256, SHA-384 or SHA-512 hash for it".into())
        }
        Some(Some(_)) if expected.trim_end_matches('=') != hash => {
            Err("its hash is not the one in RECORD".into())
        }
        Some(Some((_, listed))) if !listed.is_empty() && listed.trim().parse() != Ok(size) => {
            Err("its size is not the one in RECORD".into())
        }
        Some(Some(_)) => Ok(()),
    }
}

/// The size, CRC-32 and `RECORD`-style hash of the data.
fn measure<D: Digest>(mut reader: impl Read) -> io::Result<(u64, u32, String)> {
    let (mut size, mut crc, mut digest) = (0, flate2::Crc::new(), D::new());
    let mut buffer = vec![0; 64 << 10];
    while let length @ 1.. = reader.read(&mut buffer)? {
        size += length as u64;
        crc.update(&buffer[..length]);
        digest.update(&buffer[..length]);
    }
    Ok((size, crc.sum(), URL_SAFE_NO_PAD.encode(digest.finalize())))
}
