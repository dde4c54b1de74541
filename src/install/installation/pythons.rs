//! The interpreters that an input must work with.

use itertools::Itertools;

use crate::install::Suffix;
use crate::platform::{Constraint, Cpython, Os, PythonTag, Tags};
use crate::system::target::KNOWN_CPYTHONS;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Promise {
    /// Each admitted build is named.
    Exact,
    StableAbi,
    /// `py3-none`, or nothing is known: no build in particular.
    Any,
    /// Another implementation, by its tag.
    Other(String),
}

#[derive(Clone, Debug)]
pub struct Pythons {
    pub promise: Promise,
    /// Oldest first. It may hold builds that the database does not know.
    pub admitted: Vec<Cpython>,
    /// For Python 2: whether `Py_UNICODE` has two bytes. `None` where the tags do not say.
    pub narrow_unicode: Option<bool>,
    /// Whether they may be built with `--with-pydebug`.
    pub may_be_debug: bool,
}

impl Pythons {
    pub fn promised(tags: &Tags, requires_python: Option<&str>) -> Pythons {
        let pairs: Vec<PythonTag> = tags.python_tags().into_iter().map(|(_, tag)| tag).collect();
        let named = pairs.iter().filter_map(|tag| match tag {
            PythonTag::Exact(python) | PythonTag::StableAbi(python) => Some(*python),
            _ => None,
        });
        let is_any = pairs.iter().any(|tag| matches!(tag, PythonTag::Any { .. }));
        // `py3-none` wheels install on free-threaded builds too, but promise them nothing.
        let known =
            KNOWN_CPYTHONS.iter().copied().filter(|python| !(is_any && python.free_threaded));
        let tagged = known.filter(|&python| pairs.iter().any(|tag| tag.admits(python)));
        let mut admitted = Vec::from_iter(tagged.chain(named).sorted().dedup());
        // Where it admits none of them, the tags are what installers go by.
        if let Some(required) = requires_python.and_then(|text| Constraint::parse_python(text).ok())
        {
            let meets = |python: &Cpython| required.admits_python(python.version);
            if admitted.iter().any(meets) {
                admitted.retain(meets);
            }
        }
        let other = pairs.iter().find_map(|tag| match tag {
            PythonTag::Other(name) => Some(Promise::Other(name.clone())),
            _ => None,
        });
        let promise = match other {
            _ if pairs.iter().any(|tag| matches!(tag, PythonTag::StableAbi(_))) => {
                Promise::StableAbi
            }
            Some(other) => other,
            None if is_any || admitted.is_empty() => Promise::Any,
            None => Promise::Exact,
        };
        let is_python_2 = |abi: &&String| abi.starts_with("cp2");
        let narrow_unicode = tags.abis.iter().find(is_python_2).map(|abi| !abi.ends_with('u'));
        let may_be_debug = tags.abis.iter().any(|abi| abi.starts_with("cp") && abi.contains('d'));
        Pythons { promise, admitted, narrow_unicode, may_be_debug }
    }

    pub fn of_build(python: Option<Cpython>) -> Pythons {
        match python {
            Some(python) => Pythons {
                promise: Promise::Exact,
                admitted: vec![python],
                narrow_unicode: None,
                may_be_debug: false,
            },
            None => Pythons {
                promise: Promise::Any,
                admitted: KNOWN_CPYTHONS.clone(),
                narrow_unicode: None,
                may_be_debug: false,
            },
        }
    }

    pub fn other(name: &str) -> Pythons {
        Pythons {
            promise: Promise::Other(name.to_owned()),
            admitted: Vec::new(),
            narrow_unicode: None,
            may_be_debug: false,
        }
    }

    /// Whether one of the admitted builds looks for a suffix.
    pub fn finds(&self, python: Cpython, suffix: Suffix<'_>, os: &Os) -> bool {
        suffix.is_found_by(python, self.may_be_debug, os)
    }

    /// The name of an admitted interpreter whose exports the database lacks.
    pub fn unknown(&self) -> Option<String> {
        match &self.promise {
            Promise::Other(name) => Some(name.clone()),
            Promise::Exact => {
                let unknown = self.admitted.iter().find(|python| !KNOWN_CPYTHONS.contains(python));
                unknown.map(|python| format!("CPython {python}"))
            }
            Promise::StableAbi | Promise::Any => None,
        }
    }
}
