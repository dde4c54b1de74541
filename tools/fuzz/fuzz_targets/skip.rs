#![no_main]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static RUNS: AtomicU64 = AtomicU64::new(0);
static ENTERED: AtomicU64 = AtomicU64::new(0);

// A run that enters no stream compares nothing, so the count is shown.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    ENTERED.fetch_add(wheelabi::fuzz::skip(data).into(), Relaxed);
    let runs = RUNS.fetch_add(1, Relaxed) + 1;
    if runs.is_multiple_of(10_000) {
        eprintln!("entered {} of {runs} streams", ENTERED.load(Relaxed));
    }
});
