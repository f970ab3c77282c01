//! Creates and drops property indexes.

use std::sync::Arc;

use crate::disk::{index_keys, keys, values};
use crate::error::stop_unless;
use crate::{PropertyIndex, Result, Transaction};

impl Transaction {
    /// Indexes a property of the nodes that have `label`, now and from now on. `go_on` is asked often, and may stop it.
    pub fn create_index(
        &mut self,
        name: &str,
        label: &str,
        property: &str,
        go_on: impl FnMut() -> bool,
    ) -> Result<()> {
        let mut check = stop_unless(go_on);
        Self::check_name(name, "an index's name")?;
        let label = self.node_kind(label)?;
        let view = &mut self.view;
        let number = view.indexes.last().map_or(0, |last| last.number + 1);
        let index = [PropertyIndex { number, name: name.to_owned(), label, property: property.to_owned() }];
        for node in view.nodes_with_label(label)? {
            check()?;
            for key in view.index_keys(&index, node)? {
                view.keyspace.put(key, Vec::new());
            }
        }
        view.keyspace.put(keys::index(number), values::encode(&(name, label.0, property)));
        Arc::make_mut(&mut view.indexes).extend(index);
        Ok(())
    }

    /// Removes an index and its keys.
    pub fn drop_index(&mut self, index: &PropertyIndex, go_on: impl FnMut() -> bool) -> Result<()> {
        let mut check = stop_unless(go_on);
        let view = &mut self.view;
        let before = view.keyspace.clone();
        let prefix = index_keys::of_index(index);
        let mut cursor = before.cursor(&prefix, &prefix);
        while let Some((key, _)) = cursor.next()? {
            check()?;
            view.keyspace.delete(key);
        }
        view.keyspace.delete(keys::index(index.number));
        Arc::make_mut(&mut view.indexes).retain(|other| other != index);
        Ok(())
    }
}
