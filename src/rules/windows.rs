//! What only Windows refuses.

use crate::binary::Format;
use crate::diagnostic::Diagnostic;
use crate::rules::Run;
use crate::system::windows::Windows;

pub(super) fn check(run: &Run<'_>, windows: &Windows) -> Vec<Diagnostic> {
    super::headers::check(run, Format::Pe, &windows.arch)
}
