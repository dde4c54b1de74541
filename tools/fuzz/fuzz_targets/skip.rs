#![no_main]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static RUNS: AtomicU64 = AtomicU64::new(0);
static AS_GIVEN: AtomicU64 = AtomicU64::new(0);
static PACKED: AtomicU64 = AtomicU64::new(0);

// A run that enters no stream compares nothing, so the count is shown.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [as_given, packed] = wheelabi::fuzz::skip(data);
    AS_GIVEN.fetch_add(as_given.into(), Relaxed);
    PACKED.fetch_add(packed.into(), Relaxed);
    let runs = RUNS.fetch_add(1, Relaxed) + 1;
    if runs.is_multiple_of(1000) {
        eprintln!("of {runs} inputs, entered {AS_GIVEN:?} as given and {PACKED:?} once packed");
    }
});
