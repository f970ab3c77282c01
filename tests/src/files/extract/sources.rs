//! What a source remembers, and what becomes of it when its files move.

use super::*;

fn rename(desk: &Desk, from: &str, to: &str) {
    std::fs::rename(desk.path(from), desk.path(to)).unwrap();
}

#[test]
fn a_plain_run_repeats_the_exclusions_properties_and_settings_of_the_last() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs' {year: 1850} WITH exclude = 'people/', chunk_size = 16");
    let graph = desk.graph();
    for plain in ["EXTRACT FROM '%/docs'", "EXTRACT FROM '%/docs/mill.md'", "EXTRACT DOCUMENTS"] {
        assert_eq!(counts(&desk, plain), [0, 0, 1, 0, 0], "{plain}");
    }
    assert_eq!(desk.graph(), graph);
    let remembered = json!(desk.run("EXTRACT FROM '%/docs'"))["remembered"].take();
    assert_eq!(remembered[first_source(&desk)], json!({"chunk_size": 16, "exclude": ["people/"]}));
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs' {} WITH exclude = []"), [1, 1, 0, 0, 0]);
    assert_eq!(desk.column("NODES 'mill.md' | RETURN properties", "properties"), json!([{"team": "rivers"}]));
}

fn first_source(desk: &Desk) -> String {
    desk.column("SHOW DOCUMENTS", "source")[0].as_str().unwrap().to_owned()
}

#[test]
fn sources_in_one_statement_each_keep_their_own_options_and_a_dry_run_changes_none() {
    let desk =
        Desk::with(&[("a/1.md", "One."), ("a/2.log", "Two."), ("b/3.md", "Three."), ("b/4.log", "Four.")]);
    desk.run("EXTRACT FROM '%/a' WITH exclude = '*.log', summaries = true; EXTRACT FROM '%/b'");
    desk.run("EXTRACT FROM '%/a' WITH exclude = [], dry_run = true");
    desk.write("a/5.md", "Five.");
    desk.write("b/6.md", "Six.");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/a', '%/b'"), [2, 0, 3, 0, 0]);
    assert_eq!(desk.column("NODES TYPE summary | RETURN document", "document"), json!(["1.md", "5.md"]));
}

#[test]
fn a_later_set_overrules_what_is_remembered_but_only_adds_to_the_exclusions() {
    let desk = docs();
    desk.write("docs/run.log", "Started.");
    desk.run("SET summaries = false; EXTRACT FROM '%/docs' WITH exclude = 'people/', summaries = true, chunk_size = 16");
    desk.run("SET exclude = '*.log', chunk_size = 300");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [0, 1, 0, 1, 0]);
    assert_eq!(desk.column("NODES TYPE summary | RETURN document", "document"), json!(["mill.md"]));
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs' WITH chunk_size = 300"), [0, 0, 1, 0, 0]);
}

#[test]
fn a_forgotten_file_stays_out_when_it_is_edited_or_renamed_until_it_is_asked_for() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs'; FORGET 'mill.md'");
    assert_mentions(&desk.run("EXTRACT FROM '%/docs'").warnings()[0], &["1 forgotten", "restore_forgotten"]);
    rename(&desk, "docs/mill.md", "docs/copy.md");
    desk.write("docs/mill.md", "Edited.");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [0, 0, 1, 0, 2]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs/mill.md'"), [1, 0, 0, 0, 0]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs' WITH restore_forgotten = true"), [1, 1, 1, 0, 0]);
    desk.run("FORGET 'mill.md', 'copy.md', 'people/Orla Venn.txt'");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/docs'"), [0, 0, 0, 0, 3]);
    assert_eq!(counts(&desk, "FORGET SOURCE '%/docs'; EXTRACT FROM '%/docs'"), [3, 0, 0, 0, 0]);
}

#[test]
fn records_without_ids_are_known_by_their_text_when_rows_shift() {
    let desk = Desk::with(&[("notes.csv", "text\nRye.\nOats.\nSalt.\n")]);
    desk.run(
        "EXTRACT FROM '%/notes.csv'; FORGET 'notes.csv#3';
         NODES 'notes.csv#1', 'chunk:notes.csv#1#1' | UPDATE {seen: true}",
    );
    desk.write("notes.csv", "text\nKelp.\nRye.\nOats.\nSalt.\n");
    desk.run("EXTRACT FROM '%/notes.csv'; CHECK");
    assert_eq!(desk.column("NODES TYPE chunk | RETURN text", "text"), json!(["Kelp.", "Rye.", "Oats."]));
    assert_eq!(desk.column("NODES WHERE seen = true", "id"), json!(["notes.csv#2", "chunk:notes.csv#2#1"]));
}

