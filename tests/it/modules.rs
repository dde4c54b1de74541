//! Imports that lead to no module or to no name, in wheels, environments, images and locks.

use crate::harness::machine::{Files, saved, with_root};
use crate::harness::zip::Zip;
use crate::harness::{Run, Scratch, edited, healthy, text};

const PURE: &str = "pkg-1.0-py3-none-any.whl";
const SITE: &str = "lib/python3.11/site-packages";
const INIT: &str = "pkg/__init__.py";

type Sources<'a> = &'a [(&'a str, &'a str)];

/// A pure wheel with further lines of `METADATA`.
pub fn pure(name: &str, fields: &str, files: Sources<'_>) -> Zip {
    let mut zip = healthy();
    zip.members.clear();
    let add = |zip: Zip, &(name, source): &(&str, &str)| zip.with(name, source);
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{fields}\n");
    let tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    let info = |file: &str| format!("{name}-1.0.dist-info/{file}");
    let zip =
        files.iter().fold(zip, add).with(info("METADATA"), metadata).with(info("WHEEL"), tags);
    zip.with(info("RECORD"), "").recorded()
}

fn wheel(name: &str, fields: &str, files: Sources<'_>) -> Vec<u8> {
    pure(name, fields, files).bytes()
}

fn check(fields: &str, files: Sources<'_>) -> Run {
    Scratch::new().write(PURE, wheel("pkg", fields, files)).check(&[PURE])
}

/// `SEVERITY CODE` of each finding.
pub fn found(run: &Run) -> Vec<String> {
    let line = |it: &serde_json::Value| format!("{} {}", text(&it["severity"]), text(&it["code"]));
    run.findings().iter().map(line).collect()
}

fn package(release: &str, files: Sources<'_>) -> Files {
    let files: Vec<_> = files.iter().map(|&(name, source)| (name, source.into())).collect();
    Files::package(release, &files)
}

fn audit(environment: &Files, arguments: &[&str]) -> Run {
    let image = saved(&[Files::root(), Files::default().below("venv", environment.clone())], &[]);
    let scratch = Scratch::new();
    scratch.write("image", image.tar()).write("app.py", "import helper\nfrom pkg.cli import main");
    scratch.write("helper.py", "if __name__ == '__main__':\n    import absent\n");
    scratch.venv(&[&["/venv", "--in", "image"], arguments].concat())
}

#[test]
fn a_fault_is_told_with_the_chain_of_imports() {
    let files = [(INIT, "from . import core"), ("pkg/core.py", "x = 1\r\nimport pkg.tools.io")];
    let chain = "`import pkg` fails at pkg/__init__.py:1 -> pkg/core.py:2";
    check("", &files).assert_fails(&["missing-module", "pkg.tools is", chain]);
}

