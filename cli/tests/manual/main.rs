//! Runs the examples of the README and of each page, in order, beside a copy of `examples/`.
//!
//! | A block of | Is |
//! |---|---|
//! | `clew` | run as a script on the page's database. From the first that mentions `llm`, a scripted model is named. |
//! | `console` | run by a shell, and must print what it shows, where `…` stands for anything |
//! | `rust` | a piece of `programs.rs`, which runs |
//! | `python` | run by the Python package's tests |
//! | `json` | parsed |
//! | `sh`, `text`, `toml` | not run: it installs, measures or only describes |

mod links;
mod programs;
#[allow(dead_code, reason = "it serves other tests too")]
#[path = "../../../tests/src/server.rs"]
mod server;
#[path = "../local_models/tiny.rs"]
mod tiny;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use server::{Request, Response, Server};
use tempfile::TempDir;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain([root().join("README.md")])
        .collect()
}

/// A folder with the examples, and with tiny models cached under the names of the default ones.
fn desk() -> TempDir {
    let desk = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(root().join("examples"))
            .arg(desk.path())
            .status()
            .unwrap()
            .success()
    );
    for (name, weights) in [
        ("all-MiniLM-L6-v2", tiny::embedder(1.0)),
        ("distilbert-base-cased-distilled-squad", tiny::reader()),
        ("ms-marco-MiniLM-L-6-v2", tiny::reranker()),
    ] {
        let cache = desk.path().join(format!("hub/models--Xenova--{name}"));
        tiny::write_model(&cache.join("snapshots/0"), &weights);
        fs::create_dir(cache.join("refs")).unwrap();
        fs::write(cache.join("refs/main"), "0").unwrap();
    }
    desk
}

fn model(request: &Request) -> Response {
    let (ada, mill) = (json!({"name": "Ada", "type": "person"}), json!({"name": "Mill", "type": "place"}));
    let built = json!({"source": "Ada", "relation": "built", "target": "Mill"});
    match request.body.get("tools") {
        Some(_) => Response::calls(&[("finish", json!({}))]),
        None => Response::text(
            json!({"entities": [ada, mill], "relations": [built], "answer": "Ada", "sources": [1]}),
        ),
    }
}

/// What `script` prints on both streams. It must succeed.
fn shell(desk: &Path, server: Option<&Server>, script: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_clew")).parent().unwrap();
    let mut command = Command::new("sh");
    command.current_dir(desk).env_clear().env("PATH", format!("{}:/usr/bin:/bin", folder.display()));
    command.env("HF_HOME", desk).env("HF_HUB_OFFLINE", "1");
    if let Some(server) = server {
        command.env("CLEW_LLM_MODEL", "scripted").env("CLEW_LLM_URL", server.url());
    }
    let output = command.args(["-ec", &format!("exec 2>&1\n{script}")]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{script}\nfails:\n{printed}");
    printed
}

/// Whether `text` holds the pieces of `shown` in order, however either is wrapped or indented.
fn holds(text: &str, shown: &str) -> bool {
    let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = flat(text);
    shown.split('…').try_fold(text.as_str(), |rest, piece| Some(rest.split_once(&flat(piece))?.1)).is_some()
}

fn run(page: &Path) {
    let (desk, text, mut server) = (desk(), fs::read_to_string(page).unwrap(), None);
    for block in text.split("\n```").skip(1).step_by(2) {
        let (kind, body) = block.split_once('\n').unwrap();
        match kind {
            // The golden scripts' runner holds these pages to their results.
            "clew"
                if ["language.md", "algorithms.md", "cypher.md"].iter().any(|name| page.ends_with(name)) => {}
            "clew" => {
                if body.contains("llm") {
                    server.get_or_insert_with(|| Server::new(model));
                }
                shell(desk.path(), server.as_ref(), &format!("clew page <<'END'\n{body}\nEND"));
            }
            "console" => {
                for step in format!("\n{body}").split("\n$ ").skip(1) {
                    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                    let printed = shell(desk.path(), None, command);
                    assert!(
                        holds(&printed, shown),
                        "{command}\nshould print\n{shown}\nbut prints\n{printed}"
                    );
                }
            }
            "rust" => assert!(holds(include_str!("programs.rs"), body), "programs.rs lacks\n{body}"),
            "json" => assert!(serde_json::from_str::<Value>(body).is_ok(), "{body}"),
            "python" | "sh" | "text" | "toml" => {}
            _ => panic!("this block must say what it is:\n{body}"),
        }
    }
}

#[test]
fn the_examples_of_every_page_run() {
    std::thread::scope(|scope| {
        for page in pages() {
            let named = std::thread::Builder::new().name(page.display().to_string());
            named.spawn_scoped(scope, move || run(&page)).unwrap();
        }
    });
}

#[test]
fn the_demo_reaches_the_document_that_shares_no_name_with_its_question() {
    let printed = shell(desk().path(), None, "clew demo -f examples/demo.clew");
    assert!(holds(&printed, "born in Skerrow … people/odile-varnish.md … recall@5"), "{printed}");
}
