//! EXTRACT and FORGET, with no model.

mod privacy;
mod sources;

use clewdb::{Cancel, Code};
use serde_json::json;

use super::{Desk, assert_mentions};

const MILL: &str = "---\nteam: rivers\n---\n# Tide Mill\nThe Tide Mill was built by Orla Venn.\n";
const ORLA: &str = "Orla Venn was born in Saltby.\r\nShe kept bees.\r\n";

fn docs() -> Desk {
    Desk::with(&[("docs/mill.md", MILL), ("docs/people/Orla Venn.txt", ORLA), ("docs/.hidden", "Not this.")])
}

#[track_caller]
fn counts(desk: &Desk, statement: &str) -> [i64; 5] {
    let rows = desk.rows(statement);
    ["added", "replaced", "unchanged", "removed", "skipped"].map(|name| rows[0][name].as_i64().unwrap())
}

#[test]
fn files_are_named_by_their_path_and_titled_by_heading_or_name() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs' {year: 1850}");
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["mill.md", "people/Orla Venn.txt"]));
    assert_eq!(desk.column("SHOW DOCUMENTS", "title"), json!(["Tide Mill", "Orla Venn"]));
    assert_eq!(
        desk.rows("NODES TYPE chunk WHERE team = 'rivers' | RETURN document, year, text"),
        json!([{"document": "mill.md", "year": 1850, "text": "# Tide Mill\nThe Tide Mill was built by Orla Venn."}])
    );
}

#[test]
fn a_record_has_its_own_id_or_its_row_and_never_the_file_as_title() {
    let desk = Desk::with(&[
        (
            "in/a.jsonl",
            "{\"id\": 7, \"title\": \"Seven\", \"text\": \"One.\", \"n\": 1}\n{\"text\": \"Two.\"}",
        ),
        ("in/b.csv", "Id;Text\n007;Three."),
        ("in/c.csv", "town,people\nSaltby,410"),
    ]);
    desk.run("EXTRACT FROM '%/in'");
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["007", "7", "a.jsonl#2", "c.csv#1"]));
    assert_eq!(desk.column("SHOW DOCUMENTS", "title"), json!([null, "Seven", null, null]));
    assert_eq!(
        desk.column("NODES TYPE chunk WHERE people = 410 | RETURN text", "text"),
        json!(["town: Saltby\npeople: 410"])
    );
}

#[test]
fn no_text_of_a_record_is_lost_whatever_its_fields_are_called() {
    let records = [
        json!({"id": "a", "abstract": "Kelp grows.", "body": "We measured it."}),
        json!({"id": "b", "problem": "It sticks.", "steps": ["Oil it.", "Wait."], "part": {"name": "Winch"}}),
    ];
    let desk = Desk::with(&[("in.jsonl", &format!("{}\n{}", records[0], records[1]))]);
    assert_eq!(
        desk.column("EXTRACT FROM '%/in.jsonl'; NODES TYPE chunk | RETURN text", "text"),
        json!([
            "Kelp grows.\n\nWe measured it.",
            "problem: It sticks.\nsteps: Oil it.\nsteps: Wait.\npart.name: Winch"
        ])
    );
}

#[test]
fn a_second_run_touches_only_what_changed_and_ends_as_a_fresh_build() {
    let desk = docs();
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [2, 0, 0, 0, 0]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs/people/../'"), [0, 0, 2, 0, 0]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs/mill.md'"), [0, 0, 1, 0, 0]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs' WITH chunk_size = 16"), [0, 2, 0, 0, 0]);
    let now = [("docs/mill.md", "# Tide Mill\nIt burned down."), ("docs/new.md", "Saltby has a Tide Mill.")];
    std::fs::remove_dir_all(desk.path("docs/people")).unwrap();
    now.iter().for_each(|(name, text)| desk.write(name, text));
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [1, 1, 0, 1, 0]);
    let fresh = Desk::with(&now);
    fresh.run("EXTRACT FROM '%/docs' WITH chunk_size = 16");
    assert_eq!(desk.graph(), fresh.graph());
}

#[test]
fn what_cannot_be_read_is_named_and_its_earlier_version_stays() {
    let desk = docs();
    desk.write("docs/rows.jsonl", "{\"id\": \"a\", \"text\": \"A.\"}\n{\"id\": \"b\", \"text\": \"B.\"}\n");
    desk.run("EXTRACT FROM '%/docs'");
    let before = desk.graph();
    desk.write("docs/mill.md", [0, 159, 146, 150, 0, 1]);
    desk.write("docs/empty.txt", " \n");
    desk.write("docs/rows.jsonl", "{\"id\": \"a\", \"text\"\n{\"id\": \"b\", \"text\": \"B.\"}\n");
    let warnings = desk.run("EXTRACT FROM '%/docs'").warnings().join("\n");
    assert_mentions(
        &warnings,
        &["mill.md: this is a binary file", "empty.txt: the file is empty", "rows.jsonl, line 1"],
    );
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [0, 0, 2, 0, 3]);
    assert_eq!(desk.graph(), before);
}

#[test]
fn a_missing_or_emptied_source_is_an_error_until_it_is_forgotten() {
    let desk = docs();
    desk.fails("EXTRACT FROM '%/doc'", &["cannot read", "doc"]);
    assert!(!desk.path("db").exists());
    desk.run("EXTRACT FROM '%/docs'");
    let before = desk.graph();
    std::fs::remove_dir_all(desk.path("docs")).unwrap();
    desk.fails("EXTRACT FROM '%/docs'", &["FORGET SOURCE"]);
    desk.write("docs/mill.md", "");
    desk.fails("EXTRACT FROM '%/docs'", &["gives no documents", "FORGET SOURCE"]);
    assert_eq!(desk.graph(), before);
    std::fs::remove_dir_all(desk.path("docs")).unwrap();
    assert_eq!(desk.rows("FORGET SOURCE '%/docs/'"), json!([{"removed": 2}]));
    assert_eq!(desk.graph(), (vec![], vec![]));
}

