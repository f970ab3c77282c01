//! Kills writers at random, and holds what they leave, and what readers saw meanwhile, to a model.
//!
//! A writer is the `clew` command, whose line of JSON acknowledges a statement. The readers are in this process.
//! `CLEW_KILLS` and `CLEW_SEED` make a longer or another run.

mod model;
mod second;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use clewdb::Database;
use fastrand::Rng;
use model::{Kind, Model, Picture};
use second::SecondWriter;

const CLEW: &str = env!("CARGO_BIN_EXE_clew");

struct Writer {
    process: Child,
    acknowledgements: Receiver<()>,
    awaited: usize,
}

impl Writer {
    fn start(mut command: Command, database: &Path) -> Self {
        command.arg(database).arg("--format=json");
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut process, (sender, acknowledgements)) = (piped.spawn().unwrap(), channel());
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|_| sender.send(())));
        Self { process, acknowledgements, awaited: 0 }
    }

    fn send(&mut self, statements: &[String]) {
        self.awaited += statements.len();
        // A writer that has failed acknowledges nothing more, which is how that is noticed.
        let _ = writeln!(self.process.stdin.as_ref().unwrap(), "{};", statements.join(";\n"));
    }

    /// Whether it has acknowledged all that was sent, or else has ended.
    fn acknowledges(&mut self) -> bool {
        self.awaited -= self.acknowledgements.iter().take(self.awaited).count();
        self.awaited == 0
    }

    fn errors(&mut self) -> String {
        let mut text = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        text
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Every commit that was begun, in order.
struct History {
    pictures: Vec<Picture>,
    acknowledged: usize,
}

struct Run<'a> {
    database: PathBuf,
    files: &'a Path,
    history: &'a Mutex<History>,
    model: Model,
    rng: Rng,
}

impl Run<'_> {
    /// Sends one commit, and gives the model that has it.
    fn begin(&mut self, writer: &mut Writer, kind: Kind) -> Model {
        let (mut next, mut history) = (self.model.clone(), self.history.lock().unwrap());
        let statements = next.step(kind, history.pictures.len() as u32, &mut self.rng, self.files);
        history.pictures.push(next.picture());
        drop(history);
        writer.send(&statements);
        next
    }

    fn acknowledge(&mut self, model: Model) {
        let mut history = self.history.lock().unwrap();
        (history.acknowledged, self.model) = (history.pictures.len() - 1, model);
    }

    /// Checks what a dead writer left. The commit of `pending` is there whole, or not at all.
    fn recover(&mut self, pending: Option<Model>) {
        let database = Database::open(&self.database).unwrap();
        let found = Picture::of(&database).unwrap();
        if let Some(model) = pending.filter(|model| model.picture() == found) {
            self.model = model;
        }
        assert_eq!(found, self.model.picture());
        self.history.lock().unwrap().pictures.push(found);
        database.query("CHECK", &[]).unwrap();
    }

    fn commit(&mut self, writer: &mut Writer, kind: Kind) -> Result<Duration, Model> {
        let (next, started) = (self.begin(writer, kind), Instant::now());
        if !writer.acknowledges() {
            return Err(next);
        }
        self.acknowledge(next);
        Ok(started.elapsed())
    }
}

/// Reads until told to stop: through one handle that stays open, and through a new one each time.
fn watch(path: &Path, history: &Mutex<History>, stop: &AtomicBool) -> usize {
    let (lasting, mut reads) = (Database::open(path).unwrap(), 0);
    while !stop.load(Relaxed) {
        let oldest = history.lock().unwrap().acknowledged;
        let database = if reads % 2 == 0 { lasting.clone() } else { Database::open(path).unwrap() };
        let seen = Picture::of(&database).unwrap();
        assert!(history.lock().unwrap().pictures[oldest..].contains(&seen), "a reader saw {seen:?}");
        reads += 1;
        std::thread::sleep(Duration::from_millis(5));
    }
    reads
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().expect(variable))
}

/// Runs `body` on a new database in `folder`, with a reader beside it.
fn watched(folder: &Path, body: impl FnOnce(&mut Run) + Send) {
    let (files, database) = (tempfile::tempdir().unwrap(), folder.join("db"));
    model::create(&database, files.path());
    let history = Mutex::new(History { pictures: vec![Picture::default()], acknowledged: 0 });
    let (rng, stop) = (Rng::with_seed(number("CLEW_SEED", 1)), AtomicBool::new(false));
    let mut run = Run {
        database: database.clone(),
        files: files.path(),
        history: &history,
        model: Model::default(),
        rng,
    };
    std::thread::scope(|threads| {
        let reader = threads.spawn(|| watch(&database, &history, &stop));
        let outcome = threads
            .spawn(|| {
                // With a document there, each APPLY shows.
                writes(&mut run, Kind::Extract);
                body(&mut run);
            })
            .join();
        stop.store(true, Relaxed);
        println!("{} reads beside the writers", reader.join().unwrap());
        outcome.unwrap();
    });
}

