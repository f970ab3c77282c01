//! A snapshot of what the command offers by name. `scripts/rust_api.py` keeps the library's.

use std::collections::BTreeSet;
use std::fs;

use clewdb::{Database, Setting};

fn surface() -> BTreeSet<String> {
    let help = super::clew(".".as_ref(), &["--help"]);
    let options = help.lines().map(str::trim).filter(|line| line.starts_with('-'));
    let flags = options
        .flat_map(|line| line.split([' ', ',']).filter(|word| word.starts_with('-') && word.len() > 1));
    let mut lines = BTreeSet::from_iter(flags.map(|flag| format!("flag {flag}")));
    for setting in Setting::all() {
        lines.insert(format!("setting {}", setting.name()));
        lines.extend(setting.choices().iter().map(|choice| format!("setting {} = {choice}", setting.name())));
    }
    for tool in Database::tools() {
        lines.insert(format!("tool {}", tool.name));
        let arguments = tool.parameters["properties"].as_object().into_iter().flatten();
        lines
            .extend(arguments.map(|(name, schema)| format!("tool {} {name}: {}", tool.name, schema["type"])));
    }
    lines
}

#[test]
fn no_flag_setting_or_tool_is_lost() {
    let (path, now) = (super::beside("surface.txt"), surface());
    let then = BTreeSet::from_iter(fs::read_to_string(&path).unwrap().lines().map(str::to_owned));
    assert_eq!(Vec::from_iter(then.difference(&now)), [""; 0], "what a release has offered must stay");
    if std::env::var_os("CLEW_BLESS").is_some() {
        return fs::write(path, String::from_iter(now.iter().map(|line| format!("{line}\n")))).unwrap();
    }
    assert_eq!(Vec::from_iter(now.difference(&then)), [""; 0], "to promise these too, run with CLEW_BLESS=1");
}
