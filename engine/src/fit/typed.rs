//! Gives `benches/typed_weights.py` the interpretations of questions on a typed graph.

use std::path::Path;

use serde_json::Value as Json;

use crate::explore::typed::examples;
use crate::scope::Scope;
use crate::{Error, Options, Result};

/// Shows `visit` the interpretations that `weights`, in JSON, find for each question.
pub fn interpretations(
    database: &Path,
    weights: &str,
    questions: &[String],
    mut visit: impl FnMut(Json),
) -> Result<()> {
    let weights =
        serde_json::from_str(weights).map_err(|cause| Error::invalid(format!("bad weights: {cause}")))?;
    let database = Options::new().read_only(true).open(database)?;
    for question in questions {
        let run = |scope: Scope<'_>| examples::interpretations(scope, &weights, question);
        visit(database.execute(&[], |execution| execution.read(run))?.0);
    }
    Ok(())
}
