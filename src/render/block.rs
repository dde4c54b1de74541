//! The `error[code]: ...` block, in which every command tells a fault.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style::{self, BOLD, MARGIN};
use crate::diagnostic::{Code, Severity};
use crate::text::{self, Text};

/// Longer names get their remark on a line of its own.
const NAME_COLUMN: usize = 52;

/// Writes the lines of a block. Whatever it is given goes through [`Text`].
pub struct Block<'a> {
    out: &'a mut dyn Write,
    is_styled: bool,
    width: usize,
    /// Headlines and rows keep to the width too.
    is_fitted: bool,
}

/// A symbol, library or version as people read it.
pub struct Row {
    pub name: String,
    pub remark: String,
}

impl<'a> Block<'a> {
    pub fn styled(out: &'a mut dyn Write) -> Block<'a> {
        Block { out, is_styled: true, width: style::width(), is_fitted: false }
    }

    pub fn fitted(self) -> Block<'a> {
        Block { is_fitted: true, ..self }
    }

    /// The same lines without colours, for formats that embed text.
    pub fn to_text(write: impl FnOnce(&mut Block<'_>) -> io::Result<()>) -> String {
        let mut bytes = Vec::new();
        // Writing to memory does not fail.
        let width = style::WIDEST;
        let _ = write(&mut Block { out: &mut bytes, is_styled: false, width, is_fitted: false });
        text::decode(&bytes).trim_end().to_owned()
    }

    /// How many lines it would take on the terminal.
    pub fn height(write: impl FnOnce(&mut Block<'_>) -> io::Result<()>) -> usize {
        let mut bytes = Vec::new();
        // Writing to memory does not fail.
        let _ = write(&mut Block::styled(&mut bytes).fitted());
        bytes.iter().filter(|&&byte| byte == b'\n').count()
    }

    fn style(&self, style: Style) -> Style {
        if self.is_styled { style } else { Style::new() }
    }

    pub fn headline(&mut self, severity: Severity, code: Code, message: &str) -> io::Result<()> {
        self.lead(style::of(severity), &format!("{severity}[{}]", code.name()), BOLD, message)
    }

    /// A word in its colour, a colon and a sentence.
    pub fn lead(&mut self, style: Style, word: &str, rest: Style, text: &str) -> io::Result<()> {
        let (style, rest) = (self.style(style), self.style(rest));
        write!(self.out, "{style}{word}{style:#}{rest}:")?;
        match self.is_fitted {
            true => self.wrap(text, word.len() + 1, "   ".len())?,
            false => write!(self.out, " {}", Text::new(text))?,
        }
        writeln!(self.out, "{rest:#}")
    }

    /// An indented heading over some lines.
    pub fn title(&mut self, text: &str) -> io::Result<()> {
        let bold = self.style(BOLD);
        write!(self.out, " {bold}")?;
        self.wrap(text, 1, 1)?;
        writeln!(self.out, "{bold:#}")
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
        let lengths = rows.iter().map(|(name, _)| name.width());
        let column = lengths.filter(|&length| length <= NAME_COLUMN).max().unwrap_or(0);
        for (name, remark) in rows {
            self.start_line()?;
            let is_too_wide = "   =   ".len() + column + remark.width() > self.width;
            match name.width() {
                _ if remark.is_empty() => writeln!(self.out, "{name}")?,
                0..=NAME_COLUMN if !(self.is_fitted && is_too_wide) => {
                    writeln!(self.out, "{}  {remark}", style::padded(&name, column))?
                }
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
        let indent = "   = :".len() + label.len();
        self.wrap(text, indent, indent)?;
        writeln!(self.out)
    }

    /// Writes a space and the text from the column `start` on; further lines begin at `indent`.
    fn wrap(&mut self, text: &str, start: usize, indent: usize) -> io::Result<()> {
        let (written, indent) = (" ".repeat(start + 1), " ".repeat(indent + 1));
        let options =
            style::wrapping(self.width).initial_indent(&written).subsequent_indent(&indent);
        let text = textwrap::fill(&Text::new(text), options);
        write!(self.out, " {}", text.strip_prefix(&written).unwrap_or(&text))
    }

    pub fn end(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_and_columns_go_by_display_width() {
        // Each of these characters takes three bytes and two columns.
        let wrapped = Block::to_text(|block| block.labelled("note", &"漢字 ".repeat(20)));
        assert_eq!(Vec::from_iter(wrapped.lines().map(|line| line.width())), [100, 20]);
        let row = |name: &str| Row { name: name.to_owned(), remark: "x".to_owned() };
        let rows = Block::to_text(|block| block.rows(&[row("漢字"), row("é")]));
        assert_eq!(rows, "   = 漢字  x\n   = é     x");
    }
}
