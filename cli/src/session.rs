//! An open database with its parameters and printer: runs text, and prints each result as it is done.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use clewdb::{Database, Options, Output, Properties};

use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::hint;
use crate::interrupt::Interrupt;
use crate::origin::Origin;
use crate::print::{self, Format, Printer};
use crate::progress::Bar;

pub struct Session {
    /// Shared, not cloned, with the REPL's completion: a clone would not see the open transaction.
    pub database: Rc<Database>,
    pub printer: Printer,
    pub keeps_going: bool,
    /// Whether a statement failed, and the script went on.
    pub has_failed: bool,
    parameters: Properties,
    interrupt: Interrupt,
    bar: Bar,
}

impl Session {
    pub fn open(path: &Path, arguments: &Arguments, parameters: Properties) -> Result<Self, Failure> {
        let opened = Options::new().read_only(arguments.read_only).open(path);
        let database =
            opened.and_then(|root| arguments.scope_of(root)).map_err(|error| Failure::of(&error))?;
        let interrupt = Interrupt::install()?;
        let bar = Bar::default();
        let shown = bar.clone();
        let database =
            database.with_cancel(interrupt.cancel()).with_progress(move |progress| shown.show(progress));
        Ok(Self {
            database: Rc::new(database),
            printer: Printer::new(arguments.format),
            keeps_going: arguments.keep_going,
            has_failed: false,
            parameters,
            interrupt,
            bar,
        })
    }

    pub fn make_interactive(&mut self) {
        self.printer.shorten = true;
        self.interrupt.never_exit();
    }

    /// Runs the statements of `text` up to the first error.
    pub fn run(&mut self, text: &str, origin: &Origin) -> Result<(), Failure> {
        self.run_then(text, origin, |_, _| {})
    }

    /// Like [`Self::run`], and hands each printed result on with the time that its statement took.
    pub fn run_then(
        &mut self,
        text: &str,
        origin: &Origin,
        mut then: impl FnMut(Output, Duration),
    ) -> Result<(), Failure> {
        let parameters: Vec<_> =
            self.parameters.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        let _running = self.interrupt.running();
        let mut started = Instant::now();
        for outcome in self.database.script(text, &parameters) {
            let took = started.elapsed();
            self.bar.clear();
            let output = outcome.map_err(|error| Failure::statement(&error, text, origin))?;
            self.printer.print(&output).map_err(|error| Failure::output(&error))?;
            if self.printer.format == Format::Table
                && io::stderr().is_terminal()
                && let Some(hint) = hint::after(&self.database, &output)
            {
                print::note(format_args!("hint: {hint}"));
            }
            then(output, took);
            started = Instant::now();
        }
        Ok(())
    }
}
