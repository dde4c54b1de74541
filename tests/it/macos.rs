//! macOS beyond the fixture pairs: other wheels, options, damage, and dyld's messages.

use serde_json::{Value, json};

use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, Run, Scratch, edited, fixture, list, member, text};

const ARM64: &str = "pkg-1.0-cp311-cp311-macosx_11_0_arm64.whl";
const LIBRARY: &str = "pkg/.dylibs/libfoo.dylib";

fn run(name: &str, options: &[&str]) -> Run {
    Scratch::new().check(&[&[&*fixture(name)], options].concat())
}

#[test]
fn numpy_may_have_a_flat_import_of_its_static_libraries() {
    let fails = |requirement: &str| {
        let run = edited("broken/macos_flat_symbol_in_one_slice", |wheel| {
            let require = |it: &str| format!("{}\nRequires-Dist: {requirement}\n", it.trim_end());
            wheel.edit_text("METADATA", require).edit(EXTENSION, |member| {
                for at in memchr::memmem::find_iter(&member.data.clone(), b"helper") {
                    member.data[at..at + 6].copy_from_slice(b"npy_ab");
                }
            })
        });
        run.findings()
            .iter()
            .any(|it| it["code"] == "undefined-symbol" && it["severity"] == "error")
    };
    assert!(fails("other") && !fails("numpy"));
}

#[test]
fn a_library_can_be_excluded_by_its_path_or_its_file_name() {
    for name in ["libfoo.dylib", "/opt/homebrew/opt/foo/lib/libfoo.dylib"] {
        let run = run("broken/macos_homebrew_path", &["--exclude", name]);
        assert!(run.findings().iter().all(|finding| finding["severity"] == "note"), "{run:?}");
    }
    assert_eq!(run("broken/macos_homebrew_path", &["--exclude", "libbar.dylib"]).code, 1);
}

#[test]
fn another_wheel_can_supply_a_library() {
    let path = fixture("mended/macos_run_path");
    let (_, name) = path.rsplit_once('/').unwrap();
    let scratch = Scratch::new();
    scratch.write(name, Zip::read(&path).without(LIBRARY).recorded().bytes());
    scratch.check(&[name]).assert_fails(&["missing-library", "@rpath/libfoo.dylib"]);
    let other = Zip::read(&fixture("mended/macos_weak_import")).without(EXTENSION);
    scratch.write(ARM64, other.recorded().bytes());
    scratch.check(&[name, "--with", ARM64]).assert_clean();
}

#[test]
fn a_fault_of_one_slice_names_that_slice() {
    let note = "only in the arm64 code";
    run("broken/macos_flat_symbol_in_one_slice", &[]).assert_fails(&["helper", note]);
    assert!(!run("broken/macos_flat_symbol", &[]).stdout.contains(note));
}

#[test]
fn a_library_for_the_other_processor_fails_the_import() {
    let intel = member("broken/macos_architecture", EXTENSION);
    let run = edited("mended/macos_run_path", |wheel| wheel.without(LIBRARY).with(LIBRARY, intel));
    run.assert_fails(&["wrong-architecture", LIBRARY]);
}

#[test]
fn a_program_starts_without_a_function_that_it_binds_late() {
    let mut program = Image(member("broken/macos_libsystem_too_new", EXTENSION));
    program.set(FILE_TYPE, 2);
    program.retype(LC_ID_DYLIB, LC_NOTHING);
    let run = edited("mended/macos_libsystem_too_new", |wheel| wheel.with("pkg/tool", program.0));
    let findings = run.findings();
    let late = findings.iter().find(|it| it["code"] == "undefined-symbol").unwrap();
    assert_eq!((text(&late["severity"]), text(&late["file"])), ("note", "pkg/tool"));
}

#[test]
fn the_symbols_of_such_a_library_are_left_out() {
    let intel = member("broken/macos_library_passed_over", LIBRARY);
    let linked = edited("mended/macos_library_passed_over", |wheel| {
        wheel.without(LIBRARY).with(LIBRARY, intel)
    });
    for run in [linked, run("broken/macos_library_passed_over", &[])] {
        let codes = Vec::from_iter(run.findings().iter().map(|it| text(&it["code"]).to_owned()));
        assert_eq!(codes, ["wrong-architecture"], "{run:?}");
    }
}

/// A thin file for Intel, which needs no signature and so can be edited.
struct Image(Vec<u8>);

