//! The two promises: a program that follows the manual keeps working, and what a release stored keeps opening.
//!
//! The programs and the script change only with an upgrade step in the changelog, and the `format-*/` folders never do.
//! This is built as a test of `clewdb-cli`, so that it can run the command.

mod fixture;
mod format_1;
mod format_2;
mod migration;
mod program;
#[allow(dead_code, reason = "it serves other tests too")]
#[path = "../src/server.rs"]
mod server;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/compatibility").join(name)
}

/// A folder that holds a copy of `name`.
fn copy_of(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("cp").arg("-R").arg(beside(name)).arg(folder.path()).status().unwrap().success());
    folder
}

/// What the command prints. It must succeed.
fn clew(folder: &Path, arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_clew"))
        .current_dir(folder)
        .env_clear()
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Where `now` lacks something that `then` had. It may have more fields, and other values of the same types.
fn loss(then: &Value, now: &Value) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => then.iter().find_map(|(name, then)| {
            Some(format!(".{name}{}", now.get(name).map_or(Some(" is gone".into()), |now| loss(then, now))?))
        }),
        (Value::Array(then), Value::Array(now)) => match (then.first(), now.first()) {
            (Some(then), Some(now)) => Some(format!("[0]{}", loss(then, now)?)),
            (then, _) => then.map(|_| " is empty".into()),
        },
        _ => (!then.is_null() && std::mem::discriminant(then) != std::mem::discriminant(now))
            .then(|| format!(" is {now}")),
    }
}

#[test]
fn a_script_of_each_release_still_gets_every_field() {
    let (folder, script) = (copy_of("files"), beside("script.clew"));
    let flags = ["--format", "json", "--param", "word=airways", "--param-json", r#"ids=["asthma", "copd"]"#];
    let printed = clew(folder.path(), &[&["db", "-f", script.to_str().unwrap()], &flags[..]].concat());
    let expected = std::fs::read_to_string(beside("script.jsonl")).unwrap();
    assert_eq!(printed.lines().count(), expected.lines().count());
    for (number, (then, now)) in (1..).zip(expected.lines().zip(printed.lines())) {
        let [then, now] = [then, now].map(|line| serde_json::from_str(line).unwrap());
        assert_eq!(loss(&then, &now), None, "in the result of statement {number}");
    }
    assert_eq!(
        clew(folder.path(), &["copy", "--read-only", "--format", "csv", "-c", "NODES 'copd'"]),
        "id,type,name\ncopd,disease,COPD\n"
    );
}

#[test]
fn a_lost_field_is_noticed_and_a_new_one_is_not() {
    use serde_json::json;
    let then = json!({"rows": [{"id": "a"}]});
    assert_eq!(loss(&then, &json!({"rows": [{"id": "b", "new": 1}], "total": 1})), None);
    assert_eq!(loss(&then, &json!({"rows": [{"name": "a"}]})).unwrap(), ".rows[0].id is gone");
    assert_eq!(loss(&then, &json!({"rows": [{"id": 1}]})).unwrap(), ".rows[0].id is 1");
}
