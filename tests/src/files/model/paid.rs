//! What a model was paid for stays, until a statement says to replace it.

use super::*;

const PLAIN: &str = "EXTRACT FROM '%/docs'";
const PLACES: &str = "NODES WHERE entity_type = 'place' | ORDER BY name";

#[test]
fn a_source_goes_on_with_its_extractor_and_needs_no_model_while_nothing_changes() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS[..2]);
    desk.run(EXTRACT);
    desk.write(DOCS[2].0, DOCS[2].1);
    desk.run(PLAIN);
    assert_eq!((desk.column(PLACES, "name"), server.requests().len()), (json!(["Mill", "Quay"]), 3));
    let desk = desk.reopened(clewdb::Options::new().model(""));
    assert_eq!(desk.column(PLAIN, "unchanged"), json!([3]));
    desk.write("docs/d.txt", "Dag swept Pier.");
    desk.fails(PLAIN, &["needs a language model"]);
    assert_eq!(desk.column(&format!("{PLAIN} WITH extractor = builtin; {PLACES}"), "name"), json!([]));
}

#[test]
fn neither_another_model_nor_a_reset_replaces_its_facts() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    desk.run(&format!("SET extractor = llm; {PLAIN}"));
    let graph = desk.graph();
    let desk = desk.reopened(server.options().model("another"));
    for statement in [PLAIN, "RESET extractor; EXTRACT DOCUMENTS", "EXTRACT DOCUMENTS WITH chunk_size = 99"] {
        assert_mentions(&desk.run(statement).warnings()[0], &["3 documents keep the facts"]);
    }
    assert_eq!((desk.graph(), server.requests().len()), (graph, 3));
    desk.run(&format!("{PLAIN} {{year: 1850}}; CHECK"));
    assert_eq!(desk.column(PLACES, "name"), json!(["Mill", "Quay"]));
    assert_eq!(desk.run("NODES TYPE chunk WHERE year = 1850").rows().len(), 3);
}

#[test]
fn its_summaries_stay_where_no_model_is_named() {
    let server = Server::new(|_| Response::text("By the model."));
    let desk = Desk::served(&server, &DOCS[..1]);
    let extract = format!("{PLAIN} WITH summaries = true");
    desk.run(&extract);
    let desk = desk.reopened(clewdb::Options::new().model(""));
    desk.run(&format!("{PLAIN}; {extract}"));
    assert_eq!(desk.column("NODES TYPE summary | RETURN text", "text"), json!(["By the model."]));
}

#[test]
fn a_renamed_file_is_not_paid_for_again() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    desk.run(EXTRACT);
    std::fs::rename(desk.path("docs/c.txt"), desk.path("docs/quay.txt")).unwrap();
    desk.run(&format!("{PLAIN}; CHECK"));
    let said = json!([{"chunks": ["chunk:quay.txt#1"], "phrases": ["painted"]}]);
    assert_eq!(desk.column("EDGES OF 'entity:cleo' VIA related_to", "properties"), said);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn an_edit_drops_the_replies_about_the_text_that_it_took_out_and_no_others() {
    let server = reader();
    let first = "Ada built Mill.\x0cBram sold Mill.";
    let desk = Desk::served(&server, &[("docs/a.txt", first)]);
    desk.run(EXTRACT);
    desk.write("docs/a.txt", "Ada built Mill.\x0cCleo painted Quay.");
    desk.run(PLAIN);
    desk.write("docs/a.txt", first);
    let plan = desk.rows(&format!("{PLAIN} WITH dry_run = true"))[0].take();
    assert_eq!([&plan["calls"], &plan["cached_calls"]], [1, 1]);
}
