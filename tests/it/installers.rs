//! A wheel that passes installs. `tools/installers` holds such cases to real pip and real uv.

use std::io::Write;

use crate::harness::elf::{self, Elf};
use crate::harness::zip::{DATA_DESCRIPTOR, Zip};
use crate::harness::{EXTENSION, FORMATS, HEALTHY, LIBRARY, Run, Scratch, check, healthy};

const PURE: &str = "p-1.0-py3-none-any.whl";
const METADATA: &str = "Metadata-Version: 2.4\nName: p\nVersion: 1.0\n";
const BOTH: &str = "pip and uv refuse";
const PIP: &str = "pip refuses";
const UV: &str = "\"uv refuses";

fn pure() -> Zip {
    Zip::default()
        .with("p/__init__.py", "def main(): pass\n")
        .with("p-1.0.dist-info/METADATA", METADATA)
        .with("p-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        .with("p-1.0.dist-info/RECORD", "")
}

fn with_field(field: &str) -> Zip {
    pure().edit_text("/METADATA", |text| format!("{text}{field}\n"))
}

fn with_scripts(lines: &str) -> Zip {
    pure().with("p-1.0.dist-info/entry_points.txt", format!("[console_scripts]\n{lines}\n"))
}

fn upload(name: &str, bytes: impl AsRef<[u8]>) -> Run {
    Scratch::new().write(name, bytes).check(&["--upload", name])
}

#[track_caller]
fn assert_invalid(wheel: Zip, by: &str, cause: &str) {
    check(PURE, wheel.bytes()).assert_fails(&["invalid-wheel", by, cause]);
}

#[test]
fn what_both_install_stays_green() {
    let wheels = [
        with_field("Requires-Dist: q[a, b] (>=1.0, !=1.5.*,); (os.name == 'nt' or extra > 'a')"),
        with_field("Requires-Dist: q @ git+https://example.invalid/q ; python_version >= '3.x'"),
        with_field("Requires-Python: >=3.6.*"),
        with_field("License: one\n   \n two\nNo field\nRequires-Dist: !"),
        with_scripts("  a = p:main [extra]\n  b=p:main"),
        pure().with("p-1.0.data/scripts/tool", "").with("p/table.data", ""),
        pure().with("p/a.txt", "same").with("p/a.txt", "same").with("/", ""),
        pure().with("p/A.txt", "same").with("p/a.txt", "same"),
    ];
    for wheel in wheels {
        check(PURE, wheel.bytes()).assert_clean();
    }
}

#[test]
fn metadata_that_is_absent_or_unreadable() {
    for file in ["/METADATA", "/WHEEL", "/RECORD"] {
        assert_invalid(pure().without(file), BOTH, "it is missing");
    }
    for file in ["/METADATA", "/WHEEL"] {
        assert_invalid(pure().edit_text(file, |text| format!("\u{feff}{text}")), BOTH, "BOM");
        assert_invalid(pure().edit_text(file, |text| format!("\n{text}")), BOTH, "must give");
    }
    assert_invalid(pure().edit("/METADATA", |it| it.data.extend(b"Author: \xe9")), PIP, "UTF-8");
    assert_invalid(pure().edit_text("/WHEEL", |text| text.replace("1.0", "2.0")), BOTH, "2.0");
    assert_invalid(pure().edit_text("/RECORD", |_| "p/,,\r\r\n".into()), PIP, "blank line");
    assert_invalid(pure().edit_text("/RECORD", |_| "p/,,many\n".into()), UV, "line 1");
}

#[test]
fn versions_and_requirements() {
    let version = |new| pure().edit_text("/METADATA", |text| text.replace("1.0", new));
    assert_invalid(version("1.0-final"), BOTH, "not a valid Version");
    assert_invalid(version("1.1"), UV, "the file name says 1.0");
    assert_invalid(with_field("Requires-Python: 3.11"), UV, "Requires-Python");
    let requirements = [
        ("q >= 1.0 < 2", BOTH),
        ("q[a b]", BOTH),
        ("q; python_version < 3", BOTH),
        ("q; (os_name == 'a'", BOTH),
        ("q>=1.*", PIP),
        ("q; 'a' in extras", PIP),
        ("q===anything", UV),
        ("q @ ../q", UV),
    ];
    for (text, by) in requirements {
        assert_invalid(with_field(&format!("Requires-Dist: {text}")), by, text);
    }
}

#[test]
fn scripts_and_data() {
    assert_invalid(with_scripts("a = p"), BOTH, "module:function");
    assert_invalid(with_scripts("a = p:main()"), UV, "module:function");
    assert_invalid(with_scripts("a = p:main\na = p:main"), UV, "repeats");
    assert_invalid(with_scripts("; why\na = p:main"), PIP, "name = value");
    assert_invalid(with_scripts("python3.12 = p:main"), UV, "interpreter");
    assert_invalid(pure().with("p-1.0.data/lib/x", ""), BOTH, ".data directory");
    assert_invalid(pure().with("table.data", ""), PIP, ".data directory");
    assert_invalid(pure().with("p-1.0.data/scripts/more/x", ""), UV, "directory within");
    assert_invalid(pure().with("p-1.0.data/purelib/p", ""), BOTH, "as a directory");
}

#[test]
fn the_structure_of_the_zip() {
    assert_invalid(pure().with("p/a\tb", ""), UV, "cannot be printed");
    assert_invalid(pure().with("p/é", ""), UV, "not marked so");
    assert_invalid(pure().with("p/more/", "data"), UV, "entry is damaged");
    assert_invalid(Zip { comment: b"\x03".into(), ..pure() }, UV, "comment");
    let bytes = pure().bytes();
    let mut other_crc = bytes.clone();
    other_crc[14] ^= 1;
    let cases = [
        ([b"#!/bin/sh\n", &bytes[..]].concat(), "comes before"),
        ([&bytes[..], b"more"].concat(), "follows the end"),
        (other_crc, "disagree"),
    ];
    for (bytes, cause) in cases {
        check(PURE, bytes).assert_fails(&["invalid-wheel", UV, cause]);
    }
}

#[test]
fn names_are_judged_by_the_systems_that_take_the_wheel() {
    let tagged = |platform: &str, wheel: &Zip| {
        let wheel = wheel.clone().edit_text("/WHEEL", |text| text.replace("any", platform));
        let findings = check(&PURE.replace("any", platform), wheel.bytes()).findings();
        let errors = findings.iter().filter(|finding| finding["severity"] == "error");
        Vec::from_iter(errors.map(|finding| finding["code"].to_string())).concat()
    };
    let platforms = ["any", "manylinux_2_17_x86_64", "macosx_11_0_arm64", "win_amd64"];
    let (conflict, invalid) = ("\"file-conflict\"", "\"invalid-wheel\"");
    let cases = [
        (pure().with("p/A.py", "a = 1").with("p/a.py", ""), [conflict, "", conflict, conflict]),
        (pure().with("p/A", "").with("p/a/b", ""), [conflict, "", conflict, conflict]),
        (pure().with("p\\a.py", ""), [invalid, invalid, invalid, ""]),
        (pure().with("p/why?.txt", ""), ["", "", "", invalid]),
    ];
    for (wheel, expected) in cases {
        assert_eq!(platforms.map(|platform| tagged(platform, &wheel)), expected);
    }
    let findings = check(PURE, pure().with("P/a.py", "").bytes()).findings();
    assert_eq!([&findings[0]["severity"], &findings[0]["code"]], ["warning", "file-conflict"]);
}

#[test]
fn only_the_upload_gate_asks_what_pypi_refuses() {
    let sound = "License-Expression: (mit OR Apache-2.0 WITH LLVM-exception) AND LicenseRef-p\n\
                 Author-email: A. Name <a@example.org>\nProject-URL: Home, https://example.org\n\
                 Description-Content-Type: text/markdown; charset=UTF-8\nDynamic: license-file";
    upload(PURE, with_field(sound).recorded().bytes()).assert_clean();
    let fields = [
        "Requires-Dist: q @ git+https://example.invalid/q",
        "Requires-Python: >=3.6.*",
        "Summary: two\n lines",
        "Home-page: example.org",
        "Project-URL: https://example.org",
        "Author-email: nobody@localhost",
        "License-Expression: MIT OR",
        "License-Expression: BSD",
        "License: MIT\nLicense-Expression: MIT",
        "License-File: ABSENT",
        "Description-Content-Type: text/html",
        "Dynamic: Version",
        "Import-Name: p",
    ];
    let mut cases = Vec::from_iter(fields.map(|field| (PURE, with_field(field))));
    cases.extend([
        ("P-1.0-py3-none-any.whl", pure()),
        ("p-1.0+local-py3-none-any.whl", pure()),
        (PURE, with_scripts("a b = p:main")),
        (PURE, pure().edit_all(|member| member.flags = DATA_DESCRIPTOR)),
    ]);
    for (name, wheel) in cases {
        let bytes = wheel.recorded().bytes();
        check(name, &bytes).assert_clean();
        upload(name, &bytes).assert_fails(&["invalid-wheel", "PyPI refuses"]);
    }
}

fn sdist(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&tar.into_inner().unwrap()).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn the_upload_gate_reads_source_distributions() {
    let info = ("p-1.0/PKG-INFO", METADATA);
    let sound = sdist(&[info]);
    upload("p-1.0.tar.gz", &sound).assert_clean();
    let cases = [
        ("p-1.0.tar.gz", sound[..sound.len() / 2].to_vec(), "cut short"),
        ("p-1.0.tar.gz", sdist(&[("p-1.0/setup.py", "")]), "no PKG-INFO"),
        ("p-1.0.tar.gz", sdist(&[info, ("setup.py", "")]), "one directory"),
        ("p-1.0.tar.gz", sdist(&[(info.0, &METADATA.replace("1.0", "1.0+a"))]), "local version"),
        ("P-1.0.tar.gz", sound.clone(), "must be p-1.0.tar.gz"),
        ("p-1.0.zip", Zip::default().with(info.0, info.1).bytes(), ".tar.gz"),
    ];
    for (name, bytes, cause) in cases {
        check(name, &bytes).assert_clean();
        upload(name, &bytes).assert_fails(&["invalid-wheel", "PyPI refuses", cause]);
    }
}

#[test]
fn every_format_says_that_a_check_was_quick() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, healthy().bytes());
    scratch.write(HEALTHY.replace("1.0-", "1.0-1-"), healthy().bytes());
    let says_so = |arguments: &[&str]| {
        let run = scratch.run(&[&["check"], arguments].concat());
        Vec::from_iter(run.stdout.split_whitespace()).join(" ").contains("only in part")
    };
    for format in FORMATS.into_iter().chain(["html"]) {
        for input in [HEALTHY, "."] {
            assert!(says_so(&["--quick", input, "--format", format]), "{format} of {input}");
        }
    }
    assert!(!says_so(&["."]));
    scratch.write("wheelabi.toml", "quick = true\n");
    assert!(says_so(&["."]) && !says_so(&["--verify", "."]));
}

