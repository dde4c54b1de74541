//! What grouping, wording and overrides need to know of an input, beyond its diagnostics.

use std::collections::BTreeMap;

use crate::diagnostic::advice::Reader;
use crate::diagnostic::{Diagnostic, Identity};
use crate::install::{Metadata, PackageId};

#[derive(Default)]
pub struct Context<'a> {
    pub packages: BTreeMap<PackageId, &'a Metadata>,
    pub reader: Reader,
    pub best_tag: Option<&'a str>,
    /// For findings that are shown under a heading which names their target.
    pub omits_targets: bool,
    /// The platform tags that an ignore's `platform` is compared with.
    pub platforms: Vec<String>,
}

impl<'a> Context<'a> {
    pub fn package(&self, diagnostic: &Diagnostic) -> Option<&'a Metadata> {
        self.packages.get(&diagnostic.package?).copied()
    }

    /// Empty if no package owns the file.
    pub fn package_name(&self, diagnostic: &Diagnostic) -> &'a str {
        self.package(diagnostic).map_or("", |package| &package.name)
    }

    pub fn identity(&self, diagnostic: &Diagnostic) -> Identity {
        Identity::of(diagnostic, self.package_name(diagnostic))
    }
}
