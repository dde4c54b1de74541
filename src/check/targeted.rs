//! One input, paired with the systems that it is checked against.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::open::{Opened, Source};
use super::targets::{self, BuiltFor, Choice, Request};
use super::{Context, Settings, Siblings};
use crate::diagnostic::advice::Reader;
use crate::error::Cause;
use crate::install::imports::Asked;
use crate::install::{Installation, Interpreter, Kind};
use crate::load::Load;
use crate::platform::Tags;
use crate::report::InputKind;
use crate::system::target::Target;

pub struct Check<'a> {
    pub label: String,
    pub settings: &'a Settings,
    pub siblings: &'a Siblings,
    pub source: Source,
    pub installation: Installation,
    pub(super) asked: Asked,
    pub built_for: BuiltFor,
    pub choice: Choice,
}

impl<'a> Check<'a> {
    pub(super) fn new(
        mut opened: Opened,
        settings: &'a Settings,
        siblings: &'a Siblings,
    ) -> Result<Check<'a>, Cause> {
        let installation = &mut opened.installation;
        let asked = Asked::new(&settings.imports, &*installation.tree)?;
        installation.import_also(&asked);
        let built_for = BuiltFor::of(&opened);
        let Opened { label, source, mut installation } = opened;
        let request = Request { installation: &installation, built_for, settings, siblings };
        let mut choice = targets::choose(&source, request)?;
        choice.refused_pythons =
            targets::pythons::narrow(&mut installation.pythons, &source, &choice, settings);
        Ok(Check { label, settings, siblings, source, installation, asked, built_for, choice })
    }

    pub fn load<'l>(&'l self, target: &'l Target, interpreter: &'l Interpreter) -> Load<'l> {
        Load::new(&self.installation, target, interpreter, &self.settings.exclude, None)
    }

    pub(super) fn load_all(&self) -> Vec<Load<'_>> {
        let targets = self.choice.targets.par_iter();
        targets.map(|(target, interpreter)| self.load(target, interpreter)).collect()
    }

    /// A wheel's own tags.
    pub fn tags(&self) -> Option<&Tags> {
        self.source.tags()
    }

    pub(super) fn kind(&self) -> InputKind {
        match self.installation.kind {
            Kind::Wheel => InputKind::Wheel,
            Kind::File => InputKind::File,
            Kind::Environment => InputKind::Environment,
        }
    }

    /// A wheel's platform tags. Any other input has the plain tag of its first target.
    pub fn platforms(&self) -> Vec<String> {
        match self.tags() {
            Some(tags) => tags.platforms.iter().map(|tag| tag.text.clone()).collect(),
            None => Vec::from_iter(self.choice.targets.first().map(|(it, _)| it.os().plain_tag())),
        }
    }

    pub fn context(&self) -> Context<'_> {
        let packages = self.installation.packages().map(|(id, package)| (id, &package.metadata));
        let reader = match self.installation.kind {
            Kind::Wheel | Kind::File => Reader::Publisher,
            Kind::Environment => Reader::Installer,
        };
        let platforms = self.platforms();
        Context { packages: packages.collect(), reader, platforms, ..Context::default() }
    }
}
