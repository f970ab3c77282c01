//! The sources that follow no edge: SEARCH, NODES and EDGES.

use clewdb_storage::{Direction, Hop, NodeRef, Scored};
use foldhash::HashSet;

use super::{Rows, Scope, Selection, indexed, ranking, search_terms};
use crate::Result;
use crate::settings::Ranking;

/// The best matches of `text`.
pub(crate) fn search(scope: Scope<'_>, text: &str, selection: &Selection) -> Result<Rows> {
    let terms = search_terms(scope, text)?;
    if scope.settings.search.ranking != Ranking::Lexical {
        let all = ranking::everything(scope, text, selection.kinds.as_deref())?;
        return fetch_until_full(scope, Rows { terms: Some(terms), ..Rows::default() }, selection, |depth| {
            ranking::best(scope.view, &all, None, depth)
        });
    }
    let scorer = scope.view.scorer(&terms, scope.settings.search.bm25())?;
    let rows = Rows { terms: Some(terms), ..Rows::default() };
    fetch_until_full(scope, rows, selection, |depth| Ok(scorer.top(depth, selection.kinds.as_deref())?))
}

/// The index holds no properties, so this fetches more and more of the ranking until enough rows pass the condition.
pub(super) fn fetch_until_full(
    scope: Scope<'_>,
    mut rows: Rows,
    selection: &Selection,
    top: impl Fn(usize) -> Result<Vec<Scored>>,
) -> Result<Rows> {
    let wanted = selection.page.end();
    let mut seen = 0;
    let mut depth = if selection.filter.is_some() { wanted.saturating_mul(4) } else { wanted };
    loop {
        let top = top(depth)?;
        rows.extend_passing(
            scope,
            top[seen..].iter().map(|&hit| hit.into()),
            selection.filter.as_ref(),
            wanted,
        )?;
        if rows.rows.len() >= wanted || top.len() < depth {
            break;
        }
        (seen, depth) = (depth, depth.saturating_mul(8));
    }
    selection.page.cut(&mut rows.rows);
    Ok(rows)
}

/// The distinct `listed` nodes in their order, or else all in order of creation.
pub(crate) fn nodes(scope: Scope<'_>, listed: Option<&[NodeRef]>, selection: &Selection) -> Result<Rows> {
    let view = scope.view;
    let kinds = selection.kinds.as_deref();
    let mut nodes = match listed {
        Some(_) => Vec::new(),
        None => match indexed::candidates(scope, selection)? {
            Some(candidates) => candidates,
            None => view.nodes(kinds)?,
        },
    };
    for &node in listed.unwrap_or_default() {
        let kind = view.head(node)?.kind;
        if kinds.is_none_or(|kinds| kinds.contains(&kind)) {
            nodes.push(node);
        }
    }
    let mut rows = Rows::default();
    let all = nodes.len();
    // With no condition the total is known, so rows past the page need not be made.
    let most = if selection.filter.is_some() { usize::MAX } else { selection.page.end() };
    rows.extend_passing(scope, nodes.into_iter().map(Into::into), selection.filter.as_ref(), most)?;
    rows.total = Some(if selection.filter.is_some() { rows.rows.len() } else { all });
    selection.page.cut(&mut rows.rows);
    Ok(rows)
}

/// The distinct edges of the nodes `of`, or else all edges.
pub(crate) fn edges(
    scope: Scope<'_>,
    of: Option<&[NodeRef]>,
    hop: Hop<'_>,
    selection: &Selection,
) -> Result<Rows> {
    let (nodes, hop) = match of {
        Some(nodes) => (nodes.to_vec(), hop),
        None => (scope.view.nodes(None)?, Hop { direction: Some(Direction::Out), ..hop }),
    };
    let mut rows = Rows::of_edges([]);
    let mut seen = HashSet::default();
    let page = selection.page;
    for node in nodes {
        scope.job.check()?;
        if rows.rows.len() >= page.end() {
            break;
        }
        let mut edges = scope.view.edges(node, hop)?;
        // Only when both ways are followed can an edge be met at each of its ends.
        edges.retain(|&edge| hop.direction.is_some() || seen.insert(edge));
        rows.extend_passing(
            scope,
            Rows::of_edges(scope.view.numbered(&edges)?).rows,
            selection.filter.as_ref(),
            page.end(),
        )?;
    }
    page.cut(&mut rows.rows);
    Ok(rows)
}
