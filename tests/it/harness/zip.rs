//! A zip writer that writes whatever it is told to, valid or not.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use sha2::{Digest, Sha256};

pub const STORED: u16 = 0;
pub const DEFLATED: u16 = 8;
pub const ENCRYPTED: u16 = 1;
pub const DATA_DESCRIPTOR: u16 = 8;

#[derive(Clone, Default)]
pub struct Zip {
    pub members: Vec<Member>,
    pub zip64: bool,
    pub comment: Vec<u8>,
}

/// Each `Option` overrides the truth.
#[derive(Clone, Default)]
pub struct Member {
    pub name: Vec<u8>,
    pub data: Vec<u8>,
    pub method: u16,
    pub flags: u16,
    pub local_name: Option<Vec<u8>>,
    pub packed: Option<Vec<u8>>,
    pub size: Option<u64>,
    pub crc: Option<u32>,
    pub offset: Option<u64>,
}

/// Little-endian fields, each as `value => type`.
macro_rules! fields {
    ($($value:expr => $kind:ty),* $(,)?) => { [$(&($value as $kind).to_le_bytes()[..]),*].concat() };
}

impl Zip {
    /// Reads a fixture. Each of its members is deflated, and has its sizes in its local header.
    pub fn read(path: &str) -> Zip {
        let file = std::fs::read(path).unwrap();
        let (mut zip, mut rest) = (Zip::default(), &file[..]);
        while rest.starts_with(b"PK\x03\x04") {
            let half = |at: usize| usize::from(u16::from_le_bytes([rest[at], rest[at + 1]]));
            let name_end = 30 + half(26);
            let start = name_end + half(28);
            let end = start + half(18) + (half(20) << 16);
            let mut data = Vec::new();
            flate2::read::DeflateDecoder::new(&rest[start..end]).read_to_end(&mut data).unwrap();
            zip = zip.with(&rest[30..name_end], data);
            rest = &rest[end..];
        }
        assert!(rest.starts_with(b"PK\x01\x02"), "{path} was not read to its central directory");
        zip
    }

    pub fn with(mut self, name: impl AsRef<[u8]>, data: impl Into<Vec<u8>>) -> Zip {
        let (name, data) = (name.as_ref().to_vec(), data.into());
        self.members.push(Member { name, data, method: DEFLATED, ..Member::default() });
        self
    }

    /// `RECORD` no longer lists it.
    pub fn without(mut self, ending: &str) -> Zip {
        let member = self.members.remove(self.index(ending));
        self.unlisted(&member.name())
    }

    fn unlisted(mut self, name: &str) -> Zip {
        for record in self.members.iter_mut().filter(|it| it.name.ends_with(b"/RECORD")) {
            let text = String::from_utf8_lossy(&record.data);
            let is_other = |line: &&str| !line.replace('"', "").starts_with(&format!("{name},"));
            record.data = String::from_iter(text.split_inclusive('\n').filter(is_other)).into();
        }
        self
    }

    pub fn data(&self, ending: &str) -> Vec<u8> {
        self.members[self.index(ending)].data.clone()
    }

    /// If the member is renamed, `RECORD` no longer lists it.
    pub fn edit(mut self, ending: &str, edit: impl FnOnce(&mut Member)) -> Zip {
        let index = self.index(ending);
        let name = self.members[index].name();
        edit(&mut self.members[index]);
        if self.members[index].name() == name { self } else { self.unlisted(&name) }
    }

    pub fn edit_text(self, ending: &str, edit: impl FnOnce(&str) -> String) -> Zip {
        self.edit(ending, |member| member.data = edit(str::from_utf8(&member.data).unwrap()).into())
    }

    pub fn edit_all(mut self, edit: impl FnMut(&mut Member)) -> Zip {
        self.members.iter_mut().for_each(edit);
        self
    }

    pub fn stored(self) -> Zip {
        self.edit_all(|member| member.method = STORED)
    }

    /// Makes `RECORD` true again after an edit.
    pub fn recorded(self) -> Zip {
        let line = |member: &Member| match member.name() {
            name if name.ends_with("/RECORD") => format!("{name},,\n"),
            name => {
                let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(&member.data));
                format!("\"{name}\",sha256={hash},{}\n", member.data.len())
            }
        };
        let record: String = self.members.iter().map(line).collect();
        self.edit_text("/RECORD", |_| record)
    }

    fn index(&self, ending: &str) -> usize {
        self.members.iter().position(|member| member.name.ends_with(ending.as_bytes())).unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut file, mut directory) = (Vec::new(), Vec::new());
        for member in &self.members {
            member.write(self.zip64, &mut file, &mut directory);
        }
        let (mut count, mut size, mut start) = (self.members.len(), directory.len(), file.len());
        file.extend(directory);
        if self.zip64 {
            let end = file.len();
            file.extend(b"PK\x06\x06");
            file.extend(fields!(44 => u64, 45 => u16, 45 => u16, 0 => u64));
            file.extend(fields!(count => u64, count => u64, size => u64, start => u64));
            file.extend(b"PK\x06\x07");
            file.extend(fields!(0 => u32, end => u64, 1 => u32));
            (count, size, start) = (usize::MAX, usize::MAX, usize::MAX);
        }
        file.extend(b"PK\x05\x06");
        file.extend(fields!(0 => u32, count => u16, count => u16, size => u32, start => u32));
        file.extend(fields!(self.comment.len() => u16));
        file.extend(&self.comment);
        file
    }
}

impl Member {
    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.name).into_owned()
    }

    pub fn pack(&self) -> Vec<u8> {
        if self.method != DEFLATED {
            return self.data.clone();
        }
        self.deflate(Compression::fast())
    }

    pub fn deflate(&self, level: Compression) -> Vec<u8> {
        let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), level);
        encoder.write_all(&self.data).unwrap();
        encoder.finish().unwrap()
    }

    pub fn true_crc(&self) -> u32 {
        let mut crc = flate2::Crc::new();
        crc.update(&self.data);
        crc.sum()
    }

    fn write(&self, zip64: bool, file: &mut Vec<u8>, directory: &mut Vec<u8>) {
        let packed = self.packed.clone().unwrap_or_else(|| self.pack());
        let size = self.size.unwrap_or(self.data.len() as u64);
        let crc = self.crc.unwrap_or_else(|| self.true_crc());
        let offset = self.offset.unwrap_or(file.len() as u64);
        let (sums, extra) = match zip64 {
            true => (
                fields!(crc => u32, u64::MAX => u64),
                fields!(1 => u16, 16 => u16, size => u64, packed.len() => u64),
            ),
            false => (fields!(crc => u32, packed.len() => u32, size => u32), Vec::new()),
        };
        let start = fields!(45 => u16, self.flags => u16, self.method => u16, 0x21_0000 => u32);
        let lengths = |name: &[u8]| fields!(name.len() => u16, extra.len() => u16);

        let has_descriptor = self.flags & DATA_DESCRIPTOR != 0;
        let early_sums = if has_descriptor { &[0; 12][..] } else { &sums };
        let name = self.local_name.as_ref().unwrap_or(&self.name);
        let header = [b"PK\x03\x04", &start[..], early_sums, &lengths(name), name, &extra];
        file.extend_from_slice(&header.concat());
        file.extend_from_slice(&packed);
        if has_descriptor {
            file.extend([b"PK\x07\x08", &sums[..]].concat());
        }

        let place = fields!(0 => u16, 0 => u64, offset => u32);
        let name = &self.name;
        let record = [b"PK\x01\x02\x2d\0", &start[..], &sums, &lengths(name), &place, name, &extra];
        directory.extend_from_slice(&record.concat());
    }
}
