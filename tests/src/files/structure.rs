//! What authors write beside their prose: sections, definitions, statuses and other names.

use serde_json::json;

use super::{Desk, assert_mentions};

const CHANGES: &str = "---\naliases: [Harbour log]\n---\n# Changes\n\n## 2.1.0 (2024-03-01)\n\n### Added\n\n- Night ferries.\n- A crane.\n\n\
                       ### Fixed\n\n- The north light.\n\n## 2.0.1\n\n<!-- a\nb -->\n\n- Dogs ride for 3 crowns.\n";

fn answer(desk: &Desk, question: &str) -> String {
    desk.db.ask(question).run().unwrap().text
}

#[test]
fn a_quotation_cites_its_section_and_its_line_in_the_file() {
    let page = "<h1>Handbook</h1><h2 id=pay>Pay</h2><p>It comes monthly.<h2 id=off>Leave</h2><p>Staff get 28 days of holiday.";
    let desk = Desk::with(&[("in/changes.md", CHANGES), ("in/book.html", page)]);
    desk.run("EXTRACT FROM '%/in'");
    let cited = |question: &str| {
        let row = desk.rows(&format!("ASK '{question}'"))[0].take();
        json!([row["document"], row["section"], row["anchor"], row["line"]])
    };
    assert_eq!(cited("What do dogs ride for?"), json!(["changes.md", "Changes > 2.0.1", "201", 22]));
    assert_eq!(cited("How many days of holiday?"), json!(["book.html", "Handbook > Leave", "off", null]));
}