#[test]
fn what_is_certain_to_fail_is_an_error() {
    for (init, core, code) in [
        ("from . import _native", "", "missing-module"),
        ("from .. import core", "", "missing-module"),
        ("\u{feff}x = 1; from .core \\\n import gone", "here = 1", "missing-name"),
        ("from .core import *", "__all__ = ['gone']", "missing-name"),
        ("from .core import *\nclass A(Base): pass", "__all__ = []\nBase = 1", "missing-name"),
        ("from . import core\ncore.start()", "", "missing-name"),
        ("from .core import a\nb = 1", "from . import b\na = 1", "missing-name"),
        ("import pkg.core", "import pkg.core\nclass A: pass\npkg.core.A", "missing-name"),
        ("from .core import T", "import typing\nif typing.TYPE_CHECKING: T = 1", "missing-name"),
        ("from .core import a", "try: from .b import a\nexcept ImportError: pass", "missing-name"),
        ("try: import pkg.a\nexcept ImportError: raise OSError('build it')", "", "missing-module"),
        ("try: import pkg.a\nexcept ImportError: import pkg.b", "", "missing-module"),
        ("try: import pkg.core\nexcept ImportError: pass", "print 'a'", "syntax-error"),
        ("import os\nNT = os.name == 'nt'\nif NT: import pkg.win", "", "missing-module"),
        (
            "try: BUILD\nexcept NameError: BUILD = False\nif not BUILD: import pkg.a",
            "",
            "missing-module",
        ),
        ("from .core import a", "def f(frame): frame.f_globals.get('__name__')", "missing-name"),
        ("import requests", "", "undeclared-requirement"),
        (
            "try: import setuptools\nexcept ImportError: import distutils",
            "",
            "undeclared-requirement",
        ),
        ("def f(): raise;)", "", "syntax-error"),
        ("import pkg.core", "import sys\nassert sys.version_info >= (3, 12)", "raises-on-import"),
        ("import sys\nsys.path.append('/a')\nimport pkg.a", "", "missing-module"),
        ("import os\nopen(os.path.join(os.path.dirname(__file__), 'V'))", "", "missing-data"),
        (
            "import pathlib\nD = pathlib.Path(__file__).parent\n(D / 'a/b').open()",
            "",
            "missing-data",
        ),
        (
            "from pathlib import *\nPath(__file__).parent.with_name('R').read_text()",
            "",
            "missing-data",
        ),
        ("from importlib.metadata import version\nversion('other')", "", "missing-data"),
    ] {
        let run = check("", &[(INIT, init), ("pkg/core.py", core)]);
        assert_eq!(found(&run), [format!("error {code}")], "{init}");
    }
}

#[test]
fn what_may_work_is_silent() {
    for (init, core) in [
        ("try: from . import fast\nexcept ImportError: fast = None", ""),
        ("import contextlib\nwith contextlib.suppress(ImportError): import ujson", ""),
        ("try: unicode\nexcept NameError: pass\nelse: import urllib2", ""),
        ("import sys\nif sys.version_info < (3,): import urllib2", ""),
        ("import os\nif os.environ.get('A'): import absent\ndef later(): import absent", ""),
        ("from __future__ import annotations as _a\nfrom . import core\nx: core.T = 1", ""),
        ("from .core import a", "def __getattr__(name): return 1"),
        ("from .core import a", "globals().update(a=1)"),
        ("from .core import a", "def start():\n    global a\n    a = 1\nstart()"),
        ("from .core import join", "from os.path import *"),
        ("from . import core\ncore.a = 1\nfrom .core import a", ""),
        ("from . import core\nsetattr(core, 'a', 1)\nfrom .core import a", ""),
        ("import sys, json\nsys.modules['pkg.old'] = json\nfrom pkg.old import loads", ""),
        ("from .core import a", "def f(frame): frame.f_globals.update(names)"),
        ("def find(): pass\nfrom .core import a", "from . import find\nprint(1, find())"),
        ("def f():\n try:a\n except E:raise;b\n raise ;\nfrom .core import a", "a = 1"),
        ("import sys\nsys.path.append(__path__[0] + '/vendor')\nimport vendored", ""),
        ("def f(): import pkg.core\nf()\nfrom .core import a\nb = 1", "a = 1\nimport pkg"),
        ("from pathlib import Path\nPath(__file__).with_name('core.py').read_text()", ""),
        ("from pathlib import Path\nopen(Path(__file__).parent / 'log', mode='w')", ""),
        ("from pathlib import Path\nD = Path(__file__).parent / 'a'\nif D.exists(): open(D)", ""),
        ("from pathlib import Path\nD = Path(__file__).parent / 'a'\nD = 'b'\nopen(D)", ""),
        ("import os\nopen(os.path.join(os.path.dirname(__file__), '../other/a'))", ""),
        ("import importlib.metadata\nimportlib.metadata.version('PKG')", ""),
        ("try: import pkg.core\nexcept ImportError: pass", "raise ImportError\nimport absent"),
    ] {
        let run = check("", &[(INIT, init), ("pkg/core.py", core)]);
        assert_eq!(found(&run), [""; 0], "{init}");
    }
}

