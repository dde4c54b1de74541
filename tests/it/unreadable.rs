//! Files and directories that the user may not read are reported, never passed over.

#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::harness::machine::{Files, NEW, SITE, whole, with_root};
use crate::harness::{HEALTHY, Run, Scratch, healthy};

const NOBODY: u32 = 65534;

/// Runs the tool while `locked` has no permissions. Root reads anything, so it gives way to nobody.
fn run_without(locked: &str, scratch: &Scratch, arguments: &[&str]) -> Run {
    let set_mode =
        |path, mode| fs::set_permissions(scratch.join(path), Permissions::from_mode(mode));
    let mut command = scratch.command(arguments);
    if scratch.path().metadata().unwrap().uid() == 0 {
        // The build directory may lie in root's home. Another process makes the copy, since a
        // file that a forking thread holds open for writing cannot be started.
        let tool = scratch.join(".wheelabi");
        assert!(
            Command::new("cp").arg(command.get_program()).arg(&tool).status().unwrap().success()
        );
        assert!(
            Command::new("chmod")
                .args(["-R", "a+rX"])
                .arg(scratch.path())
                .status()
                .unwrap()
                .success()
        );
        command = Command::new(tool);
        command.env_clear().current_dir(scratch.path()).args(arguments).uid(NOBODY).gid(NOBODY);
    }
    set_mode(locked, 0).unwrap();
    let run = Run::of(&mut command);
    set_mode(locked, 0o755).unwrap();
    run
}

#[test]
fn what_cannot_be_read_among_the_inputs_is_an_error() {
    let scratch = Scratch::new();
    for directory in ["dist/open", "dist/shut"] {
        scratch.write(format!("{directory}/{HEALTHY}"), healthy().bytes());
    }
    scratch.write("dist/libdata.so.1", "");
    for (locked, input) in [
        ("dist/libdata.so.1", "dist"),
        ("dist/shut", "dist"),
        ("dist/shut", "dist/*/*.whl"),
        ("dist/shut", "dist/**/*.whl"),
    ] {
        let run = run_without(locked, &scratch, &["check", input]);
        assert_eq!(run.code, 2, "{input}: {run:?}");
        assert!(run.stderr.contains(&format!("{locked}: permission denied")), "{input}: {run:?}");
    }
}

#[test]
fn what_cannot_be_read_in_an_environment_is_a_warning() {
    let scratch = with_root(&Files::venv([whole("app 2.0", NEW)]));
    for locked in ["app/ext.so", "app"] {
        let arguments = ["venv", "env", "-t", "root", "--format", "json"];
        let findings =
            run_without(&format!("env/{SITE}/{locked}"), &scratch, &arguments).findings();
        assert_eq!(findings[0]["code"], "broken-environment");
        assert_eq!(findings[0]["file"], locked);
    }
}
