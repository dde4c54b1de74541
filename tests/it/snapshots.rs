//! What each command prints, word for word. The other modules say why an answer is right.
//!
//! After a deliberate change, run `INSTA_UPDATE=always cargo test` and read the difference in git.
//! Every path is relative and every `venv` names its target, so that nothing comes from the host.

use std::fmt::Write;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use insta::assert_snapshot;

use crate::harness::elf::{NEEDED, RPATH, RUNPATH};
use crate::harness::machine::{CXX, Files, LIBFOO, NEW, OLD, SITE, extension, library};
use crate::harness::machine::{needy, part, saved, whole, with_root};
use crate::harness::recipe::{recipe_files, recipes_in};
use crate::harness::{DEMO, EXTENSION, FORMATS, HEALTHY, LIBRARY, REPOSITORY, Run, Scratch};
use crate::harness::{codes, demo, fixture, healthy, member, names_in, run_in, testdata};

/// Commands run in one directory, each with its output and exit status.
struct Transcript {
    directory: PathBuf,
    text: String,
}

impl Transcript {
    fn new(directory: impl AsRef<Path>) -> Transcript {
        Transcript { directory: directory.as_ref().to_owned(), text: String::new() }
    }

    /// The line is split at its spaces.
    fn run(&mut self, line: &str) {
        self.run_arguments(&Vec::from_iter(line.split(' ')));
    }

    fn run_arguments(&mut self, arguments: &[&str]) {
        self.record(arguments, &run_in(&self.directory, arguments));
    }

    /// Runs the line, and again with `-v`, which is recorded only if it prints something else.
    fn run_also_verbose(&mut self, line: &str) {
        let mut arguments = Vec::from_iter(line.split(' '));
        let plain = run_in(&self.directory, &arguments);
        self.record(&arguments, &plain);
        arguments.push("-v");
        let verbose = run_in(&self.directory, &arguments);
        if verbose != plain {
            self.record(&arguments, &verbose);
        }
    }

    fn record(&mut self, arguments: &[&str], run: &Run) {
        let mut output = run.stdout.clone();
        if !run.stderr.is_empty() {
            write!(output, "[standard error]\n{}", run.stderr).unwrap();
        }
        assert!(!output.contains(REPOSITORY), "{output}");
        assert!(!output.contains(self.directory.to_str().unwrap()), "{output}");
        // The tool joins the names in a directory to it with the host's separator.
        for argument in arguments {
            if self.directory.join(argument).is_dir() {
                let joined = format!("{argument}{MAIN_SEPARATOR}");
                output = output.replace(&joined, &format!("{argument}/"));
            }
        }
        let output = output
            .replace("wheelabi.exe", "wheelabi")
            .replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"[version]\"")
            .replace('\x1b', "\\e");
        let line = arguments.join(" ");
        writeln!(self.text, "$ wheelabi {line}\n{output}[exit status {}]\n", run.code).unwrap();
    }

    fn assert_matches(&self, name: &str) {
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            assert_snapshot!(name, self.text);
        });
    }
}

/// The path of a fixture's wheel from `testdata/fixtures`.
fn relative(name: &str) -> String {
    fixture(name).strip_prefix(&testdata("fixtures/")).unwrap().to_owned()
}

fn copy_fixture(scratch: &Scratch, name: &str, directory: &str) {
    let path = fixture(name);
    let (_, file_name) = path.rsplit_once('/').unwrap();
    scratch.write(format!("{directory}/{file_name}"), fs::read(&path).unwrap());
}

#[test]
fn every_code_has_a_snapshot() {
    let mut recorded = String::new();
    for entry in fs::read_dir(Path::new(REPOSITORY).join("tests/it/snapshots")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        // `explain` heads a logged error with a code too, but in words of its own.
        if name.ends_with(".snap") && !name.starts_with("explain") {
            recorded += &fs::read_to_string(path).unwrap();
        }
    }
    for code in codes() {
        let headlines =
            ["error", "warning", "note", "regression"].map(|level| format!("\n{level}[{code}]: "));
        assert!(headlines.iter().any(|start| recorded.contains(start)), "no snapshot has {code}");
    }
}

#[test]
fn check_of_every_broken_fixture() {
    // One difference must not hide those of the later files.
    std::thread::scope(|scope| {
        for file in recipe_files() {
            scope.spawn(move || check_of_recipes(&file));
        }
    });
}

fn check_of_recipes(file: &str) {
    let mut transcript = Transcript::new(testdata("fixtures"));
    for (name, recipe) in recipes_in(file) {
        let path = relative(&format!("broken/{name}"));
        let (variant, wheel) = path.split_once('/').unwrap();
        transcript.run_also_verbose(&recipe.broken.arguments(variant, wheel).join(" "));
    }
    transcript.assert_matches(&format!("check-{}", file.trim_end_matches(".toml")));
}

