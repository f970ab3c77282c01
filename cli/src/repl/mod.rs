//! The REPL: reads statements with a line editor, and outlives their errors.

mod editor;
mod help;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use clewdb::{Database, Output, Setting, Value};
use console::style;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::failure::Failure;
use crate::origin::Origin;
use crate::print::{self, Format};
use crate::session::Session;
use editor::{Language, Vocabulary};

const HISTORY_ENTRIES: usize = 2_000;

/// What the REPL itself understands. No statement begins with one of these words.
enum Command<'a> {
    Help(&'a str),
    Full,
    Quit,
}

impl<'a> Command<'a> {
    fn read(input: &'a str) -> Option<Self> {
        // Other databases' shells spell theirs `.help` and `\q`.
        let input = input.trim().trim_end_matches(';').trim_start_matches(['.', '\\']);
        let (word, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        match word.to_lowercase().as_str() {
            "help" | "?" => Some(Self::Help(rest)),
            "full" => Some(Self::Full),
            "quit" | "exit" | "q" => Some(Self::Quit),
            _ => None,
        }
    }
}

pub fn run(session: &mut Session, path: &Path) -> Result<(), Failure> {
    let terminal = |error: ReadlineError| Failure::io(format!("cannot read the terminal: {error}"));
    let config = Config::builder().completion_type(CompletionType::List).history_ignore_space(true);
    let config = config.max_history_size(HISTORY_ENTRIES).map_err(terminal)?.build();
    let mut editor = Editor::<_, FileHistory>::with_config(config).map_err(terminal)?;
    let database = Rc::clone(&session.database);
    editor.set_helper(Some(Language { vocabulary: move || vocabulary(&database) }));
    let mut history = history_file();
    if let Some(file) = history.as_ref().filter(|file| file.exists()) {
        forget_history_on_failure(editor.load_history(&file.clone()), &mut history);
    }

    let format = session.printer.format;
    session.make_interactive();
    greet(path);
    let mut last = None;
    loop {
        let input =
            match editor.readline(if session.database.in_transaction() { "clew*> " } else { "clew> " }) {
                Ok(input) => input,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(terminal(error)),
            };
        editor.add_history_entry(input.trim_end()).map_err(terminal)?;
        if let Some(file) = &history {
            forget_history_on_failure(editor.append_history(file), &mut history);
        }
        let outcome = match Command::read(&input) {
            Some(Command::Quit) => return Ok(()),
            Some(Command::Help(subject)) => {
                writeln!(io::stdout(), "{}\n", help::page(subject)).map_err(|error| Failure::output(&error))
            }
            Some(Command::Full) => print_in_full(session, last.as_ref()),
            None => session.run_then(&input, &Origin::default(), |output, took| {
                if format != Format::Json {
                    print::note(style(summary(&output, took)).dim().for_stderr());
                }
                last = Some(output);
            }),
        };
        match outcome {
            Ok(()) => {}
            Err(closed @ Failure::OutputClosed) => return Err(closed),
            Err(failure) => drop(failure.report(format)),
        }
    }
}

fn greet(path: &Path) {
    let version = env!("CARGO_PKG_VERSION");
    print::note(format_args!(
        "Clew {version}. Statements end with ;  Type help for help, and quit to leave."
    ));
    if !path.exists() {
        print::note(format_args!("{} does not exist yet: the first write creates it.", path.display()));
    }
}

fn history_file() -> Option<PathBuf> {
    match std::env::var_os("CLEW_HISTORY") {
        Some(path) => (!path.is_empty()).then(|| path.into()),
        None => Some(std::env::home_dir()?.join(".clew_history")),
    }
}

fn forget_history_on_failure(outcome: rustyline::Result<()>, file: &mut Option<PathBuf>) {
    if let Err(error) = outcome
        && let Some(file) = file.take()
    {
        print::warning(Format::Table, &format!("history is not kept in {}: {error}", file.display()));
    }
}

fn print_in_full(session: &mut Session, last: Option<&Output>) -> Result<(), Failure> {
    let last = last
        .ok_or_else(|| Failure::usage("`full` prints the last result, and there is none yet".to_owned()))?;
    session.printer.shorten = false;
    let printed = session.printer.print(last);
    session.printer.shorten = true;
    printed.map_err(|error| Failure::output(&error))
}

fn summary(output: &Output, took: Duration) -> String {
    match output.rows().len() {
        0 if output.columns().is_empty() => format!("{} in {took:.1?}", changes(output)),
        1 => format!("1 row in {took:.1?}"),
        count => format!("{count} rows in {took:.1?}"),
    }
}

/// What a write touched.
fn changes(output: &Output) -> String {
    let counts = output.field("changes").and_then(Value::as_map);
    let count = |noun: &str| match counts?.get(&format!("{noun}s"))?.as_i64()? {
        0 => None,
        1 => Some(format!("1 {noun}")),
        count => Some(format!("{count} {noun}s")),
    };
    match (count("node"), count("edge")) {
        (Some(nodes), Some(edges)) => format!("{nodes} and {edges} changed"),
        (Some(only), None) | (None, Some(only)) => format!("{only} changed"),
        (None, None) => if counts.is_some() { "nothing changed" } else { "done" }.to_owned(),
    }
}

fn vocabulary(database: &Database) -> Vocabulary {
    let settings = Setting::all().iter().map(|setting| setting.name().to_owned()).collect();
    // A database that does not exist yet has no types to offer.
    let Ok(schema) = database.schema() else { return Vocabulary { settings, ..Vocabulary::default() } };
    let mut edge_types: Vec<_> = schema.edges.into_iter().map(|edges| edges.kind).collect();
    edge_types.dedup();
    Vocabulary {
        node_types: schema.nodes.into_iter().chain(schema.labels).map(|nodes| nodes.kind).collect(),
        edge_types,
        settings,
    }
}
