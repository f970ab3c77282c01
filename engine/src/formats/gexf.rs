//! Reads the nodes and edges of GEXF, which is Gephi's own format.

use clewdb_storage::{Properties, Value};

use super::cell::Declared;
use super::decode::Text;
use super::element::{Element, ElementReader};
use super::xml::{Step, Tag, Xml};
use super::{Place, json, number};
use crate::{Error, Result};

/// A declared attribute of nodes or edges.
struct Attribute {
    id: String,
    title: String,
    is_of_nodes: bool,
    kind: Declared,
    is_list: bool,
    default: Option<String>,
}

/// A node or an edge whose end tag is still to come. Nodes may hold other nodes.
struct Open {
    element: Element,
    /// What its own tag and the drawing say. An attribute of the same name goes first.
    built_in: Properties,
    line: u64,
    fault: Option<Error>,
}

pub(super) struct Gexf {
    xml: Xml,
    line: u64,
    attributes: Vec<Attribute>,
    declares_for_nodes: bool,
    is_in_default: bool,
    open: Vec<Open>,
}

impl ElementReader for Gexf {
    fn next(&mut self) -> Result<Option<Result<Element>>> {
        self.xml.start_record();
        while let Some(step) = self.xml.next()? {
            match step {
                Step::Open(tag) => self.start(tag),
                Step::Close(name) if name == "node" || name == "edge" => {
                    return Ok(self.open.pop().map(|open| self.finish(open)));
                }
                Step::Close(_) => self.is_in_default = false,
                Step::Text(text) => {
                    if self.is_in_default
                        && let Some(attribute) = self.attributes.last_mut()
                    {
                        attribute.default.get_or_insert_default().push_str(&text);
                    }
                }
            }
        }
        Ok(None)
    }

    fn place(&self) -> Place<'_> {
        self.xml.place().at(self.line)
    }

    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

impl Gexf {
    pub fn open(text: Text) -> Self {
        Self {
            xml: Xml::open(text, "gexf"),
            line: 1,
            attributes: Vec::new(),
            declares_for_nodes: true,
            is_in_default: false,
            open: Vec::new(),
        }
    }

    fn start(&mut self, mut tag: Tag) {
        match tag.name.as_str() {
            "attributes" => self.declares_for_nodes = tag.take("class").as_deref() != Some("edge"),
            "attribute" => self.attributes.push(Attribute::new(tag, self.declares_for_nodes)),
            "default" => self.is_in_default = true,
            "node" => self.start_element(Element::node(tag.take("id").into()), tag),
            "edge" => {
                let edge = Element::edge(tag.take("source").into(), tag.take("target").into());
                self.start_element(edge.with_some("~id", tag.take("id").into()), tag);
            }
            "attvalue" => self.add_value(tag),
            _ => {
                if let Some(open) = self.open.last_mut() {
                    open.add_detail(tag);
                }
            }
        }
    }

    fn start_element(&mut self, element: Element, tag: Tag) {
        let mut built_in = Properties::new();
        for (name, text) in tag.attributes {
            let (name, value) = match (name.as_str(), text.as_str()) {
                ("type", "directed" | "undirected" | "mutual") => ("direction", text.as_str().into()),
                ("pid", id) => ("parent", id.into()),
                ("weight" | "start" | "end", text) => (name.as_str(), number_or_text(text)),
                (name, text) => (name, text.into()),
            };
            built_in.insert(name.to_owned(), value);
        }
        if element.is_node()
            && let Some(parent) = self.open.last()
        {
            built_in.insert("parent".to_owned(), parent.element.get("~id").cloned().into());
        }
        self.open.push(Open { element, built_in, line: self.xml.place().number(), fault: None });
    }

