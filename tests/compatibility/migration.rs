//! The commit that migrates format 1, cut short at any moment.

use std::process::{Command, Stdio};
use std::time::Instant;

use super::{clew, copy_of};

const KILLS: u32 = 12;
const READS: &str =
    "CHECK; NODES WHERE id != 'new' | RETURN *; EDGES; SHOW DOCUMENTS; SHOW STUDIES; SHOW SETTINGS";

#[test]
fn a_kill_during_the_migration_loses_nothing() {
    let write = ["format-1/db", "-c", "PUT NODE 'new'"];
    // The first line is CHECK's, whose count depends on whether the write got through.
    let read = |folder: &std::path::Path| {
        let printed = clew(folder, &["format-1/db", "--read-only", "--format", "json", "-c", READS]);
        printed.split_once('\n').unwrap().1.to_owned()
    };
    let whole = copy_of("format-1");
    let expected = read(whole.path());
    let started = Instant::now();
    clew(whole.path(), &write);
    let duration = started.elapsed();
    assert_eq!(read(whole.path()), expected);

    for step in 0..KILLS {
        let folder = copy_of("format-1");
        let mut command = Command::new(env!("CARGO_BIN_EXE_clew"));
        command
            .current_dir(folder.path())
            .env_clear()
            .args(write)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut writer = command.spawn().unwrap();
        std::thread::sleep(duration * step / KILLS);
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_eq!(read(folder.path()), expected, "killed at {step} of {KILLS}");
        clew(folder.path(), &write);
        assert_eq!(read(folder.path()), expected, "written again after {step} of {KILLS}");
    }
}
