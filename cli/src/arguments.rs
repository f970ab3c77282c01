//! The command line's arguments.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Parser};
use clewdb::{Database, Properties, Value};

use crate::failure::Failure;
use crate::print::Format;

const EXAMPLES: &str = r#"Examples:
  clew kb                                     open the REPL, where `help` lists the statements
  clew kb -c 'EXTRACT FROM "docs/"'           build a graph from documents
  clew kb -c 'ASK $q' --param q='Who built the mill?'
  clew kb --format json < script.clew         one line of JSON for each statement
  clew kb --serve                             a web page, an HTTP API and MCP, on this machine
  clew kb --mcp --allow-write                 a memory for an agent

Exit status: 0, 1 for a failed statement, 2 for a wrong call."#;

const SCRIPT_FLAGS: [&str; 6] = ["command", "file", "param", "param_json", "keep_going", "doctor"];

/// Clew, an embedded graph database for retrieval.
///
/// With neither -c nor -f it opens a REPL, or runs standard input if that is not a terminal.
#[derive(Parser)]
#[command(name = "clew", version, arg_required_else_help = true, after_help = EXAMPLES)]
#[command(group = ArgGroup::new("server").args(["mcp", "serve"]).conflicts_with_all(SCRIPT_FLAGS))]
pub struct Arguments {
    /// The database's folder; the first write creates it
    #[arg(value_name = "DB", required_unless_present = "doctor")]
    pub database: Option<PathBuf>,

    /// Run these statements and exit
    // A script may begin with a comment, which looks like a flag.
    #[arg(short, long, value_name = "STATEMENTS", allow_hyphen_values = true)]
    pub command: Vec<String>,

    /// Run the statements in this file and exit
    #[arg(short, long, value_name = "SCRIPT", conflicts_with = "command")]
    pub file: Option<PathBuf>,

    /// Serve the database's tools over MCP on standard input and output
    #[arg(long)]
    pub mcp: bool,

    /// Serve a web page, POST /query and /mcp over HTTP, on a port or HOST:PORT [default: 127.0.0.1:2539]
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "127.0.0.1")]
    pub serve: Option<String>,

    /// Let the clients of --mcp or --serve write, and create the database if need be
    #[arg(long, requires = "server", conflicts_with = "read_only")]
    pub allow_write: bool,

    /// How long a request to --serve may take
    #[arg(long, value_name = "SECONDS", requires = "serve", default_value = "60", value_parser = seconds)]
    pub request_timeout: Duration,

    /// Keep the database in step with this folder until stopped, alone or beside --mcp or --serve
    #[arg(long, value_name = "FOLDER", conflicts_with_all = SCRIPT_FLAGS, conflicts_with = "read_only")]
    pub watch: Option<PathBuf>,

    /// See and change only this scope, such as user=ann; give it again to add a key
    #[arg(long, value_name = "KEY=VALUE", value_parser = scope_pair, conflicts_with = "doctor")]
    scope: Vec<(String, String)>,

    /// Try the models that are named, with DB's settings if it is given, and say what works and what to set
    #[arg(long, conflicts_with_all = ["command", "file"])]
    pub doctor: bool,

    /// How results are printed
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,

    /// After a statement fails, report it and run the next; the exit status is then 1
    #[arg(long)]
    pub keep_going: bool,

    /// Refuse every write
    #[arg(long)]
    pub read_only: bool,

    /// Bind $NAME to a string
    #[arg(long, value_name = "NAME=STRING", value_parser = string_parameter)]
    param: Vec<(String, Value)>,

    /// Bind $NAME to a JSON value
    #[arg(long, value_name = "NAME=JSON", value_parser = json_parameter)]
    param_json: Vec<(String, Value)>,
}

impl Arguments {
    /// The arguments, or the status to exit with once help or a refusal is printed.
    pub fn read(words: &[OsString]) -> Result<Self, u8> {
        Self::try_parse_from(words).map_err(|error| {
            if error.use_stderr() && json_was_asked_for(words) {
                let text = error.to_string();
                let reason = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
                return Failure::usage(reason.split_whitespace().collect::<Vec<_>>().join(" "))
                    .report(Format::Json);
            }
            let _ = error.print();
            if error.use_stderr() { 2 } else { 0 }
        })
    }

    /// Whether the command runs until it is stopped.
    pub fn is_service(&self) -> bool {
        self.mcp || self.serve.is_some() || self.watch.is_some()
    }

    /// The scope of `database` that is asked for, or else `database` itself.
    pub fn scope_of(&self, database: Database) -> clewdb::Result<Database> {
        self.scope.iter().try_fold(database, |database, (key, value)| database.scope(key, value))
    }

    pub fn parameters(&self) -> Result<Properties, Failure> {
        let mut parameters = Properties::new();
        for (name, value) in self.param.iter().chain(&self.param_json) {
            if parameters.insert(name.clone(), value.clone()).is_some() {
                return Err(Failure::usage(format!("the parameter {name} is given twice")));
            }
        }
        Ok(parameters)
    }
}

/// Read from the raw arguments, since they did not parse.
fn json_was_asked_for(words: &[OsString]) -> bool {
    words.iter().any(|word| word == "--format=json")
        || words.windows(2).any(|pair| pair == ["--format", "json"])
}

fn scope_pair(argument: &str) -> Result<(String, String), String> {
    match argument.split_once('=') {
        Some((key, value)) if !key.is_empty() && !value.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("write a key, = and a value, as in user=ann".to_owned()),
    }
}

fn seconds(argument: &str) -> Result<Duration, String> {
    match argument.parse() {
        Ok(seconds) if (0.001..=86_400.0).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("write a number of seconds from 0.001 to 86400".to_owned()),
    }
}

fn name_and_value(argument: &str) -> Result<(String, &str), String> {
    match argument.trim_start_matches('$').split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value)),
        _ => Err("write a name, = and the value".to_owned()),
    }
}

fn string_parameter(argument: &str) -> Result<(String, Value), String> {
    name_and_value(argument).map(|(name, text)| (name, text.into()))
}

fn json_parameter(argument: &str) -> Result<(String, Value), String> {
    let (name, json) = name_and_value(argument)?;
    let value = serde_json::from_str(json)
        .map_err(|error| format!("not JSON ({error}); --param takes plain text"))?;
    Ok((name, value))
}
