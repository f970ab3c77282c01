//! From expressions as they are written to bound ones. It refuses what can be seen to fail before any row is read.

use clewdb_query::cypher::{self as ast, ExprKind, Name, Operator};

use super::aggregate::{self, Aggregate};
use super::functions::Function;
use super::tree::Each;
use super::{Datum, Expr, Frame, Kind, Slot, Types, operators};
use crate::base::stack::with_room;
use crate::{Code, Error, Result, Value};

const TEMPORAL: [&str; 6] = ["date", "datetime", "localdatetime", "time", "localtime", "duration"];

/// Gives an expression's names their meaning: Cypher's variables, or the fields of the pipe's rows.
pub(crate) trait Environment: Sized {
    fn frame(&mut self) -> &mut Frame;

    fn parameter(&self, name: &str) -> Result<Value>;

    /// Binds what only this environment knows, such as an aggregate or a subquery. It sees each expression first.
    fn bind_own(&mut self, written: &ast::Expr) -> Result<Option<Expr>>;

    /// Binds an expression that must be true or false.
    fn condition(&mut self, written: &ast::Expr) -> Result<Expr> {
        self.bind(written)?.expect(Types::BOOL, "a condition")
    }

    fn bind(&mut self, written: &ast::Expr) -> Result<Expr> {
        let bound = with_room(|| match self.bind_own(written) {
            Ok(None) => bind_kind(self, written).map(|(kind, types)| Expr::new(kind, types, &written.span)),
            Ok(Some(own)) => Ok(own),
            Err(error) => Err(error),
        });
        bound.map_err(|error| error.at(written.span.clone()))
    }

    /// Runs `bind` while the variable `name` stands for a new slot.
    fn with_local<T>(
        &mut self,
        name: &Name,
        types: Types,
        bind: impl FnOnce(&mut Self, Slot) -> Result<T>,
    ) -> Result<T> {
        let frame = self.frame();
        let variable = frame.new_variable(types);
        let hidden = frame.variables.insert(name.text.clone(), variable);
        frame.loops += 1;
        let bound = bind(self, variable.slot)?;
        let frame = self.frame();
        frame.loops -= 1;
        match hidden {
            Some(hidden) => frame.variables.insert(name.text.clone(), hidden),
            None => frame.variables.remove(&name.text),
        };
        Ok(bound)
    }
}

type Bound = Result<(Kind, Types)>;

fn constant(value: Datum) -> Bound {
    let types = value.types();
    Ok((Kind::Constant(value), types))
}

