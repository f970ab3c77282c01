//! The trace of a model's agents, for people: each call and what came of it. The conversations are left to JSON.

use std::io::{self, Write};

use clewdb::Value;
use console::{style, truncate_str};

use super::printable;

/// How many of the nodes that a call listed are named.
const NAMED: usize = 5;
const MAX_LINE_LENGTH: usize = 200;

fn list<'a>(map: &'a Value, name: &str) -> &'a [Value] {
    map[name].as_list().unwrap_or_default()
}

fn one_line(text: &str) -> String {
    let text = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    truncate_str(&text, MAX_LINE_LENGTH, "…").into_owned()
}

/// The agents of a trace, if a model drove them.
pub fn of(trace: &Value) -> Option<&[Value]> {
    trace.as_list().filter(|agents| agents.iter().any(|agent| !agent["trajectory"].is_null()))
}

pub fn write(out: &mut impl Write, agent: &Value) -> io::Result<()> {
    writeln!(out, "{}", style(format!("agent {}", agent["agent"])).bold())?;
    for (number, step) in (1..).zip(list(agent, "steps")) {
        let mut label = format!("{number:>3}.");
        let mut line = |text: String| writeln!(out, "{:4} {text}", std::mem::take(&mut label));
        if let Some(thought) = step["thought"].as_str().filter(|thought| !thought.is_empty()) {
            line(style(one_line(thought)).italic().to_string())?;
        }
        for call in list(step, "calls") {
            line(one_line(&format!("{} {}", call["tool"], call["arguments"])))?;
            line(format!("  {}", style(one_line(&outcome(call))).dim()))?;
        }
    }
    let end = match &agent["error"] {
        Value::Null => agent["end"].to_string().replace('_', " "),
        error => error.to_string(),
    };
    writeln!(out, "     {}", one_line(&format!("selected {} ({end})", agent["selected"])))
}

fn outcome(call: &Value) -> String {
    let Some(result) = call["result"].as_str() else {
        return format!("error: {}", call["error"]);
    };
    let nodes = list(call, "nodes");
    let named =
        nodes.iter().take(NAMED).map(Value::to_string).chain((nodes.len() > NAMED).then(|| "…".to_owned()));
    format!("{result} {}", named.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_trace_shows_each_call_with_its_outcome_and_no_control_sequence() {
        let calls = json!([
            {"tool": "search", "arguments": {"query": "eel"}, "result": "2 nodes:", "nodes": ["a", "b"]},
            {"tool": "read", "arguments": {}, "error": "read needs nodes"},
        ]);
        let steps = json!([{"thought": "Look\n\u{1b}[2Jfirst.", "calls": calls}]);
        let trace =
            json!([{"agent": 1, "steps": steps, "selected": ["a"], "end": "step_limit", "trajectory": {}}]);
        let trace = serde_json::from_value(trace).unwrap();
        let mut out = Vec::new();
        console::set_colors_enabled(false);
        write(&mut out, &of(&trace).unwrap()[0]).unwrap();
        let expected = r#"agent 1
  1. Look first.
     search {query: "eel"}
       2 nodes: a, b
     read {}
       error: read needs nodes
     selected ["a"] (step limit)
"#;
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
