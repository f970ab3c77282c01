//! `--watch`: catches up with a folder whenever the system says that something in it has changed.
//!
//! Events only say when to look. What has changed is read from the folder, so no kind of event needs handling of its
//! own, and a lost one costs nothing but time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clewdb::{Cancel, Code, Database, Output, WatchedFolder};
use notify::{Event, EventKind, RecursiveMode, Watcher as _};
use serde_json::json;

use crate::failure::Failure;
use crate::print::{self, Format};

/// How long a burst of events must have been over, such as an editor's saving, and how long that is waited for at most.
const QUIET: Duration = Duration::from_millis(150);
const LONGEST_BURST: Duration = Duration::from_millis(700);
/// How often it is checked that the folder is still there.
const PULSE: Duration = Duration::from_millis(250);
/// A failure is tried again after a wait that doubles from the first of these to the second.
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(60);
/// How often the folder is looked at without an event. A network drive sends none for another machine's changes.
const RESCAN: Duration = Duration::from_secs(60);
/// The same where the system gives no events at all.
const POLL: Duration = Duration::from_secs(1);

/// The folder's real path, under which the system reports its events.
pub fn find(folder: &Path) -> Result<PathBuf, Failure> {
    let found = folder.read_dir().and_then(|_| folder.canonicalize());
    found.map_err(|error| Failure::io(format!("cannot watch {}: {error}", folder.display())))
}

/// Watches on a thread of its own until it is dropped.
pub struct Watcher {
    cancel: Cancel,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub fn start(
        database: Database,
        database_path: &Path,
        path: PathBuf,
        format: Format,
    ) -> Result<Self, Failure> {
        let own_files = find(database_path)?;
        if path.starts_with(&own_files) {
            return Err(Failure::usage("--watch cannot name the database's own folder".to_owned()));
        }
        let cancel = Cancel::new();
        let watch = Watch {
            database: database.with_cancel(cancel.clone()),
            cancel: cancel.clone(),
            folder: WatchedFolder::new(&path),
            path,
            own_files,
            reporter: Reporter { format, warnings: HashSet::new(), failure: None },
        };
        Ok(Self { cancel, thread: Some(thread::spawn(move || watch.run())) })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.cancel.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

struct Watch {
    database: Database,
    cancel: Cancel,
    folder: WatchedFolder,
    path: PathBuf,
    /// The database may lie in the folder.
    own_files: PathBuf,
    reporter: Reporter,
}

impl Watch {
    fn run(mut self) {
        let (sender, changes) = mpsc::sync_channel(1);
        let mut subscription = None;
        let mut retry = FIRST_RETRY;
        let mut is_first = true;
        while !self.cancel.is_cancelled() {
            // After a failure the subscription may be to what stood in for the folder.
            if !self.folder.is_in_place() || self.reporter.failure.is_some() {
                subscription = self.subscribe(sender.clone());
            }
            let pause = match self.database.catch_up(&mut self.folder) {
                Ok(output) => {
                    self.reporter.changes(&self.path, &output, std::mem::take(&mut is_first));
                    retry = FIRST_RETRY;
                    if subscription.is_some() { RESCAN } else { POLL }
                }
                Err(error) if error.code() == Code::Cancelled => return,
                Err(error) => {
                    self.reporter.failure(&error);
                    // Nothing says when a folder is back, or when another writer is done.
                    let is_away = error.code() == Code::Io && !self.folder.is_in_place();
                    retry = if is_away || error.code() == Code::Busy {
                        FIRST_RETRY
                    } else {
                        LAST_RETRY.min(retry * 2)
                    };
                    retry
                }
            };
            self.wait(&changes, pause);
        }
    }

    /// Has `changes` told of every change below the folder, for as long as the result is kept.
    fn subscribe(&mut self, changes: SyncSender<()>) -> Option<notify::RecommendedWatcher> {
        let own_files = self.own_files.clone();
        let on_event = move |event: notify::Result<Event>| {
            let is_idle = |event: Event| {
                let is_own =
                    !event.paths.is_empty() && event.paths.iter().all(|path| path.starts_with(&own_files));
                is_own || matches!(event.kind, EventKind::Access(_))
            };
            if !event.is_ok_and(is_idle) {
                let _ = changes.try_send(());
            }
        };
        let subscribed = notify::recommended_watcher(on_event)
            .and_then(|mut watcher| watcher.watch(&self.path, RecursiveMode::Recursive).map(|()| watcher));
        if let Err(error) = &subscribed
            && self.path.is_dir()
        {
            self.reporter
                .warn(format!("the system reports no changes, so the folder is read every second: {error}"));
        }
        subscribed.ok()
    }

    /// Returns after a burst of changes, after `pause`, or when the folder goes.
    fn wait(&self, changes: &Receiver<()>, pause: Duration) {
        let started = Instant::now();
        let was_in_place = self.folder.is_in_place();
        while changes.recv_timeout(PULSE).is_err() {
            if self.cancel.is_cancelled()
                || started.elapsed() >= pause
                || self.folder.is_in_place() != was_in_place
            {
                return;
            }
        }
        let first_change = Instant::now();
        while changes.recv_timeout(QUIET).is_ok() && first_change.elapsed() < LONGEST_BURST {}
    }
}

/// Says on standard error what is news, as standard output may belong to a server.
struct Reporter {
    format: Format,
    warnings: HashSet<String>,
    failure: Option<String>,
}

impl Reporter {
    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            print::warning(self.format, &warning);
            self.warnings.insert(warning);
        }
    }

    fn failure(&mut self, error: &clewdb::Error) {
        let text = error.to_string();
        if self.failure.as_ref() != Some(&text) {
            print::warning(self.format, &text);
            self.failure = Some(text);
        }
    }

    fn changes(&mut self, folder: &Path, output: &Output, is_first: bool) {
        for warning in output.warnings() {
            self.warn(warning.clone());
        }
        let count = |name: &str| output.rows().filter_map(|counts| counts[name].as_i64()).sum::<i64>();
        let [added, replaced, removed] = ["added", "replaced", "removed"].map(count);
        let has_recovered = self.failure.take().is_some();
        if !is_first && !has_recovered && added + replaced + removed == 0 {
            return;
        }
        let folder = folder.to_string_lossy();
        if self.format == Format::Json {
            print::note(
                json!({"watched": {"folder": folder, "added": added, "replaced": replaced, "removed": removed}}),
            );
        } else {
            let folder = print::printable(&folder);
            print::note(format_args!(
                "{folder} is up to date: {added} added, {replaced} replaced, {removed} removed"
            ));
        }
    }
}
