//! EXPLORE: from a question to the nodes that answer it together, each with the reason for its choice.
//!
//! The built-in policy has two halves. `passages` chains the chunks of documents through the entities that they
//! share, and `typed` follows the edges of any other nodes from those that the question names. A graph that holds
//! both kinds is explored both ways, and the two rankings are merged by how much of the question each explains.
//! Under the `llm` policy a language model chooses instead: see [`crate::agents`]. The `learned` one follows the chains
//! of hops that LEARN has taught it.

mod effort;
pub(crate) mod learned;
pub(crate) mod passages;
mod question;
pub(crate) mod summaries;
pub(crate) mod typed;

use std::sync::Arc;

use clewdb_storage::{Direction, EdgeRef, Hop, NodeKind, NodeRef, Scored, View};
use foldhash::HashSet;

pub(crate) use self::effort::Effort;
pub(crate) use self::question::{Question, akin};
use crate::base::schema;
use crate::embed::Query;
use crate::operators::{Filter, Page, Rows, Selection};
use crate::rank::passage::Passage;
use crate::scope::Scope;
use crate::settings::Policy;
use crate::{Properties, Result, Value};

/// A chosen node, and why.
#[derive(Clone, Debug)]
pub(crate) struct Pick {
    pub node: NodeRef,
    /// Never above that of an earlier pick.
    pub score: f32,
    /// What it adds to the earlier picks, as a share of what the first is worth.
    pub worth: f32,
    /// How likely it is to hold a part of the answer, where the policy can tell.
    pub chance: Option<f32>,
    /// For the first pick, whether the documents seem not to hold the answer, where the policy can tell.
    pub declines: Option<bool>,
    /// Its text with the scores of its sentences, once it has been read.
    pub passage: Option<Arc<Passage>>,
    /// The edges that led to it, from an earlier pick or from a node that the question names.
    pub via: Vec<EdgeRef>,
    /// The words of the question that name it.
    pub named: Option<String>,
    /// The words of the question that it is the first to match.
    pub words: Vec<String>,
    /// Its properties that the question asks for or compares.
    pub properties: Vec<String>,
    /// How many agents chose it, and how many voted.
    pub votes: Option<(usize, usize)>,
    /// The topic that it stands for.
    pub topic: Option<String>,
}

impl Pick {
    pub fn new(node: NodeRef, score: f32) -> Self {
        Self {
            node,
            score,
            worth: 0.0,
            chance: None,
            declines: None,
            passage: None,
            via: Vec::new(),
            named: None,
            words: Vec::new(),
            properties: Vec::new(),
            votes: None,
            topic: None,
        }
    }

    /// The reason in words.
    pub fn why(&self, view: &View) -> Result<String> {
        let mut reasons: Vec<_> =
            self.named.iter().map(|name| format!("the question names {name}")).collect();
        reasons.extend(self.votes.map(|(votes, voters)| format!("chosen by {votes} of {voters} agents")));
        reasons.extend(self.topic.iter().map(|topic| format!("typical of the topic {topic}")));
        if let Some(link) = self.link_in_words(view)? {
            reasons.push(link);
        } else {
            for &edge in &self.via {
                let source = view.head(edge.source)?.name;
                let target = view.head(edge.target)?.name;
                reasons.push(format!("{source} -{}-> {target}", view.edge_kind_name(edge.kind)));
            }
        }
        if !self.words.is_empty() {
            reasons.push(format!("matches {}", self.words.join(", ")));
        }
        Ok(if reasons.is_empty() { "resembles the question".to_owned() } else { reasons.join("; ") })
    }

    /// How an entity leads to this chunk, from another chunk or by itself.
    fn link_in_words(&self, view: &View) -> Result<Option<String>> {
        let verb = |edge: &EdgeRef| match view.edge_kind_name(edge.kind) {
            schema::ABOUT => Some("is about"),
            schema::MENTIONS => Some("mentions"),
            _ => None,
        };
        if let [_, link] = self.via[..]
            && view.edge_kind_name(link.kind) == schema::LINKS_TO
        {
            return Ok(Some(format!("{} links to it", view.head(link.source)?.name)));
        }
        let Some((last, earlier)) = self.via.split_last().filter(|(last, _)| last.source == self.node) else {
            return Ok(None);
        };
        let (Some(own_verb), entity) = (verb(last), view.head(last.target)?.name) else { return Ok(None) };
        let other = match earlier {
            [] => return Ok(Some(format!("{own_verb} {entity}"))),
            [other] if other.target == last.target => other,
            _ => return Ok(None),
        };
        let name = view.head(other.source)?.name;
        Ok(verb(other).map(|other_verb| match other_verb {
            "is about" if name == entity => format!("{own_verb} {entity}, the subject of an earlier passage"),
            _ => format!("{own_verb} {entity}, which {name} {other_verb}"),
        }))
    }
}

