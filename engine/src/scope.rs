//! What a statement reads with.

use clewdb_storage::View;

use crate::job::Job;
use crate::models::{Caller, ModelAccess};
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub view: &'a View,
    pub settings: &'a Settings,
    pub job: &'a Job,
    pub models: &'a ModelAccess,
}

impl<'a> Scope<'a> {
    pub fn caller(self) -> Caller<'a> {
        self.models.caller(self.job, self.settings)
    }
}
