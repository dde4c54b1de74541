//! Advice that is safe to follow, and that leads somewhere.

use serde_json::Value;

use crate::harness::elf::{Elf, NEEDED, RUNPATH, SONAME, SYMENT, renamed};
use crate::harness::machine::{CXX, Files, LIBFOO, NEW, OLD, extension, library, whole, with_root};
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, FORMATS, HEALTHY, LIBRARY, Run, Scratch, check};
use crate::harness::{fixture, healthy, text};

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

#[test]
fn unlinked_openmp_needs_its_flag() {
    for (symbol, is_openmp) in [("GOMP_parallel", true), ("omp_get_wtime", true), ("comp_x", false)]
    {
        let mut ext = extension(CXX, "$ORIGIN/../pkg.libs");
        ext.rename_import(symbol);
        let wheel = healthy().without(EXTENSION).without(LIBRARY);
        let wheel = wheel.with(EXTENSION, ext.0).with(LIBRARY, library(CXX));
        let found = with_code(&check(HEALTHY, wheel.bytes()), "undefined-symbol");
        assert_eq!(text(&found[0]["help"]).contains("-fopenmp"), is_openmp, "{found:?}");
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
