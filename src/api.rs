//! The public interface: check a path, get reports.

use std::path::{Path, PathBuf};

use crate::check::{self, Settings};
use crate::install::wheel::Reading;
use crate::report::Report;

/// What to check against. The default is that of `wheelabi check`: a wheel's own tags, and this
/// machine for an ELF file or an environment. No configuration file is read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    targets: Vec<String>,
    companions: Vec<PathBuf>,
    exclude: Vec<String>,
    verify: bool,
}

impl Options {
    /// Adds a target, as `--target` does: a platform tag, a distribution such as `centos:7`,
    /// `host`, or the path of a sysroot, an image or a snapshot.
    #[must_use]
    pub fn target(mut self, target: impl Into<String>) -> Options {
        self.targets.push(target.into());
        self
    }

    /// Adds a wheel that supplies libraries and is not judged itself, as `--with` does.
    #[must_use]
    pub fn with(mut self, wheel: impl Into<PathBuf>) -> Options {
        self.companions.push(wheel.into());
        self
    }

    /// Adds a glob for libraries that users provide themselves, as `--exclude` does.
    #[must_use]
    pub fn exclude(mut self, soname_glob: impl Into<String>) -> Options {
        self.exclude.push(soname_glob.into());
        self
    }

    /// Whether to check each member against its hash in `RECORD`, as `--verify` does.
    #[must_use]
    pub fn verify(mut self, verify: bool) -> Options {
        self.verify = verify;
        self
    }
}

/// An option that cannot be used: an unknown target, an unreadable `with` wheel, a bad glob.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Checks a wheel, a binary, an environment, or a directory or zip that holds some.
///
/// There is one report for each input found, and always at least one. A path that cannot be read
/// is no [`Error`] but a report with [`Verdict::Unreadable`](crate::Verdict::Unreadable), so that
/// the others are still checked. The work runs on rayon's current thread pool.
pub fn check(path: impl AsRef<Path>, options: &Options) -> Result<Vec<Report>, Error> {
    let settings = Settings::new(&options.targets, &options.companions, &options.exclude)
        .map_err(|error| Error(error.to_string()))?;
    let reading = if options.verify { Reading::Verified } else { Reading::Whole };
    let settings = Settings { reading, ..settings };
    let mut reports = Vec::new();
    check::together(
        check::discover(path.as_ref()),
        std::iter::empty(),
        &settings,
        |input, siblings| check::reports(input, &settings, siblings),
        |found| reports.extend(found),
    );
    Ok(reports)
}
