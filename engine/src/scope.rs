//! What a statement reads with.

use std::sync::{Arc, PoisonError};

use clewdb_storage::View;

use crate::Result;
use crate::base::stored::{SCORER, SCORER_HASH_ROW, SCORER_ROW};
use crate::job::Job;
use crate::models::{Caller, ModelAccess};
use crate::rank::Weights;
use crate::settings::{Scorer, Settings};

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

    /// The hash of the weights that LEARN has stored, if they are in use.
    pub fn learned_weights_hash(self) -> Result<Option<String>> {
        match self.settings.explore.scorer {
            Scorer::Learned => Ok(SCORER.get(self.view, SCORER_HASH_ROW)?),
            Scorer::Shipped => Ok(None),
        }
    }

    /// The weights that rank passages.
    pub fn weights(self) -> Result<Arc<Weights>> {
        if let Some(on_trial) = &self.models.weights {
            return Ok(on_trial.clone());
        }
        let (Some(hash), Some(models)) = (self.learned_weights_hash()?, &self.models.models) else {
            return Ok(Weights::shipped().clone());
        };
        let mut parsed = models.weights.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((known, weights)) = &*parsed
            && *known == hash
        {
            return Ok(weights.clone());
        }
        let json = SCORER.get(self.view, SCORER_ROW)?.unwrap_or_default();
        let weights = serde_json::from_str(&json).map_err(|cause| {
            clewdb_storage::Error::Corrupt(format!("the learned weights cannot be read: {cause}"))
        })?;
        Ok(parsed.insert((hash, Arc::new(weights))).1.clone())
    }
}
