//! Reads GraphML's nodes and edges.

use std::collections::BTreeSet;

use clewdb_storage::Value;

use super::Place;
use super::cell::Declared;
use super::decode::Text;
use super::element::{Element, ElementReader};
use super::json;
use super::xml::{Step, Tag, Xml};
use crate::{Error, Result};

/// A declared attribute of nodes or edges.
struct Key {
    id: String,
    name: String,
    domain: String,
    kind: Declared,
    /// Whether it holds lists, as APOC writes them.
    is_list: bool,
    /// Whether it holds yEd's drawing instructions, of which only the labels are kept.
    is_drawing: bool,
    default: Option<String>,
}

/// A node or an edge whose end tag is still to come. Nodes may hold whole graphs.
struct Open {
    element: Element,
    line: u64,
    fault: Option<Error>,
    /// Whether the graph inside it is open, so that data belongs to that.
    is_in_graph: bool,
}

/// A `data`, `default` or `desc` element whose end tag is still to come.
#[derive(Default)]
struct Content {
    key: String,
    text: String,
    /// How many elements inside it are open.
    depth: usize,
    /// yEd's labels, each with the number of the look that it belongs to. A group has two: open and closed.
    labels: Vec<(usize, String)>,
    is_in_label: bool,
    looks: usize,
    shown_look: usize,
}

pub(super) struct GraphMl {
    xml: Xml,
    line: u64,
    keys: Vec<Key>,
    open: Vec<Open>,
    content: Option<Content>,
    /// The names of the data that belongs to no node or edge.
    passed_over: BTreeSet<String>,
}

impl ElementReader for GraphMl {
    fn next(&mut self) -> Result<Option<Result<Element>>> {
        self.xml.start_record();
        while let Some(step) = self.xml.next()? {
            if let Some(content) = &mut self.content {
                if let Some(name) = content.read(step) {
                    self.end_content(&name);
                }
                continue;
            }
            match step {
                Step::Open(tag) => self.start(tag)?,
                Step::Close(name) if name == "node" || name == "edge" => {
                    return Ok(self.open.pop().map(|open| self.finish(open)));
                }
                Step::Close(name) if name == "graph" => self.set_in_graph(false),
                _ => {}
            }
        }
        Ok(None)
    }

    fn place(&self) -> Place<'_> {
        self.xml.place().at(self.line)
    }

    fn notes(&self) -> Vec<String> {
        let file = self.place().whole();
        self.passed_over.iter().map(|name| format!("{file}: passed over the graph's own {name:?}")).collect()
    }
}

impl GraphMl {
    pub fn open(text: Text) -> Self {
        Self {
            xml: Xml::open(text, "graphml"),
            line: 1,
            keys: Vec::new(),
            open: Vec::new(),
            content: None,
            passed_over: BTreeSet::new(),
        }
    }

    fn start(&mut self, mut tag: Tag) -> Result<()> {
        match tag.name.as_str() {
            "key" => self.keys.push(Key::new(tag)),
            "graph" => self.set_in_graph(true),
            "node" => self.start_element(Element::node(tag.take("id").into()), tag),
            "edge" => {
                let edge = Element::edge(tag.take("source").into(), tag.take("target").into());
                let edge = edge.with_some("~id", tag.take("id").into());
                self.start_element(edge.with_some("~label", tag.take("label").into()), tag);
            }
            "data" | "default" | "desc" => {
                let key = tag.take("key").unwrap_or(tag.name);
                self.content = Some(Content { key, ..Content::default() });
            }
            "hyperedge" => {
                return Err(self
                    .xml
                    .place()
                    .error("a hyperedge cannot be imported")
                    .with_help("make it a node"));
            }
            _ => {}
        }
        Ok(())
    }

    fn set_in_graph(&mut self, is_in_graph: bool) {
        if let Some(open) = self.open.last_mut() {
            open.is_in_graph = is_in_graph;
        }
    }

    fn start_element(&mut self, mut element: Element, tag: Tag) {
        for (name, value) in tag.attributes {
            element.set(&name, value.into());
        }
        if element.is_node()
            && let Some(parent) = self.open.last()
        {
            element.set("parent", parent.element.get("~id").cloned().into());
        }
        self.open.push(Open { element, line: self.xml.place().number(), fault: None, is_in_graph: false });
    }

