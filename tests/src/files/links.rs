//! The links that authors write, as edges.

use serde_json::{Value, json};

use super::Desk;

const FILES: [(&str, &str); 4] = [
    (
        "in/trips.md",
        "---\nsee: ['[[Fees]]']\n---\nRead [the rules](money/rail%20rules.html#top), or [us](https://x.example).",
    ),
    (
        "in/money/rail rules.html",
        "<p>Back to <a href='../trips.md'>trips</a> and <a href=gone.html>more</a>.",
    ),
    ("in/money/fees.md", "Keep receipts, as [[trips#Costs|this]] and [[fees]] say."),
    ("in/other.md", "It has no links."),
];

fn links(desk: &Desk) -> Value {
    let rows = desk.rows("EDGES WHERE type = 'links_to' | ORDER BY source, target");
    rows.as_array().unwrap().iter().map(|row| json!([row["source"], row["target"]])).collect()
}

#[test]
fn links_become_edges_whichever_document_comes_first() {
    let expected = json!([
        ["money/fees.md", "trips.md"],
        ["money/rail rules.html", "trips.md"],
        ["trips.md", "money/fees.md"],
        ["trips.md", "money/rail rules.html"]
    ]);
    for order in [[0, 1, 2, 3], [3, 2, 1, 0]] {
        let desk = Desk::with(&[]);
        for (name, text) in order.map(|at| FILES[at]) {
            desk.write(name, text);
            desk.run("EXTRACT FROM '%/in'");
        }
        assert_eq!(links(&desk), expected);
        desk.run("EXTRACT DOCUMENTS WITH chunk_size = 16");
        assert_eq!(links(&desk), expected);
    }
}

#[test]
fn an_edge_goes_with_its_link_and_does_not_follow_a_renamed_file() {
    let desk = Desk::with(&FILES);
    desk.run("EXTRACT FROM '%/in'; PUT EDGE 'other.md' links_to 'money/fees.md'");
    desk.write("in/money/rail rules.html", "<p>Back to <a href='../other.md'>trips</a> and more.");
    std::fs::rename(desk.path("in/money/fees.md"), desk.path("in/money/costs.md")).unwrap();
    desk.run("EXTRACT FROM '%/in'");
    let expected = json!([
        ["money/costs.md", "trips.md"],
        ["money/rail rules.html", "other.md"],
        ["other.md", "money/costs.md"],
        ["trips.md", "money/rail rules.html"]
    ]);
    assert_eq!(links(&desk), expected);
}
