//! Resolves an input's Python imports, on the Pythons and systems that it is checked for.

use super::Check;
use super::open::Source;
use crate::install::environment::Origin;
use crate::install::imports::Imports;
use crate::install::wheel::Reading;
use crate::install::{Kind, Promise};
use crate::platform::{OsKind, Platform};
use crate::python::Setups;
use crate::rules::python::imports::Promised;
use crate::system::target::{KNOWN_CPYTHONS, Target};

impl Check<'_> {
    /// Those of the packages come first, and then those of each program of `--import`.
    pub(super) fn imports(&self) -> Vec<Imports<'_>> {
        let (installation, setups) = (&self.installation, self.promised().setups);
        if installation.kind == Kind::File {
            return Vec::new();
        }
        let all_public = !self.is_for_installer() && self.settings.reading != Reading::Quick;
        Imports::resolve(installation, &self.asked, setups, all_public)
    }

    fn is_for_installer(&self) -> bool {
        self.installation.kind == Kind::Environment
    }

    pub(super) fn promised(&self) -> Promised {
        let (pythons, settings) = (&self.installation.pythons, self.settings);
        let is_other_python = matches!(pythons.promise, Promise::Other(_));
        let mut admitted =
            if is_other_python { KNOWN_CPYTHONS.clone() } else { pythons.admitted.clone() };
        let mut systems = Vec::from_iter(self.choice.named().map(|(it, _)| it.os().kind()));
        let platforms = self.tags().map_or(&[][..], |tags| &tags.platforms);
        let is_pure = platforms.iter().any(|tag| tag.platform == Platform::Any);
        // Pure code gets no target, as it loads nothing, but a flag still says where it will run.
        if systems.is_empty() {
            let stated = settings.targets.iter().filter_map(|spec| spec.python());
            let stated = Vec::from_iter(stated.chain(settings.python));
            if admitted.iter().any(|python| stated.contains(python)) {
                admitted.retain(|python| stated.contains(python));
            }
            systems.extend(settings.targets.iter().filter_map(|spec| spec.os()));
            systems.extend(self.source.environment().map(|environment| environment.os));
        }
        let is_admitted =
            |minor| admitted.iter().any(|it| (it.version.major, it.version.minor) == (3, minor));
        let is_checked = |os: OsKind| systems.is_empty() || systems.contains(&os);
        let is_lambda = |(target, _): &(Target, _)| {
            target
                .linux()
                .and_then(|linux| linux.image.as_ref())
                .is_some_and(|image| image.is_lambda)
        };
        let is_for_installer = self.is_for_installer();
        Promised {
            setups: Setups::matching(|setup| is_admitted(setup.minor) && is_checked(setup.os)),
            is_for_installer,
            is_python_unknown: is_other_python || is_for_installer,
            is_system_unknown: systems.is_empty() && !is_pure,
            is_pure: systems.is_empty() && is_pure,
            is_other_python,
            is_on_lambda: match self.source {
                Source::Environment(_, origin) => {
                    origin == Origin::Zip || self.choice.named().any(is_lambda)
                }
                Source::Wheel(_) | Source::File => false,
            },
        }
    }
}
