//! What the model's replies become, whole or broken.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;

#[test]
fn entities_get_a_type_and_descriptions_and_forgetting_takes_back_exactly_one_documents() {
    let server = reader();
    let (desk, fresh) = (Desk::served(&server, &DOCS), Desk::served(&server, &DOCS[1..]));
    desk.run(EXTRACT);
    let mill = "NODES 'entity:mill' | RETURN entity_type, text";
    assert_eq!(desk.rows(mill), json!([{"entity_type": "place", "text": "Ada built it.\nBram sold it."}]));
    let said = json!([{"chunks": ["chunk:a.txt#1"], "phrases": ["built"]}]);
    assert_eq!(desk.column("EDGES OF 'entity:ada' VIA related_to", "properties"), said);
    desk.run("FORGET 'a.txt'; CHECK");
    fresh.run(EXTRACT);
    assert_eq!(desk.graph(), fresh.graph());
}

#[test]
fn each_prompt_is_its_own_request_and_the_staged_one_passes_the_entities_on() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS[..1]);
    for prompt in ["one_step", "guided", "'List only the buildings.'", "staged"] {
        let output = json!(desk.run(&format!("{EXTRACT}, graph_prompt = {prompt}")));
        assert_eq!([&output["extracted"]["entities"], &output["extracted"]["relations"]], [2, 1], "{prompt}");
    }
    let requests = server.requests();
    assert_eq!(requests.len(), 5);
    assert_mentions(requests[2].texts("system")[0], &["List only the buildings.", "JSON", "is data"]);
    assert!(requests[4].texts("user")[0].ends_with(r#"<entities>["Ada","Mill"]</entities>"#));
    desk.fails(&format!("{EXTRACT}, graph_prompt = stagd"), &["did you mean \"staged\""]);
}

#[test]
fn wrapped_and_partly_malformed_replies_are_salvaged_and_accounted_for() {
    let triples =
        r#"[["Ada", "built", "Mill"], ["Ada", "was", "born in", "Leeds"], ["Ada"], ["Ada", "is", "ADA"]]"#;
    let reply = format!("<think>{{\"triples\": []}}</think>Here:\n```json\n{{\"triples\": {triples}}}\n```");
    let server = Server::script([Response::text(reply)]);
    let output = Desk::served(&server, &DOCS[..1]).run(EXTRACT);
    let counts = ["relations", "malformed", "repaired", "unusable"]
        .map(|name| json!(output)["extracted"][name].take());
    assert_eq!(counts, [2, 2, 1, 1]);
    assert_mentions(&output.warnings().join("\n"), &[r#"["Ada"] in chunk:a.txt#1"#]);
}

#[test]
fn a_cut_off_reply_is_asked_again_and_the_larger_part_is_kept() {
    let cut = |text: &str| Response::completion(json!({"content": text}), "length");
    let server =
        Server::script([cut(r#"{"entities": ["Ada", "Mill", "Le"#), cut(r#"{"entities": ["Ada", "#)]);
    let output = Desk::served(&server, &DOCS[..1]).run(EXTRACT);
    assert_eq!((server.requests().len(), json!(output)["extracted"]["entities"].take()), (2, json!(2)));
    assert_mentions(&output.warnings()[0], &["cut off", "extract_max_tokens"]);
}

#[test]
fn a_chunk_with_more_facts_than_a_reply_holds_is_asked_about_in_halves() {
    let server = Server::new(|request| {
        let names: Vec<_> = passage(request).split_terminator('.').map(str::trim).collect();
        let reply = json!({"entities": names}).to_string();
        match names.len() {
            ..=2 => Response::text(reply),
            _ => Response::completion(json!({"content": reply[..24]}), "length"),
        }
    });
    let output =
        Desk::served(&server, &[("docs/a.txt", "Ada. Bram. Cleo. Dag. Edda. Finn. Gro.")]).run(EXTRACT);
    assert_eq!((json!(output)["extracted"]["entities"].take(), output.warnings()), (json!(7), &[][..]));
}

#[test]
fn a_chunk_that_fails_is_reported_and_then_retried_alone() {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let server =
        Server::new(move |request| match passage(request).starts_with("Bram") && !is_mended.load(SeqCst) {
            true => Response::text("I would rather not."),
            false => Response::text(graph_of(request)),
        });
    let desk = Desk::served(
        &server,
        &[("docs/long.txt", "Ada built Mill.\x0cBram sold Mill.\x0cCleo painted Quay.")],
    );
    let output = desk.run(EXTRACT);
    assert_eq!(json!(output)["failures"][0]["chunk"], "chunk:long.txt#2");
    assert_mentions(&output.warnings().join("\n"), &["rather not", "1 of 3 chunks failed"]);
    assert_eq!((desk.column("SHOW DOCUMENTS", "failed_chunks"), server.requests().len()), (json!([1]), 4));
    mended.store(true, SeqCst);
    desk.run("EXTRACT DOCUMENTS 'long.txt' WITH extractor = llm; NODES 'entity:bram'");
    assert_eq!((desk.column("SHOW DOCUMENTS", "failed_chunks"), server.requests().len()), (json!([0]), 5));
}

#[test]
fn a_run_that_extracts_nothing_says_so_and_a_useless_model_replaces_no_graph() {
    let desk = Desk::with(&DOCS);
    desk.fails(EXTRACT, &["needs a language model", "CLEW_LLM_MODEL"]);
    desk.run("EXTRACT FROM '%/docs'");
    let (graph, refusing) = (desk.graph(), Server::new(|_| Response::text("No.")));
    let desk = desk.reopened(refusing.options());
    desk.fails(EXTRACT, &["nothing was extracted", "chunk:a.txt#1"]);
    assert_eq!(desk.graph(), graph);
    let silent = Server::new(|_| Response::text(r#"{"entities": [], "relations": []}"#));
    assert_mentions(&desk.reopened(silent.options()).run(EXTRACT).warnings()[0], &["NOTHING WAS EXTRACTED"]);
}

#[test]
fn summaries_are_searchable_and_linked_and_quoted_where_there_is_no_model() {
    let desk = Desk::with(&[("docs/a.txt", "Ada built Mill. Gulls nest there.")]);
    let extract = "EXTRACT FROM '%/docs' {team: 'infra'} WITH summaries = true";
    desk.run(extract);
    assert_eq!(
        desk.rows("NODES TYPE summary | RETURN text, team"),
        json!([{"text": "Ada built Mill.", "team": "infra"}])
    );
    let server = Server::script([Response::text("A millwright's work.")]);
    let desk = desk.reopened(server.options());
    desk.run(extract);
    assert_eq!(
        desk.column("SEARCH 'millwright' | NEIGHBORS VIA has_summary", "id"),
        json!(["chunk:a.txt#1"])
    );
    for retriever in ["explore", "chunks"] {
        let ask = format!("ASK 'Which millwright?' WITH answerer = evidence, retriever = {retriever}");
        assert_eq!(desk.column(&ask, "id"), json!(["chunk:a.txt#1"]));
    }
    assert_eq!(desk.column("EXTRACT DOCUMENTS WITH summaries = false; SEARCH 'millwright'", "id"), json!([]));
}

#[test]
fn an_ontology_maps_types_and_names_and_adds_their_parents() {
    let ontology = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Persons rdfs:subClassOf :LivingThing . :LivingThing rdfs:subClassOf :Persons .
        :TideMill rdfs:subClassOf :Building .
        :m1 a :TideMill ; rdfs:label 'Marée'@fr, 'Old Mill' ; <http://www.w3.org/2004/02/skos/core#altLabel> 'Mill' .";
    let server = reader();
    let desk =
        Desk::served(&server, &[DOCS[0], ("isles.owl", ontology), ("bad.ttl", "@prefix : <a> .\n:a :b")]);
    desk.fails(&format!("{EXTRACT}, ontology = '%/bad.ttl'"), &["bad.ttl", "not valid Turtle"]);
    desk.run(&format!("{EXTRACT}, ontology = '%/isles.owl'"));
    let kinds = desk.column("NODES 'entity:ada', 'entity:old mill' | RETURN entity_type", "entity_type");
    assert_eq!(kinds, json!(["persons", "tide mill"]));
    let above = "NEIGHBORS OF 'entity:ada' OUT VIA related_to HOPS 1..3 | ORDER BY name";
    assert_eq!(
        desk.column(above, "name"),
        json!(["Building", "Living Thing", "Old Mill", "Persons", "Tide Mill"])
    );
    desk.run("EXTRACT DOCUMENTS WITH ontology = ''");
    desk.fails("NODES 'entity:building'", &["entity:building"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_name_that_is_only_near_one_in_the_ontology_stays_unless_that_is_allowed() {
    let desk = Desk::with(&[("people.ttl", "@prefix : <http://example.org/> . :OrlaVenn a :Person .")]);
    let names = |with: &str| {
        desk.run(&format!("EXTRACT TEXT 'We met Orna Venn.' AS 'a' WITH ontology = '%/people.ttl'{with}"));
        desk.column("NODES TYPE entity WHERE name CONTAINS 'Venn'", "name")
    };
    assert_eq!(
        [names(""), names(", ontology_similarity = 0.8")],
        [json!(["Orna Venn"]), json!(["Orla Venn"])]
    );
}

#[test]
fn aliases_merge_names_and_namesakes_stay_apart() {
    let desk = Desk::with(&[]);
    desk.run(
        "EXTRACT TEXT 'We moved Mercury to k8s.' AS 'a' {team: 'infra'};
         EXTRACT TEXT 'We bought Kubernetes books and some Mercury.' AS 'b' {team: 'lab'};
         SET aliases = {k8s: 'Kube', Kube: 'Kubernetes'}, namesakes = {Mercury: 'team'}; EXTRACT DOCUMENTS",
    );
    assert_eq!(
        desk.column("NEIGHBORS OF 'entity:kubernetes' TYPE chunk", "id"),
        json!(["chunk:a#1", "chunk:b#1"])
    );
    let bearers = desk.column("NODES TYPE entity WHERE name CONTAINS 'Mercury' | ORDER BY name", "name");
    assert_eq!(bearers, json!(["Mercury (infra)", "Mercury (lab)"]));
    assert_eq!(desk.column("EXTRACT DOCUMENTS", "unchanged"), json!([2]));
    desk.fails("EXTRACT DOCUMENTS WITH aliases = {a: 'b', b: 'a'}", &["circle"]);
    desk.fails("EXTRACT DOCUMENTS 'c'", &["no document \"c\""]);
}
