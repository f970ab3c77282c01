//! What a text is made of, with no graph and no question: its sentences, and the part that each plays.

pub(crate) mod address;
pub(crate) mod date;
pub(crate) mod display;
pub(crate) mod finder;
pub(crate) mod lexicon;
pub(crate) mod outline;
pub(crate) mod pattern;
pub(crate) mod repeats;
pub(crate) mod sentence;
pub(crate) mod structure;
pub(crate) mod unicode;
pub(crate) mod words;
