//! The files that a run writes, and the limits on the text files that it reads.

use serde_json::json;

use crate::harness::machine::{Files, saved};
use crate::harness::{DEMO, HEALTHY, Run, Scratch, demo, healthy, list};

#[track_caller]
fn assert_trouble(run: &Run, words: &str) {
    assert!(run.code == 2 && run.stderr.contains(words), "{run:?}");
}

#[test]
fn nothing_that_is_read_is_replaced() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, healthy().bytes()).write(DEMO, demo().bytes()).write("empty.whl", "");
    scratch.write("list", "empty.whl\n").write("own.toml", "").lay("venv", &Files::venv([]));
    scratch.lay("root", &Files::root()).write("root.tar", Files::root().tar());
    assert_eq!(scratch.check(&[DEMO, "--write-baseline=known.json"]).code, 0);
    for (file, line) in [
        (HEALTHY, format!("check {HEALTHY} -o json=new/../{HEALTHY}")),
        (DEMO, format!("check {HEALTHY} -o json={DEMO}")),
        ("empty.whl", "check empty.whl --write-baseline=empty.whl".into()),
        ("empty.whl", "check --files-from=list -o json=empty.whl".into()),
        ("list", "check --files-from=list -o json=list".into()),
        ("known.json", format!("check {DEMO} --baseline=known.json -o json=known.json")),
        ("own.toml", format!("check {DEMO} --config=own.toml --write-baseline=own.toml")),
        ("venv/pyvenv.cfg", "venv venv -o json=venv/pyvenv.cfg".into()),
        ("root/etc/os-release", format!("check {DEMO} -t root -o json=root/etc/os-release")),
        ("root.tar", "target capture root.tar --from root.tar".into()),
    ] {
        let before = std::fs::read(scratch.join(file)).unwrap();
        assert_trouble(&scratch.run(&Vec::from_iter(line.split(' '))), "so it is not replaced");
        assert_eq!(std::fs::read(scratch.join(file)).unwrap(), before, "{line}");
    }
    let run = scratch.check(&[DEMO, "-o", "json=new.json", "--write-baseline=./new.json"]);
    assert_trouble(&run, "cannot share one file");
}

#[test]
fn no_binary_is_replaced_by_a_report() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, healthy().bytes());
    for (head, what) in [
        (&b"\x7fELF"[..], "an ELF file"),
        (b"MZ", "a Windows binary"),
        (b"\xcf\xfa\xed\xfe", "a Mach-O file"),
        (b"\xca\xfe\xba\xbe", "a Mach-O file"),
    ] {
        scratch.write("other", head);
        assert_trouble(&scratch.check(&[HEALTHY, "-o", "json=other"]), what);
        assert_eq!(std::fs::read(scratch.join("other")).unwrap(), head);
    }
}

#[test]
fn an_image_can_be_chosen_wherever_one_is_taken() {
    let layer = Files::root().below("opt/venv", Files::venv([]));
    let manifest =
        json!([{"Config": "config.json", "Layers": ["0/layer.tar"], "RepoTags": ["a:1"]}]);
    let image = saved(&[layer], &[]).with("manifest.json", manifest.to_string());
    let scratch = Scratch::new();
    scratch.write("app.tar", image.tar()).write(format!("dist/{HEALTHY}"), healthy().bytes());
    for line in [
        "check dist -t",
        "show dist -t",
        "diff dist dist -t",
        "coverage dist -t",
        "venv",
        "venv /opt/venv --in",
        "target show",
        "target capture out.snapshot --from",
    ] {
        let run = |image| scratch.run(&Vec::from_iter(line.split(' ').chain([image])));
        for image in ["app.tar#a:1", "app.tar#linux/amd64"] {
            assert!(run(image).code < 2, "{line}: {:?}", run(image));
        }
        assert_trouble(&run("app.tar#b:2"), "a:1");
    }
    assert_trouble(&scratch.run(&["target", "show", "out.snapshot#a:1"]), "not an image");
}

#[test]
fn text_files_have_limits() {
    let scratch = Scratch::new();
    scratch.write("long", "a".repeat(70_000)).write("zeros", "a\0b\0");
    scratch.write("big.toml", "#".repeat((1 << 20) + 1));
    assert_trouble(&scratch.check(&["--files-from=long"]), "over the limit of 64 KiB");
    assert_trouble(&scratch.check(&["--files-from=zeros"]), "NUL");
    assert_trouble(&scratch.check(&["x", "--config=big.toml"]), "over the limit of 1 MiB");
    let braces = format!("--ignore=static-tls:{}", "{".repeat(100));
    assert_trouble(&scratch.check(&["x", &braces]), "over the limit of 64 braces");
    let run = coverage_of(&format!("os_name == '{}'", "a".repeat(2000)), &[], &[]);
    assert_trouble(&run, "over the limit");
}

fn coverage_of(marker: &str, wheels: &[&str], arguments: &[&str]) -> Run {
    let wheels: Vec<String> = wheels.iter().map(|name| format!("{{name = '{name}'}}")).collect();
    let lock = format!(
        "lock-version = '1.0'\nextras = ['cpu7', 'gpu7']\n[[packages]]\nname = 'p'\n\
         marker = \"{marker}\"\nwheels = [{}]\n",
        wheels.join(", ")
    );
    let scratch = Scratch::new();
    scratch.write("pylock.toml", lock).run(&[&["coverage", ".", "-f", "json"], arguments].concat())
}

