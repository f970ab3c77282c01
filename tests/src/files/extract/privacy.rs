//! What stays out of a database, who can read it, and what is left after FORGET.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::*;

/// It does not compress, and no stemmer shortens it.
const WORD: &str = "qzvkwjhxgpbdmfytlrncsax";

/// Whether a file below `path` holds half of the word, as a compressed block may split it.
fn holds_word(path: &Path) -> bool {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().any(|entry| holds_word(&entry.unwrap().path()));
    }
    let text = String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    text.contains(&WORD[..11]) || text.contains(&WORD[11..])
}

/// Closes the database, and opens it again.
fn closed(desk: Desk) -> Desk {
    drop(desk.db);
    Desk { db: clewdb::Database::open(desk.folder.path().join("db")).unwrap(), folder: desk.folder }
}

/// Enough documents for a stored text index, of which one has the word in its id, its title and its text.
fn with_word() -> Desk {
    let mut records = String::from_iter((0..200).map(|n| format!("d{n},Pier {n},A ferry left.\n")));
    records += &format!("{WORD},About {WORD},The door opens to {WORD}.\n");
    let desk = Desk::with(&[("in.csv", &format!("id,title,text\n{records}"))]);
    desk.run("EXTRACT FROM '%/in.csv'");
    let desk = closed(desk);
    assert!(holds_word(&desk.path("db")));
    desk
}

#[test]
fn a_forgotten_document_is_in_no_later_backup_and_in_no_file_once_the_database_is_closed() {
    let desk = with_word();
    desk.write("db/trials/killed/graph/copy", WORD);
    desk.run(&format!("FORGET '{WORD}'; BACKUP TO '%/backup'"));
    assert!(!holds_word(&desk.path("backup")));
    let desk = closed(desk);
    assert!(!holds_word(&desk.path("db")));
    assert_eq!(desk.run("CHECK; SHOW DOCUMENTS").rows().len(), 200);
}

#[test]
fn compact_erases_at_once_and_a_deleted_document_is_erased_too() {
    let desk = with_word();
    desk.run(&format!("DELETE NODE '{WORD}'; COMPACT"));
    assert!(!holds_word(&desk.path("db")));
}

#[test]
fn the_next_writer_erases_what_a_killed_process_forgot() {
    let Desk { db, folder } = with_word();
    db.forget([WORD]).unwrap();
    // It never closes.
    std::mem::forget(db);
    let desk = Desk { db: clewdb::Database::open(folder.path().join("db")).unwrap(), folder };
    desk.run("PUT NODE 'a'");
    let desk = closed(desk);
    assert!(!holds_word(&desk.path("db")));
}

#[test]
fn a_study_no_longer_quotes_a_forgotten_document() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs'");
    let study = desk.db.study("s", clewdb::Space::new().float("x", 0.0..=1.0), &[]).unwrap();
    study.ask(2).unwrap();
    study.fail(0, format!("chunk:mill.md#1: the reply began {WORD}")).unwrap();
    study.fail(1, "the server was down").unwrap();
    let trials = desk.rows("FORGET 'mill.md'; SHOW TRIALS 's'").to_string();
    assert!(!trials.contains(WORD) && trials.contains("the server was down"), "{trials}");
}

#[test]
fn deleting_a_document_takes_its_facts_and_a_chunk_is_not_deleted_alone() {
    let desk = docs();
    desk.run("EXTRACT FROM '%/docs'");
    let whole = desk.graph();
    desk.fails("BEGIN; DELETE NODE 'chunk:mill.md#1'", &["chunk of the document \"mill.md\"", "FORGET"]);
    desk.run("NODES WHERE team = 'rivers' | DELETE; COMMIT; CHECK");
    let fresh = Desk::with(&[("docs/people/Orla Venn.txt", ORLA)]);
    fresh.run("EXTRACT FROM '%/docs'");
    assert_eq!(desk.graph(), fresh.graph());
    desk.run("EXTRACT FROM '%/docs'");
    assert_eq!(desk.graph(), whole);
}

