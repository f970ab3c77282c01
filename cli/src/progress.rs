//! A progress bar on standard error, drawn only if that is a terminal.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use clewdb::Progress;
use indicatif::{ProgressBar, ProgressStyle};

const WITH_TOTAL: &str = "{spinner} {msg} {bar:30} {percent}%, {eta} left";
const WITHOUT_TOTAL: &str = "{spinner} {msg} {human_pos}, {elapsed}";
const TICK: Duration = Duration::from_millis(100);

/// The bar of the task in hand, if there is one. Clones share it.
#[derive(Clone, Default)]
pub struct Bar(Arc<Mutex<Option<(String, ProgressBar)>>>);

impl Bar {
    pub fn show(&self, Progress { task, done, total, .. }: Progress<'_>) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, finished)) = current.take_if(|(shown, _)| shown != task) {
            finished.finish_and_clear();
        }
        let (_, bar) = current.get_or_insert_with(|| {
            let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
            let style =
                ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
            let bar = ProgressBar::no_length()
                .with_style(style)
                .with_message(crate::print::printable(task).into_owned());
            if !bar.is_hidden() {
                bar.enable_steady_tick(TICK);
            }
            (task.to_owned(), bar)
        });
        if total != bar.length() {
            bar.set_length(total.unwrap_or(done));
        }
        bar.set_position(done);
    }

    pub fn clear(&self) {
        if let Some((_, bar)) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            bar.finish_and_clear();
        }
    }
}
