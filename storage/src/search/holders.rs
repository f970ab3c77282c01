//! Which documents of a segment hold a query's term, in any of its forms.

use tantivy::postings::TermInfo;

use super::bm25::Saturation;
use crate::Result;
use crate::text::analyzer::{Form, Term};
use crate::text::corpus::Part;

/// What a term counts for as part of a longer word, and how many bytes longer that must be.
const PART_SHARE: f32 = 0.5;
const SHORTEST_REST: usize = 3;

/// The longest list of the term's forms is left as it is stored, so that a search can skip through it.
#[derive(Default)]
pub(super) struct Holders {
    pub list: Option<TermInfo>,
    /// The live documents that score higher by another form, ascending, and by how much of the term's weight.
    pub gains: Vec<(u32, f32)>,
    /// How many live documents hold any form.
    pub count: u64,
}

impl Holders {
    pub fn find(part: &Part, term: &Term, saturation: Saturation<'_>) -> Result<Self> {
        let (segment, mut holders) = (&part.segment, Self::default());
        let mut others = Vec::new();
        let mut add_other = |list: &TermInfo, share: f32| -> Result<()> {
            segment.postings.list(list)?.blocks(|docs, frequencies| {
                for (&doc, &frequency) in docs.iter().zip(frequencies) {
                    others.push((doc, share * saturation.of(frequency, segment.shape(doc))));
                }
            });
            Ok(())
        };
        for indexed in term.equals() {
            let Some(mut list) = segment.postings.find(indexed)? else { continue };
            match &mut holders.list {
                None => holders.list = Some(list),
                Some(longest) => {
                    if list.doc_freq > longest.doc_freq {
                        std::mem::swap(longest, &mut list);
                    }
                    add_other(&list, 1.0)?;
                }
            }
        }
        let mut with_all = Vec::new();
        for form in &term.forms {
            match form {
                Form::One(_) => {}
                Form::All(terms) => with_all.extend(part.holding_all(terms, |_| true)?),
                Form::Prefix(prefix) => {
                    for list in segment.postings.starting_with(prefix, prefix.len() + SHORTEST_REST)? {
                        add_other(&list, PART_SHARE)?;
                    }
                }
            }
        }
        others.extend(with_all.into_iter().map(|doc| (doc, saturation.of(1, segment.shape(doc)))));
        if let Some(list) = &holders.list {
            holders.count = part.frequency(list)?;
        }
        if !others.is_empty() {
            holders.add_gains(part, others, saturation)?;
        }
        Ok(holders)
    }

    fn add_gains(
        &mut self,
        part: &Part,
        mut others: Vec<(u32, f32)>,
        saturation: Saturation<'_>,
    ) -> Result<()> {
        others.retain(|&(doc, _)| part.is_live(doc));
        others.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        others.dedup_by_key(|(doc, _)| *doc);
        self.count += others.len() as u64;
        if let Some(list) = &self.list {
            let docs: Vec<_> = others.iter().map(|&(doc, _)| doc).collect();
            part.segment.postings.list(list)?.among(&docs, |at, frequency| {
                others[at].1 -= saturation.of(frequency, part.segment.shape(docs[at]));
                self.count -= 1;
            });
        }
        others.retain(|&(_, gain)| gain > 0.0);
        self.gains = others;
        Ok(())
    }
}
