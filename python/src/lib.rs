//! The native core of the Python package: connections and studies, with values and errors translated.
//!
//! The package's typed methods are Python, and reach the engine as statements with bound parameters. Every call
//! into the engine lets go of the GIL first, since the engine's threads take it to report progress.

mod connection;
mod handle;
mod interrupt;
mod study;
mod values;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{connection::Connection, study::Study};

    /// The release that this module was built from.
    #[pyfunction]
    fn version() -> &'static str {
        env!("CARGO_PKG_VERSION")
    }

    /// Runs the `clew` command, and gives its exit status.
    #[pyfunction]
    fn command(py: Python<'_>, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| clewdb_cli::main(&words))
    }

    /// The JSON of each tool's schema.
    #[pyfunction]
    fn tools(for_memory: bool) -> Vec<String> {
        let tools = if for_memory { clewdb::Database::memory_tools() } else { clewdb::Database::tools() };
        tools.iter().map(|tool| tool.to_json().to_string()).collect()
    }

    /// Fails unless `text` is one whole condition, which cannot then reach beyond its place in a statement.
    #[pyfunction]
    fn check_condition(py: Python<'_>, text: &str) -> PyResult<()> {
        let parsed = clewdb_query::parse_condition(text);
        parsed.map(drop).map_err(|error| crate::values::exception(py, &error.into(), Some(text)))
    }
}
