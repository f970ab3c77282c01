//! Models that run in the process, from a folder and from a hub on loopback.

mod tiny;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tiny::{embedder, reader, reranker, tokenizer, write_model};

const GRAPH: &str = r#"PUT NODE "a" {text: "A ferry."}; PUT NODE "b" {text: "A physician."};"#;
const NEAREST: &str = r#"SEARCH "doctor" LIMIT 1 WITH ranking = dense"#;
const COMMIT: &str = "0123456789012345678901234567890123456789";

/// Serves the default embedding model by way of a redirect, and lists the requests.
fn hub() -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, requests) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<_>>>::default());
    let seen = requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
            let path = request.split(' ').nth(1).unwrap();
            let file =
                path.strip_prefix("/Xenova/all-MiniLM-L6-v2/resolve/").and_then(|rest| rest.split_once('/'));
            let (status, body) = match (file, path) {
                (Some((_, file)), _) => {
                    (format!("302 Found\r\nx-repo-commit: {COMMIT}\r\nlocation: /store/{file}"), vec![])
                }
                (_, old) if old.starts_with("/old/name/") => (
                    format!("307 Moved\r\nlocation: {}", old.replace("old/name", "Xenova/all-MiniLM-L6-v2")),
                    vec![],
                ),
                (_, "/store/tokenizer.json") => ("200 OK".into(), tokenizer()),
                (_, "/store/onnx/model.onnx") => ("200 OK".into(), embedder(1.0)),
                _ => ("404 Not Found".into(), vec![]),
            };
            let head =
                format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
            seen.lock().unwrap().push(request);
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    (url, requests)
}

