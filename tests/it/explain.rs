//! `wheelabi explain`: logs, words to look up, and input that is neither.

use std::collections::BTreeSet;
use std::fs::File;

use serde_json::{Value, json};

use crate::harness::machine::gzip;
use crate::harness::{DEMO, NOT_FOUND, Run, Scratch, list, run_in, testdata, text};

const VTABLE: &str = "_ZTVNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEE";
const EXTENSION: &str = "/v/lib/python3.11/site-packages/pkg/ext.cpython-311-x86_64-linux-gnu.so";

fn explain(arguments: &[&str], input: impl Into<Vec<u8>>) -> Run {
    // A file, unlike a pipe, needs no thread to feed it while the output is read.
    let scratch = Scratch::new();
    scratch.write("input", input.into());
    let input = File::open(scratch.join("input")).unwrap();
    Run::of(scratch.command(&["explain"]).args(arguments).stdin(input))
}

#[track_caller]
fn answer(arguments: &[&str], input: impl Into<Vec<u8>>) -> Value {
    let run = explain(&[arguments, &["--format", "json"]].concat(), input);
    assert_eq!((run.code, &*run.stderr), (0, ""));
    let document = run.json();
    assert_eq!(document["schema"], 1);
    document
}

fn errors(log: impl Into<Vec<u8>>) -> Vec<Value> {
    list(&answer(&["-"], log)["errors"]).to_vec()
}

#[track_caller]
fn only_error(log: impl Into<Vec<u8>>) -> Value {
    let errors = errors(log);
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors[0].clone()
}

fn log(name: &str) -> Vec<u8> {
    std::fs::read(testdata(&format!("logs/{name}"))).unwrap()
}

fn holds(items: &Value, item: &str) -> bool {
    list(items).contains(&json!(item))
}

#[test]
fn one_error_in_every_disguise_is_explained_once() {
    let path = testdata("logs/console.log");
    let run = explain(&[&path], "");
    for words in [
        "9 times, first on line 3",
        "package grpc, aarch64, CPython 3.8",
        "vtable for std::__cxx11::ostringstream",
        "libstdc++ since GLIBCXX_3.4.21 (GCC 5)",
        "missing on: CentOS 7",
        "help: if you use the package",
        "manylinux_2_24_aarch64",
        "1 distinct error in 11 lines",
    ] {
        assert!(run.stdout.contains(words), "no `{words}` in {}", run.stdout);
    }
    assert_eq!(run.code, 0);
    assert_eq!(only_error(log("console.log"))["symbol"]["name"], VTABLE);
}

/// Real loaders wrote these two logs, on the broken fixtures.
#[test]
fn every_message_of_the_real_loaders_is_found() {
    for (name, libc) in [("glibc.log", "glibc"), ("musl.log", "musl")] {
        let log = String::from_utf8(log(name)).unwrap();
        let errors = errors(log.clone());
        assert_eq!(errors.len(), log.lines().count());
        for (error, line) in errors.iter().zip(log.lines()) {
            let message = text(&error["message"]);
            assert!(!message.is_empty() && line.contains(message), "{line}: {error}");
            assert!(error["file"].as_str().is_none_or(|file| line.contains(file)), "{error}");
            assert_eq!(error["libc"], libc);
            assert_eq!(error["package"] == "pkg", line.contains("site-packages/pkg/"), "{error}");
        }
    }
}

