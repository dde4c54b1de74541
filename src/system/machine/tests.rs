//! One small system, read as a directory, as images and as snapshots.

use std::path::Path;
use std::sync::Arc;

use super::{Machine, open, snapshot};
use crate::binary::testing::describe;
use crate::input::image::testing::{Item, gzip, saved, tar, zstd};
use crate::input::{Image, Keep, resolve};
use crate::platform::{Arch, Libc, Release};

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/testdata/machine/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// `@name` stands for a fixture and `>path` for a link; anything else is the file's text.
pub type Files<'a> = [(&'a str, &'a str)];

const SYSTEM: &Files = &[
    ("lib64", ">usr/lib64"),
    ("usr/lib64/ld-linux-x86-64.so.2", "@loader.elf"),
    ("usr/lib64/libc.so.6", "@glibc.elf"),
    ("usr/lib64/libc.so", "GROUP ( libc.so.6 )"),
    ("usr/lib64/libplain.so.2", "@plain.elf"),
    ("usr/lib64/glibc-hwcaps/x86-64-v3/libplain.so.2", "@plain.elf"),
    ("opt/demo/libplain.so.2", "@plain.elf"),
    ("opt/demo/libdemo.so.1.5", "@demo.elf"),
    ("opt/demo/libdemo.so.1", ">/opt/demo/libdemo.so.1.5"),
    ("opt/demo/libdemo.so", ">libdemo.so.1"),
    ("opt/demo/private/libhelper.so", "@plain-s390x.elf"),
    ("opt/demo32/libplain.so.2", "@plain-i686.elf"),
    ("opt/module/libmodule.so", "@plain.elf"),
    ("opt/unreachable/libplain.so.2", "@plain.elf"),
    ("etc/ld.so.conf", "include ld.so.conf.d/*.conf /etc/ld.so.conf # itself\n"),
    ("etc/ld.so.conf.d/demo.conf", "/opt/demo/\n/opt/demo32\n"),
    ("etc/ld.so.conf.d/demo.conf.off", "/opt/unreachable\n"),
    ("etc/ld.so.preload", "# tracing\n/opt/demo/libdemo.so.1\n"),
    ("etc/ld.so.cache", "@new.cache"),
];

fn bytes_of(spec: &str) -> Vec<u8> {
    spec.strip_prefix('@').map_or_else(|| spec.into(), fixture)
}

pub fn layer(files: &Files) -> Vec<u8> {
    let bytes: Vec<_> = files.iter().map(|(_, spec)| bytes_of(spec)).collect();
    let items = (files.iter().zip(&bytes)).map(|((name, spec), data)| {
        (name, spec.strip_prefix('>').map_or(Item::File(data), Item::Link))
    });
    tar(&items.collect::<Vec<_>>())
}

#[cfg(unix)]
pub fn write_directory(root: &Path, files: &Files) {
    for (name, spec) in files {
        let path = root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        match spec.strip_prefix('>') {
            Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
            None => std::fs::write(path, bytes_of(spec)).unwrap(),
        }
    }
}

fn machine(layers: &[&Files]) -> Machine {
    machine_keeping(layers, Keep::native_code)
}

pub fn machine_keeping(layers: &[&Files], also: fn(&str) -> Keep) -> Machine {
    let layers: Vec<_> = layers.iter().map(|files| layer(files)).collect();
    let image = Image::from_bytes(&saved(&layers, &[]), None, &move |path| open::keep(path, also));
    open::from_image("image", image.unwrap())
}

fn opened(bytes: &[u8]) -> Result<Machine, String> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("input"), bytes).unwrap();
    Machine::open(&directory.path().join("input")).map_err(|error| error.to_string())
}

fn captured(machine: &Machine) -> Vec<u8> {
    let mut bytes = Vec::new();
    machine.capture(&mut bytes).unwrap();
    bytes
}

