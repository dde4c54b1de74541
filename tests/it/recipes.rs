//! Every wheelabi command line in `docs/recipes.md` passes a sound input and stops a broken one.

use crate::harness::zip::Zip;
use crate::harness::{Run, Scratch, fixture};

const RECIPES: &str = include_str!("../../docs/recipes.md");
const WHEEL: &str = "own_symbol-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";

/// From the subcommand up to the quote or `&&` that ends the command.
fn command_lines() -> Vec<&'static str> {
    let lines = RECIPES.split("```").skip(1).step_by(2).flat_map(str::lines);
    let commands = lines.filter_map(|line| line.rsplit_once("wheelabi ")).map(|(_, rest)| rest);
    commands.filter_map(|command| command.split(['\'', '"', '&']).next()).collect()
}

fn run_on(wheel: &Zip, line: &str) -> (Run, Scratch) {
    let (scratch, path) = (Scratch::new(), format!("dist/{WHEEL}"));
    scratch.write(&path, wheel.bytes()).write(".venv/pyvenv.cfg", "version = 3.11.0\n");
    scratch.unpack(".venv/lib/python3.11/site-packages", wheel);
    let line = line.replace("{wheel}", &path);
    let mut arguments: Vec<&str> = line.split_whitespace().collect();
    // The recipe checks against its own host, which for a test may be any machine.
    if line.starts_with("venv") {
        arguments.extend(["--target", "debian:12"]);
    }
    (scratch.run(&arguments), scratch)
}

#[test]
fn each_command_line_is_a_gate() {
    let lines = command_lines();
    assert_eq!(lines.len(), 7, "{lines:?}");
    for line in lines {
        for (twin, code) in [("mended", 0), ("broken", 1)] {
            let wheel = Zip::read(&fixture(&format!("{twin}/own_symbol")));
            let (run, scratch) = run_on(&wheel, line);
            assert_eq!(run.code, code, "{line}: {run:?}");
            assert!(run.stdout.contains("1 native file"), "{line}: {run:?}");
            if let Some((_, report)) = line.split_once("junit=") {
                let report = scratch.read(report);
                assert_eq!(report.contains("<failure"), code == 1, "{report}");
            }
        }
    }
}
