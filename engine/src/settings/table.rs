//! The one table of settings, in groups. Under a line of help, each row has the name, type and default, the [`Part`]
//! that it affects, its range, what TUNE tries, and the values of other settings that it needs to have any effect.

use std::collections::BTreeMap;

use super::Tuned::{Between, Choices, IfOn, Log};
use super::{Part, Setting, kinds::Kind};

choice!(ExtractorKind { Builtin = "builtin", Llm = "llm", Custom = "custom" });
prompt_choice!(GraphPrompt { OneStep = "one_step", Guided = "guided", Staged = "staged" });
choice!(Quoting { Auto = "auto", On = "on", Off = "off" });
choice!(Sampler { Tpe = "tpe", Random = "random" });
choice!(BadRows { Fail = "fail", Skip = "skip" });
choice!(MissingNodes { Fail = "fail", Create = "create" });
choice!(
    /// Who decides where EXPLORE goes.
    Policy { Builtin = "builtin", Llm = "llm", Learned = "learned" }
);
prompt_choice!(AgentPrompt { Full = "full", Brief = "brief" });
choice!(AgentTools { All = "all", Paper = "paper", Search = "search" });
choice!(ToolCalls { Auto = "auto", Native = "native", Schema = "schema" });
choice!(
    /// What makes an answer of the evidence.
    Answerer { Evidence = "evidence", Reader = "reader", Llm = "llm" }
);
prompt_choice!(QaPrompt { Conversational = "conversational", Brief = "brief", Terse = "terse" });
choice!(QuotationUnit { Sentences = "sentences", Paragraphs = "paragraphs" });
choice!(Embeddings { Off = "off", Local = "local", Api = "api" });
choice!(Ranking { Lexical = "lexical", Dense = "dense", Hybrid = "hybrid" });
choice!(Reranker { Off = "off", Local = "local" });
choice!(Scorer { Learned = "learned", Shipped = "shipped" });
choice!(Retriever { Explore = "explore", Chunks = "chunks", Triplets = "triplets" });

