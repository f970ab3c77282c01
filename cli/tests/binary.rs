//! The `clew` binary as a script or a program sees it: its streams and its exit status.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const GRAPH: &str = r#"PUT NODE "a" TYPE drug {year: 1969}; PUT NODE "b"; PUT EDGE "a" treats "b";"#;

struct Folder(TempDir);

struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn spawn(&self, arguments: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clew"));
        command.current_dir(&self.0).args(arguments).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        finish(self.spawn(arguments))
    }

    fn pipe(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        finish(child)
    }

    fn json(&self, statements: &str) -> Ran {
        self.run(&["db", "--format", "json", "-c", statements])
    }
}

fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_is_one_line_for_each_statement() {
    let ran = Folder::new().json(&format!("-- a graph\n{GRAPH} NODES | COUNT; NODES LIMIT 1"));
    let lines = lines(&ran.out);
    assert_eq!((ran.status, ran.err.as_str(), lines.len()), (Some(0), "", 5));
    assert_eq!(lines[0]["rows"], json!([]));
    assert_eq!(lines[3], json!({"rows": [{"count": 2}]}));
    assert_eq!(lines[4], json!({"rows": [{"id": "a", "type": "drug", "name": "a"}], "total": 2}));
}

#[test]
fn with_keep_going_an_error_is_its_statements_line_and_the_script_goes_on() {
    let folder = Folder::new();
    let script = "PUT NODE 'a;';\nNODES | CUONT; NODES 'none'; PUT NODE 'b';\nNODES | COUNT";
    let ran = folder.pipe(&["db", "--format=json", "--keep-going"], script);
    let lines = lines(&ran.out);
    assert_eq!((ran.status, ran.err.as_str(), lines.len()), (Some(1), "", 5));
    assert_eq!([&lines[1]["error"]["code"], &lines[1]["error"]["line"]], [&json!("syntax"), &json!(2)]);
    assert_eq!([&lines[2]["error"]["line"], &lines[2]["error"]["column"]], [&json!(2), &json!(22)]);
    assert_eq!(lines[4], json!({"rows": [{"count": 2}]}));

    let ran = folder.run(&["db", "--keep-going", "--format=csv", "-c", "CUONT; NODES | COUNT"]);
    assert_eq!((ran.status, ran.out.trim_end().lines().last()), (Some(1), Some("2")));
    assert!(ran.err.starts_with("error[syntax]"), "{}", ran.err);
    assert_eq!(folder.run(&["db", "--keep-going", "-c", "NODES"]).status, Some(0));
}

#[test]
fn a_script_stops_at_its_first_error_which_is_one_line_of_json() {
    let folder = Folder::new();
    let ran = folder.pipe(&["db", "--format=json"], "PUT NODE 'a';\nNODES; NODES\n| CUONT;\nPUT NODE 'b';");
    assert_eq!((ran.status, lines(&ran.out).len()), (Some(1), 2));
    let [line] = &lines(&ran.err)[..] else { panic!("{}", ran.err) };
    let error = &line["error"];
    assert_eq!([&error["code"], &error["line"], &error["column"]], [&json!("syntax"), &json!(3), &json!(3)]);
    assert!(error["message"].as_str().unwrap().ends_with("did you mean COUNT?"));
    assert_eq!(folder.json("NODES | COUNT").out, "{\"rows\":[{\"count\":1}]}\n");
}

#[test]
fn an_error_is_drawn_under_its_place_in_the_script() {
    let folder = Folder::new();
    let script = format!("\u{feff}{GRAPH}\r\nNEIGHBORS OF \"a\" VIA treat;\r\n");
    let utf16: Vec<u8> = script.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = r#"error[unknown_edge_type]: this graph has no edge type "treat"
  NEIGHBORS OF "a" VIA treat;
                       ^^^^^ did you mean "treats"? SCHEMA lists them all
  at line 2, column 22 of s.clew
"#;
    for bytes in [script.as_bytes(), &utf16] {
        std::fs::write(folder.0.path().join("s.clew"), bytes).unwrap();
        let ran = folder.run(&["db", "-f", "s.clew"]);
        assert_eq!((ran.status, ran.out.as_str(), ran.err.as_str()), (Some(1), "", expected));
    }
}

