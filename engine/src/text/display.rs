//! How observations are spelled. Whatever the graph holds stands in a JSON string, so it cannot pass for a line of
//! ours, and a model can copy an id as it is.

use std::borrow::Cow;

use serde_json::Value as Json;

/// At most about `most` bytes of `text`.
pub(crate) fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)]).into()
    }
}

pub(crate) fn quoted(text: &str, most: usize) -> String {
    Json::from(clip(text, most)).to_string()
}

pub(crate) fn json(value: &crate::Value) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The name of a type or property: bare where a pipeline would take it so.
pub(crate) fn label(name: &str) -> Cow<'_, str> {
    let is_word =
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word { name.into() } else { quoted(name, 200).into() }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What to write in place of `wrong`: all the valid names if they are few, and else the nearest.
pub(crate) fn choices<'a>(wrong: &str, valid: impl Iterator<Item = &'a str>) -> String {
    const MAX_SHOWN: usize = 10;
    let wrong = clip(wrong, 100).to_lowercase();
    let mut valid = Vec::from_iter(valid);
    let is_all = valid.len() <= MAX_SHOWN;
    let meant = clewdb_query::nearest(&wrong, valid.iter().copied());
    if !is_all {
        let likeness = |name: &str| strsim::sorensen_dice(&wrong, &name.to_lowercase());
        valid.sort_by_cached_key(|name| std::cmp::Reverse((likeness(name) * 1000.0) as u32));
    }
    let listed = valid.iter().take(MAX_SHOWN).map(|name| label(name)).collect::<Vec<_>>().join(", ");
    let meant = meant.map(|name| format!("did you mean {}? ", label(name))).unwrap_or_default();
    match (valid.is_empty(), is_all) {
        (true, _) => "there are none to give".to_owned(),
        (_, true) => format!("{meant}Valid: {listed}"),
        (_, false) => format!("{meant}Nearest of {}: {listed}", valid.len()),
    }
}

/// As many whole lines as fit a number of bytes, and always the first.
pub(crate) struct Lines {
    text: String,
    room: usize,
    pub count: usize,
}

impl Lines {
    pub fn new(room: usize) -> Self {
        Self { text: String::new(), room, count: 0 }
    }

    /// Whether the line fitted.
    pub fn push(&mut self, line: &str) -> bool {
        let fits = self.count == 0 || self.text.len() + line.len() < self.room;
        if fits {
            self.text.extend(["\n", line]);
            self.count += 1;
        }
        fits
    }

    /// The lines, under `heading`.
    pub fn under(self, heading: impl Into<String>) -> String {
        heading.into() + &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_names_are_all_listed_and_of_many_the_nearest() {
        assert_eq!(
            choices("treat", ["causes", "treats"].into_iter()),
            "did you mean treats? Valid: causes, treats"
        );
        let many: Vec<_> = (0..30).map(|n| format!("kind{n}")).chain(["gene/protein".to_owned()]).collect();
        let help = choices("proteins", many.iter().map(String::as_str));
        assert!(help.starts_with("Nearest of 31: \"gene/protein\", kind0,"), "{help}");
    }
}