#[test]
fn an_import_that_failed_may_work_later() {
    let tries = |module: &str| format!("try: import pkg.{module}\nexcept ImportError: pass\n");
    // The second time, `_b` finds `_a` in `sys.modules`.
    let init = tries("_b") + &tries("_a") + "import pkg._b";
    let a = tries("_b") + "import absent";
    check("", &[(INIT, &init), ("pkg/_a.py", &a), ("pkg/_b.py", "import pkg._a")]).assert_clean();
    // A submodule outlives the package that failed after importing it.
    let (init, a) = (tries("a") + "from pkg.a.b import x", "from . import b\nimport absent");
    check("", &[(INIT, &init), ("pkg/a/__init__.py", a), ("pkg/a/b.py", "x = 1")]).assert_clean();
}

#[test]
fn each_promised_python_must_have_the_syntax_and_the_standard_names() {
    for (source, fails, words, works) in [
        ("type Id = int", ">=3.11", "before Python 3.12", ">=3.12"),
        ("import tomllib", ">=3.10", "on Python 3.10", ">=3.11"),
        ("from typing import Self", ">=3.10", "added in Python 3.11", ">=3.11"),
        ("import cgi", ">=3.10", "removed in Python 3.13", "<3.13"),
        ("import collections\ncollections.Mapping", ">=3.9", "removed in Python 3.10", "<3.10"),
    ] {
        check(&format!("Requires-Python: {fails}"), &[(INIT, source)]).assert_fails(&[words]);
        check(&format!("Requires-Python: {works}"), &[(INIT, source)]).assert_clean();
    }
    check("Requires-Dist: legacy-cgi", &[(INIT, "import cgi")]).assert_clean();
    assert_eq!(found(&check("", &[(INIT, "import fcntl")])), ["note missing-module"]);
}

#[test]
fn each_promised_python_must_evaluate_the_types() {
    let on = |floor: &str, source: &str| {
        found(&check(&format!("Requires-Python: >={floor}\n"), &[(INIT, source)]))
    };
    for (source, last_failing, first_working) in [
        ("def f(x: int | None): pass", "3.9", "3.10"),
        ("from pathlib import Path\nAlias = Path | str", "3.9", "3.10"),
        ("class A:\n    x: list[int] = []", "3.8", "3.9"),
    ] {
        assert_eq!(on(last_failing, source), ["error syntax-error"], "{source}");
        assert_eq!(on(first_working, source), [""; 0], "{source}");
    }
    for source in [
        "from __future__ import annotations\ndef f(x: list[int] | None): pass",
        "import re\nflags = re.I | re.M",
        "list = [1]\nlist[0]",
        "def f():\n    return int | None",
    ] {
        assert_eq!(on("3.8", source), [""; 0], "{source}");
    }
}

#[test]
fn a_requirement_may_supply_any_module_until_it_is_seen() {
    let with = |fields: &str, source: &str, arguments: &[&str]| {
        let (scratch, other) = (Scratch::new(), wheel("other", "", &[("other.py", "a = 1")]));
        scratch.write("other-1.0-py3-none-any.whl", other);
        scratch.write(PURE, wheel("pkg", fields, &[(INIT, source)]));
        found(&scratch.check(&[&[PURE], arguments].concat()))
    };
    let (required, seen) = ("Requires-Dist: other", ["--with", "other-1.0-py3-none-any.whl"]);
    assert_eq!(with(required, "import other", &[]), [""; 0]);
    assert_eq!(with(required, "import yaml", &[]), ["note unverified"]);
    assert_eq!(with(required, "import yaml", &seen), ["error undeclared-requirement"]);
    assert_eq!(with(required, "from other import a", &seen), [""; 0]);
    assert_eq!(with(required, "from other import b", &seen), ["error missing-name"]);
    for marker in ["extra == 'more'", "python_version < '3'"] {
        let found = with(&format!("{required}; {marker}"), "import other", &[]);
        assert_eq!(found, ["error undeclared-requirement"]);
    }
}

