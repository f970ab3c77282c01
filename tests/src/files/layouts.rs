//! Graphs as other tools write them.

use serde_json::{Value, json};

use super::{Desk, assert_mentions};

fn imported(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with(&[]);
    for (name, content) in files {
        desk.write(&format!("g/{name}"), content);
    }
    desk.run("IMPORT FROM '%/g'");
    desk
}

/// Each edge by the names of its ends.
fn edges(desk: &Desk) -> Vec<String> {
    let name = |id: &str| desk.db.node(id).unwrap().unwrap().name;
    let (_, edges) = desk.graph();
    edges.iter().map(|edge| format!("{} {} {}", name(&edge.source), edge.kind, name(&edge.target))).collect()
}

fn properties(desk: &Desk, id: &str) -> Value {
    json!(desk.db.node(id).unwrap().unwrap().properties)
}

#[test]
fn every_tool_gives_the_same_mill_and_baker() {
    let apoc_mill =
        json!({"type": "node", "id": "1", "labels": ["Mill"], "properties": {"name": "Weir", "wheels": 2}});
    let apoc_baker = json!({"type": "node", "id": "2", "labels": ["Baker"], "properties": {"name": "Oda"}});
    let apoc_edge = json!({"type": "relationship", "id": "1", "label": "supplies", "properties": {"sacks": 9},
        "start": {"id": "1", "labels": ["Mill"]}, "end": {"id": "2"}});
    let mill = json!({"id": "1", "type": "Mill", "name": "Weir", "wheels": 2});
    let baker = json!({"id": "2", "type": "Baker", "name": "Oda"});
    let edge = json!({"source": "1", "target": "2", "type": "supplies", "sacks": 9});
    let interaction = json!({"source": "1", "target": "2", "interaction": "supplies", "sacks": 9});
    let int = |number: i32| json!({"@type": "g:Int32", "@value": number});
    let graphson_mill = json!({"id": int(1), "label": "Mill",
        "outE": {"supplies": [{"id": int(5), "inV": int(2), "properties": {"sacks": int(9)}}]},
        "properties": {"name": [{"id": int(6), "value": "Weir"}], "wheels": [{"id": int(7), "value": int(2)}]}});
    let graphson_baker = json!({"id": int(2), "label": "Baker", "inE": {"supplies": [{"id": int(5), "outV": int(1)}]},
        "properties": {"name": [{"id": int(8), "value": "Oda"}]}});
    let apoc_rows = "1,:Mill,Weir,2,,,,\n2,:Baker,Oda,,,,,\n,,,,1,2,supplies,9\n";
    let files = [
        ("g.json", format!("{apoc_mill}\n{apoc_baker}\n{apoc_edge}")),
        ("g.json", json!([apoc_mill, apoc_baker, apoc_edge]).to_string()),
        ("g.json", json!({"nodes": [apoc_mill, apoc_baker], "rels": [apoc_edge]}).to_string()),
        ("g.json", json!({"nodes": {"1": apoc_mill, "2": apoc_baker}, "rels": {"1": apoc_edge}}).to_string()),
        ("g.csv", format!("_id,_labels,name,wheels,_start,_end,_type,sacks\n{apoc_rows}")),
        ("g.csv", format!("_id:id,_labels:label,name,wheels:long,_start:id,_end:id,_type:label,sacks:long\n{apoc_rows}")),
        ("g.cyjs", json!({"data": [["title", "Bread"]],
            "elements": {"nodes": [{"data": mill}, {"data": baker}], "edges": [{"data": interaction}]}}).to_string()),
        ("g.json", json!([{"data": edge}, {"group": "nodes", "data": mill}, {"data": baker}]).to_string()),
        ("g.json", json!({"graph": {"nodes": {"1": mill, "2": {"type": "Baker", "label": "Oda"}}, "edges": [edge]}}).to_string()),
        ("g.json", json!({
            "nodes": [{"key": "1", "attributes": {"type": "Mill", "label": "Weir", "wheels": 2}},
                {"key": "2", "attributes": {"type": "Baker", "label": "Oda"}}],
            "edges": [{"source": "1", "target": "2", "attributes": {"label": "supplies", "sacks": 9}}]}).to_string()),
        ("g.json", format!("{graphson_mill}\n{graphson_baker}")),
        ("g.graphml", r#"<graphml><key id="w" for="node" attr.name="wheels" attr.type="long"/>
            <key id="s" for="edge" attr.name="sacks" attr.type="long"/><graph>
            <node id="1" labels=":Mill"><data key="labels">:Mill</data><data key="name">Weir</data><data key="w">2</data></node>
            <node id="2" labels=":Baker"><data key="name">Oda</data></node>
            <edge source="1" target="2" label="supplies"><data key="label">supplies</data><data key="s">9</data></edge>
            </graph></graphml>"#.to_owned()),
        ("g.gexf", r#"<gexf><graph><attributes class="node"><attribute id="0" title="wheels" type="integer"/>
            <attribute id="1" title="type" type="string"><default>Baker</default></attribute></attributes>
            <attributes class="edge"><attribute id="0" title="sacks" type="long"/></attributes>
            <nodes count="2"><node id="1" label="Weir"><attvalues><attvalue for="0" value="2"/><attvalue for="1" value="Mill"/></attvalues></node>
            <node id="2" label="Oda"/></nodes>
            <edges><edge source="1" target="2" label="supplies"><attvalues><attvalue for="0" value="9"/></attvalues></edge></edges>
            </graph></gexf>"#.to_owned()),
    ];
    for (name, content) in files {
        let desk = imported(&[(name, &content)]);
        assert_eq!(
            desk.rows("NODES | RETURN id, type, name, properties"),
            json!([
                {"id": "1", "type": "Mill", "name": "Weir", "properties": {"wheels": 2}},
                {"id": "2", "type": "Baker", "name": "Oda", "properties": {}},
            ]),
            "{content}"
        );
        assert_eq!(edges(&desk), ["Weir supplies Oda"], "{content}");
        assert_eq!(desk.column("EDGES | RETURN sacks", "sacks"), json!([9]), "{content}");
    }
}

#[test]
fn apoc_may_give_nodes_and_edges_a_property_of_one_name() {
    let table = "_id,_labels,id,since,_start,_end,_type,since\n1,:Mill:Inn,m7,1801,,,,\n,,,,1,1,owns,1950\n";
    let desk = imported(&[("all.csv", table)]);
    assert_eq!(desk.column("NODES | RETURN labels", "labels"), json!([["Mill", "Inn"]]));
    assert_eq!(properties(&desk, "1"), json!({"id": "m7", "since": 1801}));
    assert_eq!(desk.column("EDGES", "properties"), json!([{"since": 1950}]));
}

#[test]
fn in_gephi_a_label_is_the_name_of_a_node_and_the_type_of_an_edge() {
    let nodes = ("nodes.csv", "Id,Label\n1,Weir\n2,Oda\n");
    let desk = imported(&[
        nodes,
        ("edges.csv", "Source,Target,Type,Label\n1,2,Directed,supplies\n2,1,Undirected,knows\n"),
    ]);
    assert_eq!(edges(&desk), ["Weir supplies Oda", "Oda knows Weir"]);
    assert_eq!(desk.column("EDGES", "properties"), json!([{"type": "Directed"}, {"type": "Undirected"}]));
    let films = imported(&[nodes, ("edges.csv", "Source,Target,Type\n2,1,Directed\n")]);
    assert_eq!(edges(&films), ["Oda Directed Weir"]);
}

#[test]
fn the_label_that_a_drawing_shows_is_never_a_type() {
    let nodes = json!([{"data": {"id": "a", "name": "a", "label": "Weir"}}, {"data": {"id": "b", "name": "Oda", "label": "Baker"}}]);
    assert_eq!(
        imported(&[("g.json", &nodes.to_string())]).rows("NODES | RETURN type, name, label"),
        json!([{"type": "node", "name": "Weir", "label": null}, {"type": "node", "name": "Oda", "label": "Baker"}])
    );
}

#[test]
fn gexf_keeps_lists_times_drawing_and_hierarchy() {
    let gexf = r#"<gexf xmlns:viz="urn:viz"><graph><attributes class="node"><attribute id="g" title="grains" type="liststring"/>
        <attribute id="p" title="price" type="float"/></attributes><nodes><node id="town"><nodes><node id="mill" start="1801">
        <attvalues><attvalue for="g" value="rye|oats"/><attvalue for="p" value="1.5" end="1900"/><attvalue for="p" value="4" start="1900"/></attvalues>
        <viz:size value="3.5"/><viz:position x="1" y="2"/></node></nodes></node></nodes>
        <edges><edge source="mill" target="town" type="undirected" weight="0.5"/></edges></graph></gexf>"#;
    let desk = imported(&[("g.gexf", gexf)]);
    assert_eq!(
        properties(&desk, "mill"),
        json!({"grains": ["rye", "oats"], "price": [{"end": 1900, "value": 1.5}, {"start": 1900, "value": 4.0}],
            "size": 3.5, "position": {"x": 1, "y": 2}, "parent": "town", "start": 1801})
    );
    assert_eq!(desk.column("EDGES", "properties"), json!([{"direction": "undirected", "weight": 0.5}]));
}

#[test]
fn graphml_keeps_descriptions_groups_and_each_label_of_yed() {
    let graphml = r#"<graphml xmlns:y="urn:y"><key id="d" for="node" yfiles.type="nodegraphics"/><graph>
        <node id="g"><data key="d"><y:Realizers active="1"><y:GroupNode><y:NodeLabel>Open</y:NodeLabel></y:GroupNode>
        <y:GroupNode><y:NodeLabel>Shut</y:NodeLabel></y:GroupNode></y:Realizers></data>
        <graph><desc>Inner</desc><node id="n"><desc>Grinds rye.</desc>
        <data key="d"><y:NodeLabel>Weir</y:NodeLabel><y:NodeLabel>Mill</y:NodeLabel></data></node></graph></node></graph></graphml>"#;
    let desk = Desk::with(&[("g.graphml", graphml)]);
    assert_mentions(&desk.run("IMPORT FROM '%/g.graphml'").warnings()[0], &["the graph's own \"desc\""]);
    assert_eq!(
        desk.rows("NODES | RETURN name, properties"),
        json!([
            {"name": "Weir", "properties": {"desc": "Grinds rye.", "other_labels": ["Mill"], "parent": "g"}},
            {"name": "Shut", "properties": {"other_labels": ["Open"]}},
        ])
    );
}

#[test]
fn lightrag_gives_types_texts_and_lists() {
    let graphml = r#"<graphml><node id="Weir"><data key="entity_type">mill</data>
        <data key="description">Old.&lt;SEP&gt;Wet.</data><data key="source_id">c1&lt;SEP&gt;c2</data></node></graphml>"#;
    assert_eq!(
        imported(&[("g.graphml", graphml)]).rows("NODES | RETURN type, text, source_id"),
        json!([{"type": "mill", "text": "Old.\nWet.", "source_id": ["c1", "c2"]}])
    );
}

#[test]
fn an_answer_quotes_the_description_of_an_edge() {
    let desk =
        imported(&[("e.csv", "source,type,target,description\nWeir,supplies,Oda,Nine sacks a week.\n")]);
    let answer = json!(desk.run("ASK 'Whom does Weir supply?'"))["answer"].to_string();
    assert_mentions(&answer, &["Oda", "Nine sacks a week."]);
}

#[test]
fn the_edges_of_graphrag_name_entities_by_title_unless_two_share_it() {
    let entities =
        "id,human_readable_id,title,type,description\nf1,0,WEIR,MILL,Old.\nf2,1,ODA,PERSON,Bakes.\n";
    let desk =
        imported(&[("entities.csv", entities), ("relationships.csv", "id,source,target\nr1,WEIR,ODA\n")]);
    assert_eq!(edges(&desk), ["WEIR edge ODA"]);
    desk.write("g/entities.csv", format!("{entities}f3,2,ODA,RIVER,Flows.\n"));
    desk.fails("IMPORT FROM '%/g'", &["relationships.csv, line 2", "\"ODA\", which fits several nodes"]);
}

#[test]
fn gremlin_escapes_separators_and_its_nodes_may_have_any_property() {
    let desk = imported(&[("v.csv", "~id,tags:String[],dc\\:date,from,to\nv,x\\;y;z,May,here,there\n")]);
    assert_eq!(
        properties(&desk, "v"),
        json!({"tags": ["x;y", "z"], "dc:date": "May", "from": "here", "to": "there"})
    );
}

#[test]
fn neo4j_headers_have_options_and_several_labels() {
    let table =
        "code:ID{label:Mill},:LABEL,:LABEL,\"v:vector{dimensions:2}\",from,to\nm,Old,Wet,1;0.5,here,there\n";
    let desk = imported(&[("n.csv", table)]);
    assert_eq!(desk.column("NODES | RETURN labels", "labels"), json!([["Old", "Wet", "Mill"]]));
    assert_eq!(properties(&desk, "m"), json!({"code": "m", "v": [1.0, 0.5], "from": "here", "to": "there"}));
}

#[test]
fn an_id_of_several_columns_is_named_by_as_many_or_run_together() {
    let desk = imported(&[
        ("n.csv", "row:ID,seat:ID\n1,23\n12,3\n4,5\n"),
        ("new.csv", ":START_ID,:START_ID,:TYPE,:END_ID,:END_ID\n1,23,faces,12,3\n"),
        ("old.csv", ":START_ID,:TYPE,:END_ID\n45,is,45\n"),
    ]);
    assert_eq!(edges(&desk), ["1:23 faces 12:3", "4:5 is 4:5"]);
    desk.write("g/old.csv", ":START_ID,:TYPE,:END_ID\n123,is,45\n");
    desk.fails("IMPORT FROM '%/g'", &["\"123\", which fits several nodes"]);
}

#[test]
fn a_file_with_only_a_header_gives_it_to_the_files_after_it() {
    let desk = Desk::with(&[
        ("g/mills.csv", "m1,Key\n"),
        ("g/mills_2.csv", "m2,Weir\n"),
        ("g/mills_header.csv", ":ID,name\n"),
        ("g/feeds-header.csv", ":START_ID,:END_ID,:TYPE\n"),
        ("g/feeds-part1.csv", "m1,m2,feeds\n"),
        ("g/towns.csv", "id,name\nt,Ulm\n"),
    ]);
    assert_eq!(desk.run("IMPORT FROM '%/g'").warnings(), [""; 0]);
    assert_eq!(desk.column("NODES", "name"), json!(["Key", "Weir", "Ulm"]));
    assert_eq!(edges(&desk), ["Key feeds Weir"]);
    assert_mentions(&desk.run("IMPORT FROM '%/g/mills_header.csv'").warnings()[0], &["holds no rows"]);
}

#[test]
fn links_give_positions_only_where_no_id_is_a_number() {
    let linked = |nodes: Value, source: Value, target: Value| {
        let graph = json!({"links": [{"source": source, "target": target, "source_id": 8, "target_id": 9}], "nodes": nodes});
        edges(&imported(&[("g.json", &graph.to_string())]))
    };
    assert_eq!(linked(json!([{"name": "1"}, {"name": "0"}]), json!(0), json!(1)), ["1 edge 0"]);
    assert_eq!(linked(json!([{"id": "a"}, {"id": "b"}]), json!(1), json!(0)), ["b edge a"]);
    assert_eq!(linked(json!([{"id": 1}, {"id": 0}]), json!(0), json!(1)), ["0 edge 1"]);
    assert_eq!(linked(json!([{"id": "a"}]), json!({"id": "a", "x": 1}), json!("a")), ["a edge a"]);
    assert_eq!(linked(json!(["a", "b"]), json!("a"), json!("b")), ["a edge b"]);
    assert_eq!(linked(json!([{"id": [0, 1]}]), json!([0, 1]), json!([0, 1])), ["[0, 1] edge [0, 1]"]);
}

#[test]
fn records_with_ids_are_nodes_although_each_holds_a_list() {
    let orders = "{\"items\": [{\"id\": \"rye\"}], \"id\": \"a\"}\n{\"items\": [], \"id\": \"b\"}\n";
    assert_eq!(imported(&[("o.json", orders)]).column("NODES", "id"), json!(["a", "b"]));
}

#[test]
fn a_row_that_holds_known_names_is_no_header_inside_a_table() {
    let nodes = imported(&[("n.csv", "id,a,b\nx,1,2\nindex,kind,name\n")]);
    assert_eq!(nodes.column("NODES", "id"), json!(["x", "index"]));
    let triples = imported(&[("t.csv", "in,opposes,out\nsource,opposes,target\n")]);
    assert_eq!(edges(&triples), ["in opposes out", "source opposes target"]);
}

#[test]
fn the_folders_of_a_partitioned_table_are_its_columns() {
    let desk = Desk::with(&[
        ("g/_SUCCESS", ""),
        ("g/type=old%20mill/year=1801/zip=0123/part-0.csv", "id\na\n"),
        ("g/type=inn/year=__HIVE_DEFAULT_PARTITION__/zip=4567/part-0.jsonl", "{\"id\": \"b\"}"),
        ("g/type=inn/year=1900/zip=4567/part-1.csv", ""),
    ]);
    assert_eq!(desk.run("IMPORT FROM '%/g'").warnings(), [""; 0]);
    assert_eq!(
        desk.rows("NODES | ORDER BY id | RETURN type, properties"),
        json!([
            {"type": "old mill", "properties": {"year": 1801, "zip": "0123"}},
            {"type": "inn", "properties": {"zip": "4567"}},
        ])
    );
    desk.write("g/_delta_log/0.json", "{}");
    desk.fails("IMPORT FROM '%/g'", &["Delta table", "plain Parquet"]);
}

#[test]
fn a_bad_row_is_counted_once_although_its_file_is_read_twice() {
    let desk = Desk::with(&[
        ("g/g.jsonl", "{\"id\": \"a\"}\n{\"odd\": 1}\n{\"from\": \"a\", \"to\": \"a\"}\n"),
        ("g/e.csv", "from,to\na,a,a\na,a\n"),
    ]);
    let output = desk.run("IMPORT FROM '%/g' WITH bad_rows = 'skip'");
    assert_eq!(output.warnings().len(), 2);
    assert_eq!(json!(output)["rows"][0]["skipped"], 2);
}

#[test]
fn a_last_row_that_looks_like_a_total_is_loaded_with_a_warning() {
    let desk = Desk::with(&[("n.csv", "id,sacks\nweir,9\nTotal,9\n\n")]);
    assert_mentions(&desk.run("IMPORT FROM '%/n.csv'").warnings()[0], &["n.csv", "looks like a total"]);
    assert_eq!(desk.column("NODES", "id"), json!(["weir", "Total"]));
}
