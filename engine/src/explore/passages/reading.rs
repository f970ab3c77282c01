//! Reads a chunk into a [`Passage`], and scores its sentences.

use std::sync::Arc;

use clewdb_storage::{Direction, Node, NodeRef, Value, analyzer};
use foldhash::HashMap;

use super::document_nodes;
use super::matches::{Matches, idf};
use crate::Result;
use crate::base::schema;
use crate::documents::places;
use crate::documents::status::Outdated;
use crate::rank::passage::{Carried, Document, Match, Passage};
use crate::rank::sentence::{MeaningFeatures, WordFeatures};
use crate::rank::terms::{Found, Matcher};
use crate::rank::{Weights, priors};
use crate::scope::Scope;
use crate::text::date::spell_dates;
use crate::text::structure::{self, Kind, Sentence};

/// A longer value is a text of its own, and no fact about its document.
const MAX_VALUE_LENGTH: usize = 200;
/// How many chunks back the header of a table is sought.
const MAX_TABLE_LENGTH: usize = 256;

pub(super) struct Reader<'a> {
    pub scope: Scope<'a>,
    pub weights: &'a Weights,
    pub matches: Matches<'a>,
    pub matcher: Matcher,
    documents: HashMap<usize, Arc<Document>>,
    /// By document and position, the header of the table that a chunk goes on with.
    headers: HashMap<(usize, usize), Option<String>>,
}

impl<'a> Reader<'a> {
    pub fn new(scope: Scope<'a>, weights: &'a Weights, matches: Matches<'a>) -> Self {
        let matcher = Matcher::new(&matches.terms);
        Self { scope, weights, matches, matcher, documents: HashMap::default(), headers: HashMap::default() }
    }

    /// The scores of its sentences compare with those of other passages, but are no probabilities yet.
    pub fn read(&mut self, number: NodeRef) -> Result<Passage> {
        self.scope.job.check()?;
        let node = self.scope.view.node(number)?;
        let (document_id, position) = schema::place_of(self.scope.view.head(number)?.id);
        let document = self.document(document_id, &node)?;
        let terms = self.matches.terms.clone();
        let place = places::of(self.scope.view, &node.id)?;
        let sentences = if place.is_source {
            structure::source_code(&node.text)
        } else {
            structure::parse(&node.text, place.is_fenced)
        };
        let of_title = |title: &String| {
            if *title == node.name && !place.is_source {
                Found::default()
            } else {
                self.matcher.find(&terms, title)
            }
        };
        let sections = place.path.iter().map(of_title).collect();
        let found = sentences
            .iter()
            .map(|sentence| self.matcher.find(&terms, &node.text[sentence.bytes.clone()]))
            .collect();
        let nearby = self.matches.around(document.number, position, 3);
        let at = |position: Option<usize>| {
            nearby
                .iter()
                .find(|row| Some(row.position) == position)
                .map_or_else(Match::default, |row| row.own)
        };
        let mut passage = Passage {
            own: self.matches.of(number),
            before: at(position.checked_sub(1)),
            after: at(position.checked_add(1)),
            nearby: nearby.iter().map(|row| row.own.terms).collect(),
            repeated: vec![false; sentences.len()],
            closeness: vec![None; sentences.len()],
            text: node.text,
            terms,
            sentences,
            found,
            position,
            document,
            place,
            sections,
            carried_heading: None,
            carried_header: None,
            reranked: 0.0,
            rival: 0.0,
            features: Vec::new(),
            scores: Vec::new(),
        };
        self.carry_over(&mut passage, document_id)?;
        passage.features = WordFeatures::of(&passage);
        passage.scores = passage.features.iter().map(|features| self.score(&passage, features)).collect();
        priors::add_to_scores(&mut passage);
        Ok(passage)
    }

    fn score(&self, passage: &Passage, features: &WordFeatures) -> f32 {
        let words = self.weights.words.score(features);
        if self.matches.has_vectors {
            words + self.weights.meaning.score(&MeaningFeatures::new(passage, features, words))
        } else {
            words
        }
    }

    /// Finds the heading that the passage begins under in the chunk before, and the header of a table that it goes on with.
    fn carry_over(&mut self, passage: &mut Passage, document: &str) -> Result<()> {
        let Some(first) = passage.sentences.first().filter(|first| !first.is_title()) else { return Ok(()) };
        if first.kind == Kind::Row {
            let header = self.header_before(document, passage.document.number, passage.position)?;
            passage.carried_header = header.map(|header| self.carried(header));
        }
        // Only a label with a term counts, so a chunk with none beside those of the title is not worth reading.
        let may_have_label =
            !passage.place.is_source && !(passage.before.terms - passage.document.title.terms).is_empty();
        let mut heading = None;
        if passage.position > 0 && !passage.place.opens_section && may_have_label {
            let text = self.chunk_text(document, passage.position - 1)?;
            let last = structure::parse(&text, false).into_iter().rfind(Sentence::is_title);
            heading = last.map(|last| text[last.bytes].to_owned());
        }
        let section = if passage.place.is_source { None } else { passage.place.path.last().cloned() };
        passage.carried_heading = heading.or(section).map(|heading| self.carried(heading));
        Ok(())
    }

