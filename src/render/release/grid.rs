//! The grid of a release: a row for each platform, and a column for each Python.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::rc::Rc;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::platform::PlatformLabel;
use crate::render::style::{BAD, DIM, DOUBTFUL, GOOD, padded};
use crate::report::release::{State, Wheel};

/// With more rows than this, those of one family that read the same share a line.
const FEW_ROWS: usize = 8;
const LONGEST_SHARED_LABEL: usize = 60;
const GAP: usize = 2;

pub struct Grid<'a> {
    pub pythons: Vec<&'a str>,
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub platform: &'a PlatformLabel,
    /// Of several wheels for one platform and Python, the one that fared worst.
    pub cells: Vec<Option<&'a Wheel>>,
}

impl<'a> Grid<'a> {
    pub fn of(wheels: &'a [Rc<Wheel>]) -> Grid<'a> {
        let pythons: BTreeSet<_> = wheels.iter().map(|wheel| &wheel.python).collect();
        let mut pythons = Vec::from_iter(pythons);
        pythons.sort_by_key(|python| match python.version {
            Some(_) => (false, 0),
            // `pp39` comes before `pp310`.
            None => (true, python.name.len()),
        });
        let columns: BTreeMap<_, usize> = pythons.iter().copied().zip(0..).collect();
        let mut rows: BTreeMap<_, Vec<Option<&Wheel>>> = BTreeMap::new();
        for wheel in wheels {
            let row = rows.entry(&wheel.platform).or_insert_with(|| vec![None; pythons.len()]);
            let cell = &mut row[columns[&wheel.python]];
            if cell.is_none_or(|other| other.state < wheel.state) {
                *cell = Some(wheel);
            }
        }
        Grid {
            pythons: pythons.iter().map(|python| python.name.as_str()).collect(),
            rows: rows.into_iter().map(|(platform, cells)| Row { platform, cells }).collect(),
        }
    }

    /// The rows as text shows them.
    pub fn lines(&self, longest_label: usize) -> Vec<(String, Vec<Option<State>>)> {
        let mut lines: Vec<(String, Vec<Option<State>>)> = Vec::new();
        let can_share = self.rows.len() > FEW_ROWS;
        for family in self.rows.chunk_by(|a, b| a.platform.family == b.platform.family) {
            let start = lines.len();
            for Row { platform, cells } in family {
                let states = Vec::from_iter(cells.iter().map(|cell| cell.map(|one| one.state)));
                let alike = lines[start..].iter_mut().find(|(label, others)| {
                    *others == states && label.width() + platform.arch.width() + 2 <= longest_label
                });
                match alike {
                    Some((label, _)) if can_share => label.extend([", ", &platform.arch]),
                    _ => lines.push((platform.to_string(), states)),
                }
            }
        }
        lines
    }

    /// Columns that do not fit the width follow in a table of their own.
    pub fn write(&self, width: usize, is_styled: bool, out: &mut dyn Write) -> io::Result<()> {
        let mut widths = Vec::from_iter(self.pythons.iter().map(|name| name.width()));
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(&row.cells) {
                *width = cell.map_or(1, |wheel| <&str>::from(wheel.state).len()).max(*width);
            }
        }
        let columns: usize = widths.iter().map(|width| GAP + width).sum();
        let lines = self.lines(width.saturating_sub(GAP + columns).min(LONGEST_SHARED_LABEL));
        let labels = lines.iter().map(|(label, _)| label.width()).max().unwrap_or(0);
        let gap = if GAP + labels + columns > width { 1 } else { GAP };
        let mut start = 0;
        while start < widths.len() {
            let (mut end, mut used) = (start + 1, GAP + labels + gap + widths[start]);
            while end < widths.len() && used + gap + widths[end] <= width {
                used += gap + widths[end];
                end += 1;
            }
            write!(out, "  {:labels$}", "")?;
            for (name, width) in self.pythons[start..end].iter().zip(&widths[start..]) {
                write!(out, "{:gap$}{name:>width$}", "")?;
            }
            writeln!(out)?;
            for (label, states) in &lines {
                if states[start..end].iter().all(Option::is_none) {
                    continue;
                }
                write!(out, "  {}", padded(label, labels))?;
                for (state, width) in states[start..end].iter().zip(&widths[start..]) {
                    let style = if is_styled { style(*state) } else { Style::new() };
                    let word = state.map_or("-", Into::into);
                    write!(out, "{:gap$}{style}{word:>width$}{style:#}", "")?;
                }
                writeln!(out)?;
            }
            writeln!(out)?;
            start = end;
        }
        Ok(())
    }
}

fn style(state: Option<State>) -> Style {
    match state {
        None => DIM,
        Some(State::Ok) => GOOD,
        Some(State::Warned) => DOUBTFUL,
        Some(State::Unreadable | State::Failed) => BAD,
    }
}
