//! A temporary working directory for the tool.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::machine::Files;
use super::zip::Zip;
use super::{Run, command_in};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> &Scratch {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn lay(&self, below: &str, files: &Files) -> &Scratch {
        for (path, data) in &files.0 {
            self.write(format!("{below}/{path}"), data);
        }
        self
    }

    pub fn unpack(&self, below: &str, wheel: &Zip) {
        for member in &wheel.members {
            self.write(Path::new(below).join(member.name()), &member.data);
        }
    }

    /// An unpacked wheel of the project `My.Demo`.
    pub fn wheel(&self, below: &str, version: &str, files: &[(&str, Vec<u8>)]) {
        let info = format!("{below}/my_demo-{version}.dist-info");
        self.write(format!("{info}/WHEEL"), "Tag: cp311-cp311-manylinux_2_17_x86_64\n");
        self.write(format!("{info}/METADATA"), format!("Name: My.Demo\nVersion: {version}\n"));
        let record: String = files.iter().map(|(name, _)| format!("{name},,\n")).collect();
        self.write(format!("{info}/RECORD"), record);
        for (name, content) in files {
            self.write(format!("{below}/{name}"), content);
        }
    }

    /// `wheelabi` with these arguments, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        command_in(self.path(), arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// `wheelabi check` with JSON output.
    pub fn check(&self, arguments: &[impl AsRef<OsStr>]) -> Run {
        Run::of(self.command(&["check", "--format", "json"]).args(arguments))
    }

    /// `wheelabi venv` with JSON output.
    pub fn venv(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(&["venv", "--format", "json"]).args(arguments))
    }
}
