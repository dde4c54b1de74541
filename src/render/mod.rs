//! Every writer: one file for each format, and for each command's terminal output.

mod block;
pub mod coverage;
pub mod diff;
pub mod explain;
mod finding;
mod github;
pub mod html;
pub mod json;
mod junit;
mod markdown;
mod overview;
pub mod overviews;
mod release;
mod sarif;
pub mod style;
mod summary;
pub mod target;
mod terminal;

use std::io::{self, Write};
use std::rc::Rc;

use crate::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Human,
    /// One document with every result
    Json,
    /// One line of JSON per input, written as soon as it is ready
    Jsonl,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for the test reports of GitLab and Jenkins
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// For a job summary or a comment
    Markdown,
    /// One page that stands alone, with a drawing of the libraries
    Html,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Errors only.
    Quiet,
    #[default]
    Normal,
    /// Every symbol, file and note.
    Verbose,
}

impl Verbosity {
    /// How many of a list are shown, where `-v` shows all.
    fn most(self, usual: usize) -> usize {
        if self == Verbosity::Verbose { usize::MAX } else { usual }
    }
}

/// Takes reports one at a time, so that a run over an index holds only a few.
pub trait Renderer {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()>;
    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()>;
}

impl Format {
    pub fn renderer(self, verbosity: Verbosity) -> Box<dyn Renderer> {
        match self {
            Format::Human => Box::new(terminal::Terminal::new(verbosity)),
            Format::Json => Box::new(json::Document::default()),
            Format::Jsonl => Box::new(json::Lines),
            Format::Sarif => Box::new(sarif::Sarif::default()),
            Format::Junit => Box::new(junit::Junit::default()),
            Format::Github => Box::new(github::Github::new(verbosity)),
            Format::Html => Box::new(html::Html::new(verbosity)),
            Format::Markdown => Box::new(markdown::Markdown::new(verbosity)),
        }
    }
}
