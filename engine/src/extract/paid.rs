//! Keeps the facts and summaries that a model was paid for from being replaced unasked.

use clewdb_storage::View;

use super::origin::Origin;
use super::recipe::Recipe;
use super::source_options::StatementSettings;
use crate::Result;
use crate::documents::Stored;
use crate::settings::ExtractorKind;

/// Whether to read `old` by `recipe` would discard the work of a model, or of a program's own extractor, although the
/// statement does not say to. The same model may read it again: its replies are cached.
pub(super) fn would_discard(
    view: &View,
    old: &Stored,
    recipe: &Recipe<'_>,
    statement: StatementSettings<'_>,
) -> Result<bool> {
    if old.recipe == recipe.fingerprint {
        return Ok(false);
    }
    let Some(Origin { settings: then, model }) = Origin::of(view, old.recipe)? else { return Ok(false) };
    let now = recipe.settings;
    let (had_model, has_same_model) = match model {
        Some(model) => (!model.is_null(), model.as_str() == recipe.model),
        // The first release recorded no model, but the fingerprint depends on it.
        None => (
            recipe.fingerprint_under(&then, None)? != old.recipe,
            recipe.fingerprint_under(&then, recipe.model)? == old.recipe,
        ),
    };
    let loses_facts = match then.extraction.extractor {
        ExtractorKind::Builtin => false,
        ExtractorKind::Custom => now.extraction.extractor != ExtractorKind::Custom,
        ExtractorKind::Llm => now.extraction.extractor != ExtractorKind::Llm || !has_same_model,
    };
    let loses_summaries =
        then.extraction.summaries && had_model && !(now.extraction.summaries && has_same_model);
    // A model that is merely missing from the environment is no wish for quoted summaries.
    let lacks_model = now.extraction.summaries && recipe.model.is_none();
    let may_replace_facts = statement.names("extractor");
    let may_replace_summaries = (may_replace_facts || statement.names("summaries")) && !lacks_model;
    Ok(loses_facts && !may_replace_facts || loses_summaries && !may_replace_summaries)
}

/// Whether a model or a program's own extractor has read `old`, and `recipe` would repeat or discard its work.
pub(super) fn is_paid_for(
    view: &View,
    old: &Stored,
    recipe: &Recipe<'_>,
    statement: StatementSettings<'_>,
) -> Result<bool> {
    Ok(old.recipe == recipe.fingerprint && recipe.is_paid() || would_discard(view, old, recipe, statement)?)
}

#[cfg(test)]
mod tests {
    use clewdb_storage::Store;

    use crate::base::stored::RULES_VERSIONS;
    use crate::{Extraction, Extractor, Options, Passage};

    struct Costly;

    impl Extractor for Costly {
        fn name(&self) -> &str {
            "costly"
        }

        fn extract(&self, _: Passage<'_>) -> Result<Extraction, Box<dyn std::error::Error + Send + Sync>> {
            Ok(Extraction::new())
        }
    }

    #[test]
    fn a_document_that_older_rules_read_is_not_paid_for_again_unasked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let page = folder.path().join("a.html");
        let replaced = |html: &str, with: &str| {
            std::fs::write(&page, html).unwrap();
            let db = Options::new().extractor(Costly).open(&path).unwrap();
            let output =
                db.query(&format!("EXTRACT FROM $page {with}"), &[("page", page.to_str().into())]).unwrap();
            let kept = output.warnings().iter().filter(|warning| warning.contains("keep their earlier text"));
            (output.rows().next().unwrap()["replaced"].as_i64().unwrap(), kept.count())
        };
        replaced("106", "WITH extractor = custom");
        let store = Store::open(&path, false).unwrap();
        let mut transaction = store.begin().unwrap();
        RULES_VERSIONS.delete(&mut transaction, "a.html");
        transaction.commit().unwrap();
        drop(store);

        assert_eq!(replaced("10<sup>6</sup>", ""), (0, 1));
        assert_eq!(replaced("10<sup>6</sup>", "WITH extractor = custom"), (1, 0));
        assert_eq!(replaced("10<sup>7</sup>", ""), (1, 0));
    }
}
