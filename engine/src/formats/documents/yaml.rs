//! Reads the YAML of front matter, without taking codes for numbers.

use std::collections::BTreeMap;
use std::fmt;

use clewdb_storage::Value;
use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

/// The most digits that a float keeps.
const FLOAT_DIGITS: usize = 17;

/// The value, or the first line of what is wrong.
pub(super) fn read(yaml: &str) -> Result<Value, String> {
    // YAML would read Norway's `NO` as false, and the postcode `01234` as 1234.
    let options = serde_saphyr::options! { strict_booleans: true, leading_zero_numbers_as_strings: true };
    match serde_saphyr::from_str_with_options(yaml, options) {
        Ok(node) => Ok(value(node, "", yaml)),
        Err(cause) => Err(cause.to_string().lines().next().unwrap_or_default().to_owned()),
    }
}

/// The value of the field `name`. These stay as they are written: `+4712345678`, `version: 1.10`, and more digits than
/// a number holds.
fn value(node: Spanned<Node>, name: &str, yaml: &str) -> Value {
    let span = node.defined.span();
    let start = span.byte_offset().unwrap_or_default() as usize;
    let written = yaml.get(start..start + span.byte_len().unwrap_or_default() as usize).unwrap_or_default();
    match node.value {
        Node::List(items) => Value::List(items.into_iter().map(|item| value(item, name, yaml)).collect()),
        Node::Map(fields) => Value::Map(
            fields.into_iter().map(|(name, field)| (name.clone(), value(field, &name, yaml))).collect(),
        ),
        Node::Scalar(Value::Int(_)) if written.starts_with('+') => written.into(),
        Node::Scalar(Value::Float(number)) => {
            let is_version = name.to_lowercase().contains("version") && written != format!("{number:?}");
            let loses_digits = written.bytes().filter(u8::is_ascii_digit).count() > FLOAT_DIGITS;
            if is_version || loses_digits { written.into() } else { number.into() }
        }
        Node::Scalar(value) => value,
    }
}

/// A value whose parts know where they are written.
enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(BTreeMap<String, Spanned<Node>>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Node, E> {
        Ok(Node::Scalar(truth.into()))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Scalar(number.into()))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Node, E> {
        self.visit_u128(number.into())
    }

    fn visit_u128<E: Error>(self, number: u128) -> Result<Node, E> {
        i64::try_from(number)
            .map_or_else(|_| self.visit_str(&number.to_string()), |number| Self.visit_i64(number))
    }

    fn visit_i128<E: Error>(self, number: i128) -> Result<Node, E> {
        i64::try_from(number)
            .map_or_else(|_| self.visit_str(&number.to_string()), |number| Self.visit_i64(number))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Scalar(number.into()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Scalar(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Node, A::Error> {
        Deserialize::deserialize(serde::de::value::SeqAccessDeserializer::new(items)).map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Node, A::Error> {
        Deserialize::deserialize(serde::de::value::MapAccessDeserializer::new(fields)).map(Node::Map)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn codes_keep_their_spelling_and_numbers_stay_numbers() {
        let yaml = "town: Å\nzip: 01234\nphones: [+4712345678]\nversion: 1.10\nprice: &p 1.50\nagain: *p\n\
                    serial: 123456789012345678901\nyears: {1969: -3}\ndraft:\n";
        assert_eq!(
            json!(super::read(yaml).unwrap()),
            json!({"town": "Å", "zip": "01234", "phones": ["+4712345678"], "version": "1.10", "price": 1.5, "again": 1.5,
                "serial": "123456789012345678901", "years": {"1969": -3}, "draft": null})
        );
    }
}
