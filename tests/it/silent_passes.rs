//! Inputs that cannot work, or that could not be read, and so must never pass in silence.

use crate::harness::elf::{Elf, GNU_HASH, SYMTAB, renamed};
use crate::harness::machine::{Files, SITE, part, saved};
use crate::harness::zip::Zip;
use crate::harness::{
    EXTENSION, HEALTHY, LIBRARY, Run, Scratch, check, edited, fixture, healthy, member, text,
};

const NATIVE: &str = "cp311-cp311-manylinux_2_17_x86_64";

fn without_binaries(tag: &str) -> Run {
    let project = Scratch::new();
    project.wheel("w", "1.0", &[("p.py", Vec::new())]);
    project.write("w/my_demo-1.0.dist-info/WHEEL", format!("Tag: {tag}\n"));
    project.check(&["w"])
}

fn severities(run: &Run, code: &str) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding["code"] == code);
    findings.map(|finding| text(&finding["severity"]).to_owned()).collect()
}

#[test]
fn a_file_named_as_an_extension_must_be_a_binary() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for bytes in [&b""[..], &[0; 4096], pointer, b"<html>\n</html>\n", b"404"] {
        for name in ["m.abi3.so", "m.cpython-311-x86_64-linux-gnu.so"] {
            let words = ["damaged-file", name, "named as an extension"];
            check(HEALTHY, healthy().with(format!("pkg/{name}"), bytes).bytes())
                .assert_fails(&words);
        }
    }
    check(HEALTHY, healthy().with("pkg/libscript.so", "INPUT(-lfoo)\n\n").bytes()).assert_clean();
}

#[test]
fn an_installed_extension_must_be_a_binary() {
    let project = Scratch::new();
    project.lay("env", &Files::venv([Files::package("p 1.0", &[("m.abi3.so", Vec::new())])]));
    assert!(project.join(format!("env/{SITE}/p/m.abi3.so")).exists());
    let run = project.run(&["venv", "env", "--target", "debian:12", "--format", "json"]);
    run.assert_fails(&["damaged-file", "named as an extension"]);
}

#[test]
fn a_platform_wheel_needs_native_code() {
    assert_eq!(severities(&without_binaries(NATIVE), "no-native-code"), ["warning"]);
    without_binaries("py3-none-any").assert_clean();
}

#[test]
fn tags_are_judged_as_installers_and_pypi_judge_them() {
    let cases: [(&str, &[&str]); 20] = [
        ("py3-none-macosx_14_2_arm64", &["error"]),
        ("py3-none-macosx_10_9_arm64", &["error"]),
        ("py3-none-macosx_11_0_aarch64", &["error"]),
        ("cp311-cp311-any", &["error"]),
        ("py3-none-manylinux_2_28_arm64", &["error"]),
        ("py3-none-win_x86_64", &["error"]),
        ("py3-none-macosx_14_0_arm64.macosx_14_2_arm64", &["warning"]),
        ("py3-none-manylinux2014_riscv64", &["warning"]),
        ("py3-none-manylinux_2_36_loongarch64", &["warning"]),
        ("py3-none-musllinux_1_2_loongarch64", &["warning"]),
        ("py3-none-musllinux_1_2_ppc64", &["warning"]),
        ("py3-none-manylinux_2_28_mips64", &["warning"]),
        ("py3-none-macosx_16_0_arm64", &["warning"]),
        ("py3-none-macosx_10_9_fat32", &["warning"]),
        ("py3-none-manylinux_2_17_ppc64", &[]),
        ("py3-none-macosx_26_0_arm64", &[]),
        ("py3-none-linux_armv6l", &[]),
        ("py3-none-manylinux_2_17_riscv64", &[]),
        ("py3-none-linux_armv7l", &[]),
        ("py3-none-macosx_10_9_universal2", &[]),
    ];
    for (tag, expected) in cases {
        assert_eq!(severities(&without_binaries(tag), "invalid-tag"), expected, "{tag}");
    }
}

#[test]
fn a_wheel_that_pip_refuses_fails() {
    check(&format!("other-1.0-{NATIVE}.whl"), healthy().bytes()).assert_fails(&["another project"]);
    let doubled = healthy().with("vendored-1.0.dist-info/METADATA", "Name: vendored\n");
    check(HEALTHY, doubled.bytes()).assert_fails(&["2 .dist-info directories"]);
}