/// The system with all that only a running machine tells.
fn running_system() -> Machine {
    let mut machine = Machine { page_size: Some(4096), isa_level: Some(3), ..machine(&[SYSTEM]) };
    machine.set_variable("LD_LIBRARY_PATH", "/opt/module:relative");
    machine.set_variable("LD_PRELOAD", "libplain.so.2 /opt/demo32/libplain.so.2");
    machine
}

fn assert_same(left: &Machine, right: &Machine, paths: &[&str]) {
    assert_eq!(
        left.runtime(Arch::X86_64, None).unwrap(),
        right.runtime(Arch::X86_64, None).unwrap()
    );
    for path in paths {
        let answer = |machine: &Machine| {
            let (real, _) = resolve(&*machine.tree, path).unwrap();
            (describe(&machine.tree.content(&real)), real)
        };
        assert_eq!(answer(left), answer(right));
    }
}

const REACHABLE: [&str; 6] = [
    "/lib64/ld-linux-x86-64.so.2",
    "/lib64/libc.so.6",
    "/lib64/libc.so",
    "/opt/demo/libdemo.so",
    "/opt/demo/private/libhelper.so",
    "/opt/demo32/libplain.so.2",
];

#[test]
fn the_runtime_is_read_from_the_loader_and_its_configuration() {
    let machine = running_system();
    let runtime = machine.runtime(machine.arch().unwrap(), Some(Libc::Musl)).unwrap();
    assert_eq!((runtime.libc, runtime.release), (Libc::Glibc, Release::new(2, 37)));
    assert_eq!(runtime.loader, "/usr/lib64/ld-linux-x86-64.so.2");
    assert_eq!(runtime.default_directories, ["/lib64", "/usr/lib64"]);
    assert_eq!(runtime.hwcaps, ["glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v2"]);
    assert_eq!(runtime.lib_token, "lib64");
    assert_eq!(runtime.preload, ["/opt/demo/libdemo.so.1"]);
    assert_eq!(runtime.cache["libdemo.so.1"], ["/opt/demo/libdemo.so.1"]);
    assert_eq!(runtime.notes, [""; 0]);
    assert_eq!(machine.runtime(Arch::I686, None), None);
}

#[test]
fn without_a_cache_it_is_the_one_that_ldconfig_builds() {
    for isa_level in [None, Some(3)] {
        let runtime =
            |layers| Machine { isa_level, ..machine(layers) }.runtime(Arch::X86_64, None).unwrap();
        let assumed = runtime(&[SYSTEM, &[("etc/ld.so.cache", "")]]);
        assert_eq!(assumed.cache, runtime(&[SYSTEM]).cache);
        assert!(assumed.notes[0].contains("once ldconfig has run"));
    }
}

#[test]
fn a_damaged_cache_is_ignored_with_a_note() {
    let machine = machine(&[SYSTEM, &[("etc/ld.so.cache", "glibc-ld.so.cache1.1")]]);
    let runtime = machine.runtime(Arch::X86_64, None).unwrap();
    assert!(runtime.cache.is_empty());
    assert_eq!(runtime.notes, ["/etc/ld.so.cache was ignored: it is cut short"]);
}

#[test]
fn with_both_libraries_the_machines_own_programs_decide() {
    let musl: &Files = &[("lib/ld-musl-x86_64.so.1", "@musl.elf"), ("bin/sh", "@demo.elf")];
    let both = machine(&[SYSTEM, musl, &[("etc/ld-musl-x86_64.path", "/lib\n/opt/a:/opt/b\n")]]);
    assert_eq!(both.runtime(Arch::X86_64, None).unwrap().libc, Libc::Glibc);
    let runtime = both.runtime(Arch::X86_64, Some(Libc::Musl)).unwrap();
    assert_eq!(runtime.release, Release::with_patch(1, 2, 4));
    assert_eq!(runtime.default_directories, ["/lib", "/opt/a", "/opt/b"]);
}

