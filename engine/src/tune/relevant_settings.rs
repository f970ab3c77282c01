//! Which settings can affect a study's score, and which of them it searches by default.

use clewdb_storage::View;

use super::space::{Dimension, Domain, Scale, Space};
use crate::base::schema;
use crate::documents;
use crate::evaluate::metrics::Metric;
use crate::evaluate::{EvalSpec, Question, Task};
use crate::settings::{ExtractorKind, Part, Setting, Settings, Tuned};
use crate::{Code, Error, Result, Value};

const IMPORTED: &str = "the graph was not extracted from documents, so it is not built again";

/// What a study measures, and on what kind of graph.
pub(super) struct StudySubject {
    task: Task,
    metric: Metric,
    has_documents: bool,
    ranks_passages: bool,
}

/// Whether some trial can give the setting `name` this value.
fn may_be(name: &str, value: &str, start: &Settings, space: &Space) -> bool {
    match space.domain(name) {
        Some(Domain::Choices(choices)) => {
            choices.iter().any(|choice| Value::from(choice.clone()).to_string() == value)
        }
        _ => Setting::named(name).is_ok_and(|setting| setting.value(start).to_string() == value),
    }
}

impl StudySubject {
    pub fn new(view: &View, spec: &EvalSpec, metric: Metric, questions: &[Question]) -> Result<Self> {
        let mut present = Vec::new();
        for (kind, name) in view.node_kinds() {
            if view.node_count(kind)? > 0 {
                present.push(name);
            }
        }
        let has_chunks = present.contains(&schema::CHUNK);
        let is_text = |name: &&str| has_chunks && schema::NODE_TYPES.contains(name);
        let ranked = match &spec.types {
            Some(types) => types.iter().map(String::as_str).collect(),
            None if has_chunks && questions.iter().all(|question| question.of_documents) => {
                vec![schema::CHUNK]
            }
            None => present,
        };
        Ok(Self {
            task: spec.task,
            metric,
            has_documents: documents::all_stored(view).next().is_some(),
            ranks_passages: ranked.iter().any(is_text),
        })
    }

    /// Why `setting` cannot affect the score of any trial in `space` that starts from `start`, if it cannot.
    fn obstacle(&self, setting: &Setting, start: &Settings, space: &Space) -> Option<String> {
        let because = |holds: bool, why: &str| holds.then(|| why.to_owned());
        let needs = |name: &str, wanted: &[&str]| {
            let may = wanted.iter().any(|value| may_be(name, value, start, space));
            (!may).then(|| format!("it needs {name} = {}", wanted.join(" or ")))
        };
        let asks = || because(self.task != Task::Ask, "only ASK uses it");
        let answers = || because(!self.metric.needs_ask(), "it changes the answer, and not what is found");
        let explores = || match self.task {
            Task::Search => Some("SEARCH does not explore".to_owned()),
            Task::Explore => None,
            Task::Ask => needs("retriever", &["explore"]),
        };
        let builtin = || explores().or_else(|| needs("policy", &["builtin", "learned"]));
        let agents = || explores().or_else(|| needs("policy", &["llm"]));
        let writes = || answers().or_else(|| needs("answerer", &["llm"]));
        let passages = || builtin().or(because(!self.ranks_passages, "no passages are ranked"));
        let searches = || {
            let retrieves = asks().or_else(|| needs("retriever", &["chunks", "triplets"])).is_none();
            because(
                self.task != Task::Search && !retrieves && agents().is_some(),
                "the built-in policy does not use it",
            )
        };
        let of_part = match setting.part {
            Part::Facts | Part::Aliases => because(!self.has_documents, IMPORTED),
            Part::Vectors => None,
            Part::Ranking => searches(),
            Part::Bm25 if self.task == Task::Search => needs("ranking", &["lexical", "hybrid"]),
            Part::Bm25 => None,
            Part::Policy | Part::Descriptions => explores(),
            Part::BuiltinPolicy => builtin(),
            Part::PassageRanking => passages(),
            Part::Agents => agents(),
            Part::ChatSize => writes().and_then(|_| agents()),
            Part::Retriever => asks(),
            Part::Evidence => {
                asks().or(because(self.metric.depth().is_some(), "the metric says how many results count"))
            }
            Part::Answer => answers(),
            Part::Algorithms => {
                Some("it shapes PAGERANK, COMMUNITIES and TOPICS, which are not scored".into())
            }
            Part::Seed => Some("a lucky seed is no better setting".into()),
            Part::Scoring | Part::Tuning | Part::Limits | Part::Files | Part::Commit => {
                Some("it is no part of building, retrieving or answering".into())
            }
        };
        of_part.or_else(|| {
            let unmet: Option<Vec<_>> =
                setting.needs.iter().map(|(name, wanted)| needs(name, wanted)).collect();
            unmet?.into_iter().next()
        })
    }

