//! Fills in the table: what an installer takes for each package in each environment.

use super::checker::Place;
use super::choice::{best_wheel, fallback};
use super::environment::Environment;
use super::graph::{self, Needed};
use super::near_miss;
use super::project::{Fallback, Package, Project};
use super::report::{Cell, Column, Row, Status};
use crate::platform::Selection;
use crate::text::Text;

pub fn rows(project: &Project, columns: &[(Column, Environment)], parts: &Selection) -> Vec<Row> {
    let needed: Vec<Needed> =
        columns.iter().map(|(_, environment)| graph::needed(project, environment, parts)).collect();
    let row = |(index, package): (usize, &Package)| {
        let cells = columns.iter().zip(&needed).map(|((column, environment), needed)| {
            cell(package, column, environment, needed.get(&index))
        });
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

fn cell(
    package: &Package,
    column: &Column,
    environment: &Environment,
    chain: Option<&Vec<String>>,
) -> Cell {
    let blank = Cell {
        column: column.clone(),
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
    if let Some(wheel) = best_wheel(package, environment) {
        let (file, place) = (Some(Text::new(&wheel.file)), wheel.path.clone().map(Place::Disk));
        let status = if wheel.unreadable.is_some() { Status::Broken } else { Status::Wheel };
        return Cell {
            status,
            file,
            place,
            reason: wheel.unreadable.as_ref().map(Text::new),
            ..blank
        };
    }
    let near_miss = || Some(near_miss::reason(package, environment));
    let (status, file, reason) = match fallback(package, environment) {
        Fallback::Nothing => (Status::Nothing, None, near_miss()),
        Fallback::Sdist(file) => (Status::Source, file.clone(), near_miss()),
        Fallback::Repository => (Status::Source, None, Some("it comes from a repository".into())),
        Fallback::Unlisted => (Status::Unknown, None, Some("its wheels are unknown".into())),
        Fallback::Local | Fallback::Virtual => (Status::Local, None, None),
    };
    Cell { status, file: file.map(Text::new), reason: reason.map(Text::new), ..blank }
}
