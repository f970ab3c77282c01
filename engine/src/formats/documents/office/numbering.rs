//! The numbers that Word puts before clauses and items. The file holds only the rules for them.

use foldhash::HashMap;

use super::{Package, Step, attribute, number};
use crate::Result;
use crate::formats::documents::counter::Style;

const LEVELS: usize = 9;
/// The most bytes in the pattern of a number.
const MAX_PATTERN_LENGTH: usize = 64;

#[derive(Default)]
pub(super) struct Numbering {
    /// By id. Lists of one definition count on from each other.
    definitions: HashMap<String, [Level; LEVELS]>,
    lists: HashMap<String, List>,
}

#[derive(Default)]
struct Level {
    start: i32,
    style: Style,
    /// Such as "%1.%2". It has no "%" for a bullet.
    pattern: String,
    /// The number of its latest item.
    count: Option<i32>,
}

#[derive(Default)]
struct List {
    definition: String,
    /// By level, the number at which its first item starts again.
    restarts: [Option<i32>; LEVELS],
}

impl Numbering {
    pub fn read(package: &mut Package<'_>) -> Result<Self> {
        let mut numbering = Self::default();
        let mut definition = String::new();
        let mut list = None;
        let mut depth = 0;
        package.walk("word/numbering.xml", &mut |step| {
            let Step::Open(name, element) = step else { return };
            match (name, &list) {
                ("abstractNum", _) => (definition, list) = (attribute(element, "abstractNumId"), None),
                ("num", _) => list = Some(attribute(element, "numId")),
                ("lvl" | "lvlOverride", _) => depth = number(element, "ilvl").unwrap_or(0).min(LEVELS - 1),
                ("abstractNumId", Some(list)) => {
                    numbering.lists.entry(list.clone()).or_default().definition = attribute(element, "val");
                }
                ("startOverride", Some(list)) => {
                    numbering.lists.entry(list.clone()).or_default().restarts[depth] = number(element, "val");
                }
                ("start" | "numFmt" | "lvlText", None) => {
                    let levels = numbering.definitions.entry(definition.clone()).or_default();
                    levels[depth].set(name, attribute(element, "val"));
                }
                _ => {}
            }
        })?;
        Ok(numbering)
    }

    /// Counts an item, and gives its number. None for a bullet.
    pub fn next(&mut self, list: &str, depth: usize) -> Option<String> {
        let list = self.lists.get_mut(list)?;
        let levels = self.definitions.get_mut(&list.definition)?;
        let level = levels.get_mut(depth)?;
        let following = level.count.map(|count| count.saturating_add(1));
        level.count = list.restarts[depth].take().or(following).or(Some(level.start));
        for deeper in levels[depth + 1..].iter_mut() {
            deeper.count = None;
        }
        let mut label = Some(levels[depth].pattern.clone()).filter(|pattern| pattern.contains('%'))?;
        for (level, place) in levels.iter().zip(1..) {
            label =
                label.replace(&format!("%{place}"), &level.style.print(level.count.unwrap_or(level.start)));
        }
        Some(label)
    }
}

impl Level {
    fn set(&mut self, name: &str, value: String) {
        match (name, value.as_str()) {
            ("start", _) => self.start = value.parse().unwrap_or(1),
            ("lvlText", _) if value.len() <= MAX_PATTERN_LENGTH => self.pattern = value,
            ("numFmt", "lowerLetter") => self.style = Style::LowerLetter,
            ("numFmt", "upperLetter") => self.style = Style::UpperLetter,
            ("numFmt", "lowerRoman") => self.style = Style::LowerRoman,
            ("numFmt", "upperRoman") => self.style = Style::UpperRoman,
            _ => {}
        }
    }
}
