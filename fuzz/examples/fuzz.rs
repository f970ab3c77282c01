//! Hands libFuzzer's inputs to the target that `CLEW_FUZZ` names. `fuzz/run` builds and starts it.
#![no_main]

use std::sync::LazyLock;

use clewdb_fuzz::Bench;

static TARGET: LazyLock<(String, Bench)> =
    LazyLock::new(|| (std::env::var("CLEW_FUZZ").expect("CLEW_FUZZ names a target"), Bench::default()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET.1.run(&TARGET.0, input));