fn bind_kind(scope: &mut impl Environment, written: &ast::Expr) -> Bound {
    let boolean = |kind| Ok((kind, Types::BOOL));
    match &*written.kind {
        ExprKind::Null => constant(Datum::Null),
        ExprKind::Bool(truth) => constant(Datum::Bool(*truth)),
        ExprKind::Int(number) => constant(Datum::Int(*number)),
        ExprKind::Float(number) => constant(Datum::Float(*number)),
        ExprKind::String(text) => constant(text.as_str().into()),
        ExprKind::Parameter(name) => constant((&scope.parameter(name)?).into()),
        ExprKind::Variable(name) => {
            let variable = scope.frame().variable(name, &written.span)?;
            Ok((*scope.frame().read(variable, &written.span).kind, variable.types))
        }
        ExprKind::List(items) => {
            let items = all(scope, items)?;
            match items.iter().map(|item| item.as_constant().cloned()).collect::<Option<Datum>>() {
                Some(list) => constant(list),
                None => Ok((Kind::List(items), Types::LIST)),
            }
        }
        ExprKind::Map(entries) => map(scope, None, false, entries),
        ExprKind::Selection { of, has_all, entries } => map(scope, Some(of), *has_all, entries),
        ExprKind::Property(owner, key) => {
            let owner = scope.bind(owner)?.expect(Types::KEYED, &format!(".{}", key.text))?;
            Ok((Kind::Property(owner, scope.frame().names.key(&key.text)), Types::ANY))
        }
        ExprKind::Subscript(whole, index) => {
            Ok((Kind::Subscript(scope.bind(whole)?, scope.bind(index)?), Types::ANY))
        }
        ExprKind::Slice { list, from, to } => Ok((
            Kind::Slice { list: scope.bind(list)?, from: optional(scope, from)?, to: optional(scope, to)? },
            Types::LIST,
        )),
        ExprKind::HasLabels(owner, labels) => {
            let owner = scope.bind(owner)?.expect(Types::ENTITY, "a test of labels")?;
            boolean(Kind::HasLabels(
                owner,
                labels.iter().map(|label| scope.frame().names.label(&label.text)).collect(),
            ))
        }
        ExprKind::IsNull(tested) => boolean(Kind::IsNull(scope.bind(tested)?)),
        ExprKind::Not(inner) => boolean(Kind::Not(scope.condition(inner)?)),
        ExprKind::Negate(inner) => {
            Ok((Kind::Negate(scope.bind(inner)?.expect(Types::NUMBER, "-")?), Types::NUMBER))
        }
        ExprKind::Binary(left, operator, right) => binary(scope.bind(left)?, *operator, scope.bind(right)?),
        ExprKind::Chain(first, links) => {
            let first = scope.bind(first)?;
            let links = links.iter().map(|(operator, next)| Ok((*operator, scope.bind(next)?)));
            boolean(Kind::Chain(first, links.collect::<Result<_>>()?))
        }
        ExprKind::Logic(connective, operands) => boolean(Kind::Logic(
            *connective,
            operands.iter().map(|operand| scope.condition(operand)).collect::<Result<_>>()?,
        )),
        ExprKind::Case { subject, branches, otherwise } => case(scope, subject, branches, otherwise),
        ExprKind::Call { name, is_distinct, arguments } => call(scope, name, *is_distinct, arguments),
        ExprKind::Comprehension { each: written, value } => {
            let (each, value) = each(scope, written, |scope| optional(scope, value))?;
            Ok((Kind::Comprehension(each, value), Types::LIST))
        }
        ExprKind::Quantified(quantifier, written) => {
            boolean(Kind::Quantified(*quantifier, each(scope, written, |_| Ok(()))?.0))
        }
        ExprKind::Reduce { total, start, each: written, value } => {
            let start = scope.bind(start)?;
            let (each, (total, value)) = each(scope, written, |scope| {
                scope.with_local(total, Types::ANY, |scope, slot| Ok((slot, scope.bind(value)?)))
            })?;
            Ok((Kind::Reduce { total, start, each, value }, Types::ANY))
        }
        ExprKind::CountAll => Err(misplaced_aggregate("count")),
        ExprKind::Pattern(_) | ExprKind::Subquery(..) => {
            Err(Error::invalid("a pattern can stand only in Cypher")
                .with_help("go on with | MATCH (node) WHERE …"))
        }
    }
}

fn all(scope: &mut impl Environment, written: &[ast::Expr]) -> Result<Vec<Expr>> {
    written.iter().map(|one| scope.bind(one)).collect()
}

fn optional(scope: &mut impl Environment, written: &Option<ast::Expr>) -> Result<Option<Expr>> {
    written.as_ref().map(|one| scope.bind(one)).transpose()
}

fn map(
    scope: &mut impl Environment,
    of: Option<&ast::Expr>,
    has_all: bool,
    entries: &[(Name, ast::Expr)],
) -> Bound {
    let of = of.map(|of| scope.bind(of)?.expect(Types::KEYED, "a map projection")).transpose()?;
    let entries = entries.iter().map(|(key, value)| Ok((key.text.as_str().into(), scope.bind(value)?)));
    Ok((Kind::Map { of, has_all, entries: entries.collect::<Result<_>>()? }, Types::MAP))
}

fn binary(left: Expr, operator: Operator, right: Expr) -> Bound {
    use Operator::*;
    let number = |operand: Expr| operand.expect(Types::NUMBER, "arithmetic");
    Ok(match operator {
        Add => (Kind::Binary(left, operator, right), Types::NUMBER.or(Types::STRING).or(Types::LIST)),
        Subtract | Multiply | Divide | Remainder | Power => {
            (Kind::Binary(number(left)?, operator, number(right)?), Types::NUMBER)
        }
        In => (Kind::Binary(left, operator, right.expect(Types::LIST, "IN")?), Types::BOOL),
        Matches if let Some(pattern) = right.as_constant().and_then(Datum::as_str) => (
            Kind::Matches(left, operators::regex(pattern).map_err(|error| error.at(right.span.clone()))?),
            Types::BOOL,
        ),
        _ => (Kind::Binary(left, operator, right), Types::BOOL),
    })
}