#[test]
fn a_moved_folder_keeps_its_documents_and_all_that_it_remembers() {
    let desk = docs();
    desk.write("docs/old.md", "Gone.");
    desk.write("docs/run.log", "Started.");
    desk.run("EXTRACT FROM '%/docs' WITH exclude = '*.log'; FORGET 'old.md'; NODES 'mill.md' | UPDATE {seen: true}");
    rename(&desk, "docs", "moved");
    desk.write("moved/mill.md", "It burned down.");
    assert_eq!(counts(&desk, "EXTRACT FROM '%/moved' WITH dry_run = true"), [0, 1, 1, 0, 1]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/moved'"), [0, 1, 1, 0, 1]);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/moved'"), [0, 0, 2, 0, 1]);
    assert_eq!(desk.column("NODES WHERE seen = true", "id"), json!(["mill.md"]));
    desk.fails("FORGET SOURCE '%/docs'", &["there is no source"]);
    assert_eq!(desk.rows("FORGET SOURCE '%/moved'"), json!([{"removed": 2}]));
}

#[test]
fn another_folder_does_not_take_the_place_of_one_that_is_missing() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs'");
    rename(&desk, "docs", "unmounted");
    desk.write("other/mill.md", "Another mill.");
    desk.fails("EXTRACT FROM '%/other'", &["already holds that id", "move it back"]);
    assert_eq!(desk.run("SHOW DOCUMENTS").rows().len(), 2);
}

#[test]
fn a_renamed_file_keeps_what_was_added_to_its_document_and_its_chunks() {
    for (before, after) in [("docs", "docs"), ("docs/mill.md", "docs/tide.md")] {
        let desk = docs();
        desk.run(&format!(
            "EXTRACT FROM '%/{before}'; NODES 'mill.md', 'chunk:mill.md#1' | UPDATE {{seen: true}};
             PUT NODE 'task'; PUT EDGE 'task' cites 'mill.md' {{line: 2}}; PUT EDGE 'chunk:mill.md#1' closes 'task'"
        ));
        rename(&desk, "docs/mill.md", "docs/tide.md");
        assert_eq!(json!(desk.run(&format!("EXTRACT FROM '%/{after}'")))["renamed"]["mill.md"], "tide.md");
        assert_eq!(
            desk.column("CHECK; NODES WHERE seen = true", "id"),
            json!(["tide.md", "chunk:tide.md#1"])
        );
        assert_eq!(desk.column("EDGES OF 'task' | ORDER BY type", "target"), json!(["tide.md", "task"]));
        assert_eq!(desk.column("EDGES VIA cites", "properties"), json!([{"line": 2}]));
        desk.fails("NODES 'mill.md'", &["mill.md"]);
    }
}

#[test]
fn what_is_added_to_a_chunk_follows_its_text() {
    let [dogs, fees, tides] = ["Dogs stay on a lead.", "A berth costs ten crowns.", "Tides turn at noon."];
    let desk = Desk::with(&[("rules.txt", &[fees, tides].join("\x0c"))]);
    desk.run(
        "EXTRACT FROM '%/rules.txt' WITH summaries = true; PUT EDGE 'chunk:rules.txt#2' limits 'chunk:rules.txt#1';
         NODES 'chunk:rules.txt#1', 'summary:rules.txt#1' | UPDATE {approved: true}",
    );
    let approved = |pages: &[&str]| {
        desk.write("rules.txt", pages.join("\x0c"));
        desk.column("EXTRACT FROM '%/rules.txt'; CHECK; NODES WHERE approved = true | RETURN text", "text")
    };
    assert_eq!(approved(&[dogs, tides, fees]), json!([fees, fees]));
    assert_eq!(
        desk.rows("EDGES VIA limits | RETURN source, target"),
        json!([{"source": "chunk:rules.txt#2", "target": "chunk:rules.txt#3"}])
    );
    assert_eq!(approved(&[dogs, tides, "Nets dry here."]), json!([]));
    assert_eq!(desk.rows("EDGES VIA limits"), json!([]));
}

#[test]
fn labels_and_parallel_edges_follow_a_chunk_too() {
    let desk = Desk::with(&[("rules.txt", "A berth costs ten crowns.")]);
    desk.run(
        "EXTRACT FROM '%/rules.txt'; NODES TYPE chunk | UPDATE {type: ['chunk', 'rule']}; PUT NODE 'task';
         PUT EDGE 'task' cites 'chunk:rules.txt#1' {id: 'a'}; PUT EDGE 'task' cites 'chunk:rules.txt#1' {id: 'b'}",
    );
    desk.write("rules.txt", "Dogs stay on a lead.\x0cA berth costs ten crowns.");
    assert_eq!(
        desk.column("EXTRACT FROM '%/rules.txt'; CHECK; NODES TYPE rule", "id"),
        json!(["chunk:rules.txt#2"])
    );
    assert_eq!(
        desk.rows("EDGES VIA cites | RETURN target, properties"),
        json!(["a", "b"].map(|id| json!({"target": "chunk:rules.txt#2", "properties": {"id": id}})))
    );
}

#[test]
fn an_emptied_file_or_record_takes_its_text_with_it() {
    let desk = Desk::with(&[
        ("in/a.md", "Rye."),
        ("in/b.md", "Oats."),
        ("in/c.csv", "id,text\nc,Salt.\n"),
        ("in/d.jsonl", r#"{"id": "d", "text": "Kelp."}"#),
    ]);
    desk.run("EXTRACT FROM '%/in'");
    desk.write("in/b.md", "---\ntitle: Oats\n---\n");
    desk.write("in/c.csv", "\n");
    desk.write("in/d.jsonl", r#"{"id": "d", "text": ""}"#);
    assert_eq!(counts(&desk, "EXTRACT FROM '%/in'"), [0, 0, 1, 3, 3]);
}
