//! The words of a segment's short string properties, such as a city or a code. They are kept in memory only.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::analyzer;
use crate::{NodeKind, Properties, Value};

/// A longer string is prose, which belongs in a node's text.
const MAX_VALUE_BYTES: usize = 200;

/// One value of one property.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyValue {
    /// The property's name.
    pub property: Arc<str>,
    /// The string.
    pub value: Arc<str>,
    /// Whether the property is a list with this string in it.
    pub is_item: bool,
}

/// What a segment keeps, by node type.
pub(crate) type Cache = Mutex<HashMap<NodeKind, Arc<PropertyWords>>>;

/// The ascending documents that have each value.
pub(crate) type DocsByValue = HashMap<PropertyValue, Vec<u32>>;

pub(crate) struct PropertyWords {
    values: Vec<(PropertyValue, Vec<u32>)>,
    /// The places in `values` of those that hold a term.
    by_term: HashMap<String, Vec<u32>>,
    /// The documents that were dead when it was made. An earlier commit may still have them.
    pub unread: Vec<u32>,
}

impl PropertyWords {
    pub fn new(by_value: DocsByValue, unread: Vec<u32>) -> Self {
        let mut by_term = HashMap::<_, Vec<u32>>::default();
        let values = Vec::from_iter(by_value);
        for (place, (PropertyValue { value, .. }, _)) in (0..).zip(&values) {
            analyzer::words(value, |word| {
                let places = by_term.entry(analyzer::term(&value[word])).or_default();
                if places.last() != Some(&place) {
                    places.push(place);
                }
            });
        }
        Self { values, by_term, unread }
    }

    /// The values that hold `term`, with their documents.
    pub fn holding(&self, term: &str) -> impl Iterator<Item = &(PropertyValue, Vec<u32>)> {
        self.by_term.get(term).into_iter().flatten().map(|&place| &self.values[place as usize])
    }
}

pub(crate) fn short_strings(properties: &Properties) -> Vec<PropertyValue> {
    let mut strings = Vec::new();
    for (name, value) in properties {
        let items = value.as_list().unwrap_or(std::slice::from_ref(value));
        for text in items.iter().filter_map(Value::as_str).filter(|text| text.len() <= MAX_VALUE_BYTES) {
            let is_item = value.as_list().is_some();
            strings.push(PropertyValue { property: name.as_str().into(), value: text.into(), is_item });
        }
    }
    strings.sort();
    strings.dedup();
    strings
}
