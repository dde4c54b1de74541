//! Takes a file's bytes in pieces, and shows each place to the searches once, with its surroundings.

use std::io;
use std::ops::Range;

use memchr::memmem::Finder;

use super::strings::Strings;
use super::{Contents, Layout, NumpyBuild, Span, Vectors, Zeroing, aarch64, x86};
use crate::binary::Source;
use crate::platform::Arch;

/// No search looks further from its place than this.
const MARGIN: usize = 192;
/// Small enough to stay in the processor's cache from one search to the next.
const PIECE_BYTES: usize = 128 << 10;
/// Real files have one such function, or a few.
const MOST_FLUSHERS: usize = 64;
/// `endbr64` or `bti c` may come before a function's first real instruction.
const LANDING_PAD_BYTES: u64 = 4;

/// The places that a search is to examine, within the bytes that it may look at.
pub(super) struct Window<'a> {
    pub bytes: &'a [u8],
    pub own: Range<usize>,
    /// Of `bytes` in the file.
    pub offset: u64,
}

impl Window<'_> {
    /// Each of its own places at which the needle begins.
    pub fn find<'s>(&'s self, finder: &'s Finder<'_>) -> impl Iterator<Item = usize> + 's {
        let end = self.bytes.len().min(self.own.end + finder.needle().len() - 1);
        finder.find_iter(&self.bytes[self.own.start..end]).map(|at| at + self.own.start)
    }

    /// Up to so many bytes from a place on.
    pub fn from(&self, at: usize, length: usize) -> &[u8] {
        let rest = self.bytes.get(at..).unwrap_or_default();
        &rest[..length.min(rest.len())]
    }

    fn within(&self, range: &Range<u64>) -> Option<Window<'_>> {
        let place = |offset: u64| {
            let at = offset.saturating_sub(self.offset);
            at.clamp(self.own.start as u64, self.own.end as u64) as usize
        };
        let own = place(range.start)..place(range.end);
        (!own.is_empty()).then_some(Window { own, ..*self })
    }
}

/// What the searches of code have seen so far.
#[derive(Default)]
pub(super) struct Instructions {
    pub zeroing: Zeroing,
    pub vectors: Vectors,
    pub unguarded_lse: u32,
    pub has_guarded_lse: bool,
    pub lse_span: Span,
    pub sve_span: Span,
    /// The largest size that the result of `sysconf(_SC_PAGESIZE)` is tested against.
    pub page_limit: Option<u64>,
    /// The lowest version that NumPy's own is tested against.
    pub numpy_api: Option<u8>,
    /// The offsets of code that turns subnormal numbers off.
    flushers: Vec<u64>,
}

impl Instructions {
    pub fn add_flusher(&mut self, offset: u64) {
        if self.flushers.len() < MOST_FLUSHERS {
            self.flushers.push(offset);
        }
    }

    pub fn add_numpy_api(&mut self, version: u8) {
        self.numpy_api = Some(self.numpy_api.map_or(version, |known| known.min(version)));
    }
}

#[derive(Default)]
pub(super) struct Scanner {
    layout: Layout,
    /// The end of what was fed: a margin that was examined, and then the rest.
    held: Vec<u8>,
    held_offset: u64,
    examined: usize,
    strings: Strings,
    instructions: Instructions,
}

impl Scanner {
    pub fn new(layout: &Layout) -> Scanner {
        Scanner { layout: layout.clone(), ..Scanner::default() }
    }

    /// Forgets the code that was fed, so that it can be fed in full. The strings stay.
    pub fn start_code_again(&mut self) {
        *self =
            Scanner { strings: std::mem::take(&mut self.strings), ..Scanner::new(&self.layout) };
    }

    /// Pieces may leave gaps, but must not overlap.
    pub fn feed(&mut self, offset: u64, bytes: &[u8]) {
        if offset != self.held_offset + self.held.len() as u64 {
            self.examine(self.held.len());
            self.held.clear();
            (self.held_offset, self.examined) = (offset, 0);
        }
        for piece in bytes.chunks(PIECE_BYTES) {
            if !self.may_tell(piece.len()) {
                self.held_offset += (self.held.len() + piece.len()) as u64;
                self.held.clear();
                self.examined = 0;
                continue;
            }
            self.held.extend_from_slice(piece);
            self.examine(self.held.len().saturating_sub(MARGIN));
            let spent = self.examined.saturating_sub(MARGIN);
            self.held.drain(..spent);
            self.held_offset += spent as u64;
            self.examined -= spent;
        }
    }

    /// Whether what is held, and so many bytes more, hold any code or constants.
    fn may_tell(&self, more: usize) -> bool {
        let (start, end) = (self.held_offset, self.held_offset + (self.held.len() + more) as u64);
        let Layout { code, constants, .. } = &self.layout;
        let mut ranges = code.iter().map(|(range, _)| range).chain(constants);
        constants.is_empty() || ranges.any(|range| range.start < end && start < range.end)
    }

    fn examine(&mut self, end: usize) {
        if end <= self.examined {
            return;
        }
        let own = self.examined..end;
        let window = Window { bytes: &self.held, own, offset: self.held_offset };
        if self.layout.constants.is_empty() {
            self.strings.search(&window, self.layout.arch);
        }
        for constants in self.layout.constants.iter().filter_map(|range| window.within(range)) {
            self.strings.search(&constants, self.layout.arch);
        }
        for code in self.layout.code.iter().filter_map(|(range, _)| window.within(range)) {
            match self.layout.arch {
                Some(Arch::X86_64) => x86::search(&code, &mut self.instructions),
                Some(Arch::Aarch64) => aarch64::search(&code, &mut self.instructions),
                _ => {}
            }
        }
        self.examined = end;
    }

    /// By now the layout has its initialisers. The source is read only to settle a suspicion.
    pub fn finish(&mut self, layout: &Layout, source: &mut dyn Source) -> io::Result<Contents> {
        self.examine(self.held.len());
        let Scanner { strings, instructions, .. } = self;
        let flushes = |start: &u64| {
            let first_places = [*start, start + LANDING_PAD_BYTES];
            first_places.iter().any(|place| instructions.flushers.contains(place))
        };
        let flushes_subnormals =
            !instructions.flushers.is_empty() && layout.initialisers(source)?.iter().any(flushes);
        let numpy = strings.imports_numpy().then(|| NumpyBuild {
            is_for_numpy_1: !strings.knows_numpy_2(),
            api: instructions.numpy_api,
        });
        Ok(Contents {
            numpy,
            imports_cffi: strings.imports_cffi(),
            has_fips_self_test: strings.has_fips_self_test(),
            jemalloc_page: instructions.page_limit.filter(|_| strings.has_jemalloc()),
            flushes_subnormals,
            zeroing: instructions.zeroing,
            vectors: instructions.vectors,
            unguarded_lse: instructions.unguarded_lse,
            has_guarded_lse: instructions.has_guarded_lse,
            lse_span: instructions.lse_span,
            sve_span: instructions.sve_span,
            code_bytes: layout.code.iter().map(|(range, _)| range.end - range.start).sum(),
            ..Contents::default()
        })
    }
}
