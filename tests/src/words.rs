//! A word finds its other forms, in any language and in identifiers.

use clewdb::{Database, Node};

const TEXTS: [(&str, &str); 14] = [
    ("ar", "وصلت السفينة إلى الميناء"),
    ("camel", "Call fetchHarbourRecord first."),
    ("code", "Order AB-1200 and set tide_gauge_limit before the long job starts."),
    ("de", "Die Hafenverwaltung prüft das Verzeichnis, bevor der Standard-Editor startet."),
    ("es", "Las informaciones llegaron con los barcos de la tarde."),
    ("fr", "Les bateaux sont arrivés dans la nuit."),
    ("he", "הספינה הגיעה לנמל"),
    ("km", "ខ្ញុំចូលចិត្តសមុទ្រណាស់"),
    ("plus", "It is written in C++ throughout, since release 2.10.4."),
    ("prose", "The limit of the tide gauge is in C. Release 4.10.2."),
    ("ru", "Он стоит у большой мельницы."),
    ("sharp", "The client is written in C# for .NET."),
    ("tr", "İzmir limanında bu gece bir ışık yanıyor ve gemiler için yol gösteriyor."),
    ("zh", "他在平安银行工作"),
];

#[test]
fn each_word_finds_its_text_first_before_and_after_the_index_is_stored() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path().join("db")).unwrap();
    for (id, text) in TEXTS {
        db.put_node(Node::new(id).with_name("note").with_text(text)).unwrap();
    }
    #[rustfmt::skip]
    let expected = [
        ("سفينة", "ar"), ("harbour record", "camel"), ("AB1200", "code"), ("tide_gauge_limit", "code"),
        ("Verzeichnissen", "de"), ("Hafen", "de"), ("Verwaltung", "de"), ("Standardeditor", "de"), ("información", "es"),
        ("bateau", "fr"), ("ספינה", "he"), ("សមុទ្រ", "km"), ("C++", "plus"), ("2.10.4", "plus"), ("C", "prose"),
        ("мельница", "ru"), ("C#", "sharp"), ("liman", "tr"), ("银行", "zh"),
    ];
    for statement in ["CHECK", "COMPACT; CHECK"] {
        db.query(statement, &[]).unwrap();
        for (words, id) in expected {
            assert_eq!(
                db.search(words).run().unwrap().iter().next().map(|hit| hit.id.as_str()),
                Some(id),
                "{words}"
            );
        }
    }
}

#[test]
fn a_rare_language_counts_for_a_query_that_shows_it_or_finds_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path().join("db")).unwrap();
    let english = String::from_iter((0..200).map(|n| format!("PUT NODE 'n{n}' {{text: 'A tide table.'}};")));
    let german = "PUT NODE 'de' {text: 'Sie prüft das Verzeichnis, bevor der Editor startet.'};";
    db.query(&format!("BEGIN; {english} {german} COMMIT"), &[]).unwrap();
    for words in ["Verzeichnissen", "tide mit den Verzeichnissen"] {
        assert_eq!(db.search(words).run().unwrap()[0].id, "de", "{words}");
    }
}
