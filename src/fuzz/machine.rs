//! What must hold for any bytes given as a loader cache, a snapshot or an image.

use std::sync::Arc;

use crate::input::image::testing::{self, described_layer};
use crate::input::{Image, MemoryTree, Node};
use crate::install::Installation;
use crate::install::environment::{self, Environment};
use crate::platform::Arch;
use crate::system::machine::built_in::BuiltIn;
use crate::system::machine::{Machine, cache, open, snapshot};

/// Reads any bytes as an `ld.so.cache`.
pub fn loader_cache(data: &[u8]) {
    for entries in [false, true].into_iter().flat_map(|order| cache::parse(data, order)) {
        for arch in Arch::ALL {
            let chosen = cache::select(&entries, arch, &["glibc-hwcaps/x86-64-v3".into()]);
            assert!(chosen.values().flatten().count() <= entries.len());
        }
    }
    let built_in = BuiltIn::find(data);
    assert_eq!(BuiltIn::find(&built_in.excerpt()).directories, built_in.directories);
}

/// The bytes are also taken as the records alone, which compression would hide from a fuzzer.
pub fn snapshot(data: &[u8]) {
    for machine in [snapshot::read("", data), snapshot::read_records("", data)].iter().flatten() {
        assert_survives_capture(machine);
    }
}

fn assert_survives_capture(machine: &Machine) {
    let Some(arch) = machine.arch() else { return };
    let mut bytes = Vec::new();
    machine.capture(&mut bytes).unwrap();
    let copy = snapshot::read("", &bytes[..]).unwrap();
    assert_eq!(copy.runtime(arch, None), machine.runtime(arch, None));
}

/// The bytes are taken as an archive. Checksums would hide most of that from a fuzzer, so they
/// are also taken as a description of layers, a member a line.
pub fn image(data: &[u8]) {
    let read =
        |bytes: &[u8]| Image::from_bytes(bytes, None, &|path| open::keep(path, environment::keep));
    if let Ok(image) = read(data) {
        examine(image);
    }
    let text = String::from_utf8_lossy(data).replace('\0', "");
    let layers: Vec<_> = text.split("\n\n").take(4).map(described_layer).collect();
    let Ok(plain) = read(&testing::saved(&layers, &[])) else { return };
    // Compressing takes far longer than all the rest.
    if data.len().is_multiple_of(16) {
        let packed: Vec<_> = layers.iter().map(|layer| testing::gzip(layer)).collect();
        let packed = read(&testing::saved(&packed, &[])).unwrap();
        assert_eq!(format!("{:?}", plain.tree), format!("{:?}", packed.tree));
    }
    examine(plain);
}

fn examine(image: Image) {
    assert_well_formed(&image.tree);
    let machine = open::from_image("", image);
    assert_survives_capture(&machine);
    for path in Environment::find_in(&*machine.tree) {
        let mut environment =
            Environment::read_for(Arc::clone(&machine.tree), &path, &Default::default()).unwrap();
        let installation = Installation::of_environment(&mut environment);
        let mut blamed = environment.troubles.iter().filter_map(|trouble| trouble.package);
        assert!(blamed.all(|package| installation.judged.contains(&package)));
    }
}

fn assert_well_formed(tree: &MemoryTree) {
    for (path, _) in tree.below("") {
        assert!(path.split('/').skip(1).all(|part| !matches!(part, "" | "." | "..")), "{path}");
        let directory = crate::text::parent(path);
        let has_directory = matches!(tree.get(directory), Some(Node::Directory));
        assert!(directory.is_empty() || has_directory, "{path}");
    }
}
