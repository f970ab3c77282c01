//! What the builders share. A builder fills in the clauses that a statement would have, so both run the same code.

use std::cell::RefCell;
use std::path::Path;

use clewdb_query::{Arg, Assignment, Clauses, Condition, Source, Spanned, Statement, Term};

use super::{Database, Hits};
use crate::execute::Execution;
use crate::operators::Rows;
use crate::scope::Scope;
use crate::{Error, Output, Result, Value};

/// Nothing was written, so there is no place to point at.
pub(super) fn without_span<T>(value: T) -> Spanned<T> {
    Spanned { value, span: 0..0 }
}

pub(super) fn string(text: impl Into<String>) -> Arg {
    without_span(Term::String(text.into()))
}

/// As one list, so that an empty one means nothing and not everything.
pub(super) fn strings(texts: impl IntoIterator<Item = impl Into<String>>) -> Vec<Arg> {
    vec![without_span(Term::List(texts.into_iter().map(string).collect()))]
}

pub(super) fn path(path: impl AsRef<Path>) -> Arg {
    string(path.as_ref().to_string_lossy())
}

pub(super) fn count(count: usize) -> Arg {
    without_span(Term::Int(count.try_into().unwrap_or(i64::MAX)))
}

/// A program mostly repeats one condition with other parameters, and parsing it takes longer than an indexed lookup.
fn parsed(condition: &str) -> Result<Condition> {
    thread_local! {
        static LATEST: RefCell<Option<(String, Condition)>> = const { RefCell::new(None) };
    }
    LATEST.with_borrow_mut(|latest| match latest {
        Some((text, known)) if text == condition => Ok(known.clone()),
        _ => Ok(latest.insert((condition.to_owned(), clewdb_query::parse_condition(condition)?)).1.clone()),
    })
}

#[derive(Debug)]
pub(super) struct Request<'a> {
    database: &'a Database,
    pub clauses: Clauses,
    params: Vec<(String, Value)>,
    /// A condition's syntax error, kept until the request runs.
    error: Option<Error>,
}

impl<'a> Request<'a> {
    pub fn new(database: &'a Database) -> Self {
        Self { database, clauses: Clauses::default(), params: Vec::new(), error: None }
    }

    /// Any value, as a parameter.
    pub fn value(&mut self, value: impl Into<Value>) -> Arg {
        without_span(Term::Param(self.add_parameter(value.into())))
    }

    /// Gives `value` a name that no condition can spell.
    fn add_parameter(&mut self, value: Value) -> String {
        let name = format!("#{}", self.params.len());
        self.params.push((name.clone(), value));
        name
    }

    /// Adds a condition to any that there are.
    pub fn filter(&mut self, condition: &str, params: &[(&str, Value)]) {
        let mut condition = match parsed(condition) {
            Ok(condition) => condition,
            Err(error) => return self.error = Some(error),
        };
        for (name, value) in params {
            if self.params.iter().any(|(earlier, _)| earlier == name) {
                // An earlier condition has a value of its own under this name.
                let own_name = self.add_parameter(value.clone());
                condition.rename_parameter(name, &own_name);
            } else {
                self.params.push(((*name).to_owned(), value.clone()));
            }
        }
        self.clauses.condition = Some(match self.clauses.condition.take() {
            Some(earlier) => Condition::And(vec![earlier, condition]),
            None => condition,
        });
    }

    pub fn with(&mut self, setting: &str, value: Value) {
        let value = self.value(value);
        self.clauses.with.retain(|earlier| earlier.name.value != setting);
        self.clauses.with.push(Assignment { name: without_span(setting.to_owned()), value });
    }

