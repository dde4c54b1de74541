//! `wheelabi venv` on assembled environments, against an assembled machine, whatever the host.
//!
//! `tools/environments/cases.py` puts the same faults to a real interpreter.

use serde_json::{Value, json};

use crate::harness::elf::{Elf, NEEDED, RPATH, RUNPATH};
use crate::harness::machine::{CXX, Files, LIBFOO, NEW, OLD, SITE, extension, gzip, library};
use crate::harness::machine::{needy, oci, part, saved, whole, with_root};
use crate::harness::{Run, Scratch, demo, text};

fn audit(environment: &Files, arguments: &[&str]) -> Run {
    with_root(environment).venv(&[&["env", "--target", "root"], arguments].concat())
}

/// The errors and warnings are these, each given as `SEVERITY CODE` and texts of its JSON.
#[track_caller]
fn assert_alarms(run: &Run, expected: &[(&str, &[&str])]) {
    let mut alarms = run.findings();
    alarms.retain(|finding| finding["severity"] != "note");
    for (kind, words) in expected {
        let found = alarms.iter().position(|finding| {
            *kind == format!("{} {}", text(&finding["severity"]), text(&finding["code"]))
                && words.iter().all(|word| finding.to_string().contains(word))
        });
        alarms.remove(found.unwrap_or_else(|| panic!("no {kind} {words:?} in {}", run.stdout)));
    }
    assert_eq!(alarms, Vec::<Value>::new());
    assert_eq!(run.code, i32::from(expected.iter().any(|(kind, _)| kind.starts_with("error"))));
}

const LIBFOO_IS_MISSING: (&str, &[&str]) = ("error missing-library", &[LIBFOO, "\"app.ext\""]);

#[test]
fn a_healthy_environment_gets_one_line() {
    let scratch = with_root(&Files::venv([whole("app 2.0", NEW)]));
    let run = scratch.run(&["venv", "env", "-t", "root"]);
    assert_eq!(
        (run.code, &*run.stdout),
        (0, "ok: env: 2 native files of 1 package checked on root (x86_64, Python 3.11)\n")
    );
}

#[test]
fn the_report_names_the_import_and_the_system_package() {
    let mut ext = extension(NEW, "$ORIGIN");
    ext.set_text(NEEDED, "libGL.so.1");
    let scratch = with_root(&Files::venv([Files::package("app 2.0", &[("ext.so", ext.0)])]));
    let run = scratch.run(&["venv", "env", "-t", "root"]);
    for words in ["app 2.0: `import app.ext` fails", "libGL.so.1", "apt install libgl1"] {
        assert!(run.stdout.contains(words), "no {words} in {}", run.stdout);
    }
}

#[test]
fn every_kind_of_environment_is_read() {
    let conda = Files::venv([needy()]).without("pyvenv.cfg").with("conda-meta/history", "");
    for environment in [Files::venv([needy()]), conda, needy()] {
        let scratch = with_root(&environment);
        assert_alarms(&scratch.venv(&["env", "-t", "root"]), &[LIBFOO_IS_MISSING]);
        assert_alarms(&scratch.check(&["env", "-t", "root"]), &[LIBFOO_IS_MISSING]);
    }
}

#[test]
fn a_program_that_conda_brought_along_does_not_fail_the_environment() {
    let mut program = Elf(part("python"));
    program.set_text(NEEDED, "libX11.so.6");
    for (depends, kind) in
        [("tk >=8", "warning missing-library"), ("__unix", "error missing-library")]
    {
        let python =
            json!({"name": "python", "version": "3.11.2", "depends": [depends], "files": []});
        let tk = json!({"name": "tk", "version": "8.6", "files": ["bin/wish"]});
        let conda = Files::venv([])
            .without("pyvenv.cfg")
            .with("bin/wish", program.0.clone())
            .with("conda-meta/python-3.11.2-0.json", python.to_string())
            .with("conda-meta/tk-8.6-0.json", tk.to_string());
        assert_alarms(&audit(&conda, &[]), &[(kind, &["libX11.so.6", "bin/wish"])]);
    }
}

#[test]
fn system_packages_count_only_where_enabled() {
    for (enabled, expected) in [(true, &[LIBFOO_IS_MISSING][..]), (false, &[])] {
        let settings = format!("home = /usr/bin\ninclude-system-site-packages = {enabled}\n");
        let root = Files::root()
            .with("usr/bin/python3.11", part("python"))
            .below(&format!("usr/{SITE}"), needy())
            .below("venv", Files::venv([]).with("pyvenv.cfg", settings));
        assert_alarms(
            &Scratch::new().lay("root", &root).venv(&["/venv", "--in", "root"]),
            expected,
        );
    }
}