/// Starts a writer and kills it during a commit of this `kind`. Gives that commit's model unless it was acknowledged.
fn kill_during(run: &mut Run, kind: Kind, took: &mut BTreeMap<Kind, Duration>) -> Option<Model> {
    let mut writer = Writer::start(Command::new(CLEW), &run.database);
    // The first round learns how long each kind takes. With no commit before it, a kill can hit the opening.
    let before = if took.contains_key(&kind) { run.rng.usize(..3) } else { 2 };
    for kind in [kind, Kind::ALL[run.rng.usize(..Kind::ALL.len())]].into_iter().take(before) {
        let Ok(time) = run.commit(&mut writer, kind) else { panic!("{}", writer.errors()) };
        took.insert(kind, time);
    }
    let next = run.begin(&mut writer, kind);
    // It closes the database after this commit, so a late kill hits the closing.
    drop(writer.process.stdin.take());
    std::thread::sleep(took[&kind].mul_f64(1.2 * run.rng.f64()));
    writer.process.kill().unwrap();
    assert_eq!(writer.errors(), "");
    if !writer.acknowledges() {
        return Some(next);
    }
    run.acknowledge(next);
    None
}

#[test]
fn killed_writers_lose_nothing_acknowledged_and_readers_see_whole_commits() {
    watched(tempfile::tempdir().unwrap().path(), |run| {
        let mut second = SecondWriter::start(&run.database, run.rng.fork());
        let (mut took, mut cut_short) = (BTreeMap::new(), BTreeMap::<_, usize>::new());
        for kill in 0..number("CLEW_KILLS", 42) as usize {
            let (kind, stop) = (Kind::ALL[kill % Kind::ALL.len()], AtomicBool::new(false));
            let pending = std::thread::scope(|threads| {
                threads.spawn(|| second.write_until(&stop));
                let killed = threads.spawn(|| kill_during(run, kind, &mut took)).join();
                stop.store(true, Relaxed);
                killed.unwrap()
            });
            if pending.is_some() {
                *cut_short.entry(kind).or_default() += 1;
            }
            run.recover(pending);
            second.check_and_clear();
        }
        println!("killed before the acknowledgement: {cut_short:?}");
        println!("the second writer made {} commits, and was killed {} times", second.commits, second.kills);
    });
}

/// Writes until a statement fails for want of room, and checks what that leaves. `squeeze` runs before each commit.
fn write_until_refused(run: &mut Run, command: Command, mut squeeze: impl FnMut(&mut Rng)) {
    let mut writer = Writer::start(command, &run.database);
    let pending = loop {
        squeeze(&mut run.rng);
        let kind = Kind::ALL[run.rng.usize(..Kind::ALL.len())];
        if let Err(pending) = run.commit(&mut writer, kind) {
            break pending;
        }
    };
    let errors = writer.errors();
    assert!(errors.starts_with(r#"{"error":{"code":"io""#), "{errors}");
    run.recover(Some(pending));
}

fn writes(run: &mut Run, kind: Kind) {
    let mut writer = Writer::start(Command::new(CLEW), &run.database);
    assert!(run.commit(&mut writer, kind).is_ok(), "{}", writer.errors());
    drop(writer);
    run.recover(None);
}

/// A `clew` whose files cannot grow past so many `blocks`.
fn limited(blocks: u32) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\""), CLEW]);
    command
}

#[test]
fn a_write_that_the_system_refuses_is_an_error_and_loses_nothing() {
    watched(tempfile::tempdir().unwrap().path(), |run| {
        for blocks in [1, 8, 16, 24] {
            write_until_refused(run, limited(blocks), |_| {});
            writes(run, Kind::Fold);
        }
    });
}

/// Commits 400 kB that do not compress.
fn put_noise(database: &Path) {
    let mut rng = Rng::with_seed(1);
    let noise = String::from_iter((0..400_000).map(|_| rng.alphanumeric()));
    Database::open(database)
        .unwrap()
        .query("PUT NODE 'a' {noise: $noise}", &[("noise", noise.into())])
        .unwrap();
}

#[test]
fn compact_without_room_says_how_much_it_needs_and_works_after_a_delete() {
    let folder = tempfile::tempdir().unwrap();
    put_noise(folder.path());
    let mut writer = Writer::start(limited(100), folder.path());
    writer.send(&["COMPACT".into()]);
    assert!(!writer.acknowledges());
    let errors = writer.errors();
    assert!(errors.contains("cannot rewrite") && errors.contains("1 MB of free space"), "{errors}");

    let mut writer = Writer::start(limited(100), folder.path());
    writer.send(&["DELETE NODE 'a'".into(), "COMPACT".into()]);
    assert!(writer.acknowledges(), "{}", writer.errors());
}

#[test]
fn searching_needs_no_room() {
    let (folder, backup) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let statements = format!("PUT NODE 'a' {{text: 'fox'}}; COMPACT; BACKUP TO {:?}", backup.path());
    Database::open(folder.path()).unwrap().query(&statements, &[]).unwrap();
    let output =
        limited(0).arg(backup.path()).args(["--format=json", "-c", "SEARCH 'fox'"]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""id":"a""#), "{output:?}");
}

#[test]
#[ignore = "CLEW_SMALL_DISK must name a folder on a file system of a few MiB, which this fills"]
fn a_full_disk_is_an_error_and_loses_nothing() {
    let folder = tempfile::tempdir_in(std::env::var_os("CLEW_SMALL_DISK").unwrap()).unwrap();
    watched(folder.path(), |run| {
        for _ in 0..number("CLEW_KILLS", 36) {
            let mut ballast = tempfile::tempfile_in(&folder).unwrap();
            write_until_refused(run, Command::new(CLEW), move |rng| {
                while ballast.write_all(&[1; 4096]).is_ok() {}
                let len = ballast.metadata().unwrap().len().saturating_sub(4096 * rng.u64(..16));
                ballast.set_len(len).unwrap();
                ballast.seek(SeekFrom::End(0)).unwrap();
            });
            writes(run, Kind::Fold);
        }
    });
}
