//! Several wheels: each fault once, the wheels in a few words, a grid, and one verdict.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::harness::elf::renamed;
use crate::harness::zip::Zip;
use crate::harness::{LIBRARY, Run, Scratch, fixture, healthy, member};

const OLD: &str = "manylinux_2_17_x86_64";
const NEW: &str = "manylinux_2_28_x86_64";
const MUSL: &str = "musllinux_1_2_x86_64";

/// A fixture's files as a wheel of another release.
fn of_release(fixture_name: &str, release: &str, tag: &str) -> Zip {
    let (name, version) = release.split_once('-').unwrap();
    let info = format!("{release}.dist-info");
    let mut wheel = Zip::read(&fixture(fixture_name));
    for ending in ["/WHEEL", "/METADATA", "/RECORD"] {
        wheel = wheel.without(ending);
    }
    wheel
        .with(format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nTag: {tag}\n"))
        .with(format!("{info}/METADATA"), format!("Name: {name}\nVersion: {version}\n"))
        .with(format!("{info}/RECORD"), "")
}

/// A wheel in `dist`. It has no native code, unless it is to lack a library.
fn add(
    project: &Scratch,
    release: &str,
    minor: u32,
    platform: &str,
    lacks: Option<&str>,
) -> String {
    let tag = format!("cp3{minor}-cp3{minor}-{platform}");
    let mut wheel = of_release("broken/not_bundled", release, &tag)
        .without("ext.so")
        .with("pkg/__init__.py", "");
    if let Some(library) = lacks {
        let extension = renamed(member("broken/not_bundled", "pkg/ext.so"), "libfoo.so.1", library);
        wheel = wheel.with(format!("pkg/ext.cpython-3{minor}-x86_64-linux-gnu.so"), extension);
    }
    let path = format!("dist/{release}-{tag}.whl");
    project.write(&path, wheel.bytes());
    path
}

/// Twelve wheels, of which the chosen ones lack `libfoo.so.1`.
fn release(is_broken: impl Fn(u32, &str) -> bool) -> Scratch {
    let project = Scratch::new();
    for minor in 9..=12 {
        for platform in [OLD, NEW, MUSL] {
            add(
                &project,
                "p-1.0",
                minor,
                platform,
                is_broken(minor, platform).then_some("libfoo.so.1"),
            );
        }
    }
    project
}

fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn a_fault_is_told_once_for_people_and_for_each_wheel_in_json() {
    let project = release(|_, platform| platform != MUSL);
    for format in ["human", "github", "markdown"] {
        let run = project.run(&["check", "dist", "--format", format]);
        assert_eq!((run.stdout.matches("error[").count(), run.code), (1, 1), "{}", run.stdout);
        assert!(run.stdout.contains("wheels: manylinux, all Pythons (8 wheels)"), "{}", run.stdout);
        assert!(
            run.stdout.contains("p 1.0: 8 of 12 wheels failed for missing-library (libfoo.so.1)")
        );
        assert!(!run.stdout.contains("promised by manylinux"), "it names one target of two");
        let verbose = project.run(&["check", "dist", "-v", "--format", format]).stdout;
        assert_eq!(verbose.matches("error[").count(), 8, "{verbose}");
    }
    assert_eq!(project.check(&["dist"]).results().len(), 12);
}

#[test]
fn wheels_are_named_in_few_words_that_are_true() {
    let named = |is_broken: fn(u32, &str) -> bool| {
        let output = release(is_broken).run(&["check", "dist"]).stdout;
        let line = output.lines().find(|line| line.starts_with("   = wheel")).unwrap();
        line.split_once(": ").unwrap().1.to_owned()
    };
    assert_eq!(
        named(|minor, platform| minor > 9 && platform != MUSL),
        "manylinux, Python 3.10 to 3.12 (6 wheels)"
    );
    assert_eq!(named(|_, platform| platform == NEW), "some of manylinux, all Pythons (4 wheels)");
    assert_eq!(named(|minor, platform| minor == 9 && platform == NEW), format!("cp39-cp39-{NEW}"));
}

#[test]
fn a_sound_release_is_a_grid_and_a_verdict() {
    let project = Scratch::new();
    for (minor, platform) in [(9, OLD), (10, OLD), (10, MUSL)] {
        let path = add(&project, "p-1.0", minor, platform, None);
        let wheel = Zip::read(project.join(&path).to_str().unwrap());
        project.write(&path, wheel.with(LIBRARY, healthy().data(LIBRARY)).bytes());
    }
    project.write("dist/p-1.0.tar.gz", b"\x1f\x8b\x08\0\0\0\0\0");
    let expected = "\
p 1.0: 3 wheels
                    3.9  3.10
  manylinux x86_64   ok    ok
  musllinux x86_64    -    ok

ok: p 1.0: all 3 wheels passed; 1 sdist with nothing to load
";
    assert_eq!(project.run(&["check", "dist"]).stdout, expected);
    assert_eq!(project.run(&["check", "dist", "-q"]).stdout, "");
}

#[test]
fn releases_are_kept_apart_and_other_inputs_are_counted() {
    let project = Scratch::new();
    for release in ["p-1.0", "p-2.0", "q-1.0"] {
        add(&project, release, 11, OLD, Some("libfoo.so.1"));
        add(&project, release, 12, OLD, Some("libfoo.so.1"));
    }
    project.write("dist/q-1.0-cp312-cp312-win32.whl", "");
    project.write("libsound.so", healthy().data(LIBRARY));
    let run = project.run(&["check", "dist", "libsound.so"]);
    assert_eq!((run.stdout.matches("error[missing-library]").count(), run.code), (3, 2));
    let output = unwrapped(&run.stdout);
    assert!(output.contains("Windows x86 - unreadable"), "{output}");
    let verdict =
        "6 of 8 inputs failed for missing-library (libfoo.so.1); 1 input could not be read";
    assert!(output.contains(verdict), "{output}");
}

#[test]
fn many_faults_are_all_named_on_one_screen_of_any_width() {
    let project = Scratch::new();
    let libraries = Vec::from_iter((0..35).map(|number| format!("libf{number:02}.so.1")));
    for (number, library) in (0..).zip(&libraries) {
        let platform = format!("manylinux_2_{}_x86_64", 24 + number / 5);
        add(&project, "p-1.0", 9 + number % 5, &platform, Some(library));
    }
    for width in [50, 80, 100] {
        let run = Run::of(project.command(&["check", "dist"]).env("COLUMNS", width.to_string()));
        let output = run.stdout;
        assert!(output.lines().count() <= 60, "{output}");
        // What is to be pasted is never wrapped.
        let mut wrapped = output.lines().filter(|line| !line.contains("[tool.wheelabi]"));
        assert!(wrapped.all(|line| line.len() <= width), "{output}");
        assert!(libraries.iter().all(|library| output.contains(library)), "{output}");
    }
}

#[test]
fn a_note_is_told_once_for_all_projects() {
    let project = Scratch::new();
    for release in ["a-1.0", "b-1.0", "c-1.0"] {
        add(&project, release, 11, OLD, Some("libcuda.so"));
    }
    let output = project.run(&["check", "dist", "--exclude", "libcuda*"]).stdout;
    assert_eq!(output.matches("note[unverified]: libcuda").count(), 1, "{output}");
    assert!(unwrapped(&output).contains("[3 wheels of a 1.0, b 1.0 and c 1.0]"), "{output}");
}

#[test]
fn a_long_list_is_written_out_while_it_is_still_open() {
    let project = Scratch::new();
    let first = add(&project, "p-1.0", 11, OLD, Some("libfoo.so.1"));
    let mut command = project.command(&["check", &first, "--files-from", "-"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut list = child.stdin.take().unwrap();
    // Wheels that are not there are quick to check.
    for number in 0..800 {
        writeln!(list, "q{number}-1-py3-none-any.whl").unwrap();
    }
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("error[missing-library]")));
    drop(list);
    assert!(lines.collect::<String>().contains("1 of 801 wheels failed"));
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn show_tells_wheels_that_read_the_same_together() {
    let output = release(|_, platform| platform == OLD).run(&["show", "dist"]).stdout;
    assert_eq!(output.matches("= best tag: none (tagged manylinux_2_17)").count(), 1, "{output}");
    assert!(output.contains("= fails on: ") && !output.contains("= loads on"), "{output}");
    assert!(output.lines().count() < 25, "{output}");
}

#[test]
#[cfg(unix)]
fn html_keeps_names_as_text() {
    let project = Scratch::new();
    for minor in [11, 12] {
        add(&project, "p-1.0<i>", minor, OLD, Some("<b id=\"x\">&"));
    }
    let page = project.run(&["check", "dist", "--format", "html"]).stdout;
    assert!(page.contains("&lt;b id=&quot;x&quot;&gt;&amp;") && page.contains("1.0&lt;i&gt;"));
    assert!(!page.contains("<b id") && !page.contains("<i>"), "{page}");
}

#[test]
fn each_system_of_a_release_gets_its_own_fix() {
    let project = Scratch::new();
    for (name, platform) in
        [("executable_as_library", OLD), ("macos_bundle_as_library", "macosx_11_0_arm64")]
    {
        let tag = format!("cp311-cp311-{platform}");
        let wheel = of_release(&format!("broken/{name}"), "p-1.0", &tag);
        project.write(format!("dist/p-1.0-{tag}.whl"), wheel.bytes());
    }
    let output = project.run(&["check", "dist", "--format", "markdown"]).stdout;
    let fixes = [("manylinux x86_64", "with -shared"), ("macOS arm64", "with -dynamiclib")];
    for (platform, fix) in fixes {
        let mut blocks = output.split("<pre>");
        let block = blocks.find(|block| block.contains(fix)).unwrap_or_else(|| panic!("{output}"));
        assert!(block.contains(&format!("wheel: {platform}")), "{block}");
    }
}
