//! The load commands that dyld refuses from macOS 15.4 on, after its `mach_o/Policy.cpp`.
//!
//! It spares old files: each check applies from some release of the SDK that a file was linked with.

use rustc_hash::FxHashSet;

use crate::binary::macho::{Flaw, Kind, Slice};
use crate::diagnostic::{Diagnostic, Doubt, MacosDoubt, Problem, Subject};
use crate::load::LoadedFile;
use crate::platform::{Arch, Release};

/// dyld-1284 is the first to validate libraries, and dyld-1323 the first to validate programs.
const MACOS_15_4: Release = Release::new(15, 4);
const MACOS_26: Release = Release::new(26, 0);

const ANY_SDK: Release = Release::new(0, 0);
/// The SDK of macOS 26, under either of its numbers.
const SDK_26: Release = Release::new(16, 0);

pub(super) fn check(file: LoadedFile<'_>, slice: &Slice) -> Vec<Diagnostic> {
    let (sdk, is_program) = (effective_sdk(slice), slice.kind == Kind::Program);
    let mut found = Vec::new();
    for &(flaw, ref name) in &slice.flaws {
        if sdk >= first_sdk(flaw, name, is_program) {
            let since =
                if is_program || flaw == Flaw::SecondSegment { MACOS_26 } else { MACOS_15_4 };
            let problem = Problem::InvalidHeader { flaw, since: Some(since) };
            found.push(file.has(problem).about(Subject::Item(name.clone())));
        }
    }
    // macOS 15 refused these from an earlier SDK on than macOS 26 does.
    for (names, first_on_15) in
        [(&slice.needed, Release::new(15, 0)), (&slice.run_paths, MACOS_15_4)]
    {
        let mut seen = FxHashSet::default();
        let Some(name) = names.iter().find(|&name| !seen.insert(name)) else { continue };
        let repeated = file.has(Problem::RepeatedCommand).about(Subject::Item(name.clone()));
        if sdk >= SDK_26 {
            found.push(repeated);
        } else if sdk >= first_on_15 && !is_program {
            found.push(repeated.doubted(Doubt::OnMacos(MacosDoubt::SomeReleases)));
        }
    }
    found
}

fn first_sdk(flaw: Flaw, segment: &str, is_program: bool) -> Release {
    match (flaw, segment) {
        (Flaw::NoUuid | Flaw::SegmentOrder, _) | (Flaw::Permissions, "__LINKEDIT")
            if is_program =>
        {
            SDK_26
        }
        (Flaw::SecondCommand | Flaw::NoInstallName | Flaw::StrayInstallName | Flaw::Bounds, _) => {
            ANY_SDK
        }
        (Flaw::Permissions, "__LINKEDIT") => Release::new(10, 11),
        (Flaw::Permissions, "__TEXT") | (Flaw::SegmentOrder, _) => Release::new(10, 15),
        // macOS 11 is also called 10.16.
        (Flaw::SectionPastEnd, _) => Release::new(10, 16),
        (Flaw::NoUuid, _) => Release::new(12, 0),
        (Flaw::NoLibraries, _) => Release::new(15, 4),
        (Flaw::Permissions | Flaw::NotReadOnly | Flaw::SecondSegment, _) => SDK_26,
    }
}

/// The SDK that dyld takes a file to have. It turns each into a year, in `mach_o/Platform.cpp`.
fn effective_sdk(slice: &Slice) -> Release {
    match slice.sdk {
        None if slice.arch() == Some(Arch::Aarch64) => Release::new(11, 0),
        None => Release::new(10, 5),
        // Below 10 the subtraction wraps around, so an SDK of 0 is the newest of all.
        Some(Release { major: ..10, .. }) => Release::new(u16::MAX, 0),
        // A late update is dated to the spring of the year before its release.
        Some(Release { major: 10, minor, patch: 4.. }) => Release::new(10, minor.saturating_sub(2)),
        Some(sdk) => sdk,
    }
}
