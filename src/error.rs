//! Why wheelabi could not do its job. A defect in a wheel is a finding, not an error.

use std::fmt::{self, Display};
use std::io;

use crate::text::{self, Text};

/// What went wrong, from code that does not know which file it is reading.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The bytes are not what their format demands.
    #[error("{0}")]
    Damaged(String),
    /// Past one of the stated limits.
    #[error("{0}")]
    OverLimit(String),
    /// Well formed, but not something that can be used here.
    #[error("{0}")]
    Invalid(String),
    #[error("{}", text::cause(.0))]
    Io(#[from] io::Error),
}

impl Cause {
    /// Names the part of the file that it is about, such as a member or a package.
    pub fn within(self, part: impl Display) -> Cause {
        match self {
            Cause::Damaged(cause) => Cause::Damaged(format!("{part}: {cause}")),
            Cause::OverLimit(cause) => Cause::OverLimit(format!("{part}: {cause}")),
            other => Cause::Invalid(format!("{part}: {other}")),
        }
    }
}

pub fn damaged<T>(cause: impl Into<String>) -> Result<T, Cause> {
    Err(Cause::Damaged(cause.into()))
}

/// A [`Cause::Invalid`], worded as by `format!`.
macro_rules! invalid {
    ($($words:tt)*) => { $crate::error::Cause::Invalid(format!($($words)*)) };
}
pub(crate) use invalid;

/// Names the closest known word, or else all of them.
pub fn unknown(noun: &str, typed: &str, known: &[&str]) -> Cause {
    match text::closest(&typed.to_lowercase(), known.iter().copied()) {
        Some(closest) => invalid!("unknown {noun} `{typed}`; did you mean `{closest}`?"),
        None => invalid!("unknown {noun} `{typed}`; the choices are {}", text::list(known, 99)),
    }
}

/// A cause with its place, ready to be shown.
#[derive(Debug)]
pub struct Error {
    /// A path, or `path:line`. `None` for a mistake in the command line.
    place: Option<String>,
    cause: Cause,
}

impl Error {
    pub fn new(place: impl Display, cause: impl Into<Cause>) -> Error {
        Error { place: Some(place.to_string()), cause: cause.into() }
    }

    pub fn usage(cause: Cause) -> Error {
        Error { place: None, cause }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{}: ", Text::new(place))?;
        }
        Text::new(self.cause.to_string()).fmt(f)
    }
}

impl std::error::Error for Error {}

/// For standard output, which has no path.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error { place: None, cause: error.into() }
    }
}

/// For a file that another one names, as a configuration names its baseline.
impl From<Error> for Cause {
    fn from(error: Error) -> Cause {
        match error.place {
            Some(place) => error.cause.within(place),
            None => error.cause,
        }
    }
}

pub trait At<T> {
    /// Names the file, or the line of one, that a failure is about.
    fn at(self, place: impl Display) -> Result<T, Error>;
}

impl<T, C: Into<Cause>> At<T> for Result<T, C> {
    fn at(self, place: impl Display) -> Result<T, Error> {
        self.map_err(|cause| Error::new(place, cause))
    }
}
