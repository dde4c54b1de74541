//! Every cause that a rule can name. Diagnostics with equal problems become one finding.

use super::Code;
use crate::loader::Misfit;
use crate::platform::{Cpython, Libc, Release};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Problem {
    Library(LibraryProblem),
    Symbol(SymbolProblem),
    File(FileProblem),
    Python(PythonProblem),
    Packaging(PackagingProblem),
    Unverified(Unverified),
}

/// Who needs a library, which decides how much its absence matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Need {
    /// An extension or an installed script.
    Essential,
    /// An extension whose siblings load without it.
    OptionalBackEnd,
    /// A library or program that Python may never open.
    Standalone,
}

/// Another copy of a library that has what the loaded one lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shadow {
    pub loaded: String,
    pub hidden: String,
    pub through_variable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LibraryProblem {
    Missing(Need),
    Libpython,
    /// `entry` is the search path entry that would reach the package's own copy.
    Unreachable {
        entry: String,
        preloaded: bool,
    },
    /// The system's library is too old.
    OldVersion,
    /// A library of this or another package lacks the version.
    VersionNotIn {
        provider: String,
    },
    Shadowed(Shadow),
    /// A version is needed from a library that nothing loads.
    VersionOfUnlinked,
    /// Two copies under one soname; the import order decides which is used.
    Conflict {
        soname: String,
        own: String,
        rival: String,
    },
    /// The answer differs without `LD_LIBRARY_PATH` and `LD_PRELOAD`.
    Variable {
        /// Names and values; both where it takes clearing both.
        settings: Vec<(&'static str, String)>,
        mends: bool,
    },
}

/// What a reference to a system symbol tells of how it came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reference {
    Versioned,
    /// The linker did not find it either.
    Unversioned,
    /// musl has no versions, so their absence tells nothing.
    ToMusl,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SymbolProblem {
    /// `ceiling` is the newest that the system has. `unless` names libraries that were not seen.
    TooNew {
        cxx: bool,
        reference: Reference,
        ceiling: String,
        unless: Vec<String>,
    },
    /// Newer glibc hides it from references without a version.
    Withdrawn,
    NotLinked {
        library: String,
    },
    /// Another file of the package or of a requirement exports it.
    OutOfScope {
        exporter: String,
        preloaded: bool,
    },
    GlibcOnly,
    OtherCxxAbi {
        provider: String,
        wants_cxx11: bool,
    },
    OtherSignature {
        provider: String,
    },
    NotIn {
        provider: String,
    },
    /// The other packages that the file links, none of which has related names.
    NotInNeighbours(Vec<String>),
    Shadowed(Shadow),
    /// A library that a repair tool bundled has related names, but not this one.
    OldBundledCopy {
        provider: String,
    },
    /// `lazy`: an executable fails only on calling it.
    NoProvider {
        lazy: bool,
    },
    Forbidden,
    GlibcPrivate,
    Fpectl,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FileProblem {
    Damaged(String),
    TooManyDependencies,
    Misfit {
        misfit: Misfit,
        stray: bool,
    },
    /// Mach-O or PE where ELF is promised, or the reverse.
    Format {
        format: &'static str,
        stray: bool,
    },
    FlattenedSymlink,
    NotElf,
    IsExecutable,
    NoOpen,
    ExecutableStack {
        unmarked: bool,
    },
    PageAlignment {
        page: u64,
        damaged: bool,
    },
    SegmentAlignment,
    StaticTlsOnMusl,
    StaticTlsOfAllocator,
    StaticTls {
        size: u64,
        align: u64,
        fails_alone: bool,
    },
    RelrUnsupported(Libc),
    RelrUnmarked,
    Irelative,
    IsaLevel(u8),
    Interpreter {
        wanted: String,
        present: String,
    },
    RelativeSearchPath,
    AbsoluteSearchPath,
    SearchPathToken,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PythonProblem {
    /// `expected` is the suffix that the first of those builds looks for.
    Suffix {
        not_found_by: Vec<String>,
        expected: String,
        has_fallback: bool,
    },
    /// Loadable by name on a free-threaded build, but compiled for the other.
    BuiltForGil,
    MissingHook {
        has_other: bool,
    },
    Lacks(Vec<Cpython>),
    OnlySomeReleases,
    /// A private name that no known CPython of the admitted versions exports.
    UnknownPrivate,
    StableSinceLater(Release),
    NotStable {
        lacking: Vec<Cpython>,
    },
    Unicode {
        narrow: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BinaryKind {
    Extension,
    Library,
    Executable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PackagingProblem {
    BinaryInPureWheel(BinaryKind),
    UnderPurelib,
    RootIsPurelib,
    NoSuchPlatform {
        oldest: Option<String>,
    },
    ImpossiblePythonTag(&'static str),
    PlainLinuxTag,
    TagsDiffer {
        declared: Option<String>,
    },
    Renamed {
        proper: String,
    },
    NotInstallable,
    MacosVersion {
        needs: Release,
        promised: Release,
        arch: String,
    },
    MissingSlice {
        wanted: String,
    },
    Mismatch(String),
    MissingInterpreter(String),
    Unreadable(String),
    DamagedRecord(String),
    /// The environment runs this Python, and the directory is another's.
    LeftBehind(Cpython),
    UnusedIgnore,
}

/// What was not checked, and why.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unverified {
    Excluded,
    Driver,
    /// Some other package probably ships it.
    Supplied {
        by: String,
    },
    /// Checked against this copy, which something else must load first.
    LoadedEarlier {
        from: String,
        required: bool,
    },
    /// A system library beyond those that every installation of the target has.
    MaybeInstalled,
    Symbols,
    /// A runtime that whoever links the library is expected to choose.
    LeftToProgram,
    ApproximateLibrary,
    UnknownPython(String),
    InterpreterElsewhere,
    ForeignSymbols(&'static str),
    UnknownPlatform,
    BeyondDatabase {
        newest: String,
    },
    /// The host cannot run this input, so the newest known system stood in.
    ForeignHost,
    Machine(String),
    /// A variable's name and those of its entries that the target does not have.
    AbsentEntries(&'static str, Vec<String>),
}

impl Problem {
    pub fn code(&self) -> Code {
        use FileProblem as F;
        use LibraryProblem as L;
        use PackagingProblem as W;
        use PythonProblem as P;
        use SymbolProblem as S;
        match self {
            Problem::Library(problem) => match problem {
                L::Missing(_) | L::Libpython | L::Unreachable { .. } => Code::MissingLibrary,
                L::OldVersion | L::VersionNotIn { .. } | L::Shadowed(_) | L::VersionOfUnlinked => {
                    Code::MissingVersion
                }
                L::Conflict { .. } => Code::LibraryConflict,
                L::Variable { .. } => Code::LoaderVariable,
            },
            Problem::Symbol(S::Forbidden | S::GlibcPrivate | S::Fpectl) => Code::ForbiddenSymbol,
            Problem::Symbol(_) => Code::UndefinedSymbol,
            Problem::File(problem) => match problem {
                F::Damaged(_) | F::TooManyDependencies => Code::DamagedFile,
                F::Misfit { misfit: Misfit::Arch(_), .. } | F::Format { .. } => {
                    Code::WrongArchitecture
                }
                F::Misfit { misfit: Misfit::SoftFloat, .. } => Code::FloatAbi,
                F::Misfit { misfit: Misfit::Libc(_), .. } => Code::WrongLibc,
                F::Misfit { misfit: Misfit::OsAbi, .. }
                | F::NotElf
                | F::IsExecutable
                | F::NoOpen => Code::UnloadableFile,
                F::FlattenedSymlink => Code::FlattenedSymlink,
                F::ExecutableStack { .. } => Code::ExecutableStack,
                F::PageAlignment { .. } | F::SegmentAlignment => Code::PageAlignment,
                F::StaticTlsOnMusl | F::StaticTlsOfAllocator | F::StaticTls { .. } => {
                    Code::StaticTls
                }
                F::RelrUnsupported(_) | F::RelrUnmarked | F::Irelative => {
                    Code::UnsupportedRelocation
                }
                F::IsaLevel(_) => Code::IsaLevel,
                F::Interpreter { .. } => Code::ProgramInterpreter,
                F::RelativeSearchPath | F::AbsoluteSearchPath | F::SearchPathToken => {
                    Code::UnsafeSearchPath
                }
            },
            Problem::Python(problem) => match problem {
                P::Suffix { .. } => Code::ExtensionSuffix,
                P::BuiltForGil => Code::TagMismatch,
                P::MissingHook { .. } => Code::MissingInitHook,
                P::Lacks(_) | P::OnlySomeReleases | P::UnknownPrivate => Code::UndefinedSymbol,
                P::StableSinceLater(_) | P::NotStable { .. } => Code::Abi3Violation,
                P::Unicode { .. } => Code::UnicodeAbi,
            },
            Problem::Packaging(problem) => match problem {
                W::BinaryInPureWheel(_) => Code::BinaryInPureWheel,
                W::UnderPurelib | W::RootIsPurelib => Code::BinaryInPurelib,
                W::NoSuchPlatform { .. } | W::ImpossiblePythonTag(_) | W::PlainLinuxTag => {
                    Code::InvalidTag
                }
                W::TagsDiffer { .. } | W::Renamed { .. } | W::NotInstallable => Code::TagMismatch,
                W::MacosVersion { .. } => Code::MacosVersion,
                W::MissingSlice { .. } => Code::WrongArchitecture,
                W::Mismatch(_) => Code::DamagedFile,
                W::MissingInterpreter(_)
                | W::Unreadable(_)
                | W::DamagedRecord(_)
                | W::LeftBehind(_) => Code::BrokenEnvironment,
                W::UnusedIgnore => Code::UnusedIgnore,
            },
            Problem::Unverified(_) => Code::Unverified,
        }
    }
}

macro_rules! families {
    ($($variant:ident($family:ty),)*) => {
        $(impl From<$family> for Problem {
            fn from(problem: $family) -> Problem {
                Problem::$variant(problem)
            }
        })*
    };
}

families! {
    Library(LibraryProblem),
    Symbol(SymbolProblem),
    File(FileProblem),
    Python(PythonProblem),
    Packaging(PackagingProblem),
    Unverified(Unverified),
}
