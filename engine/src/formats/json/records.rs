//! Reads JSON records one at a time, however they are wrapped: one to a line, one after another, in
//! an array, or in the arrays of one object, such as `{"nodes": […], "links": […]}`.

use clewdb_storage::Value;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;

use super::{
    check_size, convert, first_value, is_at_python_number, members, offset_of, with_all_digits,
    without_python_numbers,
};
use crate::formats::decode::{Text, line_breaks};
use crate::formats::record::Fields;
use crate::formats::{ReadOptions, Record};
use crate::{Code, Error, Result};

/// Members whose array makes an object a wrapper of records, rather than a record.
const SECTIONS: &[&str] = &[
    "nodes",
    "vertices",
    "links",
    "edges",
    "relationships",
    "triples",
    "documents",
    "docs",
    "questions",
    "records",
    "rows",
    "items",
    "data",
];

/// An array or an object that holds records, and is none itself.
#[derive(Clone, Copy, PartialEq)]
enum Container {
    /// An array of records.
    List,
    /// An object of records, each under its id.
    Map,
    /// An object of which some members are containers.
    Wrapper,
    /// An array of such objects.
    Wrappers,
}

pub(in crate::formats) struct JsonRecords {
    text: Text,
    fields: Fields,
    line: u64,
    is_graph: bool,
    partition: Vec<(String, Value)>,
    /// False once the file has shown that its outermost objects are records.
    may_wrap: bool,
    /// Whether the wrapper is Cytoscape's, whose `data` describes the graph and holds no records.
    has_elements: bool,
    open: Vec<Container>,
    /// How many nodes have been read, while their list is open.
    listed_nodes: Option<i64>,
    pub notes: Vec<String>,
}

/// A value and its length, or what is wrong and how far into the text.
type Parsed<T> = std::result::Result<(T, usize), (String, usize)>;

impl JsonRecords {
    pub fn open(text: Text, options: &ReadOptions, may_wrap: bool) -> Result<Self> {
        let mut records = Self {
            text,
            fields: Fields::default(),
            line: 1,
            is_graph: options.is_graph,
            partition: options.partition.clone(),
            may_wrap,
            has_elements: false,
            open: Vec::new(),
            listed_nodes: None,
            notes: Vec::new(),
        };
        if records.peek()?.is_none() {
            return Err(records.text.place().whole().error("the file is empty"));
        }
        Ok(records)
    }

