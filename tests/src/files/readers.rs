//! What is kept of mail, notebooks, subtitles and lightweight markup, and of folders with odd files.

use serde_json::json;

use super::{Desk, assert_mentions};

#[test]
fn each_format_gives_its_title_and_its_prose() {
    for (name, content, title, text) in [
        (
            "a.rst",
            ".. _top:\n\n=====\nPiers\n=====\n\nFees\n----\n\nPay::\n\n   # now\n\n..\n   Old fee.\n\n.. note:: Be early.",
            "Piers",
            "# Piers\n\n## Fees\n\nPay:\n\n```\n   # now\n```\n\n\nnote: Be early.",
        ),
        (
            "a.adoc",
            "= Piers\n:quay: North Quay\n// Old fee.\n== Fees\nMoor at {quay}.\n----\n// code\n----",
            "Piers",
            "# Piers\n## Fees\nMoor at North Quay.\n```\n// code\n```\n",
        ),
        (
            "talk.vtt",
            "WEBVTT\n\nNOTE x\n\n1\n00:01.0 --> 00:02.0\n<v Ann>We sail\n\n00:02.0 --> 00:03.0\n<v Ann>at <i>six</i>.\n\n\
             00:03.0 --> 00:04.0\n<v Bo>Tea &amp; go.",
            "talk",
            "Ann: We sail at six.\n\nBo: Tea & go.",
        ),
        (
            "a.ipynb",
            r##"{"cells": [{"cell_type": "markdown", "source": ["# Tides\n", "Twice a day."]}, {"cell_type": "code",
                "source": "n", "outputs": [{"data": {"text/plain": ["2"], "image/png": "AAAA"}}]}]}"##,
            "Tides",
            "# Tides\nTwice a day.\n\n```\nn\n```\n\n```\n2\n```",
        ),
        (
            "a.mdx",
            "+++\ntitle = 'Gauge'\n+++\n{/* 12 V */}<Tab a=\"b\">24 V `<Tab>`</Tab>",
            "Gauge",
            "24 V `<Tab>`",
        ),
        (
            "a.json",
            r#"{"id": "a", "title": "Mills", "links": [{"text": "here"}], "text": "Rye."}"#,
            "Mills",
            "Rye.",
        ),
        ("a.eml", "Subject: Stone\nContent-Transfer-Encoding: base64\n\nSXQgY2FtZS4=\n", "Stone", "It came."),
    ] {
        let desk = Desk::with(&[(name, content)]);
        desk.run(&format!("EXTRACT FROM '%/{name}'"));
        assert_eq!(
            desk.rows("NODES TYPE document | RETURN name, text"),
            json!([{"name": title, "text": text}])
        );
    }
}

#[test]
fn each_message_of_a_mailbox_is_a_document_and_their_times_sort_across_zones() {
    let message = |name: &str, time: &str| {
        format!(
            "From x Mon Jan  1 10:00:00 2024\nFrom: {name} <a@x.example>\nDate: 1 Jan 2024 {time}\n\n{name} agrees.\n\n"
        )
    };
    let desk =
        Desk::with(&[("list.mbox", &(message("Ann", "12:00:00 +0000") + &message("Bo", "13:00:00 +0200")))]);
    desk.run("EXTRACT FROM '%/list.mbox'");
    assert_eq!(
        desk.rows("NODES TYPE document | ORDER BY date | RETURN id, author, date"),
        json!([
            {"id": "list.mbox#2", "author": "Bo <a@x.example>", "date": "2024-01-01T11:00:00Z"},
            {"id": "list.mbox#1", "author": "Ann <a@x.example>", "date": "2024-01-01T12:00:00Z"}
        ])
    );
}

#[test]
fn a_table_with_unknown_names_has_its_header_below_any_title() {
    let desk =
        Desk::with(&[("jobs.csv", "\nYard rota,,\n,,\nJob,Foreman,Stage\nCaulking,Ilka,\nRigging,Tomas,\n")]);
    desk.run("EXTRACT FROM '%/jobs.csv'");
    assert_eq!(
        desk.column("NODES TYPE chunk | RETURN text", "text"),
        json!(["job: Caulking\nforeman: Ilka", "job: Rigging\nforeman: Tomas"])
    );
}

#[test]
fn an_odd_file_is_named_and_does_not_stop_the_rest() {
    let desk = Desk::with(&[("in/a.md", "New."), ("in/a.md~", "Old."), ("in/summary: week 1.md", "Odd.")]);
    let warnings = desk.run("EXTRACT FROM '%/in'").warnings().join("\n");
    assert_mentions(&warnings, &["a.md~", "editor's backup", "summary: week 1.md", "with AS"]);
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["a.md"]));
}
