//! What ASK quotes from documents, and when it declines.

use clewdb::Answer;

use crate::graph::Graph;

/// Asks the example documents and these further ones.
fn ask(documents: &[&str], question: &str) -> Answer {
    let graph = Graph::new("EXTRACT FROM $isles");
    for (number, &text) in documents.iter().enumerate() {
        let parameters = [("text", text.into()), ("id", format!("note{number}").into())];
        graph.db.query("EXTRACT TEXT $text AS $id", &parameters).unwrap();
    }
    graph.db.ask(question).run().unwrap()
}

#[track_caller]
fn assert_first_quotation(document: &str, question: &str, parts: &[&str]) {
    let first = ask(&[document], question).evidence.remove(0);
    assert!(first.cited && parts.iter().all(|part| first.text.contains(part)), "{first:?}");
}

#[test]
fn a_value_comes_with_its_subject() {
    let settings = "# Settings\n\nmax_crew (integer)\n\nHow many may board. More are turned away at the pier. \
                    The default is 12.\n\nmax_load (integer)\n\nHow much may be stowed. The default is 900 kg.";
    assert_first_quotation(settings, "What is the default of max_load?", &["max_load", "900 kg"]);
}

#[test]
fn a_row_comes_with_its_header() {
    for rows_between in [1, 300] {
        let rows = String::from_iter((0..rows_between).map(|number| format!("| Boat{number} | 512 |\n")));
        let table = format!("| Vessel | Tonnage |\n|---|---|\n{rows}| Zephyr | 799 |");
        assert_first_quotation(&table, "What is the tonnage of Zephyr?", &["Tonnage", "799"]);
    }
}

#[test]
fn a_message_comes_with_its_speaker() {
    let chat = "Ann: Good morning, all.\nBob: Morning! The roads were dreadful. Still, here we are. \
                I have ordered the new winch from the foundry.\nAnn: Thank you.\nBob: Not at all.";
    assert_first_quotation(chat, "Who ordered the winch?", &["Bob:", "winch"]);
}

#[test]
fn a_sentence_about_another_code_is_left_out() {
    let orders = "Order 100516 shipped on Monday. Order 100517 shipped on Friday.";
    assert_eq!(
        ask(&[orders], "When was order 100517 shipped?").evidence[0].text,
        "Order 100517 shipped on Friday."
    );
    let invoices = "Invoice INV20418 was paid in May. Invoice INV20419 was paid in June.";
    assert_eq!(
        ask(&[invoices], "When was INV20419 paid?").evidence[0].text,
        "Invoice INV20419 was paid in June."
    );
}

#[test]
fn what_several_documents_say_alike_is_quoted_once() {
    let notice = "The winch on the north pier is oiled on every first Monday of the month.";
    let copies =
        [format!("Notice. {notice}"), format!("Reminder. {notice}"), notice.replace("every", "each")];
    let answer = ask(&copies.each_ref().map(String::as_str), "When is the winch oiled?");
    assert_eq!(answer.text.matches("is oiled").count(), 1, "{}", answer.text);
}

#[test]
fn a_question_that_the_documents_cannot_answer_is_declined_and_the_nearest_passages_are_shown() {
    let answer = ask(&[], "Which film won the Palme d'Or at Cannes?");
    assert_eq!(answer.text, "No answer was found in the documents. They do not mention Palme, Cannes.");
    assert!(!answer.evidence.is_empty() && answer.evidence.iter().all(|one| !one.cited));
}

#[test]
fn a_reason_leaves_out_words_that_tell_nothing() {
    let answer = ask(&["You can oil my winch with linseed."], "Can I oil my winch?");
    assert_eq!(answer.evidence[0].link, "matches oil, winch");
}

#[test]
fn a_quotation_can_be_the_whole_paragraph() {
    let clause = "The tenant shall oil the winch. This is due each spring. A receipt is to be kept.";
    let db =
        &Graph::new(&format!("EXTRACT TEXT 'Gulls nest here.\\n\\n{clause}\\n\\nRent is low.' AS 'lease'"))
            .db;
    let ask = || db.ask("Who oils the winch?");
    assert_eq!(ask().run().unwrap().text, "The tenant shall oil the winch.");
    assert_eq!(ask().with("quotation", "paragraphs").run().unwrap().text, clause);
}
