//! Runs the library's blocking calls for a server: a limited number at once, each cancelled when its client leaves.

use std::sync::Arc;

use clewdb::{Cancel, Database};
use tokio::sync::Semaphore;
use tokio::task::JoinError;
use tokio::time::{Instant, timeout_at};

/// How many calls run at once. Later ones wait.
const MAX_RUNNING: usize = 32;

#[derive(Clone)]
pub struct Workers {
    database: Arc<Database>,
    turns: Arc<Semaphore>,
    pub allows_writes: bool,
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Workers {
    /// Whatever a client sends runs on a restricted handle.
    pub fn new(database: Database, allows_writes: bool) -> Self {
        Self {
            database: database.restricted().into(),
            turns: Semaphore::new(MAX_RUNNING).into(),
            allows_writes,
        }
    }

    /// Runs `work` on a handle of its own, which is cancelled at the `deadline` or when this future is dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&Database) -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let cancel = CancelOnDrop(Cancel::new());
        let database = Database::clone(&self.database).with_cancel(cancel.0.clone());
        let turn = timeout_at(deadline, self.turns.clone().acquire_owned()).await;
        if turn.is_err() {
            cancel.0.cancel();
        }
        let mut task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&database)
        });
        if let Ok(done) = timeout_at(deadline, &mut task).await {
            return done;
        }
        // Only the work knows whether it has committed, so the reply waits for it.
        drop(cancel);
        task.await
    }
}
