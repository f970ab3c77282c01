//! `SEARCH PHRASE`: the nodes that have a text's words side by side and in order, in any case and with any ending.
//!
//! The index keeps no positions. It gives the nodes with all the words, and only as many are read as fill the page.

use clewdb_storage::analyzer::{self, Term};
use clewdb_storage::{NodeRef, Scored};

use super::{Rows, Scope, Selection};
use crate::{Error, Result};

pub(crate) fn search_phrase(scope: Scope<'_>, text: &str, selection: &Selection) -> Result<Rows> {
    let view = scope.view;
    let phrase = stems(text);
    if phrase.is_empty() {
        return Err(Error::invalid("a phrase needs a word"));
    }
    let mut terms = Vec::<Term>::new();
    for stem in &phrase {
        if terms.iter().all(|term| term.stem != *stem) {
            terms.push(stem.clone().into());
        }
    }
    let nodes = view.holding_all(&phrase, selection.kinds.as_deref())?;
    let scores = view.scorer(&terms, scope.settings.search.bm25())?.scores(&nodes)?;
    let mut ranked =
        Vec::from_iter(nodes.into_iter().zip(scores).map(|(node, score)| Scored { node, score }));
    view.rank(&mut ranked, usize::MAX)?;
    let has_phrase = |node: NodeRef| -> Result<bool> {
        let node = view.node(node)?;
        Ok([node.name, node.text]
            .iter()
            .any(|text| stems(text).windows(phrase.len()).any(|run| run == phrase)))
    };
    let mut rows = Rows { terms: Some(terms), ..Rows::default() };
    let wanted = selection.page.end();
    for hit in ranked {
        scope.job.check()?;
        if rows.rows.len() >= wanted {
            break;
        }
        if has_phrase(hit.node)? {
            rows.extend_passing(scope, [hit.into()], selection.filter.as_ref(), wanted)?;
        }
    }
    selection.page.cut(&mut rows.rows);
    Ok(rows)
}

fn stems(text: &str) -> Vec<String> {
    let mut stems = Vec::new();
    analyzer::words(text, |word| stems.push(analyzer::term(&text[word])));
    stems
}
