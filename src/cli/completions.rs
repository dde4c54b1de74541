//! `wheelabi completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Console;
use crate::error::Error;
use crate::report::Verdict;

const EXAMPLES: &str = "\
Examples:
  wheelabi completions bash > ~/.local/share/bash-completion/completions/wheelabi
  wheelabi completions zsh > ~/.zfunc/_wheelabi
  wheelabi completions fish > ~/.config/fish/completions/wheelabi.fish";

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    let mut command = super::Arguments::command();
    clap_complete::generate(arguments.shell, &mut command, "wheelabi", &mut script);
    console.write_all(&script)?;
    Ok(Verdict::Pass)
}
