//! `TOPICS`: what a collection is about.
//!
//! Each document is joined to the few whose words are most like its own, and to those that it links to. The
//! communities of that graph are the topics, and the phrases that set one apart are its label.

mod corpus;
mod label;
mod similarity;
mod summary;

use clewdb_storage::{NodeRef, View};

use self::corpus::Corpus;
use self::similarity::Vectors;
use super::graph::{Arc, Graph, chosen_nodes};
use super::{Links, leiden, number_by_size};
use crate::base::schema;
use crate::operators::{Column, Field, Rows, Selection, Walk};
use crate::scope::Scope;
use crate::{Result, Value};

/// How many typical documents a row names.
const TYPICAL: usize = 3;
/// While there are too many topics, the resolution is lowered by this factor, so many times at most.
const COARSER: f64 = 0.8;
const MAX_TRIES: usize = 20;
/// The label of the documents that are left over.
const OTHER: &str = "(other)";

pub(crate) struct Topic {
    pub label: String,
    /// The most typical first.
    pub members: Vec<NodeRef>,
    /// The earliest and the latest `date` of the members.
    pub dates: Option<[String; 2]>,
    /// Whether its members only fit no other topic.
    pub is_remainder: bool,
}

impl Topic {
    pub fn typical(&self) -> &[NodeRef] {
        &self.members[..TYPICAL.min(self.members.len())]
    }

    /// Such as ", 2023-01-05 to 2023-03-01"; empty with no dates.
    pub fn span_in_words(&self) -> String {
        match &self.dates {
            Some([first, last]) if first == last => format!(", {first}"),
            Some([first, last]) => format!(", {first} to {last}"),
            None => String::new(),
        }
    }
}

/// The nodes that `selection` chooses. Where it names no type, those of `default_type`.
pub(crate) fn members(scope: Scope<'_>, selection: &Selection, default_type: &str) -> Result<Vec<NodeRef>> {
    let kinds = selection.kinds.clone().unwrap_or_else(|| Vec::from_iter(scope.view.node_kind(default_type)));
    chosen_nodes(
        scope,
        &Selection { kinds: Some(kinds), filter: selection.filter.clone(), ..Selection::default() },
    )
}

/// The topics of the ascending `nodes`, from the largest.
pub(crate) fn find(scope: Scope<'_>, nodes: Vec<NodeRef>) -> Result<Vec<Topic>> {
    let corpus = Corpus::read(scope, &nodes)?;
    let vectors = Vectors::new(&corpus, scope.job)?;
    let walk = Walk::one_hop(None, None);
    let mut graph = Graph::among(scope, nodes, &Links { walk, weight: None })?;
    join_similar(&mut graph, vectors.nearest_pairs(scope.job)?);

    let mut groups = groups(scope, &graph)?;
    let most = scope.settings.algorithms.max_topics;
    let remainder = if groups.len() > most { groups.split_off(most - 1).concat() } else { Vec::new() };
    let labels = label::labels(&corpus, &groups, scope.job)?;
    let mut topics = Vec::new();
    for (mut group, label) in groups.into_iter().zip(labels).chain([(remainder, OTHER.to_owned())]) {
        vectors.sort_by_typicality(&mut group);
        let Some(&first) = group.first() else { continue };
        let dates = || group.iter().filter_map(|&at| corpus.texts[at].date.clone());
        topics.push(Topic {
            is_remainder: label == OTHER,
            label: if label.is_empty() {
                scope.view.head(graph.nodes[first])?.name.to_owned()
            } else {
                label
            },
            members: group.iter().map(|&at| graph.nodes[at]).collect(),
            dates: dates().min().zip(dates().max()).map(Into::into),
        });
    }
    Ok(topics)
}

/// Adds the `similar` pairs. All the stored edges of a node then weigh at most as much as one usual such pair, so a
/// page that links to everything joins nothing.
fn join_similar(graph: &mut Graph, similar: Vec<Arc>) {
    let usual = if similar.is_empty() {
        1.0
    } else {
        similar.iter().map(|pair| pair.weight).sum::<f64>() / similar.len() as f64
    };
    let mut degrees = vec![0_u32; graph.nodes.len()];
    for arc in graph.arcs(None) {
        degrees[arc.from as usize] += 1;
    }
    for edge in graph.edges.iter_mut() {
        edge.weight = usual / f64::from(degrees[edge.from as usize].max(degrees[edge.to as usize]));
    }
    graph.edges.extend(similar);
}

/// The members of each community, from the largest. They are made coarser until those with several members are few
/// enough, as far as edges allow.
fn groups(scope: Scope<'_>, graph: &Graph) -> Result<Vec<Vec<usize>>> {
    let adjacency = graph.adjacency(None);
    let settings = &scope.settings.algorithms;
    let mut resolution = settings.resolution;
    let mut groups = Vec::new();
    for _ in 0..MAX_TRIES {
        let mut communities =
            leiden::communities(&adjacency, resolution, scope.settings.run.seed, scope.job)?;
        groups = vec![Vec::new(); number_by_size(&mut communities).len()];
        for (member, community) in communities.into_iter().enumerate() {
            groups[community as usize].push(member);
        }
        if groups.get(settings.max_topics).is_none_or(|surplus| surplus.len() == 1) {
            break;
        }
        resolution *= COARSER;
    }
    Ok(groups)
}

/// `TOPICS`.
pub(crate) fn rows(scope: Scope<'_>, selection: &Selection) -> Result<Rows> {
    let view = scope.view;
    let nodes = members(scope, selection, schema::DOCUMENT)?;
    if nodes.is_empty() && selection.kinds.is_none() && selection.filter.is_none() {
        scope.job.warn("there are no documents; TOPICS TYPE t groups other nodes by their words, and COMMUNITIES by their edges");
    }
    let writer =
        scope.settings.algorithms.topic_summaries.then(|| summary::Writer::new(scope)).transpose()?;
    let mut topics = find(scope, nodes)?;
    let total = Some(topics.len());
    selection.page.cut(&mut topics);

    let mut columns = vec!["label", "size", "first_date", "last_date", "documents", "titles", "members"];
    let mut records = topics.iter().map(|topic| record(view, topic)).collect::<Result<Vec<_>>>()?;
    if let Some(writer) = writer {
        columns.push("summary");
        for (record, summary) in records.iter_mut().zip(writer.summaries(&topics)?) {
            record.push(summary.into());
        }
    }
    // These two are long, so they are shown only when asked for.
    let shown = columns.iter().enumerate().filter(|(_, name)| !["titles", "members"].contains(name));
    let shown = shown.map(|(at, &name)| Column { name: name.to_owned(), field: Field::Column(at) }).collect();
    let columns = columns.into_iter().map(str::to_owned).collect();
    Ok(Rows { total, columns: Some(shown), ..Rows::of_records("topics", columns, records) })
}

fn record(view: &View, topic: &Topic) -> Result<Vec<Value>> {
    let heads = topic.members.iter().map(|&node| view.head(node)).collect::<Result<Vec<_>, _>>()?;
    let typical = &heads[..topic.typical().len()];
    let (first_date, last_date) = topic.dates.clone().map(<(_, _)>::from).unzip();
    Ok(vec![
        topic.label.as_str().into(),
        heads.len().into(),
        first_date.into(),
        last_date.into(),
        Vec::from_iter(typical.iter().map(|head| head.id)).into(),
        Vec::from_iter(typical.iter().map(|head| head.name)).into(),
        Vec::from_iter(heads.iter().map(|head| head.id)).into(),
    ])
}