#[test]
fn an_editable_install_is_followed() {
    let link = Files::package("app 2.0", &[])
        .with("app.pth", "/src\n")
        .with("app-2.0.dist-info/RECORD", "app.pth,,\n");
    let root = Files::root()
        .with("src/app/ext.so", extension(NEW, "$ORIGIN").0)
        .below("venv", Files::venv([link]));
    let run = Scratch::new().lay("root", &root).venv(&["/venv", "--in", "root"]);
    assert_alarms(&run, &[LIBFOO_IS_MISSING]);
    assert_eq!(run.findings()[0]["distribution_version"], "2.0");
}

#[test]
fn the_default_is_the_active_environment_and_then_dot_venv() {
    let scratch = with_root(&Files::venv([needy()]));
    let run = |variables: &[(&str, &str)]| {
        let mut command = scratch.command(&["venv", "-f", "json", "-t", "root"]);
        Run::of(command.envs(variables.iter().copied()))
    };
    let nothing = run(&[]);
    assert!(nothing.code == 2 && nothing.stderr.contains("no ./.venv"), "{nothing:?}");
    scratch.lay(".venv", &Files::venv([whole("app 2.0", NEW)]));
    assert_eq!(run(&[]).verdicts(), ["pass .venv"]);
    assert_eq!(run(&[("CONDA_PREFIX", "env")]).verdicts(), ["fail env"]);
    assert_eq!(
        run(&[("CONDA_PREFIX", "env"), ("VIRTUAL_ENV", ".venv")]).verdicts(),
        ["pass .venv"]
    );
}

#[test]
fn package_narrows_the_audit() {
    let environment =
        Files::venv([needy(), Files::package("other 1.0", &[("a.so", part("plain"))])]);
    assert_alarms(&audit(&environment, &["-p", "APP"]), &[LIBFOO_IS_MISSING]);
    assert_alarms(&audit(&environment, &["-p", "other"]), &[]);
    audit(&environment, &["-p", "othr"]).assert_refused("did you mean `other`?");
}

#[test]
fn what_is_no_environment_is_refused_and_named_once() {
    let run = audit(&Files::default().with("notes.txt", ""), &[]);
    run.assert_refused("not a Python environment");
    assert!(run.stderr.starts_with("error: env: it is not"), "{run:?}");
}

#[test]
fn symbols_come_from_the_real_interpreter() {
    let importing = |name| {
        let mut ext = extension(CXX, "$ORIGIN");
        ext.rename_import(name);
        let package = Files::package("app 2.0", &[("ext.so", ext.0), (LIBFOO, library(CXX))]);
        audit(&Files::venv([package]), &[])
    };
    assert_alarms(&importing("PyOnlyInThisBuild"), &[]);
    assert_alarms(&importing("PyList_New"), &[("error undefined-symbol", &["PyList_New"])]);
}

#[test]
fn the_interpreters_rpath_serves_and_shadows() {
    // Only an extension without DT_RUNPATH inherits it.
    let mut ext = extension(NEW, "$ORIGIN");
    ext.retag(RUNPATH, RPATH);
    let venv = Files::venv([Files::package("app 2.0", &[("ext.so", ext.0)])]);
    assert_alarms(&audit(&venv.clone().with("lib/libfoo.so.1", library(NEW)), &[]), &[]);

    let scratch = with_root(&venv.with("lib/libfoo.so.1", library(OLD)));
    scratch.write("root/usr/lib64/libfoo.so.1", library(NEW));
    let shadowed = ("error missing-version", &["FOO_2", "shadows /usr/lib64/libfoo.so.1"][..]);
    assert_alarms(&scratch.venv(&["env", "-t", "root"]), &[shadowed]);
}

#[test]
fn a_fault_across_packages_names_both() {
    let importing = |name| {
        let mut ext = extension(CXX, "$ORIGIN/../engine");
        ext.rename_import(name);
        let engine = Files::package("engine 1.5", &[(LIBFOO, library(CXX))]);
        audit(&Files::venv([engine, Files::package("app 2.0", &[("ext.so", ext.0)])]), &[])
    };
    assert_alarms(&importing("_Z5greetRKSs"), &[]);
    for (name, cause) in [
        ("start", "missing from"),
        ("_Z5greeti", "another signature"),
        ("_Z5greetRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", "other C++11 ABI"),
    ] {
        let words = [name, cause, "engine 1.5", "\"app\"", "\"2.0\""];
        assert_alarms(&importing(name), &[("error undefined-symbol", &words)]);
    }
}

