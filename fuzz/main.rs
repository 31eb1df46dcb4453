#![no_main]

#[path = "../crates/tightship/tests/parsers/mod.rs"]
mod parsers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| parsers::feed(bytes));
