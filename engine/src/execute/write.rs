//! The statements that write nodes, edges and settings.

use clewdb_query::{Arg, Assignment, EdgeKey, Spanned};
use clewdb_storage::EdgeRef;

use super::Execution;
use crate::operators::write::{Changes, Write, take_field};
use crate::operators::{Scope, lookup};
use crate::settings::{Setting, Settings};
use crate::{Node, Output, Properties, Result, Value};

impl Execution<'_> {
    /// Plans a write against the latest state, applies it, and reports how much it touched.
    pub fn write(&self, plan: impl FnOnce(Scope<'_>) -> Result<Write>) -> Result<Output> {
        let Changes { nodes, edges } =
            self.session.write(self.job, plan, |transaction, write| write.apply(transaction))?;
        self.embed_written();
        let changes =
            Properties::from([("nodes".to_owned(), nodes.into()), ("edges".to_owned(), edges.into())]);
        Ok(Output::default().with("changes", changes))
    }

    pub(super) fn put_node(&self, id: &Arg, kind: Option<&Arg>, map: Option<&Arg>) -> Result<Output> {
        let (mut node, mut fields) = (Node::new(self.binder.string(id)?), self.binder.map(map)?);
        let mut take = |field, default: &str| {
            let taken = take_field(&mut fields, field, default);
            let taken = taken.map_err(|error| error.at(map.unwrap_or(id).span.clone()))?;
            Ok::<_, crate::Error>(taken.unwrap_or_else(|| default.to_owned()))
        };
        node.kind = kind.map_or_else(|| take("type", Node::DEFAULT_KIND), |kind| self.binder.string(kind))?;
        (node.name, node.text) = (take("name", &node.id)?, take("text", "")?);
        // An `id` or a `type` that only repeats the statement's own is no property.
        for (field, own) in [("id", &node.id), ("type", &node.kind)] {
            fields.retain(|name, value| name != field || value.as_str() != Some(own));
        }
        node.properties = fields;
        let write = Write::put_node(node)?;
        self.write(|_| Ok(write))
    }

    pub(super) fn put_edge(&self, edge: &EdgeKey, map: Option<&Arg>) -> Result<Output> {
        let (binder, EdgeKey { source, edge_type, target }) = (self.binder, edge);
        let (kind, properties) = (binder.string(edge_type)?, binder.map(map)?);
        self.write(|Scope { view, .. }| {
            Write::put_edge(binder.node(view, source)?, kind, binder.node(view, target)?, properties)
        })
    }

    pub(super) fn delete_edge(&self, EdgeKey { source, edge_type, target }: &EdgeKey) -> Result<Output> {
        self.write(|Scope { view, .. }| {
            let (source, target) = (self.binder.node(view, source)?, self.binder.node(view, target)?);
            let kind = lookup::edge_kind(view, &self.binder.string(edge_type)?);
            Write::delete_edge(
                view,
                EdgeRef { source, kind: kind.map_err(|error| error.at(edge_type.span.clone()))?, target },
            )
        })
    }

    pub(super) fn set(&self, assignments: &[Assignment]) -> Result<Output> {
        let mut checked = Settings::default();
        let change = |assignment| {
            let setting = self.binder.assign(&mut checked, assignment)?;
            Ok((setting, Some(setting.value(&checked))))
        };
        self.store_settings(assignments.iter().map(change).collect::<Result<_>>()?)
    }

    pub(super) fn reset(&self, name: &Spanned<String>) -> Result<Output> {
        self.store_settings(vec![(
            Setting::named(&name.value).map_err(|error| error.at(name.span.clone()))?,
            None,
        )])
    }

    fn store_settings(&self, changes: Vec<(&Setting, Option<Value>)>) -> Result<Output> {
        let names_model = |(setting, value): &(&Setting, Option<Value>)| {
            setting.name().starts_with("embedding") && value.is_some()
        };
        if !changes.iter().any(names_model) {
            return self.write_settings(changes);
        }
        let (store, mut settings) = self.session.outside_transaction("SET embeddings")?;
        for (setting, value) in &changes {
            value.iter().try_for_each(|value| setting.assign(&mut settings, value))?;
        }
        self.embedding(store, &settings, || self.write_settings(changes))
    }

    fn write_settings(&self, changes: Vec<(&Setting, Option<Value>)>) -> Result<Output> {
        self.session.write(
            self.job,
            |_| Ok(changes),
            |transaction, changes| {
                changes.iter().try_for_each(|(setting, value)| setting.store(transaction, value.as_ref()))
            },
        )?;
        Ok(Output::default())
    }
}
