//! Values, outputs and errors, between their Rust and Python forms.

use clewdb::{Output, Properties, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

/// Far above what the engine accepts. It stops a list that holds itself.
const DEEPEST: usize = 256;

/// The entries of a dict whose keys are strings.
pub fn properties(entries: &Bound<'_, PyDict>) -> PyResult<Properties> {
    map(entries, 0)
}

fn map(entries: &Bound<'_, PyDict>, depth: usize) -> PyResult<Properties> {
    let entry = |(name, item): (Bound<'_, PyAny>, Bound<'_, PyAny>)| match name.cast::<PyString>() {
        Ok(name) => Ok((name.to_str()?.to_owned(), value(&item, depth + 1)?)),
        Err(_) => Err(PyTypeError::new_err(format!("the key {name:?} is not a string"))),
    };
    // Converting an item can run Python code, while another thread changes the dict.
    entries.copy()?.iter().map(entry).collect()
}

/// `clewdb._values.plain` turns any other object into one of the built-in types that are read here.
pub fn value(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > DEEPEST {
        Err(PyValueError::new_err("a value holds itself, or nests too deep"))
    } else if object.is_none() {
        Ok(Value::Null)
    } else if let Ok(text) = object.cast::<PyString>() {
        Ok(text.to_str()?.into())
    } else if let Ok(truth) = object.cast::<PyBool>() {
        Ok(truth.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        let too_big =
            |_| PyOverflowError::new_err(format!("{object} needs over 64 bits; pass it as a string"));
        object.extract().map(Value::Int).map_err(too_big)
    } else if let Ok(number) = object.cast::<PyFloat>() {
        // NaN is how pandas spells a missing value.
        Ok(Some(number.value()).filter(|number| !number.is_nan()).into())
    } else if let Ok(items) = object.cast::<PyList>() {
        items.iter().map(|item| value(&item, depth + 1)).collect::<PyResult<_>>().map(Value::List)
    } else if let Ok(entries) = object.cast::<PyDict>() {
        map(entries, depth).map(Value::Map)
    } else {
        value(&object.py().import("clewdb._values")?.call_method1("plain", (object,))?, depth + 1)
    }
}

/// The pairs that the engine takes as parameters and settings.
pub fn pairs(properties: &Properties) -> Vec<(&str, Value)> {
    properties.iter().map(|(name, value)| (name.as_str(), value.clone())).collect()
}

pub fn object<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(truth) => truth.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::String(text) => text.into_bound_py_any(py),
        Value::List(items) => {
            items.iter().map(|item| object(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Map(entries) => dict(py, entries).map(Bound::into_any),
        other => Err(PyTypeError::new_err(format!("{other} has no form in Python"))),
    }
}

pub fn dict<'py, 'a>(
    py: Python<'py>,
    entries: impl IntoIterator<Item = (impl IntoPyObject<'py>, &'a Value)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, value) in entries {
        dict.set_item(name, object(py, value)?)?;
    }
    Ok(dict)
}

/// The rows, the columns, the other fields and the warnings.
pub fn output<'py>(py: Python<'py>, output: &Output) -> PyResult<Bound<'py, PyAny>> {
    let columns = Vec::from_iter(output.columns().iter().map(|name| PyString::new(py, name)));
    let rows = output.rows().map(|row| dict(py, columns.iter().zip(row.values())));
    let rows = rows.collect::<PyResult<Vec<_>>>()?;
    (rows, columns, dict(py, output.fields())?, output.warnings()).into_bound_py_any(py)
}

/// The exception for `error`. Its span counts the characters of `text`, as Python's slices do.
pub fn exception(py: Python<'_>, error: &clewdb::Error, text: Option<&str>) -> PyErr {
    let characters = |end| Some(text?.get(..end)?.chars().count());
    let span = error.span().and_then(|span| characters(span.start).zip(characters(span.end)));
    raise(py, error.code().as_str(), error.message(), error.help(), span)
}

pub fn raise(
    py: Python<'_>,
    code: &str,
    message: &str,
    help: Option<&str>,
    span: Option<(usize, usize)>,
) -> PyErr {
    let made =
        py.import("clewdb.errors").and_then(|all| all.call_method1("_make", (code, message, help, span)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
