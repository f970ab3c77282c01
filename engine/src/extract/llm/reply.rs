//! Reads entities and relations from what a model wrote.
//!
//! Lists are found by their names and read an item at a time. So fences and prose round them do no harm, a broken
//! item costs only itself, and a list that is cut off gives the items before the cut.

use foldhash::HashMap;
use serde_json::{Deserializer, Value as Json};

use crate::extract::Extraction;

const ENTITY_LISTS: &[&str] = &["entities", "nodes", "named_entities"];
const RELATION_LISTS: &[&str] = &["relations", "relationships", "edges", "triples", "triplets"];
const NAME: &[&str] = &["name", "entity", "id"];
const KIND: &[&str] = &["type", "entity_type", "label"];
const SOURCE: &[&str] = &["source", "subject", "head", "from", "source_node_id"];
const PHRASE: &[&str] = &["relation", "predicate", "relationship", "relationship_name", "type", "label"];
const TARGET: &[&str] = &["target", "object", "tail", "to", "target_node_id"];

/// What one or more replies gave.
#[derive(Debug, Default)]
pub(in crate::extract) struct ParsedReply {
    pub extraction: Extraction,
    /// The items of the wrong shape that were left out, as written.
    pub dropped: Vec<String>,
    /// How many others had the wrong shape, but a plain meaning.
    pub repaired: usize,
    /// Whether a list never ended.
    pub is_cut: bool,
}

impl ParsedReply {
    /// None if the text holds no list, or nothing but faults.
    pub fn of(text: &str) -> Option<Self> {
        let mut parsed = Self::default();
        let lower = text.to_ascii_lowercase();
        let [entities, relations] = [ENTITY_LISTS, RELATION_LISTS].map(|names| starts(&lower, names));
        let (entities, relations): (Vec<_>, Vec<_>) = if entities.is_empty() && relations.is_empty() {
            // A bare list, whose items are told apart by their shape.
            let start = text.find('[').filter(|&at| !text[..at].contains('{'))? + 1;
            let is_entity = |item: &Json| {
                item.is_string() || (field(item, NAME).is_some() && field(item, TARGET).is_none())
            };
            parsed.items(text, &[start]).into_iter().partition(is_entity)
        } else {
            (parsed.items(text, &entities), parsed.items(text, &relations))
        };
        // Some models number their entities, and relate the numbers.
        let mut names = HashMap::default();
        for item in entities {
            let Some(name) = word(&item).or_else(|| field(&item, NAME)) else {
                parsed.dropped.push(item.to_string());
                continue;
            };
            let [kind, description] =
                [KIND, &["description"]].map(|own| field(&item, own).unwrap_or_default());
            parsed.extraction.entity(&name, &kind, &description);
            names.extend(field(&item, &["id"]).map(|id| (id, name)));
        }
        for item in relations {
            let parts: Option<Vec<_>> = match &item {
                Json::Array(parts) => parts.iter().map(word).collect(),
                _ => [SOURCE, PHRASE, TARGET].iter().map(|own| field(&item, own)).collect(),
            };
            match parts.as_deref() {
                // ["Vane", "was", "born in", "Leeds"] has its phrase in pieces.
                Some([source, phrase @ .., target]) if !phrase.is_empty() => {
                    parsed.repaired += usize::from(phrase.len() > 1);
                    let [source, target] = [source, target].map(|end| names.get(end).unwrap_or(end));
                    parsed.extraction.relation(source, &phrase.join(" "), target);
                }
                _ => parsed.dropped.push(item.to_string()),
            }
        }
        (parsed.size() > 0 || parsed.dropped.is_empty() && !parsed.is_cut).then_some(parsed)
    }

    pub fn size(&self) -> usize {
        self.extraction.entities.len() + self.extraction.relations.len()
    }

    pub fn merge(&mut self, other: Self) {
        self.extraction.entities.extend(other.extraction.entities);
        self.extraction.relations.extend(other.extraction.relations);
        self.dropped.extend(other.dropped);
        self.repaired += other.repaired;
        self.is_cut |= other.is_cut;
    }