fn case(
    scope: &mut impl Environment,
    subject: &Option<ast::Expr>,
    written: &[(ast::Expr, ast::Expr)],
    otherwise: &Option<ast::Expr>,
) -> Bound {
    let subject = optional(scope, subject)?;
    let mut branches = Vec::new();
    for (test, value) in written {
        let test = if subject.is_some() { scope.bind(test)? } else { scope.condition(test)? };
        branches.push((test, scope.bind(value)?));
    }
    Ok((Kind::Case { subject, branches, otherwise: optional(scope, otherwise)? }, Types::ANY))
}

/// Binds `x IN list WHERE condition`, and what `inside` binds while `x` is in scope.
fn each<S: Environment, T>(
    scope: &mut S,
    written: &ast::Each,
    inside: impl FnOnce(&mut S) -> Result<T>,
) -> Result<(Each, T)> {
    let list = scope.bind(&written.list)?.expect(Types::LIST, "IN")?;
    let item_types =
        list.as_constant().and_then(|list| list.items().iter().map(Datum::types).reduce(Types::or));
    scope.with_local(&written.variable, item_types.unwrap_or(Types::ANY), |scope, slot| {
        let condition = written.condition.as_ref().map(|condition| scope.condition(condition)).transpose()?;
        Ok((Each { slot, list, condition }, inside(scope)?))
    })
}

fn misplaced_aggregate(name: &str) -> Error {
    Error::invalid(format!("{name} is an aggregate, and cannot stand here"))
        .with_help("compute it as an item of Cypher's WITH or RETURN, and use it by its name")
}

fn call(scope: &mut impl Environment, name: &Name, is_distinct: bool, arguments: &[ast::Expr]) -> Bound {
    let lowered = name.text.to_ascii_lowercase();
    match (lowered.as_str(), arguments) {
        _ if Aggregate::named(&lowered).is_some() => return Err(misplaced_aggregate(&name.text)),
        _ if is_distinct => return Err(Error::invalid("only an aggregate takes DISTINCT")),
        ("coalesce", [_, ..]) => return Ok((Kind::Coalesce(all(scope, arguments)?), Types::ANY)),
        ("exists", [only]) if matches!(*only.kind, ExprKind::Pattern(_)) => {
            return Ok((*scope.condition(only)?.kind, Types::BOOL));
        }
        ("exists", [only]) => {
            return Ok((
                Kind::Not(Expr::new(Kind::IsNull(scope.bind(only)?), Types::BOOL, &only.span)),
                Types::BOOL,
            ));
        }
        _ => {}
    }
    let function = Function::named(&lowered).ok_or_else(|| unknown_function(name, &lowered))?;
    let most = function.parameters.len();
    let fewest = most - function.optional;
    if !(fewest..=most).contains(&arguments.len()) {
        let taken = if fewest == most { most.to_string() } else { format!("{fewest} or {most}") };
        return Err(Error::invalid(format!(
            "the number of arguments of {} is {taken}, not {}",
            function.name,
            arguments.len()
        )));
    }
    let arguments = arguments
        .iter()
        .zip(function.parameters)
        .map(|(one, taken)| scope.bind(one)?.expect(*taken, function.name));
    Ok((Kind::Call(function, arguments.collect::<Result<_>>()?), function.gives))
}

fn unknown_function(name: &Name, lowered: &str) -> Error {
    let family = lowered.split('.').next().unwrap_or_default();
    let error = if TEMPORAL.contains(&family) {
        Error::new(Code::Unsupported, format!("temporal types such as {} are not supported", name.text))
            .with_help(r#"keep a date as text such as "2024-05-17", which compares and sorts in order"#)
    } else if family != lowered || family == "point" {
        Error::new(Code::Unsupported, format!("the function {} is not supported", name.text))
    } else {
        let known = Function::names().chain(aggregate::NAMES.map(|(name, _)| name)).chain(["coalesce"]);
        Error::invalid(format!("there is no function {}", name.text)).suggest(
            &name.text,
            known,
            "the manual's page on Cypher lists them all",
        )
    };
    error.at(name.span.clone())
}