/// The last statement's result, or null, and standard error.
fn clew(folder: &Path, variables: &[(&str, &str)], statements: &str) -> (Value, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clew"));
    command.current_dir(folder).env_clear().env("HF_HOME", "home").env("HF_HUB_OFFLINE", "1");
    let output = command
        .envs(variables.iter().copied())
        .args(["db", "--format", "json", "-c", statements])
        .output()
        .unwrap();
    let last = str::from_utf8(&output.stdout).unwrap().lines().last().filter(|_| output.status.success());
    (
        last.map_or(Value::Null, |line| serde_json::from_str(line).unwrap()),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_model_is_downloaded_once_when_asked_for_and_that_is_announced() {
    let (folder, (url, requests)) = (tempfile::tempdir().unwrap(), hub());
    let online = [("HF_ENDPOINT", &*url), ("HF_HUB_OFFLINE", "0")];
    let run = |statements: &str| clew(folder.path(), &online, statements);
    assert!(clew(folder.path(), &online[..1], "SET embeddings = local").1.contains("unset HF_HUB_OFFLINE"));
    run(&format!(r#"{GRAPH} ASK "doctor""#));
    assert_eq!(requests.lock().unwrap().len(), 0);
    assert!(
        run(r#"SET embeddings = local, embedding_model = "no/model""#).1.contains("cannot download no/model")
    );

    let (_, notes) = run("SET embeddings = local");
    assert!(notes.contains("downloaded Xenova/all-MiniLM-L6-v2") && notes.contains(&url), "{notes}");
    let cached = format!("home/hub/models--Xenova--all-MiniLM-L6-v2/snapshots/{COMMIT}/onnx/model.onnx");
    assert!(folder.path().join(cached).is_file());
    requests.lock().unwrap().clear();
    assert_eq!(run(&format!("SET embeddings = local; {NEAREST}")).0["rows"][0]["id"], "b");

    // On another machine, the database alone causes no download.
    fs::remove_dir_all(folder.path().join("home")).unwrap();
    assert!(run(NEAREST).1.contains("SET embeddings = local downloads it"));
    assert_eq!(requests.lock().unwrap().len(), 0);
}

#[test]
fn a_model_in_a_folder_is_known_by_its_files_and_not_by_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let run = |statements: &str| clew(folder.path(), &[], statements);
    write_model(&folder.path().join("first"), &embedder(1.0));
    // Only its last window says what it is about.
    let long = format!(r#"EXTRACT TEXT "{} doctor" AS "long""#, "so ".repeat(300));
    run(&format!(
        r#"{long} WITH chunk_size = 512, embeddings = local, embedding_model = "first"; PUT NODE "a" {{text: "A boat."}}"#
    ));
    let (found, notes) = run(NEAREST);
    assert_eq!(found["rows"][0]["id"], "chunk:long#1", "{notes}");

    fs::rename(folder.path().join("first"), folder.path().join("moved")).unwrap();
    assert!(run(NEAREST).1.contains("no model folder"));
    assert_eq!(run(&format!(r#"SET embedding_model = "moved"; {NEAREST}"#)).0, found);
    write_model(&folder.path().join("moved"), &embedder(-1.0));
    assert!(run(NEAREST).1.contains("vector_mismatch"));
    write_model(&folder.path().join("moved"), b"not a model");
    assert!(run(NEAREST).1.contains("cannot load"));
}

#[test]
fn the_reader_gives_a_span_and_cites_the_sentence_that_holds_it() {
    let folder = tempfile::tempdir().unwrap();
    let run = |statements: &str| clew(folder.path(), &[], statements);
    write_model(&folder.path().join("reader"), &reader());
    let (filler, sentence) = ("Où. ".repeat(300), "The pilot is Odile Varnish.");
    let text = format!("The ferry sails. {filler}{sentence} So says the physician.");
    run(&format!(
        r#"EXTRACT TEXT "{text}" AS "note" WITH chunk_size = 2000; SET answerer = reader, reader_model = "reader""#
    ));

    let (answer, notes) = run(r#"ASK "Who is the pilot of the ferry?""#);
    assert_eq!(answer["answer"], "Odile Varnish", "{notes}");
    let (row, start) = (&answer["rows"][0], text.find(sentence).unwrap());
    assert_eq!([&row["document"], &row["text"]], ["note", sentence]);
    assert_eq!([&row["byte_start"], &row["byte_end"]], [start, start + sentence.len()]);
    assert_eq!(run(r#"ASK "Who says so, the physician or the doctor?""#).0["answer"], "physician");
    let (answer, notes) = run(r#"ASK "Does the ferry sail?""#);
    assert!(answer["answer"] == "The ferry sails." && notes.contains("yes or no"), "{answer}");
    assert!(run(r#"SET embeddings = local, embedding_model = "reader""#).1.contains("cannot do this job"));
}

#[test]
fn the_reranker_lifts_the_passage_that_it_finds_relevant() {
    let folder = tempfile::tempdir().unwrap();
    let run = |statements: &str| clew(folder.path(), &[], statements);
    write_model(&folder.path().join("reranker"), &reranker());
    run(
        r#"EXTRACT TEXT "The ferry has no doctor." AS "none"; EXTRACT TEXT "The ferry has a physician." AS "one""#,
    );
    let ask = r#"ASK "Is a doctor on the ferry?""#;
    assert_eq!(run(ask).0["rows"][0]["document"], "none");
    let (answer, notes) = run(&format!(r#"{ask} WITH reranker = local, reranker_model = "reranker""#));
    assert_eq!(answer["rows"][0]["document"], "one", "{notes}");
}

#[test]
fn a_renamed_model_is_pinned_and_the_hubs_own_variables_hold() {
    let (folder, (url, requests)) = (tempfile::tempdir().unwrap(), hub());
    fs::create_dir(folder.path().join("hf")).unwrap();
    fs::write(folder.path().join("hf/token"), "saved\n").unwrap();
    let variables = [
        ("HF_ENDPOINT", &*url),
        ("HF_HUB_OFFLINE", "0"),
        ("HOME", folder.path().to_str().unwrap()),
        ("HF_HOME", "~/hf"),
    ];
    let (_, notes) =
        clew(folder.path(), &variables, r#"SET embeddings = local, embedding_model = "old/name""#);
    let pinned = fs::read_to_string(folder.path().join("hf/hub/models--old--name/refs/main"));
    assert_eq!(pinned.expect(&notes), COMMIT);
    assert!(requests.lock().unwrap()[0].contains("Bearer saved"));
}

#[test]
fn the_version_that_made_the_vectors_is_found_after_the_ref_has_moved() {
    let folder = tempfile::tempdir().unwrap();
    let run = |statements: &str| clew(folder.path(), &[], statements);
    let cache = folder.path().join("home/hub/models--Xenova--all-MiniLM-L6-v2");
    write_model(&cache.join("snapshots/first"), &embedder(1.0));
    run(&format!("{GRAPH} SET embeddings = local"));
    write_model(&cache.join("snapshots/second"), &embedder(-1.0));
    fs::create_dir(cache.join("refs")).unwrap();
    for commit in ["second", "incomplete"] {
        fs::write(cache.join("refs/main"), commit).unwrap();
        assert_eq!(run(NEAREST).0["rows"][0]["id"], "b");
    }
}

#[test]
fn a_models_own_files_give_its_pooling_and_prefixes() {
    let score = |file: &str, content: &str| {
        let folder = tempfile::tempdir().unwrap();
        write_model(&folder.path().join("model"), &embedder(1.0));
        fs::create_dir(folder.path().join("model/1_Pooling")).unwrap();
        fs::write(folder.path().join("model").join(file), content).unwrap();
        let statements =
            r#"PUT NODE "ferry" {text: "A doctor."}; SET embeddings = local, embedding_model = "model""#;
        let (found, notes) = clew(folder.path(), &[], &format!("{statements}; {NEAREST}"));
        found["rows"][0]["score"].as_f64().expect(&notes)
    };
    let plain = score("README.md", "");
    assert!(score("1_Pooling/config.json", r#"{"pooling_mode_cls_token": true}"#) != plain);
    assert!(score("config_sentence_transformers.json", r#"{"prompts": {"query": "ferry "}}"#) != plain);
}
