//! Binds what a statement spells to values, nodes, types and fields. Each error gets the place that caused it.

use clewdb_query::{self as ast, Arg, Assignment, Clauses, Comparator, Condition, Term};
use clewdb_storage::{NodeRef, View};
use foldhash::HashSet;

use super::computed;
use crate::operators::{Column, Field, Filter, Operand, Page, Rows, Selection, Walk, lookup};
use crate::plan::write::check_value;
use crate::settings::{Setting, Settings};
use crate::{Code, Direction, Error, Properties, Result, Value};

/// The values of a statement's `$names`.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub params: &'a [(&'a str, Value)],
    /// Whether the statement comes from someone who may not choose files, models or limits.
    pub is_restricted: bool,
}

fn mismatch(expected: &str, found: &Value, arg: &Arg) -> Error {
    let mut shown = found.as_str().map_or_else(|| found.to_string(), |text| format!("{text:?}"));
    shown.truncate(shown.floor_char_boundary(60));
    Error::invalid(format!("expected {expected}, found {shown}")).at(arg.span.clone())
}

impl Binder<'_> {
    /// For what a language model has written.
    pub const FOR_TOOLS: Self = Self { params: &[], is_restricted: true };

    pub fn value(self, arg: &Arg) -> Result<Value> {
        Ok(match &arg.value {
            Term::Null => Value::Null,
            Term::Bool(truth) => (*truth).into(),
            Term::Int(number) => (*number).into(),
            Term::Float(number) => (*number).into(),
            Term::String(text) => text.as_str().into(),
            Term::List(items) => {
                items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>>>()?.into()
            }
            Term::Map(entries) => {
                let entry = |entry: &Assignment| Ok((entry.name.value.clone(), self.value(&entry.value)?));
                entries.iter().map(entry).collect::<Result<Properties>>()?.into()
            }
            Term::Computed(field) => {
                return Err(Error::invalid("an expression cannot stand here").at(field.span.clone()));
            }
            Term::Param(name) => self.parameter(name).map_err(|error| error.at(arg.span.clone()))?,
        })
    }

    pub(super) fn parameter(self, name: &str) -> Result<Value> {
        let Some((_, value)) = self.params.iter().rfind(|(given, _)| *given == name) else {
            let error = Error::new(Code::UnboundParameter, format!("${name} has no value"));
            let how = format!("pass it with the query, or on the command line as --param {name}=…");
            return Err(error.suggest(name, self.params.iter().map(|(given, _)| *given), &how));
        };
        check_value(value, 0)?;
        Ok(value.clone())
    }

    pub fn string(self, arg: &Arg) -> Result<String> {
        match self.value(arg)? {
            Value::String(text) => Ok(text),
            other => Err(mismatch("a string", &other, arg).with_help("put it in quotes")),
        }
    }

    pub fn count(self, arg: &Arg) -> Result<usize> {
        let value = self.value(arg)?;
        value
            .as_i64()
            .and_then(|n| n.try_into().ok())
            .ok_or_else(|| mismatch("a whole number from 0 up", &value, arg))
    }

    pub fn number(self, arg: &Arg) -> Result<f64> {
        let value = self.value(arg)?;
        value.as_f64().ok_or_else(|| mismatch("a number", &value, arg))
    }

    /// A map; an empty one if none was written.
    pub fn map(self, arg: Option<&Arg>) -> Result<Properties> {
        let Some(arg) = arg else { return Ok(Properties::new()) };
        match self.value(arg)? {
            Value::Map(entries) => Ok(entries),
            other => Err(mismatch("a map such as {year: 1969}", &other, arg)),
        }
    }

    /// Gives each string to `bind`. An argument may also be a list of them.
    pub fn each<T>(self, args: &[Arg], mut bind: impl FnMut(&str) -> Result<T>) -> Result<Vec<T>> {
        let mut bound = Vec::with_capacity(args.len());
        for arg in args {
            let value = self.value(arg)?;
            for item in value.as_list().unwrap_or(std::slice::from_ref(&value)) {
                let text = item
                    .as_str()
                    .ok_or_else(|| mismatch("a string", item, arg).with_help("put it in quotes"))?;
                bound.push(bind(text).map_err(|error| error.at(arg.span.clone()))?);
            }
        }
        Ok(bound)
    }

    /// Like [`Self::each`], but none where nothing was written, which differs from an empty list.
    fn optional<T>(self, args: &[Arg], bind: impl FnMut(&str) -> Result<T>) -> Result<Option<Vec<T>>> {
        (!args.is_empty()).then(|| self.each(args, bind)).transpose()
    }

    pub fn node(self, view: &View, arg: &Arg) -> Result<NodeRef> {
        lookup::node(view, &self.string(arg)?).map_err(|error| error.at(arg.span.clone()))
    }

    /// The distinct nodes, in the order written.
    pub fn nodes(self, view: &View, ids: &[Arg]) -> Result<Option<Vec<NodeRef>>> {
        let mut nodes = self.optional(ids, |id| lookup::node(view, id))?;
        if let Some(nodes) = nodes.as_mut().filter(|nodes| nodes.len() > 1) {
            let mut seen = HashSet::default();
            nodes.retain(|&node| seen.insert(node));
        }
        Ok(nodes)
    }

    /// Checks one `name = value` and applies it to `settings`.
    pub fn assign(
        self,
        settings: &mut Settings,
        Assignment { name, value }: &Assignment,
    ) -> Result<&'static Setting> {
        let setting = Setting::named(&name.value).map_err(|error| error.at(name.span.clone()))?;
        let given = self.value(value)?;
        if self.is_restricted {
            setting.check_restricted(Some(&given)).map_err(|error| error.at(name.span.clone()))?;
        }
        setting.assign(settings, &given).map_err(|error| error.at(value.span.clone()))?;
        Ok(setting)
    }

    /// `settings`, overridden by `WITH`.
    pub fn settings(self, mut settings: Settings, with: &[Assignment]) -> Result<Settings> {
        for assignment in with.iter() {
            self.assign(&mut settings, assignment).map(drop)?;
        }
        Ok(settings)
    }

    pub fn page(self, limit: Option<&Arg>, offset: Option<&Arg>) -> Result<Page> {
        let limit = limit.map(|limit| self.count(limit)).transpose()?;
        Ok(Page { limit, offset: offset.map_or(Ok(0), |offset| self.count(offset))? })
    }

    /// `TYPE`, `WHERE`, `LIMIT` and `OFFSET`, for a source of rows like `shape`.
    pub fn selection(self, view: &View, clauses: &Clauses, shape: &Rows) -> Result<Selection> {
        let labels = self.optional(&clauses.types, |name| lookup::node_kind(view, name))?;
        let mut selection = Selection::of_labels(view, labels);
        if let Some(condition) = &clauses.condition {
            let filter = self.filter(condition, shape)?;
            selection.filter = Some(match selection.filter {
                Some(has_label) => Filter::All(vec![has_label, filter]),
                None => filter,
            });
        }
        selection.page = self.page(clauses.limit.as_ref(), clauses.offset.as_ref())?;
        Ok(selection)
    }

    /// `OUT` or `IN`, `VIA` and `HOPS`. With no `HOPS` it goes up to `farthest`.
    pub fn walk(self, view: &View, clauses: &Clauses, farthest: usize) -> Result<Walk> {
        let mut hops = 1..=farthest;
        if let Some(ast::Hops { min, max }) = &clauses.hops {
            hops = self.count(min)?..=self.count(max)?;
            if hops.is_empty() || *hops.start() == 0 {
                let error = Error::invalid(format!(
                    "HOPS {}..{} holds no distance from 1 up",
                    hops.start(),
                    hops.end()
                ));
                return Err(error
                    .with_help("write the smaller number first, as in HOPS 1..3")
                    .at(min.span.start..max.span.end));
            }
        }
        let direction = clauses
            .direction
            .map(|way| if way == ast::Direction::Out { Direction::Out } else { Direction::In });
        let via = self.optional(&clauses.via, |name| lookup::edge_kind(view, name))?;
        Ok(Walk { direction, via, hops, counts_reached: false })
    }

    pub fn field(self, field: &ast::Field, rows: &Rows) -> Result<Field> {
        match &field.computed {
            Some(expression) => computed::bind(self, expression, rows),
            None => Field::resolve(&field.path, rows).map_err(|error| error.at(field.span.clone())),
        }
    }

    /// The map of an `UPDATE`: its plain values, and those to be computed for each of `rows`.
    pub fn changes(self, map: &Arg, rows: &Rows) -> Result<(Properties, Vec<Column>)> {
        let Term::Map(entries) = &map.value else { return Ok((self.map(Some(map))?, Vec::new())) };
        let mut fixed = Properties::new();
        let mut computed = Vec::new();
        for Assignment { name, value } in entries {
            let name = name.value.clone();
            match &value.value {
                Term::Computed(field) => computed.push(Column { name, field: self.field(field, rows)? }),
                _ => _ = fixed.insert(name, self.value(value)?),
            }
        }
        Ok((fixed, computed))
    }

    pub fn filter(self, condition: &Condition, rows: &Rows) -> Result<Filter> {
        let each =
            |parts: &[Condition]| parts.iter().map(|part| self.filter(part, rows)).collect::<Result<_>>();
        let operand = |operand: &ast::Operand| match operand {
            ast::Operand::Field(field) => self.field(field, rows).map(Operand::Field),
            ast::Operand::Term(arg) => self.value(arg).map(Operand::Value),
        };
        Ok(match condition {
            Condition::Or(parts) => Filter::Any(each(parts)?),
            Condition::And(parts) => Filter::All(each(parts)?),
            Condition::Not(inner) => Filter::Not(self.filter(inner, rows)?.into()),
            Condition::IsNull(tested) => Filter::IsNull(operand(tested)?),
            Condition::Compare { left, comparator, right } => {
                let bound = [operand(left)?, operand(right)?];
                if let (Comparator::In, Operand::Value(value), ast::Operand::Term(arg)) =
                    (comparator, &bound[1], right)
                    && value.as_list().is_none()
                {
                    return Err(mismatch("a list such as [1, 2] after IN", value, arg));
                }
                check_text(&bound[0], &bound[1], right)?;
                check_text(&bound[1], &bound[0], left)?;
                match (comparator, bound) {
                    (Comparator::In, [left, Operand::Value(Value::List(mut list))]) => {
                        list.sort_by(Value::total_cmp);
                        Filter::In(left, list)
                    }
                    (_, [left, right]) => Filter::Compare(left, *comparator, right),
                }
            }
        })
    }
}

/// Refuses a number where it meets a field that is always text: `id != 7` would hold for the node "7" too.
fn check_text(field: &Operand, value: &Operand, written: &ast::Operand) -> Result<()> {
    let (Operand::Field(field), Operand::Value(value), ast::Operand::Term(arg)) = (field, value, written)
    else {
        return Ok(());
    };
    let items = value.as_list().unwrap_or(std::slice::from_ref(value));
    match items.iter().find(|item| item.as_f64().is_some() || item.as_bool().is_some()) {
        Some(item) if field.is_text() => Err(mismatch("a string", item, arg)
            .with_help(format!("ids, types, names and texts are strings, so put it in quotes: \"{item}\""))),
        _ => Ok(()),
    }
}
