//! What a statement that may build a graph is given, beside its settings.

use super::Extractor;
use crate::job::Job;
use crate::models::{Caller, ModelAccess};
use crate::scope::Scope;
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct Runtime<'a> {
    pub job: &'a Job,
    pub models: &'a ModelAccess,
    /// The program's own.
    pub extractor: Option<&'a dyn Extractor>,
}

impl<'a> Runtime<'a> {
    pub fn caller(self, settings: &'a Settings) -> Caller<'a> {
        self.models.caller(self.job, settings)
    }

    pub fn scope(self, view: &'a clewdb_storage::View, settings: &'a Settings) -> Scope<'a> {
        Scope { view, settings, job: self.job, models: self.models }
    }
}
