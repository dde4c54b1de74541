//! `--system-packages`, of `venv` and of `coverage`.

use std::collections::BTreeSet;
use std::io::Write;

use super::Console;
use crate::diagnostic::{Code, Severity};
use crate::error::{Error, invalid};
use crate::platform::Arch;
use crate::report::{Finding, SystemPackages, Verdict};
use crate::system::target::TargetSpec;
use crate::text;

pub fn require_package_manager(targets: &[TargetSpec]) -> Result<(), Error> {
    let [spec] = targets else {
        return Err(Error::usage(invalid!("--system-packages needs exactly one target")));
    };
    let systems = spec.targets(Arch::X86_64, None).unwrap_or_default();
    if systems.iter().any(|system| system.system().package_manager().is_some()) {
        return Ok(());
    }
    Err(Error::usage(invalid!(
        "no package manager is known for {}; name a distribution or an image with --target",
        spec.name()
    )))
}

/// Whether it is an error that installing the packages will not mend.
pub fn remains(finding: &Finding, lacking: &[SystemPackages]) -> bool {
    let is_listed = |library| lacking.iter().any(|it| !it.unknown.contains(library));
    let is_mended = finding.code == Code::MissingLibrary && finding.libraries.iter().all(is_listed);
    finding.severity == Severity::Error && !is_mended
}

/// Fails only for the errors that will remain, so that `set -e` lets it by.
pub fn print(
    lacking: &[SystemPackages],
    remaining: usize,
    console: &mut Console,
) -> Result<Verdict, Error> {
    for SystemPackages { target, unknown, .. } in lacking {
        for library in unknown {
            console.remark(&format!("no package of {target} is known for {library}"));
        }
    }
    for package in BTreeSet::from_iter(lacking.iter().flat_map(|it| &it.packages)) {
        writeln!(console, "{package}")?;
    }
    if remaining == 0 {
        return Ok(Verdict::Pass);
    }
    let errors = text::count(remaining, "error");
    console.complain(format!(
        "{errors} will remain; run this without --system-packages for the report"
    ));
    Ok(Verdict::Fail)
}