#[test]
fn a_marker_of_many_pairs_gets_the_right_answer() {
    let pairs = (0..200).map(|n| format!("('cpu{n}' in extras and 'gpu{n}' in extras)"));
    let marker = format!("os_name == 'posix' and ({})", Vec::from_iter(pairs).join(" or "));
    let is_needed = |arguments: &[&str]| coverage_of(&marker, &[], arguments).code == 1;
    assert!(is_needed(&[]) && is_needed(&["--extra=cpu7", "--extra=gpu7"]));
    assert!(!is_needed(&["--extra=cpu7"]) && !is_needed(&["-t", "win_amd64"]));
}

#[test]
fn a_wheel_variant_is_left_out_with_a_note() {
    let variant = "p-1.0-py3-none-any-x86_64_v3.whl";
    let run = coverage_of("", &["p-1.0-py3-none-any.whl", variant], &[]);
    assert!(run.code == 0 && run.stdout.contains("wheel variants are left out"), "{run:?}");
    assert_eq!(coverage_of("", &[variant], &[]).code, 1);
}

#[test]
fn a_long_chain_keeps_its_ends() {
    let mut lock = "lock-version = '1.0'\n".to_owned();
    for n in 0..100 {
        lock += &format!("[[packages]]\nname = 'p{n}'\ndependencies = [{{name = 'p{}'}}]\n", n + 1);
    }
    let scratch = Scratch::new();
    let report = scratch.write("pylock.toml", lock).run(&["coverage", ".", "-f", "json"]).json();
    let last = list(&report["packages"]).iter().find(|row| row["name"] == "p99").unwrap();
    let chain = list(&last["coverage"][0]["chain"]);
    assert_eq!(chain.len(), 24);
    assert_eq!([&chain[0], &chain[12], &chain[13], &chain[23]], ["p0", "...", "p88", "p98"]);
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::{Command, Stdio};

    use super::*;

    fn fifo(scratch: &Scratch, name: &str) {
        assert!(Command::new("mkfifo").arg(scratch.join(name)).status().unwrap().success());
    }

    #[test]
    fn a_run_that_is_killed_leaves_the_old_report_and_nothing_else() {
        let scratch = Scratch::new();
        scratch.write("a.whl", healthy().bytes()).write("out/report", "old");
        let arguments = ["check", "--files-from=-", "-f", "jsonl", "-o", "jsonl=out/report"];
        let mut command = scratch.command(&arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all("a.whl\n".repeat(300).as_bytes()).unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(2).unwrap().unwrap();
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(scratch.read("out/report"), "old");
        assert_eq!(fs::read_dir(scratch.join("out")).unwrap().count(), 1);
    }

    #[test]
    fn an_output_keeps_its_link_and_its_permissions() {
        let scratch = Scratch::new();
        scratch.write(HEALTHY, healthy().bytes()).write("real", "old");
        fs::set_permissions(scratch.join("real"), Permissions::from_mode(0o640)).unwrap();
        symlink("real", scratch.join("link")).unwrap();
        let run = scratch.check(&[HEALTHY, "-o", "json=link"]);
        assert_eq!(scratch.read("real"), run.stdout);
        assert_eq!(fs::metadata(scratch.join("real")).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn standard_output_and_pipes_are_outputs() {
        let scratch = Scratch::new();
        scratch.write(HEALTHY, healthy().bytes()).write("log", "before\n");
        let arguments = ["check", HEALTHY, "-q", "-o", "jsonl=/dev/stdout"];
        let report = scratch.run(&arguments).stdout;
        assert!(report.contains(r#""verdict":"pass""#));
        let log = fs::File::options().append(true).open(scratch.join("log")).unwrap();
        Run::of(scratch.command(&arguments).stdout(log));
        assert_eq!(scratch.read("log"), format!("before\n{report}"));
        fifo(&scratch, "pipe");
        std::thread::scope(|scope| {
            scope.spawn(|| scratch.check(&[HEALTHY, "-o", "jsonl=pipe"]));
            assert_eq!(scratch.read("pipe"), report);
        });
    }

    #[test]
    fn a_pipe_with_nothing_at_its_other_end_is_refused() {
        let scratch = Scratch::new();
        scratch.write(format!("dist/{HEALTHY}"), healthy().bytes());
        for name in ["in", "out", "dist/p-1-py3-none-any.whl"] {
            fifo(&scratch, name);
        }
        let lines =
            ["check x --config=in", "check x --baseline=in", "coverage in", "check x -o json=out"];
        std::thread::scope(|scope| {
            for line in lines {
                let arguments = Vec::from_iter(line.split(' '));
                let scratch = &scratch;
                scope.spawn(move || assert_trouble(&scratch.run(&arguments), "its other end"));
            }
        });
        assert_trouble(&scratch.run(&["coverage", "dist"]), "a pipe or a device");
        fifo(&scratch, "wheelabi.toml");
        assert_trouble(&scratch.check(&["x"]), "a pipe or a device");
    }
}
