//! Each tool and its arguments, once. The JSON schemas and the checks of a call both read this table.

use serde_json::{Value as Json, json};

use crate::models::ToolSpec;
use crate::settings::AgentSettings;
use crate::settings::{AgentTools, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Schema,
    Search,
    Neighbors,
    Read,
    Query,
    Select,
    Finish,
    Explore,
    Ask,
    Remember,
    Forget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Text,
    Texts,
    Count,
    Object,
    OneOf(&'static [&'static str]),
}

/// A name, a shape and a description. A tool's first is required.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parameter(pub &'static str, pub Shape, pub &'static str);

impl Tool {
    pub fn name(self) -> &'static str {
        self.definition().0
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Remember | Self::Forget)
    }

    fn definition(self) -> (&'static str, &'static str, &'static [Parameter]) {
        use Shape::*;
        const NODE_TYPES: Parameter = Parameter("node_types", Texts, "Keep only nodes of these types.");
        const QUESTION: Parameter = Parameter("question", Text, "The whole question, in plain words.");
        const FILTER: Parameter = Parameter(
            "filter",
            Text,
            "Read only what meets this condition on properties, such as year >= 2020 AND document = \"a.md\".",
        );
        const SINCE: Parameter = Parameter(
            "since",
            Text,
            "Keep to what is dated from this year, month, day or time on, such as 2024-03.",
        );
        const UNTIL: Parameter =
            Parameter("until", Text, "Keep to what is dated up to the end of this year, month, day or time.");
        match self {
            Self::Schema => (
                "schema",
                "List the graph's node types, edge types and counts, and the topics of its documents. Call it first.",
                &[],
            ),
            Self::Search => (
                "search",
                "Find nodes anywhere in the graph by the words in their name and text. Gives their ids; an exact name comes first.",
                &[
                    Parameter("query", Text, "A name or a few keywords. Search for one thing at a time."),
                    NODE_TYPES,
                    Parameter("limit", Count, "How many to show: 5 by default, 30 at most."),
                    SINCE,
                    UNTIL,
                ],
            ),
            Self::Neighbors => (
                "neighbors",
                "List the nodes one edge away from a node, and the edges that join them.",
                &[
                    Parameter("node", Text, "The id of the node to start from."),
                    Parameter("query", Text, "Keywords: neighbors that match them come first."),
                    NODE_TYPES,
                    Parameter("edge_types", Texts, "Follow only edges of these types."),
                    Parameter(
                        "direction",
                        OneOf(&["both", "out", "in"]),
                        "out: edges that leave the node. in: edges that enter it. Default: both.",
                    ),
                    Parameter("limit", Count, "How many to show: 20 by default, 100 at most."),
                    Parameter("offset", Count, "How many to skip, for a later page."),
                ],
            ),
            Self::Read => (
                "read",
                "Get the full text and properties of nodes, and their edges counted by type.",
                &[
                    Parameter("nodes", Texts, "Node ids. A long document gives its outline."),
                    Parameter(
                        "section",
                        Text,
                        "Read only this section of the documents: a heading or a definition.",
                    ),
                ],
            ),
            Self::Query => {
                ("query", include_str!("query.txt"), &[Parameter("statement", Text, "One pipeline.")])
            }
            Self::Select => (
                "select",
                "Add nodes to the end of your ranked result. Only selected nodes count.",
                &[Parameter("nodes", Texts, "Node ids, best first.")],
            ),
            Self::Finish => ("finish", "End the search, once your result is selected.", &[]),
            Self::Explore => (
                "explore",
                "Follow the graph for a question, and list the nodes that answer it with the reason for each. \
                 A good first try; check what it gives with the other tools.",
                &[
                    QUESTION,
                    FILTER,
                    SINCE,
                    UNTIL,
                    Parameter("limit", Count, "How many to show: 10 by default, 100 at most."),
                ],
            ),
            Self::Ask => (
                "ask",
                "Answer a question from the graph, quoting the evidence. It says so if it finds no answer.",
                &[
                    QUESTION,
                    FILTER,
                    SINCE,
                    UNTIL,
                    Parameter("limit", Count, "How many passages or nodes to read: 100 at most."),
                ],
            ),
            Self::Remember => (
                "remember",
                "Store a note, which search and ask find from then on. When a fact changes, write a new note: \
                 the later one comes first, and the earlier one is kept.",
                &[
                    Parameter(
                        "text",
                        Text,
                        "The note, in whole sentences that name whom and what they are about.",
                    ),
                    Parameter(
                        "id",
                        Text,
                        "An id of your own. It replaces the note with that id. Default: a new id.",
                    ),
                    Parameter("title", Text, "A short title."),
                    Parameter(
                        "date",
                        Text,
                        "When it was said or happened, such as 2024-03-05. Default: now.",
                    ),
                    Parameter(
                        "properties",
                        Object,
                        "Further facts, for a filter to test, such as {\"topic\": \"travel\"}.",
                    ),
                ],
            ),
            Self::Forget => (
                "forget",
                "Erase notes for good, with all that was derived from them.",
                &[Parameter("ids", Texts, "The ids of the notes, as remember or search gave them.")],
            ),
        }
    }
}

