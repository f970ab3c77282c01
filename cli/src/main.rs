//! The `clew` binary.

use std::process::ExitCode;

/// Results and imports are made of very many small strings, on which this is faster than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    clewdb_cli::main(&Vec::from_iter(std::env::args_os())).into()
}
