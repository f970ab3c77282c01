//! Finds what was asked for in what a model wrote.

use serde_json::Value as Json;

/// Parts a text into its inline thinking and the rest. A template may have opened the tag, and a cut-off reply
/// never closes it.
pub(crate) fn split_thinking(text: &str) -> (&str, &str) {
    let text = text.trim();
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")] {
        let opened = text.strip_prefix(open);
        match (opened.unwrap_or(text).split_once(close), opened) {
            // A reply that starts as JSON only quotes the tag.
            (Some((thinking, rest)), _) if !text.starts_with('{') => return (thinking.trim(), rest.trim()),
            (None, Some(thinking)) => return (thinking.trim(), ""),
            _ => {}
        }
    }
    ("", text)
}

/// The outermost whole JSON objects in a text, whatever fences, tags or prose stand round them. Of a cut-off
/// object, these are the whole ones inside it.
pub(crate) fn objects(text: &str) -> Vec<Json> {
    // Each failure may have read the rest of the text, so their number is bounded.
    let mut found = Vec::new();
    let mut rest = text;
    let mut failures = 0;
    while let Some(start) = rest.find('{').filter(|_| failures < 200) {
        let mut stream = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Json>();
        if let Some(Ok(object)) = stream.next() {
            found.push(object);
            rest = &rest[start + stream.byte_offset()..];
        } else {
            (rest, failures) = (&rest[start + 1..], failures + 1);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn thinking_is_split_off_whichever_of_its_tags_is_missing() {
        assert_eq!(split_thinking("<think> hm </think>\nParis"), ("hm", "Paris"));
        assert_eq!(split_thinking("hm</think>Paris"), ("hm", "Paris"));
        assert_eq!(split_thinking("<think>hm, and"), ("hm, and", ""));
        assert_eq!(split_thinking(r#"{"tag": "</think>"}"#), ("", r#"{"tag": "</think>"}"#));
    }

    #[test]
    fn objects_are_found_in_fences_and_inside_a_cut_off_one() {
        assert_eq!(objects("So {x}:\n```json\n{\"a\": {\"b\": \"}\"}}\n```"), [json!({"a": {"b": "}"}})]);
        assert_eq!(objects(r#"{"all": [{"a": 1}, {"a": 2}, {"a"#), [json!({"a": 1}), json!({"a": 2})]);
    }
}
