//! Windows beyond the fixture pairs: options, and the messages of its loader.

use serde_json::Value;

use crate::harness::zip::Zip;
use crate::harness::{Scratch, check, fixture, list, member, text};

#[test]
fn a_dll_is_excluded_whatever_its_case() {
    let wheel = fixture("broken/windows_missing_dll");
    for (name, code) in [("foo.dll", 0), ("FOO.DLL", 0), ("bar.dll", 1)] {
        assert_eq!(Scratch::new().check(&[&*wheel, "--exclude", name]).code, code, "{name}");
    }
}

fn explained(line: &str) -> Vec<Value> {
    let scratch = Scratch::new();
    let run = scratch.write("log", format!("{line}\r\n")).run(&["explain", "log", "--format=json"]);
    list(&run.json()["errors"]).to_vec()
}

#[test]
fn errors_are_known_by_their_number_or_their_words() {
    let import = "ImportError: DLL load failed while importing ext:";
    for (line, code) in [
        (format!("{import} The specified module could not be found."), "missing-library"),
        (format!("{import} The specified procedure could not be found."), "undefined-symbol"),
        (format!("{import} %1 is not a valid Win32 application."), "wrong-architecture"),
        ("OSError: [WinError 126] Das Modul wurde nicht gefunden".into(), "missing-library"),
        (
            r"FileNotFoundError: Could not find module 'C:\a\b.dll' (or one of its dependencies)."
                .into(),
            "missing-library",
        ),
    ] {
        let errors = explained(&line);
        assert_eq!(Vec::from_iter(errors.iter().map(|it| text(&it["code"]))), [code], "{line}");
    }
    assert_eq!(explained("PermissionError: [WinError 5] Access is denied"), [] as [Value; 0]);
}

#[test]
fn an_error_that_names_no_dll_leads_to_the_command_that_does() {
    for reason in ["The specified module could not be found.", "Le module est introuvable."] {
        let errors =
            explained(&format!("ImportError: DLL load failed while importing a: {reason}"));
        assert!(errors[0].to_string().contains("wheelabi venv"), "{errors:?}");
    }
}

#[test]
fn a_dll_for_a_later_python_is_a_warning_where_nothing_links_it() {
    let unused = member("broken/windows_dll_for_later_python", "pkg/foo.dll");
    let path = fixture("mended/windows_missing_dll");
    let (_, name) = path.rsplit_once('/').unwrap();
    let run = check(name, Zip::read(&path).with("pkg/unused.dll", unused).bytes());
    let [finding] = &run.findings()[..] else { panic!("{run:?}") };
    assert_eq!((&finding["severity"], run.code), (&"warning".into(), 0));
    assert_eq!(finding["symbols"][0]["name"], "PyLong_AsInt");
}

/// The severities of the alarms for a fixture with this code, in which `BIN` is `pkg/bin`.
fn alarms_with(name: &str, code: &str, more: &[(&str, Vec<u8>)]) -> Vec<String> {
    let path = fixture(name);
    let start = "import contextlib, ctypes, importlib, os, sys\n\
                 HERE = os.path.dirname(__file__)\nBIN = HERE + '\\\\bin'\n";
    let mut wheel = Zip::read(&path).edit_text("__init__.py", |_| format!("{start}{code}\n"));
    for (name, data) in more {
        wheel = wheel.with(name, data.clone());
    }
    let run = check(path.rsplit_once('/').unwrap().1, wheel.bytes());
    let severities = run.findings().into_iter().map(|it| text(&it["severity"]).to_owned());
    severities.filter(|severity| severity != "note").collect()
}

