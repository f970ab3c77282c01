//! The variables that are in scope while expressions are bound, and their slots.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Expr, Kind, Names, Slot, Types};
use crate::{Code, Error, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub slot: Slot,
    pub types: Types,
    pub is_never_null: bool,
}

#[derive(Default)]
pub(crate) struct Frame {
    pub names: Names,
    pub variables: BTreeMap<String, Variable>,
    /// How many slots a row has. No slot is used for two variables.
    pub width: usize,
    /// Every slot that has been read, once for each time, in order.
    pub reads: Vec<Slot>,
    /// How many comprehensions are open.
    pub loops: usize,
}

impl Frame {
    pub fn new_slot(&mut self) -> Slot {
        self.width += 1;
        self.width - 1
    }

    pub fn new_variable(&mut self, types: Types) -> Variable {
        Variable { slot: self.new_slot(), types, is_never_null: false }
    }

    pub fn read(&mut self, variable: Variable, span: &Range<usize>) -> Expr {
        self.reads.push(variable.slot);
        Expr::new(Kind::Slot(variable.slot), variable.types, span)
    }

    pub fn variable(&self, name: &str, span: &Range<usize>) -> Result<Variable> {
        self.variables.get(name).copied().ok_or_else(|| {
            let known = self.variables.keys().map(String::as_str);
            let help = match known.clone().take(12).collect::<Vec<_>>().join(", ") {
                none if none.is_empty() => {
                    "text stands in quotes, and MATCH or WITH makes a variable".to_owned()
                }
                some => format!("in scope here: {some}"),
            };
            Error::new(Code::UnknownField, format!("there is no variable {name}"))
                .suggest(name, known, &help)
                .at(span.clone())
        })
    }
}