    fn carried(&mut self, text: String) -> Carried {
        Carried { terms: self.matcher.find(&self.matches.terms, &text).terms, text }
    }

    /// The first row of the table that the chunks before `position` end with, if they end with one.
    fn header_before(&mut self, document: &str, number: usize, position: usize) -> Result<Option<String>> {
        let mut header = None;
        let mut start = position;
        while start > 0 && position - start < MAX_TABLE_LENGTH {
            if let Some(known) = self.headers.get(&(number, start)) {
                header = known.clone().or(header);
                break;
            }
            let text = self.chunk_text(document, start - 1)?;
            let rows = Vec::from_iter(text.lines().rev().take_while(|line| line.starts_with('|')));
            header = rows.last().map(|&row| row.to_owned()).or(header);
            if rows.len() < text.lines().count().max(1) {
                break;
            }
            start -= 1;
        }
        if position - start == MAX_TABLE_LENGTH {
            return Ok(None);
        }
        self.headers.extend((start + 1..=position).map(|position| ((number, position), header.clone())));
        Ok(header)
    }

    /// Empty if a user has deleted the chunk.
    fn chunk_text(&self, document: &str, position: usize) -> Result<String> {
        let view = self.scope.view;
        let Some(chunk) = view.find(&schema::chunk_id(document, position))? else { return Ok(String::new()) };
        Ok(view.node(chunk)?.text)
    }

    /// What the document of `chunk` has of the question. Its chunks all bear its title and properties.
    fn document(&mut self, id: &'a str, chunk: &Node) -> Result<Arc<Document>> {
        let number = self.matches.document_number(id);
        if let Some(known) = self.documents.get(&number) {
            return Ok(known.clone());
        }
        let terms = self.matches.terms.clone();
        let matched = &self.matches.documents[number];
        let rows = &self.matches.rows[matched.rows.clone()];
        let mut document = Document { number, bm25: matched.bm25, ..Document::default() };
        let mut holders = vec![0.0; terms.weights.len()];
        for row in rows {
            for term in row.own.terms.iter() {
                holders[term] += 1.0;
            }
            document.terms |= row.own.terms;
            document.best_bm25 = document.best_bm25.max(row.own.bm25);
            document.best_nearness = document.best_nearness.max(row.own.nearness);
        }
        let length = rows.last().map_or(1.0, |last| last.position as f32 + 1.0);
        let local =
            |(weight, holders): (&f32, f32)| weight * idf(length, holders.max(1.0)) / idf(length, 1.0);
        document.local_weights = terms.weights.iter().zip(holders).map(local).collect();
        document.title = self.matcher.find(&terms, &chunk.name);
        self.add_dates(&mut document, &chunk.name);
        for (_, value) in chunk.properties.iter().filter(|(name, _)| !schema::PLACE.contains(&name.as_str()))
        {
            for value in value.as_list().unwrap_or(std::slice::from_ref(value)) {
                self.add_value(&mut document, value);
            }
        }
        document.backlinks = document_nodes::links(self.scope.view, id, Direction::In)?.len();
        document.outdated = Outdated::of(self.scope.view, id, &chunk.name, &chunk.properties)?;
        if let Some(outdated) = &document.outdated {
            let asks_status = !self.matcher.find(&terms, outdated.word()).terms.is_empty();
            // A successor often has the same title but for its number or year.
            let number = self
                .matcher
                .find(&terms, &format!("{id} {}", chunk.name).replace(|c: char| !c.is_numeric(), " "));
            document.is_demoted = !asks_status && number.terms.is_empty();
        }
        Ok(self.documents.entry(number).or_insert(document.into()).clone())
    }

    fn add_value(&mut self, document: &mut Document, value: &Value) {
        let text = match value {
            Value::String(text) if text.len() <= MAX_VALUE_LENGTH => text.clone(),
            Value::Int(number) => number.to_string(),
            _ => return,
        };
        if !self.add_dates(document, &text) {
            self.add_words(document, &text);
        }
    }

    /// Whether `text` had a date.
    fn add_dates(&mut self, document: &mut Document, text: &str) -> bool {
        let spellings = spell_dates(text);
        for spelling in spellings.iter() {
            self.add_words(document, spelling);
        }
        !spellings.is_empty()
    }

    fn add_words(&mut self, document: &mut Document, value: &str) {
        let found = self.matcher.find(&self.matches.terms, value);
        document.properties |= found.terms;
        let is_named = !found.terms.is_empty()
            && analyzer::query_terms(value).len() == (found.terms - self.matches.terms.compounds).len();
        if is_named {
            document.named_values |= found.terms;
        }
    }
}
