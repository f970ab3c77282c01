//! The sections of a document: what stands under each heading or, in source code, each definition.

use std::ops::Range;

use pulldown_cmark::{Event, Parser};

use super::sentence::is_heading;

/// A longer heading is cut to this many bytes where it names its section.
const MAX_TITLE_LENGTH: usize = 200;

/// What a reader knows of a text beside the text itself. Lines count from 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layout {
    /// Where the text starts in its file, if it has the file's lines.
    pub first_line: Option<usize>,
    /// The anchors of headings, by their ascending lines.
    pub anchors: Vec<(usize, String)>,
    /// For code and configuration, in which `#` opens no heading. They are in order, each before those inside it.
    pub definitions: Option<Vec<Definition>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Definition {
    pub name: String,
    /// With the comments and attributes above it.
    pub lines: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Section {
    pub title: String,
    pub anchor: Option<String>,
    /// From its heading to the end of its last subsection.
    pub bytes: Range<usize>,
    pub line: usize,
    pub parent: Option<usize>,
}

/// The sections of one text, in order.
#[derive(Default)]
pub(crate) struct Outline {
    pub sections: Vec<Section>,
    /// The bytes inside code fences.
    fenced: Vec<Range<usize>>,
}

impl Outline {
    pub fn of(text: &str, layout: &Layout) -> Self {
        match &layout.definitions {
            Some(definitions) => Self::of_definitions(text, definitions),
            None if text.contains(['#', '`', '~']) => Self::of_headings(text, layout),
            None => Self::default(),
        }
    }

    fn of_headings(text: &str, layout: &Layout) -> Self {
        let mut outline = Self::default();
        // The level and place of each section that is open, and the marks and start of the code that is.
        let mut open = Vec::<(usize, usize)>::new();
        let mut fence: Option<(&str, usize)> = None;
        let mut end = 0;
        for (number, line) in text.split_inclusive('\n').enumerate() {
            // A page's first line follows its form feed.
            let start = end + line.len() - line.trim_start_matches('\x0c').len();
            end += line.len();
            let line = &text[start..end];
            match (fence, fence_marks(line)) {
                (None, Some(marks)) => fence = Some((marks, end)),
                (Some((opening, code)), Some(marks))
                    if marks.starts_with(opening) && line.trim() == marks =>
                {
                    outline.fenced.push(code..end);
                    fence = None;
                }
                (None, None) if is_heading(line) => {
                    let level = line.len() - line.trim_start_matches('#').len();
                    while let Some((_, place)) = open.pop_if(|(open_level, _)| *open_level >= level) {
                        outline.sections[place].bytes.end = start;
                    }
                    let (title, anchor) = heading(&line[level..], number, layout);
                    let parent = open.last().map(|&(_, place)| place);
                    open.push((level, outline.sections.len()));
                    outline.sections.push(Section {
                        title,
                        anchor,
                        bytes: start..text.len(),
                        line: number,
                        parent,
                    });
                }
                _ => {}
            }
        }
        outline.fenced.extend(fence.map(|(_, code)| code..text.len()));
        outline
    }

    fn of_definitions(text: &str, definitions: &[Definition]) -> Self {
        let starts = Vec::from_iter(std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)));
        let start_of = |line: usize| starts.get(line).copied().unwrap_or(text.len());
        let mut sections = Vec::<Section>::new();
        let mut open = Vec::<usize>::new();
        for Definition { name, lines } in definitions {
            let bytes = start_of(lines.start)..start_of(lines.end);
            while open.pop_if(|outer| sections[*outer].bytes.end <= bytes.start).is_some() {}
            let parent = open.last().copied();
            open.push(sections.len());
            sections.push(Section { title: name.clone(), anchor: None, bytes, line: lines.start, parent });
        }
        Self { sections, fenced: Vec::new() }
    }

    /// The innermost section that holds a byte.
    pub fn section_at(&self, byte: usize) -> Option<usize> {
        let latest = self.sections.partition_point(|section| section.bytes.start <= byte).checked_sub(1);
        self.lineage(latest).find(|&place| byte < self.sections[place].bytes.end)
    }

    /// A section, and then those that it is part of.
    pub fn lineage(&self, section: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(section, |&place| self.sections[place].parent)
    }

    /// The titles from the outermost section down to this one.
    pub fn path(&self, section: Option<usize>) -> Vec<String> {
        let mut path = Vec::from_iter(self.lineage(section).map(|place| self.sections[place].title.clone()));
        path.reverse();
        path
    }

    pub fn is_fenced(&self, byte: usize) -> bool {
        let next = self.fenced.partition_point(|code| code.end <= byte);
        self.fenced.get(next).is_some_and(|code| code.start <= byte)
    }

    /// The text at `bytes`, with an empty line in the place of each piece of fenced code.
    pub fn prose(&self, text: &str, bytes: Range<usize>) -> String {
        let later = &self.fenced[self.fenced.partition_point(|code| code.end <= bytes.start)..];
        let mut prose = String::new();
        let mut start = bytes.start;
        for code in later.iter().take_while(|code| code.start < bytes.end) {
            let before = &text[start..code.start.max(start)];
            // Its last line is the fence that opens the code.
            prose += before.trim_end().rsplit_once('\n').map_or("", |(before, _)| before);
            prose += "\n\n";
            start = code.end.min(bytes.end);
        }
        prose + &text[start..bytes.end]
    }
}

