//! The `read` tool.

use clewdb_storage::{Hop, NodeRef};

use super::{Observation, Toolbox};
use crate::base::schema;
use crate::documents;
use crate::documents::sections::Sections;
use crate::text::display::{clip, counted, json, quoted};
use crate::{Code, Result};

impl Toolbox<'_> {
    /// A wrong id among good ones costs only its own line.
    pub(super) fn read(&self, ids: &[String], section: &str) -> Result<Observation> {
        let mut lines = self.lines(0);
        let mut shown = Vec::new();
        for id in ids {
            let (node, entry) = match self.node(id) {
                Ok(node) => (Some(node), self.whole(node, section)?),
                Err(error) if error.code() == Code::UnknownNode && ids.len() > 1 => {
                    (None, format!("Error: {error}"))
                }
                Err(error) => return Err(error),
            };
            if !lines.push(&entry) {
                break;
            }
            shown.extend(node.map(|node| (node, Vec::new())));
        }
        let heading = match lines.count {
            count if count < ids.len() => {
                format!("The first {count} of {}; ask again for the rest:", ids.len())
            }
            _ => format!("{}:", counted(shown.len(), "node")),
        };
        Ok(Observation { text: lines.under(heading), shown })
    }

    fn whole(&self, node: NodeRef, section: &str) -> Result<String> {
        let mut entry = self.head(node)?;
        let record = self.scope.view.node(node)?;
        if self.is_pooled(node)? {
            return Ok(entry);
        }
        if !record.properties.is_empty() {
            entry +=
                &format!(" properties={}", clip(&json(&record.properties.clone().into()), self.size / 3));
        }
        let census = self.census(node, Hop::default())?;
        // Escapes make a text longer, and the heading needs room too.
        let mut room = self.size.saturating_sub(entry.len() + census.len()) * 7 / 8;
        let mut text = documents::text_of(self.scope.view, &record)?;
        if !section.is_empty() {
            let document = Sections::of(self.scope.view, schema::place_of(&record.id).0)?;
            text = Vec::from_iter(document.named(section)?.into_iter().map(|place| document.text(place)))
                .join("\n\n");
        } else if text.len() > room && text != record.text {
            let outline = Sections::of(self.scope.view, &record.id)?.outline;
            let titles = Vec::from_iter(outline.sections.iter().map(|section| section.title.as_str()));
            if !titles.is_empty() {
                let listed = format!(" sections={}", clip(&json(&titles.into()), room / 2));
                room = room.saturating_sub(listed.len());
                entry += &listed;
            }
        }
        if !text.is_empty() {
            entry += &format!(" text={}", quoted(&text, room));
        }
        if text.len() > room {
            entry += &format!(" (the first {room} of {} bytes)", text.len());
        }
        Ok(entry + &census)
    }
}
