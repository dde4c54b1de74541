//! What Python source opens on import, in wheels, environments and images.

use crate::harness::machine::{Files, LIBFOO, NEW, library, saved, with_root};
use crate::harness::{HEALTHY, Run, Scratch, check, healthy, run_in, text};

/// It looks below `$FOO_HOME` if that is set, and else leaves the search to the loader.
const OPENS_FOO: &str = "import ctypes, os\n\
    home = os.environ.get('FOO_HOME')\n\
    ctypes.CDLL(os.path.join(home, 'libfoo.so.1') if home else 'libfoo.so.1')\n";

fn environment(files: &[(&str, &str)]) -> Files {
    let files: Vec<_> = files.iter().map(|&(name, source)| (name, source.into())).collect();
    Files::venv([Files::package("pkg 1.0", &files)])
}

fn in_image(environment: Files, variables: &[&str]) -> Run {
    let root = Files::root().with(&format!("opt/foo/{LIBFOO}"), library(NEW));
    let image = saved(&[root, Files::default().below("opt/venv", environment)], variables);
    Scratch::new().write("image", image.tar()).venv(&["/opt/venv", "--in", "image"])
}

#[track_caller]
fn assert_note(run: &Run, file: &str, words: &str) {
    let [finding] = &run.findings()[..] else { panic!("{}", run.stdout) };
    assert_eq!((text(&finding["severity"]), text(&finding["code"])), ("note", "unverified"));
    assert!(text(&finding["message"]).contains(words), "{finding}");
    assert_eq!(finding["file"], file);
}

#[test]
fn an_import_is_followed_through_a_large_module_of_an_image() {
    let large = format!("from . import _native\n{}", "def f(): pass\n".repeat(1000));
    let files = [("__init__.py", &*large), ("_native.py", OPENS_FOO)];
    in_image(environment(&files), &[]).assert_fails(&[LIBFOO, "pkg/_native.py:3"]);
    let run = in_image(environment(&files), &["LD_LIBRARY_PATH=/opt/foo"]);
    let [finding] = &run.findings()[..] else { panic!("{run:?}") };
    assert_eq!((text(&finding["code"]), run.code), ("loader-variable", 0));
}

#[test]
fn of_several_names_for_a_library_one_with_a_known_package_is_told() {
    let source = "import ctypes, ctypes.util\n\
        path = ctypes.util.find_library('enchant') or ctypes.util.find_library('enchant-2')\n\
        if not path: raise ImportError";
    let source = format!("def find():\n    {}\nfind()", source.replace('\n', "\n    "));
    in_image(environment(&[("__init__.py", &source)]), &[]).assert_fails(&["libenchant-2-2"]);
}

#[test]
fn the_variables_of_an_image_are_seen() {
    let with = |variable| in_image(environment(&[("__init__.py", OPENS_FOO)]), &[variable]);
    with("FOO_HOME=/opt/foo").assert_clean();
    with("FOO_HOME=/opt").assert_fails(&[LIBFOO]);
    with("OTHER=/opt/foo").assert_fails(&[LIBFOO]);
}

#[test]
fn the_value_of_a_variable_is_not_given_away() {
    let source = "import ctypes, os\nos.getenv('\\0=')\nctypes.CDLL(f'lib{os.getenv(\"KEY\")}.so')";
    let run = in_image(environment(&[("__init__.py", source)]), &["KEY=/made-up-value"]);
    assert!(run.code == 0 && !run.stdout.contains("made-up"), "{run:?}");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
fn only_this_machine_has_the_variables_of_this_process() {
    let scratch = with_root(&environment(&[("__init__.py", OPENS_FOO)]));
    let misses_it = |target: &str, is_set: bool| {
        let mut command = scratch.command(&["venv", "env", "--target", target]);
        command.envs(is_set.then(|| ("FOO_HOME", scratch.join("root/opt/new"))));
        Run::of(&mut command).stdout.contains(LIBFOO)
    };
    assert!(misses_it("host", false) && !misses_it("host", true) && misses_it("root", true));
}

#[test]
fn source_that_an_import_needs_and_that_is_not_followed_is_told() {
    let wheel = |init: &str, module: &str| {
        healthy().with("pkg/__init__.py", init).with("pkg/native.py", module)
    };
    let (init, python_2) = ("from . import native", "print 'loading'\nCDLL('liba.so')");
    let encoded = format!("# coding: rot13\n{python_2}");
    assert_note(&check(HEALTHY, wheel(init, &encoded).bytes()), "pkg/native.py", "parsed");
    let huge = "# CDLL\n".repeat(1_400_000);
    assert_note(&check(HEALTHY, wheel(init, &huge).bytes()), "pkg/native.py", "too large");
    let damaged = wheel(init, "pass").edit("native.py", |member| member.crc = Some(1));
    check(HEALTHY, damaged.bytes()).assert_fails(&["damaged-file", "pkg/native.py"]);
    let quick = Scratch::new().write(HEALTHY, damaged.bytes()).check(&["--quick", HEALTHY]);
    assert!(quick.stdout.contains("could not be read"), "{quick:?}");
    let lazy = "def later():\n    from . import native";
    check(HEALTHY, wheel(lazy, "import ctypes\nctypes.CDLL('liba.so')").bytes()).assert_clean();
}

#[test]
fn crashes_and_refusals_are_explained_in_their_several_wordings() {
    let explained = |log: &str| run_in(".", &["explain", log]).stdout;
    let denied = "PermissionError: [Errno 13] Permission denied";
    for (log, words) in [
        ("[1]    160 illegal hardware instruction  app run", "cpu-instructions"),
        ("Illegal instruction (core dumped)", "cpu-instructions"),
        ("qemu: uncaught target signal 4 (Illegal instruction) - core dumped", "cpu-instructions"),
        ("exit code 132 (interrupted by signal 4: SIGILL)", "cpu-instructions"),
        ("Command 'x' died with <Signals.SIGILL: 4>.", "cpu-instructions"),
        ("cause: Bad CRC (got 0000000a, expected 0000000b) for file: a/b.so", "--> a/b.so"),
        (
            "RuntimeError: cannot load MPI library\n/v/lib: cannot open shared object file\n\
             libmpi.so: cannot open shared object file",
            "1 distinct",
        ),
        ("Program received signal SIGILL, Illegal instruction.", "cpu-instructions"),
        ("terminate called after throwing an instance of 'std::bad_cast'", "leaked-runtime"),
        (
            "a.pypy38-pp73-x86_64-linux-gnu.so: undefined symbol: PyExc_KeyError",
            "CPython's headers",
        ),
        (&format!("    os.execv(tool, arguments)\n{denied}"), "not-executable"),
    ] {
        assert!(explained(log).contains(words), "{log}: {}", explained(log));
    }
    assert!(!explained(&format!("    open(path)\n{denied}")).contains("not-executable"));
    assert!(!explained("frame: Bad CRC (got 0a, expected 0b)").contains("damaged-file"));
}
