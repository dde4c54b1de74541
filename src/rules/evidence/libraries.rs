//! Evidence that a library which no search finds will be there all the same, or is not needed.

use super::suppliers;
use crate::diagnostic::{Doubt, Preloader};
use crate::install::{Kind, PackageId};
use crate::load::{Load, LoadedFile, RootKind};
use crate::system::ecosystem::{self, system_packages};
use crate::text;

/// The user, or the nature of the library, says that it is provided separately.
pub fn declared(load: &Load<'_>, name: &str) -> Option<Doubt> {
    if load.exclude.is_match(name) {
        return Some(Doubt::Excluded);
    }
    if load.target.system().has_undescribed(name) {
        return Some(Doubt::InImage);
    }
    ecosystem::is_driver(name).then_some(Doubt::Driver)
}

pub fn on_missing(file: LoadedFile<'_>, name: &str) -> Option<Doubt> {
    let kind = file.load.installation.kind;
    let supplier = if kind == Kind::File { None } else { suppliers::find(file, name) };
    if kind == Kind::Wheel || supplier.is_some() {
        return supplier.map(|by| Doubt::Supplied { by });
    }
    if !file.load.target.system().knows_its_libraries() && system_packages::is_known(name) {
        return Some(Doubt::NotAlwaysInstalled);
    }
    // No system has a name that a repair tool gave to a bundled copy.
    let is_own_name = file.package().is_some() && text::without_hash(name) != name;
    let is_optional = kind == Kind::Environment
        && file.root.kind == RootKind::Extension
        && !is_own_name
        && file.load.extensions().mostly_load(file.root.package()?);
    is_optional.then_some(Doubt::OptionalBackEnd)
}

/// For the package's own copy, to which no search path leads.
pub fn on_unreachable(load: &Load<'_>, package: PackageId, name: &str) -> Option<Doubt> {
    if load.extensions().found(package).any(|found| found == name) {
        return Some(Doubt::LoadedFirst(Preloader::Extension));
    }
    let by_hand =
        load.behavior.reuses_opened && load.installation.package(package).code.preloads().libraries;
    by_hand.then_some(Doubt::LoadedFirst(Preloader::PythonCode))
}

/// For another package's copy. That package is counted on if it is required, directly or through
/// one other, or installs beside this one for a third that requires both and loads them in turn.
pub fn on_borrowed(file: LoadedFile<'_>, borrower: PackageId, owner: PackageId) -> Doubt {
    let installation = file.load.installation;
    let requires_owner = |package| installation.requires(package, owner);
    let related =
        || installation.requirements(borrower).into_iter().chain(installation.dependents(borrower));
    let required = requires_owner(borrower)
        || file.root.package().is_some_and(|root| root == owner || requires_owner(root))
        || related().any(requires_owner);
    Doubt::InOtherPackage { package: file.load.label(owner), required }
}