#[test]
fn two_copies_of_a_soname_conflict_where_one_lacks_something() {
    let broken = Files::venv([whole("app 2.0", NEW), whole("rival 1.0", OLD)]);
    let conflict = ("warning library-conflict", &["FOO_2", "app 2.0", "rival 1.0"][..]);
    assert_alarms(&audit(&broken, &[]), &[conflict]);
    assert_alarms(&audit(&broken, &["-p", "app"]), &[conflict]);
    assert_alarms(&audit(&broken, &["-p", "rival"]), &[]);
    assert_alarms(&audit(&Files::venv([whole("app 2.0", NEW), whole("rival 1.1", NEW)]), &[]), &[]);
}

#[test]
fn a_variable_that_mends_is_named() {
    let (needy, whole) = (Files::venv([needy()]), Files::venv([whole("app 2.0", NEW)]));
    for (arguments, words) in [
        (["--ld-library-path", "/opt/new"], "loads only because of LD_LIBRARY_PATH"),
        (["--ld-preload", "/opt/new/libfoo.so.1"], "loads only because of LD_PRELOAD"),
    ] {
        assert_alarms(&audit(&needy, &arguments), &[("warning loader-variable", &[words])]);
        assert_alarms(&audit(&whole, &arguments), &[]);
    }
}

#[test]
fn a_variable_that_breaks_is_named_with_the_copy_that_it_hides() {
    let venv = Files::venv([whole("app 2.0", NEW)]);
    let (path, preload) =
        (["--ld-library-path", "/opt/old"], ["--ld-preload", "/opt/old/libfoo.so.1"]);
    for (arguments, names) in [
        (&path[..], "LD_LIBRARY_PATH"),
        (&preload, "LD_PRELOAD"),
        (&[path, preload].concat(), "LD_LIBRARY_PATH and LD_PRELOAD"),
    ] {
        let shadowed = ("error missing-version", &["/opt/old/", "shadows app/libfoo.so.1"][..]);
        let because = format!("fails only because of {names}\"");
        assert_alarms(
            &audit(&venv, arguments),
            &[shadowed, ("warning loader-variable", &[&because])],
        );
    }
}

#[test]
fn a_variable_gets_no_credit_for_a_file_that_fails_either_way() {
    let run = audit(&Files::venv([needy()]), &["--ld-library-path", "/opt/old"]);
    assert_alarms(&run, &[("error missing-version", &["FOO_2"])]);
}

#[test]
fn an_entry_that_cannot_be_followed_is_noted() {
    let scratch = with_root(&Files::venv([whole("app 2.0", NEW)]));
    for (target, flag) in [("root", "--ld-preload"), ("debian:12", "--ld-library-path")] {
        let run = scratch.venv(&["env", "-t", target, flag, "/opt/absent"]);
        assert_alarms(&run, &[]);
        assert!(run.stdout.contains(&format!("/opt/absent, not found on {target}")), "{run:?}");
    }
}

#[test]
fn what_another_python_left_is_reported() {
    let name = |minor| format!("ext.cpython-3{minor}-x86_64-linux-gnu.so");
    let package = |minor| {
        let ext = extension(NEW, "$ORIGIN").0;
        Files::package("app 2.0", &[(&name(minor), ext), (LIBFOO, library(NEW))])
    };
    assert_alarms(&audit(&Files::venv([package(11)]), &[]), &[]);
    assert_alarms(
        &audit(&Files::venv([package(10)]), &[]),
        &[("error extension-suffix", &[&name(10)])],
    );
    let upgraded = Files::venv([]).below("lib/python3.10/site-packages", package(10));
    let left = ("warning broken-environment", &["lib/python3.10/site-packages", "3.11"][..]);
    assert_alarms(&audit(&upgraded, &[]), &[left]);
}

#[test]
fn damage_is_reported_and_the_rest_is_audited() {
    let (gone, record) =
        (format!("{SITE}/other/a.so"), format!("{SITE}/other-1.0.dist-info/RECORD"));
    let sound = Files::venv([needy(), Files::package("other 1.0", &[("a.so", part("plain"))])]);
    assert_alarms(&audit(&sound, &[]), &[LIBFOO_IS_MISSING]);
    for (damaged, words) in [
        (sound.clone().without("bin/python"), ["bin/python", "interpreter is missing"]),
        (sound.clone().without(&gone), ["other/a.so", "deleted"]),
        (sound.clone().with(&record, b"\0\xff\"junk"), ["RECORD", "damaged"]),
    ] {
        let expected = [LIBFOO_IS_MISSING, ("warning broken-environment", &words)];
        assert_alarms(&audit(&damaged, &[]), &expected);
    }
}

