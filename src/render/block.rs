//! The `error[code]: ...` block, in which every command tells a fault.

use std::io;
use std::io::Write;

use anstyle::Style;

use crate::diagnostic::{Code, Severity};
use crate::render::style::{BOLD, MARGIN};
use crate::text;
use crate::text::Text;

const WIDTH: usize = 100;
/// Longer names get their remark on a line of its own.
const NAME_COLUMN: usize = 52;

/// Writes the lines of a block. Whatever it is given goes through [`Text`].
pub struct Block<'a> {
    out: &'a mut dyn Write,
    is_styled: bool,
}

/// A symbol, library or version as people read it.
pub struct Row {
    pub name: String,
    pub remark: String,
}

impl<'a> Block<'a> {
    pub fn styled(out: &'a mut dyn Write) -> Block<'a> {
        Block { out, is_styled: true }
    }

    /// The same lines without colours, for formats that embed text.
    pub fn to_text(write: impl FnOnce(&mut Block<'_>) -> io::Result<()>) -> String {
        let mut bytes = Vec::new();
        // Writing to memory does not fail.
        let _ = write(&mut Block { out: &mut bytes, is_styled: false });
        text::decode(&bytes).trim_end().to_owned()
    }

    fn style(&self, style: Style) -> Style {
        if self.is_styled { style } else { Style::new() }
    }

    pub fn headline(&mut self, severity: Severity, code: Code, message: &str) -> io::Result<()> {
        let (style, bold) = (self.style(super::style::of(severity)), self.style(BOLD));
        writeln!(
            self.out,
            "{style}{severity}[{}]{style:#}{bold}: {}{bold:#}",
            code.name(),
            Text::new(message)
        )
    }

    pub fn file(&mut self, path: &str) -> io::Result<()> {
        let margin = self.style(MARGIN);
        writeln!(self.out, "  {margin}-->{margin:#} {}", Text::new(path))
    }

    fn start_line(&mut self) -> io::Result<()> {
        let margin = self.style(MARGIN);
        write!(self.out, "   {margin}={margin:#} ")
    }

    pub fn line(&mut self, text: &str) -> io::Result<()> {
        self.start_line()?;
        writeln!(self.out, "{}", Text::new(text))
    }

    /// Counts the lines that were left out, if any were.
    pub fn more(&mut self, hidden: usize) -> io::Result<()> {
        if hidden == 0 { Ok(()) } else { self.line(&format!("and {hidden} more (-v lists them)")) }
    }

    pub fn rows(&mut self, rows: &[Row]) -> io::Result<()> {
        let rows: Vec<_> =
            rows.iter().map(|row| (Text::new(&row.name), Text::new(&row.remark))).collect();
        let lengths = rows.iter().map(|(name, _)| name.chars().count());
        let column = lengths.filter(|&length| length <= NAME_COLUMN).max().unwrap_or(0);
        for (name, remark) in rows {
            self.start_line()?;
            match name.chars().count() {
                _ if remark.is_empty() => writeln!(self.out, "{name}")?,
                0..=NAME_COLUMN => writeln!(self.out, "{name:column$}  {remark}")?,
                _ => writeln!(self.out, "{name}\n         {remark}")?,
            }
        }
        Ok(())
    }

    fn label(&mut self, label: &str) -> io::Result<()> {
        let bold = self.style(BOLD);
        self.start_line()?;
        write!(self.out, "{bold}{label}{bold:#}:")
    }

    /// On one line however long, so that it can be copied.
    pub fn verbatim(&mut self, label: &str, text: &str) -> io::Result<()> {
        self.label(label)?;
        writeln!(self.out, " {}", Text::new(text))
    }

    /// Wrapped to the width. It writes nothing where there is nothing to say.
    pub fn labelled(&mut self, label: &str, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.label(label)?;
        let indent = "   = : ".len() + label.len();
        let (mut column, mut in_code) = (indent, false);
        // A command in backquotes stays on one line, so that it can be copied.
        let breaks_here = |character: char| {
            in_code ^= character == '`';
            character == ' ' && !in_code
        };
        for word in Text::new(text).split(breaks_here) {
            if column > indent && column + word.len() > WIDTH {
                write!(self.out, "\n{:1$}", "", indent - 1)?;
                column = indent;
            }
            write!(self.out, " {word}")?;
            column += word.len() + 1;
        }
        writeln!(self.out)
    }

    pub fn end(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }
}