#[test]
fn each_error_gets_its_own_cause() {
    let cases = [
        ("@: undefined symbol: __isoc23_strtol", "undefined-symbol", "newer headers"),
        ("@: undefined symbol: shm_open", "undefined-symbol", "-lrt"),
        ("@: undefined symbol: __exp_finite", "undefined-symbol", "this one was not"),
        ("@: undefined symbol: _PyGen_Send", "undefined-symbol", "missing from CPython 3.11;"),
        ("undefined symbol: PyList_New\t(@)", "undefined-symbol", "ldd"),
        ("@: undefined symbol: _ZN3c105Error4initESs", "undefined-symbol", "PyTorch"),
        ("AttributeError: @: undefined symbol: run", "undefined-symbol", "ctypes"),
        ("@: undefined symbol: PyInit_ext", "missing-init-hook", "PyMODINIT_FUNC"),
        (
            "@: symbol _dl_sym, version GLIBC_PRIVATE not defined in file libc.so.6 with link time reference",
            "forbidden-symbol",
            "any glibc release can change",
        ),
        (
            "@: symbol run version FOO_2 not defined in file libfoo.so.1 with link time reference",
            "undefined-symbol",
            "defines FOO_2",
        ),
        (
            "/opt/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by @)",
            "missing-version",
            "loaded first",
        ),
        (
            "/lib64/libm.so.6: version &apos;GLIBC_2.29&apos; not found (required by @)",
            "missing-version",
            "manylinux_2_31_x86_64",
        ),
        (
            "@: cannot open shared object file: No such file or directory",
            "missing-library",
            "another architecture",
        ),
        (
            "@: cannot open shared object file: Permission denied",
            "broken-environment",
            "refused to open the file: Permission denied",
        ),
        ("libcuda.so.1: cannot open shared object file: No such fi", "missing-library", "driver"),
        ("\tlibgomp.so.1 => not found", "missing-library", "apt install libgomp1"),
        (
            "Error loading shared library ld-linux-x86-64.so.2: No such file or directory (needed by @)",
            "wrong-libc",
            "musllinux",
        ),
        (
            "Error relocating @: __printf_chk: symbol not found",
            "undefined-symbol",
            "but not in musl",
        ),
        (
            "ImportError: dlopen: cannot load any more object with static TLS",
            "static-tls",
            "LD_PRELOAD",
        ),
        (
            "Inconsistency detected by ld.so: dl-version.c: 204: _dl_check_map_versions: \
             Assertion `needed != NULL' failed!",
            "damaged-file",
            "aborted",
        ),
        ("@: wrong ELF class: ELFCLASS64", "wrong-architecture", "for a 64-bit process"),
        (
            "ERROR: ld.so: object '@' from LD_PRELOAD cannot be preloaded (cannot open shared object file): ignored.",
            "loader-variable",
            "went on without it",
        ),
    ];
    for (line, code, words) in cases {
        let line = line.replace('@', EXTENSION);
        assert!(!line.contains(words), "an answer that only repeats the line would pass: {line}");
        let error = only_error(line.clone());
        assert!(error["code"] == code && error.to_string().contains(words), "{line}: {error}");
        match code {
            "forbidden-symbol" => assert_eq!(error["symbol"]["name"], "_dl_sym"),
            "loader-variable" => assert_eq!(error["file"], EXTENSION),
            _ => {}
        }
    }
}

#[test]
fn a_traceback_tells_the_package_where_the_message_does_not() {
    let frame = "  File \"/v/lib/python3.12/site-packages/cv2/__init__.py\", line 8, in <module>\n";
    let error =
        "ImportError: libGL.so.1: cannot open shared object file: No such file or directory";
    let found = only_error(format!("{frame}    from .cv2 import *\n{error}"));
    assert_eq!((text(&found["package"]), text(&found["python"])), ("cv2", "CPython 3.12"));
    let unrelated = only_error(format!("{frame}KeyError: 1\n{error}"));
    assert_eq!([&unrelated["package"], &unrelated["architecture"]], [&Value::Null; 2]);
}

#[test]
fn a_log_without_loader_errors_gets_no_guess() {
    for log in [log("innocent.log"), Vec::new()] {
        let run = explain(&["-"], log);
        assert!(
            run.code == 0 && run.stdout.contains("no known import or install error"),
            "{run:?}"
        );
        assert_eq!(run.stdout.lines().count(), 1);
    }
}

#[test]
fn errors_are_found_all_along_one_huge_line() {
    let piece =
        |gap: usize| format!("{} {EXTENSION}: undefined symbol: run\\n", "x".repeat(gap * 37));
    let error = only_error((0..400).map(piece).collect::<String>());
    assert_eq!((&error["count"], &error["first_line"]), (&json!(400), &json!(1)));
    assert_eq!(error["file"], EXTENSION);
}

#[test]
fn past_the_limit_errors_are_counted_and_the_report_says_so() {
    let line = |number| format!("Error relocating {EXTENSION}: f{number}: symbol not found\n");
    let log: String = (0..1500).chain([0]).map(line).collect();
    let report = answer(&["-"], log.clone());
    assert_eq!(list(&report["errors"]).len(), 1000);
    assert_eq!((&report["omitted"], &report["errors"][0]["count"]), (&json!(500), &json!(2)));
    let shown = explain(&["-"], log).stdout;
    assert!(shown.contains("only the first 1000") && shown.lines().count() < 30, "{shown}");
}

#[test]
fn gzip_is_read() {
    let log = gzip(format!("{EXTENSION}: invalid ELF header\r\n").as_bytes());
    assert_eq!(explain(&["-"], &log[..log.len() / 2]).code, 2);
    assert_eq!(only_error(log)["file"], EXTENSION);
}

