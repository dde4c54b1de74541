//! Who refuses a wheel.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Refuser {
    PipAndUv,
    Pip,
    Uv,
    /// Both installers take it.
    Pypi,
}

impl Refuser {
    /// `None` if both take it.
    pub fn among(pip_refuses: bool, uv_refuses: bool) -> Option<Refuser> {
        match (pip_refuses, uv_refuses) {
            (true, true) => Some(Refuser::PipAndUv),
            (true, false) => Some(Refuser::Pip),
            (false, true) => Some(Refuser::Uv),
            (false, false) => None,
        }
    }

    /// As the start of a sentence.
    pub fn refuses(self) -> &'static str {
        match self {
            Refuser::PipAndUv => "pip and uv refuse",
            Refuser::Pip => "pip refuses",
            Refuser::Uv => "uv refuses",
            Refuser::Pypi => "PyPI refuses",
        }
    }
}
