//! The `clew` command: a REPL, a server, or a script's results on standard output. It is a library only so that the
//! Python package can run it too.
//!
//! Every script feeds text to one session, which runs it statement by statement and prints each result
//! as soon as it is done.

mod arguments;
mod doctor;
mod failure;
mod hint;
mod interrupt;
mod mcp;
mod origin;
mod print;
mod progress;
mod repl;
mod script;
mod serve;
mod service;
mod session;
mod watch;
mod workers;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use arguments::Arguments;
use failure::Failure;
use print::Format;
use session::Session;

/// Runs the command with these words, its own name first, and gives its exit status.
pub fn main(words: &[OsString]) -> u8 {
    // A parser that panics on a damaged document is caught, and the document is named in a warning.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some("clew-reader") {
            report(panic);
        }
    }));
    let arguments = match Arguments::read(words) {
        Ok(arguments) => arguments,
        Err(status) => return status,
    };
    run(&arguments).unwrap_or_else(|failure| failure.report(arguments.format))
}

fn run(arguments: &Arguments) -> Result<u8, Failure> {
    let path = match &arguments.database {
        Some(path) if !arguments.doctor => path,
        path => return doctor::run(path.as_deref(), arguments.format),
    };
    if arguments.is_service() {
        return service::run(path, arguments).map(|()| 0);
    }
    let parameters = arguments.parameters()?;
    let file = arguments.file.as_deref().map(script::open).transpose()?;
    let mut session = Session::open(path, arguments, parameters)?;
    let outcome = if !arguments.command.is_empty() {
        script::commands(&mut session, &arguments.command)
    } else if let Some((name, file)) = file {
        script::stream(&mut session, file, name)
    } else if io::stdin().is_terminal() {
        repl::run(&mut session, path)
    } else {
        script::stream(&mut session, io::stdin().lock(), "stdin".to_owned())
    };
    let status = u8::from(session.has_failed);
    let outcome = outcome.map(|()| status);
    match outcome {
        Ok(_) if session.database.in_transaction() => Err(Failure::unfinished_transaction()),
        // In JSON the error must stay the only line.
        Err(_) if session.database.in_transaction() && arguments.format != Format::Json => {
            print::warning(arguments.format, "the open transaction is rolled back");
            outcome
        }
        _ => outcome,
    }
}
