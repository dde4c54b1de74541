//! Dotted release numbers of C libraries, Python and macOS.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release {
    pub major: u16,
    pub minor: u16,
    pub patch: u16,
}

impl Release {
    pub const fn new(major: u16, minor: u16) -> Release {
        Release::with_patch(major, minor, 0)
    }

    pub const fn with_patch(major: u16, minor: u16, patch: u16) -> Release {
        Release { major, minor, patch }
    }

    /// Reads one to three numbers joined by dots.
    pub fn parse(text: &str) -> Option<Release> {
        let mut parts = [0; 3];
        for (index, part) in text.split('.').enumerate() {
            *parts.get_mut(index)? = number(part)?;
        }
        Some(Release::with_patch(parts[0], parts[1], parts[2]))
    }

    pub fn without_patch(self) -> Release {
        Release::new(self.major, self.minor)
    }
}

/// Digits only: `str::parse` would also take a sign.
pub(super) fn number(text: &str) -> Option<u16> {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    if digits { text.parse().ok() } else { None }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        if self.patch != 0 {
            write!(f, ".{}", self.patch)?;
        }
        Ok(())
    }
}
