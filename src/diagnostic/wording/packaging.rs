//! Tags, names and placement in a wheel, and the state of an environment.

use super::{Group, Text, text};
use crate::diagnostic::{BinaryKind, PackagingProblem};

pub(super) fn word(problem: &PackagingProblem, group: &Group<'_>) -> Text {
    let are = group.files("is", "are");
    let best = group.retag.unwrap_or("one that exists");
    match problem {
        PackagingProblem::BinaryInPureWheel(kind) => {
            let what = match kind {
                BinaryKind::Extension => group.files("is an extension module", "are extension modules"),
                BinaryKind::Library => group.files("is a shared library", "are shared libraries"),
                BinaryKind::Executable => group.files("is a native program", "are native programs"),
            };
            text(format!("{what}, in a wheel tagged for any platform"), "build a wheel for each platform (setuptools: list ext_modules, or override has_ext_modules)")
                .note("installers give this wheel to every system; its libraries and symbols are checked only with --target")
        }
        PackagingProblem::UnderPurelib => text(format!("{are} native code under purelib"), "install it to platlib: declare the package as having extension modules")
            .note("where purelib and platlib differ (lib and lib64), it lands apart from the files it needs, and repair tools refuse the wheel"),
        PackagingProblem::RootIsPurelib => text("the wheel holds native code, but its WHEEL file says Root-Is-Purelib: true", "declare the package as having extension modules, so that it installs to platlib"),
        PackagingProblem::NoSuchPlatform { oldest } => text(format!("{} not defined for that architecture", group.subjects_are("tag")), format!("retag as {best}"))
            .note(oldest.as_ref().map_or("there is no policy for it".into(), |oldest| format!("the oldest tag for it is {oldest}"))),
        PackagingProblem::ImpossiblePythonTag(reason) => text(format!("{} accepted by no installer", group.subjects_are("tag")), "let the build back end choose the Python and ABI tags").note(*reason),
        PackagingProblem::PlainLinuxTag => text(
            format!("{} no promise about any system, and PyPI refuses it", group.subjects_are("tag")),
            group.retag.map_or("mend the errors, then run `auditwheel repair`".into(), |tag| format!("retag as {tag}, with `auditwheel repair` or `wheel tags`")),
        )
        .note("it was checked against the newest policy"),
        PackagingProblem::TagsDiffer { declared } => text("the file name and the WHEEL file disagree on the tags", "retag with `wheel tags` or `auditwheel repair`, which change both, instead of renaming")
            .note(format!("WHEEL says {}; installers go by the name, so that was checked", declared.as_deref().unwrap_or("nothing valid"))),
        PackagingProblem::Renamed { proper } => text("the file name is not a wheel's, so installers refuse it", format!("rename it to {proper}")).note("the tags were taken from its WHEEL file"),
        PackagingProblem::NotInstallable => text(format!("installers on {} do not take a wheel with these tags", group.on()), "nothing, if another wheel serves that system; its code was checked there all the same"),
        PackagingProblem::MacosVersion { needs, promised, arch } => text(
            format!("{} macOS {needs} on {arch}, but the tag promises {promised}", group.files("needs", "need")),
            format!("build it, bundled libraries too, with MACOSX_DEPLOYMENT_TARGET={promised}, or retag"),
        ),
        PackagingProblem::MissingSlice { wanted } => text(format!("{} no {wanted} code, which the tag promises", group.files("has", "have")), "build every binary for each architecture in the tag, or retag"),
        PackagingProblem::Mismatch(fault) => text(format!("{} verification: {fault}", group.files("fails", "fail")), "build or download the wheel again; after editing one, rewrite RECORD with `wheel pack`"),
        PackagingProblem::MissingInterpreter(cause) => text(format!("the environment's interpreter is missing: {cause}"), "install that Python, or create the environment again")
            .note("the database's symbols for that Python version stood in"),
        PackagingProblem::Unreadable(cause) => text(format!("{} not checked: {cause}", group.files("was", "were")), "reinstall the package, or mend the link or the permissions"),
        PackagingProblem::DamagedRecord(cause) => text(format!("a package's list of files is damaged: {cause}"), "reinstall the package").note("its files were checked, but may be reported under another name"),
        PackagingProblem::LeftBehind(python) => text(format!("packages were left behind by another Python version; Python {python} does not import them"), "install them again with this interpreter, and delete that directory")
            .note("their files were not checked"),
        PackagingProblem::UnusedIgnore => text(format!("{} matched by no finding", group.subjects_are("ignore")), "remove it; if it is for the inputs of another run, configure it with `allow-unused = true`"),
    }
}
