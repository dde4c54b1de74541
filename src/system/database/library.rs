//! One library of one system: its dependencies, versions and symbols.

use derive_more::{Debug, Display};

use super::index;
use super::layout::NO_VERSION;
use super::tables::{
    BY_NAME, HISTORIES, LIBRARIES, LibraryRow, NEEDED_LISTS, VERSION_LISTS, version_name,
};
use crate::binary::Definition;

/// Systems that have the very same library share one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[debug("{} ({})", self.soname(), self.edition())]
pub struct Library(pub(super) u16);

/// How a library's exports came to be known.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash)]
#[display(rename_all = "lowercase")]
pub enum Provenance {
    /// Read from a build of this very release.
    Measured,
    /// Worked out from builds of neighbouring releases.
    Derived,
    /// Those of newer builds: an absent symbol is absent, but a present one may not be there yet.
    Approximate,
}

impl Library {
    /// A library of macOS or Windows in one edition. `package` names its file in `data/exports`.
    pub fn of(package: &str, arch: &str, soname: &str, edition: &str) -> Option<Library> {
        Library::editions(package, arch, soname).find(|library| library.edition() == edition)
    }

    /// The same in every edition that has it, oldest first. What the data gives for the
    /// architecture `any` stands in where it has nothing for this one.
    pub fn editions(
        package: &str,
        arch: &str,
        soname: &str,
    ) -> impl DoubleEndedIterator<Item = Library> + use<> {
        let find =
            |arch| BY_NAME.binary_search_by(|(key, _)| key.cmp(&(package, soname, arch))).ok();
        let rows = find(arch).or_else(|| find("any")).map_or(&[][..], |at| BY_NAME[at].1);
        rows.iter().map(|&row| Library(row))
    }

    /// The first library of such a package that has a name. `gnu_hash` must be its hash.
    pub fn exporting(package: &str, name: &[u8], gnu_hash: u32) -> Option<Library> {
        let mut records = index::records(name, gnu_hash).iter();
        records.find_map(|record| Library::editions(package, "any", record.library().soname).next())
    }

    pub fn edition(self) -> &'static str {
        HISTORIES[usize::from(self.row().history)].editions[usize::from(self.row().edition)]
    }

    pub fn soname(self) -> &'static str {
        HISTORIES[usize::from(self.row().history)].soname
    }

    /// Its `DT_NEEDED` entries in order, less those that its system does not promise.
    pub fn needed(self) -> Vec<&'static str> {
        NEEDED_LISTS[usize::from(self.row().needed_list)].to_vec()
    }

    pub fn provenance(self) -> Provenance {
        self.row().provenance
    }

    /// Its version definitions, sorted as text; none if it is unversioned.
    ///
    /// Where a policy allows a library but none of its versions, this is the soname alone, so
    /// that a need for any version fails.
    pub fn versions(self) -> Vec<&'static str> {
        self.version_list().iter().filter_map(|&version| version_name(version)).collect()
    }

    pub fn is_versioned(self) -> bool {
        !self.version_list().is_empty()
    }

    pub fn defines_version(self, name: &str) -> bool {
        self.version_list().binary_search_by_key(&Some(name), |&it| version_name(it)).is_ok()
    }

    /// Every definition of a symbol. `gnu_hash` must be the hash of `name`.
    pub fn definitions(
        self,
        name: &[u8],
        gnu_hash: u32,
    ) -> impl Iterator<Item = Definition<'static>> + use<> {
        let row = self.row();
        let all = index::records(name, gnu_hash);
        let start = all.partition_point(|record| record.history < row.history);
        let in_history = all[start..].iter().take_while(|record| record.history == row.history);
        in_history.filter(|record| record.is_in(row.edition)).map(|record| Definition {
            version: version_name(record.version.get()),
            hidden: record.hidden != 0,
            first_version: record.version != NO_VERSION && record.version == row.first_version,
        })
    }

    fn row(self) -> &'static LibraryRow {
        &LIBRARIES[usize::from(self.0)]
    }

    fn version_list(self) -> &'static [u16] {
        VERSION_LISTS[usize::from(self.row().version_list)]
    }
}
