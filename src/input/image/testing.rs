//! Builds small images in memory.

use std::io::Write;

use tar::{EntryType, Header};

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Directory,
    File(&'a [u8]),
    Link(&'a str),
    HardLink(&'a str),
}

/// Names are written as they are, `..` included; long ones take a GNU extension.
pub fn tar<N: AsRef<str>>(items: &[(N, Item)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut append = |name: &[u8], kind, data: &[u8], target: &str| {
        let mut header = Header::new_gnu();
        let copy = |field: &mut [u8], text: &[u8]| {
            field.iter_mut().zip(text).for_each(|(to, from)| *to = *from)
        };
        copy(&mut header.as_old_mut().name, name);
        copy(&mut header.as_old_mut().linkname, target.as_bytes());
        header.set_entry_type(kind);
        header.set_size(data.len() as u64);
        header.set_cksum();
        builder.append(&header, data).unwrap();
    };
    for (name, item) in items {
        let name = name.as_ref().as_bytes();
        if name.len() > 100 {
            append(b"././@LongLink", EntryType::GNULongName, name, "");
        }
        match *item {
            Item::Directory => append(name, EntryType::Directory, b"", ""),
            Item::File(data) => append(name, EntryType::Regular, data, ""),
            Item::Link(target) => append(name, EntryType::Symlink, b"", target),
            Item::HardLink(target) => append(name, EntryType::Link, b"", target),
        }
    }
    builder.into_inner().unwrap()
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

#[cfg(test)]
pub fn zstd(data: &[u8]) -> Vec<u8> {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    compress_to_vec(data, CompressionLevel::Fastest)
}

/// As `docker save` writes it, with the layers stored in reverse and the manifest last.
pub fn saved(layers: &[Vec<u8>], variables: &[&str]) -> Vec<u8> {
    let names: Vec<_> = (0..layers.len()).map(|index| format!("{index}/layer.tar")).collect();
    let config = serde_json::json!({"os": "linux", "config": {"Env": variables}}).to_string();
    let manifest = serde_json::json!([{"Config": "config.json", "Layers": names}]).to_string();
    let mut items: Vec<_> = names
        .iter()
        .zip(layers)
        .rev()
        .map(|(name, data)| (name.as_str(), Item::File(data)))
        .collect();
    items.push(("config.json", Item::File(config.as_bytes())));
    items.push(("manifest.json", Item::File(manifest.as_bytes())));
    tar(&items)
}

/// `a/` is a directory, `a>b` a link, `a=b` a hard link and `a:text` a file, with `|` for line ends.
pub fn described_layer(text: &str) -> Vec<u8> {
    let lines: Vec<String> = text.lines().map(|line| line.trim().replace('|', "\n")).collect();
    let items =
        lines.iter().map(|line| match line.find(['>', '=', ':']).map(|at| line.split_at(at)) {
            Some((name, rest)) if rest.starts_with('>') => (name, Item::Link(&rest[1..])),
            Some((name, rest)) if rest.starts_with('=') => (name, Item::HardLink(&rest[1..])),
            Some((name, rest)) => (name, Item::File(&rest.as_bytes()[1..])),
            None if line.ends_with('/') => (line.as_str(), Item::Directory),
            None => (line.as_str(), Item::File(b"")),
        });
    tar(&items.collect::<Vec<_>>())
}
