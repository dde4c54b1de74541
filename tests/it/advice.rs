//! Advice that is safe to follow, and that leads somewhere.

use serde_json::Value;

use crate::harness::elf::{Elf, NEEDED, RUNPATH, SONAME, SYMENT, renamed};
use crate::harness::machine::{CXX, Files, LIBFOO, NEW, OLD, extension, library, whole, with_root};
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, FORMATS, HEALTHY, LIBRARY, Run, Scratch, check};
use crate::harness::{fixture, healthy, list, member, testdata, text};

fn with_code(run: &Run, code: &str) -> Vec<Value> {
    run.findings().into_iter().filter(|finding| finding["code"] == code).collect()
}

fn explain(log: &str) -> String {
    let run = Scratch::new().write("log", log).run(&["explain", "log"]);
    run.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn conflicts(packages: [Files; 2], arguments: &[&str]) -> Vec<Value> {
    let arguments = [&["env", "-t", "root"], arguments].concat();
    with_code(&with_root(&Files::venv(packages)).venv(&arguments), "library-conflict")
}

#[test]
fn a_name_in_a_command_is_one_word() {
    for directory in ["bob's", "a b;$(c)", "x'\"y"] {
        let wheel =
            healthy().without(LIBRARY).with(format!("pkg/{directory}/{LIBFOO}"), library(NEW));
        let findings = check(HEALTHY, wheel.bytes()).findings();
        let helps = findings.iter().filter_map(|finding| finding["help"].as_str());
        let command =
            helps.flat_map(|help| help.split('`')).find(|part| part.starts_with("patchelf"));
        let words = shlex::split(command.unwrap()).unwrap();
        assert_eq!(words, ["patchelf", "--add-rpath", &format!("$ORIGIN/{directory}")]);
    }
}

#[test]
fn clearing_the_executable_stack_comes_with_a_warning() {
    let said = explain(
        "ImportError: libx.so: cannot enable executable stack as shared object requires: Invalid \
         argument",
    );
    assert!(said.contains("-Wtrampolines") && said.contains("segfault"), "{said}");
}

#[test]
fn log_commands_stay_text() {
    let commands = ["##vso[", "##[", "##teamcity["];
    let name = format!("lib{}.so", commands.join("x"));
    let wheel = healthy().edit_elf(EXTENSION, |elf| elf.set_text(NEEDED, &name));
    let installed = Files::package("app 2.0", &[("ext.so", wheel.data(EXTENSION))]);
    let (scratch, old) = (with_root(&Files::venv([installed])), format!("old/{HEALTHY}"));
    scratch.write(HEALTHY, wheel.bytes()).write(&old, healthy().bytes());
    let log =
        format!("ImportError: {name}: cannot open shared object file: No such file or directory");
    scratch.write("log", log);
    let mut runs = Vec::from(FORMATS.map(|format| vec!["check", HEALTHY, "--format", format]));
    runs.extend([vec!["show", HEALTHY], vec!["diff", &old, HEALTHY], vec!["explain", "log"]]);
    runs.extend([vec!["venv", "env", "-t", "root"], vec!["check", &name]]);
    for arguments in runs {
        let run = scratch.run(&arguments);
        let output = run.stdout + &run.stderr;
        // `explain` reads a name only from its last bracket on.
        let shown = if arguments[0] == "explain" { "missing-library" } else { "teamcity" };
        assert!(output.contains(shown), "{arguments:?}: {output}");
        assert!(
            !commands.iter().any(|command| output.contains(command)),
            "{arguments:?}: {output}"
        );
    }
}

fn tagged(python: &str, platform: &str) -> String {
    format!("version_of_bundled_library-1.0-{python}-{platform}_x86_64.whl")
}

/// The healthy wheel, whose extension needs this symbol instead.
fn importing(symbol: &str) -> Zip {
    let mut ext = extension(CXX, "$ORIGIN/../pkg.libs");
    ext.rename_import(symbol);
    healthy().without(EXTENSION).without(LIBRARY).with(EXTENSION, ext.0).with(LIBRARY, library(CXX))
}

fn help_for(run: &Run, code: &str) -> String {
    let found = with_code(run, code);
    assert_eq!(found.len(), 1, "{run:?}");
    text(&found[0]["help"]).to_owned()
}

#[test]
fn a_well_known_library_is_named_by_its_symbols() {
    for (symbol, start) in [
        ("GOMP_parallel", "link with -fopenmp"),
        ("omp_get_wtime", "link with -fopenmp"),
        ("cblas_dgemm", "link with -lopenblas"),
        ("dgemm_", "link with -lopenblas"),
        ("zheevd_", "link with -lopenblas"),
        ("EVP_sha256", "link with -lssl -lcrypto"),
        ("comp_x", "add the source file"),
        ("dgemm_mine", "add the source file"),
    ] {
        let help = help_for(&check(HEALTHY, importing(symbol).bytes()), "undefined-symbol");
        assert!(help.starts_with(start) && !help.contains("defs"), "{symbol}: {help}");
    }
}

#[test]
fn a_function_that_python_lacks_is_guarded_or_replaced() {
    for (python, symbol, code, start) in [
        (
            "cp310-cp310",
            "PyType_GetName",
            "undefined-symbol",
            "guard the call with `#if PY_VERSION_HEX >= 0x030B0000`",
        ),
        ("cp312-cp312", "PyUnicode_AsUnicode", "undefined-symbol", "replace the call"),
        ("cp39-abi3", "PyType_GetName", "abi3-violation", "tag the wheel cp311-abi3, or replace"),
    ] {
        let run = check(&tagged(python, "manylinux_2_17"), importing(symbol).bytes());
        assert!(help_for(&run, code).starts_with(start), "{run:?}");
    }
}

/// A wheel whose only file is an extension that links this library.
fn linking(soname: &str) -> Scratch {
    let mut ext = Elf(member("broken/driver", EXTENSION));
    ext.set_text(NEEDED, soname);
    let scratch = Scratch::new();
    scratch.wheel("w", "1.0", &[(EXTENSION, ext.0)]);
    scratch
}

#[test]
fn an_allowed_library_that_an_image_lacks_is_neither_retagged_nor_repaired() {
    let run = linking("libexpat.so.1").check(&["w", "--target=python:3.11-slim"]);
    run.assert_fails(&["not installed on python:3.11-slim", "`apt install libexpat1`"]);
    let help = help_for(&run, "missing-library");
    assert!(!help.contains("retag") && !help.contains("auditwheel"), "{help}");
    let run = linking("libgomp.so.1").check(&["w", "--target=python:3.11-slim"]);
    assert!(help_for(&run, "missing-library").contains("`auditwheel repair`;"));
}

#[test]
fn a_publisher_is_warned_of_what_slim_images_lack() {
    for (soname, arguments, warnings) in [
        ("libexpat.so.1", &[][..], 1),
        ("libGL.so.1", &[], 1),
        ("libexpat.so.1", &["--oldest=rhel:8"], 1),
        ("libexpat.so.1", &["--exclude=libexpat*"], 0),
        ("libexpat.so.1", &["--target=python:3.11"], 0),
        ("libz.so.1", &[], 0),
        ("libstdc++.so.6", &[], 0),
    ] {
        let found =
            with_code(&linking(soname).check(&[&["w"], arguments].concat()), "missing-library");
        assert_eq!(found.len(), warnings, "{soname} {arguments:?}");
        assert!(
            found
                .iter()
                .all(|it| it["severity"] == "warning" && text(&it["message"]).contains("slim"))
        );
    }
}

#[test]
fn only_a_tag_is_cured_by_another_tag() {
    let wheel = fixture("broken/version_too_new");
    let help = |arguments: &[&str]| {
        help_for(&Scratch::new().check(&[&[&*wheel], arguments].concat()), "missing-version")
    };
    assert_eq!(help(&[]), "build in the manylinux2014 image, or retag as manylinux_2_26_x86_64");
    assert_eq!(help(&["--target=centos:7"]), "build on the oldest system that it must run on");
}

#[test]
fn where_only_a_bundled_library_is_too_new_that_is_to_be_rebuilt() {
    let mut library = Elf(member("broken/version_too_new", EXTENSION));
    library.0 = renamed(library.0, "PyInit_ext", "dependency");
    let mut ext = extension(CXX, "$ORIGIN/../pkg.libs");
    ext.rename_import("malloc");
    let scratch = Scratch::new();
    scratch.wheel("w", "1.0", &[(EXTENSION, ext.0), (LIBRARY, library.0)]);
    let help = help_for(&scratch.check(&["w"]), "missing-version");
    assert!(help.starts_with("only bundled libraries are too new"), "{help}");
}

#[test]
fn a_damaged_module_is_told_once_and_is_no_native_file() {
    let wheel = healthy()
        .with("pkg/__init__.py", "pass")
        .edit("__init__.py", |member| member.crc = Some(1));
    let run = check(HEALTHY, wheel.bytes());
    let codes = Vec::from_iter(run.findings().iter().map(|it| it["code"].clone()));
    assert_eq!(
        (codes, &run.results()[0]["native_files"]),
        (vec!["damaged-file".into()], &2.into())
    );
    assert!(!help_for(&run, "damaged-file").contains("linking"));
}

#[test]
fn a_requirement_whose_library_is_missing_is_told_once() {
    let app = Files::package("app 2.0", &[("ext.so", extension(NEW, "$ORIGIN").0)]);
    let environment = Files::venv([app.stating("Requires-Dist: libfoo==1.0")]);
    let run = with_root(&environment).venv(&["env", "-t", "root"]);
    assert!(with_code(&run, "unmet-requirement").is_empty(), "{run:?}");
    assert_eq!(help_for(&run, "missing-library"), "run `pip install 'libfoo==1.0'`");
}

#[test]
fn no_help_line_says_nothing() {
    let all = Scratch::new().check(&[testdata("fixtures/broken")]).results();
    for finding in all.iter().flat_map(|result| list(&result["findings"])) {
        let help = text(&finding["help"]);
        assert!(!help.is_empty() && !help.starts_with("nothing"), "{finding}");
    }
}

#[test]
fn literal_quotes_in_a_search_path_are_called_that() {
    for (entry, is_quoted) in [("'$ORIGIN'", true), ("\"$ORIGIN\"", true), ("lib", false)] {
        let wheel = healthy().edit_elf(EXTENSION, |elf| elf.set_text(RUNPATH, entry));
        let found = with_code(&check(HEALTHY, wheel.bytes()), "unsafe-search-path");
        assert_eq!(found[0].to_string().contains("literal quotes"), is_quoted, "{found:?}");
    }
}

#[test]
fn the_newest_version_of_libm_is_said_to_be_libms() {
    let mut wheel = Zip::read(&fixture("broken/version_too_new"));
    wheel =
        wheel.edit_elf(EXTENSION, |elf| elf.0 = renamed(elf.0.clone(), "libc.so.6", "libm.so.6"));
    let name = "version_too_new-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";
    let run = Scratch::new().write(name, wheel.bytes()).check(&[name, "-t", "centos:7"]);
    assert!(run.stdout.contains("centos:7 has up to GLIBC_2.15 in libm.so.6"), "{run:?}");
}

#[test]
fn a_conflict_names_the_other_package() {
    let found = conflicts([whole("app 2.0", NEW), whole("rival 1.0", OLD)], &[]);
    assert!(text(&found[0]["help"]).starts_with("import this package before rival 1.0"));
}

#[test]
fn two_packages_are_never_both_told_to_go_first() {
    let other = |data| {
        let hash = |name: &str| object::elf::hash(name.as_bytes()).to_le_bytes();
        let mut elf = Elf(renamed(data, "FOO_2", "FOO_3"));
        elf.put(memchr::memmem::find(&elf.0, &hash("FOO_2")).unwrap(), &hash("FOO_3"));
        elf.0
    };
    let files = [("ext.so", other(extension(NEW, "$ORIGIN").0)), (LIBFOO, other(library(NEW)))];
    for (arguments, count) in [(&[][..], 2), (&["-p", "app"], 1)] {
        let app = whole("app 2.0", NEW);
        let found = conflicts([app, Files::package("rival 1.0", &files)], arguments);
        assert_eq!(found.len(), count, "{found:?}");
        assert!(found.iter().all(|finding| text(&finding["help"]).starts_with("no order")));
    }
}

#[test]
fn a_file_that_no_soname_leads_to_is_no_rival() {
    for (name, count) in [(LIBFOO, 1), ("libfoo.so.1.0.0", 0)] {
        let spare = Files::package("rival 1.0", &[(name, library(OLD))]);
        assert_eq!(conflicts([whole("app 2.0", NEW), spare], &[]).len(), count, "{name}");
    }
}

#[test]
fn a_symbol_that_another_bundled_library_defines_is_no_conflict() {
    let rival = || Files::package("rival 1.0", &[(LIBFOO, library(OLD))]);
    assert_eq!(conflicts([whole("app 2.0", CXX), rival()], &[]).len(), 1);
    let mut ext = extension(CXX, "$ORIGIN");
    // A second DT_NEEDED takes the place of an entry that nothing reads.
    ext.set_text(SYMENT, "libbar.so.1");
    ext.retag(SYMENT, NEEDED);
    let mut second = Elf(library(CXX));
    second.set_text(SONAME, "libbar.so.1");
    let files = [("ext.so", ext.0), (LIBFOO, library(CXX)), ("libbar.so.1", second.0)];
    let environment = Files::venv([Files::package("app 2.0", &files), rival()]);
    with_root(&environment).venv(&["env", "-t", "root"]).assert_clean();
}