#[test]
fn a_directory_counts_wherever_it_may_be_in_force() {
    for code in [
        "try:\n import pkg.ext\nexcept ImportError:\n os.add_dll_directory(BIN)\n import pkg.ext",
        "def later():\n import pkg.ext\nos.add_dll_directory(BIN)",
        "from . import lazy\nos.add_dll_directory(BIN)",
        "handle = os.add_dll_directory(BIN)\nif sys.argv[1:]:\n handle.close()\nimport pkg.ext",
        "with os.add_dll_directory(BIN):\n importlib.import_module(sys.argv[0])",
        "with contextlib.ExitStack() as stack:\n stack.enter_context(os.add_dll_directory(BIN))\n import pkg.ext",
        "@contextlib.contextmanager\ndef found():\n with os.add_dll_directory(BIN):\n  yield\nwith found():\n import pkg.ext",
        "with os.add_dll_directory(BIN):\n ctypes.WinDLL('foo')\nimport pkg.ext",
    ] {
        let lazy = [("pkg/lazy.py", b"def later():\n import pkg.ext\n".to_vec())];
        assert_eq!(alarms_with("broken/windows_directory_closed", code, &lazy), [""; 0], "{code}");
    }
}

#[test]
fn a_bare_name_fails_unless_something_may_lead_to_the_dll() {
    let alarms = |code| alarms_with("broken/windows_opened_by_name", code, &[]);
    for code in [
        "try:\n ctypes.CDLL('foo')\nexcept OSError as error:\n raise ImportError(error)",
        "class Foo(ctypes.OleDLL): pass\nFoo('FOO.dll')",
        "os.add_dll_directory(BIN)\nctypes.CDLL('foo.dll', winmode=ctypes.RTLD_GLOBAL)",
    ] {
        assert_eq!(alarms(code), ["error"], "{code}");
    }
    for code in [
        "try:\n ctypes.CDLL('foo')\nexcept OSError:\n ctypes.CDLL(BIN + '/foo.dll')",
        "ctypes.CDLL(BIN + '/foo.dll')\nctypes.CDLL('foo.dll')",
        "os.chdir(BIN)\nctypes.CDLL('foo.dll', winmode=0)",
        "ctypes.windll.kernel32.SetDllDirectoryW(BIN)\nctypes.CDLL('foo.dll')",
        "os.add_dll_directory(sys.argv[0])\nctypes.CDLL('foo.dll')",
    ] {
        assert_eq!(alarms(code), [""; 0], "{code}");
    }
}

#[test]
fn an_earlier_extension_may_have_loaded_the_dll() {
    let code = "with os.add_dll_directory(BIN):\n import pkg.first.ext\nimport pkg.ext";
    let after = |first| {
        let first = [("pkg/first/ext.pyd", member(first, "pkg/ext.pyd"))];
        alarms_with("broken/windows_directory_closed", code, &first)
    };
    assert_eq!(after("broken/windows_directory_closed"), [""; 0]);
    assert_eq!(after("broken/windows_absent_directory"), ["warning"]);
}

#[test]
fn an_old_runtime_that_nothing_loads_harms_no_one() {
    let old = member("broken/windows_ships_old_cxx_runtime", "msvcp140.dll");
    let with = |code| {
        alarms_with(
            "mended/windows_absent_directory",
            code,
            &[("pkg/bin/msvcp140.dll", old.clone())],
        )
    };
    assert_eq!(with(""), [""; 0]);
    assert_eq!(with("ctypes.WinDLL(BIN + '/msvcp140.dll')"), ["warning"]);
}

#[test]
fn a_requirement_for_another_system_supplies_no_dll() {
    let status = |name: &str, system: &str| {
        let path = fixture(name);
        let requirement = format!("Requires-Dist: foo; platform_system == '{system}'\nName:");
        let wheel = Zip::read(&path).edit_text("/METADATA", |text| {
            let project = path.rsplit_once('/').unwrap().1.split('-').next().unwrap();
            text.replace("Name:", &requirement.replace("foo", &format!("{project}-foo")))
        });
        check(path.rsplit_once('/').unwrap().1, wheel.bytes()).code
    };
    // One links a DLL that it lacks, and the other adds a directory that it lacks.
    for name in ["broken/windows_missing_dll", "broken/windows_absent_directory"] {
        assert_eq!((status(name, "Windows"), status(name, "Darwin")), (0, 1), "{name}");
    }
}