#[cfg(unix)]
#[test]
fn dangling_and_looping_links_are_reported() {
    for (target, cause) in [("absent.so", "does not exist"), ("link.so", "loop")] {
        let scratch = with_root(&Files::venv([needy()]));
        let link = scratch.join(format!("env/{SITE}/app/link.so"));
        std::os::unix::fs::symlink(target, link).unwrap();
        let expected = [LIBFOO_IS_MISSING, ("warning broken-environment", &["app/link.so", cause])];
        assert_alarms(&scratch.venv(&["env", "-t", "root"]), &expected);
    }
}

#[test]
fn distributions_and_tags_are_targets() {
    let scratch = Scratch::new();
    scratch.unpack("env", &demo());
    scratch.write("env/demo-1.0.dist-info/INSTALLER", "pip\n");
    let too_new = ("error undefined-symbol", &["GLIBCXX_3.4.21"][..]);
    for (target, expected) in [
        ("centos:7", &[too_new][..]),
        ("manylinux2014_aarch64", &[too_new]),
        ("debian:12", &[]),
        ("manylinux2014_x86_64", &[("error wrong-architecture", &["aarch64"])]),
    ] {
        assert_alarms(&scratch.venv(&["env", "-t", target]), expected);
    }
}

#[test]
fn a_distribution_need_not_have_its_desktop_libraries_installed() {
    let mut ext = extension(CXX, "$ORIGIN");
    ext.set_text(NEEDED, "libGL.so.1");
    ext.rename_import("glClear");
    let scratch = with_root(&Files::package("app 2.0", &[("ext.so", ext.0)]));
    let maybe = ("warning unverified", &["libGL.so.1", "apt install libgl1"][..]);
    assert_alarms(&scratch.venv(&["env", "-t", "debian:12"]), &[maybe]);
}

/// An upper layer deletes the new library, which uncovers the old one.
fn layers() -> [Files; 2] {
    let base = Files::root()
        .with("lib64/libfoo.so.1", library(NEW))
        .with("usr/lib64/libfoo.so.1", library(OLD));
    let upper = Files::default().with("lib64/.wh.libfoo.so.1", "");
    [base, upper.below("opt/venv", Files::venv([needy()]))]
}

#[test]
fn a_sysroot_its_images_and_its_snapshot_agree() {
    let (scratch, layers) = (Scratch::new(), layers());
    scratch
        .lay("env", &Files::venv([needy()]))
        .lay("@root", &layers[0].clone().without("lib64/libfoo.so.1"))
        .lay("@layout", &oci(&layers, "gzip"))
        .write("@saved", saved(&layers, &[]).tar())
        .write("@saved.gz", gzip(&saved(&layers, &[]).tar()))
        .write("@zstd", oci(&layers, "zstd").tar());
    let capture = scratch.run(&["target", "capture", "@snapshot", "--from", "@saved"]);
    assert_eq!(capture.code, 0);

    let on = |target| scratch.venv(&["env", "-t", target]);
    assert_alarms(&on("@root"), &[("error missing-version", &["FOO_2", "FOO_1"])]);
    for target in ["@layout", "@saved", "@saved.gz", "@zstd", "@snapshot"] {
        assert_eq!(on(target).stdout.replace(target, "@root"), on("@root").stdout);
    }
}

#[test]
fn the_environment_inside_an_image_is_audited_with_its_variables() {
    let [base, upper] = layers();
    let layers = [base.with("opt/new/libfoo.so.1", library(NEW)), upper];
    let scratch = Scratch::new();
    scratch.write("app.tar", saved(&layers, &["LD_LIBRARY_PATH=/opt/new"]).tar());
    let found = scratch.venv(&["app.tar"]);
    assert_eq!(found.verdicts(), ["pass app.tar:/opt/venv"]);
    assert_alarms(&found, &[("warning loader-variable", &["LD_LIBRARY_PATH=/opt/new"])]);
    assert_eq!(scratch.venv(&["/opt/venv", "--in", "app.tar"]), found);
    let cleared = scratch.venv(&["app.tar", "--ld-library-path", ""]);
    assert_alarms(&cleared, &[("error missing-version", &["FOO_2"])]);
    scratch.venv(&["/opt/other", "--in", "app.tar"]).assert_refused("does not exist");
}
