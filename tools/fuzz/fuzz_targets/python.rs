#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wheelabi::fuzz::python(data));
