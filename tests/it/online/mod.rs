//! `--online`, against an index on loopback.

mod choice;
mod company;
mod inputs;
mod locks;
mod releases;
mod remedies;
mod requirements;
mod secrets;
mod servers;
mod stated;

use std::process::Command;

use crate::harness::server::Server;
use crate::harness::zip::Zip;
use crate::harness::{Run, Scratch, fixture, list, text};

const OLD: &str = "manylinux_2_17_x86_64";
const ON_CENTOS_7: [&str; 4] = ["--target", "centos:7", "--python", "3.11"];

fn file(version: &str) -> String {
    file_for(version, OLD)
}

fn file_for(version: &str, platform: &str) -> String {
    format!("demo-{version}-cp311-cp311-{platform}.whl")
}

/// A wheel of the project `demo`, which loads everywhere.
fn good(version: &str) -> Zip {
    release("mended/version_too_new", version)
}

/// It needs glibc 2.25, whatever its tag says.
fn bad(version: &str) -> Zip {
    release("broken/version_too_new", version)
}

fn release(fixture_name: &str, version: &str) -> Zip {
    let renamed = Zip::read(&fixture(fixture_name)).edit_all(|member| {
        let name = member.name();
        if let Some((_, file)) = name.split_once(".dist-info/") {
            member.name = format!("demo-{version}.dist-info/{file}").into();
        }
    });
    renamed.edit_text("/METADATA", |_| format!("Name: demo\nVersion: {version}\n")).recorded()
}

/// A working directory with a cache of its own, and an index.
struct Site {
    scratch: Scratch,
    server: Server,
}

/// Makes the wheel of a version.
type Build = fn(&str) -> Zip;

impl Site {
    fn new() -> Site {
        Site { scratch: Scratch::new(), server: Server::start() }
    }

    fn with(wheels: &[(&str, Build)]) -> Site {
        let site = Site::new();
        for (version, wheel) in wheels {
            site.server.publish(&file(version), &wheel(version).bytes());
        }
        site
    }

    /// With `--online`, and no index named.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.scratch.command(arguments);
        command.arg("--online").env("UV_HTTP_RETRIES", "1");
        command
    }

    fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(arguments).args(["--index-url", &self.server.index()]))
    }

    fn check(&self, argument: &str) -> Run {
        self.run(&["check", argument, "--format", "json"])
    }

    /// As [`Site::cover`], where only these variables name indexes.
    fn cover_with(&self, requirements: &str, variables: &[(&str, &str)]) -> Run {
        self.scratch.write("requirements.txt", requirements);
        let mut command = self.command(&["coverage", "requirements.txt", "--format", "json"]);
        Run::of(command.args(ON_CENTOS_7).envs(variables.iter().copied()))
    }

    /// `coverage` of a requirements file, with JSON output.
    fn cover(&self, requirements: &str, more: &[&str]) -> Run {
        self.scratch.write("requirements.txt", requirements);
        let coverage = ["coverage", "requirements.txt", "--format", "json"];
        self.run(&[&coverage, &ON_CENTOS_7, more].concat())
    }
}

/// `STATUS FILE` of the only package.
#[track_caller]
fn taken(run: &Run) -> String {
    let report = run.json();
    let [row] = list(&report["packages"]) else { panic!("{run:?}") };
    let cell = &row["coverage"][0];
    format!("{} {}", text(&cell["status"]), cell["file"].as_str().unwrap_or("-"))
}

#[track_caller]
fn assert_nothing_installs(run: &Run, reason: &str) {
    assert_eq!((run.code, taken(run)), (1, "nothing -".to_owned()));
    assert!(run.stdout.contains(reason), "no `{reason}` in {}", run.stdout);
}

#[track_caller]
fn assert_trouble(run: &Run, cause: &str) {
    assert!(run.code == 2 && run.stderr.contains(cause), "no `{cause}` in {run:?}");
}
