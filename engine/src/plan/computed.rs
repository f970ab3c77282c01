//! Binds an expression of the pipe, whose names are the fields of its rows.

use clewdb_query::cypher::{self as ast, ExprKind};

use super::Binder;
use crate::expr::{Environment, Expr, Frame, Slot, Types};
use crate::operators::{Computed, Field, Rows};
use crate::{Result, Value};

struct Fields<'a> {
    binder: Binder<'a>,
    rows: &'a Rows,
    frame: Frame,
    inputs: Vec<(Slot, Field)>,
}

pub(super) fn bind(binder: Binder<'_>, written: &ast::Expr, rows: &Rows) -> Result<Field> {
    let mut fields = Fields { binder, rows, frame: Frame::default(), inputs: Vec::new() };
    let expr = fields.bind(written)?;
    Ok(Field::Computed(Computed { expr, frame: fields.frame, inputs: fields.inputs }.into()))
}

/// The names of an expression that reads `a.b.c`.
fn path(written: &ast::Expr) -> Option<Vec<String>> {
    match &*written.kind {
        ExprKind::Variable(name) => Some(vec![name.clone()]),
        ExprKind::Property(owner, key) => Some([path(owner)?, vec![key.text.clone()]].concat()),
        _ => None,
    }
}

impl Environment for Fields<'_> {
    fn frame(&mut self) -> &mut Frame {
        &mut self.frame
    }

    fn parameter(&self, name: &str) -> Result<Value> {
        self.binder.parameter(name)
    }

    fn bind_own(&mut self, written: &ast::Expr) -> Result<Option<Expr>> {
        // The variable of a comprehension hides a field.
        let Some(path) = path(written).filter(|path| !self.frame.variables.contains_key(&path[0])) else {
            return Ok(None);
        };
        let variable = self.frame.new_variable(Types::ANY);
        self.inputs.push((variable.slot, Field::resolve(&path, self.rows)?));
        Ok(Some(self.frame.read(variable, &written.span)))
    }
}
