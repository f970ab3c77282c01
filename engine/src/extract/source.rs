//! A source as one statement reads it: under what it remembers, and what the statement says.

use std::path::Path;

use clewdb_storage::{Properties, Transaction, View};

use super::forgotten::Forgotten;
use super::moves::MoveFinder;
use super::source_options::{SourceOptions, StatementSettings};
use super::sources;
use crate::Result;
use crate::base::stored::SOURCE_PATHS;
use crate::settings::Settings;

pub(super) struct Source {
    /// The name that the graph knows it by.
    pub name: String,
    /// Its new path, which becomes its name with the statement's last commit.
    pub moved_to: Option<String>,
    /// The full paths that the statement reads it from, if `AS` names it.
    pub paths: Vec<String>,
    pub settings: Settings,
    pub options: SourceOptions,
    /// Whether the statement's options are the source's from now on.
    pub remembers: bool,
}

impl Source {
    /// The source of this name. There is no `view` before the first write.
    pub fn named(view: Option<&View>, name: String, statement: StatementSettings<'_>) -> Result<Self> {
        let options = view.map(|view| SourceOptions::load(view, &name)).transpose()?.flatten();
        Self::new(view, name, options.unwrap_or_default(), statement)
    }

    /// The source at `path`, which may have been elsewhere before.
    pub fn at(
        view: Option<&View>,
        path: &Path,
        statement: StatementSettings<'_>,
        moves: &mut MoveFinder<'_>,
    ) -> Result<Self> {
        let name = sources::of_path(path);
        let Some(known) = view else { return Self::named(view, name, statement) };
        if sources::exists(known, &name)? {
            return Self::named(view, name, statement);
        }
        // A file of a folder that is a source is read as the folder's others are.
        let folder = Path::new(&name).parent().map(|folder| folder.to_string_lossy());
        if let Some(folder) = folder
            && !path.is_dir()
            && let Some(options) = SourceOptions::load(known, &folder)?
        {
            return Ok(Self { remembers: false, ..Self::new(view, name, options, statement)? });
        }
        match moves.former_source(known, Path::new(&name))? {
            Some(former) => Ok(Self { moved_to: Some(name), ..Self::named(view, former, statement)? }),
            None => Self::named(view, name, statement),
        }
    }

    fn new(
        view: Option<&View>,
        name: String,
        mut options: SourceOptions,
        statement: StatementSettings<'_>,
    ) -> Result<Self> {
        options.update(view, statement)?;
        // The documents of `EXTRACT TEXT` have nothing in common.
        let remembers = !name.is_empty();
        let settings = options.settings(statement)?;
        Ok(Self { name, moved_to: None, paths: Vec::new(), settings, options, remembers })
    }

    /// Stores what the statement changes about it, and says whether there is anything.
    pub fn save(&self, tx: &mut Transaction) -> Result<bool> {
        let mut has_restored = false;
        if self.settings.files.restore_forgotten {
            has_restored = !Forgotten::take(tx, &self.name)?.is_empty();
            has_restored |= super::graph::deleted::restore(tx)?;
        }
        let has_new_options = self.remembers && self.options.save(tx, &self.name)?;
        let has_new_paths =
            !self.paths.is_empty() && SOURCE_PATHS.get(tx.view(), &self.name)?.as_ref() != Some(&self.paths);
        if has_new_paths {
            SOURCE_PATHS.put(tx, &self.name, &self.paths);
        }
        Ok(has_restored || has_new_options || has_new_paths)
    }

    /// The settings that earlier statements have given it, for the result to show.
    pub fn recalled(&self, statement: StatementSettings<'_>) -> Option<(String, Properties)> {
        let recalled = self.options.recalled(statement);
        let name = self.moved_to.as_ref().unwrap_or(&self.name);
        (!recalled.is_empty()).then(|| (name.clone(), recalled))
    }
}

/// The distinct settings of `sources`, and the place of each source's among them. Sources that are read alike share
/// their model's calls and its ontology.
pub(super) fn distinct_settings(sources: &[Source]) -> (Vec<&Settings>, Vec<usize>) {
    let mut distinct: Vec<&Settings> = Vec::new();
    let mut places = Vec::with_capacity(sources.len());
    for Source { settings, .. } in sources {
        let place = distinct.iter().position(|&other| other == settings).unwrap_or(distinct.len());
        if place == distinct.len() {
            distinct.push(settings);
        }
        places.push(place);
    }
    (distinct, places)
}
