//! What was found to work in place of a package that fails.

use serde::Serialize;

use crate::text::Text;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Remedy {
    #[serde(rename = "distribution")]
    pub package: Text,
    /// What works, or where the search stopped.
    pub message: Text,
    pub fix: Option<Fix>,
    /// The other wheels that were checked, and fail too.
    pub tried: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    /// `NAME==VERSION`, or `NAME @ URL` where an installer would take another wheel of the release.
    pub requirement: Text,
    /// The pins of other packages that must change with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub further: Vec<Text>,
    /// The wheel that was checked.
    pub wheel: Text,
    pub pip: Text,
    pub uv: Text,
}

impl Remedy {
    /// All of it as one sentence.
    pub fn help(&self) -> String {
        match &self.fix {
            Some(fix) => format!("{}: `{}` or `{}`", self.message, fix.pip, fix.uv),
            None => self.message.to_string(),
        }
    }
}
