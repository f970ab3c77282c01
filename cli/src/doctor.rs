//! `--doctor`: prints what works of the models, and fails if one that is named does not.

use std::io::{self, Write};
use std::path::Path;

use clewdb::{Options, Output};
use console::style;

use crate::failure::Failure;
use crate::origin::Origin;
use crate::print::{Format, Printer, printable};

pub fn run(database: Option<&Path>, format: Format) -> Result<u8, Failure> {
    let opened = match database {
        Some(path) => Options::new().read_only(true).open(path),
        // A database that does not exist has the default settings, and only a write would create it.
        None => Options::new().open(std::env::temp_dir().join(format!("clew-doctor-{}", std::process::id()))),
    };
    let findings = opened
        .and_then(|database| database.doctor())
        .map_err(|error| Failure::statement(&error, "", &Origin::default()))?;
    let printed =
        if format == Format::Table { print(&findings) } else { Printer::new(format).print(&findings) };
    printed.map_err(|error| Failure::output(&error))?;
    let has_failed = findings.rows().any(|row| row["status"].as_str() == Some("failed"));
    Ok(has_failed.into())
}

fn print(findings: &Output) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for row in findings.rows() {
        let [check, status, detail, remedy] =
            ["check", "status", "detail", "remedy"].map(|name| row[name].as_str().unwrap_or_default());
        let mark = match status {
            "ok" => style(status).green(),
            "failed" => style(status).red(),
            _ => style(status).yellow(),
        };
        writeln!(out, "{}: {mark}", style(check).bold())?;
        for line in [detail, remedy].into_iter().filter(|line| !line.is_empty()) {
            writeln!(out, "  {}", printable(line))?;
        }
    }
    Ok(())
}