#[test]
fn a_named_source_prefixes_its_ids_and_can_move() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs' AS 'wiki'");
    std::fs::rename(desk.path("docs"), desk.path("moved")).unwrap();
    assert_eq!(counts(&desk, "EXTRACT FROM '%/moved' AS 'wiki'"), [0, 0, 2, 0, 0]);
    desk.run("FORGET 'wiki/mill.md'");
    desk.fails("FORGET 'wiki/people/Orla Ven.txt'", &["did you mean \"wiki/people/Orla Venn.txt\""]);
    desk.fails("FORGET SOURCE 'wiky'", &["did you mean \"wiki\""]);
    assert_eq!(desk.rows("FORGET SOURCE 'wiki'"), json!([{"removed": 1}]));
}

#[test]
fn an_id_that_two_places_claim_is_an_error_that_names_both() {
    let [one, other, third] =
        [(1, "One."), (1, "Other."), (3, "Third.")].map(|(id, text)| json!({"id": id, "text": text}));
    let desk = Desk::with(&[("a.jsonl", &format!("{one}")), ("b.jsonl", &format!("{third}\n{other}"))]);
    desk.fails("EXTRACT FROM '%/a.jsonl', '%/b.jsonl'", &["a.jsonl, line 1", "b.jsonl, line 2"]);
    desk.run("EXTRACT FROM '%/a.jsonl'");
    desk.fails("EXTRACT FROM '%/b.jsonl'", &["a.jsonl", "b.jsonl", "\"1\"", "AS"]);
    desk.fails("EXTRACT TEXT 'Mine.' AS '1'", &["EXTRACT TEXT", "a.jsonl"]);
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["1"]));
    // Read together, the two files show that the record has only moved.
    desk.write("a.jsonl", r#"{"id": 2, "text": "Two."}"#);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/b.jsonl', '%/a.jsonl'"), [2, 1, 0, 0, 0]);
}

#[test]
fn text_can_be_extracted_replaced_and_forgotten() {
    let desk = Desk::with(&[]);
    assert_eq!(counts(&desk, "EXTRACT TEXT 'Bees swarm in May.' AS 'note' {title: 'Bees'}"), [1, 0, 0, 0, 0]);
    assert_eq!(
        counts(&desk, "EXTRACT TEXT 'Bees swarm in June.' AS 'note' {title: 'Bees'}"),
        [0, 1, 0, 0, 0]
    );
    assert_eq!(
        desk.rows("SEARCH 'june' | RETURN name, document"),
        json!([{"name": "Bees", "document": "note"}])
    );
    desk.fails("BEGIN; FORGET 'note'", &["inside a transaction"]);
    desk.run("ROLLBACK; FORGET 'note'");
    assert_eq!(desk.graph(), (vec![], vec![]));
}

#[test]
fn a_database_inside_the_folder_is_not_read_as_documents() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/'");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/'"), [0, 0, 2, 0, 0]);
}

#[test]
fn a_cancelled_extraction_writes_nothing() {
    let (desk, cancel) = (docs(), Cancel::new());
    let db = desk.db.clone().with_cancel(cancel.clone()).with_progress(move |progress| {
        if progress.task == "extracting documents" {
            cancel.cancel();
        }
    });
    assert_eq!(db.extract(desk.path("docs")).run().unwrap_err().code(), Code::Cancelled);
    assert_eq!(desk.attempt("SHOW DOCUMENTS").unwrap_err().code(), Code::NoDatabase);
}

#[test]
fn exclude_passes_over_what_a_gitignore_would() {
    let desk = docs();
    let ids = |exclude: &str| {
        desk.run(&format!("EXTRACT FROM '%/docs' WITH exclude = {exclude}"));
        desk.column("SHOW DOCUMENTS", "id")
    };
    assert_eq!(ids("'people/'"), json!(["mill.md"]));
    assert_eq!(ids("['*.*', '!*.txt']"), json!(["people/Orla Venn.txt"]));
    assert_eq!(ids("'/Orla*'"), json!(["mill.md", "people/Orla Venn.txt"]));
    desk.fails("EXTRACT FROM '%/docs' WITH exclude = '{a'", &["exclude has a wrong pattern", ".gitignore"]);
}

#[test]
fn the_assets_of_a_site_are_skipped_in_one_warning_but_a_program_is_read() {
    let desk = Desk::with(&[("code/index.html", "<p>A demo."), ("code/main.js", "run()")]);
    (0..12).for_each(|number| desk.write(&format!("site/{number:02}.html"), "<p>A page."));
    (0..11).for_each(|number| desk.write(&format!("site/{number:02}.js"), "index()"));
    let output = desk.run("EXTRACT FROM '%/site'");
    let [warning] = output.warnings() else { panic!("{:?}", output.warnings()) };
    assert_mentions(warning, &["skipped 11 files, such as 00.js, 01.js, 02.js", "name it on its own"]);
    assert_eq!(json!(output)["skipped_files"][10]["file"], json!(desk.path("site/10.js")));
    assert_eq!(counts(&desk, "EXTRACT FROM '%/code', '%/site/00.js'"), [3, 0, 0, 0, 0]);
}