#[test]
fn a_debug_suffix_is_not_found_by_a_release_build() {
    let moved = "pkg/ext.cpython-311d-x86_64-linux-gnu.so";
    let wheel = healthy().with(moved, healthy().data(EXTENSION)).without(EXTENSION);
    check(HEALTHY, wheel.bytes()).assert_fails(&["extension-suffix"]);
}

#[test]
fn a_zip_in_a_zip_of_wheels_is_reported() {
    let artifact =
        Zip::default().with(HEALTHY, healthy().bytes()).with("inner.zip", healthy().bytes());
    let run = check("artifact.zip", artifact.bytes());
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("inner.zip: it is a zip inside a zip"), "{run:?}");
}

#[test]
fn no_best_tag_is_given_for_a_symbol_that_every_policy_forbids() {
    let wheel = healthy().edit_elf(EXTENSION, |elf| elf.rename_import("PyFPE_jbuf"));
    assert!(check(HEALTHY, healthy().bytes()).results()[0]["best_tag"].is_string());
    assert!(check(HEALTHY, wheel.bytes()).results()[0]["best_tag"].is_null());
}

#[test]
fn an_environment_without_an_interpreter_in_its_own_root_fails() {
    let project = Scratch::new();
    project.lay("root", &Files::root().below("env", Files::venv([]).without("bin/python")));
    let run = project.run(&["venv", "/env", "--in", "root", "--format", "json"]);
    run.assert_fails(&["broken-environment"]);
}

/// The severities of one code on an image with these variables, and on a snapshot of that image.
fn on_image(root: Files, variables: &[&str], wheel: &str, code: &str) -> Vec<String> {
    let (project, wheel) = (Scratch::new(), fixture(wheel));
    project.write("app.tar", saved(&[root], variables).tar());
    assert_eq!(project.run(&["target", "capture", "app.snapshot", "--from", "app.tar"]).code, 0);
    let on = |target| severities(&project.check(&[&wheel, "--target", target]), code);
    assert_eq!(on("app.tar"), on("app.snapshot"));
    on("app.tar")
}

#[test]
fn the_tunables_of_an_image_widen_static_tls() {
    let on = |variables: &[&str]| {
        on_image(Files::root(), variables, "broken/static_tls_too_large", "static-tls")
    };
    assert_eq!(on(&[]), ["error"]);
    assert_eq!(on(&["GLIBC_TUNABLES=glibc.rtld.optional_static_tls=2000000"]), ["warning"]);
}

#[test]
fn only_execstack_2_lets_a_late_glibc_open_an_executable_stack() {
    let on = |mode: u8| {
        let root =
            Files::root().with("usr/lib64/libc.so.6", renamed(part("glibc"), "2.37", "2.41"));
        let variable = format!("GLIBC_TUNABLES=glibc.rtld.execstack={mode}");
        on_image(root, &[&variable], "broken/executable_stack", "executable-stack")
    };
    assert_eq!([on(0), on(1), on(2)], [vec!["error"], vec!["error"], vec![]]);
}

#[test]
fn static_tls_is_an_error_from_the_size_that_no_glibc_has_room_for() {
    const PT_TLS: [u8; 4] = 7u32.to_le_bytes();
    let of_size = |size: u64| {
        let mut module = member("broken/static_tls_too_large", EXTENSION);
        let header = (64..).step_by(56).find(|&at| module[at..at + 4] == PT_TLS).unwrap();
        module[header + 40..header + 48].copy_from_slice(&size.to_le_bytes());
        severities(&as_wheel(NATIVE, EXTENSION, module), "static-tls")
    };
    assert_eq!(
        [512, 513, 1791, 1792].map(of_size),
        [["note"], ["warning"], ["warning"], ["error"]]
    );
}

fn as_wheel(tag: &str, name: &str, module: Vec<u8>) -> Run {
    let project = Scratch::new();
    project.wheel("w", "1.0", &[(name, module)]);
    project.write("w/my_demo-1.0.dist-info/WHEEL", format!("Tag: {tag}\n"));
    project.check(&["w"])
}