#[test]
fn only_the_imports_that_must_work_make_errors() {
    let broken = "from . import absent_module\nimport pkg.absent";
    let with = |file| found(&check("", &[(INIT, ""), (file, broken)]));
    assert_eq!(with("pkg/extra.py"), ["warning missing-name"]);
    for file in [
        "pkg/_own.py",
        "pkg/a_test.py",
        "pkg/tests/__init__.py",
        "pkg/data/a.py",
        "tests/__init__.py",
    ] {
        assert_eq!(with(file), [""; 0], "{file}");
    }
    let files = [(INIT, ""), ("pkg/extra.py", broken)];
    check("Import-Name: pkg.extra", &files).assert_fails(&["pkg/extra.py:1"]);
    check("", &[("space/pkg/__init__.py", broken)]).assert_fails(&["import space.pkg"]);
    check("", &[(INIT, ""), ("pkg/extra.py", "import optional")]).assert_clean();
}

#[test]
fn a_script_needs_its_module_and_its_callable() {
    let with = |cli: Sources<'_>| {
        let scripts =
            ("pkg-1.0.dist-info/entry_points.txt", "[console_scripts]\ngo = pkg.cli:main");
        found(&check("", &[&[(INIT, ""), scripts], cli].concat()))
    };
    assert_eq!(with(&[]), ["error missing-module"]);
    assert_eq!(with(&[("pkg/cli.py", "def run(): pass")]), ["error missing-name"]);
    assert_eq!(with(&[("pkg/cli.py", "import click")]), ["warning undeclared-requirement"]);
    assert_eq!(with(&[("pkg/cli.py", "def main(): pass")]), [""; 0]);
}

#[test]
fn an_empty_wheel_fails_unless_it_may_be_meant_so() {
    assert_eq!(found(&check("", &[("pkg/py.typed", "")])), ["error empty-wheel"]);
    assert_eq!(found(&check("Requires-Dist: other", &[])), ["warning empty-wheel"]);
    check("", &[("pkg-stubs/__init__.pyi", "")]).assert_clean();
}

#[test]
fn a_stale_package_hides_a_module() {
    let files = [(INIT, "from .a import A"), ("pkg/a.py", "A = 1"), ("pkg/a/__init__.py", "")];
    assert_eq!(found(&check("", &files)), ["error missing-name", "warning file-conflict"]);
}

#[test]
fn a_small_wheel_of_endless_source_is_not_all_parsed() {
    let source = "import ctypes\n".repeat(700_000);
    let run = check("", &[(INIT, "from . import a"), ("pkg/a.py", &source)]);
    assert_eq!(found(&run), ["note unverified"]);
}

#[test]
fn imports_are_resolved_across_the_packages_of_an_environment() {
    let padding = "def f(): pass\n".repeat(1000);
    let user = package("pkg 1.0", &[("__init__.py", &format!("{padding}from other import old"))]);
    let with =
        |source| Files::venv([user.clone(), package("other 2.0", &[("__init__.py", source)])]);
    audit(&with("old = 1"), &[]).assert_clean();
    let words = ["missing-name", "other 2.0", "pkg/__init__.py:1001"];
    audit(&with("new = 1"), &[]).assert_fails(&words);
    with_root(&with("new = 1")).venv(&["env", "--target", "root"]).assert_fails(&words);
    audit(&Files::venv([user]), &[]).assert_fails(&["undeclared-requirement"]);
}

#[test]
fn a_package_that_extends_the_path_may_complete_a_namespace() {
    let with = |init| {
        let user = package("pkg 1.0", &[("__init__.py", init)]);
        audit(&Files::venv([user, package("space 1.0", &[("one/__init__.py", "")])]), &[])
    };
    with("import sys\nsys.path.extend(['vendor'])\nimport space.two").assert_clean();
    with("import space.two").assert_fails(&["space.two"]);
}

#[test]
fn an_installed_package_may_serve_an_extra() {
    let metadata = "Name: pkg\nVersion: 1.0\nRequires-Dist: host; extra == 'test'\n";
    let plugin = package("pkg 1.0", &[("__init__.py", "import host")]);
    let plugin = plugin.with("pkg-1.0.dist-info/METADATA", metadata);
    let alone = audit(&Files::venv([plugin.clone()]), &[]);
    assert_eq!(found(&alone), ["warning undeclared-requirement"]);
    let user = package("user 1.0", &[("__init__.py", "import pkg")]);
    audit(&Files::venv([plugin, user]), &[]).assert_fails(&["only an extra requires host"]);
}

