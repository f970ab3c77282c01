//! Models that run in the process: [`hub`] finds their files, and `network` runs them.

#[cfg(feature = "local")]
mod hub;
#[cfg(feature = "local")]
mod network;

#[cfg(not(feature = "local"))]
pub(crate) use self::absent::{Network, open};
#[cfg(feature = "local")]
pub(crate) use self::network::{Network, open};

pub(crate) const RERANKER: &str = "Xenova/ms-marco-MiniLM-L-6-v2";
pub(crate) const READER: &str = "Xenova/distilbert-base-cased-distilled-squad";

/// A part of a text that may answer a question.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub bytes: std::ops::Range<usize>,
    /// Higher is likelier.
    pub logit: f32,
}

/// Whether the statement asks for the model, and so may fetch it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Download {
    Allowed,
    Forbidden,
}

#[cfg(not(feature = "local"))]
mod absent {
    use std::convert::Infallible;
    use std::sync::Arc;

    use super::{Download, Span};
    use crate::job::Job;
    use crate::models::space::{Method, Pooling};
    use crate::{Code, Error, Result};

    pub(crate) struct Network {
        pub fingerprint: u128,
        never: Infallible,
    }

    pub(crate) fn open(name: &str, _: Option<u128>, _: Download, _: &Job) -> Result<(Arc<Network>, String)> {
        Err(Error::new(Code::Unsupported, format!("this build cannot run the model {name} in the process"))
            .with_help("build clewdb with its feature \"local\""))
    }

    impl Network {
        pub fn method(&self, _: Download, _: &Job) -> Result<Method> {
            match self.never {}
        }

        pub fn embed(&self, _: &[&str], _: Pooling, _: bool, _: &Job) -> Result<Vec<Vec<f32>>> {
            match self.never {}
        }

        pub fn relevance(&self, _: &str, _: &str, _: &Job) -> Result<f32> {
            match self.never {}
        }

        pub fn read(&self, _: &str, _: &str, _: &Job) -> Result<Vec<Span>> {
            match self.never {}
        }
    }
}