const LC_LOAD_DYLIB: u32 = 0xc;
const LC_ID_DYLIB: u32 = 0xd;
const LC_SEGMENT_64: u32 = 0x19;
const LC_UUID: u32 = 0x1b;
const LC_BUILD_VERSION: u32 = 0x32;
const LC_DYLD_INFO_ONLY: u32 = 0x8000_0022;
/// dyld passes over it.
const LC_NOTHING: u32 = 0x7f;
// Offsets in the header, in LC_DYLD_INFO_ONLY, and then in a segment's command.
const FILE_TYPE: usize = 12;
const SIZE_OF_IMPORTS: usize = 20;
const NAME: usize = 8;
const ADDRESS: usize = 24;
const SIZE: usize = 32;
const PERMISSIONS: usize = 60;
const FLAGS: usize = 68;
const SIZE_OF_FIRST_SECTION: usize = 72 + 40;

impl Image {
    fn word(&self, at: usize) -> u32 {
        u32::from_le_bytes(self.0[at..at + 4].try_into().unwrap())
    }

    fn set(&mut self, at: usize, word: u32) {
        self.0[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }

    fn commands(&self, kind: u32) -> Vec<usize> {
        let all = std::iter::successors(Some(32), |&at| Some(at + self.word(at + 4) as usize));
        all.take(self.word(16) as usize).filter(|&at| self.word(at) == kind).collect()
    }

    fn retype(&mut self, kind: u32, new: u32) {
        self.commands(kind).into_iter().for_each(|at| self.set(at, new));
    }

    /// Turns the commands that link libraries into others, and empties the table of imports.
    fn unlink(&mut self, new: u32) {
        self.retype(LC_LOAD_DYLIB, new);
        self.set(self.commands(LC_DYLD_INFO_ONLY)[0] + SIZE_OF_IMPORTS, 0);
    }

    fn segment(&self, name: &str) -> usize {
        let name = format!("{name}\0");
        let mut segments = self.commands(LC_SEGMENT_64).into_iter();
        segments.find(|at| self.0[at + NAME..].starts_with(name.as_bytes())).unwrap()
    }

    fn set_in(&mut self, segment: &str, field: usize, word: u32) {
        self.set(self.segment(segment) + field, word);
    }
}

type Edit = fn(&mut Image);

fn linked_with(sdk: &str, edit: Edit) -> Run {
    const FIXTURE: &str = "mended/macos_data_const";
    let mut image = Image(member(FIXTURE, EXTENSION));
    let parts = sdk.split('.').map(|part| part.parse::<u32>().unwrap()).zip([16, 8, 0]);
    let packed = parts.map(|(part, shift)| part << shift).sum();
    image.set(image.commands(LC_BUILD_VERSION)[0] + 16, packed);
    edit(&mut image);
    edited(FIXTURE, |wheel| wheel.without(EXTENSION).with(EXTENSION, image.0))
}

#[test]
fn a_flaw_of_the_header_is_refused_from_its_own_sdk_on() {
    let cases: [(&str, &str, &str, Edit); 10] = [
        ("SG_READ_ONLY", "15.5", "26.0", |it| it.set_in("__DATA_CONST", FLAGS, 0)),
        ("no LC_UUID", "11.3", "12.0", |it| it.retype(LC_UUID, LC_NOTHING)),
        ("no linked library", "15.2", "15.4", |it| it.unlink(LC_NOTHING)),
        ("__TEXT segment with the wrong", "10.14", "10.15", |it| {
            it.set_in("__TEXT", PERMISSIONS, 7)
        }),
        ("__TEXT segment with the wrong", "10.15.6", "11.0", |it| {
            it.set_in("__TEXT", PERMISSIONS, 7)
        }),
        ("__DATA segment with the wrong", "15.5", "26.0", |it| it.set_in("__DATA", PERMISSIONS, 7)),
        ("__LINKEDIT segment", "10.10", "10.11", |it| it.set_in("__LINKEDIT", PERMISSIONS, 3)),
        ("ends before", "10.15", "11.0", |it| it.set_in("__DATA", SIZE_OF_FIRST_SECTION, 1 << 20)),
        ("whose name another", "15.5", "26.0", |it| {
            it.set_in("__DATA_CONST", NAME + "__DATA".len(), 0);
        }),
        ("lies before", "10.14", "10.15", |it| {
            let (first, second) = (it.segment("__DATA_CONST"), it.segment("__DATA"));
            let end = second + it.word(second + 4) as usize;
            it.0[first..end].rotate_left(second - first);
        }),
    ];
    for (words, spared, refused, edit) in cases {
        linked_with(spared, edit).assert_clean();
        for sdk in [refused, "0.0"] {
            linked_with(sdk, edit).assert_fails(&["unloadable-file", words]);
        }
    }
    linked_with("26.0", |_| {}).assert_clean();
}

#[test]
fn some_flaws_are_refused_with_any_sdk() {
    let cases: [(&str, Edit); 5] = [
        ("no install name", |it| it.retype(LC_ID_DYLIB, LC_NOTHING)),
        ("not the type of a library", |it| it.set(FILE_TYPE, 8)),
        ("a second LC_ID_DYLIB", |it| it.unlink(LC_ID_DYLIB)),
        ("too small", |it| it.set_in("__LINKEDIT", SIZE, 1)),
        ("overlaps", |it| it.set_in("__LINKEDIT", ADDRESS, 16)),
    ];
    for (words, edit) in cases {
        linked_with("10.9", edit).assert_fails(&["unloadable-file", words]);
    }
}

#[test]
fn an_extension_that_is_cut_short_is_reported_with_its_name() {
    let cut = member("mended/macos_run_path", EXTENSION)[..5000].to_vec();
    let run =
        edited("mended/macos_run_path", |wheel| wheel.without(EXTENSION).with(EXTENSION, cut));
    run.assert_fails(&[EXTENSION, "it ends after 5000 bytes"]);
}

fn explain(log: &str) -> Value {
    answer(Scratch::new().write("log", log), "log")
}

fn answer(scratch: &Scratch, argument: &str) -> Value {
    let run = scratch.run(&["explain", argument, "--format=json"]);
    assert_eq!((run.code, &*run.stderr), (0, ""));
    run.json()
}

#[track_caller]
fn assert_explained(message: &str, code: &str, file: &str, cause: &str) {
    let log = format!("ImportError: dlopen(/My Files/ext.so, 0x0002): {message}\n");
    // As it was printed, as `repr` writes it, and as some logs join it.
    for log in [log.clone(), log.replace('\n', "\\n"), log.replace('\n', " ")] {
        let answer = explain(&log);
        let [error] = list(&answer["errors"]) else { panic!("{log}: {answer}") };
        let told = (&error["code"], &error["file"], &error["count"]);
        assert_eq!(told, (&json!(code), &json!(file), &json!(1)), "{log}");
        assert!(text(&error["cause"]).contains(cause), "{log}: {error}");
    }
}

#[test]
fn missing_libraries_are_explained_in_each_wording() {
    for (name, from, code, cause) in [
        ("/opt/libfoo.dylib", "/a/b.so", "missing-library", "/opt/libfoo.dylib is not found"),
        ("'@rpath/libfoo.dylib'", "'/a/b.so'", "missing-library", "@rpath/libfoo.dylib is not"),
        ("/L/Python.framework/Python", "<12-AB> /a/b.so", "missing-library", "each Python keeps"),
        (
            "/usr/lib/swift/libswiftNew.dylib",
            "<12-AB> /a/b.so (built for macOS 14.0 which is newer than running OS)",
            "macos-version",
            "newer macOS",
        ),
    ] {
        let message = format!(
            "Library not loaded: {name}\n  Referenced from: {from}\n  Reason: image not found"
        );
        assert_explained(&message, code, "/a/b.so", cause);
    }
}

#[test]
fn missing_symbols_are_explained_in_each_wording() {
    for (name, library, cause) in [
        ("_foo", "flat namespace\n in /a/b.so", "defined by nothing"),
        ("(_foo)", "'/a/libfoo.1.dylib'", "missing from libfoo.1.dylib"),
        ("_mkfifoat", "    <12-AB> /usr/lib/libSystem.B.dylib", "missing from this macOS"),
    ] {
        let message = format!(
            "Symbol not found: {name}\n  Referenced from: /a/b.so\n  Expected in: {library}"
        );
        assert_explained(&message, "undefined-symbol", "/a/b.so", cause);
    }
    for (name, cause) in [
        ("'___kmpc_fork_call'", "OpenMP"),
        ("(_kCFAllocatorDefault)", "CoreFoundation"),
        ("'_SecTrustEvaluateWithError'", "Security, which is not linked"),
        ("'_XML_Parse'", "libexpat"),
        ("'_PyType_GetName'", "CPython"),
    ] {
        let message = format!("symbol not found in flat namespace {name}");
        assert_explained(&message, "undefined-symbol", "/My Files/ext.so", cause);
    }
}

#[test]
fn a_refused_file_is_explained_by_its_reason_alone() {
    let signed = "code signature in <12-AB> '/a/b.dylib' not valid for use in process";
    for (reason, code, cause) in [
        (
            "mach-o file, but is an incompatible architecture (have (x86_64), need (arm64e))",
            "wrong-architecture",
            "x86_64",
        ),
        (
            "fat file, but missing compatible architecture (have 'i386,x86_64', need 'arm64')",
            "wrong-architecture",
            "i386,x86_64",
        ),
        ("code signature invalid in <12-AB> '/a/b.dylib' (errno=1)", "code-signature", "not match"),
        (&format!("{signed}: Trying to load an unsigned library"), "code-signature", "without"),
        (
            &format!("{signed}: library load disallowed by system policy"),
            "code-signature",
            "quarantine",
        ),
        ("duplicate LC_RPATH '@loader_path'", "unloadable-file", "@loader_path twice"),
        ("__DATA_CONST segment missing SG_READ_ONLY flag", "unloadable-file", "SG_READ_ONLY"),
        ("missing LC_UUID load command", "unloadable-file", "no LC_UUID"),
        ("too many LC_UUID load commands", "unloadable-file", "a second"),
        ("multiple LC_ID_DYLIB found", "unloadable-file", "a second"),
        ("MH_DYLIB is missing LC_ID_DYLIB", "unloadable-file", "no install name"),
        ("found LC_ID_DYLIB found in non-MH_DYLIB", "unloadable-file", "not the type"),
        (
            "missing LC_LOAD_DYLIB (must link with at least libSystem.dylib)",
            "unloadable-file",
            "no linked",
        ),
        ("__TEXT segment permissions is not 'r-x'", "unloadable-file", "permissions"),
        ("segment '__DWARF' filesize exceeds vmsize", "unloadable-file", "too small"),
        ("vm range of segment '__A' overlaps segment '__B'", "unloadable-file", "overlaps"),
        (
            "section '__a' end address 0x9 is beyond containing segment's end",
            "unloadable-file",
            "ends before",
        ),
        ("segment '__A' file offset out of order", "unloadable-file", "lies before"),
        ("segment '__A' vm address out of order", "unloadable-file", "lies before"),
        ("duplicate segment name '__A'", "unloadable-file", "whose name"),
    ] {
        let tried = format!("tried: '/x/b.dylib' (no such file), '/a/b.dylib' ({reason})");
        assert_explained(&tried, code, "/a/b.dylib", cause);
        let needed = "Library not loaded: @rpath/b.dylib\n  Referenced from: /a/ext.so\n  Reason:";
        assert_explained(
            &format!("{needed} {tried}, '/b.dylib' ({reason})"),
            code,
            "/a/b.dylib",
            cause,
        );
    }
    for (reason, code, cause) in [
        ("mach-o, but wrong architecture", "wrong-architecture", "another architecture"),
        ("code signature invalid for '/a/b.so'", "code-signature", "not match"),
        ("cannot load 'b.so' (load command 0x80000034 is unknown)", "macos-version", "chained"),
        ("cannot load 'b.so' (load command 0x80000099 is unknown)", "macos-version", "newer macOS"),
    ] {
        let message = format!("no suitable image found.  Did find:\n\t/a/b.so: {reason}");
        assert_explained(&message, code, "/a/b.so", cause);
    }
}

#[test]
fn other_tools_words_are_not_dylds() {
    let log = "ld: warning: duplicate LC_RPATH '@loader_path' ignored\n\
               otool: README: not a mach-o file\n\
               KeyError: Symbol not found: AAPL\n\
               raise OSError(f\"Library not loaded: {name}\")\n";
    assert_eq!(explain(log)["errors"], json!([]));
}

#[test]
fn a_symbol_is_known_with_its_leading_underscore_and_without() {
    let name = "_ZNSt3__13pmr20get_default_resourceEv";
    for typed in [name, &format!("_{name}")] {
        let answer = answer(&Scratch::new(), typed);
        assert_eq!(answer["name"], name);
        assert_eq!(answer["libraries"][0]["since"], "macOS 14.0");
    }
    assert_eq!(answer(&Scratch::new(), "_PyType_GetName")["python"]["stable_abi_since"], "3.11");
}