/// A module without imports, whose hook has this name.
fn with_hook(hook: &str) -> Vec<u8> {
    let mut elf = Elf(member("mended/root_is_purelib", EXTENSION));
    // The hook is the only symbol in the hash table, so one bucket and a full filter find it.
    let table = elf.get(GNU_HASH);
    let word = |at: usize| u32::from_le_bytes(elf.0[table + at..][..4].try_into().unwrap());
    let (buckets, first, filter) = (word(0) as usize, word(4) as usize, word(8) as usize);
    assert_eq!(buckets, 1);
    elf.put(table + 16, &vec![0xff; 8 * filter]);
    let hash = object::elf::gnu_hash(hook.as_bytes()) | 1;
    elf.put(table + 20 + 8 * filter, &hash.to_le_bytes());
    elf.put_text(elf.get(SYMTAB) + 24 * first, hook);
    elf.0
}

#[test]
fn a_file_without_its_hook_is_an_error_only_where_an_import_needs_it() {
    for (hook, unimported) in [("PyInit_other", &["warning"][..]), ("function", &[])] {
        for (init, expected) in [("from . import ext", &["error"][..]), ("", unimported)] {
            let project = Scratch::new();
            let files = [("pkg/__init__.py", init.into()), ("pkg/ext.so", with_hook(hook))];
            project.wheel("w", "1.0", &files);
            project.write("w/my_demo-1.0.dist-info/WHEEL", format!("Tag: {NATIVE}\n"));
            assert_eq!(severities(&project.check(&["w"]), "missing-init-hook"), expected, "{hook}");
        }
    }
}

#[test]
fn the_hook_must_be_one_that_every_admitted_python_calls() {
    for (python, hook, expected) in [
        ("cp311-abi3", "PyInit_ext", &[][..]),
        ("cp311-abi3", "PyModExport_ext", &["error"]),
        ("cp314-cp314", "PyModExport_ext", &["error"]),
        ("cp315-cp315", "PyModExport_ext", &[]),
        ("cp311-cp311", "_cffi_pypyinit_ext", &["error"]),
        ("pp311-pypy311_pp73", "_cffi_pypyinit_ext", &[]),
    ] {
        let name = if python.starts_with("pp") {
            "pkg/ext.pypy311-pp73-x86_64-linux-gnu.so"
        } else {
            EXTENSION
        };
        let run = as_wheel(&format!("{python}-manylinux_2_17_x86_64"), name, with_hook(hook));
        assert_eq!(severities(&run, "missing-init-hook"), expected, "{python} {hook}");
    }
}

#[test]
fn the_suffix_must_be_one_that_the_admitted_python_looks_for() {
    for (python, suffix, expected) in [
        ("cp311-cp311", "cpython-311m-x86_64-linux-gnu", &["error"][..]),
        ("cp311-cp311", "cpython-311-aarch64-linux-gnu", &["error"]),
        ("cp311-cp311", "pypy311-pp73-x86_64-linux-gnu", &["error"]),
        ("pp311-pypy311_pp73", "pypy310-pp73-x86_64-linux-gnu", &["error"]),
        ("pp311-pypy311_pp73", "pypy311-pp73-aarch64-linux-gnu", &["error"]),
        ("pp311-pypy311_pp73", "pypy311-pp73-x86_64-linux-gnu", &[]),
        ("cp37-cp37m", "cpython-37m-x86_64-linux-gnu", &[]),
    ] {
        let (tag, name) = (format!("{python}-manylinux_2_17_x86_64"), format!("ext.{suffix}.so"));
        let run = as_wheel(&tag, &name, with_hook("PyInit_ext"));
        assert_eq!(severities(&run, "extension-suffix"), expected, "{python} {suffix}");
    }
}

#[test]
fn a_build_for_the_gil_is_not_abi3t() {
    for (import, expected) in [("_Py_Dealloc", &["warning"][..]), ("Py_DecRef", &[])] {
        let mut module = Elf(member("mended/abi3_joined_later", "pkg/ext.abi3.so"));
        module.rename_import(import);
        let run = as_wheel("cp315-abi3.abi3t-manylinux_2_17_x86_64", "ext.abi3t.so", module.0);
        assert_eq!(severities(&run, "tag-mismatch"), expected, "{import}");
    }
}

