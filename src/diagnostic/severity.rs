//! The one place where facts become a severity.
//!
//! An error is a refusal or a breach of policy that is exposed and undoubted. Each of the three
//! facts sets a ceiling, and the lowest ceiling wins. [`EXCEPTIONS`] lists where that does not hold.

use crate::load::Exposure;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Code, Diagnostic, Doubt, Systems};

/// How grave a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing; nothing needs to change.
    Note,
    /// The outcome depends on something that a static check cannot see.
    Warning,
    /// The loader will refuse, or the tag's policy is broken.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

/// What a problem does where it applies in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The loader, the import or the installer fails.
    Refused,
    BreaksPolicy,
    /// It works now, but something outside the input can change that.
    Risk,
    Information,
}

struct Exception {
    applies: fn(&Diagnostic) -> bool,
    /// Takes the place of the exposure's own ceiling.
    ceiling: Severity,
}

/// For standalone files only. The first that applies counts.
const EXCEPTIONS: [Exception; 2] = [
    // A plugin is made to be opened by a host that has loaded its dependencies.
    Exception {
        applies: |diagnostic| matches!(diagnostic.doubt, Some(Doubt::LoadedFirst(_))),
        ceiling: Severity::Note,
    },
    // Whoever wants a plugin can install a library for it, but cannot repair its code: a library
    // for ctypes with one of these fails on every use.
    Exception {
        applies: |diagnostic| FAULTS_OF_THE_BUILD.contains(&diagnostic.problem.code()),
        ceiling: Severity::Error,
    },
];

const FAULTS_OF_THE_BUILD: [Code; 9] = [
    Code::MissingVersion,
    Code::UndefinedSymbol,
    Code::ForbiddenSymbol,
    Code::Abi3Violation,
    Code::UnicodeAbi,
    Code::ExecutableStack,
    Code::PageAlignment,
    Code::StaticTls,
    Code::UnsupportedRelocation,
];

impl Diagnostic {
    /// As configured, or else as the facts have it.
    pub fn severity(&self) -> Severity {
        let by_doubt = self.doubt.as_ref().map_or(Severity::Error, Doubt::ceiling);
        let by_facts = self.problem.effect().ceiling().min(self.exposure_ceiling()).min(by_doubt);
        self.configured.unwrap_or(by_facts)
    }

    /// Whether it is a refusal or a breach that is exposed and undoubted.
    pub fn is_failure(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// Whether anything may need to change for it.
    pub fn is_alarm(&self) -> bool {
        self.severity() > Severity::Note
    }

    /// Whether it would be a failure but for the file's exposure.
    pub fn is_unexposed(&self) -> bool {
        self.doubt.is_none()
            && self.problem.effect().ceiling() == Severity::Error
            && self.exposure_ceiling() < Severity::Error
    }

    fn exposure_ceiling(&self) -> Severity {
        match self.exposure {
            Exposure::Imported => Severity::Error,
            Exposure::Spare => Severity::Note,
            Exposure::Standalone => {
                let exception = EXCEPTIONS.iter().find(|exception| (exception.applies)(self));
                exception.map_or(Severity::Warning, |exception| exception.ceiling)
            }
        }
    }
}

impl Effect {
    fn ceiling(self) -> Severity {
        match self {
            Effect::Refused | Effect::BreaksPolicy => Severity::Error,
            Effect::Risk => Severity::Warning,
            Effect::Information => Severity::Note,
        }
    }
}

impl Doubt {
    /// Where someone has said that the library will be there, nothing is left to decide.
    fn ceiling(&self) -> Severity {
        match self {
            Doubt::Excluded | Doubt::Driver | Doubt::InImage => Severity::Note,
            Doubt::InOtherPackage { required: true, .. } => Severity::Note,
            // No Alpine that has had its updates is among them.
            Doubt::OnlySome(Systems::EarlyMusl) => Severity::Note,
            _ => Severity::Warning,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{Preloader, Problem};

    #[test]
    fn the_lowest_ceiling_wins_but_for_the_exceptions() {
        use Exposure::{Imported, Spare, Standalone};
        use Severity::{Error, Note, Warning};
        let preloaded = || Some(Doubt::LoadedFirst(Preloader::PythonCode));
        let cases = [
            (Problem::MissingLibrary, Imported, None, Error),
            (Problem::MissingLibrary, Standalone, None, Warning),
            (Problem::MissingLibrary, Imported, Some(Doubt::OptionalBackEnd), Warning),
            (Problem::MissingLibrary, Imported, Some(Doubt::Excluded), Note),
            (Problem::SoftFloat, Spare, None, Note),
            (Problem::PlainLinuxTag, Imported, None, Warning),
            (Problem::RootIsPurelib, Imported, None, Note),
            (Problem::NoProvider, Standalone, None, Error),
            (Problem::NoProvider, Imported, preloaded(), Warning),
            (Problem::NoProvider, Standalone, preloaded(), Note),
        ];
        for (problem, exposure, doubt, severity) in cases {
            let diagnostic = Diagnostic { exposure, doubt, ..Diagnostic::new(problem) };
            assert_eq!(diagnostic.severity(), severity, "{diagnostic:?}");
        }
    }
}
