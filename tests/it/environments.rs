//! What only a whole environment shows: unmet requirements, files that are shared, changed or gone,
//! and what the machine adds to `sys.path`.

use serde_json::json;

use crate::harness::machine::{
    CXX, Files, LIBFOO, NEW, SITE, extension, library, saved, with_root,
};
use crate::harness::{Run, Scratch, healthy, text};

/// A package whose `__init__.py` holds this source, with further lines of `METADATA`.
fn package(release: &str, source: &str, fields: &str) -> Files {
    let (name, version) = release.split_once(' ').unwrap();
    let metadata = format!("Name: {name}\nVersion: {version}\n{fields}");
    Files::package(release, &[("__init__.py", source.into())])
        .with(&format!("{name}-{version}.dist-info/METADATA"), metadata)
}

fn requiring(source: &str, requirement: &str) -> Files {
    package("app 1.0", source, &format!("Requires-Dist: {requirement}\n"))
}

fn audit(environment: &Files) -> Run {
    with_root(environment).venv(&["env", "--target", "root"])
}

fn in_image(venv: Files, variables: &[&str]) -> Run {
    let root =
        Files::root().with("extra/lib/__init__.py", "from . import gone").below("venv", venv);
    Scratch::new().write("image", saved(&[root], variables).tar()).venv(&["/venv", "--in", "image"])
}

/// `SEVERITY CODE` of each error and warning.
fn alarms(run: &Run) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|it| it["severity"] != "note");
    findings.map(|it| format!("{} {}", text(&it["severity"]), text(&it["code"]))).collect()
}

const ERROR: &[&str] = &["error unmet-requirement"];
const WARNING: &[&str] = &["warning unmet-requirement"];
const NONE: &[&str] = &[];

#[test]
fn an_unmet_requirement_is_an_error_where_an_import_reaches_it() {
    for (source, requirement, expected) in [
        ("import lib", "lib>=1", NONE),
        ("import lib", "Lib (>=2)", ERROR),
        ("def later(): import lib", "lib>=2", WARNING),
        ("import other", "other", ERROR),
        ("try: import other\nexcept ImportError: pass", "other", WARNING),
        ("", "other; sys_platform == 'linux' and platform_machine == 'x86_64'", WARNING),
        ("", "other; platform_python_implementation != 'PyPy'", WARNING),
        ("", "other; sys_platform == 'win32' or python_version < '3.11'", NONE),
        ("", "other; python_full_version >= '3.11.9'", NONE),
        ("", "other; platform_release >= '6'", NONE),
        ("", "other; extra == 'fast'", NONE),
        ("", "lib[fast]", WARNING),
        ("", "lib[plain]", NONE),
    ] {
        let lib = package("lib 1.5", "", "Requires-Dist: speed; extra == 'fast'\n");
        let run = audit(&Files::venv([requiring(source, requirement), lib]));
        assert_eq!(alarms(&run), expected, "{requirement}");
    }
}

#[test]
fn an_old_release_that_lacks_the_module_of_its_name_is_an_error() {
    let old = package("lib 1.5", "", "").without("lib/__init__.py");
    let old = old.with("lib_.py", "").with("lib-1.5.dist-info/RECORD", "lib_.py,,\n");
    assert_eq!(alarms(&audit(&Files::venv([requiring("import lib", "lib>=2"), old]))), ERROR);
}

#[test]
fn conda_and_pip_meet_each_others_requirements() {
    let with = |depends: &str, requirement: &str| {
        let files =
            ["lib/__init__.py", "lib-1.5.dist-info/METADATA"].map(|it| format!("{SITE}/{it}"));
        let lib = json!({"name": "py-lib", "version": "1.5", "files": files});
        let tool = json!({"name": "tool", "version": "1", "depends": [depends, "__glibc >=2.17"]});
        let conda = Files::venv([requiring("", requirement), package("lib 1.5", "", "")])
            .without("pyvenv.cfg")
            .with("conda-meta/py-lib-1.5-0.json", lib.to_string())
            .with("conda-meta/tool-1-0.json", tool.to_string());
        alarms(&audit(&conda))
    };
    assert_eq!(with("py-lib 1.5.* *_0", "lib>=1"), NONE);
    assert_eq!(with("py-lib >=1.6,<2.0a0", "lib"), WARNING);
    assert_eq!(with("libzlib >=9e", "lib"), WARNING);
    assert_eq!(with("py-lib", "lib>=2"), WARNING);
}

#[test]
fn a_deleted_module_is_told_once_and_trimmed_tests_are_not() {
    let files = ["core.py", "later.py", "tests/test_core.py"].map(|name| (name, Vec::new()));
    let files = [&files[..], &[("__init__.py", "from . import core".into())]].concat();
    let sound = Files::venv([Files::package("app 1.0", &files)]);
    let without = |name: &str| sound.clone().without(&format!("{SITE}/app/{name}"));
    assert_eq!(alarms(&audit(&without("core.py"))), ["error missing-module"]);
    assert_eq!(alarms(&audit(&without("later.py"))), ["warning broken-environment"]);
    assert_eq!(alarms(&audit(&without("tests/test_core.py"))), NONE);
    let compiled = without("later.py").with(&format!("{SITE}/app/later.pyc"), "");
    assert_eq!(alarms(&audit(&compiled)), NONE);
}