    /// Gives `run` the clauses, and returns its result and the warnings.
    pub fn execute<T>(
        self,
        run: impl FnOnce(&Execution<'_>, Clauses) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let (names, values): (Vec<_>, Vec<_>) = self.params.into_iter().unzip();
        let params: Vec<_> = names.iter().map(String::as_str).zip(values).collect();
        self.database.execute(&params, |execution| {
            execution.limit_time(&self.clauses.with)?;
            run(execution, self.clauses)
        })
    }

    pub fn statement(self, statement: impl FnOnce(Clauses) -> Statement) -> Result<Output> {
        let (mut output, warnings) =
            self.execute(|execution, clauses| execution.run(&statement(clauses), ""))?;
        output.warnings.extend(warnings);
        Ok(output)
    }

    pub fn read<T>(
        self,
        source: impl FnOnce(Clauses) -> Source,
        finish: impl FnOnce(Scope<'_>, Rows) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        self.execute(|execution, clauses| {
            let source = source(clauses);
            execution.read(|scope| finish(scope, execution.runner(scope).source(&source)?))
        })
    }

    pub fn hits(self, source: impl FnOnce(Clauses) -> Source) -> Result<Hits> {
        let (mut hits, warnings) = self.read(source, |scope, rows| Hits::new(scope.view, rows))?;
        hits.warnings = warnings;
        Ok(hits)
    }
}

/// Gives a builder, which has a field `request`, a method for each clause named.
macro_rules! clauses {
    ($($clause:ident),*) => { $(clauses!(@$clause);)* };
    (@types) => {
        /// Only nodes of these types.
        pub fn types(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.request.clauses.types = $crate::api::request::strings(types);
            self
        }
    };
    (@via) => {
        /// Only edges of these types.
        pub fn via(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
            self.request.clauses.via = $crate::api::request::strings(types);
            self
        }
    };
    (@direction) => {
        /// Only edges that point this way. By default, both ways are followed.
        pub fn direction(mut self, direction: $crate::Direction) -> Self {
            self.request.clauses.direction = Some(match direction {
                $crate::Direction::Out => clewdb_query::Direction::Out,
                $crate::Direction::In => clewdb_query::Direction::In,
            });
            self
        }
    };
    (@hops) => {
        /// How many edges away to look.
        pub fn hops(mut self, hops: std::ops::RangeInclusive<usize>) -> Self {
            let [min, max] = [*hops.start(), *hops.end()].map($crate::api::request::count);
            self.request.clauses.hops = Some(clewdb_query::Hops { min, max });
            self
        }
    };
    (@filter) => {
        /// Only what passes a condition, written as after `WHERE`, such as `year > $since`. Several calls
        /// must all hold.
        pub fn filter(mut self, condition: &str, params: &[(&str, $crate::Value)]) -> Self {
            self.request.filter(condition, params);
            self
        }
    };
    (@limit) => {
        /// At most this many.
        pub fn limit(mut self, limit: usize) -> Self {
            self.request.clauses.limit = Some($crate::api::request::count(limit));
            self
        }
    };
    (@offset) => {
        /// Skips this many first.
        pub fn offset(mut self, offset: usize) -> Self {
            self.request.clauses.offset = Some($crate::api::request::count(offset));
            self
        }
    };
    (@properties) => {
        /// Gives every document and chunk these properties.
        pub fn properties(mut self, properties: $crate::Properties) -> Self {
            self.map = Some(self.request.value(properties));
            self
        }
    };
    // No method takes an iterator of paths: a `&Path` is one, over its parts, and would begin with `/`.
    (@also) => {
        /// Reads this path too.
        pub fn also(mut self, from: impl AsRef<std::path::Path>) -> Self {
            self.from.push($crate::api::request::path(from));
            self
        }
    };
    (@split) => {
        /// Only the questions whose ids this file lists.
        pub fn split(self, split: impl AsRef<std::path::Path>) -> Self {
            Self { split: Some($crate::api::request::path(split)), ..self }
        }
    };
    (@with) => {
        /// Overrides a [setting](crate::Setting) for this call.
        pub fn with(mut self, setting: &str, value: impl Into<$crate::Value>) -> Self {
            self.request.with(setting, value.into());
            self
        }
    };
}

pub(super) use clauses;
