//! Works out from a record's column names what it holds: which column is the id, which the type, and
//! which are left over as properties.

use crate::formats::find_column;

const ID: &[&str] = &["~id", "node_index", "id", "node_id", "identifier", "index", "key", "uri"];
const NODE_TYPE: &[&str] = &["~label", ":LABEL", "labelV", "type", "node_type", "kind", "labels"];
const NAME: &[&str] = &["name", "node_name"];
const SOURCE: &[&str] = &[
    "~from",
    "start_node_index",
    "x_index",
    "source_id",
    "source",
    "from_id",
    "from",
    "src",
    "src_id",
    "head",
    "subject",
    "start_id",
];
/// In the order of [`SOURCE`]. A column is an edge's source only if its counterpart is there too.
const TARGET: &[&str] = &[
    "~to",
    "end_node_index",
    "y_index",
    "target_id",
    "target",
    "to_id",
    "to",
    "dst",
    "dst_id",
    "tail",
    "object",
    "end_id",
];
const EDGE_TYPE: &[&str] = &[
    "~label",
    ":TYPE",
    "labelE",
    "display_relation",
    "type",
    "edge_type",
    "relation",
    "relation_type",
    "relationship",
    "rel",
    "predicate",
    "label",
    "kind",
];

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

/// What the statement or the file says its records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Holds {
    Nodes,
    Edges,
    Either,
}

/// A column of ids.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Key {
    pub column: usize,
    /// neo4j-admin's ids are unique only within their space, so it goes in front of them.
    pub space: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct NodeColumns {
    pub id: Key,
    pub kind: Option<usize>,
    /// Whether the type's cell may list several labels.
    pub labels: bool,
    pub name: Option<usize>,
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
    /// A row with an id is a node, and one without is an edge. EXPORT writes tables like this.
    Mixed(NodeColumns, EdgeColumns),
    /// Each row is an edge and describes both of its ends, as in PrimeKG.
    Joined(Box<[NodeColumns; 2]>, EdgeColumns),
}

impl Layout {
    /// The layout of these columns, or what is missing. `listed` records come from a graph file's own
    /// list of nodes or edges, where a lone `label` is what drawing tools show, not a type.
    pub fn of(columns: &[String], holds: Holds, mapping: &Mapping, listed: bool) -> Result<Self, String> {
        let starts =
            |names: &[&str]| columns.len() >= names.len() && columns.iter().zip(names).all(|(a, b)| a == b);
        let key = |column| Key { column, space: None };
        let node = |width| {
            let properties = others(columns, &Vec::from_iter((0..width).map(Some)));
            NodeColumns { id: key(0), kind: Some(1), labels: false, name: Some(2), text: Some(3), properties }
        };
        let edge = |source, kind, target, width| {
            let properties = others(columns, &Vec::from_iter((0..width).map(Some)));
            EdgeColumns { source: key(source), target: key(target), kind, id: None, properties }
        };
        // What EXPORT wrote is taken by position, so that no property can pass for a field.
        if *mapping == Mapping::default() {
            match holds {
                Holds::Either if starts(&["id", "type", "name", "text", "source", "target"]) => {
                    return Ok(Self::Mixed(node(6), edge(4, Some(1), 5, 6)));
                }
                Holds::Nodes if starts(&["~id", "type", "name", "text"]) => return Ok(Self::Nodes(node(4))),
                Holds::Edges if starts(&["~from", "~to", "type"]) => {
                    return Ok(Self::Edges(edge(0, Some(2), 1, 3)));
                }
                Holds::Edges | Holds::Either if columns == ["1", "2", "3"] => {
                    return Ok(Self::Edges(edge(0, Some(1), 2, 3)));
                }
                _ => {}
            }
        }
        match (holds, edges(columns, mapping)) {
            (Holds::Nodes, _) => nodes(columns, mapping, listed).map(Self::Nodes),
            (_, Ok(edge)) => Ok(joined(columns, edge)),
            (Holds::Edges, Err(missing)) => Err(missing),
            (Holds::Either, Err(missing)) => nodes(columns, mapping, listed)
                .map(Self::Nodes)
                .map_err(|no_id| format!("{no_id}, and {missing}")),
        }
    }