#[test]
fn check_of_other_inputs_and_targets() {
    let scratch = Scratch::new();
    scratch.write(DEMO, demo().bytes()).write(HEALTHY, healthy().bytes());
    scratch.write("latest.whl", healthy().bytes());
    scratch.write("ext.so", member("broken/version_too_new", EXTENSION));
    let altered = healthy().with("pkg/extra.py", "").edit(LIBRARY, |file| file.crc = Some(1));
    scratch.write(format!("altered/{HEALTHY}"), altered.bytes());
    let mut transcript = Transcript::new(scratch.path());
    transcript.run_also_verbose(&format!("check {HEALTHY}"));
    transcript.run("check latest.whl");
    transcript.run("check ext.so --target centos:7");
    transcript.run(&format!("check altered/{HEALTHY} --verify"));
    transcript.run(&format!("check {DEMO} --target centos:7 --target debian:12"));
    transcript.run(&format!("check {DEMO} --target ubunto:22.04"));
    let refused = healthy()
        .edit_text("/METADATA", |text| format!("{text}Requires-Dist: a 1\nRequires-Dist: b>=1.*\n"))
        .with("pkg.data/lib/a.txt", "")
        .with("pkg\\b.py", "")
        .with("pkg/B.py", "b = 1");
    scratch.write(format!("refused/{HEALTHY}"), refused.bytes());
    transcript.run(&format!("check refused/{HEALTHY} --quick"));
    let pure = refused.without(EXTENSION).without(LIBRARY).edit_text("/WHEEL", |_| String::new());
    scratch.write("version_of_bundled_library-1.0-py3-none-any.whl", pure.bytes());
    transcript.run("check version_of_bundled_library-1.0-py3-none-any.whl");
    transcript.assert_matches("check-inputs");
}

#[test]
fn check_with_a_configuration() {
    let scratch = Scratch::new();
    scratch.wheel("w", "1.0", &[("a/ext.so", member("broken/own_symbol", EXTENSION))]);
    scratch.write("unused.toml", "[[ignore]]\nsymbol = 'absent_*'\nreason = 'known'\n");
    scratch.write("partial.toml", "[[ignore]]\nsymbol = '*_parse'\nreason = 'known'\n");
    scratch.write("mild.toml", "severity.undefined-symbol = 'warning'\n");
    scratch.write("mistyped.toml", "exlude = []\n");
    let mut transcript = Transcript::new(scratch.path());
    for name in ["unused", "partial", "mild", "mistyped"] {
        transcript.run_also_verbose(&format!("check w --config {name}.toml"));
    }
    transcript.run("check w --config mild.toml --strict");
    transcript.run("check w --ignore undefined-symbol --ignore static-tls");
    transcript.run("check w --write-baseline known.json");
    transcript.text += &format!("$ cat known.json\n{}\n", scratch.read("known.json"));
    transcript.run("check w --baseline known.json");
    transcript.assert_matches("check-configuration");
}

/// Errors, a warning, a note, a pass and an unreadable input; then an unused ignore.
#[test]
fn each_format() {
    let scratch = Scratch::new();
    scratch.write(DEMO, demo().bytes()).write(HEALTHY, healthy().bytes()).write("empty.whl", "");
    let mut inputs = vec![DEMO.to_owned()];
    for name in ["broken/version_too_new", "broken/plugin_lacks_library", "broken/driver"] {
        copy_fixture(&scratch, name, "broken");
        inputs.push(relative(name));
    }
    let inputs = inputs.join(" ");
    let mut options = Vec::from(FORMATS.map(|format| (format, format!("--format={format}"))));
    for (name, flag) in [("verbose", "-v"), ("quiet", "-q"), ("colour", "--color=always")] {
        options.push((name, flag.to_owned()));
    }
    for (name, option) in options {
        let mut transcript = Transcript::new(scratch.path());
        transcript.run(&format!("check {inputs} {HEALTHY} empty.whl {option}"));
        transcript.run(&format!("check {HEALTHY} --ignore static-tls {option}"));
        transcript.assert_matches(&format!("format-{name}"));
    }
}

#[test]
fn show() {
    let mut transcript = Transcript::new(testdata("fixtures"));
    for name in ["demo", "executable_stack", "not_bundled", "unreachable", "macos_version"] {
        transcript.run_also_verbose(&format!("show {}", relative(&format!("broken/{name}"))));
    }
    transcript.run_also_verbose(&format!("show mended/{HEALTHY}"));
    let wheel = relative("broken/path_to_sibling_package");
    transcript.run(&format!("show {wheel} --with with/path_to_sibling_package"));
    transcript.run(&format!("show {} --format json", relative("broken/version_too_new")));
    transcript.assert_matches("show");
}