#[test]
fn a_link_from_glibcs_loader_to_musl_is_no_glibc() {
    let alpine = machine(&[&[
        ("lib/ld-musl-x86_64.so.1", "@musl.elf"),
        ("lib64/ld-linux-x86-64.so.2", ">/lib/ld-musl-x86_64.so.1"),
        ("lib64/libc.so.6", ">/lib/ld-musl-x86_64.so.1"),
    ]]);
    let runtime = alpine.runtime(Arch::X86_64, Some(Libc::Glibc)).unwrap();
    assert_eq!(runtime.libc, Libc::Musl);
    assert_eq!(runtime.default_directories, ["/lib", "/usr/local/lib", "/usr/lib"]);
}

#[cfg(unix)]
#[test]
fn a_sysroot_its_images_and_their_snapshots_agree() {
    for files in [SYSTEM, &SYSTEM[..SYSTEM.len() - 1]] {
        let directory = tempfile::tempdir().unwrap();
        write_directory(directory.path(), files);
        let sysroot = Machine::open(directory.path()).unwrap();
        let (lower, upper) = files.split_at(5);
        let layered = saved(&[gzip(&layer(lower)), zstd(&layer(upper))], &[]);
        for bytes in
            [layer(files), zstd(&layer(files)), gzip(&layered), layered, captured(&sysroot)]
        {
            let machine = opened(&bytes).unwrap();
            assert_same(&sysroot, &machine, &REACHABLE);
            assert_same(&sysroot, &opened(&captured(&machine)).unwrap(), &REACHABLE);
        }
    }
}

#[test]
fn an_images_configuration_gives_the_loaders_variables() {
    let variables = ["PATH=/bin", "LD_LIBRARY_PATH=/opt/a:/opt/b", "LD_PRELOAD=a.so:b.so"];
    let machine = opened(&saved(&[layer(SYSTEM)], &variables)).unwrap();
    assert_eq!(machine.library_path.as_deref(), Some("/opt/a:/opt/b"));
    assert_eq!(machine.preload, ["a.so", "b.so"]);
}

/// `format-1.snapshot` was captured from `running_system`, and is never made again.
#[test]
fn snapshots_of_today_and_of_format_1_hold_the_same_machine() {
    let original = running_system();
    for bytes in [captured(&original), fixture("format-1.snapshot")] {
        let copy = opened(&bytes).unwrap();
        assert_same(&original, &copy, &REACHABLE);
        assert_same(&original, &copy, &["/opt/module/libmodule.so"]);
        assert_eq!((copy.page_size, copy.isa_level), (Some(4096), Some(3)));
        assert_eq!(
            (&copy.library_path, &copy.preload),
            (&original.library_path, &original.preload)
        );
        assert!(resolve(&*copy.tree, "/opt/unreachable").is_err());
    }
}

#[test]
fn what_is_no_machine_gets_a_message_that_names_the_cause() {
    let snapshot = fixture("format-1.snapshot");
    let cases: [(&[u8], &str); 6] = [
        (b"", "neither a tar archive nor a snapshot"),
        (b"<html>", "neither a tar archive nor a snapshot"),
        (b"wheelabi snapshot 2\n...", "format 2, and this wheelabi reads up to format 1"),
        (&snapshot[..snapshot.len() - 4], "the snapshot cannot be read"),
        (&layer(&[("etc/hostname", "")]), "no glibc or musl loader"),
        (&layer(&[("notes.txt", "")]), "neither a Linux image's manifest nor a root file system"),
    ];
    for (bytes, cause) in cases {
        let message = opened(bytes).err().unwrap();
        assert!(message.contains("input: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_snapshot_record_outside_any_directory_is_refused() {
    let records = br#"{"path":["/a/b","folder"]}
"#;
    let error = snapshot::read_records("", &records[..]).err().unwrap();
    assert_eq!(error.to_string(), "/a/b lies in no directory");
}

#[test]
fn a_machine_without_a_loader_cannot_be_captured() {
    let empty = Machine::from_tree("empty", Arc::new(crate::input::MemoryTree::default()));
    assert!(empty.capture(Vec::new()).unwrap_err().to_string().contains("no glibc or musl loader"));
}
