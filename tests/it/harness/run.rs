//! Starts the tool, and reads what it wrote.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{list, text};

/// Each of these changes what the tool reads or prints, and a developer's shell may set any of them.
const CLEARED: [&str; 10] = [
    "PYTHONPATH",
    "WHEELABI_LOG",
    "GLIBC_TUNABLES",
    "CLICOLOR_FORCE",
    "NO_COLOR",
    "COLUMNS",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
];

/// `wheelabi` with these arguments, not yet started. Every test gets its command from here.
pub fn command_in(directory: impl AsRef<Path>, arguments: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wheelabi"));
    for name in CLEARED {
        command.env_remove(name);
    }
    command.env("PYTHONNOUSERSITE", "1");
    keep_from_other_servers(&mut command, directory.as_ref());
    command.current_dir(directory).args(arguments);
    command
}

/// No test may find the developer's own index, proxy, passwords or cache.
fn keep_from_other_servers(command: &mut Command, directory: &Path) {
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("PIP_") || upper.starts_with("UV_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    command
        .env("PIP_CONFIG_FILE", if cfg!(windows) { "nul" } else { "/dev/null" })
        .env("UV_NO_CONFIG", "1")
        .env("NETRC", directory.join(".netrc"))
        .env("WHEELABI_CACHE_DIR", directory.join(".cache"));
}

pub fn run_in(directory: impl AsRef<Path>, arguments: &[impl AsRef<OsStr>]) -> Run {
    Run::of(&mut command_in(directory, arguments))
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        Run {
            code: output.status.code().expect("it was killed by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn results(&self) -> Vec<Value> {
        list(&self.json()["results"]).to_vec()
    }

    /// `VERDICT INPUT` for each result, with `/` in paths on any host.
    pub fn verdicts(&self) -> Vec<String> {
        let line = |result: &Value| {
            format!("{} {}", text(&result["verdict"]), text(&result["input"]).replace('\\', "/"))
        };
        self.results().iter().map(line).collect()
    }

    /// The findings of the only result.
    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        let results = self.results();
        assert_eq!((results.len(), &*self.stderr), (1, ""), "{self:?}");
        list(&results[0]["findings"]).to_vec()
    }

    /// The only input was refused, with its name and the cause on standard error and in the JSON.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        let [result] = &self.results()[..] else { panic!("{self:?}") };
        assert_eq!((self.code, text(&result["verdict"])), (2, "unreadable"), "{self:?}");
        let (input, error) = (text(&result["input"]), text(&result["error"]));
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
        assert_eq!(self.stderr, format!("error: {input}: {error}\n"));
    }

    /// The only input failed, with an error that holds all these words.
    #[track_caller]
    pub fn assert_fails(&self, words: &[&str]) {
        let holds_words = |finding: &Value| {
            finding["severity"] == "error"
                && words.iter().all(|word| finding.to_string().contains(word))
        };
        assert!(self.findings().iter().any(holds_words), "no {words:?} in {}", self.stdout);
        assert_eq!(self.code, 1);
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!((self.findings(), self.code), (Vec::new(), 0));
    }
}
