//! The table of functions. A call checks its arguments' types against it, and gives null if one of them is null.

use std::f64::consts::{E, PI};
use std::time::{SystemTime, UNIX_EPOCH};

use clewdb_storage::NumberedEdge;

use super::operators::{entries, overflow};
use super::{Context, Datum, Types, text_functions as text};
use crate::{Error, Result};

type Body = fn(&Context<'_>, &[Datum]) -> Result<Datum>;

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    pub parameters: &'static [Types],
    /// How many of the last parameters may be left out.
    pub optional: usize,
    pub gives: Types,
    body: Body,
}

impl Function {
    const fn new(name: &'static str, parameters: &'static [Types], gives: Types, body: Body) -> Self {
        Self { name, parameters, optional: 0, gives, body }
    }

    const fn last_is_optional(self) -> Self {
        Self { optional: 1, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name.eq_ignore_ascii_case(name))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        FUNCTIONS.iter().map(|function| function.name)
    }

    pub fn call(&self, context: &Context<'_>, arguments: &[Datum]) -> Result<Datum> {
        for (argument, taken) in arguments.iter().zip(self.parameters) {
            if argument.is_null() {
                return Ok(Datum::Null);
            } else if !argument.types().overlaps(*taken) {
                return Err(taken.mismatch(self.name, argument.types()));
            }
        }
        context.checked((self.body)(context, arguments)?)
    }
}

/// A function from a number to a float.
macro_rules! math {
    ($name:literal, $body:expr) => {
        Function::new($name, &[NUMBER], FLOAT, |_, x| Ok(Datum::Float($body(float(&x[0])))))
    };
}

const ANY: Types = Types::ANY;
const BOOL: Types = Types::BOOL;
const INT: Types = Types::INT;
const FLOAT: Types = Types::FLOAT;
const NUMBER: Types = Types::NUMBER;
const STRING: Types = Types::STRING;
const LIST: Types = Types::LIST;

