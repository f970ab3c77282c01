//! The account of what a model or a custom extractor gave: every item is either in the graph or counted here.

use crate::job::Job;
use crate::{Code, Error, Output, Properties, Value};

/// How many faults of a kind the warnings name. The output lists every failed chunk.
const NAMED: usize = 5;

/// A model that has failed on this many chunks, and succeeded on none, will fail on the rest too.
const HOPELESS: usize = 20;

#[derive(Default)]
pub(super) struct Tally {
    /// How many chunks were asked about, the failed ones included.
    pub chunks: usize,
    pub entities: usize,
    pub relations: usize,
    pub repaired: usize,
    /// Items of the wrong shape, and relations that join no two names, each with its chunk.
    pub dropped: Vec<(String, String)>,
    pub unusable: Vec<(String, String)>,
    /// The chunks of whose replies only a part could be read.
    pub cut: Vec<String>,
    pub failures: Vec<(String, Error)>,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.chunks += other.chunks;
        self.entities += other.entities;
        self.relations += other.relations;
        self.repaired += other.repaired;
        self.dropped.extend(other.dropped);
        self.unusable.extend(other.unusable);
        self.cut.extend(other.cut);
        self.failures.extend(other.failures);
    }

    /// The error of a run in which every chunk has failed. Unless it `is_over`, there must be many.
    pub fn total_failure(&self, is_over: bool) -> Option<Error> {
        let (chunk, cause) = self.failures.iter().min_by_key(|(chunk, _)| chunk)?;
        (self.failures.len() == self.chunks && (is_over || self.chunks >= HOPELESS)).then(|| {
            let message =
                format!("nothing was extracted: every chunk failed, such as {chunk}: {}", cause.message());
            Error::new(Code::Model, message)
                .with_help(cause.help().unwrap_or("try another model or graph_prompt"))
        })
    }

    /// Warns of all that went wrong.
    pub fn warn(&mut self, job: &Job, expects_entities: bool) {
        self.failures.sort_by(|a, b| a.0.cmp(&b.0));
        for (chunk, cause) in self.failures.iter().take(NAMED) {
            job.warn(format!("{chunk} failed: {cause}"));
        }
        let failed = self.failures.len();
        let chunks = self.chunks;
        if failed > 0 {
            job.warn(format!(
                "{failed} of {chunks} chunks failed, and are stored without those facts; run EXTRACT again to retry only them"
            ));
        }
        if let Some(chunk) = self.cut.iter().min() {
            let count = self.cut.len();
            job.warn(format!("{count} chunks, such as {chunk}, have the facts of a reply that was cut off; raise extract_max_tokens, or lower chunk_size"));
        }
        for (items, what) in
            [(&self.dropped, "malformed items"), (&self.unusable, "relations that join no two names")]
        {
            if let Some((chunk, item)) = items.iter().min() {
                let item = &item[..item.floor_char_boundary(120)];
                job.warn(format!("left out {} {what}, such as {item} in {chunk}", items.len()));
            }
        }
        if expects_entities && chunks > 0 && self.entities + self.relations == 0 {
            job.warn(format!("NOTHING WAS EXTRACTED: {chunks} chunks gave no entity and no relation; check the model and graph_prompt"));
        }
    }

    pub fn describe(&self, output: Output) -> Output {
        if self.chunks == 0 {
            return output;
        }
        let map = |entries: Vec<(&str, Value)>| {
            Value::Map(Properties::from_iter(
                entries.into_iter().map(|(name, value)| (name.to_owned(), value)),
            ))
        };
        let counts = [
            ("entities", self.entities),
            ("relations", self.relations),
            ("malformed", self.repaired + self.dropped.len()),
            ("repaired", self.repaired),
            ("unusable", self.unusable.len()),
            ("cut_chunks", self.cut.len()),
            ("failed_chunks", self.failures.len()),
        ];
        let output = output.with("extracted", map(counts.map(|(name, count)| (name, count.into())).into()));
        let failure = |(chunk, cause): &(String, Error)| {
            map(vec![("chunk", chunk.as_str().into()), ("error", cause.to_string().into())])
        };
        let failures: Vec<_> = self.failures.iter().map(failure).collect();
        if failures.is_empty() { output } else { output.with("failures", failures) }
    }
}