#[test]
fn a_deleted_module_that_an_extension_names_fails_the_import() {
    let with = |name: &str| {
        let ext = [extension(NEW, "$ORIGIN").0, format!("\0{name}\0").into()].concat();
        let init = ("__init__.py", "from . import ext".into());
        let files = [init, ("ext.so", ext), (LIBFOO, library(NEW)), ("core.py", Vec::new())];
        let venv = Files::venv([Files::package("app 1.0", &files)]);
        alarms(&audit(&venv.without(&format!("{SITE}/app/core.py"))))
    };
    assert_eq!(with("app.core"), ["error missing-module"]);
    assert_eq!(with("app.core_types"), ["warning broken-environment"]);
}

#[test]
fn two_packages_that_own_one_module_are_named() {
    let sharing = |file: &str, source: &str, other_hash: &str| {
        let owner = |name: &str, hash: &str| {
            let record = format!("{file},sha256={hash},1\n");
            Files::package(&format!("{name} 1.0"), &[])
                .with(&format!("{name}-1.0.dist-info/RECORD"), record)
                .with(file, source)
        };
        audit(&Files::venv([owner("cv", "A"), owner("cv_headless", other_hash)]))
    };
    let run = sharing("cv2/__init__.py", "x = 1", "B");
    assert_eq!(alarms(&run), ["warning file-conflict"]);
    assert!(run.stdout.contains("both cv 1.0 and cv_headless 1.0"), "{run:?}");
    assert_eq!(alarms(&sharing("cv2/__init__.py", "x = 1", "A")), NONE);
    assert_eq!(alarms(&sharing("tests/util.py", "x = 1", "B")), NONE);
    let namespace = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)";
    assert_eq!(alarms(&sharing("space/__init__.py", namespace, "B")), NONE);
}

#[test]
fn an_editable_install_whose_source_is_gone_fails_where_it_runs() {
    let pointing = |record: &str| {
        let package = package("app 1.0", "", "").with("app.pth", "/gone/src\n");
        package.with("app-1.0.dist-info/RECORD", record)
    };
    let editable = Files::venv([pointing("app.pth,,\n").without("app/__init__.py")]);
    in_image(editable.clone(), &[]).assert_fails(&["broken-environment", "/gone/src"]);
    assert_eq!(alarms(&audit(&editable)), ["warning broken-environment"]);
    let optional = Files::venv([pointing("app.pth,,\napp/__init__.py,,\n")]);
    assert_eq!(alarms(&in_image(optional, &[])), ["warning broken-environment"]);
}

#[test]
fn an_image_sets_pythonpath_for_its_environments() {
    let venv = Files::venv([requiring("import lib", "lib"), package("lib 1.5", "", "")]);
    assert_eq!(alarms(&in_image(venv.clone(), &[])), NONE);
    let hidden = in_image(venv, &["PYTHONPATH=/absent:/extra"]);
    assert_eq!(alarms(&hidden), ["error missing-module", "warning file-conflict"]);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[test]
fn this_machine_adds_to_the_path_and_must_have_the_interpreter() {
    let (scratch, venv) = (Scratch::new(), Files::venv([requiring("import lib", "lib>=1")]));
    let shared = "home = /absent\nversion = 3.11.2\ninclude-system-site-packages = true\n";
    let lib = package("lib 1.5", "", "");
    scratch.lay("env", &venv).lay("open", &venv.clone().with("pyvenv.cfg", shared));
    scratch.lay("extra", &lib).lay(&format!("user/{SITE}"), &lib);
    let unmet = |arguments: &[&str], variable: (&str, &str)| {
        let mut command = scratch.command(&[&["venv", "--format=json"], arguments].concat());
        let run = Run::of(command.env_remove("PYTHONNOUSERSITE").envs([variable]));
        alarms(&run).contains(&ERROR[0].to_owned())
    };
    assert!(!unmet(&["env"], ("PYTHONPATH", "extra")));
    assert!(unmet(&["env", "--target=debian:12"], ("PYTHONPATH", "extra")));
    assert!(!unmet(&["open"], ("PYTHONUSERBASE", "user")));
    assert!(unmet(&["env"], ("PYTHONUSERBASE", "user")));

    scratch.lay("dead", &Files::venv([]).without("bin/python"));
    scratch.venv(&["dead"]).assert_fails(&["broken-environment", "interpreter is missing"]);
    scratch.write("dead/bin/python", "#!/bin/sh\n");
    assert_eq!(alarms(&scratch.venv(&["dead"])), ["warning broken-environment"]);
}

#[test]
fn a_plugin_that_no_import_loads_does_not_fail_the_import() {
    let mut plugin = extension(CXX, "$ORIGIN");
    plugin.rename_import("start");
    let (plugin, libfoo) = (("libplugin.so", plugin.0), (LIBFOO, library(NEW)));
    let files = [plugin, libfoo, ("ext.so", extension(NEW, "$ORIGIN").0)];
    let beside_extension = Files::venv([Files::package("app 2.0", &files)]);
    assert_eq!(alarms(&audit(&beside_extension)), ["warning undefined-symbol"]);

    let alone = Files::venv([Files::package("app 2.0", &files[..2])]);
    let run = with_root(&alone).run(&["venv", "env", "--target", "root"]);
    assert!(run.stdout.contains("app/libplugin.so cannot be loaded\n"), "{run:?}");
}

#[test]
fn verify_holds_installed_files_to_their_hashes() {
    let scratch = Scratch::new();
    scratch.unpack("env", &healthy().with("pkg/data.txt", "1").recorded());
    scratch.write("env/version_of_bundled_library-1.0.dist-info/INSTALLER", "pip\n");
    let run = |flags: &[&str]| scratch.venv(&[&["env", "--target=debian:12"], flags].concat());
    run(&["--verify"]).assert_clean();
    scratch.write("env/pkg/data.txt", "2");
    run(&[]).assert_clean();
    run(&["--verify"]).assert_fails(&["damaged-file", "pkg/data.txt"]);
}