#[test]
fn keys_and_passwords_in_a_folder_are_left_out_or_masked() {
    let desk = Desk::with(&[
        ("in/help.md", "Change your password each spring."),
        ("in/ID_RSA", WORD),
        ("in/prod.env", &format!("HOST={WORD}")),
        ("in/app.yml", &format!("user: ann\npassword: {WORD}\n")),
        ("in/users.csv", &format!("name,Password\nAnn,{WORD}\n")),
        ("in/oauth.json", &json!({"web": {"client_id": "harbour", "client_secret": WORD}}).to_string()),
    ]);
    let all = || desk.rows("NODES | RETURN *").to_string();
    desk.run("EXTRACT FROM '%/in' WITH read_secrets = true");
    assert_eq!(desk.run(&format!("SEARCH '{WORD}' TYPE chunk")).rows().len(), 5);
    let warnings = desk.run("EXTRACT FROM '%/in' WITH read_secrets = false").warnings().join("\n");
    assert_mentions(&warnings, &["ID_RSA", "prod.env", "app.yml", "users.csv", "oauth.json", "read_secrets"]);
    assert!(!all().contains(WORD));
    assert_mentions(&all(), &["each spring", "user: ann", "name: Ann", "web.client_id: harbour"]);
    desk.run("EXTRACT FROM '%/in/prod.env'");
    assert!(all().contains(WORD));
}

#[test]
fn a_link_leads_neither_out_of_a_folder_nor_to_what_is_left_out() {
    let desk = Desk::with(&[("in/a.md", "Rye."), ("in/.diary", WORD), ("home/b.md", WORD)]);
    for (link, target) in
        [("file.md", "../home/b.md"), ("more", "../home"), ("c.md", ".diary"), ("d.md", "a.md")]
    {
        symlink(target, desk.path("in").join(link)).unwrap();
    }
    let warnings = desk.run("EXTRACT FROM '%/in'").warnings().join("\n");
    assert_mentions(
        &warnings,
        &["file.md: this link leads out", "more: this link leads out", "c.md: this link"],
    );
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["a.md", "d.md"]));
    assert_eq!(counts(&desk, "EXTRACT FROM '%/in' WITH follow_links = true"), [3, 0, 2, 0, 0]);
}

#[test]
fn an_import_follows_no_link_out_of_its_folder_unless_the_link_is_named() {
    let desk = Desk::with(&[("graph/boats.csv", "id,name\nb1,Petrel\n"), ("staff.csv", "id,name\ns1,Ann\n")]);
    symlink("../staff.csv", desk.path("graph/more.csv")).unwrap();
    assert_mentions(&desk.run("IMPORT FROM '%/graph'").warnings()[0], &["more.csv", "follow_links"]);
    assert_eq!(desk.column("NODES", "id"), json!(["b1"]));
    assert_eq!(desk.column("IMPORT FROM '%/graph/more.csv'; NODES", "id"), json!(["b1", "s1"]));
}

#[test]
fn a_backup_and_what_a_gitignore_names_are_left_out_with_a_warning() {
    let desk = docs();
    desk.write("docs/.gitignore", "people/\n");
    desk.run("EXTRACT FROM '%/docs'; BACKUP TO '%/docs/copy'");
    let warnings = desk.run("EXTRACT FROM '%/docs'").warnings().join("\n");
    assert_mentions(
        &warnings,
        &[".gitignore or .ignore there says: people", "copy: this is a Clew database"],
    );
    assert_eq!(desk.column("SHOW DOCUMENTS", "id"), json!(["mill.md"]));
}

#[test]
fn a_database_and_its_backups_are_private_unless_their_folder_was_made_for_a_group() {
    let desk = Desk::with(&[]);
    let set_mode =
        |name: &str, mode| fs::set_permissions(desk.path(name), fs::Permissions::from_mode(mode)).unwrap();
    let mode = |name: &str| fs::metadata(desk.path(name)).unwrap().permissions().mode() & 0o777;
    for (name, mode) in [("db", 0o755), ("open", 0o755), ("group", 0o750)] {
        fs::create_dir(desk.path(name)).unwrap();
        set_mode(name, mode);
    }
    desk.run("PUT NODE 'a'; BACKUP TO '%/new'; BACKUP TO '%/open'; BACKUP TO '%/group'");
    assert_eq!(["db", "new", "open", "group"].map(mode), [0o700, 0o700, 0o700, 0o750]);
    set_mode("db", 0o755);
    let desk = closed(desk);
    desk.run("PUT NODE 'b'");
    assert_eq!(fs::metadata(desk.path("db")).unwrap().permissions().mode() & 0o777, 0o755);
}
