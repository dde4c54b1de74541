//! The first macOS that has a symbol.

use crate::platform::Release;
use crate::system::database::Library;

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Since {
    #[display("macOS {_0}")]
    Exactly(Release),
    /// This release lacks it, and the one that added it is not known.
    #[display("a release after macOS {_0}")]
    After(Release),
}

impl Since {
    /// `None` if no release has the name; `Some(None)` if the oldest that is known does.
    pub fn of(library: Library, name: &[u8], hash: u32) -> Option<Option<Since>> {
        Some(library.definitions(name, hash).next()?.version.and_then(Since::parse))
    }

    fn parse(text: &str) -> Option<Since> {
        match text.strip_prefix('>') {
            Some(last) => Release::parse(last).map(Since::After),
            None => Release::parse(text).map(Since::Exactly),
        }
    }

    /// Whether that release is known to lack the symbol.
    pub fn is_after(self, release: Release) -> bool {
        match self {
            Since::Exactly(first) => first > release,
            Since::After(last) => last >= release,
        }
    }
}
