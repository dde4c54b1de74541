//! The width and colours of terminal output. The stream strips colours where they are not wanted.

use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use crate::diagnostic::Severity;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const MARGIN: Style = AnsiColor::Blue.on_default().bold();

/// Longer lines are hard to read, however wide the terminal.
pub const WIDEST: usize = 100;
const NARROWEST: usize = 40;

/// `COLUMNS`, or else the width of the terminal on standard output.
pub fn width() -> usize {
    static WIDTH: LazyLock<usize> = LazyLock::new(|| {
        let stated = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || terminal_size::terminal_size_of(std::io::stdout());
        let width = stated.or_else(|| measured().map(|(width, _)| usize::from(width.0)));
        width.filter(|&width| width > 0).map_or(WIDEST, |width| width.clamp(NARROWEST, WIDEST))
    });
    *WIDTH
}

/// Lines break only at spaces, and never within backquotes, so that a command can be copied.
pub fn wrapping<'a>(width: usize) -> Options<'a> {
    let words = WordSeparator::Custom(|line| {
        let mut in_code = false;
        let words = line.split_inclusive(move |character| {
            in_code ^= character == '`';
            character == ' ' && !in_code
        });
        Box::new(words.map(Word::from))
    });
    let options = Options::new(width).word_separator(words).break_words(false);
    options.word_splitter(WordSplitter::NoHyphenation)
}

/// Filled with spaces to so many columns of a terminal.
pub fn padded(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(text.width()))
}

pub fn of(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => AnsiColor::Cyan.on_default().bold(),
    }
}
