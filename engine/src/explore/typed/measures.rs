//! What a condition is about: a property, a count of edges, or a number that is a node of its own.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use clewdb_storage::{Direction, EdgeRef, Hop, NodeKind, NodeRef, Run, View};

use super::conditions::{Condition, Test};
use super::context::Context;
use super::holders::{common, sample};
use super::routes::{Route, along, back_along};
use super::vocabulary::{Terms, stem};
use crate::{Result, Value};

/// How many nodes are read to learn what can be measured of them.
const SAMPLE: usize = 24;
const YEARS: RangeInclusive<f64> = 1000.0..=2200.0;
/// How well a measure fits that only an adjective points to, or only the look of its values.
const BY_ADJECTIVE: f32 = 0.8;
const BY_YEARS: f32 = 0.7;
/// What each further word between a condition and its subject costs.
const PER_WORD: f32 = 0.04;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Measure {
    Property(String),
    /// A property whose strings start as `2024-05-17` does. It is compared by its year.
    Date(String),
    /// A property of the edge by which the first route arrives.
    EdgeProperty(String),
    /// The name of a neighbour, as a graph of triples holds a year.
    Neighbor(Run),
    Count(Run),
}

/// A condition, applied to one measure.
#[derive(Clone)]
pub(super) struct Bound {
    /// Its place among the question's conditions.
    pub condition: usize,
    pub test: Test,
    pub measure: Measure,
    pub fit: f32,
    /// The word that names the measure.
    pub subject: Option<usize>,
}

/// What can be measured of some nodes, each with whether its values look like years.
pub(super) struct Measures(BTreeMap<Measure, bool>);

impl Measures {
    pub fn of(
        context: &Context<'_>,
        kind: NodeKind,
        nodes: &[NodeRef],
        route: Option<&Route<'_>>,
    ) -> Result<Self> {
        let view = context.scope.view;
        let mut found = BTreeMap::new();
        let mut add = |measure: Measure, value: f64| {
            *found.entry(measure).or_insert(true) &= YEARS.contains(&value);
        };
        for node in sample(nodes, SAMPLE) {
            for (name, value) in view.node_properties(node)? {
                if let Some(number) = value.as_f64() {
                    add(Measure::Property(name), number);
                } else if let Some(date) = date(&value) {
                    add(Measure::Date(name), date);
                }
            }
            let mut firsts = Vec::new();
            let outward = Hop { direction: Some(Direction::Out), ..Hop::default() };
            view.runs(node, outward, |run, neighbors| firsts.push((run, neighbors[0])))?;
            for (run, neighbor) in firsts {
                // A node with edges of its own is a thing, though its name be a number.
                if let Some(number) = number_of(view, neighbor)?
                    && view.degree(neighbor, outward)? == 0
                {
                    add(Measure::Neighbor(run), number);
                }
            }
            if let Some(&edge) = arrivals(view, route, node)?.first() {
                for (name, value) in view.edge_properties(edge)? {
                    if let Some(number) = value.as_f64().filter(|_| name != "id") {
                        add(Measure::EdgeProperty(name), number);
                    }
                }
            }
        }
        found.extend(context.schema.steps(kind).iter().map(|step| (Measure::Count(step.run), false)));
        Ok(Self(found))
    }

    /// The measure that fits a condition best, by its words that are not taken.
    pub fn bind(
        &self,
        context: &Context<'_>,
        kind: NodeKind,
        at: usize,
        is_taken: &dyn Fn(usize) -> bool,
    ) -> Option<Bound> {
        let condition = &context.conditions[at];
        let edges = |measure: &Measure| match measure {
            Measure::Count(run) => {
                context.schema.steps(kind).iter().find(|step| step.run == *run).map_or(0, |step| step.edges)
            }
            _ => u64::MAX,
        };
        let mut best: Option<Bound> = None;
        for (measure, &is_years) in &self.0 {
            let (fit, subject) = fit(context, condition, measure, is_years, is_taken);
            let runs_backward =
                is_years && condition.scale.is_some_and(|scale| scale.is_later == Some(false));
            let test = if runs_backward { condition.test.mirrored() } else { condition.test };
            let is_better = |best: &Bound| (fit, edges(measure)) > (best.fit, edges(&best.measure));
            if fit > 0.0 && best.as_ref().is_none_or(is_better) {
                best = Some(Bound { condition: at, test, measure: measure.clone(), fit, subject });
            }
        }
        best
    }
}

