//! A transformer in ONNX with its tokenizer, run by rten.
//!
//! Each text runs alone. A quantised network scales its numbers by the whole batch, so in a batch a text's result
//! would depend on its company; and on a processor a batch saves next to nothing.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value};
use serde_json::Value as Json;
use tokenizers::{Encoding, Tokenizer, TruncationDirection};
use xxhash_rust::xxh3::Xxh3;

use super::hub::{self, Files};
use super::{Download, Span};
use crate::job::Job;
use crate::models::space::{Method, Pooling};
use crate::{Code, Error, Result};

/// The tokens that are embedded at once. With two marks, small sentence models are trained on no more.
const EMBEDDING_WINDOW: usize = 254;
/// The tokens of a text that are read at once, how many of them are read again with the next, and the most of a
/// question. Together with three marks they fit the 512 of BERT's family.
const READING_WINDOW: usize = 400;
const OVERLAP: usize = 64;
const MAX_QUESTION_LENGTH: usize = 100;
const MAX_ANSWER_LENGTH: usize = 30;
/// How many spans of each window are kept.
const SPANS: usize = 40;
/// How many networks stay loaded.
const LOADED: usize = 4;

pub(crate) struct Network {
    model: Model,
    tokenizer: Tokenizer,
    files: Files,
    /// A hash of both files.
    pub fingerprint: u128,
}

/// The network called `name`, loaded once for the process, and a name that finds it from anywhere. Of several
/// versions, it is the one with the `wanted` fingerprint.
pub(crate) fn open(
    name: &str,
    wanted: Option<u128>,
    download: Download,
    job: &Job,
) -> Result<(Arc<Network>, String)> {
    type Key = (PathBuf, Option<SystemTime>);
    static NETWORKS: Mutex<Vec<(Key, Arc<Network>)>> = Mutex::new(Vec::new());
    // Held throughout, so that threads which want one model do not each fetch and load it.
    let mut networks = NETWORKS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut load = |files: Files| -> Result<_> {
        let key = (files.weights.clone(), files.weights.metadata().and_then(|file| file.modified()).ok());
        if let Some((_, network)) = networks.iter().find(|(known, _)| *known == key) {
            return Ok((network.clone(), files.name));
        }
        let network = Arc::new(Network::load(&files)?);
        networks.insert(0, (key, network.clone()));
        networks.truncate(LOADED);
        Ok((network, files.name))
    };
    let latest = load(hub::find(name, download, job)?)?;
    if wanted.is_none_or(|wanted| wanted == latest.0.fingerprint) {
        return Ok(latest);
    }
    let mut others = hub::snapshots(name).into_iter().filter_map(|files| load(files).ok());
    Ok(others.find(|(network, _)| Some(network.fingerprint) == wanted).unwrap_or(latest))
}

impl Network {
    fn load(files: &Files) -> Result<Self> {
        let Files { tokenizer, weights, .. } = files;
        let unusable = |file: &PathBuf, cause: &dyn Display| {
            Error::new(Code::Model, format!("cannot load {}: {cause}", file.display())).with_help(
                "name another model; or, if this one was downloaded, delete the file to fetch it again",
            )
        };
        let mut hasher = Xxh3::new();
        let mut read = |file: &PathBuf| {
            std::fs::read(file)
                .inspect(|bytes| hasher.update(bytes))
                .map_err(|cause| Error::io("read", file, cause))
        };
        let mut splitter =
            Tokenizer::from_bytes(read(tokenizer)?).map_err(|cause| unusable(tokenizer, &cause))?;
        splitter.with_padding(None).with_truncation(None).map_err(|cause| unusable(tokenizer, &cause))?;
        // A text that spells "[SEP]" means nothing by it.
        splitter.set_encode_special_tokens(true);
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(read(weights)?);
        let model = model.map_err(|cause| unusable(weights, &cause))?;
        Ok(Self { model, tokenizer: splitter, files: files.clone(), fingerprint: hasher.digest128() })
    }

