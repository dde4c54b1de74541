//! Assembles environments, root file systems and images from the committed fixtures.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::elf::{Elf, RUNPATH};
use super::zip::Zip;
use super::{EXTENSION, LIBRARY, Scratch, member, testdata};

pub const SITE: &str = "lib/python3.11/site-packages";

pub const LIBFOO: &str = "libfoo.so.1";
/// Its library defines `FOO_1`, which is all that its extension needs.
pub const OLD: &str = "mended/version_of_library_named_by_origin";
/// Its library defines `FOO_2` as well, and its extension needs both.
pub const NEW: &str = "mended/version_of_bundled_library";
/// Its library defines `greet(std::string const&)`, without a version.
pub const CXX: &str = "mended/dual_abi";

/// Contents by relative path.
#[derive(Clone, Default)]
pub struct Files(pub BTreeMap<String, Vec<u8>>);

impl Files {
    /// An x86-64 system with a loader and a C library.
    pub fn root() -> Files {
        Files::default()
            .with("lib64/ld-linux-x86-64.so.2", part("loader"))
            .with("usr/lib64/libc.so.6", part("glibc"))
            .with("etc/os-release", "ID=example\n")
    }

    /// Its interpreter has the `DT_RPATH` of conda's, and exports `PyOnlyInThisBuild`.
    pub fn venv(packages: impl IntoIterator<Item = Files>) -> Files {
        let empty = Files::default()
            .with("pyvenv.cfg", "home = /usr/bin\nversion = 3.11.2\n")
            .with("bin/python", part("python"))
            .with(&format!("{SITE}/README.txt"), "");
        packages.into_iter().fold(empty, |venv, package| venv.below(SITE, package))
    }

    /// As pip installs it. `release` is `NAME VERSION`, and the files go in a directory of that name.
    pub fn package(release: &str, files: &[(&str, Vec<u8>)]) -> Files {
        let (name, version) = release.split_once(' ').unwrap();
        let own = files.iter().map(|(path, data)| (format!("{name}/{path}"), data.clone()));
        let own = Files(own.collect());
        let record: String = own.0.keys().map(|path| format!("{path},,\n")).collect();
        let info = Files::default()
            .with("METADATA", format!("Name: {name}\nVersion: {version}\n"))
            .with("INSTALLER", "pip\n")
            .with("RECORD", record);
        own.below(&format!("{name}-{version}.dist-info"), info)
    }

    pub fn with(mut self, path: &str, data: impl Into<Vec<u8>>) -> Files {
        self.0.insert(path.to_owned(), data.into());
        self
    }

    pub fn without(mut self, path: &str) -> Files {
        self.0.remove(path).unwrap();
        self
    }

    pub fn below(mut self, directory: &str, files: Files) -> Files {
        self.0
            .extend(files.0.into_iter().map(|(path, data)| (format!("{directory}/{path}"), data)));
        self
    }

    /// Adds lines to the metadata of its package.
    pub fn stating(mut self, lines: &str) -> Files {
        let (_, data) = self.0.iter_mut().find(|(path, _)| path.ends_with("/METADATA")).unwrap();
        data.extend(format!("{lines}\n").bytes());
        self
    }

    pub fn zip(&self) -> Zip {
        self.0.iter().fold(Zip::default(), |zip, (name, data)| zip.with(name, data.clone()))
    }

    /// The file name and the bytes of the wheel that its package came from.
    pub fn wheel(&self) -> (String, Vec<u8>) {
        const TAG: &str = "cp311-cp311-manylinux_2_17_x86_64";
        let release =
            self.0.keys().find_map(|path| path.strip_suffix(".dist-info/METADATA")).unwrap();
        let headers = format!("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n");
        let zip =
            self.zip().without("/INSTALLER").with(format!("{release}.dist-info/WHEEL"), headers);
        let zip = zip.edit_text("/METADATA", |text| format!("Metadata-Version: 2.1\n{text}"));
        (format!("{release}-{TAG}.whl"), zip.recorded().bytes())
    }

    pub fn tar(&self) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, data) in &self.0 {
            let mut header = tar::Header::new_gnu();
            header.set_size(data.len() as u64);
            header.set_mode(0o644);
            builder.append_data(&mut header, path, &data[..]).unwrap();
        }
        builder.into_inner().unwrap()
    }
}

pub fn part(name: &str) -> Vec<u8> {
    fs::read(testdata(&format!("machine/{name}.elf"))).unwrap()
}

/// A fixture's `libfoo.so.1`; `name` is like `broken/dual_abi`.
pub fn library(name: &str) -> Vec<u8> {
    member(name, LIBRARY)
}

/// A fixture's `ext.so`, with another `DT_RUNPATH`.
pub fn extension(name: &str, runpath: &str) -> Elf {
    let mut elf = Elf(member(name, EXTENSION));
    elf.set_text(RUNPATH, runpath);
    elf
}

/// A package with an extension and the library that it needs.
pub fn whole(release: &str, fixture: &str) -> Files {
    let files = [("ext.so", extension(fixture, "$ORIGIN").0), (LIBFOO, library(fixture))];
    Files::package(release, &files)
}

/// A package whose extension needs the new library from elsewhere.
pub fn needy() -> Files {
    Files::package("app 2.0", &[("ext.so", extension(NEW, "$ORIGIN").0)])
}

/// `env`, and the machine `root` with both libraries outside its search path.
pub fn with_root(environment: &Files) -> Scratch {
    let root = Files::root()
        .with("opt/old/libfoo.so.1", library(OLD))
        .with("opt/new/libfoo.so.1", library(NEW));
    let scratch = Scratch::new();
    scratch.lay("root", &root).lay("env", environment);
    scratch
}

pub fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(data: &[u8]) -> Vec<u8> {
    compress_to_vec(data, CompressionLevel::Fastest)
}

fn image_config(variables: &[&str]) -> String {
    json!({"os": "linux", "architecture": "amd64", "config": {"Env": variables}}).to_string()
}

/// An image as `docker save` writes it.
pub fn saved(layers: &[Files], variables: &[&str]) -> Files {
    let names: Vec<_> = (0..layers.len()).map(|index| format!("{index}/layer.tar")).collect();
    let manifest = json!([{"Config": "config.json", "Layers": names}]).to_string();
    Files(names.into_iter().zip(layers.iter().map(Files::tar)).collect())
        .with("config.json", image_config(variables))
        .with("manifest.json", manifest)
}

/// An OCI layout; `compression` is the suffix of the layers' media type.
pub fn oci(layers: &[Files], compression: &str) -> Files {
    let mut files = Files::default().with("oci-layout", r#"{"imageLayoutVersion":"1.0.0"}"#);
    let mut blob = |kind: &str, data: Vec<u8>| -> Value {
        let hash: String = Sha256::digest(&data).iter().map(|byte| format!("{byte:02x}")).collect();
        let (kind, size) = (format!("application/vnd.oci.image.{kind}"), data.len());
        files.0.insert(format!("blobs/sha256/{hash}"), data);
        json!({"mediaType": kind, "digest": format!("sha256:{hash}"), "size": size})
    };
    let compress = if compression == "zstd" { zstd } else { gzip };
    let kind = format!("layer.v1.tar+{compression}");
    let layers: Vec<_> = layers.iter().map(|layer| blob(&kind, compress(&layer.tar()))).collect();
    let config = blob("config.v1+json", image_config(&[]).into());
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": layers});
    let manifest = blob("manifest.v1+json", manifest.to_string().into());
    files.with("index.json", json!({"schemaVersion": 2, "manifests": [manifest]}).to_string())
}