#[test]
fn utf16_is_read() {
    // PowerShell begins its UTF-16 with a byte order mark.
    let line = format!("\u{feff}{EXTENSION}: invalid ELF header\r\n");
    let log: Vec<u8> = line.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(only_error(log)["file"], EXTENSION);
}

#[test]
fn text_from_a_log_cannot_steer_the_terminal() {
    let log = b"/v/site-packages/p\xc2\x9b2J\xe2\x80\xae\xff/e.so: invalid ELF header";
    for format in ["human", "json"] {
        let shown = explain(&["-", "--format", format], &log[..]).stdout;
        assert!(shown.is_ascii() && shown.contains("\\xff/e.so"), "{shown}");
    }
}

#[test]
fn a_message_can_be_the_argument() {
    let report = answer(&[&format!("ImportError: {EXTENSION}: undefined symbol: {VTABLE}")], "");
    assert_eq!(report["errors"][0]["symbol"]["libraries"][0]["since"], "GCC 5");
}

#[test]
fn a_symbol_has_a_library_a_release_tags_and_distributions() {
    let symbol = answer(&["__isoc23_strtol", "--arch", "aarch64"], "");
    let library =
        json!({"library": "libc.so.6", "first_version": "GLIBC_2.38", "since": "glibc 2.38"});
    assert_eq!((text(&symbol["kind"]), &symbol["libraries"]), ("symbol", &json!([library])));
    let known = &symbol["availability"];
    assert_eq!([&known["architecture"], &known["tags"][0]], ["aarch64", "manylinux_2_38"]);
    assert!(holds(&known["distributions"], "Debian 13"));
    assert!(holds(&known["distributions_lacking"], "Debian 12"));
}

#[test]
fn a_version_narrows_a_symbol() {
    let on_centos_6 =
        |name| holds(&answer(&[name], "")["availability"]["distributions"], "CentOS 6");
    assert!(on_centos_6("memcpy") && !on_centos_6("memcpy@@GLIBC_2.14"));
    assert_eq!(answer(&["memcpy@GLIBC_2.14"], "")["libraries"][0]["since"], "glibc 2.14");
}

#[test]
fn python_names_versions_libraries_tags_and_codes_are_told_apart() {
    let cases = [
        ("PyType_GetName", "symbol", "stable ABI: since Python 3.11"),
        ("_ZN4demo3runEv", "symbol", "demo::run()"),
        ("GLIBCXX_3.4.29", "version", "manylinux_2_34 and later"),
        ("GLIBCXX_3.4.99", "version", "newer"),
        ("libgomp.so.1", "library", "must bundle it"),
        ("manylinux2014", "tag", "GLIBCXX_3.4.19"),
        ("manylinux1_aarch64", "tag", "not defined for aarch64"),
        ("cp39-abi3-musllinux_1_2_aarch64", "tag", "too new for: Alpine 3.12"),
        ("cp313t", "tag", "free-threaded"),
        ("error[static-tls]", "code", "-ftls-model=initial-exec"),
    ];
    for (word, kind, words) in cases {
        assert_eq!(answer(&[word], "")["kind"], kind, "{word}");
        let shown = explain(&[word], "").stdout;
        assert!(shown.contains(words), "{word}: {shown}");
    }
}

