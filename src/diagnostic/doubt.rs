//! Reasons to think that a fault will not show, each with the evidence that a report prints.

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Doubt {
    /// The user named the library with `--exclude`.
    Excluded,
    /// The library comes with a device's driver.
    Driver,
    /// A named image has the library, of which only the name is known.
    InImage,
    /// A package that is not at hand probably ships the library.
    Supplied {
        by: String,
    },
    /// A requirement that is not at hand may define the symbols: this one, or else any.
    FromRequirement(Option<String>),
    /// It was checked against this package's copy, which something else must load first.
    InOtherPackage {
        package: String,
        required: bool,
    },
    /// A system library beyond those that every installation of the target has.
    NotAlwaysInstalled,
    /// A runtime that whoever links the library is expected to choose.
    LeftToProgram,
    LoadedFirst(Preloader),
    /// Most of the package's extensions load without the library.
    OptionalBackEnd,
    /// The package imports the extension only where it catches a failure.
    Guarded,
    /// These could define any symbol. Every such symbol has a copy, so the list is cut short.
    UnseenLibraries {
        names: String,
    },
    /// A program fails only when it calls the function.
    LazyBinding,
    WeakReference,
    /// A `.py` file of the module's name is imported in its place.
    PureFallback,
    /// The file may be a library for ctypes that is only named like a module.
    MaybeNoModule,
    /// The file replaces `malloc`, so it is probably meant for `LD_PRELOAD`.
    Allocator,
    /// Only a part of the file is at fault.
    MayNotRun,
    /// No import is seen to load the file.
    MaybeUnused,
    /// Only the first Alpines that `musllinux_1_2` admits lack it, up to the one of this title.
    EndedAlpines {
        last: &'static str,
    },
    OnlySome(Systems),
    OnMacos(MacosDoubt),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MacosDoubt {
    /// A run path leads into Homebrew or MacPorts.
    PackageManager,
    /// The release that added a symbol was not measured on macOS.
    Dates,
    /// The same, for a function that a program binds only when it first calls it.
    LateCall,
    /// Only some releases of dyld refuse it.
    SomeReleases,
    /// Python's framework builds load CoreFoundation, and much of the system with it.
    FrameworkPython,
    /// A flat import may be found in a system framework,
    Frameworks,
    /// or in whatever opens a plugin.
    Host,
}

/// What may have loaded a library before it is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Preloader {
    Extension,
    PythonCode,
    /// An extension that is imported earlier, by what its own code does.
    NativeCode,
    /// Whatever opens a plugin.
    Host,
    /// A program other than Python, which exports symbols to its plugins.
    Program,
}

/// The part of what a target admits on which a fault shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Systems {
    Kernels,
    Processors,
    /// As `Processors`, where no loader plays a part.
    UnknownProcessors,
    /// musl maps a misaligned file unchecked, which only sometimes ends in a crash.
    MemoryLayouts,
    EarlyMusl,
    EarlyMacos,
    Pythons,
    Windows,
}

impl Doubt {
    /// Whether the answer lies in something that was not seen. The code is then `unverified`.
    pub fn is_out_of_sight(&self) -> bool {
        matches!(
            self,
            Doubt::Excluded
                | Doubt::Driver
                | Doubt::InImage
                | Doubt::Supplied { .. }
                | Doubt::InOtherPackage { .. }
                | Doubt::NotAlwaysInstalled
                | Doubt::LeftToProgram
        )
    }
}