/// How well `measure` fits `condition`, and the word that names it.
fn fit(
    context: &Context<'_>,
    condition: &Condition,
    measure: &Measure,
    is_years: bool,
    is_taken: &dyn Fn(usize) -> bool,
) -> (f32, Option<usize>) {
    let is_year = condition.test.number().map(|number| YEARS.contains(&number));
    if is_years && is_year == Some(false) {
        return (0.0, None);
    }
    let terms = match measure {
        Measure::Property(name) | Measure::Date(name) | Measure::EdgeProperty(name) => {
            context.vocabulary.terms(name)
        }
        Measure::Neighbor(run) => context.vocabulary.terms(context.scope.view.edge_kind_name(run.kind)),
        Measure::Count(_) => Terms::default(),
    };
    let mut best = (0.0, None);
    for (rank, &word) in condition.subjects.iter().enumerate().filter(|&(_, &word)| !is_taken(word)) {
        let fit = match (measure, context.cue_at(word)) {
            (Measure::Count(_), _) if condition.scale.is_some() || word < condition.run.end => 0.0,
            (Measure::Count(run), Some(cue)) => cue.edge_fit(run.kind).max(cue.node_fit(run.neighbor_kind)),
            _ => terms.fit_abbreviated(&stem(context.question.words.word(word))),
        };
        let fit = fit - PER_WORD * rank as f32;
        if fit > best.0 {
            best = (fit, Some(word));
        }
    }
    let nouns = condition.scale.map_or("", |scale| scale.nouns).split_whitespace();
    let by_adjective = nouns.map(|noun| terms.fit_abbreviated(&stem(noun))).fold(0.0, f32::max);
    let is_about_time = condition.scale.map_or(is_year == Some(true), |scale| scale.is_later.is_some());
    let implied = (BY_ADJECTIVE * by_adjective).max(if is_years && is_about_time { BY_YEARS } else { 0.0 });
    if implied > best.0 { (implied, None) } else { best }
}

impl Bound {
    /// The values that a node has for the measure. `route` is the first route to it.
    pub fn values(&self, view: &View, route: Option<&Route<'_>>, node: NodeRef) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        match &self.measure {
            Measure::Property(name) => {
                values.extend(view.node_properties(node)?.get(name).and_then(Value::as_f64))
            }
            Measure::Date(name) => {
                let date = view.node_properties(node)?.get(name).and_then(date);
                values.extend(if self.test.number().is_some() { date.map(f64::floor) } else { date });
            }
            Measure::EdgeProperty(name) => {
                for edge in view.numbered(&arrivals(view, route, node)?)? {
                    values.extend(view.properties_of(edge)?.get(name).and_then(Value::as_f64));
                }
            }
            Measure::Neighbor(run) => {
                for neighbor in view.neighbors(node, along(run))? {
                    values.extend(number_of(view, neighbor)?);
                }
            }
            Measure::Count(run) => values.push(view.degree(node, along(run))? as f64),
        }
        Ok(values)
    }
}

/// The edges by which `route` arrives at `node`.
fn arrivals(view: &View, route: Option<&Route<'_>>, node: NodeRef) -> Result<Vec<EdgeRef>> {
    let Some((route, run)) = route.and_then(|route| Some((route, route.last()?))) else {
        return Ok(Vec::new());
    };
    let before = common(&view.neighbors(node, back_along(&run))?, route.nodes_after(route.layers.len() - 1));
    Ok(before.into_iter().map(|from| EdgeRef::between(from, run.direction, run.kind, node)).collect())
}

/// The number that a node is named by.
pub(super) fn number_of(view: &View, node: NodeRef) -> Result<Option<f64>> {
    Ok(view.head(node)?.name.parse().ok().filter(|number: &f64| number.is_finite()))
}

pub(super) fn is_time(value: &Value) -> bool {
    value.as_f64().or_else(|| date(value)).is_some_and(|year| YEARS.contains(&year))
}

/// A date as its year, with a fraction that orders the days.
fn date(value: &Value) -> Option<f64> {
    let text = value.as_str().filter(|text| text.as_bytes().get(4) == Some(&b'-'))?;
    let part = |bytes: std::ops::Range<usize>| text.get(bytes)?.parse::<u16>().ok().map(f64::from);
    Some(part(0..4)? + part(5..7)? / 100.0 + part(8..10).unwrap_or(0.0) / 10_000.0)
}
