//! The text of a PowerPoint file: each slide as a page, with its speaker's notes.

use super::{Package, Step, attribute, number};
use crate::Result;
use crate::base::schema::PAGE_END;
use crate::formats::Place;
use crate::formats::documents::Converted;
use crate::formats::documents::prose::Prose;

const PRESENTATION: &str = "ppt/presentation.xml";

pub(in crate::formats::documents) fn read(bytes: &[u8], limit: usize, place: Place<'_>) -> Result<Converted> {
    let mut package = Package::open(bytes, limit, "PPTX", place)?;
    let parts = package.related(PRESENTATION)?;
    let mut slides = Vec::new();
    let is_presentation = package.walk(PRESENTATION, &mut |step| {
        if let Step::Open("sldId", element) = step {
            // Its `id` is a number, and its `r:id` names the part.
            slides.extend(element.attributes().flatten().find_map(|id| parts.get(&*id.value)));
        }
    })?;
    if !is_presentation {
        return Err(package.damaged());
    }
    let mut first_heading = None;
    let mut text = String::new();
    for name in slides {
        let mut slide = Slide::default();
        let notes = package.related(name)?.into_values().find(|part| part.contains("notesSlide"));
        for part in std::iter::once(name).chain(&notes) {
            package.walk(part, &mut |step| slide.take(step))?;
        }
        let Converted { title: heading, text: words, .. } = slide.prose.into_converted();
        first_heading = first_heading.or(heading);
        text += &words;
        text.extend(['\n', PAGE_END]);
    }
    package.converted(first_heading, text)
}

#[derive(Default)]
struct Slide {
    prose: Prose,
    /// What the open shape stands for in the layout, such as "title".
    role: String,
    in_text: bool,
    is_raised: bool,
    /// How many elements are open whose content stands elsewhere too.
    muted: usize,
}

impl Slide {
    fn take(&mut self, step: Step<'_>) {
        let is_title = ["title", "ctrTitle"].contains(&self.role.as_str());
        let is_margin = ["sldNum", "dt", "ftr", "hdr"].contains(&self.role.as_str());
        match step {
            Step::Open("Fallback", _) => self.muted += 1,
            Step::Close("Fallback") => self.muted -= 1,
            _ if self.muted > 0 => {}
            Step::Open("ph", element) => self.role = attribute(element, "type"),
            Step::Open("txBody", _) if is_title => self.prose.heading(1),
            Step::Close("sp" | "pic" | "graphicFrame") => {
                self.role.clear();
                self.prose.end_block();
            }
            Step::Open("r", _) => self.is_raised = false,
            Step::Open("rPr", element) => self.is_raised = number::<i32>(element, "baseline") > Some(0),
            Step::Open("t", _) => self.in_text = !is_margin,
            Step::Close("t") => self.in_text = false,
            Step::Text(text) if self.in_text && self.is_raised => self.prose.raised(text),
            Step::Text(text) if self.in_text => self.prose.words(text),
            Step::Open("br", _) => self.prose.words(" "),
            Step::Close("p") if is_title => self.prose.words(" "),
            Step::Close("p") => self.prose.paragraph(),
            Step::Open("tc", element) => {
                self.prose.open_cell();
                if !attribute(element, "vMerge").is_empty() {
                    self.prose.repeat_cell_above();
                }
            }
            Step::Close("tc") => self.prose.close_cell(),
            Step::Close("tr") => self.prose.end_row(),
            Step::Close("tbl") => self.prose.end_table(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::zipped;
    use super::*;

    #[test]
    fn slides_are_pages_in_the_order_of_the_talk_with_their_notes() {
        let shape = |role: &str, text: &str| {
            format!(
                r#"<p:sp><p:ph type="{role}"/><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"#
            )
        };
        let file = zipped(&[
            (PRESENTATION, r#"<p><p:sldId id="256" r:id="b"/><p:sldId r:id="a" id="257"/></p>"#),
            (
                "ppt/_rels/presentation.xml.rels",
                r#"<r><Relationship Id="a" Target="slides/1.xml"/><Relationship Id="b" Target="/ppt/slides/2.xml"/></r>"#,
            ),
            ("ppt/slides/1.xml", &shape("body", "It grinds rye.")),
            ("ppt/slides/2.xml", &(shape("ctrTitle", "Tide Mill") + &shape("sldNum", "1"))),
            ("ppt/slides/_rels/2.xml.rels", r#"<Relationship Id="n" Target="../notesSlides/1.xml"/>"#),
            ("ppt/notesSlides/1.xml", &shape("body", "Smile.")),
        ]);
        let Converted { title, text, .. } = read(&file, 1 << 20, Place::file("a.pptx".as_ref())).unwrap();
        assert_eq!(title.unwrap(), "Tide Mill");
        assert_eq!(text, "# Tide Mill\n\nSmile.\n\x0cIt grinds rye.\n\x0c");
    }
}
