//! The log that `WHEELABI_LOG` switches on.

use crate::harness::{HEALTHY, Run, Scratch, command_in, fixture, healthy};

fn logged(level: &str, wheel: &str) -> Run {
    Run::of(command_in(".", &["check", wheel]).env("WHEELABI_LOG", level))
}

#[test]
fn it_tells_each_phase_with_its_time() {
    let wheel = fixture("mended/version_of_bundled_library");
    let run = logged("info", &wheel);
    let phase = |line: &str| Some(line.rsplit_once(": ")?.1.split_once(" took ")?.0.to_owned());
    let phases = Vec::from_iter(run.stderr.lines().filter_map(phase));
    assert_eq!(phases, ["open", "choose targets", "load", "judge", "group", "word"]);
    assert_eq!(logged("", &wheel), Run { stderr: String::new(), ..run });
}

#[test]
fn it_tells_why_each_file_was_loaded() {
    let run = logged("debug", &fixture("mended/version_of_bundled_library"));
    for reason in [
        "pkg/ext.so because it is a root of the kind `extension`",
        "pkg/ext.so needs libfoo.so.1, which its search path leads to",
    ] {
        assert!(run.stderr.contains(reason), "{}", run.stderr);
    }
}

#[test]
fn names_from_a_wheel_stay_text() {
    let (scratch, wheel) = (Scratch::new(), healthy());
    let library = wheel.data("pkg.libs/libfoo.so.1");
    scratch.write(HEALTHY, wheel.with("pkg/lib\x1b[2J.so", library).bytes());
    let run = Run::of(scratch.command(&["check", HEALTHY]).env("WHEELABI_LOG", "debug"));
    assert!(run.stderr.contains("[2J.so") && !run.stderr.contains('\x1b'), "{:?}", run.stderr);
}

#[test]
fn an_unknown_level_is_refused() {
    let run = logged("yes", "any.whl");
    assert!(run.code == 2 && run.stderr.contains("WHEELABI_LOG"), "{run:?}");
}