static FUNCTIONS: &[Function] = &[
    Function::new("id", &[Types::ENTITY], STRING, id),
    Function::new("elementId", &[Types::ENTITY], STRING, id),
    Function::new("labels", &[Types::NODE], LIST, |context, x| {
        x[0].as_node().map_or(Ok(Datum::Null), |node| context.graph.labels(node))
    }),
    Function::new("type", &[Types::EDGE], STRING, |context, x| {
        Ok(of_edge(x, |edge| context.graph.type_name(edge.pair.kind)))
    }),
    Function::new("startNode", &[Types::EDGE], Types::NODE, |_, x| {
        Ok(of_edge(x, |edge| Datum::Node(edge.pair.source)))
    }),
    Function::new("endNode", &[Types::EDGE], Types::NODE, |_, x| {
        Ok(of_edge(x, |edge| Datum::Node(edge.pair.target)))
    }),
    Function::new("properties", &[Types::KEYED], Types::MAP, |context, x| {
        Ok(entries(&context.graph, &x[0])?.into())
    }),
    Function::new("keys", &[Types::KEYED], LIST, |context, x| {
        Ok(entries(&context.graph, &x[0])?.into_keys().map(Datum::String).collect())
    }),
    Function::new("nodes", &[Types::PATH], LIST, |_, x| Ok(path_nodes(&x[0]))),
    Function::new("relationships", &[Types::PATH], LIST, |_, x| {
        Ok(path_edges(&x[0]).iter().copied().map(Datum::Edge).collect())
    }),
    Function::new("length", &[Types::PATH], INT, |_, x| Ok(path_edges(&x[0]).len().into())),
    // Lists
    Function::new("size", &[LIST.or(STRING)], INT, |_, x| Ok(size(&x[0]).into())),
    Function::new("isEmpty", &[LIST.or(STRING).or(Types::MAP)], BOOL, |_, x| {
        Ok(Datum::Bool(size(&x[0]) == 0))
    }),
    Function::new("head", &[LIST], ANY, |_, x| Ok(x[0].items().first().cloned().unwrap_or_default())),
    Function::new("last", &[LIST], ANY, |_, x| Ok(x[0].items().last().cloned().unwrap_or_default())),
    Function::new("tail", &[LIST], LIST, |_, x| Ok(x[0].items().iter().skip(1).cloned().collect())),
    Function::new("reverse", &[LIST.or(STRING)], LIST.or(STRING), |_, x| Ok(reverse(&x[0]))),
    Function::new("range", &[INT, INT, INT], LIST, range).last_is_optional(),
    // Conversions
    Function::new("toInteger", &[Types::SCALAR], INT, |_, x| text::to_integer(&x[0])),
    Function::new("toFloat", &[NUMBER.or(STRING)], FLOAT, |_, x| Ok(text::to_float(&x[0]))),
    Function::new("toBoolean", &[BOOL.or(INT).or(STRING)], BOOL, |_, x| Ok(text::to_boolean(&x[0]))),
    Function::new("toString", &[Types::SCALAR], STRING, |_, x| Ok(text::to_string(&x[0]))),
    Function::new("toIntegerOrNull", &[ANY], INT, |_, x| Ok(text::to_integer(&x[0]).unwrap_or_default())),
    Function::new("toFloatOrNull", &[ANY], FLOAT, |_, x| Ok(text::to_float(&x[0]))),
    Function::new("toBooleanOrNull", &[ANY], BOOL, |_, x| Ok(text::to_boolean(&x[0]))),
    Function::new("toStringOrNull", &[ANY], STRING, |_, x| Ok(text::to_string(&x[0]))),
    // Text
    Function::new("toLower", &[STRING], STRING, |_, x| Ok(string(&x[0]).to_lowercase().into())),
    Function::new("toUpper", &[STRING], STRING, |_, x| Ok(string(&x[0]).to_uppercase().into())),
    Function::new("trim", &[STRING], STRING, |_, x| Ok(string(&x[0]).trim().into())),
    Function::new("lTrim", &[STRING], STRING, |_, x| Ok(string(&x[0]).trim_start().into())),
    Function::new("rTrim", &[STRING], STRING, |_, x| Ok(string(&x[0]).trim_end().into())),
    Function::new("left", &[STRING, INT], STRING, |_, x| {
        text::substring(string(&x[0]), &Datum::Int(0), x.get(1))
    }),
    Function::new("right", &[STRING, INT], STRING, |_, x| text::right(string(&x[0]), &x[1])),
    Function::new("substring", &[STRING, INT, INT], STRING, |_, x| {
        text::substring(string(&x[0]), &x[1], x.get(2))
    })
    .last_is_optional(),
    Function::new("replace", &[STRING, STRING, STRING], STRING, |context, x| {
        text::replace(context, string(&x[0]), string(&x[1]), string(&x[2]))
    }),
    Function::new("split", &[STRING, STRING], LIST, |context, x| {
        text::split(context, string(&x[0]), string(&x[1]))
    }),
    // Numbers
    Function::new("abs", &[NUMBER], NUMBER, |_, x| abs(&x[0])),
    Function::new("sign", &[NUMBER], INT, |_, x| {
        Ok(Datum::Int(float(&x[0]).partial_cmp(&0.0).map_or(0, |order| order as i64)))
    }),
    Function::new("round", &[NUMBER, INT], FLOAT, |_, x| {
        Ok(Datum::Float(round(float(&x[0]), x.get(1).map(float))))
    })
    .last_is_optional(),
    Function::new("isNaN", &[NUMBER], BOOL, |_, x| Ok(Datum::Bool(float(&x[0]).is_nan()))),
    Function::new("atan2", &[NUMBER, NUMBER], FLOAT, |_, x| {
        Ok(Datum::Float(float(&x[0]).atan2(float(&x[1]))))
    }),
    math!("ceil", f64::ceil),
    math!("floor", f64::floor),
    math!("sqrt", f64::sqrt),
    math!("exp", f64::exp),
    math!("log", f64::ln),
    math!("log10", f64::log10),
    math!("sin", f64::sin),
    math!("cos", f64::cos),
    math!("tan", f64::tan),
    math!("asin", f64::asin),
    math!("acos", f64::acos),
    math!("atan", f64::atan),
    math!("degrees", f64::to_degrees),
    math!("radians", f64::to_radians),
    math!("haversin", |angle: f64| (1.0 - angle.cos()) / 2.0),
    Function::new("e", &[], FLOAT, |_, _| Ok(Datum::Float(E))),
    Function::new("pi", &[], FLOAT, |_, _| Ok(Datum::Float(PI))),
    // Those that differ from call to call
    Function::new("rand", &[], FLOAT, |_, _| Ok(Datum::Float(fastrand::f64()))),
    Function::new("randomUUID", &[], STRING, |_, _| Ok(text::random_uuid().into())),
    Function::new("timestamp", &[], INT, |_, _| {
        Ok(Datum::Int(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64))
    }),
];

