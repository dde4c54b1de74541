//! DLLs, Microsoft's runtime, and the errors that Windows reports.

use super::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES, REINSTALL};
use crate::diagnostic::Subject;
use crate::platform::{Cpython, Platform, Release};
use crate::system::windows::PythonDll;
use crate::text::is_dll_name;
use crate::text::runs;

const INSTALL_REDISTRIBUTABLE: &str = "install Microsoft's Visual C++ redistributable";
const BUNDLE: &str = "bundle it with `delvewheel repair`";
const CHECK: &str = "run `wheelabi check` on the wheel";
const VENV: &str = "run `wheelabi venv` on the environment";

impl Case<'_> {
    /// The subjects tell even where no target is named.
    pub(super) fn is_windows(&self) -> bool {
        let names_dll = |subject: &Subject| match subject {
            Subject::Symbol(symbol) => symbol.library.as_deref().is_some_and(is_dll_name),
            other => is_dll_name(other.name()),
        };
        self.subjects.iter().any(names_dll)
            || self.floor().is_some_and(|tag| matches!(tag.platform, Platform::Windows { .. }))
    }
}

fn are(case: &Case<'_>) -> String {
    case.subjects_are("DLL")
}

fn if_used(advice: Advice, case: &Case<'_>) -> Advice {
    advice.note_if(
        case.is_unexposed,
        "only plugins, standalone libraries or programs are affected, if they are used",
    )
}

pub fn redistributable(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed from the Visual C++ redistributable", are(case)))
        .note("most machines have it, but neither Windows nor Python installs it")
        .fix(
            case,
            format!("{BUNDLE}, or link the C++ runtime statically"),
            format!("{INSTALL_REDISTRIBUTABLE} wherever this runs"),
        )
}

pub fn visual_studio(case: &Case<'_>) -> Advice {
    let advice = Advice::new(format!("{} installed only with Visual Studio", are(case)))
        .note("Microsoft lets no one pass on its debug runtime or its LLVM OpenMP runtime")
        .fix(
            case,
            "build all code in the Release configuration: /MD, and /openmp in place of /openmp:llvm",
            ASK_PUBLISHER,
        );
    if_used(advice, case)
}

pub fn gnu_runtime(case: &Case<'_>) -> Advice {
    let advice = Advice::new(format!("{} neither bundled nor part of Windows", are(case)))
        .note("the code was built with MinGW or Cygwin, whose runtime only the build machine has")
        .fix(case, format!("{BUNDLE}, or link with -static"), ASK_PUBLISHER);
    if_used(advice, case)
}

pub fn unknown_api_set(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("API set");
    let advice = Advice::new(format!("{are} not known to be part of Windows 10 or 11"))
        .note("the loader maps such names to its own DLLs, and refuses one that it does not know")
        .fix(
            case,
            "link the DLL's usual import library, such as kernel32.lib; if Windows has this set, \
             name it with --exclude",
            "update Windows, or install another release of the package",
        );
    if_used(advice, case)
}

pub fn other_python_dll(case: &Case<'_>, pythons: &[Cpython]) -> Advice {
    let python = match pythons {
        [] => "this Python".to_owned(),
        _ => format!("CPython {}", runs(pythons)),
    };
    let link = match pythons {
        &[only] => format!("build with CPython {only}, to link {}", PythonDll::name_for(only)),
        _ => {
            "build with each Python that the tag admits, or with Py_LIMITED_API to link python3.dll"
                .to_owned()
        }
    };
    Advice::new(format!("{} linked, but no part of {python}", are(case)))
        .note("the file was built for another Python, or the build found another one's libraries")
        .fix(case, link, REINSTALL)
}

pub fn debug_python_dll(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} linked, which only a debug build of Python has", are(case))).fix(
        case,
        "build in the Release configuration: with _DEBUG defined, Python's headers link that DLL",
        ASK_PUBLISHER,
    )
}

