//! Environments that work and must pass, and the names by which those that fail are told.

use serde_json::{Value, json};

use crate::harness::elf::{Elf, RPATH, RUNPATH, SONAME, renamed};
use crate::harness::machine::{Files, NEW, extension, library, with_root};
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, HEALTHY, Scratch, check, healthy, member, text};

fn conda(files: &[(&str, Vec<u8>)]) -> Files {
    let names: Vec<&str> = files.iter().map(|(name, _)| *name).collect();
    let record = json!({"name": "client", "version": "1.0", "files": names}).to_string();
    let empty = Files::venv([]).without("pyvenv.cfg").with("conda-meta/client-1.0-0.json", record);
    files.iter().fold(empty, |conda, (name, data)| conda.with(name, data.clone()))
}

/// A file without a hook or a soname, which uses symbols that nothing defines.
fn plugin() -> Vec<u8> {
    renamed(member("broken/own_symbol", EXTENSION), "PyInit_ext", "plugin_new")
}

fn severities(environment: &Files) -> Vec<Value> {
    let findings = with_root(environment).venv(&["env", "-t", "root"]).findings();
    findings.iter().map(|finding| finding["severity"].clone()).collect()
}

#[test]
fn a_plugin_in_the_prefix_takes_symbols_from_its_program() {
    for path in ["lib/server_plugin.so", "lib/perl5/auto/Socket.so"] {
        assert_eq!(severities(&conda(&[(path, plugin())])), ["note"], "{path}");
    }
    let for_ctypes = Files::package("app 2.0", &[("core.so", plugin())]);
    assert_eq!(severities(&Files::venv([for_ctypes])), ["error"]);
}

#[test]
fn a_library_in_the_prefix_must_load_and_is_no_import() {
    let mut broken = Elf(renamed(extension(NEW, "$ORIGIN").0, "PyInit_ext", "client_new"));
    broken.set_text(RUNPATH, "libclient.so.1");
    broken.retag(RUNPATH, SONAME);
    broken.rename_import("absent");
    let scratch = with_root(&conda(&[("lib/libclient.so.1", broken.0)]));
    scratch.write("root/usr/lib64/libfoo.so.1", library(NEW));
    let run = scratch.run(&["venv", "env", "-t", "root"]);
    assert!(run.stdout.contains("lib/libclient.so.1 cannot be loaded\n"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn a_venv_on_conda_has_that_interpreters_rpath_on_any_target() {
    let mut ext = extension(NEW, "$ORIGIN");
    ext.retag(RUNPATH, RPATH);
    let venv = Files::venv([Files::package("app 2.0", &[("ext.so", ext.0)])]);
    let scratch = with_root(&venv.without("bin/python").with("bin/activate", ""));
    scratch.lay("base", &conda(&[("lib/libfoo.so.1", library(NEW))]));
    std::os::unix::fs::symlink("../../base/bin/python", scratch.join("env/bin/python")).unwrap();
    scratch.venv(&["env", "-t", "root"]).assert_clean();

    // Nothing says that any other installation of Python is on the target too.
    std::fs::remove_dir_all(scratch.join("base/conda-meta")).unwrap();
    scratch.venv(&["env", "-t", "root"]).assert_fails(&["missing-library"]);
}

fn failing_imports(site: Files) -> Value {
    let findings = with_root(&Files::venv([site])).venv(&["env", "-t", "root"]).findings();
    findings[0]["imports"].clone()
}

#[test]
fn a_module_named_as_its_package_is_told_by_the_package_that_imports_it() {
    for (init, name) in [("from .ext import *\n", "ext"), ("", "ext.ext")] {
        let files = [("ext.so", extension(NEW, "$ORIGIN").0), ("__init__.py", init.into())];
        assert_eq!(failing_imports(Files::package("ext 2.0", &files)), json!([name]));
    }
}

#[test]
fn the_headline_names_a_package_only_if_its_import_is_sure_to_reach_the_module() {
    for (init, failing) in [
        ("from .api import run\n", "`import app` fails"),
        ("import app.ext\n", "`import app` fails"),
        ("try:\n    from .api import run\nexcept ImportError:\n    pass\n", ""),
        ("def run():\n    from . import api\n", "`import app.ext` fails"),
        ("\"\"\"\nimport app.ext\n\"\"\"\n", "`import app.ext` fails"),
    ] {
        let files = [
            ("ext.so", extension(NEW, "$ORIGIN").0),
            ("api.py", "from .ext import run\n".into()),
            ("__init__.py", init.into()),
        ];
        let scratch = with_root(&Files::venv([Files::package("app 2.0", &files)]));
        let run = scratch.run(&["venv", "env", "-t", "root"]);
        let headline = format!("app 2.0: {failing}");
        let headline = headline.trim_end_matches(": ");
        assert!(run.stdout.lines().any(|line| line == headline), "{init}: {run:?}");
    }
}

#[test]
fn a_module_is_named_from_the_directory_on_the_path() {
    let ext = || extension(NEW, "$ORIGIN").0;
    let package = Files::package("app 2.0", &[("modules/tool/ext.so", ext())]);
    assert_eq!(failing_imports(package.clone()), json!(["app.modules.tool.ext"]));
    assert_eq!(failing_imports(package.with("app.pth", "app/modules\n")), json!(["tool.ext"]));
    let versioned = Files::package("app 2.0", &[("python-3.11/ext.so", ext())]);
    assert_eq!(failing_imports(versioned), json!(["ext"]));

    let wheel: Zip = healthy().without(EXTENSION).with("pkg/modules/tool/ext.so", ext());
    let findings = check(HEALTHY, wheel.with("pkg.pth", "pkg/modules\n").bytes()).findings();
    assert_eq!(text(&findings[0]["imports"][0]), "tool.ext");
}

#[test]
fn a_musl_suffix_tells_the_c_library_of_a_plain_linux_wheel() {
    let project = Scratch::new();
    let module = member("mended/symbol_of_later_musl", EXTENSION);
    project.wheel("w", "1.0", &[("pkg/ext.cpython-311-x86_64-linux-musl.so", module)]);
    project.write("w/my_demo-1.0.dist-info/WHEEL", "Tag: cp311-cp311-linux_x86_64\n");
    let run = project.check(&["w"]);
    let codes: Vec<Value> = run.findings().iter().map(|it| it["code"].clone()).collect();
    assert_eq!(codes, ["invalid-tag"]);
    assert!(text(&run.results()[0]["best_tag"]).starts_with("musllinux"), "{run:?}");
}