#[test]
fn a_deleted_module_fails_only_where_an_import_needs_it() {
    let init = "import sys\nsys.meta_path.append(1)\nfrom . import a";
    let files = [("__init__.py", init), ("a.py", ""), ("tests/test_a.py", "")];
    let without =
        |file| Files::venv([package("pkg 1.0", &files)]).without(&format!("{SITE}/pkg/{file}"));
    audit(&without("tests/test_a.py"), &[]).assert_clean();
    audit(&without("a.py"), &[])
        .assert_fails(&["pkg.a is missing from the environment", "reinstall pkg 1.0"]);
}

#[test]
fn only_a_module_that_was_installed_empty_may_get_names_from_others() {
    let init = "from . import a\nprint(a)\nfrom .a import name";
    let environment = Files::venv([package("pkg 1.0", &[("__init__.py", init), ("a.py", "")])]);
    audit(&environment, &[]).assert_clean();
    let record = "pkg/__init__.py,,\npkg/a.py,,9\n";
    let emptied = environment.with(&format!("{SITE}/pkg-1.0.dist-info/RECORD"), record);
    audit(&emptied, &[]).assert_fails(&["missing-name", "pkg.a defines nothing"]);
}

#[test]
fn an_extension_may_do_without_a_numpy_that_users_can_choose() {
    let with = |extra: &str, function: &str| {
        found(&edited("mended/built_for_numpy_1", |zip| {
            let marker = format!("numpy; extra == '{extra}'");
            let zip = zip.edit_text("METADATA", |it| it.replace("numpy>=1.23", &marker));
            zip.with(INIT, "from . import ext").edit("ext.so", |member| {
                let at = memchr::memmem::find(&member.data, b"PyObject_GetAttrString").unwrap();
                member.data[at..at + function.len()].copy_from_slice(function.as_bytes());
            })
        }))
    };
    assert_eq!(with("arrays", ""), [""; 0]);
    assert_eq!(with("test", ""), ["error undeclared-requirement"]);
    assert_eq!(with("arrays", "PyTraceBack_Here\0"), ["error undeclared-requirement"]);
}

#[test]
fn a_finder_may_supply_the_modules_of_an_empty_package() {
    let with = |init: &str| {
        found(&check(
            "",
            &[(INIT, &format!("{init}\nfrom .raw import a")), ("pkg/raw/__init__.py", "")],
        ))
    };
    assert_eq!(with("import sys\nsys.meta_path.append(Finder())"), [""; 0]);
    assert_eq!(with(""), ["error missing-name"]);
}

#[test]
fn a_project_that_is_named_like_a_test_must_import() {
    let scratch = Scratch::new();
    let files = [("load_test/__init__.py", "from . import absent")];
    scratch.write("load_test-1.0-py3-none-any.whl", wheel("load_test", "", &files));
    assert_eq!(scratch.check(&["load_test-1.0-py3-none-any.whl"]).findings().len(), 1);
}

#[test]
fn a_quick_check_follows_only_the_imports_that_must_work() {
    let scratch = Scratch::new();
    scratch.wheel("w", "1.0", &[(INIT, Vec::new()), ("pkg/a.py", b"from . import b".to_vec())]);
    assert!(scratch.run(&["check", "w"]).stdout.contains("pkg/a.py"));
    assert!(!scratch.run(&["check", "--quick", "w"]).stdout.contains("pkg/a.py"));
}

#[test]
fn a_quick_check_takes_only_the_functions_of_a_large_package_to_compile() {
    let fails = |comments: usize, arguments: &[&str]| {
        let source = format!("def f():\n    print 'a'\n{}", "#\n".repeat(comments));
        let scratch = Scratch::new();
        scratch.write(PURE, wheel("pkg", "", &[(INIT, &source)]));
        found(&scratch.check(&[&[PURE], arguments].concat())).contains(&"error syntax-error".into())
    };
    assert!(fails(1000, &["--quick"]) && fails(600_000, &[]) && !fails(600_000, &["--quick"]));
}

