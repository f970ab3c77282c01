//! Choosing the documents to forget.

use serde_json::json;

use super::Desk;

fn notes() -> Desk {
    let desk = Desk::with(&[]);
    desk.run(
        "EXTRACT TEXT 'Ada Quill mends the mill.' AS 'drafts/a' {user: 'ana'};
         EXTRACT TEXT 'The ferry is late.' AS 'drafts/old/b' {user: 'bo'};
         EXTRACT TEXT 'The pier is new.' AS '*' {user: 'ana'}",
    );
    desk
}

#[test]
fn a_pattern_chooses_documents_by_id_and_a_plain_id_is_no_pattern() {
    let desk = notes();
    desk.fails("FORGET MATCHING 'drafts/*', 'draft/*'", &["no document's id matches \"draft/*\""]);
    assert_eq!(desk.rows("FORGET '*'")[0]["removed"], 1);
    assert_eq!(
        json!(desk.run("FORGET MATCHING 'drafts/*'"))["documents"],
        json!(["drafts/a", "drafts/old/b"])
    );
    assert_eq!(desk.rows("NODES"), json!([]));
}

#[test]
fn rows_choose_the_documents_that_they_are_or_are_chunks_of() {
    let desk = notes();
    desk.fails("SEARCH 'Quill' | FORGET", &["entity", "TYPE chunk"]);
    assert_eq!(desk.rows("NODES WHERE user = 'ana' | FORGET WITH dry_run = true")[0]["removed"], 2);
    assert_eq!(desk.rows("SEARCH 'nothing' | FORGET")[0]["removed"], 0);
    desk.run("SEARCH 'ferry' TYPE chunk | FORGET");
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["*", "drafts/a"]));
}