/// What a policy chose, best first, and the steps that it took.
pub(crate) struct Exploration {
    pub picks: Vec<Pick>,
    /// A list with one map for each agent.
    pub trace: Value,
    pub effort: Effort,
}

/// What runs the policy that the settings name. Agents use pipelines, so a pipeline is handed theirs.
pub(crate) type Explorer = fn(Scope<'_>, &Question<'_>, &Selection) -> Result<Exploration>;

/// `EXPLORE`.
pub(crate) fn rows(
    scope: Scope<'_>,
    explorer: Explorer,
    question: &str,
    selection: &Selection,
) -> Result<Rows> {
    let question = Question::put_to(scope, question)?;
    let (mut of_score, mut others) = (Vec::new(), Vec::new());
    if let Some(filter) = &selection.filter {
        filter.split_by_score(&mut of_score, &mut others);
    }
    if of_score.is_empty() {
        return chosen_rows(scope, explorer, &question, selection);
    }
    // A node has a score only once it is chosen, so the policy is asked for more until enough pass.
    let of_score = Filter::All(of_score);
    let mut wider = Selection {
        kinds: selection.kinds.clone(),
        filter: (!others.is_empty()).then_some(Filter::All(others)),
        page: Page::default(),
    };
    // Agents would be paid again for each round.
    let mut depth =
        if scope.settings.explore.policy == Policy::Llm { usize::MAX } else { selection.page.end() };
    loop {
        wider.page.limit = Some(depth);
        let mut rows = chosen_rows(scope, explorer, &question, &wider)?;
        let is_exhausted = rows.rows.len() < depth;
        rows.filter(scope, &of_score)?;
        if is_exhausted || rows.rows.len() >= selection.page.end() {
            selection.page.cut(&mut rows.rows);
            return Ok(rows);
        }
        depth = depth.saturating_mul(8);
    }
}