    pub fn current(&mut self) -> Record<'_> {
        Record::Fields(&mut self.fields, self.text.place().at(self.line))
    }

    /// Moves to the next record. The inner error is a fault of that record alone.
    pub fn advance(&mut self) -> Result<Option<Result<()>>> {
        use Container::{List, Map, Wrapper, Wrappers};
        loop {
            match (self.open.last().copied(), self.peek()?) {
                (None, None) => return Ok(None),
                (Some(_), None) => return Err(self.fault("the file ends before its brackets are closed", 0)),
                (None, Some(b'[')) if self.text.rest()[1..].trim_start().starts_with(['{', '[', ']']) => {
                    self.may_wrap = false;
                    self.enter(List, 0);
                }
                (None, Some(b'{')) if self.may_wrap => {
                    self.may_wrap = self.is_wrapper()?;
                    if self.may_wrap {
                        self.has_elements =
                            members(self.text.rest()).iter().any(|member| member.name == "elements");
                        self.enter(Wrapper, 0);
                    }
                }
                (Some(List | Wrappers), Some(b']')) | (Some(Map | Wrapper), Some(b'}')) => self.leave(),
                (Some(Wrappers), Some(b'{')) => self.enter(Wrapper, 0),
                (Some(Wrapper), _) => self.enter_member()?,
                (Some(Map), _) => {
                    let (id, value) = self.required_member()?;
                    self.text.advance(value);
                    return self.record(Some(id)).map(Some);
                }
                _ => return self.record(None).map(Some),
            }
        }
    }

    /// Moves past the opening bracket at `at`.
    fn enter(&mut self, container: Container, at: usize) {
        self.text.advance(at + 1);
        self.open.push(container);
    }

    fn leave(&mut self) {
        self.text.advance(1);
        self.open.pop();
        self.fields.enter("");
        self.listed_nodes = None;
    }

    /// `id` is the name that the record stands under.
    fn record(&mut self, id: Option<String>) -> Result<Result<()>> {
        let (json, length) = match self.parse::<Json>(0, check_size)? {
            Ok(parsed) => parsed,
            Err((cause, at)) if self.open.is_empty() => return self.skip_line(&cause, at).map(Err),
            Err((cause, at)) => return Err(self.fault(&cause, at)),
        };
        let json = with_all_digits(json, &self.text.rest()[..length]);
        self.line = self.text.advance(length);
        self.fields.position = self.listed_nodes;
        self.listed_nodes = self.listed_nodes.map(|count| count + 1);
        match json {
            Json::Object(mut members) => {
                if let Some(id) = id {
                    members.entry("id").or_insert(id.into());
                }
                for (name, value) in &self.partition {
                    members.entry(name).or_insert(serde_json::json!(value));
                }
                self.fields.set(members.into_iter().map(|(name, json)| (name, convert(json))));
            }
            Json::Array(items) => {
                let numbers = (1..).map(|number: u32| number.to_string());
                self.fields.set(numbers.zip(items.into_iter().map(convert)));
            }
            id if self.fields.position.is_some() => {
                self.fields.set([("id".to_owned(), convert(id))].into_iter())
            }
            other => {
                let message =
                    format!("a record must be a JSON object, and this is {:.40}", other.to_string());
                return Ok(Err(self.text.place().at(self.line).error(message)));
            }
        }
        Ok(Ok(()))
    }

    /// Moves past a line that failed to parse at `at`, and gives its fault.
    fn skip_line(&mut self, cause: &str, at: usize) -> Result<Error> {
        let length = self.line_length()?;
        // A whole record on the next line means that this line was cut short.
        let is_cut_short = at >= length && self.text.rest()[length..].starts_with('{');
        let fault =
            if is_cut_short { self.fault("the record is not closed", 0) } else { self.fault(cause, at) };
        self.text.advance(length);
        Ok(fault)
    }

    /// Whether the object ahead has a container, before any member that a record would have.
    fn is_wrapper(&mut self) -> Result<bool> {
        if self.is_first_of_several_records() {
            return Ok(false);
        }
        let mut at = 1;
        let mut is_named = false;
        let mut has_container = false;
        while let Some((name, value)) = self.member(at)? {
            has_container |=
                self.container(&name, value).is_some() && (!is_named || SECTIONS.contains(&&*name));
            is_named |= ["id", "title"].contains(&name.as_str());
            // A record with a name may have a list before its text. A long list is not read twice to find out.
            if has_container && (!is_named || name == "nodes" || !self.text.ended()) {
                return Ok(true);
            }
            if name == "text" || !has_container && ["question", "source"].contains(&name.as_str()) {
                return Ok(false);
            }
            let Ok((_, length)) = self.pass_over(value)? else { break };
            at = value + length;
        }
        Ok(has_container)
    }

    /// Whether the object ahead has a name of its own, and another object follows it.
    fn is_first_of_several_records(&self) -> bool {
        let rest = self.text.rest();
        let Ok((_, length)) = first_value::<IgnoredAny>(rest) else { return false };
        let members = members(rest);
        let has = |name: &str| members.iter().any(|member| member.name == name);
        rest[length..].trim_start_matches([' ', '\t', '\r', '\n', ',']).starts_with('{')
            && ["id", "_id", "name", "title"].into_iter().any(has)
            && !has("nodes")
    }

    /// What the member with this name is, whose value starts at `at`.
    fn container(&self, name: &str, at: usize) -> Option<Container> {
        let value = &self.text.rest()[at..];
        match (name, value.as_bytes().first()?) {
            ("data", _) if self.is_graph && self.has_elements => None,
            (name, b'[') if SECTIONS.contains(&name) => Some(Container::List),
            _ if !self.is_graph => None,
            ("rels" | "entities" | "elements", b'[') => Some(Container::List),
            ("graphs", b'[') => Some(Container::Wrappers),
            ("nodes" | "edges" | "rels" | "entities", b'{') => {
                members(value).first()?.value.starts_with('{').then_some(Container::Map)
            }
            ("graph" | "elements", b'{') => {
                let members = members(value);
                let mut lists = members.iter().filter(|member| member.value.starts_with(['[', '{']));
                lists.any(|list| list.name == "nodes" || list.name == "edges").then_some(Container::Wrapper)
            }
            _ => None,
        }
    }

    fn enter_member(&mut self) -> Result<()> {
        let (name, at) = self.required_member()?;
        if let Some(container) = self.container(&name, at) {
            self.enter(container, at);
            self.fields.enter(&name);
            self.listed_nodes = (container == Container::List && name == "nodes").then_some(0);
            return Ok(());
        }
        let (_, length) = self.pass_over(at)?.map_err(|(cause, at)| self.fault(&cause, at))?;
        let value = &self.text.rest()[at..at + length];
        let kind = match value.as_bytes()[0] {
            b'[' => Some("list"),
            b'{' if self.is_graph => Some("object"),
            _ => None,
        };
        if let Some(kind) = kind
            && !value[1..length - 1].trim().is_empty()
        {
            self.notes.push(format!("{}: passed over the {kind} {name:?}", self.text.place()));
        }
        self.text.advance(at + length);
        Ok(())
    }

    fn required_member(&mut self) -> Result<(String, usize)> {
        self.member(0)?.ok_or_else(|| self.fault("expected a name and a colon", 0))
    }

    fn pass_over(&mut self, at: usize) -> Result<Parsed<IgnoredAny>> {
        self.parse(at, |_| Ok(()))
    }

    /// The name of the member at `at`, and where its value starts.
    fn member(&mut self, at: usize) -> Result<Option<(String, usize)>> {
        let at = self.past(at, ',')?;
        let Ok((name, length)) = self.parse::<String>(at, |_| Ok(()))? else { return Ok(None) };
        Ok(Some((name, self.past(at + length, ':')?)))
    }

    /// The offset past any white space and `mark`.
    fn past(&mut self, at: usize, mark: char) -> Result<usize> {
        loop {
            let rest = self.text.rest();
            let after =
                rest[at..].trim_start_matches(|c: char| c.is_whitespace() || c == mark || c == '\u{FEFF}');
            let at = rest.len() - after.len();
            // Callers look ahead a little without asking for more.
            if after.len() >= 256 || !self.text.more()? {
                return Ok(at);
            }
        }
    }

    /// Moves past commas, comments and code fences, and gives the next byte.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let blank = self.past(0, ',')?;
            self.text.advance(blank);
            if !["//", "#", "```"].iter().any(|mark| self.text.rest().starts_with(mark)) {
                return Ok(self.text.rest().bytes().next());
            }
            let line = self.line_length()?;
            self.text.advance(line);
        }
    }

    fn line_length(&mut self) -> Result<usize> {
        loop {
            let rest = self.text.rest();
            match rest.find(['\n', '\r']) {
                Some(end) => return Ok(end + if rest[end..].starts_with("\r\n") { 2 } else { 1 }),
                None if self.text.ended() => return Ok(rest.len()),
                None => self.text.more()?,
            };
        }
    }

    /// Parses the value at `at`, reading on as far as it goes. `check` may refuse its text first.
    fn parse<T: DeserializeOwned>(
        &mut self,
        at: usize,
        check: impl Fn(&str) -> std::result::Result<(), String>,
    ) -> Result<Parsed<T>> {
        loop {
            let rest = &self.text.rest()[at..];
            if let Err(limit) = check(rest) {
                let error = Error::new(Code::Limit, format!("{}: {limit}", self.text.place()));
                return Err(error.with_help("split it into several records"));
            }
            let mut outcome = first_value(rest);
            if outcome.as_ref().is_err_and(|cause| is_at_python_number(rest, cause)) {
                let (patched, length) = without_python_numbers(rest);
                outcome = first_value(&patched).map(|(value, _)| (value, length));
            }
            let cause = match outcome {
                Ok(parsed) => return Ok(Ok(parsed)),
                Err(cause) => cause,
            };
            let offset = offset_of(rest, &cause);
            // What stands just before the end of the text at hand may only be cut off.
            if offset + 16 < rest.len() || !self.text.more()? {
                let cause = cause.to_string();
                return Ok(Err((
                    cause.split(" at line ").next().unwrap_or_default().to_owned(),
                    at + offset,
                )));
            }
        }
    }

    fn fault(&self, cause: &str, at: usize) -> Error {
        let before = self.text.rest()[..at].trim_end();
        self.text.place().below(line_breaks(before)).error(format!("this is not valid JSON: {cause}"))
    }
}
