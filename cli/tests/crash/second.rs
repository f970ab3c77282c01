//! A second writer, which commits nodes of its own beside the first. It mostly outlives the first one's kill, and so
//! must go on from whatever that leaves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use clewdb::Database;
use fastrand::Rng;

use super::{CLEW, Writer};

pub struct SecondWriter {
    database: PathBuf,
    writer: Writer,
    rng: Rng,
    /// How many of its nodes are acknowledged.
    nodes: usize,
    /// Whether one more was on its way at a kill.
    has_pending: bool,
    pub commits: usize,
    pub kills: usize,
}

impl SecondWriter {
    pub fn start(database: &Path, rng: Rng) -> Self {
        let writer = Writer::start(Command::new(CLEW), database);
        Self {
            database: database.to_owned(),
            writer,
            rng,
            nodes: 0,
            has_pending: false,
            commits: 0,
            kills: 0,
        }
    }

    fn send_node(&mut self) {
        // A few are large, so that the journal fills.
        let filler = "x".repeat(if self.rng.u8(..32) == 0 { 100_000 } else { 10 });
        self.writer.send(&[format!("PUT NODE 'b{}' TYPE beside {{filler: '{filler}'}}", self.nodes)]);
    }

    fn await_commit(&mut self) {
        assert!(self.writer.acknowledges(), "{}", self.writer.errors());
        self.commits += 1;
    }

    /// Commits until told to stop, and then once more. One time in four it is killed in the middle of the next.
    pub fn write_until(&mut self, stop: &AtomicBool) {
        loop {
            let is_last = stop.load(Relaxed);
            self.send_node();
            self.await_commit();
            self.nodes += 1;
            if is_last {
                break;
            }
            std::thread::sleep(Duration::from_micros(self.rng.u64(..2000)));
        }
        if self.rng.u8(..4) == 0 {
            self.send_node();
            std::thread::sleep(Duration::from_micros(self.rng.u64(..1000)));
            self.writer.process.kill().unwrap();
            if self.writer.acknowledges() {
                self.nodes += 1;
            } else {
                self.has_pending = true;
            }
            self.writer = Writer::start(Command::new(CLEW), &self.database);
            self.kills += 1;
        }
    }

    /// Checks that every acknowledged node is there, and deletes them all.
    pub fn check_and_clear(&mut self) {
        let found = Database::open(&self.database).unwrap().query("NODES TYPE beside", &[]).unwrap();
        let mut ids = BTreeSet::from_iter(found.rows().map(|row| row["id"].as_str().unwrap().to_owned()));
        if std::mem::take(&mut self.has_pending) {
            ids.remove(&format!("b{}", self.nodes));
        }
        assert_eq!(ids, BTreeSet::from_iter((0..self.nodes).map(|node| format!("b{node}"))));
        self.writer.send(&["NODES TYPE beside | DELETE".into()]);
        self.await_commit();
        self.nodes = 0;
    }
}
