//! Every problem that wheelabi can name, under its code. Scripts rely on the spelling of codes.
//!
//! A row reads `Problem { fields } => Effect [traits] advice;`. Reports list codes in this order,
//! and diagnostics with equal problems become one finding. The advice is the path of a function,
//! or `system.method` where each system has its own words.

use super::advice::common::*;
use super::advice::{Advice, Case, InstalledFor, by_system, linux, macos, windows};
use super::table::{advice, catalogue, system_of};
use super::{BinaryKind, Effect, Reference, Shadow, Sighting, Trail, Trait, Unsearched};
use crate::binary::elf::Tls;
use crate::binary::macho::Flaw;
use crate::install::refusals::Part;
use crate::platform::{Cpython, InstructionSet, Libc, OsKind, Refuser, Release};
use crate::python::NewType;
use crate::python::resolve::Unbound;
use crate::system::linux::Lookup;

catalogue! {
    DamagedFile "damaged-file" {
        Damaged { cause: String } => Refused [Tag, Unusable] files::damaged;
        TooManyDependencies => Refused [Tag, Unusable] files::too_many_dependencies;
        FailsVerification { cause: String } => Refused [Unusable] packaging::fails_verification;
        OfOtherProject { cause: String } => Refused [] installing::of_other_project;
        ChangedSinceInstalled => Refused [Acceptable] environment::changed;
        LoggedBadCrc => Refused [] logged::bad_crc;
        LoaderAborted => Refused [] linux::loader_aborted;
    }
    InvalidWheel "invalid-wheel" {
        Invalid { by: Refuser, part: Part, cause: String } => Refused [] installing::invalid;
        Backslashes => Refused [] installing::backslashes;
        NoNameOnWindows => Refused [] installing::no_name_on_windows;
        LoggedInvalidWheel => Refused [] logged::invalid_wheel;
    }
    BrokenEnvironment "broken-environment" {
        MissingInterpreter { cause: String } => Risk [] environment::missing_interpreter;
        /// The environment lies on the machine that runs it, so no other place can supply it.
        NoInterpreter { cause: String } => Refused [] environment::missing_interpreter;
        Unreadable { cause: String } => Risk [] environment::unreadable;
        FileGone => Risk [] environment::file_gone;
        SourceGone { source: String } => Refused [Acceptable] environment::source_gone;
        DamagedRecord { cause: String } => Risk [] environment::damaged_record;
        /// The environment runs this Python, and the directory is another's.
        LeftBehind { python: Cpython } => Risk [] environment::left_behind;
        /// Its packages lie where only `own` looks for them.
        OtherPython { own: Cpython, python: Cpython } => Refused [] environment::other_python;
        TooDeepInZip => Refused [] environment::too_deep_in_zip;
        CannotOpen { reason: String } => Refused [] linux::cannot_open;
        CannotMap => Refused [] linux::cannot_map;
    }
    InvalidTag "invalid-tag" {
        NoSuchPlatform { oldest: Option<String> } => Refused [] packaging::no_such_platform;
        ImpossiblePythonTag { reason: &'static str } => Refused [] packaging::impossible_python;
        ImpossiblePlatformTag { reason: &'static str } => Refused [] packaging::impossible_platform;
        /// The wheel installs by another of its tags.
        UselessPlatformTag { reason: &'static str }
            => Risk [Upload] packaging::impossible_platform;
        RefusedByPypi { reason: &'static str } => Risk [Upload] packaging::refused_by_pypi;
        PlainLinuxTag => Risk [Upload] linux::plain_linux_tag;
        LoggedUnsupportedWheel => Refused [] logged::unsupported_wheel;
    }
    WrongArchitecture "wrong-architecture" {
        OtherArchitecture { arch: String } => Refused [Tag, Unusable] system.other_architecture;
        OtherSystem { system: &'static str } => Refused [Tag, Unusable] files::other_system;
        AllForOtherArchitecture { how: Box<InstalledFor> } => Refused [] environment::installed_for_other;
        MissingSlice { wanted: String } => Refused [Unusable] packaging::missing_slice;
        /// `user` lacks the symbols of this library, which the linker left out for its `arch`.
        PassedOver { arch: String, user: String } => Refused [Unusable] macos::passed_over;
        LoggedBadImage => Refused [] windows::logged_bad_image;
    }
    WrongLibc "wrong-libc" {
        OtherLibc { libc: Libc } => Refused [Tag, Unusable] linux::other_libc;
        AllForOtherLibc { how: Box<InstalledFor> } => Refused [] environment::installed_for_other;
    }
    FloatAbi "float-abi" {
        SoftFloat => Refused [Tag, Unusable] linux::soft_float;
    }
    BinaryInPureWheel "binary-in-pure-wheel" {
        InPureWheel { kind: BinaryKind } => BreaksPolicy [Acceptable] packaging::in_pure_wheel;
    }
    ExtensionSuffix "extension-suffix" {
        /// `expected` is the suffix that the first of those Pythons looks for.
        Suffix { not_found_by: Vec<String>, expected: String } => Refused [] python::suffix;
        AllForOtherPython { how: Box<InstalledFor> } => Refused [] environment::installed_for_other;
    }
    MissingInitHook "missing-init-hook" {
        MissingHook { has_other: bool } => Refused [] python::missing_hook;
        HookOfOtherPython { python: Cpython, hook: &'static str }
            => Refused [] python::hook_of_other_python;
    }
    EmptyWheel "empty-wheel" {
        EmptyWheel => Refused [Acceptable] modules::empty_wheel;
        Metapackage => Risk [] modules::metapackage;
        OnlyData => Risk [] modules::only_data;
    }
    MissingModule "missing-module" {
        MissingModule { trail: Box<Trail> } => Refused [Acceptable] modules::missing;
        MissingInOther { supplier: String, trail: Box<Trail> }
            => Refused [Acceptable] modules::missing_in_other;
        ModuleGone { owner: String, trail: Box<Trail> } => Refused [Acceptable] modules::gone;
        /// `absent` are the requirements of the importing package that are not installed.
        ModuleNotInstalled { absent: Vec<String>, trail: Box<Trail> }
            => Refused [Acceptable] modules::not_installed;
        AboveTop { trail: Box<Trail> } => Refused [Acceptable] modules::above_top;
        NoExtension { trail: Box<Trail> } => Refused [] modules::no_extension;
        NoStandardModule { change: String, trail: Box<Trail> }
            => Refused [Acceptable] modules::not_standard;
        ModuleOfOtherSystem { trail: Box<Trail> } => Refused [Acceptable] modules::other_system;
        LoggedNoPackage => Refused [] logged::no_package;
        LoggedNoSubmodule => Refused [] logged::no_submodule;
        LoggedNoParent => Refused [] logged::no_parent;
        LoggedIncompletePython => Refused [] logged::incomplete_python;
    }
    MissingName "missing-name" {
        /// `supplier` is the module's package, if another one imports from it.
        MissingName { module: String, supplier: Option<String>, cause: Unbound, trail: Box<Trail> }
            => Refused [Acceptable] modules::missing_name;
        NoStandardName { change: String, trail: Box<Trail> }
            => Refused [Acceptable] modules::not_standard;
        /// `is_unfinished`: the module was still being imported.
        LoggedNoName { is_unfinished: bool } => Refused [] logged::no_name;
    }
    MissingData "missing-data" {
        MissingData { trail: Box<Trail> } => Refused [Acceptable] needs::missing_data;
        MissingMetadata { trail: Box<Trail> } => Refused [Acceptable] needs::missing_metadata;
    }
    SyntaxError "syntax-error" {
        TypeTooNew { form: NewType, trail: Box<Trail> } => Refused [Acceptable] needs::type_too_new;
        SyntaxError { reason: String, trail: Box<Trail> }
            => Refused [Acceptable] modules::syntax_error;
    }
    Raises "raises-on-import" {
        Raises { trail: Box<Trail> } => Refused [Acceptable] needs::raises;
    }
    UndeclaredRequirement "undeclared-requirement" {
        UndeclaredRequirement { extra_only: Option<String>, trail: Box<Trail> }
            => Refused [Acceptable] modules::undeclared;
    }
    UnmetRequirement "unmet-requirement" {
        RequirementAbsent => Refused [Acceptable] environment::requirement_absent;
        /// An import fails for want of one of these.
        ImportedRequirementAbsent { absent: Vec<String>, trail: Box<Trail> }
            => Refused [Acceptable] modules::not_installed;
        RequirementOutOfRange { range: String, installed: String }
            => Refused [Acceptable] environment::requirement_out_of_range;
    }
    FileConflict "file-conflict" {
        FilesDifferByCase => Refused [Acceptable] installing::files_differ_by_case;
        ModulesDifferByCase => Risk [Acceptable] installing::modules_differ_by_case;
        /// `owners` are the two packages that list the files.
        SharedFile { owners: [String; 2] } => Risk [] environment::shared_file;
        SharedEqualFile { owners: [String; 2] } => Information [] environment::shared_equal_file;
        HiddenByPythonPath { directory: String } => Risk [] environment::hidden_by_python_path;
        /// An import fails for it.
        HiddenModuleFails { trail: Box<Trail> } => Refused [Acceptable] modules::hidden;
        HiddenModule { trail: Box<Trail> } => Risk [] modules::hidden;
    }
    FlattenedSymlink "flattened-symlink" {
        FlattenedSymlink => Refused [Tag] files::flattened_symlink;
    }
    UnloadableFile "unloadable-file" {
        OtherOsAbi => Refused [Tag] linux::other_os_abi;
        NotElf => Refused [Tag] system.not_a_library;
        IsExecutable => Refused [Tag] system.is_executable;
        NoOpen => Refused [Tag] linux::no_open;
        NotRelocated => Refused [] linux::not_relocated;
        NotADll => Refused [] windows::not_a_dll;
        LoggedDllInitialization => Refused [] windows::logged_initialization;
        LoggedDllFailure => Refused [] windows::logged_failure;
        /// A Mach-O file names one library or run path twice.
        RepeatedCommand => Refused [] macos::repeated_command;
        /// `since` is the first macOS that refuses the file, which a log does not tell.
        InvalidHeader { flaw: Flaw, since: Option<Release> } => Refused [] macos::invalid_header;
    }
    Signature "code-signature" {
        Unsigned => Refused [] macos::unsigned;
        BrokenSignature => Refused [] macos::broken_signature;
        LoggedRefusedSignature => Refused [] macos::refused_signature;
    }
    MissingLibrary "missing-library" {
        MissingLibrary => Refused [Tag, Acceptable] system.missing_library;
        /// The policy allows it, and a named image lacks it.
        AllowedButAbsent => Refused [Acceptable] linux::allowed_but_absent;
        NotInSlimImages => Risk [Acceptable] linux::not_in_slim_images;
        /// `installed` is the release of the requirement that is there, and does not meet it.
        InRequirement { name: String, range: String, installed: Option<String> }
            => Refused [Acceptable] libraries::in_requirement;
        Libpython => Refused [Tag] system.python_library;
        /// `entry` is the search path entry that would reach the package's own copy.
        Unreachable { entry: String } => Refused [Tag] system.unreachable;
        /// It was opened by its path.
        MissingFile { libc: Libc } => Refused [] linux::missing_file;
        MissingBundledCopy => Refused [] linux::missing_bundled_copy;
        /// `place` is the file and line of the Python code that looks for it.
        /// It has a `lookup` if that code asks `find_library` on Linux.
        OpenedLibraryMissing { place: String, lookup: Option<Lookup> }
            => Refused [Acceptable] imports::library_missing;
        OpenedFileMissing { place: String } => Refused [Acceptable] imports::file_missing;
        AddedDirectoryMissing { place: String } => Refused [Acceptable] imports::directory_missing;
        OpensSystemLibrary { place: String } => Information [Acceptable] imports::system_library;
        NeedsRedistributable => Risk [Acceptable] windows::redistributable;
        /// It crashes where that is an old one.
        NeedsNewRedistributable => Risk [Acceptable] windows::new_redistributable;
        NeedsVisualStudio => Refused [Acceptable] windows::visual_studio;
        NeedsGnuRuntime => Refused [Acceptable] windows::gnu_runtime;
        UnknownApiSet => Refused [Acceptable] windows::unknown_api_set;
        /// `pythons` are the admitted ones that lack the DLL.
        OtherPythonDll { pythons: Vec<Cpython> } => Refused [] windows::other_python_dll;
        DebugPythonDll => Refused [] windows::debug_python_dll;
        /// Native code may still add the directory, which no check of Python's shows.
        DllOutOfReach => Risk [Acceptable] windows::out_of_reach;
        DllNotSearched { cause: Unsearched } => Refused [Acceptable] windows::not_searched;
        DelayedDllMissing => Information [Acceptable] windows::delayed;
        LoggedOlderLibrary => Refused [] macos::logged_older_library;
        LoggedDllNotFound => Refused [] windows::logged_not_found;
    }
    MissingVersion "missing-version" {
        /// The system's library is too old.
        OldVersion => Refused [System, Tag] linux::old_version;
        /// A library of this or another package lacks the version.
        VersionNotIn { provider: String } => Refused [System, Tag] linux::version_not_in;
        VersionShadowed { shadow: Shadow } => Refused [System, Tag] libraries::shadowed;
        /// A version is needed from a library that nothing loads.
        VersionOfUnlinked => Refused [System, Tag] linux::version_of_unlinked;
    }
    UndefinedSymbol "undefined-symbol" {
        /// `ceiling` is the newest version or release that the system has, where that is known.
        TooNew { cxx: bool, reference: Reference, ceiling: Option<String> }
            => Refused [System, Tag] linux::too_new;
        /// A log does not tell which of the two it is.
        TooNewOrNotLinked { library: String } => Refused [] linux::too_new_or_not_linked;
        NewerThanMacos => Refused [] macos::newer_than_macos;
        /// `asked` is the library that its version names, and `library` the one that has it.
        AskedOfOtherLibrary { asked: String, library: String } => Risk [] linux::asked_of_other_library;
        /// Newer glibc hides it from references without a version.
        Withdrawn => Refused [System, Tag] linux::withdrawn;
        NotLinked { library: String } => Refused [System, Tag] system.not_linked;
        /// Another file of the package or of a requirement exports it.
        OutOfScope { exporter: String } => Refused [System, Tag] system.out_of_scope;
        GlibcOnly => Refused [System, Tag] linux::glibc_only;
        OtherCxxAbi { provider: String, wants_cxx11: bool }
            => Refused [System, Tag] linux::other_cxx_abi;
        OtherSignature { provider: String } => Refused [System, Tag] symbols::other_signature;
        NotIn { provider: String } => Refused [System, Tag] symbols::not_in;
        /// The other packages that the file links, none of which has related names.
        NotInDependencies { packages: Vec<String> }
            => Refused [System, Tag] symbols::not_in_dependencies;
        SymbolShadowed { shadow: Shadow } => Refused [System, Tag] libraries::shadowed;
        OtherCopyLoaded { library: String } => Refused [] linux::other_copy_loaded;
        /// A library that a repair tool bundled has related names, but not this one.
        OldBundledCopy { provider: String } => Refused [System, Tag] symbols::old_bundled_copy;
        NoProvider => Refused [System, Tag] system.no_provider;
        NotFoundByName => Refused [] symbols::not_found_by_name;
        NameCutShort => Refused [] symbols::name_cut_short;
        NotInPython { pythons: Vec<Cpython> } => Refused [System, Tag] python::not_in_python;
        ExtraUnderscore => Refused [System, Tag] windows::extra_underscore;
        NotInPypy { for_cpython: bool } => Refused [] contents::not_in_pypy;
        InSomePatchReleases => Risk [System] python::in_some_patch_releases;
        /// A private name that no known CPython of the admitted versions exports.
        UnknownPrivate => Risk [System] python::unknown_private;
        LoadedOutsidePython => Refused [] python::loaded_outside_python;
        LoggedNoProcedure => Refused [] windows::logged_no_procedure;
    }
    LibraryConflict "library-conflict" {
        /// Two copies under one soname; the import order decides which is used.
        Conflict { soname: String, own: String, rival: String, other: Option<String>, is_mutual: bool }
            => Risk [] libraries::conflict;
        SecondPython => Refused [] macos::second_python;
        OldCxxRuntime { copy: String, version: Release, is_own: bool }
            => Risk [Acceptable] windows::old_cxx_runtime;
        ShipsOldCxxRuntime { version: Release } => Risk [Acceptable] windows::ships_old_cxx_runtime;
    }
    ForbiddenSymbol "forbidden-symbol" {
        Forbidden => BreaksPolicy [Tag, Acceptable] linux::forbidden;
        GlibcPrivate => BreaksPolicy [Tag, Acceptable] linux::glibc_private;
        Fpectl => BreaksPolicy [Tag, Acceptable] python::fpectl;
    }
    Abi3Violation "abi3-violation" {
        StableSinceLater { promised: Release } => BreaksPolicy [] python::stable_since_later;
        NotStable { lacking: Vec<Cpython> } => Refused [Tag] python::not_stable;
        ExportedButNotStable => Risk [] python::exported_but_not_stable;
    }
    UnicodeAbi "unicode-abi" {
        Unicode { narrow: bool } => Refused [] python::unicode;
    }
    ExecutableStack "executable-stack" {
        ExecutableStack { unmarked: bool } => Refused [System] linux::executable_stack;
    }
    PageAlignment "page-alignment" {
        /// `page` is the smallest size that fails.
        SmallPages { page: u64 } => Refused [System, Acceptable] linux::small_pages;
        ShiftedSegment { page: u64 } => Refused [System] linux::shifted_segment;
        SegmentAlignment => Refused [System] linux::segment_alignment;
        /// A log does not tell which of the above it is.
        Misaligned => Refused [] linux::misaligned;
    }
    StaticTls "static-tls" {
        StaticTlsRefused => Refused [] linux::static_tls_refused;
        StaticTlsTooLarge { tls: Tls } => Refused [] linux::static_tls_too_large;
        StaticTlsLarge { tls: Tls } => Risk [] linux::static_tls_shared;
        StaticTlsSmall { tls: Tls } => Information [] linux::static_tls_shared;
        StaticTlsUsedUp => Refused [] linux::static_tls_used_up;
    }
    UnsupportedRelocation "unsupported-relocation" {
        RelrUnsupported { libc: Libc } => Refused [System, Tag] linux::relr_unsupported;
        RelrUnmarked => Refused [System, Tag] linux::relr_unmarked;
        Irelative => Refused [System, Tag] linux::irelative;
        UnknownRelocation { libc: Libc } => Refused [] linux::unknown_relocation;
        TextRelocations => Refused [] linux::text_relocations;
    }
    IsaLevel "isa-level" {
        IsaLevel { level: Option<u8> } => Refused [Tag, Acceptable] linux::isa_level;
    }
    NumpyAbi "numpy-abi" {
        BuiltForNumpy1 { installed: String } => Refused [Acceptable] contents::built_for_numpy_1;
        AdmitsNumpy2 => Refused [Acceptable] contents::admits_numpy_2;
        AdmitsOldNumpy { needs: Release, oldest: Release } => Risk [] contents::admits_old_numpy;
        NumpyTooOld { needs: Release, installed: String }
            => Refused [Acceptable] contents::numpy_too_old;
        LoggedOldNumpy => Refused [] logged::old_numpy;
        LoggedOtherNumpy => Refused [] logged::other_numpy;
    }
    CpuInstructions "cpu-instructions" {
        Instructions { set: InstructionSet, sightings: Vec<Sighting> }
            => Refused [Acceptable] contents::instructions;
        LoggedIllegalInstruction => Refused [] logged::illegal_instruction;
        /// The release before did without them.
        InstructionsGained => BreaksPolicy [] release::instructions_gained;
    }
    AllocatorPageSize "allocator-page-size" {
        /// `page` is the largest size that works.
        AllocatorPageSize { page: u64 } => Refused [Acceptable] contents::allocator_page_size;
        LoggedPageSize => Refused [] logged::page_size;
    }
    LeakedRuntime "leaked-runtime" {
        LeakedRuntime => Risk [Acceptable] linux::leaked_runtime;
        LoggedBadCast => Refused [] logged::bad_cast;
    }
    BundledFips "bundled-fips" {
        BundledFips => Risk [Acceptable] contents::bundled_fips;
        LoggedFipsFailure => Refused [] logged::fips_failure;
    }
    NotExecutable "not-executable" {
        NotExecutable => Risk [Acceptable] contents::not_executable;
        LoggedNotExecutable => Refused [] logged::not_executable;
    }
    FastMath "fast-math" {
        FlushesSubnormals => Risk [Acceptable] contents::flushes_subnormals;
    }
    ProgramInterpreter "program-interpreter" {
        Interpreter { wanted: String, present: String } => Refused [Tag] linux::interpreter;
        LoggedNoProgram => Refused [] logged::no_program;
    }
    MacosVersion "macos-version" {
        MacosVersion { needs: Release, promised: Release, arch: String }
            => BreaksPolicy [] macos::macos_version;
        ChainedFixups => Refused [] macos::chained_fixups;
        LoggedNewerMacos => Refused [] macos::logged_newer_macos;
    }
    MinimumRelease "minimum-release" {
        /// `setting` is the variable that makes a build keep the tag's promise.
        NeedsLater { needs: String, setting: String } => BreaksPolicy [] packaging::needs_later;
    }
    BinaryInPurelib "binary-in-purelib" {
        UnderPurelib => Risk [Acceptable] packaging::under_purelib;
        RootIsPurelib => Information [Acceptable] packaging::root_is_purelib;
    }
    NothingNative "no-native-code" {
        NoNativeCode => Risk [Acceptable] packaging::no_native_code;
    }
    TagMismatch "tag-mismatch" {
        /// Loadable by name on a free-threaded build, but compiled for the other.
        BuiltForGil => Risk [] python::built_for_gil;
        ExtensionInNoneWheel => Risk [] contents::extension_in_none_wheel;
        TagsDiffer { declared: Option<String> } => Risk [] packaging::tags_differ;
        Renamed { proper: String } => Refused [] packaging::renamed;
        NotForPython { python: Cpython } => Refused [] environment::not_for_python;
        NotInstallable => Information [] packaging::not_installable;
    }
    ReleaseMismatch "release-mismatch" {
        /// `sibling` is the tags of a wheel that has it.
        LacksExtension { sibling: String } => Risk [] release::lacks_extension;
        LacksModule { sibling: String } => Risk [] release::lacks_module;
        LacksRequirement { sibling: String } => Risk [] release::lacks_requirement;
        EarlierVersion { latest: String } => Risk [] release::earlier_version;
        ExcludesItsPython { constraint: String } => Risk [] release::excludes_its_python;
    }
    UnsafeSearchPath "unsafe-search-path" {
        RelativeSearchPath => Risk [Acceptable] linux::relative_search_path;
        AbsoluteSearchPath => Information [Acceptable] linux::absolute_search_path;
        SearchPathToken => Risk [Acceptable] linux::search_path_token;
    }
    LoaderVariable "loader-variable" {
        /// The answer differs without these variables, given by name and value.
        Variable { settings: Vec<(&'static str, String)>, helps: bool }
            => Risk [] linux::variable;
        NotPreloaded => Risk [] linux::not_preloaded;
    }
    NothingToInstall "nothing-to-install" {
        NothingToInstall => Refused [] coverage::nothing_to_install;
    }
    SourceOnly "source-only" {
        SourceOnly => Risk [] coverage::source_only;
    }
    UnsupportedEnvironment "unsupported-environment" {
        LockRequiresPython { constraint: String } => Refused [] coverage::lock_requires_python;
        LockIsOnlyFor { marker: String } => Refused [] coverage::lock_is_only_for;
    }
    UnreadableWheel "unreadable-wheel" {
        UnreadableWheel { path: String, cause: String } => Refused [] coverage::unreadable_wheel;
    }
    FloorRaised "floor-raised" {
        FloorRaised => BreaksPolicy [] release::floor_raised;
    }
    DistributionsLost "distributions-lost" {
        DistributionsLost => BreaksPolicy [] release::distributions_lost;
    }
    PlatformLost "platform-lost" {
        PlatformLost => BreaksPolicy [] release::platform_lost;
    }
    PythonLost "python-lost" {
        PythonLost => BreaksPolicy [] release::python_lost;
    }
    RemovedExtension "removed-extension" {
        RemovedExtension => BreaksPolicy [] release::removed_extension;
    }
    RemovedModule "removed-module" {
        RemovedModule => BreaksPolicy [] release::removed_module;
    }
    ExportsRemoved "exports-removed" {
        ExportsRemoved => BreaksPolicy [] release::exports_removed;
    }
    ErrorsGained "errors-gained" {
        ErrorsGained => BreaksPolicy [] release::errors_gained;
    }
    Unverified "unverified" {
        /// A library that was not seen could define it.
        UncheckedSymbol => Information [] unverified::unchecked_symbol;
        ApproximateLibrary => Information [] unverified::approximate_library;
        UnknownPython { name: String } => Information [] unverified::unknown_python;
        InterpreterElsewhere => Information [] unverified::interpreter_elsewhere;
        HeadersOnly { system: &'static str } => Information [] unverified::headers_only;
        BeforeDatabase { oldest: String } => Information [] packaging::before_database;
        UnknownPlatform => Risk [] unverified::unknown_platform;
        BeyondDatabase { newest: String } => Risk [] unverified::beyond_database;
        /// The host cannot run this input, so the newest known system stood in.
        HostCannotRun => Risk [] unverified::host_cannot_run;
        MachineRemark { remark: String } => Information [] unverified::machine_remark;
        AbsentEntries { variable: &'static str, entries: Vec<String> }
            => Information [] unverified::absent_entries;
        /// A configured target or floor that is not for this wheel.
        NotCheckedOn { system: String } => Information [] release::not_checked_on;
        /// The system of an environment for macOS or Windows is known only by its description.
        SystemNotRead { system: &'static str } => Information [] unverified::system_not_read;
        LeftToRequirements => Information [] needs::left_to_requirements;
        ReadInPart => Information [] installing::read_in_part;
        SourceUnreadable => Information [] imports::source_unreadable;
        SourceUnparsed => Information [] imports::source_unparsed;
        SourceOverLimit => Information [] imports::source_over_limit;
        NoFilesInLock => Risk [] coverage::no_files_in_lock;
        DllInOtherDirectory => Information [] windows::in_other_directory;
    }
    UnusedIgnore "unused-ignore" {
        UnusedIgnore => Risk [] packaging::unused_ignore;
        /// The run had wheels of one platform only, so others may need it.
        UnusedInPartialRun => Information [] packaging::unused_in_partial_run;
    }
}
