//! DLLs that are missing, and Microsoft's runtime.

use super::{CHECK, INSTALL_REDISTRIBUTABLE, VENV};
use crate::diagnostic::Unsearched;
use crate::diagnostic::advice::common::python::versions;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, REINSTALL};
use crate::platform::{Cpython, Release};
use crate::system::windows::PythonDll;

const BUNDLE: &str = "bundle it with `delvewheel repair`";

fn are(case: &Case<'_>) -> String {
    case.subjects_are("DLL")
}

pub fn redistributable(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed from the Visual C++ redistributable", are(case)))
        .note("most machines have it, but neither Windows nor Python installs it")
        .fix(
            format!("{BUNDLE}, or link the C++ runtime statically"),
            format!("{INSTALL_REDISTRIBUTABLE} wherever this runs"),
        )
}

pub fn new_redistributable(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed from the Visual C++ redistributable, 14.40 or later", are(case)))
        .note("most machines have a release of it, but neither Windows nor Python installs it")
        .note(
            "the code crashes when it locks a std::mutex with an old msvcp140.dll: the machine's, or one \
             that another package has loaded first",
        )
        .fix(
            format!("{BUNDLE}, which also renames the copy, or link the C++ runtime statically"),
            format!("{INSTALL_REDISTRIBUTABLE}, in its latest release, wherever this runs"),
        )
}

pub fn visual_studio(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} installed only with Visual Studio", are(case)))
        .note("Microsoft lets no one pass on its debug runtime or its LLVM OpenMP runtime")
        .fix("build all code in the Release configuration: /MD, and /openmp in place of /openmp:llvm",
            ASK_PUBLISHER,
        ).note_if_unexposed(case)
}

pub fn gnu_runtime(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} neither bundled nor part of Windows", are(case)))
        .note("the code was built with MinGW or Cygwin, whose runtime only the build machine has")
        .fix(format!("{BUNDLE}, or link with -static"), ASK_PUBLISHER)
        .note_if_unexposed(case)
}

pub fn unknown_api_set(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("API set");
    Advice::new(format!("{are} not known to be part of Windows 10 or 11"))
        .note("the loader maps such names to its own DLLs, and refuses one that it does not know")
        .fix(
            "link the DLL's usual import library, such as kernel32.lib; if Windows has this set, \
             name it with --exclude",
            "update Windows, or install another release of the package",
        )
        .note_if_unexposed(case)
}

pub fn other_python_dll(case: &Case<'_>, pythons: &[Cpython]) -> Advice {
    let python = versions(pythons);
    let link = match pythons {
        &[only] => format!("build with CPython {only}, to link {}", PythonDll::name_for(only)),
        _ => {
            "build with each Python that the tag admits, or with Py_LIMITED_API to link python3.dll"
                .to_owned()
        }
    };
    Advice::new(format!("{} linked, but not part of {python}", are(case)))
        .note("the file was built for another Python, or the build found another one's libraries")
        .fix(link, REINSTALL)
}

pub fn debug_python_dll(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} linked, which only a debug build of Python has", are(case))).fix(
        "build in the Release configuration: with _DEBUG defined, Python's headers link that DLL",
        ASK_PUBLISHER,
    )
}

pub fn out_of_reach(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} in the package, but in a directory that is not searched", are(case)))
        .note("no Python code of the package adds it, and since Python 3.8 PATH is not searched")
        .fix(
            "call os.add_dll_directory in __init__.py, as `delvewheel repair` does, or put the DLL \
             beside the extension",
            format!("{ASK_PUBLISHER}; until then, call os.add_dll_directory before the import"),
        )
}

