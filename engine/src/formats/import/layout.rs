//! Works out from a record's column names what it holds: which column is the id, which the type, and
//! which are left over as properties.

use super::conventions::{Convention, has_all};
use super::neo4j;
use crate::formats::element::REFERENCES;
use crate::formats::{Record, find_column};

/// The columns of a table of triples, which has no header.
const NUMBERED: [&str; 3] = ["1", "2", "3"];

/// What pandas calls an index that has no name.
const PANDAS_INDEX: &str = "__index_level_0__";

/// A layout, or what the columns lack for one.
type Found<T> = Result<T, String>;

/// The columns that the user named, in place of the usual ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Mapping {
    pub id: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
    pub text: Option<String>,
    pub source: Option<String>,
    pub target: Option<String>,
    pub edge_kind: Option<String>,
}

impl Mapping {
    pub fn names_any_of(&self, columns: &[String]) -> bool {
        let names =
            [&self.id, &self.kind, &self.name, &self.text, &self.source, &self.target, &self.edge_kind];
        names.into_iter().flatten().any(|name| find_column(columns, &[name]).is_some())
    }
}

/// What the statement or the file says its records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Holds {
    Nodes,
    Edges,
    Either,
}

impl Holds {
    /// What a list or a sheet of this name holds.
    pub fn of_section(section: &str) -> Self {
        match section {
            "nodes" | "vertices" | "entities" => Self::Nodes,
            "links" | "edges" | "relationships" | "rels" | REFERENCES => Self::Edges,
            _ => Self::Either,
        }
    }
}

/// The columns of some records, and whose names they go by.
pub(super) struct Heading<'a> {
    columns: &'a [String],
    convention: &'static Convention,
    /// Whether they stand in a graph file's own list of nodes or edges.
    is_listed: bool,
}

impl<'a> Heading<'a> {
    pub fn new(columns: &'a [String]) -> Self {
        Self { columns, convention: Convention::of_columns(columns), is_listed: false }
    }

    pub fn of(record: &'a Record) -> Self {
        let is_listed = Holds::of_section(record.section()) != Holds::Either;
        Self { columns: record.columns(), convention: Convention::of(record), is_listed }
    }

    fn find(&self, names: &[&str]) -> Option<usize> {
        find_column(self.columns, names)
    }

    /// The column that the user named, which must be there.
    fn named(&self, given: &Option<String>) -> Found<Option<usize>> {
        let Some(name) = given else { return Ok(None) };
        self.find(&[name]).map(Some).ok_or_else(|| format!("no column is named {name:?}"))
    }

    /// The columns with one of neo4j-admin's tags, such as `:ID`.
    fn tagged(&self, tag: &str) -> Vec<usize> {
        if self.convention.has_tags { neo4j::tagged(self.columns, tag) } else { Vec::new() }
    }

    fn tagged_key(&self, tag: &str) -> Option<Key> {
        let columns = self.tagged(tag);
        let (&column, more) = columns.split_first()?;
        Some(Key { column, more_columns: more.to_vec(), space: neo4j::space(&self.columns[column]) })
    }

    /// Whether a tool's own names show these to be nodes, whatever their properties are called.
    fn has_only_node_ids(&self) -> bool {
        if self.convention.has_tags {
            return !self.tagged("ID").is_empty() && self.tagged("START_ID").is_empty();
        }
        !self.convention.ends.iter().any(|(source, target)| has_all(self.columns, &[source, target]))
    }

    /// The columns that are not `taken`, with the names of their properties.
    fn others(&self, taken: &[usize]) -> Vec<(usize, String)> {
        let mut properties = Vec::new();
        for (column, name) in self.columns.iter().enumerate().filter(|(column, _)| !taken.contains(column)) {
            let name =
                if self.convention.has_tags { neo4j::property_name(name) } else { Some(name.as_str()) };
            if let Some(name) = name {
                properties.push((column, name.to_owned()));
            }
        }
        properties
    }
}

/// The column of an id.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Key {
    pub column: usize,
    /// The further parts of an id that neo4j-admin spreads over several columns.
    pub more_columns: Vec<usize>,
    /// neo4j-admin's ids are unique only within their space, so it goes in front of them.
    pub space: Option<String>,
}

