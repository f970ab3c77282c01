//! Ask and tell, which no statement spells.

use std::path::PathBuf;

use clewdb::{Database, Properties, Space, Task, Trial, Value};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::connection::Connection;
use crate::handle::{Control, Handle};
use crate::values;

/// A dict of values.
struct Map(Properties);

impl FromPyObject<'_, '_> for Map {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        values::properties(&*object.cast::<PyDict>()?).map(Self)
    }
}

/// A setting's name, and then its choices, or its ends and whether its scale is logarithmic.
type Dimension<'py> = (String, Bound<'py, PyAny>, Option<bool>);

fn space(dimensions: Vec<Dimension<'_>>) -> PyResult<Space> {
    dimensions.into_iter().try_fold(Space::new(), |space, (name, listed, is_log)| {
        let Some(is_log) = is_log else {
            let choices = listed.try_iter()?.map(|choice| values::value(&choice?, 0));
            return Ok(space.choice(&name, choices.collect::<PyResult<Vec<Value>>>()?));
        };
        Ok(match listed.extract::<(i64, i64)>() {
            Ok((low, high)) if is_log => space.log_int(&name, low..=high),
            Ok((low, high)) => space.int(&name, low..=high),
            Err(_) => match listed.extract::<(f64, f64)>()? {
                (low, high) if is_log => space.log_float(&name, low..=high),
                (low, high) => space.float(&name, low..=high),
            },
        })
    })
}

/// The clauses of `TUNE` that make a study what it is.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Experiment {
    questions: PathBuf,
    metric: String,
    task: Option<String>,
    split: Option<PathBuf>,
    holdout: Option<f64>,
    holdout_split: Option<PathBuf>,
    types: Option<Vec<String>>,
    filter: Option<String>,
    params: Map,
    limit: Option<usize>,
}

impl Experiment {
    fn open(
        self,
        database: &Database,
        name: &str,
        space: Space,
        with: Properties,
    ) -> clewdb::Result<clewdb::Study> {
        let params = values::pairs(&self.params.0);
        let mut tune = database.tune(name, self.questions, &self.metric).over(space);
        tune = match self.task.as_deref() {
            Some("SEARCH") => tune.task(Task::Search),
            Some("EXPLORE") => tune.task(Task::Explore),
            Some("ASK") => tune.task(Task::Ask),
            _ => tune,
        };
        tune = self.split.into_iter().fold(tune, |tune, split| tune.split(split));
        tune = self.holdout.into_iter().fold(tune, |tune, share| tune.holdout(share));
        tune = self.holdout_split.into_iter().fold(tune, |tune, split| tune.holdout_split(split));
        tune = self.types.into_iter().fold(tune, |tune, types| tune.types(types));
        tune = self.filter.into_iter().fold(tune, |tune, condition| tune.filter(&condition, &params));
        tune = self.limit.into_iter().fold(tune, |tune, limit| tune.limit(limit));
        with.into_iter().fold(tune, |tune, (setting, value)| tune.with(&setting, value)).open()
    }
}

/// A trial's number, values and score.
type Row<'py> = (usize, Bound<'py, PyDict>, Option<f64>);

fn rows(py: Python<'_>, trials: impl IntoIterator<Item = Trial>) -> PyResult<Vec<Row<'_>>> {
    trials
        .into_iter()
        .map(|trial| Ok((trial.number, values::dict(py, &trial.values)?, trial.score)))
        .collect()
}

#[pyclass(frozen, weakref, module = "clewdb._native")]
pub struct Study(Handle<clewdb::Study>);

#[pymethods]
impl Study {
    /// With no experiment, it is a study of the caller's own objective.
    #[staticmethod]
    fn open(
        py: Python<'_>,
        connection: &Connection,
        name: &str,
        dimensions: Vec<Dimension<'_>>,
        settings: Map,
        experiment: Option<Experiment>,
    ) -> PyResult<Self> {
        let space = space(dimensions)?;
        let control = Control::default();
        let database = connection.0.run(py, None, |database| Ok(database.clone()))?;
        let opening = Handle::new(control.over(database, None), control.clone());
        let study = opening.run(py, None, |database| match experiment {
            Some(experiment) => experiment.open(database, name, space, settings.0),
            None => database.study(name, space, &values::pairs(&settings.0)),
        })?;
        Ok(Self(Handle::new(study, control)))
    }

    fn ask<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Vec<Row<'py>>> {
        rows(py, self.0.run(py, None, |study| study.ask(count))?)
    }

    fn tell(&self, py: Python<'_>, number: usize, score: f64) -> PyResult<()> {
        self.0.run(py, None, |study| study.tell(number, score))
    }

    fn fail(&self, py: Python<'_>, number: usize, why: &str) -> PyResult<()> {
        self.0.run(py, None, |study| study.fail(number, why))
    }

    fn running<'py>(&self, py: Python<'py>) -> PyResult<Vec<Row<'py>>> {
        rows(py, self.0.run(py, None, |study| study.running())?)
    }

    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<Row<'py>>> {
        Ok(rows(py, self.0.run(py, None, |study| study.best())?)?.pop())
    }

    fn evaluate(&self, py: Python<'_>, values: Map) -> PyResult<f64> {
        self.0.run(py, None, |study| study.evaluate(&values.0))
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py)
    }
}