/// `tools/oracle/damage.py` holds such damage to a real import.
#[test]
fn tables_that_the_loader_refuses() {
    type Edit = fn(&mut Elf);
    let cases: [(&str, Edit, &str); 9] = [
        (EXTENSION, |elf| elf.put(9, &[1]), "padding"),
        (EXTENSION, |elf| elf.put(20, &[2]), "version of the format"),
        (EXTENSION, |elf| elf.put(elf.get(elf::JMPREL) + 8, &[99]), "unsupported-relocation"),
        (EXTENSION, |elf| elf.put(elf.get(elf::JMPREL), &[0; 8]), "not writable"),
        (EXTENSION, |elf| elf.put(elf.get(elf::VERNEED), &[2]), "unknown format"),
        (EXTENSION, |elf| elf.put(elf.get(elf::VERNEED) + 16, &[0]), "wrong hash"),
        (EXTENSION, |elf| elf.put(elf.get(elf::VERSYM) + 2, &[99]), "do not list"),
        (EXTENSION, |elf| elf.put(elf.get(elf::GNU_HASH) + 16, &[0; 8]), "init hook"),
        (LIBRARY, |elf| elf.put(elf.get(elf::GNU_HASH) + 16, &[0; 8]), "undefined-symbol"),
    ];
    for (member, edit, cause) in cases {
        check(HEALTHY, healthy().edit_elf(member, edit).bytes()).assert_fails(&[cause]);
    }
}
