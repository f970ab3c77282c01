//! Kills an extraction in the middle of its calls, and runs it again.

#[allow(dead_code, reason = "it serves other tests too")]
#[path = "../../tests/src/server.rs"]
mod server;

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};
use server::{Response, Server};

const DOCUMENTS: usize = 30;
const THREADS: usize = 4;

#[test]
fn a_killed_extraction_pays_for_no_completed_call_twice() {
    let folder = tempfile::tempdir().unwrap();
    let record = |number| format!("{}\n", json!({"id": number, "text": format!("Boat {number} sails.")}));
    std::fs::write(folder.path().join("boats.jsonl"), String::from_iter((0..DOCUMENTS).map(record))).unwrap();

    // The server answers so many calls, and leaves the later ones hanging.
    let (allowance, answered) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(Vec::new())));
    let (left, log, (hanging, hung)) = (allowance.clone(), answered.clone(), mpsc::channel());
    let server = Server::new(move |request| {
        if left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
            hanging.send(()).unwrap();
            return Response::Silence;
        }
        let passage = request.texts("user")[0];
        log.lock().unwrap().push(passage.to_owned());
        Response::text(json!({"entities": [{"name": passage.lines().nth(1), "type": "boat"}]}))
    });
    let clew = |statements: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clew"));
        command
            .current_dir(&folder)
            .args(["db", "--format", "json", "-c", statements])
            .stdout(Stdio::piped());
        command.envs([
            ("CLEW_LLM_MODEL", "scripted"),
            ("CLEW_LLM_URL", &server.url()),
            ("CLEW_LLM_API_KEY", "none"),
        ]);
        command.spawn().unwrap()
    };
    let extract = format!("EXTRACT FROM 'boats.jsonl' WITH extractor = llm, concurrency = {THREADS}");

    for calls in [1, 7, 12] {
        allowance.store(calls, SeqCst);
        let mut child = clew(&extract);
        // Once every thread hangs, each has taken in all the replies that it was given.
        let waited = (0..THREADS).try_for_each(|_| hung.recv_timeout(Duration::from_secs(60)));
        child.kill().unwrap();
        child.wait().unwrap();
        waited.unwrap();
    }
    allowance.store(usize::MAX, SeqCst);
    let output = clew(&format!("{extract}; CHECK; NODES WHERE entity_type = 'boat' | COUNT"))
        .wait_with_output()
        .unwrap();
    let lines: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().collect();
    assert_eq!([&lines[0]["usage"]["cached_calls"], &lines[0]["usage"]["calls"]], [20, 10]);
    assert_eq!(lines[2]["rows"][0]["count"], DOCUMENTS);
    let answered = answered.lock().unwrap();
    assert_eq!((answered.len(), BTreeSet::from_iter(answered.iter()).len()), (DOCUMENTS, DOCUMENTS));
}
