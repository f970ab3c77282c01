//! The ways to run that last until they are stopped: `--mcp`, `--serve` and `--watch`.

use std::path::Path;
use std::time::Duration;

use clewdb::{Code, Database, Options};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tokio::sync::oneshot;

use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::watch::{self, Watcher};
use crate::workers::Workers;
use crate::{mcp, serve};

/// As on the main thread, where scripts run.
const STACK_BYTES: usize = 8 << 20;

pub fn run(path: &Path, arguments: &Arguments) -> Result<(), Failure> {
    let listener = arguments.serve.as_deref().map(serve::listen).transpose()?;
    let opened = |may_write| open(path, may_write, arguments).map_err(|error| Failure::of(&error));
    let folder = arguments.watch.as_deref().map(watch::find).transpose()?;
    let database = opened(arguments.allow_write || folder.is_some())?;
    // The clients get a handle that cannot write, whatever the watcher may do.
    let for_clients =
        if folder.is_some() && !arguments.allow_write { opened(false)? } else { database.clone() };
    let workers = Workers::new(for_clients, arguments.allow_write);
    let watcher =
        folder.map(|folder| Watcher::start(database.clone(), path, folder, arguments.format)).transpose()?;
    let stop = stop_signal()?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build();
    let runtime = runtime.map_err(|error| Failure::io(format!("cannot start the server: {error}")))?;
    let served = runtime.block_on(async {
        let serving = async {
            match listener {
                Some(listener) => serve::run(listener, workers, arguments).await,
                None if arguments.mcp => mcp::serve_stdio(workers).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            served = serving => served,
            _ = stop => Ok(()),
        }
    });
    drop(watcher);
    // A read of standard input cannot be interrupted, and a plain drop would wait for it.
    runtime.shutdown_timeout(Duration::from_secs(1));
    // The last handle closes the database, which erases from its files what was forgotten.
    drop(database);
    served
}

/// Without `may_write`, storage itself refuses every write. With it, a missing database is created.
fn open(path: &Path, may_write: bool, arguments: &Arguments) -> clewdb::Result<Database> {
    let database = Options::new().read_only(!may_write).open(path)?;
    if database.query("SHOW SETTINGS", &[]).is_err_and(|error| error.code() == Code::NoDatabase) {
        database.query("BEGIN; COMMIT", &[])?;
    }
    arguments.scope_of(database)
}

/// Completes at the first SIGINT or SIGTERM. A second one ends the process at once.
fn stop_signal() -> Result<oneshot::Receiver<()>, Failure> {
    let mut signals = Signals::new([SIGINT, SIGTERM])
        .map_err(|error| Failure::io(format!("cannot watch for Ctrl-C: {error}")))?;
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        let _ = sender.send(());
        if let Some(signal) = signals.next() {
            std::process::exit(128 + signal);
        }
    });
    Ok(receiver)
}
