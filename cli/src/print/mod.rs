//! Results go to standard output in one of three formats; everything else goes to standard error.

mod agents;
mod answer;
mod page;
mod table;
mod wrap;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use clewdb::Output;
use console::style;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Tables, for people
    #[default]
    Table,
    /// One line for each statement: an object with `rows`
    Json,
    /// The rows, under a header
    Csv,
}

pub struct Printer {
    pub format: Format,
    /// Whether long tables and cells are shortened, as in the REPL.
    pub shorten: bool,
    out: BufWriter<Stdout>,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self { format, shorten: false, out: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    /// Prints one statement's result and flushes it, since the reader may wait for it before it writes more.
    pub fn print(&mut self, output: &Output) -> io::Result<()> {
        match self.format {
            Format::Table => page::write(&mut self.out, output, self.shorten)?,
            Format::Csv => output.write_csv(&mut self.out)?,
            Format::Json => {
                serde_json::to_writer(&mut self.out, output)?;
                self.out.write_all(b"\n")?;
            }
        }
        self.out.flush()?;
        for text in output.warnings().iter() {
            warning(self.format, text);
        }
        Ok(())
    }

    /// Prints a line in place of a result.
    pub fn print_line(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.out, "{line}")?;
        self.out.flush()
    }
}

/// Writes a line on standard error. If that is closed there is nowhere left to complain.
pub fn note(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warning(format: Format, text: &str) {
    match format {
        Format::Json => note(serde_json::json!({"warning": {"message": text}})),
        _ => note(format_args!("{}: {}", style("warning").yellow().bold().for_stderr(), printable(text))),
    }
}

/// Text that cannot drive a terminal: escape sequences, control characters and changes of writing direction
/// are dropped. Line feeds stay, and a tab becomes a space.
pub fn printable(text: &str) -> Cow<'_, str> {
    let drives = |c: char| {
        (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(drives) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(console::strip_ansi_codes(text).replace('\t', " ").replace(drives, ""))
}
