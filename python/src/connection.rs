//! One thread's link to a database, with a transaction of its own.

use std::path::PathBuf;

use clewdb::{Database, Note, Options, Role};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::handle::{Control, Handle};
use crate::values;

#[pyclass(frozen, weakref, module = "clewdb._native")]
pub struct Connection(pub(crate) Handle<Database>);

#[pymethods]
impl Connection {
    #[staticmethod]
    #[allow(clippy::too_many_arguments, reason = "they are the keywords of `clewdb.open`")]
    fn open(
        py: Python<'_>,
        path: PathBuf,
        read_only: bool,
        model: Option<String>,
        model_url: Option<String>,
        model_api_key: Option<String>,
        embedding_model: Option<String>,
        roles: Vec<(String, String, String)>,
    ) -> PyResult<Self> {
        let mut options = Options::new().read_only(read_only);
        options = model.into_iter().fold(options, Options::model);
        options = model_url.into_iter().fold(options, Options::model_url);
        options = model_api_key.into_iter().fold(options, Options::model_api_key);
        options = embedding_model.into_iter().fold(options, Options::embedding_model);
        for (name, part, value) in roles {
            options = match (Role::ALL.into_iter().find(|role| role.name() == name), part.as_str()) {
                (Some(role), "model") => options.role_model(role, value),
                (Some(role), "url") => options.role_url(role, value),
                (Some(role), "api_key") => options.role_api_key(role, value),
                _ => {
                    let roles = Role::ALL.map(Role::name).join(", ");
                    return Err(PyValueError::new_err(format!(
                        "roles has no {name}.{part}; it maps {roles} to a model, a url or an api_key"
                    )));
                }
            };
        }
        let database =
            py.detach(|| options.open(path)).map_err(|error| values::exception(py, &error, None))?;
        Ok(Self(Handle::new(database, Control::default())))
    }

    /// Another connection to the same database.
    fn connect(&self, py: Python<'_>, on_progress: Option<Py<PyAny>>) -> PyResult<Self> {
        let database = self.0.run(py, None, |database| Ok(database.clone()))?;
        let control = Control::default();
        Ok(Self(Handle::new(control.over(database, on_progress), control)))
    }

    /// A connection to a scope of this one's database.
    fn scope(&self, py: Python<'_>, pairs: Vec<(String, String)>) -> PyResult<Self> {
        let database = self.0.run(py, None, |database| {
            pairs.iter().try_fold(database.clone(), |database, (key, value)| database.scope(key, value))
        })?;
        Ok(Self(Handle::new(database, Control::default())))
    }

    /// The note's id, and the warnings.
    fn remember(
        &self,
        text: String,
        id: Option<String>,
        title: Option<String>,
        date: Option<String>,
        properties: &Bound<'_, PyDict>,
    ) -> PyResult<(String, Vec<String>)> {
        let note = Note { text, id, title, date, properties: values::properties(properties)? };
        self.0.run(properties.py(), None, |database| database.remember(note))
    }

    fn query<'py>(&self, text: &str, params: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let py = params.py();
        let params = values::properties(params)?;
        let output = self.0.run(py, Some(text), |database| database.query(text, &values::pairs(&params)))?;
        values::output(py, &output)
    }

    /// The statement's output or its exception, and what models gave meanwhile.
    fn model_results_of<'py>(
        &self,
        text: &str,
        params: &Bound<'py, PyDict>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyBytes>)> {
        let py = params.py();
        let params = values::properties(params)?;
        let (outcome, results) = self.0.run(py, Some(text), |database| {
            database.model_results_of(|| database.query(text, &values::pairs(&params)))
        })?;
        let outcome = match outcome {
            Ok(output) => values::output(py, &output)?,
            Err(error) => values::exception(py, &error, None).into_value(py).into_bound(py).into_any(),
        };
        Ok((outcome, PyBytes::new(py, &results)))
    }

    fn add_model_results(&self, py: Python<'_>, results: &[u8]) -> PyResult<()> {
        self.0.run(py, None, |database| database.add_model_results(results))
    }

    fn call_tool(&self, py: Python<'_>, name: &str, arguments: &str, for_memory: bool) -> PyResult<String> {
        let call = if for_memory { Database::call_memory_tool } else { Database::call_tool };
        self.0.run(py, None, |database| call(database, name, arguments))
    }

    fn in_transaction(&self, py: Python<'_>) -> PyResult<bool> {
        self.0.run(py, None, |database| Ok(database.in_transaction()))
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py)
    }
}