/// A path of titles as people read it.
pub(crate) fn spell_path(path: &[String]) -> String {
    path.join(" > ")
}

/// The backticks or tildes that open or close code on this line.
fn fence_marks(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
    let (marks, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !rest.contains(mark)).then_some(marks)
}

/// The title and anchor of the heading that is `written` after the marks on a line.
fn heading(written: &str, line: usize, layout: &Layout) -> (String, Option<String>) {
    let written = written.trim();
    if layout.first_line.is_none() {
        let given = layout.anchors.binary_search_by_key(&line, |(line, _)| *line);
        return (shortened(written), given.ok().map(|at| layout.anchors[at].1.clone()));
    }
    let named = written.strip_suffix('}').and_then(|rest| rest.rsplit_once("{#"));
    let title = shortened(&without_markup(named.map_or(written, |(title, _)| title)));
    let anchor = named.map_or_else(|| slug(&title), |(_, anchor)| anchor.to_owned());
    (title, Some(anchor))
}

fn shortened(title: &str) -> String {
    title[..title.floor_char_boundary(MAX_TITLE_LENGTH)].trim().to_owned()
}

fn without_markup(heading: &str) -> String {
    let mut words = String::new();
    for event in Parser::new(&format!("# {heading}")) {
        if let Event::Text(text) | Event::Code(text) = event {
            words += &text;
        }
    }
    words
}

/// The anchor that GitHub and most site generators give a heading.
fn slug(title: &str) -> String {
    title.to_lowercase().replace(' ', "-").replace(|c: char| !(c.is_alphanumeric() || "-_".contains(c)), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_nest_by_their_levels_and_code_has_none() {
        let text = "# Port\n## *Late* fees\n~~~\n# no\n~~~\nSix.\n### Dogs {#pets}\nTwo.\n## Hours\nAll day.";
        let outline = Outline::of(text, &Layout { first_line: Some(0), ..Layout::default() });
        let path = |word: &str| spell_path(&outline.path(outline.section_at(text.find(word).unwrap())));
        assert_eq!(
            ["Six", "Two", "All"].map(path),
            ["Port > Late fees", "Port > Late fees > Dogs", "Port > Hours"]
        );
        let fees = &outline.sections[1];
        assert!(
            text[fees.bytes.clone()].ends_with("Two.\n") && outline.is_fenced(text.find("# no").unwrap())
        );
        assert_eq!([1, 2].map(|at| outline.sections[at].anchor.clone().unwrap()), ["late-fees", "pets"]);
        assert_eq!(
            outline.prose(text, fees.bytes.start..text.find("###").unwrap()),
            "## *Late* fees\n\nSix.\n"
        );
    }

    #[test]
    fn what_follows_a_method_belongs_to_its_class_again() {
        let text = "class Boat:\n  def sail():\n    pass\n  crew = 2\nrun()";
        let definition = |name: &str, lines| Definition { name: name.to_owned(), lines };
        let definitions = Some(vec![definition("Boat", 0..4), definition("sail", 1..3)]);
        let outline = Outline::of(text, &Layout { definitions, ..Layout::default() });
        let path = |word: &str| spell_path(&outline.path(outline.section_at(text.find(word).unwrap())));
        assert_eq!(["pass", "crew", "run"].map(path), ["Boat > sail", "Boat", ""]);
    }
}