#[test]
fn a_section_is_read_back_and_quoted_whole_when_it_is_named() {
    let desk = Desk::with(&[("changes.md", CHANGES)]);
    desk.run("EXTRACT FROM '%/changes.md'");
    assert_eq!(desk.column("SHOW OUTLINE OF 'changes.md'", "line"), json!([4, 6, 8, 13, 17]));
    assert_eq!(
        desk.column("SHOW SECTION 'fixed' OF 'changes.md'", "text"),
        json!(["### Fixed\n\n- The north light."])
    );
    desk.fails("SHOW SECTION 'Fixd' OF 'changes.md'", &["no section", "Fixed"]);
    let whole = answer(&desk, "What changed in version 2.1.0?");
    assert_mentions(&whole, &["- Night ferries.\n- A crane.", "north light"]);
    assert!(!whole.contains("Dogs"), "{whole}");
    let read = desk.db.call_tool("read", r#"{"nodes": ["changes.md"], "section": "2.0.1"}"#).unwrap();
    assert!(read.contains("Dogs") && !read.contains("crane"), "{read}");
}

#[test]
fn a_document_is_found_by_its_alias_and_its_files_name_and_keeps_its_text() {
    let desk = Desk::with(&[("in/quay.md", CHANGES)]);
    desk.run("EXTRACT FROM '%/in'");
    for words in ["harbour", "quay"] {
        assert_eq!(desk.column(&format!("SEARCH '{words}' TYPE document"), "id"), json!(["quay.md"]));
        assert_eq!(desk.column(&format!("EXPLORE '{words}' LIMIT 1"), "id"), json!(["chunk:quay.md#1"]));
    }
    assert!(
        desk.column("NODES 'quay.md' | RETURN text", "text")[0].as_str().unwrap().starts_with("# Changes")
    );
    desk.write("in/quay.md", CHANGES.replace("Harbour", "Port"));
    desk.run("EXTRACT FROM '%/in'");
    assert_eq!(desk.rows("SEARCH 'harbour'"), json!([]));
}

#[test]
fn a_definition_comes_before_its_uses_and_is_quoted_as_written() {
    let definition = "def load(path):\n    return None if path else True";
    let desk = Desk::with(&[
        ("in/store.py", &format!("import os\n\n{definition}\n")),
        ("in/main.py", "# Load is defined elsewhere.\ndef load_all():\n    load(load(1))\n"),
    ]);
    desk.run("EXTRACT FROM '%/in'");
    let first = desk.rows("ASK 'Where is load defined?'")[0].take();
    assert_eq!(json!([first["text"], first["line"], first["section"]]), json!([definition, 3, "load"]));
    assert_eq!(desk.column("NODES TYPE entity | ORDER BY name", "name"), json!(["load", "load_all"]));
}

#[test]
fn a_superseded_document_comes_after_its_successor_and_is_marked_whichever_says_so() {
    let (old, new) = (
        "The berth fee is 40 crowns. Pay the berth fee daily.",
        "From now on boats pay a berth fee of 55 crowns.",
    );
    for (old_head, new_head) in [
        ("Superseded-By: 2\n\n", ""),
        ("", "---\nsupersedes: '[[fee-1]]'\n---\n"),
        ("", "Replaces: RFC 1\n\n"),
    ] {
        let desk = Desk::with(&[
            ("in/fee-1.md", &format!("{old_head}{old}")),
            ("in/fee-2.md", &format!("{new_head}{new}")),
        ]);
        desk.run("EXTRACT FROM '%/in'");
        let rows = desk.rows("ASK 'What is the berth fee?'");
        assert_eq!(json!([rows[0]["document"], rows[0]["status"]]), json!(["fee-2.md", null]));
        assert_mentions(rows[1]["status"].as_str().unwrap(), &["superseded by", "2"]);
    }
    let desk = Desk::with(&[("plan.md", "Status: Rejected\n\nWe shall move the quay.")]);
    desk.run("EXTRACT FROM '%/plan.md'");
    assert!(answer(&desk, "Shall we move the quay?").starts_with("[rejected] "));
}

#[test]
fn a_wikilink_leads_to_its_note_and_a_namesake_is_not_cited() {
    let desk = Desk::with(&[
        ("in/pier.md", "The north pier was drawn up by [[m-holt|its designer]]."),
        ("in/m-holt.md", "# Maren Holt\n\nHer cottage stands in Ulvik."),
        ("in/bank.md", "# Tern Bank\n\nIvo Selk is the treasurer of Tern Bank. Ivo Selk was born in Marrow."),
        ("in/works.md", "# Quell Works\n\nIvo Selk is the chief of Quell Works. Ivo Selk was born in Skarn."),
    ]);
    desk.run("EXTRACT FROM '%/in'");
    assert_mentions(&answer(&desk, "Where does the designer of the north pier live?"), &["Ulvik"]);
    let born = answer(&desk, "Where was the treasurer of Tern Bank born?");
    assert!(born.contains("Marrow") && !born.contains("Skarn"), "{born}");
}

#[test]
fn either_name_of_an_alias_finds_both() {
    let files = [
        ("in/a.md", "PTO is booked online."),
        ("in/b.md", "Annual leave is 25 days."),
        ("in/c.md", "Leave at five."),
    ];
    for statements in ["SET aliases = $; EXTRACT FROM '%/in'", "EXTRACT FROM '%/in' WITH aliases = $"] {
        let desk = Desk::with(&files);
        desk.run(&statements.replace('$', "{PTO: 'annual leave'}"));
        for name in ["pto", "annual leave"] {
            let found = desk.column(
                &format!("SEARCH '{name}' TYPE chunk LIMIT 2 | ORDER BY id | RETURN document"),
                "document",
            );
            assert_eq!(found, json!(["a.md", "b.md"]));
        }
        assert_mentions(&answer(&desk, "How many days of PTO?"), &["25 days"]);
    }
}

#[test]
fn a_deleted_entity_stays_deleted_until_it_is_restored() {
    let desk = Desk::with(&[("in/a.md", "Ada Vane lives in Ulvik."), ("in/b.md", "We sailed to Ulvik.")]);
    desk.run("EXTRACT FROM '%/in'");
    let whole = desk.graph();
    desk.run("DELETE NODE 'entity:ulvik'; EXTRACT FROM '%/in' WITH chunk_size = 100");
    assert_eq!(desk.rows("SEARCH 'Ulvik' TYPE entity"), json!([]));
    desk.run("EXTRACT FROM '%/in' WITH restore_forgotten = true; CHECK");
    assert_eq!(desk.graph(), whole);
    desk.run("NODES | DELETE; EXTRACT FROM '%/in'");
    assert_eq!(desk.graph(), whole);
}

#[test]
fn a_document_that_was_put_by_hand_is_quoted_beside_extracted_ones() {
    let desk = Desk::with(&[("mill.md", "The mill ground rye.")]);
    desk.run(
        "EXTRACT FROM '%/mill.md'; PUT NODE 'memo' TYPE document {name: 'Memo', text: 'Zebras are striped.'}",
    );
    assert_mentions(&answer(&desk, "Are zebras striped?"), &["Zebras are striped"]);
}