    fn add_value(&mut self, mut tag: Tag) {
        let Some(open) = self.open.last_mut() else { return };
        // Version 1.0 says `id`.
        let id = tag.take("for").or(tag.take("id")).unwrap_or_default();
        let text = tag.take("value").unwrap_or_default();
        let is_of_nodes = open.element.is_node();
        let declared = self
            .attributes
            .iter()
            .find(|attribute| attribute.id == id && attribute.is_of_nodes == is_of_nodes);
        let (title, value) = match declared {
            Some(attribute) => (&attribute.title, attribute.parse(&text)),
            None => (&id, Ok(text.into())),
        };
        match value {
            Err(fault) => open.fault = Some(self.xml.place().error(format!("in {title:?}, {fault}"))),
            Ok(value) if tag.attributes.is_empty() => open.element.set(title, value),
            // A value that holds only for a time is one of a list.
            Ok(value) => {
                let mut period = details(tag);
                period.insert("value".to_owned(), value);
                match open.element.get_mut(title) {
                    Some(periods) => push(periods, Value::Map(period)),
                    None => open.element.set(title, vec![Value::Map(period)].into()),
                }
            }
        }
    }

    fn finish(&mut self, open: Open) -> Result<Element> {
        let Open { mut element, built_in, line, fault } = open;
        self.line = line;
        if let Some(fault) = fault {
            return Err(fault);
        }
        for attribute in &self.attributes {
            if let Some(default) = &attribute.default
                && attribute.is_of_nodes == element.is_node()
                && element.get(&attribute.title).is_none()
            {
                let value = attribute.parse(default.trim()).map_err(|fault| self.place().error(fault))?;
                element.set(&attribute.title, value);
            }
        }
        for (name, value) in built_in {
            let name = match element.get(&name) {
                Some(existing) if *existing == value => continue,
                Some(_) => format!("gexf_{name}"),
                None => name,
            };
            element.set(&name, value);
        }
        Ok(element.with_shown_label())
    }
}

impl Open {
    /// Keeps a spell, a parent, or a part of the drawing such as `<viz:size value="3"/>`.
    fn add_detail(&mut self, mut tag: Tag) {
        if tag.attributes.is_empty() {
            return;
        }
        let name = tag.name.clone();
        match name.as_str() {
            "spell" | "slice" => {
                push(self.built_in.entry("spells".to_owned()).or_default(), Value::Map(details(tag)))
            }
            "parent" => push(self.built_in.entry("parents".to_owned()).or_default(), tag.take("for").into()),
            "nodes" | "edges" => {}
            _ => {
                let mut details = details(tag);
                let alone = if details.len() == 1 { details.remove("value") } else { None };
                self.built_in.insert(name, alone.unwrap_or(Value::Map(details)));
            }
        }
    }
}

impl Attribute {
    fn new(mut tag: Tag, is_of_nodes: bool) -> Self {
        let id = tag.take("id").unwrap_or_default();
        let kind = tag.take("type").unwrap_or_default();
        let item_kind = kind.strip_prefix("list");
        Self {
            title: tag.take("title").unwrap_or_else(|| id.clone()),
            id,
            is_of_nodes,
            kind: Declared::named(item_kind.unwrap_or(&kind)).unwrap_or(Declared::String),
            is_list: item_kind.is_some(),
            default: None,
        }
    }

    fn parse(&self, text: &str) -> std::result::Result<Value, String> {
        if text.is_empty() && (self.is_list || self.kind != Declared::String) {
            return Ok(Value::Null);
        }
        if !self.is_list {
            return self.kind.parse(text);
        }
        if let Ok(list @ Value::List(_)) = json::value(text)
            && text.contains('"')
        {
            return Ok(list);
        }
        // Version 1.3 writes `[a, b]`, and earlier ones `a|b`.
        let items = match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(inner) => inner.split(','),
            None => text.split('|'),
        };
        let items = items.map(str::trim).filter(|item| !item.is_empty());
        items.map(|item| self.kind.parse(item)).collect::<std::result::Result<_, _>>().map(Value::List)
    }
}

fn details(tag: Tag) -> Properties {
    tag.attributes.into_iter().map(|(name, text)| (name, number_or_text(&text))).collect()
}

fn number_or_text(text: &str) -> Value {
    number::exact(text).unwrap_or_else(|| text.into())
}

/// Adds to a list. A value that is none becomes its first item.
fn push(list: &mut Value, item: Value) {
    match list {
        Value::List(items) => items.push(item),
        Value::Null => *list = vec![item].into(),
        first => *first = vec![std::mem::take(first), item].into(),
    }
}