#[test]
fn what_cannot_be_read_or_is_unknown_is_refused() {
    let scratch = Scratch::new();
    let wheel = testdata(DEMO);
    let cases = [
        ("isoc23_strtol", "did you mean `__isoc23_strtol`?"),
        ("glibc_2.28", "did you mean `GLIBC_2.28`?"),
        ("undefined-symbols", "did you mean `undefined-symbol`?"),
        ("manylinux2041", "did you mean `manylinux2014`?"),
        ("no_such_thing_anywhere", "not a file"),
        ("absent.log", NOT_FOUND),
        (scratch.path().to_str().unwrap(), "it is a directory"),
        (&wheel, "`wheelabi check`"),
    ];
    for (what, cause) in cases {
        let run = explain(&[what], "");
        assert_eq!((run.code, &*run.stdout), (2, ""), "{what}");
        assert!(run.stderr.starts_with(&format!("error: {what}: ")), "{run:?}");
        assert!(run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn failures_past_the_loader_have_their_codes() {
    for (log, code) in [
        ("A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.0", "numpy-abi"),
        ("RuntimeError: module compiled against API version 0x10 but this", "numpy-abi"),
        ("Illegal instruction (core dumped)", "cpu-instructions"),
        ("<jemalloc>: Unsupported system page size", "allocator-page-size"),
        ("fips.c(145): OpenSSL internal error: FATAL FIPS SELFTEST FAILURE", "bundled-fips"),
        ("zipfile.BadZipFile: Bad CRC-32 for file 'p/e.so'", "damaged-file"),
    ] {
        assert_eq!(only_error(log)["code"], code, "{log}");
    }
    assert!(
        errors("Illegal instructions are rare\n  raise OSError('x library not found')").is_empty()
    );
}

#[test]
fn a_package_s_own_words_for_a_missing_library_name_what_to_install() {
    for (log, package) in [
        ("ImportError: failed to find libmagic.  Check your installation", "libmagic1"),
        ("ImportError: Unable to find zbar shared library", "libzbar0"),
        ("OSError: PortAudio library not found", "libportaudio2"),
        ("ImportError: MagickWand shared library not found.", "libmagickwand"),
        ("- couldn't import psycopg 'python' implementation: libpq library not found", "libpq5"),
    ] {
        assert!(text(&only_error(log)["installer_fix"]).contains(package), "{log}");
    }
}

#[test]
fn the_names_that_cffi_tried_are_one_cause_of_the_package_that_asked() {
    let mut log = String::from(
        "  File \"/v/site-packages/cairocffi/__init__.py\", line 9, in dlopen\n    ffi.dlopen(n)\n  \
         File \"/v/site-packages/cffi/api.py\", line 8, in load\n    raise OSError(msg)\nOSError: \
         no library called \"cairo-2\" was found\n",
    );
    for name in ["libcairo.so.2", "libcairo.2.dylib", "libcairo-2.dll"] {
        log += &format!("cannot load library '{name}': {name}: cannot open shared object file\n");
    }
    let error = only_error(log);
    assert_eq!((text(&error["package"]), text(&error["library"])), ("cairocffi", "libcairo.so.2"));
}

#[test]
fn a_message_copied_from_a_web_page_reads_the_same() {
    let message = "ImportError: /£/a.so: undefined symbol: _ZdlPvm";
    let [plain, copied] = [message, &message.replace(' ', "\u{a0}")]
        .map(|log| Scratch::new().write("log", log).run(&["explain", "log"]).stdout);
    assert!(plain.contains("--> /£/a.so") && copied == plain, "{copied}");
}

/// Words that mean nothing by themselves, each with a log that has them.
const IN_CONTEXT: [(&str, &str); 5] = [
    ("The specified procedure could not be found", "ImportError: DLL load failed: @."),
    ("load command 0x80000034 is unknown", "dlopen(/a.so, 2): cannot load 'a.so' (@)"),
    ("%1 is not a valid Win32 application", "OSError: [WinError 193] @"),
    ("Permission denied", "  os.execv(p, a)\nPermissionError: [Errno 13] @"),
    (
        "No such file or directory",
        "  os.execv(p, a)\nFileNotFoundError: [Errno 2] @: '/v/site-packages/p/tool'",
    ),
];

#[test]
fn every_error_that_a_finding_quotes_is_explained() {
    let mut quoted = BTreeSet::new();
    let run = run_in(testdata("fixtures"), &["check", "broken", "--format=json"]);
    for result in run.results() {
        for note in list(&result["findings"]).iter().flat_map(|finding| list(&finding["notes"])) {
            let prose: String = text(note).split('`').step_by(2).collect();
            quoted.extend(prose.split('"').skip(1).step_by(2).map(str::to_owned));
        }
    }
    assert!(quoted.len() >= 10, "{quoted:?}");
    quoted.retain(|words| {
        let context = IN_CONTEXT.iter().find(|(known, _)| known == words);
        errors(context.map_or("@", |(_, log)| log).replace('@', words)).is_empty()
    });
    assert!(quoted.is_empty(), "explain does not know {quoted:?}");
}

#[test]
fn the_errors_of_python_and_of_installers_get_their_causes() {
    let hook = "ImportError: dynamic module does not define module export function (PyInit_e)";
    let cycle = "ImportError: cannot import name 'a' from partially initialized module 'p' (most";
    let directory = "  os.add_dll_directory(libs)\nFileNotFoundError: [WinError 2] The system \
                     cannot find the file specified: 'C:\\\\v\\\\p.libs'";
    let data = "File \"/site-packages/p/a.py\", line 2, in <module>\n  open(V)\nFileNotFoundError: \
                [Errno 2] No such file or directory: '/site-packages/p/V'";
    let union = "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'";
    for (log, code, words) in [
        (hook, "missing-init-hook", "PyMODINIT_FUNC"),
        ("ModuleNotFoundError: No module named 'yaml'", "missing-module", "pip install"),
        ("/usr/bin/python3: No module named pip", "missing-module", "pip install"),
        ("ModuleNotFoundError: No module named 'p._core'", "missing-module", "an extension"),
        ("ModuleNotFoundError: No module named 'imp'", "missing-module", "removed in Python 3.12"),
        (
            "ModuleNotFoundError: No module named 'tomllib'",
            "missing-module",
            "added in Python 3.11",
        ),
        ("ModuleNotFoundError: No module named 'fcntl'", "missing-module", "sys.platform"),
        ("ModuleNotFoundError: No module named '_ssl'", "missing-module", "this Python lacks"),
        (
            "ImportError: attempted relative import with no known parent package",
            "missing-module",
            "-m",
        ),
        (
            "ImportError: attempted relative import beyond top-level package",
            "missing-module",
            "above",
        ),
        ("ImportError: cannot import name 'a' from 'p' (/p.py)", "missing-name", "another release"),
        ("ImportError: cannot import name 'Self' from 'typing'", "missing-name", "Python 3.11"),
        (
            "AttributeError: module 'numpy' has no attribute 'float'",
            "missing-name",
            "another release",
        ),
        (cycle, "missing-name", "import each other"),
        (data, "missing-data", "package data"),
        ("PackageNotFoundError: No package metadata was found for a-b", "missing-data", "a-b"),
        ("TypeError: 'type' object is not subscriptable", "syntax-error", "before Python 3.9"),
        (union, "syntax-error", "before Python 3.10"),
        (
            "File \"/p.py\", line 3\n  match a:\n  ^\nSyntaxError: invalid",
            "syntax-error",
            "version",
        ),
        ("ValueError: numpy.ufunc size changed, may indicate binary", "numpy-abi", "upgrade NumPy"),
        ("ImportError: numpy.core.multiarray failed to import", "numpy-abi", "upgrade NumPy"),
        ("_ARRAY_API not found\nnumpy.core.multiarray failed to import", "numpy-abi", "numpy<2"),
        (directory, "missing-library", "add the DLLs"),
        (
            "ERROR: p-1-cp3-x-y.whl is not a supported wheel on this platform.",
            "invalid-tag",
            "debug",
        ),
        ("ERROR: Wheel 'p' located at /p-1-py3-none-any.whl is invalid.", "invalid-wheel", "check"),
        ("Caused by: The wheel is invalid: Missing .dist-info directory", "invalid-wheel", "check"),
    ] {
        let error = only_error(log);
        let advice =
            ["cause", "installer_fix", "publisher_fix"].map(|key| text(&error[key])).concat();
        assert!(error["code"] == code && advice.contains(words), "{log}: {error}");
    }
}

#[test]
fn a_traceback_leads_to_the_line_of_the_users_own_code() {
    let frame = |path: &str| format!("  File \"{path}\", line 7, in <module>\n    import x\n");
    let installed = "/v/lib/python3.12/site-packages/p/__init__.py";
    let machinery = ["/usr/lib/python3.12/importlib/__init__.py", "<frozen importlib._bootstrap>"];
    let error = "ModuleNotFoundError: No module named 'x'\n";
    let deep = frame(installed).repeat(40) + &machinery.map(frame).concat();
    let start = format!("{}KeyError: 1\nTraceback (most recent call last):\n", frame("/old.py"));

    let log = format!("{start}{}{}{deep}{error}", frame("/app/main.py"), frame("/app/jobs.py"));
    let found = only_error(log.clone());
    assert_eq!([&found["raised_in"], &found["user_frame"]], [installed, "/app/jobs.py:7"]);
    assert!(explain(&["-"], log).stdout.contains("= from your code: /app/jobs.py:7\n"));

    let log = format!("{start}{}{deep}{error}", frame("/v/bin/tool"));
    assert_eq!(only_error(log)["user_frame"], Value::Null);
    let wrapped = "\nThe above exception was the direct cause of the following exception:\n\n";
    let outer = frame("/app/main.py") + &frame(installed) + "RuntimeError: p is broken";
    let log = format!("{}{error}{wrapped}{outer}", frame(installed));
    assert_eq!(only_error(log)["user_frame"], "/app/main.py:7");
    let pytest = format!("tests/test_a.py:3: in <module>\n    import x\nE   {error}");
    assert!(explain(&["-"], pytest).stdout.contains("--> tests/test_a.py:3\n"));
}
