//! The file that records known faults, by their identities.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Identity, Severity};
use crate::error::{Cause, invalid};

/// The key that holds a baseline's version, and tells it from any other JSON file.
pub const MARK: &str = "wheelabi-baseline";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    identity: Identity,
    severity: Severity,
}

/// Known faults, each with the gravest severity at which it is accepted.
#[derive(Debug, Default)]
pub struct Baseline {
    stored: BTreeMap<Identity, Severity>,
    compared: BTreeMap<Identity, Severity>,
}

impl Baseline {
    pub fn parse(json: &str) -> Result<Baseline, Cause> {
        #[derive(Deserialize)]
        struct File {
            findings: Vec<Entry>,
        }
        /// The rest is skipped unread, as a later version may have another shape.
        #[derive(Deserialize)]
        struct Head {
            #[serde(rename = "wheelabi-baseline")]
            version: Option<u64>,
        }
        let invalid = |error: serde_json::Error| invalid!("it is not a valid baseline: {error}");
        let version = match serde_json::from_str::<Head>(json) {
            Ok(head) => head.version,
            Err(error) if error.is_data() => None,
            Err(error) => return Err(invalid(error)),
        };
        match version {
            Some(1..=VERSION) => {}
            Some(later) => {
                return Err(invalid!("it is a baseline of version {later}; update wheelabi"));
            }
            None => return Err(invalid!("it is not a baseline; `--write-baseline` makes one")),
        }
        let mut baseline = Baseline::default();
        for entry in serde_json::from_str::<File>(json).map_err(invalid)?.findings {
            baseline.add(entry.identity.without_releases(), entry.severity);
        }
        Ok(baseline)
    }

    /// Sorted, with one entry on a line, so that a change reads well as a diff.
    pub fn to_json(&self) -> String {
        let line = |(identity, &severity): (&Identity, &Severity)| {
            let entry = Entry { identity: identity.clone(), severity };
            format!("\n    {}", serde_json::to_string(&entry).unwrap_or_default())
        };
        let lines = self.stored.iter().map(line).collect::<Vec<_>>().join(",");
        format!("{{\n  \"{MARK}\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n")
    }

    pub fn entries(&self) -> usize {
        self.stored.len()
    }

    pub(super) fn add(&mut self, identity: Identity, severity: Severity) {
        let identity = identity.on_system(None);
        let compared = self.compared.entry(identity.clone().in_any_build());
        for entry in [compared, self.stored.entry(identity)] {
            let known = entry.or_insert(severity);
            *known = severity.max(*known);
        }
    }

    pub(super) fn covers(&self, identity: Identity, severity: Severity) -> bool {
        let compared = identity.on_system(None).in_any_build();
        self.compared.get(&compared).is_some_and(|&known| severity <= known)
    }
}
