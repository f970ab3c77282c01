//! A Jupyter notebook: its prose, its code, and what that printed.

use serde::Deserialize;
use serde_json::Value as Json;

use super::Converted;
use crate::Result;
use crate::formats::Place;
use crate::formats::documents::markdown;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Json,
    #[serde(default)]
    outputs: Vec<Json>,
}

pub(super) fn read(json: &str, place: Place<'_>) -> Result<Converted> {
    let notebook: Notebook = serde_json::from_str(json)
        .map_err(|cause| place.error(format!("this is no Jupyter notebook of version 4: {cause}")))?;
    let mut blocks = Vec::new();
    for cell in notebook.cells {
        if cell.cell_type == "markdown" {
            blocks.push(joined(&cell.source));
            continue;
        }
        let printed =
            cell.outputs.iter().map(|output| output.get("text").unwrap_or(&output["data"]["text/plain"]));
        for code in std::iter::once(&cell.source).chain(printed).map(joined).filter(|code| !code.is_empty()) {
            blocks.push(format!("```\n{code}\n```"));
        }
    }
    let (text, links) = markdown::clean(&blocks.join("\n\n"));
    Ok(Converted { title: markdown::first_heading(&text, true), text, links, ..Converted::default() })
}

/// A text is one string, or a list of its lines.
fn joined(text: &Json) -> String {
    let lines = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    String::from_iter(lines.iter().filter_map(Json::as_str)).trim_end().to_owned()
}