fn float(number: &Datum) -> f64 {
    number.as_f64().unwrap_or_default()
}

fn string(text: &Datum) -> &str {
    text.as_str().unwrap_or_default()
}

fn of_edge(arguments: &[Datum], read: impl FnOnce(NumberedEdge) -> Datum) -> Datum {
    arguments[0].as_edge().map_or(Datum::Null, read)
}

fn path_nodes(path: &Datum) -> Datum {
    if let Datum::Path(path) = path {
        path.nodes().into_iter().map(Datum::Node).collect()
    } else {
        Datum::Null
    }
}

fn path_edges(path: &Datum) -> &[NumberedEdge] {
    if let Datum::Path(path) = path { &path.edges } else { &[] }
}

/// A node's id, or a text that tells an edge from all others in the database.
fn id(context: &Context<'_>, arguments: &[Datum]) -> Result<Datum> {
    if let Some(node) = arguments[0].as_node() {
        context.graph.check_node(node)?;
        return Ok(context.graph.view.head(node)?.id.into());
    }
    Ok(of_edge(arguments, |NumberedEdge { pair, number }| {
        format!("{}-{}-{}-{number}", pair.source.0, pair.kind.0, pair.target.0).into()
    }))
}

fn size(value: &Datum) -> usize {
    match value {
        Datum::String(text) => text.chars().count(),
        Datum::Map(entries) => entries.len(),
        list => list.items().len(),
    }
}

fn reverse(value: &Datum) -> Datum {
    match value {
        Datum::String(text) => text.chars().rev().collect::<String>().into(),
        list => list.items().iter().rev().cloned().collect(),
    }
}

fn range(context: &Context<'_>, arguments: &[Datum]) -> Result<Datum> {
    let [first, last, step] = [0, 1, 2]
        .map(|at| if let Some(&Datum::Int(number)) = arguments.get(at) { i128::from(number) } else { 1 });
    if step == 0 {
        return Err(Error::invalid("the step of a range cannot be 0"));
    }
    let count = if (last - first) * step.signum() < 0 { 0 } else { (last - first) / step + 1 };
    context.check_room(usize::try_from(count * size_of::<Datum>() as i128).unwrap_or(usize::MAX))?;
    Ok((0..count).map(|at| Datum::Int((first + at * step) as i64)).collect())
}

fn abs(number: &Datum) -> Result<Datum> {
    match *number {
        Datum::Int(number) => number.checked_abs().map(Datum::Int).ok_or_else(overflow),
        _ => Ok(Datum::Float(float(number).abs())),
    }
}

/// To a whole number a tie goes up, and to some decimal `places` it goes away from zero.
fn round(number: f64, places: Option<f64>) -> f64 {
    let Some(places) = places else {
        return if number.fract() == -0.5 { number.ceil() } else { number.round() };
    };
    // Shifting the decimal text is exact, where multiplying is not: 1.005 * 100 is below 100.5.
    let shifted = |number: f64, by: f64| {
        format!("{number}e{by}").parse::<f64>().ok().filter(|shifted| shifted.is_finite())
    };
    shifted(number, places).and_then(|scaled| shifted(scaled.round(), -places)).unwrap_or(number)
}