    /// How the files of Sentence Transformers say to use an embedding model.
    pub fn method(&self, download: Download, job: &Job) -> Result<Method> {
        let read = |file: &str| -> Result<Json> {
            let Some(path) = self.files.optional(file, download, job) else { return Ok(Json::Null) };
            let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
            serde_json::from_slice(&bytes).map_err(|cause| Error::io("read", &path, cause))
        };
        let modes = read("1_Pooling/config.json")?;
        let has = |mode: &str, name: &str| {
            modes[format!("pooling_mode_{mode}")] == true || modes["pooling_mode"] == name
        };
        let pooling = if has("cls_token", "cls") {
            Pooling::First
        } else if has("lasttoken", "lasttoken") {
            Pooling::Last
        } else if modes.is_null()
            || has("mean_tokens", "mean")
            || has("mean_sqrt_len_tokens", "mean_sqrt_len_tokens")
        {
            Pooling::Mean
        } else {
            return Err(self.fault("it pools its tokens neither by their mean, nor by the first or the last"));
        };
        let prompts = read("config_sentence_transformers.json")?["prompts"].clone();
        let prompt = |names: &[&str]| {
            let mut texts = names.iter().filter_map(|name| prompts[name].as_str());
            texts.find(|text| !text.is_empty()).unwrap_or_default().to_owned()
        };
        Ok(Method {
            pooling,
            query_prefix: prompt(&["query"]),
            passage_prefix: prompt(&["document", "passage", "corpus"]),
            served_by: None,
        })
    }

    fn fault(&self, cause: impl Display) -> Error {
        Error::new(Code::Model, format!("the model {} cannot do this job: {cause}", self.files.name))
            .with_help("embedding_model takes a sentence-embedding model, reranker_model a cross-encoder, and reader_model one for extractive question answering")
    }

    /// The tokens of `text`, at most `size` at a time. There is always a first window.
    fn windows(&self, text: &str, size: usize, overlap: usize) -> Result<Vec<Encoding>> {
        let mut first = self.tokenizer.encode(text, false).map_err(|cause| self.fault(cause))?;
        // Windows of like size leave no scrap at the end, which would mean little alone.
        let fresh = first.len().saturating_sub(overlap).max(1);
        first.truncate(
            overlap + fresh.div_ceil(fresh.div_ceil(size - overlap)),
            overlap,
            TruncationDirection::Right,
        );
        let rest = first.take_overflowing();
        Ok(std::iter::once(first).chain(rest).collect())
    }

    /// The outputs of these names for one window of tokens.
    fn run<const N: usize>(
        &self,
        window: &Encoding,
        outputs: [&str; N],
        crowded: bool,
    ) -> Result<[Value; N]> {
        thread_local! {
            static OWN_CORE: Arc<ThreadPool> = ThreadPool::with_num_threads(1).into();
        }
        let mut inputs = Vec::new();
        for (name, numbers) in [
            ("input_ids", window.get_ids()),
            ("attention_mask", window.get_attention_mask()),
            ("token_type_ids", window.get_type_ids()),
        ] {
            if let Some(input) = self.model.find_node(name) {
                let numbers: Vec<_> = numbers.iter().map(|&number| number as i32).collect();
                let value =
                    Value::from_shape([1, numbers.len()], numbers).map_err(|cause| self.fault(cause))?;
                inputs.push((input, value.into()));
            }
        }
        let ids = outputs.map(|name| self.model.find_node(name));
        if let Some(missing) = ids.iter().position(Option::is_none) {
            return Err(self.fault(format_args!("it has no output {}", outputs[missing])));
        }
        let options = RunOptions::default().with_thread_pool(crowded.then(|| OWN_CORE.with(Arc::clone)));
        self.model.run_n(inputs, ids.map(Option::unwrap), Some(options)).map_err(|cause| self.fault(cause))
    }

