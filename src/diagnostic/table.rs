//! The macros that turn the table of `catalogue.rs` into `Code` and `Problem`.

macro_rules! advice {
    (system . $method:ident, $case:ident $(, $field:ident)*) => {
        by_system($case, |system| system.$method($case $(, $field)*))
    };
    ($function:path, $($argument:ident),*) => { $function($($argument),*) };
}

#[rustfmt::skip]
macro_rules! system_of {
    (linux) => { Some(OsKind::Linux) };
    (macos) => { Some(OsKind::Macos) };
    (windows) => { Some(OsKind::Windows) };
    ($other:ident) => { None };
}

/// One table gives the codes, the problems and their rows, so that none can be left out.
macro_rules! catalogue {
    ($($code:ident $name:literal {$(
        $(#[$doc:meta])*
        $problem:ident $({ $($field:ident: $type:ty),* })?
            => $effect:ident [$($trait:ident),*]
            $folder:ident $(:: $part:ident)* $(. $method:ident)?;
    )*})*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum Code { $(#[serde(rename = $name)] $code,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$code,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$code => $name,)* }
            }
        }

        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Problem { $($($(#[$doc])* $problem $({ $($field: $type),* })?,)*)* }

        impl Problem {
            pub fn code(&self) -> Code {
                match self { $($(Problem::$problem { .. } => Code::$code,)*)* }
            }

            pub fn effect(&self) -> Effect {
                match self { $($(Problem::$problem { .. } => Effect::$effect,)*)* }
            }

            /// The only system that has it, as the folder of its advice tells.
            pub(super) fn system(&self) -> Option<OsKind> {
                match self { $($(Problem::$problem { .. } => system_of!($folder),)*)* }
            }

            pub(super) fn traits(&self) -> &'static [Trait] {
                match self { $($(Problem::$problem { .. } => &[$(Trait::$trait),*],)*)* }
            }

            pub(super) fn advice(&self, case: &Case<'_>) -> Advice {
                match self {$($(
                    Problem::$problem $({ $($field),* })? => advice!(
                        $folder $(:: $part)* $(. $method)?, case $($(, $field)*)?
                    ),
                )*)*}
            }
        }
    };
}

pub(super) use {advice, catalogue, system_of};
