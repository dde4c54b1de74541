//! Many inputs in one run: lists, order, threads, streaming and exit codes.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::Value;

use crate::harness::{DEMO, HEALTHY, Run, Scratch, demo, healthy, testdata};

fn three_wheels() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(DEMO, demo().bytes()).write(HEALTHY, healthy().bytes()).write("empty.whl", "");
    scratch
}

#[test]
fn the_other_inputs_are_still_checked_after_an_unreadable_one() {
    let run = three_wheels().check(&["empty.whl", DEMO, HEALTHY]);
    let expected =
        ["unreadable empty.whl".into(), format!("fail {DEMO}"), format!("pass {HEALTHY}")];
    assert_eq!((run.verdicts(), run.code), (expected.into(), 2));
    assert_eq!(run.stderr, "error: empty.whl: the file is empty\n");
}

#[test]
fn output_is_identical_whatever_the_thread_count() {
    let fixtures = testdata("fixtures");
    for format in ["human", "json"] {
        let run = |jobs| {
            let arguments = ["check", &fixtures, "empty.whl", "-v", "--verify"];
            three_wheels().run(&[&arguments[..], &["--format", format, "--jobs", jobs]].concat())
        };
        let alone = run("1");
        assert!(alone.stdout.matches("undefined-symbol").count() > 10);
        assert!(alone == run("4"), "{format} differs");
    }
}

#[test]
fn jsonl_has_the_results_of_json_one_to_a_line() {
    let scratch = three_wheels();
    let run = scratch.run(&["check", ".", "--format", "jsonl"]);
    let mut expected = scratch.check(&["."]).results();
    assert_eq!(expected.len(), 3);
    expected.iter_mut().for_each(|result| result["schema"] = 1.into());
    let lines = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!((Vec::from_iter(lines), run.code), (expected, 2));
}

#[test]
fn a_list_follows_the_arguments_in_its_own_order() {
    let scratch = three_wheels();
    scratch.write("list", format!("\u{feff}{HEALTHY}\r\n\r\nabsent.whl\n{DEMO}"));
    let run = scratch.check(&[DEMO, "--files-from", "list"]);
    let (fail, pass) = (format!("fail {DEMO}"), format!("pass {HEALTHY}"));
    assert_eq!(run.verdicts(), [&fail, &pass, "unreadable absent.whl", &fail]);
}

#[test]
fn spaces_at_the_end_of_a_line_are_no_part_of_a_path() {
    let scratch = three_wheels();
    let run =
        scratch.write("list", format!("{HEALTHY} \t\r\n  \n")).check(&["--files-from", "list"]);
    assert_eq!(run.verdicts(), [format!("pass {HEALTHY}")]);
}

#[test]
fn an_empty_or_absent_list_is_never_a_pass() {
    let scratch = three_wheels();
    fs::create_dir(scratch.join("directory")).unwrap();
    let lists =
        [("empty.whl", "list of files is empty"), ("gone", "gone: "), ("directory", "directory: ")];
    for (list, cause) in lists {
        let run = scratch.run(&["check", "--files-from", list]);
        assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn results_stream_while_the_list_is_still_open() {
    let scratch = three_wheels();
    let mut command = scratch.command(&["check", "--files-from", "-", "--format", "jsonl"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut list = child.stdin.take().unwrap();
    scratch.write(HEALTHY, healthy().bytes());
    // More than one batch.
    list.write_all(format!("{HEALTHY}\n").repeat(300).as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains(r#""verdict":"pass""#));
    drop(list);
    assert_eq!(lines.count(), 299);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    for format in ["human", "json", "jsonl"] {
        for (last, code) in [(HEALTHY, 0), (DEMO, 1)] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let scratch = three_wheels();
            let run =
                Run::of(scratch.command(&["check", HEALTHY, last, "-f", format]).stdout(writer));
            assert_eq!((run.code, &*run.stderr), (code, ""));
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let run = Run::of(three_wheels().command(&["check", HEALTHY]).stdout(full));
    assert!(run.code == 2 && run.stderr.contains("no space left"), "{run:?}");
}