settings! {
    /// How documents become chunks, entities and relations.
    extraction: ExtractionSettings {
        /// The most tokens in a chunk. A token is a word, a punctuation mark or an ideograph.
        chunk_size: usize = 224, Facts, 16..=1_000_000, tuned Log(16.0, 2000.0);
        /// What finds entities and relations; `custom` is one that a program has given.
        extractor: ExtractorKind = ExtractorKind::Builtin, Facts;
        /// How the `llm` extractor is told to read a chunk; `staged` makes two calls.
        graph_prompt: GraphPrompt = GraphPrompt::Guided, Facts, tuned Choices, needs extractor = ["llm"];
        /// Whether each chunk gets a summary: by the model if one is named, else of its own sentences.
        summaries: bool = false, Facts, tuned Choices;
        /// The most tokens in a model's reply about one chunk or image, thinking included.
        extract_max_tokens: usize = 4096, Facts, 16..=1_000_000, needs extractor = ["llm"] | summaries = ["true"];
        /// Other names of entities, each with the name that stays: {"NYC": "New York City"}.
        aliases: BTreeMap<String, String> = BTreeMap::new(), Aliases;
        /// Names that several things bear, each with what tells them apart: "document", "type" or a document's property.
        namesakes: BTreeMap<String, String> = BTreeMap::new(), Facts;
        /// The path of an OWL or RDFS file that types and names are mapped to.
        ontology: String = String::new(), Facts;
        /// How alike a name must be to one in the ontology; 1 for the same.
        ontology_similarity: f64 = 1.0, Facts, 0.5..=1.0;
    }

    /// What gives nodes their vectors.
    embedding: EmbeddingSettings {
        /// What gives nodes their vectors: a model in the process, or the server's. Unless set, what made those stored.
        embeddings: Embeddings = Embeddings::Off, Vectors, tuned IfOn;
        /// The embedding model: a folder or a name on the Hugging Face hub for `local`, the server's name for `api`.
        embedding_model: String = "auto".into(), Vectors, needs embeddings = ["local", "api"];
        /// What goes before a question when it is embedded, such as "query: ". A local model's own files may say.
        query_prefix: String = "auto".into(), Vectors, needs embeddings = ["local", "api"];
        /// What goes before a node's text when it is embedded, such as "passage: ". A change makes the vectors again.
        passage_prefix: String = "auto".into(), Vectors, needs embeddings = ["local", "api"];
    }

    /// How text is matched.
    search: SearchSettings {
        /// Whether SEARCH and RANK BY go by words, by vectors or by both.
        ranking: Ranking = Ranking::Lexical, Ranking;
        /// The share of a hybrid score that comes from vectors.
        hybrid_dense: f64 = 0.5, Ranking, 0.0..=1.0, tuned Between(0.0, 1.0), needs ranking = ["hybrid"];
        /// How slowly the repeats of a word stop adding to a BM25 score.
        bm25_k1: f64 = 1.2, Bm25, 0.0..=10.0, tuned Between(0.4, 2.4);
        /// How much BM25 discounts long texts.
        bm25_b: f64 = 0.75, Bm25, 0.0..=1.0, tuned Between(0.2, 1.0);
    }

    /// How EXPLORE finds evidence.
    explore: ExploreSettings {
        /// Whether a cross-encoder in the process reads the best passages of EXPLORE and ASK, and helps to rank them.
        reranker: Reranker = Reranker::Off, PassageRanking, tuned IfOn;
        /// The cross-encoder: a folder, or a name on the Hugging Face hub.
        reranker_model: String = "auto".into(), PassageRanking, needs reranker = ["local"];
        /// The weights that rank passages: those that LEARN has fitted to this database, if any, or those that Clew comes with.
        scorer: Scorer = Scorer::Learned, PassageRanking;
        /// Who decides where EXPLORE and ASK go.
        policy: Policy = Policy::Builtin, Policy;
        /// How many of the best passages, or routes from a named node, the built-in policy follows.
        explore_beam: usize = 5, BuiltinPolicy, 1..=64, tuned Log(1.0, 16.0);
        /// What types and properties mean, in the words that questions use: {"rx": "prescribes, gives a drug"}.
        descriptions: BTreeMap<String, String> = BTreeMap::new(), Descriptions;
        /// How many passages into a chain it follows the links of each.
        explore_depth: usize = 7, PassageRanking, 2..=64, tuned Between(2.0, 10.0);
    }

    /// What agents are told and may use.
    agent: AgentSettings {
        /// How many agents of the `llm` policy explore, each on its own, and then vote.
        agents: usize = 3, Agents, 1..=64;
        /// The most turns of the model that one agent takes.
        max_steps: usize = 20, Agents, 1..=1000;
        /// The temperature at which agents sample.
        agent_temperature: f64 = 0.7, Agents, 0.0..=2.0;
        /// What agents look with: `search` alone, the `paper`'s search and neighbors, or `all`, with read and query.
        agent_tools: AgentTools = AgentTools::All, Agents;
        /// What agents are told: in `full`, or for a model trained on DISTILL's files a `brief` line with no schema or tool descriptions. In your own text, {schema}, {wanted}, {count}, {steps} and {question} are filled in.
        agent_prompt: AgentPrompt = AgentPrompt::Full, Agents;
        /// Whether agents may rank a node's neighbours by a query.
        subquery: bool = true, Agents;
        /// Whether agents may filter by node and edge type.
        type_filters: bool = true, Agents;
        /// The most tokens that one call of a tool gives back.
        tool_tokens: usize = 3000, Agents, 200..=1_000_000;
        /// The most tokens in a request of an agent or of the `llm` answerer.
        context_tokens: usize = 32_000, ChatSize, 1000..=10_000_000;
        /// The most tokens in a reply to one or from the judge, thinking included.
        reply_tokens: usize = 4096, ChatSize, 1..=1_000_000;
        /// The most seconds that one call of a tool may take.
        tool_time_limit: f64 = 30.0, Limits, 0.000_001..=86_400.0;
    }

    /// What ASK reads, and what it makes of it.
    answer: AnswerSettings {
        /// What finds the evidence: the policy, the chunks most like the question, or the edges most like it.
        retriever: Retriever = Retriever::Explore, Retriever, tuned Choices;
        /// How many passages, other nodes or triplets ASK reads.
        top_k: usize = 5, Evidence, 1..=1000, tuned Log(1.0, 20.0);
        /// What ASK quotes of a passage: its best sentences, or the whole paragraphs that hold them.
        quotation: QuotationUnit = QuotationUnit::Sentences, Evidence, tuned Choices;
        /// What makes an answer of the evidence; `evidence` quotes its sentences. It is `llm` where a model is named.
        answerer: Answerer = Answerer::Evidence, Answer;
        /// The `reader` answerer's model: a folder, or a name on the Hugging Face hub.
        reader_model: String = "auto".into(), Answer, needs answerer = ["reader"];
        /// How much the reader distrusts each further passage after the first two.
        reader_doubt: f64 = 8.0, Answer, 0.0..=16.0, needs answerer = ["reader"];
        /// How the `llm` answerer is told to answer.
        qa_prompt: QaPrompt = QaPrompt::Brief, Answer, tuned Choices, needs answerer = ["llm"];
    }

    /// How PAGERANK, COMMUNITIES and TOPICS work.
    algorithms: AlgorithmSettings {
        /// The chance that PAGERANK's walk follows an edge, and does not start again.
        damping: f64 = 0.85, Algorithms, 0.0..=0.99;
        /// Higher values give more and smaller COMMUNITIES and TOPICS.
        resolution: f64 = 1.0, Algorithms, 0.001..=1000.0;
        /// The most topics that a collection is divided into.
        max_topics: usize = 30, Algorithms, 2..=10_000;
        /// Whether the language model writes a `summary` for each row of TOPICS.
        topic_summaries: bool = false, Algorithms;
    }

    /// How EVAL scores and TUNE searches.
    evaluation: EvaluationSettings {
        /// Whether EVAL ASK has the language model, if one is named, judge the correctness of each answer.
        judge: bool = true, Scoring;
        /// The metrics that EVAL reports, such as ["ndcg@5", "recall@100"]; with none, the usual ones.
        metrics: Vec<String> = Vec::new(), Scoring;
        /// Retrieval metrics count only the first results that together have at most this many tokens; 0 for all.
        recall_budget: usize = 0, Scoring;
        /// How TUNE chooses its trials: from the scores so far, or at random.
        sampler: Sampler = Sampler::Tpe, Tuning;
        /// How many trials TUNE chooses at once, and then runs in parallel.
        tune_batch: usize = 4, Tuning, 1..=64;
    }

    /// How a model's server is called.
    models: ModelSettings {
        /// How a model calls tools: `native`ly, through a JSON `schema`, or `auto`, as its replies show it to need.
        tool_calls: ToolCalls = ToolCalls::Auto, Agents;
        /// The most calls that one statement may make to a model; 0 for no limit.
        budget_calls: usize = 0, Limits;
        /// The tokens, sent and received, after which a statement makes no more calls to a model; 0 for no limit.
        budget_tokens: usize = 0, Limits;
        /// Whether a model's replies are kept in the database, and served from it.
        model_cache: bool = true, Limits;
        /// The most requests that one statement has open at a model's server.
        concurrency: usize = 4, Limits, 1..=256;
        /// The seconds to wait for one reply of a model.
        model_timeout: f64 = 300.0, Limits, 0.01..=86_400.0;
        /// How often a request that may yet succeed is sent again.
        model_retries: usize = 4, Limits, 0..=100;
    }

    /// How files are read and written.
    files: FileSettings {
        /// A file's format, as its usual extension, where its own name does not say.
        format: String = "auto".into(), Files;
        /// What to pass over in a folder, as lines of a .gitignore: ["drafts/", "*.log"].
        exclude: Vec<String> = Vec::new(), Files;
        /// Whether links that lead out of a folder, or to files that are left out of it, are followed.
        follow_links: bool = false, Files;
        /// Whether the keys and passwords in a folder are read as they are, and not left out or masked.
        read_secrets: bool = false, Files;
        /// Whether EXTRACT brings back the documents that were forgotten from its sources.
        restore_forgotten: bool = false, Files;
        /// The encoding of a file without a byte-order mark, such as "windows-1252" or "gbk".
        encoding: String = "auto".into(), Files;
        /// The character between a table's cells.
        delimiter: String = "auto".into(), Files;
        /// The decimal mark of a table's numbers: "." or ",".
        decimal: String = "auto".into(), Files;
        /// Whether a quote at the start of a table's cell opens a quoted cell.
        quotes: Quoting = Quoting::Auto, Files;
        /// Whether a table has a header. Without one, its columns are named "1", "2" and so on.
        header: bool = true, Files;
        /// The line of a table's header; 0 finds it.
        header_line: usize = 0, Files;
        /// The column or field with a node's or a document's id.
        id_column: String = "auto".into(), Files;
        /// The column with a node's type.
        type_column: String = "auto".into(), Files;
        /// The column with a node's name.
        name_column: String = "auto".into(), Files;
        /// The column or field with a document's title.
        title_column: String = "auto".into(), Files;
        /// The column or field with a node's or a document's text.
        text_column: String = "auto".into(), Files;
        /// The column with the id of the node that an edge leaves.
        source_column: String = "auto".into(), Files;
        /// The column with the id of the node that an edge enters.
        target_column: String = "auto".into(), Files;
        /// The column with an edge's type.
        edge_type_column: String = "auto".into(), Files;
        /// The type of imported nodes that have none.
        node_type: String = "node".into(), Files;
        /// The type of imported edges that have none.
        edge_type: String = "edge".into(), Files;
        /// Whether a bad row stops an import, or is skipped and reported.
        bad_rows: BadRows = BadRows::Fail, Files;
        /// Whether an imported edge to a missing node is a bad row, or creates the node.
        missing_nodes: MissingNodes = MissingNodes::Fail, Files;
        /// Whether an imported edge replaces the stored edges of its source, type and target, instead of joining them.
        replace_edges: bool = false, Files;
        /// Whether images and recordings are sent to the model's server, if a model is named.
        media: bool = false, Files;
        /// The server's model that transcribes recordings.
        transcription_model: String = "whisper-1".into(), Files;
        /// The size of the largest record or document that is read, in MiB.
        max_record_mb: usize = 256, Files, 1..=2047;
        /// The most that one compressed file may unpack to, in MiB.
        max_decompressed_mb: usize = 65_536, Files, 1..=1_000_000_000;
    } and {
        /// Whether `format` comes from `SET`, and so gives way to a file's extension.
        format_is_stored
    }

    /// How any statement runs.
    run: RunSettings {
        /// Seeds everything that is random, so that a run can be repeated.
        seed: usize = 0, Seed;
        /// The most seconds that one statement may take; 0 for no limit.
        time_limit: f64 = 0.0, Limits, 0.0..=31_536_000.0;
        /// The most megabytes of rows that a query in Cypher may hold, to group, sort, write or return them.
        memory_limit_mb: usize = 2048, Limits, 1..=16_777_216;
        /// Whether a statement only reports what it would change. EXTRACT, EVAL and TUNE count the calls and tokens that would take.
        dry_run: bool = false, Limits;
        /// Into how many shares EXTRACT divides its sources. With more than one it reads only its `share`, and removes nothing.
        shares: usize = 1, Limits, 1..=1_000_000;
        /// The share that EXTRACT reads, from 0.
        share: usize = 0, Limits;
        /// Whether a commit waits for the disk. If not, a crash of the machine can lose the latest commits.
        sync: bool = true, Commit;
    }
}