    /// How many of the columns have a role, as evidence that they are a header.
    pub fn known(&self, width: usize) -> usize {
        match self {
            Self::Nodes(node) => (width - node.properties.len()).max(1),
            Self::Edges(edge) | Self::Mixed(_, edge) | Self::Joined(_, edge) => width - edge.properties.len(),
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
            Self::Edges(_) if columns == ["1", "2", "3"] => "triples with no header".to_owned(),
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

fn nodes(columns: &[String], mapping: &Mapping, listed: bool) -> Result<NodeColumns, String> {
    let find = |names: &[&str]| find_column(columns, names);
    let is_ark = find(&["index"]).is_some() && find(&["summary"]).is_some();
    let neo4j = neo4j_key(columns, "ID");
    // `name:ID` is the id and the name at once.
    let named_key =
        neo4j.as_ref().filter(|key| property_name(&columns[key.column]) == "name").map(|key| key.column);
    let name = named(columns, &mapping.name)?.or(find(NAME)).or(named_key);
    let usual = if is_ark { find(&["index"]) } else { find(ID) };
    let id = named(columns, &mapping.id)?.map(|column| Key { column, space: None }).or(neo4j);
    let id = id.or(usual.or(name).map(|column| Key { column, space: None }));
    let id = id.ok_or("no column holds the node's id (name it WITH id_column = \"…\")")?;
    let mut kind = named(columns, &mapping.kind)?.or(find(NODE_TYPE));
    let label = find(&["label"]).filter(|&label| ![Some(id.column), name, kind].contains(&Some(label)));
    let label_names = name.is_none() && (listed || kind.is_some());
    kind = kind.or(label.filter(|_| !label_names));
    let name = name.or(label.filter(|_| label_names));
    let text = named(columns, &mapping.text)?.or(find(&["text"])).or(find(&["summary"]).filter(|_| is_ark));
    // neo4j-admin stores a named id as a property too.
    let stored = columns[id.column].find(':').is_some_and(|colon| colon > 0)
        && property_name(&columns[id.column]) != "id";
    Ok(NodeColumns {
        properties: others(columns, &[Some(id.column).filter(|_| !stored), kind, name, text]),
        labels: kind.is_some_and(|kind| {
            find_column(&columns[kind..=kind], &["~label", ":LABEL", "labels"]).is_some()
        }),
        // A title names the node, and stays a property.
        name: name.or(find(&["title"])),
        id,
        kind,
        text,
    })
}

fn edges(columns: &[String], mapping: &Mapping) -> Result<EdgeColumns, String> {
    let find = |names: &[&str]| find_column(columns, names);
    let pair =
        SOURCE.iter().zip(TARGET).find_map(|(source, target)| Some((find(&[source])?, find(&[target])?)));
    let end = |given, role, paired: Option<usize>, usual| {
        let key = |column| Key { column, space: None };
        Ok::<_, String>(
            named(columns, given)?.map(key).or(neo4j_key(columns, role)).or(paired.or(find(usual)).map(key)),
        )
    };
    let source = end(&mapping.source, "START_ID", pair.map(|pair| pair.0), &["source", "from", "src"])?;
    let target = end(
        &mapping.target,
        "END_ID",
        pair.map(|pair| pair.1),
        &["target", "to", "dst", "dest", "destination"],
    )?;
    let (Some(source), Some(target)) = (source, target) else {
        return Err("no two columns hold an edge's ends (name them WITH source_column = \"…\", target_column = \"…\")".to_owned());
    };
    // In a statement that loads nodes too, `type_column` may be meant for them alone.
    let shared = mapping.kind.as_deref().and_then(|name| find(&[name]));
    let kind = named(columns, &mapping.edge_kind)?.or(shared).or(find(EDGE_TYPE));
    let taken = [Some(source.column), Some(target.column), kind];
    let id = find(&["id", "~id", ":ID", "edge_id"])
        .filter(|&id| !taken.contains(&Some(id)) && columns[id] != "id");
    let mut properties = others(columns, &taken);
    // `~id` only says what it is for, but a statement may ask for `edge_id` by that name.
    properties.retain(|&(column, _)| Some(column) != id || find(&["edge_id"]) == id);
    Ok(EdgeColumns { source, target, kind, id, properties })
}

fn joined(columns: &[String], mut edge: EdgeColumns) -> Layout {
    let end = |side: &str, key: &Key| {
        let [index, kind, name] =
            ["index", "type", "name"].map(|role| find_column(columns, &[&format!("{side}{role}")]));
        let own = |(column, name): (usize, String)| Some((column, name.strip_prefix(side)?.to_owned()));
        let properties = others(columns, &[index, kind, name]).into_iter().filter_map(own).collect();
        (index == Some(key.column) && name.is_some()).then(|| NodeColumns {
            id: key.clone(),
            kind,
            labels: false,
            name,
            text: None,
            properties,
        })
    };
    let (Some(x), Some(y)) = (end("x_", &edge.source), end("y_", &edge.target)) else {
        return Layout::Edges(edge);
    };
    edge.properties.retain(|(_, name)| !name.starts_with("x_") && !name.starts_with("y_"));
    Layout::Joined(Box::new([x, y]), edge)
}

/// The column that the user named, which must be there.
fn named(columns: &[String], given: &Option<String>) -> Result<Option<usize>, String> {
    let find =
        |name: &String| find_column(columns, &[name]).ok_or_else(|| format!("no column is named {name:?}"));
    given.as_ref().map(find).transpose()
}

/// The column headed like `:ID`, `code:ID` or `code:ID(Stock)`.
fn neo4j_key(columns: &[String], role: &str) -> Option<Key> {
    columns.iter().enumerate().find_map(|(column, name)| {
        let tag = name.split('{').next()?.split_once(':')?.1;
        let (tag, space) =
            tag.split_once('(').map_or((tag, None), |(tag, space)| (tag, space.strip_suffix(')')));
        tag.trim().eq_ignore_ascii_case(role).then(|| Key { column, space: space.map(str::to_owned) })
    })
}

fn property_name(column: &str) -> &str {
    let is_key = neo4j_key(&[column.to_owned()], "ID").is_some();
    if is_key { column.split(':').next().unwrap_or(column) } else { column }
}

fn others(columns: &[String], taken: &[Option<usize>]) -> Vec<(usize, String)> {
    let free = columns
        .iter()
        .enumerate()
        .filter(|(at, name)| !taken.contains(&Some(*at)) && !name.to_uppercase().ends_with(":IGNORE"));
    free.map(|(at, name)| (at, property_name(name).to_owned())).collect()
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
            let layout = Layout::of(&columns, Holds::Either, &Mapping::default(), false).unwrap();
            assert_eq!(layout.describe(&columns), expected);
        }
    }
}
