//! Why the command stops: how that is shown, and the exit status that follows.

use std::fmt::Write as _;
use std::io;

use console::{measure_text_width, style};
use serde_json::{Value, json};

use crate::origin::Origin;
use crate::print::{self, Format, Printer, printable};

const FAILED: u8 = 1;
const WRONG_CALL: u8 = 2;
/// What a shell reports for a process that a closed pipe ended.
const PIPE_CLOSED: u8 = 141;

/// How many characters are shown on each side of a fault, and of the fault itself.
const CONTEXT: usize = 60;

pub enum Failure {
    Error(Box<Report>),
    /// Nobody reads the results any more, as after `| head`. That is worth no message, but a script cut
    /// short must not pass for a success.
    OutputClosed,
}

pub struct Report {
    code: &'static str,
    message: String,
    help: Option<String>,
    place: Option<Place>,
    status: u8,
}

struct Place {
    script: Option<String>,
    line: usize,
    column: usize,
    /// The line at fault: before the fault, the fault, and after it.
    excerpt: [String; 3],
}

impl Failure {
    fn new(code: &'static str, message: String, status: u8) -> Self {
        Self::Error(Box::new(Report { code, message, help: None, place: None, status }))
    }

    pub fn usage(message: String) -> Self {
        Self::new("usage", message, WRONG_CALL)
    }

    pub fn io(message: String) -> Self {
        Self::new(clewdb::Code::Io.as_str(), message, FAILED)
    }

    pub fn unfinished_transaction() -> Self {
        let message = "the transaction was rolled back: the input ended before COMMIT".to_owned();
        Self::new(clewdb::Code::Transaction.as_str(), message, FAILED)
    }

    pub fn output(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::io(format!("cannot write the results: {error}")),
        }
    }

    /// An error in running `text`.
    pub fn statement(error: &clewdb::Error, text: &str, origin: &Origin) -> Self {
        let place = error.span().and_then(|span| {
            let before = text.get(..span.start)?;
            let fault = text.get(span.clone())?;
            let after = text.get(span.end..)?;
            let (line, column) = origin.position_after(before);
            let first_line = |text: &str| head(text.lines().next().unwrap_or_default());
            let after = if fault.contains('\n') { "" } else { after };
            let excerpt = [tail(before.rsplit('\n').next()?), first_line(fault), first_line(after)];
            Some(Place { script: origin.name.clone(), line, column, excerpt })
        });
        let code = error.code().as_str();
        let message = error.message().to_owned();
        Self::Error(Box::new(Report {
            code,
            message,
            help: error.help().map(str::to_owned),
            place,
            status: FAILED,
        }))
    }

    /// An error that has no place in a text.
    pub fn of(error: &clewdb::Error) -> Self {
        Self::statement(error, "", &Origin::default())
    }

    /// The object that `--format json` prints.
    pub fn json(&self) -> Value {
        match self {
            Self::Error(report) => report.json(),
            Self::OutputClosed => Value::Null,
        }
    }

    /// For `--keep-going`: prints a statement's error, in JSON as that statement's line. It gives back a failure that
    /// ends the script all the same, which is Ctrl-C or a closed output.
    pub fn report_and_go_on(self, printer: &mut Printer) -> Result<(), Self> {
        match self {
            Self::Error(report) if report.code != clewdb::Code::Cancelled.as_str() => {
                if printer.format == Format::Json {
                    return printer
                        .print_line(&report.json().to_string())
                        .map_err(|error| Self::output(&error));
                }
                print::note(report.drawn());
                Ok(())
            }
            fatal => Err(fatal),
        }
    }

    /// Prints the failure on standard error.
    pub fn report(self, format: Format) -> u8 {
        match self {
            Self::OutputClosed => PIPE_CLOSED,
            Self::Error(report) => {
                print::note(if format == Format::Json { report.json().to_string() } else { report.drawn() });
                report.status
            }
        }
    }
}

impl Report {
    fn json(&self) -> Value {
        let message =
            self.help.iter().fold(self.message.clone(), |message, help| format!("{message}; {help}"));
        let mut error = json!({"code": self.code, "message": message});
        if let Some(place) = &self.place {
            error["line"] = place.line.into();
            error["column"] = place.column.into();
        }
        json!({"error": error})
    }

    fn drawn(&self) -> String {
        let title = style(format!("error[{}]", self.code)).red().bold().for_stderr();
        let mut text = format!("{title}: {}", printable(&self.message));
        let help = printable(self.help.as_deref().unwrap_or_default());
        match &self.place {
            Some(Place { script, line, column, excerpt }) => {
                let [before, fault, after] = excerpt.each_ref().map(|part| printable(part));
                let indent = " ".repeat(measure_text_width(&before));
                let carets = style("^".repeat(measure_text_width(&fault).max(1))).red().for_stderr();
                let script =
                    script.as_deref().map(|name| format!(" of {}", printable(name))).unwrap_or_default();
                let marked = format!("{indent}{carets} {help}");
                let _ = write!(text, "\n  {before}{fault}{after}\n  {}", marked.trim_end());
                let _ = write!(text, "\n  at line {line}, column {column}{script}");
            }
            None if help.is_empty() => {}
            None => text += &format!("\n  {help}"),
        }
        text
    }
}

fn head(text: &str) -> String {
    text.char_indices().nth(CONTEXT).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

fn tail(text: &str) -> String {
    text.char_indices()
        .nth_back(CONTEXT)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("…{}", &text[at..]))
}
