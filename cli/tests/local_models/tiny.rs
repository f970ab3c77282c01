//! Models that are tiny: each output is a table with a row for each word.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

const WORDS: [&str; 7] = ["[UNK]", "boat", "ferry", "doctor", "physician", "odile", "varnish"];

pub fn tokenizer() -> Vec<u8> {
    let vocab: Value = (0..).zip(WORDS).map(|(id, word)| (word, id)).collect();
    let model = json!({"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]"});
    json!({"model": model, "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"}})
        .to_string()
        .into()
}

/// A field of a protocol buffer that holds `bytes`.
fn field(number: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let len = bytes.as_ref().len();
    [&[number << 3 | 2, len as u8 | 0x80, (len >> 7) as u8], bytes.as_ref()].concat()
}

/// An ONNX model. Each output gathers, by `input_ids`, from a table of this shape.
fn network(shape: &[u8], outputs: &[(&str, &[f32])]) -> Vec<u8> {
    model(gathering(shape, outputs))
}

fn model(graph: Vec<u8>) -> Vec<u8> {
    [vec![1 << 3, 8], field(7, graph)].concat()
}

fn gathering(shape: &[u8], outputs: &[(&str, &[f32])]) -> Vec<u8> {
    let mut graph = field(11, field(1, "input_ids"));
    for (name, numbers) in outputs {
        let (table, bytes) =
            (format!("{name}.table"), numbers.iter().flat_map(|number| number.to_le_bytes()));
        let sizes = shape.iter().flat_map(|&size| [1 << 3, size]).collect();
        graph.extend(field(
            5,
            [sizes, vec![2 << 3, 1], field(8, &table), field(9, Vec::from_iter(bytes))].concat(),
        ));
        graph.extend(field(
            1,
            [field(1, table), field(1, "input_ids"), field(2, name), field(4, "Gather")].concat(),
        ));
        graph.extend(field(12, field(1, name)));
    }
    graph
}

pub fn embedder(doctor: f32) -> Vec<u8> {
    let rows = [[0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, doctor], [0.0, 1.0], [0.0, 0.0], [0.0, 0.0]];
    network(&[7, 2], &[("last_hidden_state", rows.as_flattened())])
}

/// It likes "ferry" and "Odile Varnish" best, and then "physician".
pub fn reader() -> Vec<u8> {
    let (starts, ends) = ([-9.0, -9.0, 4.0, -9.0, 1.0, 3.0, -9.0], [-9.0, -9.0, 4.0, -9.0, 1.0, -9.0, 3.0]);
    network(&[7], &[("start_logits", &starts), ("end_logits", &ends)])
}

/// It finds a text relevant if it has "physician".
pub fn reranker() -> Vec<u8> {
    let greatest = field(1, [field(1, "words"), field(2, "logits"), field(4, "ReduceMax")].concat());
    let words = gathering(&[7], &[("words", &[0.0, 0.0, 0.0, 0.0, 50.0, 0.0, 0.0])]);
    model([words, greatest, field(12, field(1, "logits"))].concat())
}

pub fn write_model(folder: &Path, weights: &[u8]) {
    fs::create_dir_all(folder.join("onnx")).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer()).unwrap();
    fs::write(folder.join("onnx/model.onnx"), weights).unwrap();
}