    /// The settings that some trial's score depends on.
    pub fn relevant_settings(
        &self,
        start: &Settings,
        space: &Space,
    ) -> impl Iterator<Item = &'static Setting> {
        Setting::all().iter().filter(move |setting| {
            [space, &Space::new()].iter().any(|space| self.obstacle(setting, start, space).is_none())
        })
    }

    /// Whether a chat model takes part in some trial.
    pub fn may_call_a_model(&self, start: &Settings, space: &Space) -> bool {
        self.relevant_settings(start, space)
            .any(|setting| ["extract_max_tokens", "agents", "qa_prompt"].contains(&setting.name()))
    }

    /// Whether the weights in [`crate::rank`] take part in some trial.
    pub fn uses_ranker(&self) -> bool {
        self.task != Task::Search
    }

    /// Whether some trial explores with the learned policy.
    pub fn may_use_learned(&self, start: &Settings, space: &Space) -> bool {
        may_be("policy", "learned", start, space)
            && self.relevant_settings(start, space).any(|setting| setting.name() == "policy")
    }

    /// Whether the score of one trial with these `settings` depends on `setting`.
    pub fn is_relevant(&self, setting: &Setting, settings: &Settings) -> bool {
        self.obstacle(setting, settings, &Space::new()).is_none()
    }

    /// Refuses a dimension of `space` that is searched in vain.
    pub fn require(&self, name: &str, start: &Settings, space: &Space) -> Result<()> {
        let setting = Setting::named(name)?;
        let builds = matches!(setting.part, Part::Facts | Part::Aliases | Part::Vectors);
        let imported = (builds && !self.has_documents).then(|| IMPORTED.to_owned());
        let Some(why) = imported.or_else(|| self.obstacle(setting, start, space)) else { return Ok(()) };
        let message = format!("{name} cannot affect {}: {why}", self.metric.name());
        Err(Error::new(Code::InvalidSetting, message).with_help("leave it out of OVER"))
    }

    /// The settings that the table gives values to try, where they apply. Each range is widened round the start.
    pub fn usual_space(&self, start: &Settings, has_model: bool) -> Result<Space> {
        // A model would write the summaries, and it reads a whole corpus only when asked to.
        let may_summarize =
            !has_model || start.extraction.summaries || start.extraction.extractor == ExtractorKind::Llm;
        let mut space = Space::new();
        for setting in Setting::all().iter().filter(|setting| may_summarize || setting.name() != "summaries")
        {
            if let Some(domain) = usual_domain(setting, &setting.value(start)) {
                space = space.with(setting.name(), domain);
            }
        }
        let whole = space.clone();
        space.0.retain(|dimension| self.require(&dimension.name, start, &whole).is_ok());
        if space.0.is_empty() {
            let error =
                Error::invalid(format!("none of the usual settings can affect {} here", self.metric.name()));
            return Err(error.with_help("name others, as in OVER bm25_k1 IN 0.5..2.0, bm25_b IN 0.0..1.0"));
        }
        Ok(space)
    }
}

fn usual_domain(setting: &Setting, start: &Value) -> Option<Domain> {
    let choices = |values: Vec<Value>| Domain::Choices(values.iter().map(Into::into).collect());
    let numbers = |low: f64, high: f64, is_log| {
        let is_whole = start.as_i64().is_some();
        let (start, (least, most)) = start.as_f64().zip(setting.range)?;
        let low = if start <= low { (start / 2.0).max(least) } else { low };
        let high = if start >= high { (start * 2.0).min(most) } else { high };
        Some(Domain::Numbers(Scale { low: if is_whole { low.ceil() } else { low }, high, is_whole, is_log }))
    };
    match setting.tuned? {
        Tuned::Between(low, high) => numbers(low, high, false),
        Tuned::Log(low, high) => numbers(low, high, true),
        Tuned::Choices if start.as_bool().is_some() => Some(choices(vec![false.into(), true.into()])),
        Tuned::Choices => {
            let mut values = Vec::from_iter(setting.choices().iter().map(|&word| Value::from(word)));
            if !values.contains(start) {
                values.push(start.clone());
            }
            Some(choices(values))
        }
        Tuned::IfOn => {
            (*start != setting.default_value()).then(|| choices(vec![setting.default_value(), start.clone()]))
        }
    }
}

/// `dimension` with the spelling and types of its setting, which must take every value in it.
pub(super) fn of_setting(dimension: &Dimension) -> Result<Dimension> {
    let setting = Setting::named(&dimension.name)?;
    let taken = |value: Value| {
        let mut settings = Settings::default();
        setting.assign(&mut settings, &value).map(|()| setting.value(&settings))
    };
    let domain = match &dimension.domain {
        Domain::Choices(choices) => Domain::Choices(
            choices
                .iter()
                .map(|choice| Ok((&taken(choice.clone().into())?).into()))
                .collect::<Result<_>>()?,
        ),
        Domain::Numbers(scale) => {
            for end in [scale.low, scale.high] {
                taken(if end.fract() == 0.0 { Value::Int(end as i64) } else { end.into() })?;
            }
            Domain::Numbers(Scale { is_whole: setting.default_value().as_i64().is_some(), ..*scale })
        }
    };
    Ok(Dimension { name: setting.name().to_owned(), domain })
}
