//! `clew DB --watch FOLDER`.

use std::fs;
use std::path::PathBuf;
use std::process::Child;

use tempfile::TempDir;

use crate::{clew, printed, wait_until};

struct Watched {
    process: Child,
    home: TempDir,
}

impl Watched {
    /// Watches the folder `notes`, which holds one file.
    fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("notes")).unwrap();
        fs::write(home.path().join("notes/a.txt"), "Apples.").unwrap();
        let log = fs::File::create(home.path().join("log")).unwrap();
        let process = clew(&home).args(["--watch", "notes"]).stderr(log).spawn().unwrap();
        let watched = Self { process, home };
        watched.reports("1 added");
        watched
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn reports(&self, words: &str) {
        wait_until(words, || fs::read_to_string(self.path("log")).unwrap().contains(words));
    }

    fn texts(&self) -> Vec<String> {
        let rows = printed(clew(&self.home).args(["-c", "NODES TYPE chunk | ORDER BY text | RETURN text"]));
        rows.lines().skip(1).map(str::to_owned).collect()
    }

    fn comes_to_hold(&self, texts: &[&str]) {
        wait_until(&format!("the database held {texts:?}"), || self.texts() == texts);
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn new_subfolders_saves_by_renaming_and_removals_are_followed() {
    let watched = Watched::start();
    fs::create_dir_all(watched.path("notes/deep/er")).unwrap();
    fs::write(watched.path("notes/deep/er/b.txt"), "Beans.").unwrap();
    watched.comes_to_hold(&["Apples.", "Beans."]);

    fs::write(watched.path("notes/.a.txt.new"), "Apricots.").unwrap();
    fs::rename(watched.path("notes/.a.txt.new"), watched.path("notes/a.txt")).unwrap();
    watched.comes_to_hold(&["Apricots.", "Beans."]);

    fs::remove_dir_all(watched.path("notes/deep")).unwrap();
    watched.comes_to_hold(&["Apricots."]);
    fs::remove_file(watched.path("notes/a.txt")).unwrap();
    watched.reports("0 replaced, 1 removed\n");
    wait_until("the last file was forgotten", || {
        printed(clew(&watched.home).args(["-c", "NODES | COUNT"])) == "count\n0\n"
    });
}

#[test]
fn a_folder_that_vanishes_forgets_nothing_and_is_followed_when_it_is_back() {
    let watched = Watched::start();
    fs::rename(watched.path("notes"), watched.path("away")).unwrap();
    watched.reports("is gone");
    // What an unmounted drive leaves behind.
    fs::create_dir(watched.path("notes")).unwrap();
    watched.reports("unmounted");
    assert_eq!(watched.texts(), ["Apples."]);

    fs::write(watched.path("away/c.txt"), "Cherries.").unwrap();
    fs::rename(watched.path("away"), watched.path("notes")).unwrap();
    watched.comes_to_hold(&["Apples.", "Cherries."]);
    fs::write(watched.path("notes/d.txt"), "Dates.").unwrap();
    watched.comes_to_hold(&["Apples.", "Cherries.", "Dates."]);
}
