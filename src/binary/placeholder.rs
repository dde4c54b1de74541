//! What a failed build, checkout or download leaves in the place of a binary.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    Empty,
    Zeros,
    LfsPointer,
    WebPage,
}

impl Placeholder {
    /// Told by the first bytes of a file. Other text may be a linker script.
    pub(super) fn of(head: &[u8]) -> Option<Placeholder> {
        let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head).trim_ascii_start();
        let begins = |start: &str| {
            text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
        };
        if head.is_empty() {
            Some(Placeholder::Empty)
        } else if head.iter().all(|&byte| byte == 0) {
            Some(Placeholder::Zeros)
        } else if begins("version https://git-lfs.") {
            Some(Placeholder::LfsPointer)
        } else {
            ["<!doctype", "<html", "<?xml"].into_iter().any(begins).then_some(Placeholder::WebPage)
        }
    }

    pub fn cause(self) -> &'static str {
        match self {
            Placeholder::Empty => "it is empty",
            Placeholder::Zeros => "it begins with nothing but zeros",
            Placeholder::LfsPointer => "it is a Git LFS pointer, which was never fetched",
            Placeholder::WebPage => "it is a web page, as a failed download leaves",
        }
    }
}
