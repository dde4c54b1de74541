//! One error of a log, as the grammar of its system has read it.

use crate::diagnostic::{Problem, Subject};
use crate::platform::{Libc, OsKind};

/// The reason that a loader gives for a library which is nowhere.
pub const ABSENT: &str = "No such file or directory";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub loader: Loader,
    /// The file that could not be loaded, where the message names it.
    pub file: Option<String>,
    /// In the loader's words, less the file.
    pub text: String,
    pub complaint: Complaint,
}

/// It is shown as the JSON names its C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum Loader {
    Linux(Libc),
    #[display("libSystem")]
    Macos,
    #[display("windows")]
    Windows,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Complaint {
    /// The words tell the problem by themselves. For the others the database must be asked.
    Known(Problem, Option<Subject>),
    /// `by_name`: the file was loaded, and then asked for the symbol with `dlsym`.
    Symbol { name: String, version: Option<String>, by_name: bool },
    /// `library` is `None` for flat lookup. `is_for_newer`: dyld adds that the file was built for
    /// a later macOS than it runs on.
    DyldSymbol { name: String, library: Option<String>, is_for_newer: bool },
    /// `provider` is the copy of the library that was loaded.
    Version { name: String, provider: String },
    /// `reason` is the system's, such as [`ABSENT`].
    Library { name: String, reason: String },
    /// A package's own words for a library that it looked for.
    NotFound { name: String },
}

/// Reads the text before and after a phrase. `None` if that only looks like an error.
pub type Parser = fn(&[u8], &[u8]) -> Option<Message>;

impl Loader {
    pub const GLIBC: Loader = Loader::Linux(Libc::Glibc);
    pub const MUSL: Loader = Loader::Linux(Libc::Musl);

    pub fn system(self) -> OsKind {
        match self {
            Loader::Linux(_) => OsKind::Linux,
            Loader::Macos => OsKind::Macos,
            Loader::Windows => OsKind::Windows,
        }
    }

    pub fn says(self, file: Option<String>, text: &str, complaint: Complaint) -> Option<Message> {
        Some(Message { loader: self, file, text: text.to_owned(), complaint })
    }

    pub(super) fn refuses(self, file: Option<String>, text: &str, why: Problem) -> Option<Message> {
        self.says(file, text, Complaint::Known(why, None))
    }
}