impl Key {
    fn new(column: usize) -> Self {
        Self { column, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct NodeColumns {
    pub id: Key,
    pub kind: Option<usize>,
    /// Whether the type's cell may list several labels.
    pub lists_labels: bool,
    pub more_labels: Vec<usize>,
    /// A label that the header gives every row.
    pub fixed_label: Option<String>,
    pub name: Option<usize>,
    /// Whether edges may give the node's name in place of its id.
    pub is_called_by_name: bool,
    pub text: Option<usize>,
    pub properties: Vec<(usize, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct EdgeColumns {
    pub source: Key,
    pub target: Key,
    pub kind: Option<usize>,
    /// The column that gives the property `id`, if none has that name.
    pub id: Option<usize>,
    pub properties: Vec<(usize, String)>,
}

/// What the records of one shape hold.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layout {
    Nodes(NodeColumns),
    Edges(EdgeColumns),
    /// A row with an id is a node, and one without is an edge. EXPORT and APOC write tables like this.
    Mixed(NodeColumns, EdgeColumns),
    /// Each row is an edge and describes both of its ends, as in PrimeKG.
    Joined(Box<[NodeColumns; 2]>, EdgeColumns),
}

impl Layout {
    pub fn of(heading: &Heading, holds: Holds, mapping: &Mapping) -> Found<Self> {
        if *mapping == Mapping::default()
            && let Some(layout) = by_position(heading, holds)
        {
            return Ok(layout);
        }
        match holds {
            Holds::Nodes => nodes(heading, mapping).map(Self::Nodes),
            Holds::Edges => Ok(joined(heading, edges(heading, mapping)?)),
            Holds::Either if heading.has_only_node_ids() && mapping.source.is_none() => {
                nodes(heading, mapping).map(Self::Nodes)
            }
            Holds::Either => match edges(heading, mapping) {
                Ok(edge) if heading.convention.has_nodes_before_edges && edge.source.column > 0 => {
                    side_by_side(heading, mapping, edge.source.column)
                }
                Ok(edge) => Ok(joined(heading, edge)),
                Err(no_ends) => match nodes(heading, mapping) {
                    Ok(node) => Ok(Self::Nodes(node)),
                    Err(no_id) => Err(format!("{no_id}, and {no_ends}")),
                },
            },
        }
    }

    /// How many of these names have a role, as evidence that they are a header.
    pub fn known_columns(names: &[String], holds: Holds, mapping: &Mapping) -> usize {
        if names == NUMBERED {
            return 0;
        }
        match Self::of(&Heading::new(names), holds, mapping) {
            Ok(Self::Nodes(node)) => (names.len() - node.properties.len()).max(1),
            Ok(Self::Edges(edge) | Self::Mixed(_, edge) | Self::Joined(_, edge)) => {
                names.len() - edge.properties.len()
            }
            Err(_) => 0,
        }
    }

    /// Says which column is what.
    pub fn describe(&self, columns: &[String]) -> String {
        let roles = |roles: &[(&str, Option<usize>)]| {
            let roles = roles.iter().filter_map(|&(role, column)| match columns[column?].as_str() {
                name if name == role => Some(role.to_owned()),
                name => Some(format!("{role} = {name}")),
            });
            roles.collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Nodes(NodeColumns { id, kind, name, text, .. }) => {
                format!(
                    "nodes ({})",
                    roles(&[("id", Some(id.column)), ("type", *kind), ("name", *name), ("text", *text)])
                )
            }
            Self::Edges(_) if columns == NUMBERED => "triples with no header".to_owned(),
            Self::Edges(EdgeColumns { source, target, kind, .. }) => {
                format!(
                    "edges ({})",
                    roles(&[
                        ("source", Some(source.column)),
                        ("type", *kind),
                        ("target", Some(target.column))
                    ])
                )
            }
            Self::Mixed(..) => "nodes and edges".to_owned(),
            Self::Joined(..) => "edges with their nodes (PrimeKG)".to_owned(),
        }
    }
}

/// What EXPORT wrote is taken by position, so that no property can pass for a field. So are triples.
fn by_position(heading: &Heading, holds: Holds) -> Option<Layout> {
    let columns = heading.columns;
    let starts_with = |names: &[&str]| columns.get(..names.len()).is_some_and(|start| start == names);
    let after = |fields: usize| heading.others(&Vec::from_iter(0..fields));
    let node = |fields| NodeColumns {
        id: Key::new(0),
        kind: Some(1),
        name: Some(2),
        text: Some(3),
        properties: after(fields),
        ..NodeColumns::default()
    };
    let edge = |source, kind, target, fields| EdgeColumns {
        source: Key::new(source),
        target: Key::new(target),
        kind: Some(kind),
        id: None,
        properties: after(fields),
    };
    match holds {
        Holds::Either if starts_with(&["id", "type", "name", "text", "source", "target"]) => {
            Some(Layout::Mixed(node(6), edge(4, 1, 5, 6)))
        }
        Holds::Nodes if starts_with(&["~id", "type", "name", "text"]) => Some(Layout::Nodes(node(4))),
        Holds::Edges if starts_with(&["~from", "~to", "type"]) => Some(Layout::Edges(edge(0, 2, 1, 3))),
        Holds::Edges | Holds::Either if columns == NUMBERED => Some(Layout::Edges(edge(0, 1, 2, 3))),
        _ => None,
    }
}

fn nodes(heading: &Heading, mapping: &Mapping) -> Found<NodeColumns> {
    let Heading { columns, convention, is_listed } = *heading;
    let tagged_id = heading.tagged_key("ID");
    // `name:ID` is the id and the name at once.
    let tagged_name = tagged_id.as_ref().map(|key| key.column);
    let tagged_name = tagged_name.filter(|&column| neo4j::property_name(&columns[column]) == Some("name"));
    let mut name = heading.named(&mapping.name)?.or(heading.find(convention.name)).or(tagged_name);
    let label = heading.find(&["label"]);
    let usual_id = heading.find(convention.id).or(name).or(if is_listed { label } else { None });
    let usual_id = usual_id.or(heading.find(&[PANDAS_INDEX]));
    let id = heading.named(&mapping.id)?.map(Key::new).or(tagged_id).or(usual_id.map(Key::new));
    let id = id.ok_or("no column holds the node's id (name it WITH id_column = \"…\")")?;

    let tagged_labels = heading.tagged("LABEL");
    let mut kind = heading.named(&mapping.kind)?.or(tagged_labels.first().copied());
    kind = kind.or(heading.find(convention.kind));
    // To a drawing tool, a label is what it shows. To a database, it is a type.
    if label.is_some() && ![Some(id.column), name, kind].contains(&label) {
        if name.is_none() && (is_listed || convention.label_is_name || kind.is_some()) {
            name = label;
        } else {
            kind = kind.or(label);
        }
    }
    let lists_labels = kind.is_some_and(|kind| {
        tagged_labels.contains(&kind) || find_column(&columns[kind..=kind], &["~label", "labels"]).is_some()
    });
    let text = heading.named(&mapping.text)?.or(heading.find(convention.text));

    let mut taken: Vec<usize> = [kind, name, text].into_iter().flatten().collect();
    taken.extend(&tagged_labels);
    for &column in std::iter::once(&id.column).chain(&id.more_columns) {
        if !neo4j::is_stored_id(&columns[column]) {
            taken.push(column);
        }
    }
    Ok(NodeColumns {
        properties: heading.others(&taken),
        more_labels: tagged_labels.into_iter().filter(|&column| Some(column) != kind).collect(),
        fixed_label: neo4j::option(&columns[id.column], "label"),
        // A title names the node, and stays a property.
        name: name.or(heading.find(&["title"])),
        is_called_by_name: convention.edges_give_names,
        id,
        kind,
        lists_labels,
        text,
    })
}

fn edges(heading: &Heading, mapping: &Mapping) -> Found<EdgeColumns> {
    let convention = heading.convention;
    // In a list of edges, a `source_id` beside `source` is something else, such as where the fact was found.
    let first_choices: &[_] = if heading.is_listed { &[("~from", "~to"), ("source", "target")] } else { &[] };
    let mut choices = first_choices.iter().chain(convention.ends);
    let pair = choices.find_map(|(source, target)| heading.find(&[source]).zip(heading.find(&[target])));
    let (paired_source, paired_target) = pair.unzip();
    let end = |given, tag, usual: Option<usize>| -> Found<Option<Key>> {
        Ok(heading.named(given)?.map(Key::new).or(heading.tagged_key(tag)).or(usual.map(Key::new)))
    };
    let usual_source = paired_source.or(heading.find(&["source", "from", "src"]));
    let usual_target = paired_target.or(heading.find(&["target", "to", "dst", "dest", "destination"]));
    let source = end(&mapping.source, "START_ID", usual_source)?;
    let target = end(&mapping.target, "END_ID", usual_target)?;
    let (Some(source), Some(target)) = (source, target) else {
        let help = "name them WITH source_column = \"…\", target_column = \"…\"";
        return Err(format!("no two columns hold an edge's ends ({help})"));
    };

    // In a statement that loads nodes too, `type_column` may be meant for them alone.
    let shared_kind = mapping.kind.as_deref().and_then(|name| heading.find(&[name]));
    let usual_kind = heading.tagged("TYPE").first().copied().or(heading.find(convention.edge_kind));
    let kind = heading.named(&mapping.edge_kind)?.or(shared_kind).or(usual_kind);

    let mut taken = vec![source.column, target.column];
    taken.extend(source.more_columns.iter().chain(&target.more_columns).chain(&kind));
    let id = heading.find(&["id", "~id", ":ID", "edge_id"]);
    let id = id.filter(|id| !taken.contains(id) && heading.columns[*id] != "id");
    // `~id` only says what it is for, but a statement may ask for `edge_id` by that name.
    if id != heading.find(&["edge_id"]) {
        taken.extend(id);
    }
    Ok(EdgeColumns { source, target, kind, id, properties: heading.others(&taken) })
}

/// A table with the columns of nodes before `split`, and those of edges from there on. Both may have one name.
fn side_by_side(heading: &Heading, mapping: &Mapping, split: usize) -> Found<Layout> {
    let node = nodes(&Heading { columns: &heading.columns[..split], ..*heading }, mapping)?;
    let mut columns = heading.columns.to_vec();
    columns[..split].fill(String::new());
    let mut edge = edges(&Heading { columns: &columns, ..*heading }, mapping)?;
    edge.properties.retain(|&(column, _)| column >= split);
    Ok(Layout::Mixed(node, edge))
}

/// The edges, with their nodes if the row describes them as PrimeKG does.
fn joined(heading: &Heading, mut edge: EdgeColumns) -> Layout {
    let (Some(x), Some(y)) =
        (joined_end(heading, "x_", &edge.source), joined_end(heading, "y_", &edge.target))
    else {
        return Layout::Edges(edge);
    };
    edge.properties.retain(|(_, name)| !name.starts_with("x_") && !name.starts_with("y_"));
    Layout::Joined(Box::new([x, y]), edge)
}

fn joined_end(heading: &Heading, prefix: &str, id: &Key) -> Option<NodeColumns> {
    let find = |role: &str| heading.find(&[&format!("{prefix}{role}")]);
    if find("index")? != id.column {
        return None;
    }
    let name = find("name")?;
    let kind = find("type");
    let mut taken = vec![id.column, name];
    taken.extend(kind);
    let unprefixed = |(column, name): (usize, String)| Some((column, name.strip_prefix(prefix)?.to_owned()));
    let properties = heading.others(&taken).into_iter().filter_map(unprefixed).collect();
    Some(NodeColumns { id: id.clone(), kind, name: Some(name), properties, ..NodeColumns::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_headers_are_recognised() {
        for (header, expected) in [
            ("Node ID,Kind,Label,notes", "nodes (id = Node ID, type = Kind, name = Label)"),
            ("id,label,name,source", "nodes (id, type = label, name)"),
            ("index,id,name,type,summary", "nodes (id = index, type, name, text = summary)"),
            ("~id,~label,type,code", "nodes (id = ~id, type = ~label)"),
            ("name:ID(Person),:LABEL", "nodes (id = name:ID(Person), type = :LABEL, name = name:ID(Person))"),
            ("from,to,label,source", "edges (source = from, type = label, target = to)"),
            ("head,relation,tail", "edges (source = head, type = relation, target = tail)"),
            (
                ":START_ID(A),:END_ID(B),:TYPE",
                "edges (source = :START_ID(A), type = :TYPE, target = :END_ID(B))",
            ),
            ("relation,display_relation,x_index,x_name,y_index,y_name", "edges with their nodes (PrimeKG)"),
        ] {
            let columns: Vec<String> = header.split(',').map(str::to_owned).collect();
            let layout = Layout::of(&Heading::new(&columns), Holds::Either, &Mapping::default()).unwrap();
            assert_eq!(layout.describe(&columns), expected);
        }
    }
}
