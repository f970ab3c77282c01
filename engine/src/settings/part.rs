//! What a setting affects. From this, a statement knows which `WITH` it can use, and TUNE what is worth searching.

/// The part of Clew that reads a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// The chunks, entities and relations that documents become.
    Facts,
    /// Other names of entities, which shape the facts and also widen a question.
    Aliases,
    /// What types mean, for every policy.
    Descriptions,
    Vectors,
    /// Whether a search goes by words or by vectors.
    Ranking,
    Bm25,
    /// The choice of who explores.
    Policy,
    BuiltinPolicy,
    /// The built-in policy, where it ranks passages.
    PassageRanking,
    Agents,
    /// The size of a request of an agent or of the `llm` answerer, and of its reply.
    ChatSize,
    /// The choice of what finds ASK's evidence.
    Retriever,
    /// How much evidence ASK reads.
    Evidence,
    /// What ASK makes of the evidence.
    Answer,
    /// PAGERANK, COMMUNITIES and TOPICS.
    Algorithms,
    Seed,
    /// How EVAL and TUNE score a run.
    Scoring,
    /// How TUNE chooses its trials.
    Tuning,
    /// What a statement may spend. No result depends on it, unless the statement is stopped.
    Limits,
    Files,
    Commit,
}

impl Part {
    /// The stage of the pipeline that it belongs to, as `SHOW SETTINGS` names it.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Facts | Self::Aliases | Self::Vectors => "build",
            Self::Ranking | Self::Bm25 | Self::Policy | Self::BuiltinPolicy => "retrieve",
            Self::PassageRanking | Self::Agents | Self::ChatSize | Self::Algorithms => "retrieve",
            Self::Descriptions => "retrieve",
            Self::Retriever | Self::Evidence | Self::Answer | Self::Seed => "answer",
            Self::Scoring | Self::Tuning => "evaluate",
            Self::Limits => "limits",
            Self::Files => "files",
            Self::Commit => "run",
        }
    }
}