#[test]
fn a_placeholder_under_a_plain_name_is_reported() {
    let with = |name: &str, bytes: &[u8]| {
        let wheel = check(HEALTHY, healthy().with(format!("pkg/{name}"), bytes).bytes());
        let package = Files::package("pkg 1.0", &[(name, bytes.to_vec())]);
        let root = Files::root().below("env", Files::venv([package]));
        let image = Scratch::new()
            .write("app.tar", saved(&[root], &[]).tar())
            .venv(&["/env", "--in", "app.tar"]);
        assert_eq!(
            severities(&wheel, "damaged-file"),
            severities(&image, "damaged-file"),
            "{name}"
        );
        severities(&wheel, "damaged-file")
    };
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for bytes in [&[0; 4096][..], pointer, b"\n<!DOCTYPE html>\n<html>"] {
        assert_eq!([with("m.so", bytes), with("libm.so.1", bytes)], [["error"], ["error"]]);
        assert_eq!(with("tests/m.so", bytes), ["warning"]);
        assert!(with("m.so.bin", bytes).is_empty());
    }
    assert_eq!([with("m.so", b""), with("libm.so", b"")], [["error"], ["warning"]]);
    assert!(with("libm.so", b"/* GNU ld script */\nGROUP ( libm.so.6 )\n").is_empty());

    let run = check(HEALTHY, healthy().edit(LIBRARY, |file| file.data.clear()).bytes());
    assert_eq!(severities(&run, "damaged-file"), ["error"]);
    run.assert_fails(&["damaged-file", "it is empty"]);
}

#[test]
fn show_names_what_no_policy_allows() {
    for (name, cause) in [("broken/fpectl", "PyFPE_jbuf"), ("broken/isa_level", "x86-64-v3")] {
        let result =
            &Scratch::new().run(&["show", &fixture(name), "--format", "json"]).results()[0];
        assert!(result["best_tag"].is_null(), "{result}");
        assert!(result["held_back"][0]["findings"].to_string().contains(cause), "{result}");
    }
}

#[cfg(unix)]
#[test]
fn an_interpreter_that_dangles_or_is_another_python_fails_in_its_own_root() {
    for (target, cause) in [("/usr/bin/gone", "does not exist"), ("/usr/bin/python3.12", "3.11")] {
        let venv = Files::venv([]).without("bin/python").with("bin/activate", "");
        let root = Files::root().with("usr/bin/python3.12", part("python")).below("env", venv);
        let project = Scratch::new();
        project.lay("root", &root);
        std::os::unix::fs::symlink(target, project.join("root/env/bin/python")).unwrap();
        project.venv(&["/env", "--in", "root"]).assert_fails(&["broken-environment", cause]);
    }
}

#[test]
fn a_directory_of_another_systems_packages_fails_a_linux_target() {
    for wheel in ["mended/macos_version", "mended/windows_architecture"] {
        let project = Scratch::new();
        project.unpack("site", &Zip::read(&fixture(wheel)));
        project.lay("site", &Files::package("pure 1.0", &[("__init__.py", Vec::new())]));
        project.venv(&["site", "--target", "debian:12"]).assert_fails(&["wrong-architecture"]);
    }
}

#[test]
fn only_a_requirement_that_is_opened_for_all_to_see_may_define_a_symbol() {
    for name in ["broken/own_symbol", "broken/macos_flat_symbol"] {
        let with = |fields: &str, code: &str| {
            let run = edited(name, |wheel| {
                let wheel =
                    wheel.edit_text("METADATA", |it| format!("{}\n{fields}", it.trim_end()));
                wheel.with("pkg/__init__.py", format!("import ctypes\n{code}\n"))
            });
            severities(&run, "undefined-symbol").contains(&"error".to_owned())
        };
        let (required, opened) = ("Requires-Dist: other\n", "ctypes.CDLL(a(), ctypes.RTLD_GLOBAL)");
        assert!(with(required, "") && with("", opened) && !with(required, opened), "{name}");
    }
}

#[test]
fn data_in_the_format_of_a_library_is_not_held_to_its_header() {
    let with_type = |kind: &[u8]| {
        let header = [b"\x7fELF\x02\x01", &[0; 10][..], kind, &[0; 46]].concat();
        severities(
            &check(HEALTHY, healthy().with("pkg/kernel", header).recorded().bytes()),
            "damaged-file",
        )
    };
    assert_eq!((with_type(&[4, 0xff]).len(), with_type(&[3, 0]).len()), (0, 1));
}
