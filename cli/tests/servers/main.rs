//! The command's servers, as their clients see them.

mod http;
mod http_client;
mod mcp;
#[allow(dead_code, reason = "it serves other tests too")]
#[path = "../../../tests/src/server.rs"]
mod model;
mod stdio_client;
mod watch;

use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

const GRAPH: &str = "PUT NODE 'brisol' TYPE drug; PUT NODE 'cough'; PUT EDGE 'brisol' treats 'cough'";

fn clew(folder: &TempDir) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clew"));
    command.current_dir(folder).arg("db").env_remove("CLEW_LLM_MODEL").env_remove("CLEW_TOKEN");
    command
}

/// A folder whose database `db` holds what `script` writes.
fn folder_with(script: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(clew(&folder).args(["-c", script]).output().unwrap().status.success());
    folder
}

/// The results as CSV. The command must succeed.
fn printed(command: &mut Command) -> String {
    let output = command.args(["--format", "csv"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Waits until another process has done something. The limit only keeps a failure from hanging.
fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(50), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
