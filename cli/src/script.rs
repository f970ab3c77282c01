//! Runs a file or standard input as it arrives: a statement runs as soon as the line that ends it is read,
//! so a program can hold a conversation over a pipe, and a long script needs no memory for its past.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use clewdb_query::MAX_STATEMENT_BYTES;
use clewdb_query::scan::{Splitter, Token, tokens};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::failure::Failure;
use crate::origin::Origin;
use crate::session::Session;

/// A script's name and its text as UTF-8. A byte-order mark, which Windows editors write, is honoured.
pub fn open(path: &Path) -> Result<(String, impl BufRead + use<>), Failure> {
    let name = path.display().to_string();
    let file = match File::open(path) {
        Ok(_) if path.is_dir() => Err("it is a folder".to_owned()),
        opened => opened.map_err(|error| error.to_string()),
    };
    let file = file.map_err(|cause| Failure::usage(format!("cannot read the script {name}: {cause}")))?;
    Ok((
        name,
        BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)),
    ))
}

/// Runs the texts of `-c`.
pub fn commands(session: &mut Session, texts: &[String]) -> Result<(), Failure> {
    let mut printed = 0;
    let origin = Origin::default();
    if session.keeps_going {
        return texts.iter().try_for_each(|text| run(session, text, &origin));
    }
    match texts.iter().try_for_each(|text| session.run_then(text, &origin, |_, _| printed += 1)) {
        // Only the last statement's rows went unread, so all that was asked for is done.
        Err(Failure::OutputClosed)
            if printed + 1 == texts.iter().map(|text| statement_count(text)).sum::<usize>() =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

/// Runs the statements of `text`: up to the first error, or with `--keep-going` all of them.
fn run(session: &mut Session, text: &str, origin: &Origin) -> Result<(), Failure> {
    if !session.keeps_going {
        return session.run(text, origin);
    }
    let semicolons = tokens(text, 0).filter(|token| token.value == Token::Mark(';'));
    let mut origin = origin.clone();
    let mut start = 0;
    for end in semicolons.map(|token| token.span.end).chain([text.len()]) {
        if let Err(failure) = session.run(&text[start..end], &origin) {
            failure.report_and_go_on(&mut session.printer)?;
            session.has_failed = true;
        }
        origin.advance(&text[start..end]);
        start = end;
    }
    Ok(())
}

fn statement_count(text: &str) -> usize {
    let tokens: Vec<_> =
        tokens(text, 0).map(|token| token.value).filter(|&token| token != Token::Comment).collect();
    tokens.split(|&token| token == Token::Mark(';')).filter(|statement| !statement.is_empty()).count()
}

pub fn stream(session: &mut Session, mut input: impl BufRead, name: String) -> Result<(), Failure> {
    let mut origin = Origin::start_of(&name);
    let mut splitter = Splitter::default();
    let mut pending = String::new();
    loop {
        let start = pending.len();
        let read = input.read_line(&mut pending).map_err(|error| {
            Failure::io(format!("cannot read line {} of {name}: {error}", origin.position_after(&pending).0))
        })?;
        if read == 0 {
            return run(session, &pending, &origin);
        }
        let end = splitter.feed(&pending[start..]).map(|end| start + end);
        // A statement that outgrows the limit is handed over unfinished, for the parser to refuse.
        let whole =
            !splitter.within_statement() || (end.is_none() && pending.len() > 2 * MAX_STATEMENT_BYTES);
        if let Some(end) = if whole { Some(pending.len()) } else { end } {
            run(session, &pending[..end], &origin)?;
            origin.advance(&pending[..end]);
            pending.drain(..end);
        }
    }
}
