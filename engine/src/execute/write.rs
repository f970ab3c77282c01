//! The statements that write nodes, edges and settings.

use clewdb_query::{Arg, Assignment, EdgeKey, Spanned};
use clewdb_storage::EdgeRef;

use super::{DRY_RUN_WARNING, Execution, no_dry_run};
use crate::base::node::set_labels;
use crate::operators::lookup;
use crate::plan::write::{Changes, Write, take_field, take_type};
use crate::scope::Scope;
use crate::settings::{self, Part, Setting, Settings};
use crate::{Error, Node, Output, Result, Schema, Value};

impl Execution<'_> {
    /// Plans a write against the latest state, applies it, and reports how much it touched.
    pub fn write(&self, plan: impl FnOnce(Scope<'_>) -> Result<Write>) -> Result<Output> {
        let plan = |scope: Scope<'_>| match plan(scope)? {
            Write::DeleteNodes(nodes) => {
                crate::extract::deletion::check(scope.view, &nodes).map(|()| Write::DeleteNodes(nodes))
            }
            write => Ok(write),
        };
        if self.is_dry_run {
            let Changes { nodes, edges } = self.read(|scope| plan(scope)?.count(scope))?;
            return Ok(Output::counts([("nodes", nodes), ("edges", edges)]));
        }
        let changes = self
            .session
            .write(self.runtime(), plan, |transaction, write| write.apply(transaction, self.job))?;
        self.embed_written();
        Ok(Output::default().with("changes", changes))
    }

    /// [`Self::write`] for a typed call, which has no statement to say whether it is a dry run.
    pub fn typed_write(&self, plan: impl FnOnce(Scope<'_>) -> Result<Write>) -> Result<Output> {
        let is_dry_run = self.session.current_settings()?.run.dry_run;
        if is_dry_run {
            self.job.warn(DRY_RUN_WARNING);
        }
        Execution { is_dry_run, ..*self }.write(plan)
    }

    pub(super) fn put_node(&self, id: &Arg, labels: &[Arg], map: Option<&Arg>) -> Result<Output> {
        let mut node = Node::new(self.binder.string(id)?);
        let mut fields = self.binder.map(map)?;
        let placed = |error: Error| error.at(map.unwrap_or(id).span.clone());
        if labels.is_empty() {
            take_type(&mut fields, &mut node).map_err(placed)?;
        } else {
            set_labels(&mut node, self.binder.each(labels, |label| Ok(label.to_owned()))?);
        }
        node.name = take_field(&mut fields, "name", &node.id).map_err(placed)?.unwrap_or(node.name);
        node.text = take_field(&mut fields, "text", "").map_err(placed)?.unwrap_or_default();
        // An `id` or a `type` that only repeats the statement's own is no property.
        for (field, own) in [("id", &node.id), ("type", &node.kind)] {
            fields.retain(|name, value| name != field || value.as_str() != Some(own));
        }
        node.properties = fields;
        let write = Write::put_node(node)?;
        self.write(|_| Ok(write))
    }

    pub(super) fn put_edge(&self, edge: &EdgeKey, map: Option<&Arg>) -> Result<Output> {
        let binder = self.binder;
        let EdgeKey { source, edge_type, target } = edge;
        let kind = binder.string(edge_type)?;
        let properties = binder.map(map)?;
        self.write(|Scope { view, .. }| {
            Write::put_edge(binder.node(view, source)?, kind, binder.node(view, target)?, properties)
        })
    }

    pub(super) fn delete_edge(&self, EdgeKey { source, edge_type, target }: &EdgeKey) -> Result<Output> {
        self.write(|Scope { view, .. }| {
            let source = self.binder.node(view, source)?;
            let target = self.binder.node(view, target)?;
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
        let output = self.store_settings(assignments.iter().map(change).collect::<Result<_>>()?)?;
        let descriptions = &checked.explore.descriptions;
        if !descriptions.is_empty() && !self.is_dry_run {
            let schema = self.read(|scope| Schema::of(scope.view))?;
            schema.misspelt_types(descriptions).for_each(|warning| self.job.warn(warning));
        }
        Ok(output)
    }

    pub(super) fn reset(&self, name: &Spanned<String>) -> Result<Output> {
        let unknown = match Setting::named(&name.value) {
            Ok(setting) => return self.store_settings(vec![(setting, None)]),
            Err(error) => error.at(name.span.clone()),
        };
        // The database may store a setting that this release lacks.
        let unused = self.read(|scope| settings::unused(scope.view)).unwrap_or_default();
        let (stored, _) =
            unused.iter().find(|(stored, _)| stored.eq_ignore_ascii_case(&name.value)).ok_or(unknown)?;
        self.session.write(
            self.runtime(),
            |_| Ok(()),
            |transaction, ()| settings::store(transaction, stored, None),
        )?;
        Ok(Output::default())
    }

    fn store_settings(&self, changes: Vec<(&Setting, Option<Value>)>) -> Result<Output> {
        if self.binder.is_restricted {
            changes.iter().try_for_each(|(setting, _)| setting.check_restricted_store())?;
        }
        let names_model =
            |(setting, value): &(&Setting, Option<Value>)| setting.part == Part::Vectors && value.is_some();
        if !changes.iter().any(names_model) {
            // These may need vectors for documents and entities too.
            let ranks = changes.iter().any(|(setting, _)| ["ranking", "retriever"].contains(&setting.name()));
            let output = self.write_settings(changes)?;
            if ranks && !self.is_dry_run {
                self.embed_written();
            }
            return Ok(output);
        }
        let (store, mut settings) = self.session.outside_transaction("SET embeddings")?;
        if settings.run.dry_run {
            return Err(no_dry_run("SET embeddings"));
        }
        for (setting, value) in &changes {
            for value in value.iter() {
                setting.assign(&mut settings, value)?;
            }
        }
        self.embedding(store, &settings, || self.write_settings(changes))
    }

    fn write_settings(&self, changes: Vec<(&Setting, Option<Value>)>) -> Result<Output> {
        self.session.write(
            self.runtime(),
            |_| Ok(changes),
            |transaction, changes| {
                changes.iter().try_for_each(|(setting, value)| setting.store(transaction, value.as_ref()))
            },
        )?;
        Ok(Output::default())
    }
}
