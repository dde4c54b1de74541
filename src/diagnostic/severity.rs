//! The one place where facts become a severity.
//!
//! An error is a refusal or a breach of policy that is exposed and undoubted. Each of the three
//! facts sets a ceiling, and the lowest ceiling wins.

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::{Code, Diagnostic, Doubt, Exposure, MacosDoubt, Systems};

/// How grave a finding is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[display(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing; nothing needs to change.
    Note,
    /// The outcome depends on something that a static check cannot see.
    Warning,
    /// The loader will refuse, or the tag's policy is broken.
    Error,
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

/// Whoever wants a plugin can install a library for it, but cannot repair its code: a library for
/// ctypes with one of these fails on every use.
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
            // A plugin is made to be opened by a host that has loaded its dependencies.
            Exposure::Standalone if matches!(self.doubt, Some(Doubt::LoadedFirst(_))) => {
                Severity::Note
            }
            Exposure::Standalone if FAULTS_OF_THE_BUILD.contains(&self.problem.code()) => {
                Severity::Error
            }
            Exposure::Standalone => Severity::Warning,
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
            // Their support has ended, and no tag can leave them out.
            Doubt::EndedAlpines { .. } => Severity::Note,
            // No Alpine that has had its updates is among them.
            Doubt::OnlySome(Systems::EarlyMusl) => Severity::Note,
            // The program starts, and only builds for macOS 11 and earlier bind calls that late.
            Doubt::OnMacos(MacosDoubt::LateCall) => Severity::Note,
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