    /// The items that are valid JSON, of the lists whose insides begin at `starts`.
    fn items(&mut self, text: &str, starts: &[usize]) -> Vec<Json> {
        let mut items = Vec::new();
        let mut rest = text;
        for &start in starts {
            if text.len() - start > rest.len() {
                continue;
            }
            rest = &text[start..];
            loop {
                rest = rest.trim_start_matches(|c: char| c == ',' || c.is_whitespace());
                let mut stream = Deserializer::from_str(rest).into_iter::<Json>();
                let end = match stream.next() {
                    _ if rest.starts_with([']', '}']) => break,
                    Some(Ok(item)) => {
                        items.push(item);
                        Some(stream.byte_offset())
                    }
                    Some(Err(error)) if !error.is_eof() => self.drop_broken(rest),
                    _ => None,
                };
                let Some(end) = end else {
                    self.is_cut = true;
                    return items;
                };
                rest = &rest[end..];
            }
        }
        items
    }

    /// The length of the broken item that starts `text`. Its quotes cannot be trusted, so only brackets count.
    fn drop_broken(&mut self, text: &str) -> Option<usize> {
        let end = match text.as_bytes()[0] {
            b'{' => text.find('}')? + 1,
            b'[' => text.find(']')? + 1,
            _ => text.find([',', ']', '{', '['])?,
        };
        self.dropped.push(text[..end].to_owned());
        Some(end)
    }
}

/// Where the insides of the lists with these names begin, in order.
fn starts(text: &str, names: &[&str]) -> Vec<usize> {
    let inside = |(at, name): (usize, &str)| {
        let after = text[at + name.len()..].trim_start_matches(['"', '\'']).trim_start().strip_prefix(':')?;
        Some(text.len() - after.trim_start().strip_prefix('[')?.len())
    };
    let mut starts: Vec<_> =
        names.iter().flat_map(|name| text.match_indices(name)).filter_map(inside).collect();
    starts.sort_unstable();
    starts.dedup();
    starts
}

fn word(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn field(item: &Json, names: &[&str]) -> Option<String> {
    let fields = item.as_object()?;
    names.iter().find_map(|name| word(fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn relations(salvage: &ParsedReply) -> Vec<String> {
        salvage.extraction.relations.iter().map(|relation| relation.join("|")).collect()
    }

    #[test]
    fn other_names_numbered_entities_fences_and_bare_lists_give_the_same_relation() {
        for text in [
            r#"Sure! ```json
               {"entities": ["Ada"], "relations": [{"source": "Ada", "relation": "born in", "target": 1901},]}```"#,
            r#"{"Nodes": [{"id": 1, "name": "Ada"}], "Edges": [{"from": 1, "type": "born in", "to": "1901"}]}"#,
            r#"[["Ada", "born in", "1901"]]"#,
        ] {
            let salvage = ParsedReply::of(text).unwrap();
            assert_eq!(relations(&salvage), ["Ada|born in|1901"], "{text}");
            assert!(!salvage.is_cut && salvage.dropped.is_empty(), "{text}");
        }
    }

    #[test]
    fn a_bare_list_may_hold_entities() {
        for text in [r#"[{"name": "Ada", "type": "person"}, {"name": "Leeds"}]"#, r#"["Ada", "Leeds"]"#] {
            let parsed = ParsedReply::of(text).unwrap();
            assert_eq!(
                Vec::from_iter(parsed.extraction.entities.iter().map(|[name, ..]| name)),
                ["Ada", "Leeds"]
            );
        }
    }

    #[test]
    fn a_broken_item_costs_only_itself() {
        let text = r#"{"triples": [["a", "b"], ["a "x"", "b", "c"], NaN, ["d", "was", "born in", "e"], ["f", "g", "h"], ["i", "j"#;
        let salvage = ParsedReply::of(text).unwrap();
        assert_eq!(relations(&salvage), ["d|was born in|e", "f|g|h"]);
        assert_eq!((salvage.dropped.len(), salvage.repaired, salvage.is_cut), (3, 1, true));
    }

    #[test]
    fn empty_lists_are_an_answer_and_prose_is_none() {
        assert_eq!(ParsedReply::of(r#"{"entities": [], "relations": []}"#).unwrap().size(), 0);
        for text in ["", "I cannot help [with that].", r#"{"entities": [{"na"#, r#"{"answer": []}"#] {
            assert!(ParsedReply::of(text).is_none(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn any_text_is_read_to_its_end(text in r#"("edges": \[|"nodes":\[|[\[\]{}",: é1]|"a"){0,40}"#) {
            prop_assert!(ParsedReply::of(&text).is_none_or(|salvage| salvage.size() <= 2 * text.len()));
        }
    }
}