#[test]
fn a_statement_on_a_pipe_is_answered_before_the_input_ends() {
    let folder = Folder::new();
    let mut child = folder.spawn(&["db", "--format", "json"]);
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |statement: &str| {
        writeln!(child.stdin.as_ref().unwrap(), "{statement}").unwrap();
        answers.next().unwrap().unwrap()
    };
    ask("PUT NODE 'a;\nb';");
    assert_eq!(ask("NODES\n| RETURN id;"), r#"{"rows":[{"id":"a;\nb"}]}"#);
    assert_eq!(finish(child).status, Some(0));
}

#[test]
fn wrong_calls_exit_with_2_and_create_nothing() {
    let folder = Folder::new();
    for arguments in [
        &[][..],
        &["db", "--nonsense"],
        &["db", "--format", "xml"],
        &["db", "-c", "BEGIN", "-f", "s.clew"],
        &["db", "-f", "missing.clew"],
        &["db", "-c", "BEGIN", "--param", "nameless"],
        &["db", "-c", "BEGIN", "--param-json", "x={"],
        &["db", "-c", "BEGIN", "--param", "x=1", "--param-json", "x=1"],
    ] {
        let ran = folder.run(arguments);
        assert_eq!((ran.status, ran.out.as_str()), (Some(2), ""), "{arguments:?}");
        assert!(!ran.err.is_empty());
    }
    assert_eq!(
        lines(&folder.run(&["db", "--format", "json", "--nonsense"]).err)[0]["error"]["code"],
        "usage"
    );
    assert!(!folder.0.path().join("db").exists());
}

#[test]
fn reading_a_missing_database_fails_and_creates_nothing() {
    let folder = Folder::new();
    let ran = folder.json("NODES");
    assert_eq!((ran.status, &lines(&ran.err)[0]["error"]["code"]), (Some(1), &json!("no_database")));
    assert!(!folder.0.path().join("db").exists());
}

#[test]
fn read_only_refuses_writes() {
    let folder = Folder::new();
    folder.json(GRAPH);
    let ran = folder.run(&["db", "--read-only", "--format", "json", "-c", "NODES; DELETE NODE 'a'"]);
    assert_eq!((ran.status, lines(&ran.out).len()), (Some(1), 1));
    assert_eq!(lines(&ran.err)[0]["error"]["code"], "read_only");
}

#[test]
fn parameters_are_strings_unless_given_as_json() {
    let statements = "PUT NODE $id {a: $text, b: $json}; NODES | RETURN id, a, b";
    let parameters = ["--param", "id=x=y", "--param", "text=7", "--param-json", "json=[7, 1.5]"];
    let ran = Folder::new().run(&[&["db", "--format", "json", "-c", statements], &parameters[..]].concat());
    assert_eq!(lines(&ran.out)[1]["rows"], json!([{"id": "x=y", "a": "7", "b": [7, 1.5]}]));
}

#[test]
fn a_script_that_ends_inside_begin_rolls_back_and_says_so() {
    let folder = Folder::new();
    let ran = folder.run(&["db", "-c", "BEGIN; PUT NODE 'a'"]);
    assert!(ran.err.contains("rolled back"), "{}", ran.err);
    assert_eq!(folder.json("NODES").out, "{\"rows\":[]}\n");
}

#[test]
fn csv_is_quoted_and_inert_as_a_formula() {
    let statements =
        r#"PUT NODE "=1+1" {name: "a,\"b\"", n: -1, list: ["x"]}; NODES | RETURN id, name, n, list, none"#;
    let ran = Folder::new().run(&["db", "--format", "csv", "-c", statements]);
    assert_eq!(ran.out, "id,name,n,list,none\n'=1+1,\"a,\"\"b\"\"\",-1,\"[\"\"x\"\"]\",\n");
}

#[test]
fn tables_draw_edges_and_drop_control_sequences() {
    let statements =
        format!(r#"{GRAPH} NODES "b" | UPDATE {{name: "\u001b[31mred\u0007\u009b"}}; NEIGHBORS OF "a""#);
    let ran = Folder::new().run(&["db", "-c", &statements]);
    assert!(ran.out.contains("│ b  │ node │ red  │ a -treats-> b │"), "{}", ran.out);
}

#[test]
fn tables_outside_the_repl_are_whole() {
    let long = "word ".repeat(200) + "last";
    let puts: String = (0..60).map(|n| format!("PUT NODE 'n{n}' {{name: $long}};")).collect();
    let ran =
        Folder::new().run(&["db", "--param", &format!("long={long}"), "-c", &format!("BEGIN; {puts} NODES")]);
    assert_eq!(ran.out.matches(&long).count(), 60);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_and_succeeds_only_if_nothing_was_left() {
    let folder = Folder::new();
    folder.json(&format!("PUT NODE 'a' {{name: '{}'}}", "x".repeat(100_000)));
    for format in ["table", "json", "csv"] {
        for (statements, status) in [("NODES;", 0), ("NODES; DELETE NODE 'a'", 141)] {
            // The row is larger than a pipe holds, so the write cannot finish before the pipe is closed.
            let mut child = folder.spawn(&["db", "--format", format, "-c", statements]);
            drop(child.stdout.take());
            let ran = finish(child);
            assert_eq!((ran.status, ran.err.as_str()), (Some(status), ""), "{format}: {statements}");
        }
    }
}