    fn end_content(&mut self, tag: &str) {
        let Some(content) = self.content.take() else { return };
        if tag == "default" {
            if let Some(key) = self.keys.last_mut() {
                key.default = Some(content.text);
            }
            return;
        }
        let Some(open) = self.open.last_mut().filter(|open| !open.is_in_graph) else {
            let key = self.keys.iter().find(|key| key.id == content.key);
            if !content.text.trim().is_empty() && !key.is_some_and(|key| key.is_drawing) {
                self.passed_over.insert(key.map_or(content.key, |key| key.name.clone()));
            }
            return;
        };
        match self.keys.iter().find(|key| key.id == content.key && key.applies_to(&open.element)) {
            Some(key) if key.is_drawing => content.add_labels(&key.name, &mut open.element),
            Some(key) => match key.parse(&content.text) {
                Ok(value) => open.element.set(&key.name, value),
                Err(fault) => {
                    open.fault = Some(self.xml.place().error(format!("in {:?}, {fault}", key.name)))
                }
            },
            None => open.element.set(&content.key, unindented(&content.text)),
        }
    }

    fn finish(&mut self, open: Open) -> Result<Element> {
        let Open { mut element, line, fault, .. } = open;
        self.line = line;
        if let Some(fault) = fault {
            return Err(fault);
        }
        // APOC writes a node's labels as `:Person:Actor`, and an edge's type twice.
        let is_labels = |value: &Value| value.as_str().is_some_and(|labels| labels.starts_with(':'));
        if element.is_node() && element.get("labels").is_some_and(is_labels) {
            let labels = element.remove("labels");
            element.set("~label", labels);
        } else if element.get("~label").is_some() && element.get("label") == element.get("~label") {
            element.remove("label");
        }
        for key in &self.keys {
            if let Some(default) = &key.default
                && key.applies_to(&element)
                && element.get(&key.name).is_none()
            {
                element.set(&key.name, key.parse(default).map_err(|fault| self.place().error(fault))?);
            }
        }
        Ok(element)
    }
}

impl Key {
    fn new(mut tag: Tag) -> Self {
        let id = tag.take("id").unwrap_or_default();
        let is_drawing = tag.take("yfiles.type").is_some();
        let name = match tag.take("attr.name") {
            Some(name) => name,
            None if is_drawing => "label".to_owned(),
            None => id.clone(),
        };
        let kind = tag.take("clew:type").or(tag.take("attr.type"));
        Self {
            id,
            name,
            domain: tag.take("for").unwrap_or_else(|| "all".to_owned()),
            kind: kind.and_then(|kind| Declared::named(&kind)).unwrap_or(Declared::String),
            is_list: tag.take("attr.list").is_some(),
            is_drawing,
            default: None,
        }
    }

    fn applies_to(&self, element: &Element) -> bool {
        self.domain == "all" || self.domain == if element.is_node() { "node" } else { "edge" }
    }

    fn parse(&self, text: &str) -> std::result::Result<Value, String> {
        if self.is_list {
            Ok(json::value(text).unwrap_or_else(|_| unindented(text)))
        } else if self.kind == Declared::String {
            Ok(unindented(text))
        } else if text.trim().is_empty() {
            Ok(Value::Null)
        } else {
            self.kind.parse(text.trim())
        }
    }
}

impl Content {
    /// Takes a step inside the element. Gives the element's name once it has ended.
    fn read(&mut self, step: Step) -> Option<String> {
        match step {
            Step::Open(mut tag) => {
                self.depth += 1;
                match tag.name.as_str() {
                    "Realizers" => {
                        self.shown_look = tag.take("active").and_then(|at| at.parse().ok()).unwrap_or(0)
                    }
                    "NodeLabel" | "EdgeLabel" => {
                        self.labels.push((self.looks, String::new()));
                        self.is_in_label = true;
                    }
                    _ => {}
                }
            }
            Step::Close(name) if self.depth == 0 => return Some(name),
            Step::Close(name) => {
                self.depth -= 1;
                match name.as_str() {
                    "NodeLabel" | "EdgeLabel" => self.is_in_label = false,
                    "GroupNode" | "GenericGroupNode" | "TableNode" => self.looks += 1,
                    _ => {}
                }
            }
            Step::Text(text) => match self.labels.last_mut() {
                Some((_, label)) if self.is_in_label => label.push_str(&text),
                _ => self.text.push_str(&text),
            },
        }
        None
    }

    /// The first label that is shown goes under `name`. Other text, such as the members of a UML class, is kept beside it.
    fn add_labels(mut self, name: &str, element: &mut Element) {
        self.labels.sort_by_key(|&(look, _)| look != self.shown_look);
        let labels = self.labels.iter().map(|(_, label)| label.as_str()).chain(self.text.lines());
        let mut labels = labels.map(str::trim).filter(|label| !label.is_empty());
        if let Some(first) = labels.next() {
            element.set(name, first.into());
        }
        let others: Vec<&str> = labels.collect();
        if !others.is_empty() {
            element.set("other_labels", others.into());
        }
    }
}

/// Text that starts on a line of its own is indented to suit the file, and the indentation is dropped.
fn unindented(text: &str) -> Value {
    if !text.trim_start_matches(' ').starts_with('\n') {
        text.into()
    } else if text.trim().is_empty() {
        Value::Null
    } else {
        text.trim().into()
    }
}
