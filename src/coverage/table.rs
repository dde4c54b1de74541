//! Fills in the table: what an installer takes for each package in each environment.

use super::checker::Place;
use super::project::{Fallback, Package, Project};
use super::report::{Cell, Row, Status};
use super::targets::Setup;
use super::{graph, near_miss};
use crate::platform::Selection;
use crate::text::Text;

pub fn rows(project: &Project, setups: &[Setup], parts: &Selection) -> Vec<Row> {
    let needed =
        Vec::from_iter(setups.iter().map(|it| graph::needed(project, &it.installer, parts)));
    let row = |(index, package): (usize, &Package)| {
        let cells =
            setups.iter().zip(&needed).map(|(it, needed)| cell(package, it, needed.get(&index)));
        Row {
            name: Text::new(&package.name),
            version: package.version.as_ref().map(Text::new),
            coverage: cells.collect(),
            package: index,
        }
    };
    let packages = project.packages.iter().enumerate();
    packages.filter(|(_, package)| package.fallback != Fallback::Virtual).map(row).collect()
}

fn cell(package: &Package, setup: &Setup, chain: Option<&Vec<String>>) -> Cell {
    let blank = Cell {
        column: setup.column.clone(),
        status: Status::NotNeeded,
        file: None,
        reason: None,
        chain: Text::all(chain.into_iter().flatten()),
        checked: false,
        place: None,
    };
    if chain.is_none() {
        return blank;
    }
    if let Some(wheel) = package.best_wheel(&setup.installer) {
        let unreadable =
            package.wheel_edges.get(&wheel.file).and_then(|edges| edges.as_ref().err());
        return Cell {
            status: if unreadable.is_some() { Status::Broken } else { Status::Wheel },
            file: Some(Text::new(&wheel.file)),
            place: wheel.origin.path.clone().map(Place::Disk),
            reason: unreadable.map(Text::new),
            ..blank
        };
    }
    let near_miss = || Some(near_miss::reason(package, &setup.installer));
    let (status, file, reason) = match package.fallback_for(&setup.installer) {
        Fallback::Nothing => (Status::Nothing, None, near_miss()),
        Fallback::Sdist(file) => (Status::Source, file, near_miss()),
        Fallback::Repository => (Status::Source, None, Some("it comes from a repository".into())),
        Fallback::Unlisted => (Status::Unknown, None, Some("its wheels are unknown".into())),
        Fallback::Local | Fallback::Virtual => (Status::Local, None, None),
    };
    Cell { status, file: file.map(Text::new), reason: reason.map(Text::new), ..blank }
}
