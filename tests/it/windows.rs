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