    /// For each text, the sum of its pooled tokens' vectors over all its windows, which points where their mean does.
    pub fn embed(&self, texts: &[&str], pooling: Pooling, crowded: bool, job: &Job) -> Result<Vec<Vec<f32>>> {
        let output =
            self.model.find_node("token_embeddings").map_or("last_hidden_state", |_| "token_embeddings");
        let embed = |&text: &&str| {
            let mut sum = Vec::new();
            for window in self.windows(text, EMBEDDING_WINDOW, 0)? {
                job.check()?;
                let window =
                    self.tokenizer.post_process(window, None, true).map_err(|cause| self.fault(cause))?;
                let [tokens] = self.run(&window, [output], crowded)?;
                let ([_, _, width], tokens) =
                    tokens.into_shape_vec::<f32, 3>().map_err(|cause| self.fault(cause))?;
                sum.resize(width, 0.0);
                let pooled = match pooling {
                    Pooling::Mean => &tokens[..],
                    Pooling::First => &tokens[..width.min(tokens.len())],
                    Pooling::Last => &tokens[tokens.len().saturating_sub(width)..],
                };
                for token in pooled.chunks_exact(width.max(1)) {
                    for (sum, part) in sum.iter_mut().zip(token) {
                        *sum += part;
                    }
                }
            }
            Ok(sum)
        };
        texts.iter().map(embed).collect()
    }

    fn question(&self, text: &str) -> Result<Encoding> {
        let mut question = self.tokenizer.encode(text, false).map_err(|cause| self.fault(cause))?;
        question.truncate(MAX_QUESTION_LENGTH, 0, TruncationDirection::Right);
        question.take_overflowing();
        Ok(question)
    }

    /// A cross-encoder's score for the window of `text` that best answers `question`. It runs on one core.
    pub fn relevance(&self, question: &str, text: &str, job: &Job) -> Result<f32> {
        let question = self.question(question)?;
        let mut best = f32::MIN;
        for window in self.windows(text, READING_WINDOW, OVERLAP)? {
            job.check()?;
            let pair = self.tokenizer.post_process(question.clone(), Some(window), true);
            let [logits] = self.run(&pair.map_err(|cause| self.fault(cause))?, ["logits"], true)?;
            match logits.into_shape_vec::<f32, 2>() {
                Ok(([1, 1], logits)) if logits[0].is_finite() => best = best.max(logits[0]),
                _ => return Err(self.fault("it does not give one number for a pair of texts")),
            }
        }
        Ok(best)
    }

    /// The runs of whole words in `text` that are likeliest to answer `question`.
    pub fn read(&self, question: &str, text: &str, job: &Job) -> Result<Vec<Span>> {
        let question = self.question(question)?;
        let mut spans = Vec::new();
        for window in self.windows(text, READING_WINDOW, OVERLAP)? {
            job.check()?;
            let pair = self.tokenizer.post_process(question.clone(), Some(window.clone()), true);
            let pair = pair.map_err(|cause| self.fault(cause))?;
            let marks = pair.get_special_tokens_mask();
            let logits = |value: Value| match value.into_shape_vec::<f32, 2>() {
                Ok((_, all)) if all.len() == marks.len() => {
                    let unmarked = all.into_iter().zip(marks).filter(|(_, mark)| **mark == 0);
                    Ok(Vec::from_iter(unmarked.map(|(logit, _)| logit).skip(question.len())))
                }
                _ => Err(self.fault("it does not give one number for each token")),
            };
            let [starts, ends] = self.run(&pair, ["start_logits", "end_logits"], false)?.map(logits);
            spans.extend(best_spans(&window, &starts?, &ends?));
        }
        Ok(spans)
    }
}

fn best_spans(window: &Encoding, starts: &[f32], ends: &[f32]) -> Vec<Span> {
    let words = window.get_word_ids();
    let offsets = window.get_offsets();
    let mut spans = Vec::new();
    let count = window.len().min(starts.len());
    let is_border = |at: usize| at == 0 || at == count || words[at - 1] != words[at];
    for first in (0..count).filter(|&first| is_border(first)) {
        for last in (first..count.min(first + MAX_ANSWER_LENGTH)).filter(|&last| is_border(last + 1)) {
            spans.push(Span { bytes: offsets[first].0..offsets[last].1, logit: starts[first] + ends[last] });
        }
    }
    spans.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    spans.truncate(SPANS);
    spans
}
