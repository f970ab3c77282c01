//! Documents that are not plain text, and the official question files.

use serde_json::json;

use super::{Desk, assert_mentions};

/// A PDF whose pages have these instructions. The font is `F`, and `Self` is a form that draws itself.
fn pdf(pages: &[&str]) -> String {
    let stream = |entries: &str, content: &str| {
        format!("<< {entries} /Length {} >>\nstream\n{content}\nendstream", content.len())
    };
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let resources =
        "/Resources << /Font << /F 3 0 R >> /XObject << /Self 4 0 R >> >> /MediaBox [0 0 612 792]";
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Count {} /Kids [{kids}] {resources} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>".to_owned(),
        stream("/Subtype /Form", "/Self Do"),
    ];
    for content in pages {
        objects.push(format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2));
        objects.push(stream("", content));
    }
    let (mut file, size) = ("%PDF-1.4\n".to_owned(), objects.len() + 1);
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len())
}

fn says(text: &str) -> String {
    format!("BT /F 12 Tf 72 700 Td ({text}) Tj ET")
}

#[test]
fn evidence_cites_the_page_and_a_bad_page_costs_only_itself() {
    let unknown_font = "BT /Missing 12 Tf (Lost) Tj ET";
    let pages =
        [&says("The mill grinds rye."), "", unknown_font, "/Self Do", &says("Ada Vane built the sluice.")];
    let desk = Desk::with(&[("mill.pdf", &pdf(&pages))]);
    let output = desk.run("EXTRACT FROM '%/mill.pdf'");
    assert_mentions(&output.warnings().join("\n"), &["2 of 5 pages have no text", "scanned: 2, 4"]);
    assert_eq!(desk.column("SEARCH 'lost' TYPE chunk | RETURN page", "page"), json!([3]));
    let evidence = desk.rows("ASK 'Who built the sluice?'")[0].take();
    let cited = [&evidence["document"], &evidence["page"], &evidence["text"]];
    assert_eq!(cited, [&json!("mill.pdf"), &json!(5), &json!("Ada Vane built the sluice.")]);
}

#[test]
fn scanned_damaged_and_empty_documents_are_skipped_by_name() {
    let whole = pdf(&[&says("Rye.")]);
    let desk = Desk::with(&[
        ("docs/a.pdf", &pdf(&["0 0 9 9 re f"])),
        ("docs/b.pdf", &whole[..200]),
        ("docs/c.docx", "Not a zip."),
        ("docs/d.html", "<script>render()</script>"),
        ("docs/e.HTM", "<title>Quay</title><p>Boats &amp; nets."),
    ]);
    let output = desk.run("EXTRACT FROM '%/docs'");
    let causes =
        [["a.pdf", "scanned"], ["b.pdf", "damaged"], ["c.docx", "not a DOCX"], ["d.html", "no text"]];
    assert_eq!(output.warnings().len(), causes.len());
    output.warnings().iter().zip(causes).for_each(|(warning, parts)| assert_mentions(warning, &parts));
    assert_eq!(
        desk.rows("NODES TYPE chunk | RETURN name, text"),
        json!([{"name": "Quay", "text": "Boats & nets."}])
    );
}

#[test]
fn a_paragraph_that_several_questions_share_is_one_document() {
    let question =
        |other: &str| json!({"question": "Who?", "context": [["Mill", ["It grinds."]], [other, ["It is."]]]});
    let desk = Desk::with(&[("dev.json", &json!([question("Quay"), question("Ada")]).to_string())]);
    assert!(desk.run("EXTRACT FROM '%/dev.json'").warnings().is_empty());
    assert_eq!(desk.column("SHOW DOCUMENTS", "title"), json!(["Ada", "Mill", "Quay"]));
}

#[test]
fn a_named_column_that_a_file_lacks_is_warned_of() {
    let desk = Desk::with(&[("a.csv", "uid,head,text\n1,Mill,It grinds.\n")]);
    let output = desk.run("EXTRACT FROM '%/a.csv' WITH id_column = 'iud', title_column = 'head'");
    assert_eq!(output.warnings().len(), 1);
    assert_mentions(&output.warnings()[0], &["a.csv", "id_column \"iud\""]);
}

#[test]
fn a_node_that_was_not_extracted_is_not_taken_over() {
    let extract = |id: &str| format!("EXTRACT TEXT 'We met Tom Vane.' AS '{id}' WITH summaries = true");
    for id in ["chunk:a#1", "summary:a#1", "entity:tom vane"] {
        let desk = Desk::with(&[]);
        desk.run(&format!("PUT NODE '{id}' {{text: 'Mine.'}}"));
        desk.fails(&extract("a"), &[id, "was not extracted"]);
        assert_eq!(desk.column("NODES | RETURN text", "text"), json!(["Mine."]));
        desk.run(&format!(
            "DELETE NODE '{id}'; {}; PUT NODE '{id}' TYPE retyped; {}",
            extract("a"),
            extract("b")
        ));
        assert_eq!(desk.column(&format!("{}, chunk_size = 99", extract("a")), "replaced"), json!([1]));
    }
}
