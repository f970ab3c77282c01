//! Merges the rows for one node with each other, and with what the graph has.
//!
//! A row changes only what it has a value for. It overrules the graph, but not another row of the same import: which of
//! two is right, or whether they are two things with one id, only the user knows.

use std::path::PathBuf;

use clewdb_storage::{Bulk, Node, NodeRef, Properties};
use foldhash::HashMap;

pub(super) use crate::base::node::searchable;
use crate::base::node::set_labels;
use crate::formats::Place;
use crate::{Code, Error, Result};

/// What one row says of a node.
#[derive(Default)]
pub(super) struct NodeRow {
    pub id: String,
    /// Its type and its other labels, if it gives any.
    pub labels: Vec<String>,
    pub name: Option<String>,
    /// The name of a new node if no row gives one, in place of its id.
    pub default_name: Option<String>,
    /// Empty if the row has a place for a text, and nothing in it.
    pub text: Option<String>,
    pub properties: Properties,
}

impl NodeRow {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }
}

/// Which parts of a node the import's rows have given so far.
#[derive(Default)]
struct Given {
    labels: bool,
    name: bool,
    text: bool,
    /// The properties that only the graph has. All others were given.
    stored_properties: Box<[String]>,
    /// The first row's file, by its place among the merger's, and its line.
    origin: (usize, u64),
}

pub(super) struct Merger {
    /// The type of nodes that no row gives one.
    default_kind: String,
    given: HashMap<NodeRef, Given>,
    files: Vec<PathBuf>,
    /// How many rows were for a node that an earlier one had given.
    pub repeated: u64,
}

impl Merger {
    pub fn new(default_kind: &str) -> Self {
        Self {
            default_kind: default_kind.to_owned(),
            given: HashMap::default(),
            files: Vec::new(),
            repeated: 0,
        }
    }

    /// Whether a row has given this node.
    pub fn has(&self, node: NodeRef) -> bool {
        self.given.contains_key(&node)
    }

    /// Adds the row at `place` to the load. One that contradicts an earlier row is an error, and changes nothing.
    pub fn add(&mut self, bulk: &mut Bulk, row: NodeRow, place: Place<'_>) -> Result<NodeRef> {
        if self.files.last().is_none_or(|last| last.as_os_str() != place.path()) {
            self.files.push(place.path().to_owned());
        }
        let number = bulk.find(&row.id)?;
        let mut node = match number {
            Some(number) => bulk.current(number)?,
            None => Node::new(&row.id).with_name(row.default_name.as_ref().unwrap_or(&row.id)),
        };
        if let Some(given) = number.and_then(|number| self.given.get(&number)) {
            self.check_agreement(&node, given, &row, place)?;
            self.repeated += 1;
        }
        let mut given = match number.and_then(|number| self.given.remove(&number)) {
            Some(given) => given,
            None => Given {
                stored_properties: node.properties.keys().cloned().collect(),
                origin: (self.files.len() - 1, place.number()),
                ..Given::default()
            },
        };
        self.apply(row, &mut node, &mut given);
        let number = bulk.node(&node).map_err(|cause| stored_at(place, cause))?;
        self.given.insert(number, given);
        Ok(number)
    }

    fn apply(&self, row: NodeRow, node: &mut Node, given: &mut Given) {
        // A text that was made of the properties follows them. An empty cell makes none.
        let follows_properties =
            !given.text && node.text == searchable(node) && (row.text.is_none() || !node.text.is_empty());
        if given.labels {
            node.extra_labels.extend(row.labels);
        } else if !row.labels.is_empty() {
            given.labels = true;
            // A file with room for one label does not take away a node's others.
            if row.labels != [node.kind.as_str()] {
                set_labels(node, row.labels);
            }
        } else if self.default_kind != Node::DEFAULT_KIND {
            node.kind.clone_from(&self.default_kind);
        }
        if let Some(name) = row.name {
            node.name = name;
            given.name = true;
        }
        if !given.stored_properties.is_empty() {
            let names = std::mem::take(&mut given.stored_properties).into_iter();
            given.stored_properties = names.filter(|name| !row.properties.contains_key(name)).collect();
        }
        node.properties.extend(row.properties);
        match row.text.filter(|text| !text.is_empty()) {
            Some(text) => {
                node.text = text;
                given.text = true;
            }
            None if follows_properties => node.text = searchable(node),
            None => {}
        }
    }

    fn check_agreement(&self, node: &Node, given: &Given, row: &NodeRow, place: Place<'_>) -> Result<()> {
        let Some((field, earlier, now)) = contradiction(node, given, row) else { return Ok(()) };
        let (file, line) = given.origin;
        let origin = Place::line(&self.files[file], line);
        let message = format!(
            "the node {:?} has the {field} {now:.60} here, but already {earlier:.60} (it is first given in {origin})",
            node.id
        );
        Err(place.error(message).with_help(
            "give different things different ids, or import the newer values in a statement of their own",
        ))
    }
}

/// The first field in which `row` differs from the earlier rows: its name, their value and its own.
fn contradiction(node: &Node, given: &Given, row: &NodeRow) -> Option<(String, String, String)> {
    let differs = |field: &str, earlier: &str, now: &str| {
        (earlier != now).then(|| (field.to_owned(), format!("{earlier:?}"), format!("{now:?}")))
    };
    let has_same_name = given.name && row.name.as_ref() == Some(&node.name);
    // Under one name, or with a label in common, another type is another label of the same thing.
    if given.labels
        && !has_same_name
        && let Some(kind) = row.labels.first()
        && !node.labels().any(|stored| row.labels.iter().any(|label| label == stored))
    {
        return differs("type", &node.kind, kind);
    }
    if given.name
        && !has_same_name
        && let Some(name) = &row.name
    {
        return differs("name", &node.name, name);
    }
    if let Some(text) = row.text.as_ref().filter(|text| given.text && !text.is_empty() && **text != node.text)
    {
        return differs("text", &node.text, text);
    }
    row.properties.iter().find_map(|(name, now)| {
        let earlier = node.properties.get(name).filter(|earlier| earlier.total_cmp(now).is_ne())?;
        if given.stored_properties.contains(name) {
            return None;
        }
        // One file's `7` is another's `"7"`.
        differs(&format!("property {name} ="), &earlier.to_string(), &now.to_string())
    })
}

/// Places a limit that storage has met.
pub(super) fn stored_at(place: Place<'_>, cause: clewdb_storage::Error) -> Error {
    match cause {
        clewdb_storage::Error::Limit(limit) => Error::new(Code::Limit, format!("{place}: {limit}")),
        other => other.into(),
    }
}
