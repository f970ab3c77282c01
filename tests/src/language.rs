//! Golden scripts: statements, a line of `---`, and what they must give. `CLEW_BLESS=1` rewrites the results.
//!
//! Blocks are parted by empty lines and run in order on one database. A block that gives nothing has no `---`. A
//! block may instead be a directive: `@load FILE`, `@reopen`, `@read-only`, `@bind JSON` or `@show SETTING`. Two more take
//! the lines below them: `@file PATH` writes them to a file, where a lone `.` is an empty line, and `@model` makes a
//! language model of them, each `words of the request => the reply`. `…` stands for the script's own folder.

use std::fs;
use std::path::{Path, PathBuf};

use clewdb::{ChatModel, ChatRequest, Database, Error, Options, Output, Properties, Value};

fn beside(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Gives the reply of the first rule whose words the request holds.
#[derive(Clone)]
struct ScriptedModel(Vec<(String, String)>);

impl ChatModel for ScriptedModel {
    fn name(&self) -> &str {
        "scripted"
    }

    fn reply(&self, request: &ChatRequest<'_>) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
        let holds = |words: &str| request.messages.iter().any(|(_, text)| text.contains(words));
        let rule = self.0.iter().find(|(words, _)| holds(words)).ok_or("no rule fits the request")?;
        Ok(rule.1.clone())
    }
}

struct Runner {
    /// None only while it is reopened.
    database: Option<Database>,
    parameters: Properties,
    model: Option<ScriptedModel>,
    folder: tempfile::TempDir,
}

impl Runner {
    fn new() -> Self {
        let mut runner = Self {
            database: None,
            parameters: Properties::new(),
            model: None,
            folder: tempfile::tempdir().unwrap(),
        };
        runner.reopen(false);
        runner
    }

    fn reopen(&mut self, read_only: bool) {
        self.database = None;
        let mut options = Options::new().read_only(read_only);
        if let Some(model) = &self.model {
            options = options.chat_model(model.clone());
        }
        self.database = Some(options.open(self.path("db")).unwrap());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    /// The script with the results that it gives now.
    fn run(&mut self, script: &str) -> String {
        let folder = self.path("").display().to_string();
        let block = |block: &str| {
            let input = block.split("\n---\n").next().unwrap();
            let results = self.results(&input.replace("…/", &folder)).join("\n").replace(&folder, "…/");
            if results.is_empty() { input.to_owned() } else { format!("{input}\n---\n{results}") }
        };
        script.trim_end().split("\n\n").map(block).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    fn results(&mut self, input: &str) -> Vec<String> {
        let database = self.database.as_ref().unwrap();
        let Some(directive) = input.lines().find_map(|line| line.strip_prefix('@')) else {
            let parameters: Vec<_> =
                self.parameters.iter().map(|(name, value)| (&**name, value.clone())).collect();
            let outcomes = database.script(input, &parameters);
            return outcomes
                .flat_map(|outcome| outcome.map_or_else(|error| drawn(&error, input), table))
                .collect();
        };
        let below = input.lines().skip_while(|line| !line.starts_with('@')).skip(1);
        match directive.split_once(' ').unwrap_or((directive, "")) {
            ("load", file) => {
                database.query(&fs::read_to_string(beside("scripts").join(file)).unwrap(), &[]).unwrap();
            }
            ("file", name) => {
                let path = self.path(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                let lines = Vec::from_iter(below.map(|line| if line == "." { "" } else { line }));
                fs::write(path, lines.join("\n") + "\n").unwrap();
            }
            ("model", _) => {
                let rules = below.map(|line| line.split_once(" => ").unwrap());
                self.model =
                    Some(ScriptedModel(rules.map(|(words, reply)| (words.into(), reply.into())).collect()));
                self.reopen(false);
            }
            ("reopen", _) => self.reopen(false),
            ("read-only", _) => self.reopen(true),
            ("bind", json) => self.parameters.extend(serde_json::from_str::<Properties>(json).unwrap()),
            ("show", name) => {
                let settings = database.query("SHOW SETTINGS", &[]).unwrap();
                let row = settings.rows().find(|row| row["name"].as_str() == Some(name)).unwrap();
                return vec![if row["value"] == row["default"] {
                    "the default".to_owned()
                } else {
                    cell(&row["value"])
                }];
            }
            _ => panic!("unknown directive @{directive}"),
        }
        Vec::new()
    }
}

fn table(output: Output) -> Vec<String> {
    let mut rows = vec![output.columns().to_vec()];
    for row in output.rows() {
        let cells = output.columns().iter().map(|column| match (column.as_str(), &row[column]) {
            ("ms" | "seconds" | "last_read" | "disk_bytes", value) if !value.is_null() => "…".to_owned(),
            ("score", Value::Float(score)) => format!("{score:.3}"),
            (_, value) => cell(value),
        });
        rows.push(cells.collect());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap();
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(at, cell)| format!("{cell:width$}", width = width(at)));
        cells.collect::<Vec<_>>().join(" | ").trim_end().to_owned()
    };
    let mut lines = match (output.columns().len(), output.rows().len()) {
        (0, _) => Vec::new(),
        (_, 0) => vec!["(no rows)".to_owned()],
        _ => rows.iter().map(line).collect(),
    };
    let shown =
        ["total", "answer", "would_change"].into_iter().filter_map(|name| Some((name, output.field(name)?)));
    lines.extend(shown.map(|(name, value)| format!("{name}: {}", cell(value))));
    lines.extend(output.warnings().iter().map(|warning| format!("warning: {warning}")));
    lines
}

/// A string stands bare unless it could be taken for another kind of value, or for none.
fn cell(value: &Value) -> String {
    let edge = |edge: &Value| {
        let edge = edge.as_map()?;
        Some(format!("{} -{}-> {}", edge.get("source")?, edge.get("type")?, edge.get("target")?))
    };
    match value {
        Value::String(text) if !text.starts_with(char::is_alphabetic) || text.contains(char::is_control) => {
            format!("{text:?}")
        }
        Value::List(items) if let Some(edges) = items.iter().map(edge).collect::<Option<Vec<_>>>() => {
            format!("[{}]", edges.join(", "))
        }
        _ => value.to_string(),
    }
}

fn drawn(error: &Error, input: &str) -> Vec<String> {
    let mut lines = vec![format!("error[{}]: {}", error.code().as_str(), error.message())];
    lines.extend(error.span().map(|span| match &input[span] {
        "" => "  at the end".to_owned(),
        fault => format!("  at: {fault}"),
    }));
    lines.extend(error.help().map(|help| format!("  help: {help}")));
    lines
}

/// Holds the file at `path` to what `rerun` makes of it.
fn check(path: &Path, rerun: impl FnOnce(&str) -> String) {
    let expected = fs::read_to_string(path).unwrap();
    let actual = rerun(&expected);
    if std::env::var_os("CLEW_BLESS").is_some() {
        return fs::write(path, actual).unwrap();
    }
    let remedy = "if the new result is right, run the tests with CLEW_BLESS=1";
    for (expected, actual) in expected.split("\n\n").zip(actual.split("\n\n")) {
        assert!(
            expected == actual,
            "{} expects\n{expected}\n\nbut got\n{actual}\n\n{remedy}",
            path.display()
        );
    }
    assert_eq!(expected, actual, "{remedy}");
}

macro_rules! scripts {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() {
            check(&beside(concat!("scripts/", stringify!($topic), ".golden")), |script| Runner::new().run(script));
        }
    )*};
}

scripts!(lexical, search, nodes, neighbors, edges_and_paths, sets, steps, conditions);
scripts!(parallel_edges, labels, fields, dry_run, explore);
scripts!(cypher_reading, cypher_writing, cypher_errors, indexes, expressions);
scripts!(extract, ask, eval, tune, show, import_and_export, learn_and_distill, upkeep);
scripts!(algorithms, weighted_paths, topics, nearest);
scripts!(writing, transactions, parameters, settings, errors);

/// Runs the examples of a page of the manual, in order on one database.
fn check_page(name: &str) {
    check(&beside("../docs").join(name), |page| {
        let mut runner = Runner::new();
        let part = |part: &str| match part.strip_prefix("clew\n") {
            Some(script) => format!("clew\n{}", runner.run(script)),
            None => part.to_owned(),
        };
        page.split("```").map(part).collect::<Vec<_>>().join("```")
    });
}

#[test]
fn the_reference_shows_what_its_examples_give() {
    check_page("language.md");
}

#[test]
fn the_page_of_algorithms_shows_what_its_examples_give() {
    check_page("algorithms.md");
}

#[test]
fn the_page_on_cypher_shows_what_its_examples_give() {
    check_page("cypher.md");
}

#[test]
fn the_settings_page_lists_the_table() {
    let runner = Runner::new();
    let shown = runner.database.as_ref().unwrap().query("BEGIN; SHOW SETTINGS", &[]).unwrap();
    let mut stages = Vec::<(String, String)>::new();
    for (row, setting) in shown.rows().zip(clewdb::Setting::all()) {
        let stage = row["stage"].to_string();
        let at = stages.iter().position(|(known, _)| *known == stage).unwrap_or_else(|| {
            stages.push((stage, "| Setting | Default | Takes | Meaning |\n|---|---|---|---|\n".to_owned()));
            stages.len() - 1
        });
        let default = Some(row["default"].to_string()).filter(|text| !text.is_empty());
        let (name, default) = (setting.name(), default.unwrap_or("\"\"".to_owned()));
        stages[at].1 += &format!("| `{name}` | `{default}` | {} | {} |\n", setting.takes(), setting.help());
    }
    check(&beside("../docs/settings.md"), |page| {
        let sections = stages.iter().map(|(stage, table)| format!("\n## {stage}\n\n{table}"));
        page.split("\n## ").next().unwrap().to_owned() + &sections.collect::<String>()
    });
}