/// The tools that one caller may use.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub(super) tools: Vec<Tool>,
    subquery: bool,
    type_filters: bool,
    periods: bool,
}

impl Offer {
    /// For an agent outside Clew, which keeps its own result.
    pub fn for_clients() -> Self {
        use Tool::*;
        let tools = vec![Schema, Search, Neighbors, Read, Query, Explore, Ask];
        Self { tools, subquery: true, type_filters: true, periods: true }
    }

    /// For one that may write notes too.
    pub fn for_memory() -> Self {
        let mut offer = Self::for_clients();
        offer.tools.extend([Tool::Remember, Tool::Forget]);
        offer
    }

    pub(super) fn for_agents(settings: &Settings, may_query: bool) -> Self {
        use Tool::*;
        let AgentSettings { agent_tools, subquery, type_filters, .. } = settings.agent;
        let looking: &[_] = match agent_tools {
            AgentTools::Search => &[Search],
            AgentTools::Paper => &[Search, Neighbors],
            // A pipeline would give back what an ablation takes away.
            AgentTools::All if may_query && subquery && type_filters => &[Search, Neighbors, Read, Query],
            AgentTools::All => &[Search, Neighbors, Read],
        };
        Self { tools: [looking, &[Select, Finish]].concat(), subquery, type_filters, periods: false }
    }

    pub fn named(&self, name: &str) -> Option<Tool> {
        self.tools.iter().copied().find(|tool| tool.name() == name)
    }

    pub fn takes(&self, tool: Tool, argument: &str) -> bool {
        self.parameters(tool).any(|parameter| parameter.0 == argument)
    }

    pub(super) fn parameters(&self, tool: Tool) -> impl Iterator<Item = &'static Parameter> {
        tool.definition().2.iter().filter(move |Parameter(name, ..)| match *name {
            "query" if tool == Tool::Neighbors => self.subquery,
            "node_types" | "edge_types" => self.type_filters,
            "since" | "until" => self.periods,
            _ => true,
        })
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        let property = |&Parameter(name, shape, description): &Parameter| {
            let mut schema = match shape {
                Shape::Text => json!({"type": "string"}),
                Shape::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Shape::Count => json!({"type": "integer", "minimum": 0}),
                Shape::Object => json!({"type": "object"}),
                Shape::OneOf(words) => json!({"type": "string", "enum": words}),
            };
            schema["description"] = description.into();
            (name, schema)
        };
        let spec = |&tool: &Tool| {
            let (name, description, all) = tool.definition();
            let properties = Json::Object(
                self.parameters(tool).map(property).map(|(name, schema)| (name.to_owned(), schema)).collect(),
            );
            let required = Vec::from_iter(all.first().map(|first| first.0));
            let parameters = json!({"type": "object", "properties": properties, "required": required});
            ToolSpec { name, description: description.trim_end().to_owned(), parameters }
        };
        self.tools.iter().map(spec).collect()
    }
}