pub fn out_of_reach(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} in the package, but in a directory that is not searched", are(case)))
        .note("no Python code of the package adds it, and since Python 3.8 PATH is not searched")
        .fix(
            case,
            "call os.add_dll_directory in __init__.py, as `delvewheel repair` does, or put the DLL \
             beside the extension",
            format!("{ASK_PUBLISHER}; until then, call os.add_dll_directory before the import"),
        )
}

pub fn in_other_directory(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} taken from another directory of the package", are(case)))
        .note("something must add that directory or load the DLL first, which was not followed")
        .help("import or use it once on Windows")
}

pub fn delayed(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} loaded on first use, and not in the package", are(case)))
        .note("the import works; a call into it fails where it is not installed")
        .fix(case, format!("{BUNDLE}, unless it is optional"), "install it if you need it")
}

pub fn not_a_dll(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed as a DLL, but no native code for Windows", case.files_are()))
        .note("loading it fails with \"%1 is not a valid Win32 application\"")
        .fix(case, "ship the DLL itself, not a link, a Git LFS pointer or an assembly", REINSTALL)
}

pub fn old_cxx_runtime(case: &Case<'_>, copy: &str, version: &Release, is_own: &bool) -> Advice {
    case.named_subject.set(true);
    let advice = Advice::new(format!(
        "{} on an msvcp140.dll before 14.40, when a std::mutex is locked",
        case.files("crashes", "crash")
    ));
    let define = "compile with _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR";
    if *is_own {
        let fix = format!("bundle the runtime of the compiler that you build with, or {define}");
        return advice.note(format!("{copy} is {version}")).fix(case, fix, ASK_PUBLISHER);
    }
    advice.note(format!("{copy} is {version}, and serves the process if it is loaded first")).fix(
        case,
        format!("bundle a renamed copy with `delvewheel repair`, or {define}"),
        format!("{INSTALL_REDISTRIBUTABLE}, and update that package or import this one first"),
    )
}

pub fn logged_not_found(case: &Case<'_>) -> Advice {
    if !case.subjects.is_empty() {
        return Advice::new(format!("{} in no directory that Windows searches", are(case))).fix(
            case,
            BUNDLE,
            format!("install the program that it belongs to, or {VENV}"),
        );
    }
    Advice::new("a DLL that the file needs was not found, and Windows does not say which")
        .note("often it is the Visual C++ redistributable, or a DLL that is only on PATH")
        .fix(case, format!("{CHECK}, which names the DLL"), format!("{VENV}, which names the DLL"))
}

pub fn logged_no_procedure(case: &Case<'_>) -> Advice {
    let lacked = if case.subjects.is_empty() {
        "a function, and Windows names neither"
    } else {
        "this function"
    };
    Advice::new(format!("a DLL was found but lacks {lacked}"))
        .note("it is another release than the file was linked with, or another package's copy")
        .fix(
            case,
            format!("{CHECK}, with its dependencies as --with, which names both"),
            format!("{VENV}, which names both; then {MATCHING_RELEASES}"),
        )
}

pub fn logged_bad_image(case: &Case<'_>) -> Advice {
    Advice::new("the file or a DLL that it needs is for another architecture, or is damaged")
        .note("most often 32-bit and 64-bit code are mixed")
        .fix(
            case,
            format!("{CHECK}, which names the file"),
            format!("{VENV}, which names the file"),
        )
}

pub fn logged_initialization(case: &Case<'_>) -> Advice {
    Advice::new("every DLL was found, and one crashed or gave up while it started")
        .note("often an old msvcp140.dll was loaded first, or the processor lacks an instruction")
        .fix(
            case,
            "bundle a current C++ runtime with `delvewheel repair`",
            format!("{INSTALL_REDISTRIBUTABLE}; {VENV}, which finds old copies in packages"),
        )
}

pub fn logged_failure(case: &Case<'_>) -> Advice {
    Advice::new("Windows refused the file or a DLL that it needs, and does not say which").fix(
        case,
        format!("{CHECK}, which names the DLL"),
        format!("{VENV}, which names the DLL"),
    )
}
