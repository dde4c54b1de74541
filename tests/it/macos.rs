//! macOS beyond the fixture pairs: other wheels, options, damage, and dyld's messages.

use serde_json::{Value, json};

use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, Run, Scratch, check, fixture, list, member, text};

const ARM64: &str = "pkg-1.0-cp311-cp311-macosx_11_0_arm64.whl";
const LIBRARY: &str = "pkg/.dylibs/libfoo.dylib";

fn run(name: &str, options: &[&str]) -> Run {
    Scratch::new().check(&[&[&*fixture(name)], options].concat())
}

/// Checks a fixture after a change, under its own name.
fn edited(name: &str, edit: impl FnOnce(Zip) -> Zip) -> Run {
    let path = fixture(name);
    let (_, file_name) = path.rsplit_once('/').unwrap();
    check(file_name, edit(Zip::read(&path)).recorded().bytes())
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
        ("cannot load 'b.so' (load command 0x80000034 is unknown)", "macos-version", "newer macOS"),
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