/// One environment for each kind of fault, under a name that says which.
fn environments() -> Vec<(&'static str, Files)> {
    let app = |ext: Vec<u8>| Files::package("app 2.0", &[("ext.so", ext)]);
    let importing = |name| {
        let mut ext = extension(CXX, "$ORIGIN/../engine");
        ext.rename_import(name);
        Files::venv([Files::package("engine 1.5", &[(LIBFOO, library(CXX))]), app(ext.0)])
    };
    let mut desktop = extension(CXX, "$ORIGIN");
    desktop.set_text(NEEDED, "libGL.so.1");
    desktop.rename_import("glClear");
    let mut inheriting = extension(NEW, "$ORIGIN");
    inheriting.retag(RUNPATH, RPATH);
    let stale_files = [
        ("ext.cpython-310-x86_64-linux-gnu.so", extension(NEW, "$ORIGIN").0),
        (LIBFOO, library(NEW)),
    ];
    let stale = Files::package("app 2.0", &stale_files);
    let other = Files::package("other 1.0", &[("a.so", part("plain"))]);
    let sound = Files::venv([whole("app 2.0", NEW), other]);
    let record = format!("{SITE}/other-1.0.dist-info/RECORD");
    let metadata = "Name: app\nVersion: 2.0\nRequires-Dist: other>=2\nRequires-Dist: absent\n";
    let unmet = sound.clone().with(&format!("{SITE}/app-2.0.dist-info/METADATA"), metadata);
    vec![
        ("sound", sound.clone()),
        ("needy", Files::venv([needy()])),
        ("desktop", Files::venv([app(desktop.0)])),
        ("old-library", Files::venv([app(inheriting.0)]).with("lib/libfoo.so.1", library(OLD))),
        ("neighbour", importing("start")),
        ("signature", importing("_Z5greeti")),
        ("abi", importing("_Z5greetRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE")),
        ("interpreter", importing("PyList_New")),
        ("conflict", Files::venv([whole("app 2.0", NEW), whole("rival 1.0", OLD)])),
        ("stale", Files::venv([stale.clone()])),
        ("upgraded", Files::venv([]).below("lib/python3.10/site-packages", stale)),
        ("no-interpreter", sound.clone().without("bin/python")),
        ("file-gone", sound.clone().without(&format!("{SITE}/other/a.so"))),
        ("unmet", unmet),
        ("bad-record", sound.with(&record, b"\0\xff\"junk")),
        ("no-environment", Files::default().with("notes.txt", "")),
    ]
}

#[test]
fn venv() {
    let scratch = with_root(&Files::default());
    let mut transcript = Transcript::new(scratch.path());
    for (name, files) in environments() {
        scratch.lay(name, &files);
        transcript.run_also_verbose(&format!("venv {name} --target root"));
    }
    transcript.run("venv desktop --target debian:12");
    transcript.run("venv needy --target root -q");
    transcript.run("venv needy --target root --format json");
    transcript.run("venv conflict --target root --format json");
    transcript.assert_matches("venv");
}

#[test]
fn venv_with_loader_variables() {
    let scratch = with_root(&Files::venv([whole("app 2.0", NEW)]));
    scratch.lay("needy", &Files::venv([needy()]));
    let image = Files::root()
        .with("opt/new/libfoo.so.1", library(NEW))
        .below("opt/venv", Files::venv([needy()]));
    scratch.write("app.tar", saved(&[image], &["LD_LIBRARY_PATH=/opt/new"]).tar());
    let mut transcript = Transcript::new(scratch.path());
    for line in [
        "venv needy --target root --ld-library-path /opt/new",
        "venv needy --target root --ld-preload /opt/new/libfoo.so.1",
        "venv env --target root --ld-library-path /opt/old",
        "venv env --target root --ld-preload /opt/old/libfoo.so.1",
        "venv env --target root --ld-preload /opt/absent",
        "venv app.tar",
    ] {
        transcript.run_also_verbose(line);
    }
    transcript.assert_matches("venv-variables");
}

#[test]
fn explain_logs() {
    let mut transcript = Transcript::new(testdata("logs"));
    for name in names_in("logs") {
        transcript.run_also_verbose(&format!("explain {name}"));
    }
    transcript.run("explain console.log --format json");
    transcript.run_arguments(&["explain", "libGL.so.1: cannot open shared object file"]);
    transcript.assert_matches("explain-logs");
}

