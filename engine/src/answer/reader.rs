//! The answerer `reader`: a small model in the process marks the words of the evidence that answer the question.
//!
//! The first two picks are read together, since one mostly leads to the other, and each later pick alone. The
//! likeliest span wins, but one of a later pick must be much likelier.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use clewdb_storage::analyzer;
use xxhash_rust::xxh3::xxh3_128;

use super::evidence::{self, Evidence};
use super::quote::Selection;
use crate::Result;
use crate::base::schema;
use crate::explore::{Pick, Question};
use crate::models::local::{self, Network, Span};
use crate::models::{Download, Memo};
use crate::scope::Scope;
use crate::settings::unless_auto;

/// Of a longer text, only the quotation is read.
const MAX_TEXT_LENGTH: usize = 16 << 10;
/// What a span's logit loses if it only repeats the question, and gains for being among the question's own choices.
const ECHO: f32 = 5.0;
const OFFERED: f32 = 10.0;
/// A logit that a span seldom passes. A pick that could not win even with it is not read.
const SUREST: f32 = 22.0;
/// The words that open a question whose answer is yes or no.
const AUXILIARIES: [&str; 14] =
    ["is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "can", "could", "will", "should"];

/// What is read at once: some picks, each on a line that starts with its name.
#[derive(Default)]
struct Sheet {
    text: String,
    lines: Vec<Line>,
}

struct Line {
    pick: usize,
    /// The bytes of the name, and of what follows it.
    name: Range<usize>,
    body: Range<usize>,
}

/// The likeliest span so far.
struct Best<'a> {
    logit: f32,
    sheet: &'a Sheet,
    line: &'a Line,
    bytes: Range<usize>,
}

/// The answer. Of the `evidence`, which is by pick, it cites and quotes anew the one that holds it.
pub(super) fn answer(
    scope: Scope<'_>,
    question: &Question<'_>,
    picks: &[Pick],
    evidence: &mut [Evidence],
) -> Result<String> {
    let Scope { view, settings, job, .. } = scope;
    let model = unless_auto(&settings.answer.reader_model);
    let (network, _) = local::open(model.as_deref().unwrap_or(local::READER), None, Download::Allowed, job)?;
    let words: Vec<_> = (0..question.words.len()).map(|at| question.words.word(at)).collect();
    let has_choices = words.contains(&"or") || words.first() == Some(&"between");
    if !has_choices && words.first().is_some_and(|first| AUXILIARIES.contains(first)) {
        job.warn_once(
            "the reader cannot say yes or no, so such a question is answered with quotations".into(),
        );
        return Ok(evidence::joined(evidence));
    }
    let nodes = picks.iter().map(|pick| view.node(pick.node)).collect::<Result<Vec<_>, _>>()?;
    let mut sheets = Vec::<Sheet>::new();
    for (at, (pick, node)) in picks.iter().zip(&nodes).enumerate() {
        let mut body = if node.kind == schema::CHUNK { Vec::new() } else { evidence::facts(view, pick)? };
        body.push(match node.text.len() {
            ..=MAX_TEXT_LENGTH => node.text.clone(),
            _ => evidence[at].text[..evidence[at].text.floor_char_boundary(MAX_TEXT_LENGTH)].to_owned(),
        });
        if at != 1 {
            sheets.push(Sheet::default());
        }
        sheets[at.saturating_sub(1)].add(at, &node.name, &body.join(" "));
    }
    let asked = terms(question.text);
    let mut best = None::<Best<'_>>;
    for (later, sheet) in sheets.iter().enumerate() {
        let doubt = settings.answer.reader_doubt as f32 * later as f32;
        if best
            .as_ref()
            .is_some_and(|best| best.logit > SUREST - doubt + if has_choices { OFFERED } else { 0.0 })
        {
            break;
        }
        for Span { bytes, logit } in sheet.read(scope, &network, question.text)?.iter() {
            let terms = terms(sheet.text.get(bytes.clone()).unwrap_or_default());
            if terms.is_empty() {
                continue;
            }
            let Some(line) = sheet.line_of(bytes) else { continue };
            let share = terms.iter().filter(|term| asked.contains(term)).count() as f32 / terms.len() as f32;
            let logit = logit - doubt + if has_choices { OFFERED * share } else { -ECHO * share.floor() };
            if best.as_ref().is_none_or(|best| logit > best.logit) {
                best = Some(Best { logit, sheet, line, bytes: bytes.clone() });
            }
        }
    }
    let Some(Best { sheet, line, bytes, .. }) = best else { return Ok(evidence::joined(evidence)) };
    for (at, item) in evidence.iter_mut().enumerate() {
        item.cited = at == line.pick || (item.cited && at < line.pick.max(2));
    }
    let node = &nodes[line.pick];
    let holder = &mut evidence[line.pick];
    if let Some(passage) = &picks[line.pick].passage
        && bytes.start >= line.body.start
        && sheet.text[line.body.clone()] == passage.text
    {
        let within = bytes.start - line.body.start..bytes.end - line.body.start;
        let quotation = Selection::around(passage, &within).quote();
        let quoted = Evidence::new(node, Some(passage), quotation, holder.link.clone(), true);
        *holder = Evidence { edges: holder.edges.clone(), ..quoted };
    }
    Ok(sheet.text[bytes].split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The terms of `text` but for stop words.
fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    analyzer::words(text, |bytes| {
        let word = text[bytes].to_lowercase();
        if !analyzer::is_stop_word(&word) {
            terms.push(analyzer::term(&word));
        }
    });
    terms
}

impl Sheet {
    fn add(&mut self, pick: usize, name: &str, body: &str) {
        let name_bytes = self.text.len()..self.text.len() + name.len();
        self.text.extend([name, ": ", body, "\n"]);
        let end = self.text.len() - 1;
        self.lines.push(Line { pick, name: name_bytes, body: end - body.len()..end });
    }

    /// None for a span that runs from one name or text into the next.
    fn line_of(&self, span: &Range<usize>) -> Option<&Line> {
        let holds = |part: &Range<usize>| part.start <= span.start && span.end <= part.end;
        self.lines.iter().find(|line| holds(&line.name) || holds(&line.body))
    }

    /// The trials of a study mostly read the same sheets, so each is read once in a process.
    fn read(&self, scope: Scope<'_>, network: &Network, question: &str) -> Result<Arc<[Span]>> {
        static READ: LazyLock<Memo<Arc<[Span]>>> = LazyLock::new(Memo::default);
        let key =
            xxh3_128(format!("{} {question}{}", question.len(), self.text).as_bytes()) ^ network.fingerprint;
        if let Some(spans) = READ.get(key) {
            return Ok(spans);
        }
        let spans: Arc<[Span]> = network.read(question, &self.text, scope.job)?.into();
        READ.put(key, spans.clone());
        Ok(spans)
    }
}