pub fn not_searched(case: &Case<'_>, cause: &Unsearched) -> Advice {
    let (note, fix) = match cause {
        Unsearched::AddedLater { place } => (
            format!("{place} adds that directory only after the DLL is needed"),
            "call os.add_dll_directory first, before any import or ctypes call that needs it",
        ),
        Unsearched::Closed { place } => (
            format!("the directory is added, but {place} closes it before the DLL is needed"),
            "call os.add_dll_directory without `with` or close(), so that the directory stays",
        ),
        Unsearched::ByName { place } => (
            format!("{place} opens it by its bare name; since Python 3.8, PATH is not searched"),
            "give ctypes the DLL's full path, or first give its directory to os.add_dll_directory",
        ),
        Unsearched::Winmode { place, flags } => (
            format!("{place} passes winmode={flags:#x}, which leaves that directory out"),
            "leave winmode out, open the DLL by its full path, and give any other directory of \
             DLLs to os.add_dll_directory",
        ),
        Unsearched::DependentLoadFlags { flags } => (
            format!(
                "the file is linked with /DEPENDENTLOADFLAG:{flags:#x}, which leaves that directory out"
            ),
            "link without that option, or with 0x1100 for its own and the added directories",
        ),
    };
    Advice::new(format!("{} in the package, but in a directory that is not searched", are(case)))
        .note(note)
        .fix(
            fix,
            format!(
                "{ASK_PUBLISHER}; until then, first open the DLL with ctypes, by its full path"
            ),
        )
        .note_if_unexposed(case)
}

pub fn in_other_directory(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} taken from another directory of the package", are(case)))
        .note("something must add that directory or load the DLL first, which was not followed")
        .help("import or use it once on Windows")
}

pub fn delayed(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} loaded on first use, and not in the package", are(case)))
        .note("the import works; a call into it fails where it is not installed")
        .fix(format!("{BUNDLE}, unless it is optional"), "install it if you need it")
}

pub fn old_cxx_runtime(case: &Case<'_>, copy: &str, version: &Release, is_own: &bool) -> Advice {
    case.named_subject.set(true);
    let advice = Advice::new(format!(
        "{} on an old msvcp140.dll, when a std::mutex is locked",
        case.files("crashes", "crash")
    ));
    let define = "compile with _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR";
    if *is_own {
        let fix = format!("bundle the runtime of the compiler that you build with, or {define}");
        return advice.note(format!("{copy} is {version}")).fix(fix, ASK_PUBLISHER);
    }
    advice.note(format!("{copy} is {version}, and serves the process if it is loaded first")).fix(
        format!("bundle a renamed copy with `delvewheel repair`, or {define}"),
        format!("{INSTALL_REDISTRIBUTABLE}, and update that package or import this one first"),
    )
}

pub fn ships_old_cxx_runtime(case: &Case<'_>, version: &Release) -> Advice {
    case.named_subject.set(true);
    Advice::new(format!(
        "msvcp140.dll {version} is bundled under its usual name, and can crash other packages"
    ))
    .note("the first copy that is loaded serves the whole process")
    .note(
        "with this one, code built by Visual C++ 14.40 or later crashes when it locks a std::mutex",
    )
    .fix(
        "bundle a current msvcp140.dll, or have a current `delvewheel repair` rename the copy",
        "update the package, or import it after the other packages that hold C++ code",
    )
}

pub fn extra_underscore(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} asked of Python's DLL with an extra leading underscore", case.subjects_are("symbol")))
        .note("the DLL has each name without it, so the import fails with \"The specified procedure could not be found\"")
        .note("a home-made import library often keeps the underscore of 32-bit C names")
        .fix("link with the import library that comes with Python, in its `libs` directory", ASK_PUBLISHER)
}

pub fn logged_not_found(case: &Case<'_>) -> Advice {
    if !case.subjects.is_empty() {
        return Advice::new(format!("{} in no directory that Windows searches", are(case)))
            .fix(BUNDLE, format!("install the program that it belongs to, or {VENV}"));
    }
    Advice::new("a DLL that the file needs was not found, and Windows does not say which")
        .note("often it is the Visual C++ redistributable, or a DLL that is only on PATH")
        .fix(format!("{CHECK}, which names the DLL"), format!("{VENV}, which names the DLL"))
}
