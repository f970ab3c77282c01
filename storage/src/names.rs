//! The names of node types or of edge types. Each keeps the number that it got when first used.

use std::sync::Arc;

use foldhash::HashMap;

use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Names {
    tag: u8,
    names: Vec<String>,
    numbers: HashMap<String, u32>,
}

impl Names {
    pub fn load(keyspace: &Keyspace, tag: u8) -> Result<Arc<Self>> {
        let mut names = Vec::new();
        let mut cursor = keyspace.cursor(&[tag], &[tag]);
        while let Some((_, name)) = cursor.next()? {
            names.push(str::from_utf8(name).map_err(Error::corrupt)?.to_owned());
        }
        Ok(Arc::new(Self { tag, numbers: names.iter().cloned().zip(0..).collect(), names }))
    }

    pub fn all(&self) -> &[String] {
        &self.names
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    /// The number of `name`, which is stored if it is new.
    pub fn intern(self: &mut Arc<Self>, name: &str, most: usize, keyspace: &mut Keyspace) -> Result<u32> {
        if let Some(number) = self.number(name) {
            return Ok(number);
        }
        if self.names.len() >= most {
            return Err(Error::Limit(format!("the type {name:?} is past the limit of {most} types")));
        }
        let (table, name) = (Arc::make_mut(self), name.to_owned());
        let number = table.names.len() as u32;
        keyspace.put(keys::kind_name(table.tag, number), name.clone().into_bytes());
        table.numbers.insert(name.clone(), number);
        table.names.push(name);
        Ok(number)
    }
}
