//! The documents as rows of numbered words, without those that say nothing of a subject.

use std::ops::Range;

use clewdb_storage::analyzer::{self, Languages};
use clewdb_storage::{Node, NodeRef};
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::documents::{self, metadata};
use crate::scope::Scope;
use crate::text::address::without_addresses;
use crate::text::lexicon::{self, Class};
use crate::text::{date, sentence};
use crate::{Result, Value};

/// How often the words of a title count.
const TITLE_REPEATS: usize = 3;
/// A sentence that so many documents have is boilerplate, such as a footer.
const BOILERPLATE_FROM: u32 = 3;
/// A longer word is a hash or the like.
const MAX_WORD_LENGTH: usize = 48;

/// How a word follows the one before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Joint {
    /// They are no parts of one phrase.
    Break,
    Space,
    Hyphen,
    /// In a script without spaces, a word is a pair of characters, and shares one with the word before.
    Overlap,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Word {
    pub spelling: u32,
    /// The number of its stem.
    pub term: u32,
    pub joint: Joint,
}

pub(super) struct Text {
    pub words: Vec<Word>,
    pub date: Option<String>,
}

#[derive(Default)]
pub(super) struct Corpus {
    pub texts: Vec<Text>,
    pub spellings: Vec<String>,
    pub stems: Vec<String>,
}

impl Corpus {
    pub fn read(scope: Scope<'_>, nodes: &[NodeRef]) -> Result<Self> {
        let languages = scope.view.languages()?;
        let mut reader = Reader::default();
        let mut sentences_by_text = Vec::new();
        let mut holders = HashMap::<u64, u32>::default();
        for (done, &node) in (0..).zip(nodes) {
            scope.job.progress("finding topics", done, Some(nodes.len() as u64))?;
            let node = scope.view.node(node)?;
            let text = without_addresses(&documents::text_of(scope.view, &node)?);
            let languages = if languages.is_empty() { languages } else { languages & Languages::of(&text) };
            let mut words = Vec::new();
            // A name that is only the id, such as a file's path, is no title.
            if node.name != node.id || text.is_empty() {
                for _ in 0..TITLE_REPEATS {
                    reader.read(&node.name, languages, &mut words);
                }
            }
            let mut sentences = Vec::new();
            for bytes in sentence::sentences(&text) {
                scope.job.check()?;
                let start = words.len();
                reader.read(&text[bytes.clone()], languages, &mut words);
                sentences.push((xxh3_64(text[bytes].as_bytes()), start..words.len()));
            }
            for hash in HashSet::from_iter(sentences.iter().map(|(hash, _)| *hash)) {
                *holders.entry(hash).or_default() += 1;
            }
            sentences_by_text.push(sentences);
            reader.corpus.texts.push(Text { words, date: day_of(&node) });
        }
        for (text, sentences) in reader.corpus.texts.iter_mut().zip(sentences_by_text) {
            text.drop_boilerplate(&sentences, &holders);
        }
        Ok(reader.corpus)
    }

    /// A phrase as it is written.
    pub fn spell(&self, phrase: &[Word]) -> String {
        let mut written = String::new();
        for word in phrase {
            let spelling = self.spellings[word.spelling as usize].as_str();
            match word.joint {
                _ if written.is_empty() => written += spelling,
                Joint::Hyphen => written.extend(["-", spelling]),
                Joint::Overlap => {
                    let shared = (1..spelling.len())
                        .rfind(|&end| spelling.get(..end).is_some_and(|start| written.ends_with(start)));
                    written += &spelling[shared.unwrap_or(0)..];
                }
                Joint::Space | Joint::Break => written.extend([" ", spelling]),
            }
        }
        written
    }
}

impl Text {
    fn drop_boilerplate(&mut self, sentences: &[(u64, Range<usize>)], holders: &HashMap<u64, u32>) {
        let Some((_, first)) = sentences.first() else { return };
        let mut kept = self.words[..first.start].to_vec();
        for (_, words) in sentences.iter().filter(|(hash, _)| holders[hash] < BOILERPLATE_FROM) {
            kept.extend(&self.words[words.clone()]);
        }
        // A text that is nearly all shared is one of several copies or versions.
        if kept.len() - first.start > (self.words.len() - first.start) / 10 {
            self.words = kept;
        }
    }
}

/// A node's `date` without its time, if that is a date or a year.
fn day_of(node: &Node) -> Option<String> {
    match node.properties.get(metadata::DATE)? {
        Value::Int(year @ 1000..=9999) => Some(year.to_string()),
        Value::String(written) => {
            let is_sortable =
                written.len() <= 7 && written.get(..4)?.bytes().all(|byte| byte.is_ascii_digit());
            let date = if is_sortable { written.clone() } else { date::normalized(written).ok()?? };
            Some(date.chars().take("2024-03-05".len()).collect())
        }
        _ => None,
    }
}

/// By spelling, its number and that of its stem; none for a word that is left out.
type Known = HashMap<String, Option<(u32, u32)>>;

/// Stemming is slow, so each spelling is looked at once for each language.
#[derive(Default)]
struct Reader {
    corpus: Corpus,
    known: Vec<(Languages, Known)>,
    terms: HashMap<String, u32>,
}

impl Reader {
    fn read(&mut self, sentence: &str, languages: Languages, words: &mut Vec<Word>) {
        let language = self.known.iter().position(|(known, _)| *known == languages).unwrap_or_else(|| {
            self.known.push((languages, Known::default()));
            self.known.len() - 1
        });
        let mut last_end = None;
        analyzer::words(sentence, |bytes| {
            let spelling = &sentence[bytes.clone()];
            let numbers = self.known[language].1.get(spelling).copied().unwrap_or_else(|| {
                let numbers = self.add(spelling, languages);
                self.known[language].1.insert(spelling.to_owned(), numbers);
                numbers
            });
            let Some((spelling, term)) = numbers else { return };
            let joint = match last_end.replace(bytes.end).map(|end| sentence.get(end..bytes.start)) {
                Some(None) => Joint::Overlap,
                Some(Some(" ")) => Joint::Space,
                Some(Some("-")) => Joint::Hyphen,
                _ => Joint::Break,
            };
            words.push(Word { spelling, term, joint });
        });
    }

    fn add(&mut self, spelling: &str, languages: Languages) -> Option<(u32, u32)> {
        if !may_name_a_subject(spelling, languages) {
            return None;
        }
        let term = analyzer::search_terms(spelling, languages).into_iter().next()?;
        // The first form is the English stem, and the second that of the text's own language.
        let stem = term.equals().nth(1).unwrap_or(&term.stem);
        let Corpus { spellings, stems, .. } = &mut self.corpus;
        let term = *self.terms.entry(stem.to_owned()).or_insert_with(|| {
            stems.push(stem.to_owned());
            stems.len() as u32 - 1
        });
        spellings.push(spelling.to_owned());
        Some((spellings.len() as u32 - 1, term))
    }
}

fn may_name_a_subject(word: &str, languages: Languages) -> bool {
    if word.chars().nth(1).is_none() || word.len() > MAX_WORD_LENGTH || !word.contains(char::is_alphabetic) {
        return false;
    }
    let lower = word.to_lowercase();
    !(analyzer::is_stop_word(&lower)
        || matches!(lexicon::class(&lower), Class::Function | Class::Calendar)
        || languages.has_function_word(&lower))
}