#[test]
fn explain_terms() {
    let scratch = Scratch::new();
    let mut transcript = Transcript::new(scratch.path());
    for term in ["__isoc23_strtol", "GLIBCXX_3.4.29", "manylinux2014", "libgomp.so.1", "float-abi"]
    {
        transcript.run(&format!("explain {term}"));
        transcript.run(&format!("explain {term} --format json"));
    }
    for term in [
        "memcpy@GLIBC_2.14",
        "_ZdlPvm --arch aarch64",
        "_ZN4demo3runEv",
        "PyType_GetName",
        "GLIBCXX_3.4.99",
        "libz.so.1",
        "manylinux1_aarch64",
        "cp39-abi3-musllinux_1_2_aarch64",
        "cp313t",
        "isoc23_strtol",
    ] {
        transcript.run(&format!("explain {term}"));
    }
    transcript.assert_matches("explain-terms");
}

#[test]
fn coverage_of_lock_files() {
    let mut transcript = Transcript::new(testdata("coverage"));
    for line in [
        "uv-workspace/uv.lock --target centos:7 --target debian:12/ppc64le --python 3.12",
        "uv-workspace/uv.lock --python 3.13",
        "uv-sources/uv.lock --target win32",
        "poetry-2.5/poetry.lock --target win_arm64 --target alpine:3.20 --python 3.12",
        "pip/pylock.toml --target debian:12/s390x --python 3.12",
    ] {
        transcript.run_also_verbose(&format!("coverage {line}"));
    }
    transcript.run("coverage uv-0.4/uv.lock --target debian:12/ppc64le --python 3.12 -q");
    transcript.run("coverage uv-0.4/uv.lock --target debian:12/ppc64le --python 3.12 -f json");
    transcript.assert_matches("coverage-locks");
}

#[test]
fn coverage_of_wheels() {
    let scratch = Scratch::new();
    scratch.write(format!("wheels/{DEMO}"), demo().bytes());
    scratch.write(format!("damaged/{HEALTHY}"), healthy().bytes());
    scratch.write("damaged/bad-1-py3-none-any.whl", "cut");
    let mut transcript = Transcript::new(scratch.path());
    transcript.run_also_verbose("coverage wheels --target centos:7/aarch64 --target centos:7");
    transcript.run("coverage wheels --target debian:12/aarch64");
    transcript.run("coverage damaged --target debian:12");
    transcript.assert_matches("coverage-wheels");
}

#[test]
fn diff_of_wheels() {
    let mut transcript = Transcript::new(testdata("fixtures"));
    for name in ["version_too_new", "not_bundled", "version_of_bundled_library", "demo"] {
        let [mended, broken] = ["mended", "broken"].map(|it| relative(&format!("{it}/{name}")));
        transcript.run_also_verbose(&format!("diff {mended} {broken}"));
        transcript.run(&format!("diff {broken} {mended}"));
    }
    transcript.run(&format!("diff mended/{HEALTHY} mended/{HEALTHY}"));
    let [old, new] = ["mended/version_too_new", "broken/version_too_new"].map(relative);
    transcript.run(&format!("diff {old} {new} -q"));
    transcript.run(&format!("diff {old} {new} --format json"));
    transcript.assert_matches("diff-wheels");
}

#[test]
fn diff_of_directories_and_libraries() {
    let scratch = Scratch::new();
    for name in ["mended/own_symbol", "mended/not_bundled"] {
        copy_fixture(&scratch, name, "old");
    }
    for name in ["mended/own_symbol", "broken/version_too_new"] {
        copy_fixture(&scratch, name, "new");
    }
    let fuller = healthy().with("pkg/tools.py", "");
    let requiring = |text: &str| text.replace("\nVersion:", "\nRequires-Dist: other>=2\nVersion:");
    scratch.write(format!("fuller/{HEALTHY}"), fuller.bytes());
    scratch.write(HEALTHY, healthy().edit_text("/METADATA", requiring).bytes());
    scratch.write("old.so", library(NEW)).write("new.so", library(OLD));
    let mut transcript = Transcript::new(scratch.path());
    transcript.run_also_verbose("diff old new");
    transcript.run_also_verbose("diff old.so new.so");
    transcript.run("diff old new.so");
    transcript.run(&format!("diff fuller {HEALTHY} -v"));
    transcript.assert_matches("diff-others");
}

#[test]
fn target() {
    let scratch = with_root(&Files::default());
    let mut transcript = Transcript::new(scratch.path());
    transcript.run("target list");
    for name in ["centos:7/aarch64", "manylinux_2_28", "musllinux_1_2", "root"] {
        transcript.run_also_verbose(&format!("target show {name}"));
    }
    transcript.run("target show alpine:3.20 --format json");
    transcript.run("target capture root.snapshot --from root");
    transcript.run("target show root.snapshot");
    transcript.assert_matches("target");
}

#[test]
fn help() {
    let scratch = Scratch::new();
    let mut transcript = Transcript::new(scratch.path());
    transcript.run("--help");
    for command in ["check", "show", "venv", "explain", "coverage", "diff", "target", "completions"]
    {
        transcript.run(&format!("{command} --help"));
    }
    transcript.assert_matches("help");
}