#[test]
fn only_bytecode_that_is_up_to_date_shows_that_a_module_compiles() {
    let source = format!("def f():\n    print 'a'\n{}", "#\n".repeat(1000));
    let scratch = with_root(&Files::venv([package("pkg 1.0", &[("__init__.py", &source)])]));
    let written = scratch.join(format!("env/{SITE}/{INIT}")).metadata().unwrap().modified();
    let time = written.unwrap().duration_since(std::time::UNIX_EPOCH).unwrap().as_secs() as u32;
    let fails = |python: &str, time: u32, size: usize| {
        let header = [0x0a0d_0da7, 0, time, size as u32].map(u32::to_le_bytes).concat();
        scratch.write(format!("env/{SITE}/pkg/__pycache__/__init__.cpython-{python}.pyc"), header);
        found(&scratch.venv(&["env", "--target", "root"])) == ["error syntax-error"]
    };
    assert!(fails("312", time, source.len()));
    assert!(fails("311", time - 1, source.len()) && fails("311", time, source.len() + 1));
    assert!(!fails("311", time, source.len()));
}

#[test]
fn a_package_without_its_init_lacks_its_names() {
    let user = package("pkg 1.0", &[("__init__.py", "from other import a, name")]);
    let other = package("other 1.0", &[("__init__.py", "name = 1"), ("a.py", "")]);
    let environment = Files::venv([user, other.without("other/__init__.py")]);
    audit(&environment, &[])
        .assert_fails(&["other.__init__ is missing from the environment", "reinstall other 1.0"]);
}

#[test]
fn a_user_adds_modules_and_programs() {
    let opens = "import ctypes\nctypes.CDLL('libabsent.so.1')";
    let files = [("__init__.py", "class A: pass"), ("cli.py", "main = 1"), ("image.py", opens)];
    let environment = Files::venv([package("pkg 1.0", &files)]);
    audit(&environment, &["--import", "app.py", "--import", "pkg.cli"]).assert_clean();
    audit(&environment, &["--import", "pkg.image"]).assert_fails(&["libabsent.so.1"]);
    audit(&environment, &["--import", "other"]).assert_fails(&["other is not installed"]);
    audit(&environment, &["--import", "helper.py"]).assert_fails(&["helper.py:2"]);
    audit(&environment, &["--import", "no.py"]).assert_refused("neither the name of a module");
    let changed = environment.with(&format!("{SITE}/pkg/cli.py"), "run = 1");
    audit(&changed, &["--import", "app.py"]).assert_fails(&["main is", "app.py:2"]);
    let inside = changed.with("run.py", "import pkg.absent");
    audit(&inside, &["--import", "/venv/run.py"]).assert_fails(&["pkg.absent", "run.py:1"]);
}

#[test]
fn the_configuration_adds_imports() {
    let scratch = Scratch::new();
    scratch
        .write(PURE, wheel("pkg", "", &[(INIT, "")]))
        .write("wheelabi.toml", "imports = 'pkg.a'");
    scratch.check(&[PURE]).assert_fails(&["missing-module", "pkg.a"]);
}

#[test]
fn coverage_follows_an_import_through_the_chosen_wheels() {
    let scratch = Scratch::new();
    let files =
        [(INIT, ""), ("pkg/a.py", "from other import a"), ("pkg/b.py", "from other import b")];
    scratch.write(format!("house/{PURE}"), wheel("pkg", "Requires-Dist: other", &files));
    scratch.write("house/other-1.0-py3-none-any.whl", wheel("other", "", &[("other.py", "a = 1")]));
    let with = |module| scratch.run(&["coverage", "house", "--python", "3.12", "--import", module]);
    assert_eq!(with("pkg.a").code, 0);
    for (module, words) in [("pkg.b", "b is not defined in other"), ("absent", "absent is not")] {
        let run = with(module);
        assert!(run.code == 1 && run.stdout.contains(words), "{run:?}");
    }
}