fn chosen_rows(
    scope: Scope<'_>,
    explorer: Explorer,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Rows> {
    let Exploration { picks, trace, .. } = explorer(scope, question, selection)?;
    let mut rows = Rows::of_nodes(picks.iter().map(|pick| Scored { node: pick.node, score: pick.score }));
    for (row, pick) in rows.rows.iter_mut().zip(picks) {
        row.edges = pick.via;
    }
    Ok(Rows { terms: Some(question.terms.clone()), trace: Some(trace), ..rows })
}

/// Explores by the learned policy if the settings name it, and else by the built-in one. It keeps the page that
/// `selection` asks for.
pub(crate) fn without_model(
    scope: Scope<'_>,
    question: &Question<'_>,
    selection: &Selection,
) -> Result<Exploration> {
    let mut exploration = match scope.settings.explore.policy {
        Policy::Learned => learned::explore(scope, question, selection)?,
        Policy::Builtin | Policy::Llm => builtin(scope, question, selection)?,
    };
    selection.page.cut(&mut exploration.picks);
    Ok(exploration)
}

fn builtin(scope: Scope<'_>, question: &Question<'_>, selection: &Selection) -> Result<Exploration> {
    let view = scope.view;
    let count = selection.page.end();
    let mut present = Vec::new();
    for (kind, _) in view.node_kinds() {
        if view.node_count(kind)? > 0 {
            present.push(kind);
        }
    }
    let chunk = view.node_kind(schema::CHUNK).filter(|chunk| present.contains(chunk));
    // Without chunks, `entity` and `document` are types like any other.
    let extracted: Vec<_> = if chunk.is_some() {
        schema::NODE_TYPES.iter().filter_map(|name| view.node_kind(name)).collect()
    } else {
        Vec::new()
    };
    let (from_text, from_graph): (Vec<_>, Vec<_>) = match &selection.kinds {
        Some(kinds) => kinds.iter().partition(|kind| extracted.contains(kind)),
        None => (
            chunk.into_iter().collect(),
            present.iter().copied().filter(|kind| !extracted.contains(kind)).collect(),
        ),
    };
    let searched_chunk = if from_text.is_empty() { None } else { chunk };
    let ranked: Vec<_> = searched_chunk.iter().chain(&from_graph).copied().collect();
    let query = Query::if_possible(scope, question.text, Some(&ranked))?;
    let mut picks = Vec::new();
    let mut statements = Vec::new();
    if let Some(chunk) = searched_chunk {
        picks = through_passages(scope, question, query.as_ref(), chunk, &from_text, selection)?;
    }
    if !from_graph.is_empty() {
        let kinds = typed::Kinds { present: &present, extracted: &extracted, wanted: &from_graph };
        let found = typed::explore(scope, question, query.as_ref(), kinds, selection.filter.as_ref(), count)?;
        picks.extend(found.picks);
        picks.sort_by(|a, b| b.score.total_cmp(&a.score));
        statements = found.statements;
    }
    picks.truncate(count);
    let mut method = vec![("policy", "builtin".into())];
    if let Some((statement, others)) = statements.split_first() {
        method.extend([("statement", statement.as_str().into()), ("alternatives", others.to_vec().into())]);
    }
    Exploration::of_picks(view, method, picks)
}

impl Exploration {
    /// The result of a method with no agents, whose steps are its picks. The trace describes it by the fields of `method`.
    pub fn of_picks(view: &View, mut method: Vec<(&str, Value)>, picks: Vec<Pick>) -> Result<Self> {
        method.extend([("agent", 1_usize.into()), ("steps", choices(view, &picks)?.into())]);
        Ok(Self { picks, trace: vec![map(method)].into(), effort: Effort::default() })
    }
}

/// The steps of a trace that select `picks`.
fn choices(view: &View, picks: &[Pick]) -> Result<Vec<Value>> {
    let step =
        |pick: &Pick| Ok(map([("select", view.head(pick.node)?.id.into()), ("why", pick.why(view)?.into())]));
    picks.iter().map(step).collect()
}

pub(crate) fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Map(entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect::<Properties>())
}

/// The best chunks or, as `wanted` asks, their documents and entities in the same order.
fn through_passages(
    scope: Scope<'_>,
    question: &Question<'_>,
    query: Option<&Query<'_>>,
    chunk: NodeKind,
    wanted: &[NodeKind],
    selection: &Selection,
) -> Result<Vec<Pick>> {
    let view = scope.view;
    let count = selection.page.end();
    let others: Vec<_> = wanted.iter().copied().filter(|&kind| kind != chunk).collect();
    let mut depth = count;
    loop {
        let filter = selection.filter.as_ref();
        let chunks =
            passages::Search::new(scope, &*scope.weights()?, question, query, chunk, filter)?.picks(depth)?;
        if others.is_empty() {
            return Ok(chunks);
        }
        let mut picks = Vec::new();
        let mut seen = HashSet::default();
        for pick in &chunks {
            if wanted.contains(&chunk) {
                picks.push(pick.clone());
            }
            for name in [schema::PART_OF, schema::ABOUT, schema::MENTIONS, schema::HAS_SUMMARY] {
                let kind = view.edge_kind(name);
                let hop = Hop {
                    direction: Some(Direction::Out),
                    edge_kinds: Some(kind.as_slice()),
                    node_kinds: Some(&others),
                };
                let mut edges = view.edges(pick.node, hop)?;
                edges.retain(|edge| seen.insert(edge.target));
                edges.sort_by_key(|edge| view.head(edge.target).map(|head| head.id).ok());
                picks.extend(
                    edges
                        .into_iter()
                        .map(|edge| Pick { via: vec![edge], ..Pick::new(edge.target, pick.score) }),
                );
            }
        }
        // Many chunks may belong to one document.
        if picks.len() >= count || chunks.len() < depth {
            return Ok(picks);
        }
        depth = depth.saturating_mul(4);
    }
}
