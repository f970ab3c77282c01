//! `help`, from `help.txt`: each topic there starts with `# ` and the words that call it up.

use clewdb::Setting;
use clewdb_query::nearest;

fn topics() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("help.txt").split("\n# ").filter_map(|topic| topic.trim_start_matches("# ").split_once('\n'))
}

/// The page for the first word of `subject`, or the overview for none.
pub fn page(subject: &str) -> String {
    let word = subject.split_whitespace().next().unwrap_or("help");
    if let Some(setting) = Setting::all().iter().find(|setting| setting.name().eq_ignore_ascii_case(word)) {
        let name = setting.name();
        let help = setting.help();
        let takes = setting.takes();
        let default = setting.default_value();
        return format!("SET {name} = …\n\n{help}\nIt takes {takes}. The default is {default}.");
    }
    match topics().find(|(names, _)| names.split(' ').any(|name| name.eq_ignore_ascii_case(word))) {
        Some((_, text)) => text.trim().to_owned(),
        None => match nearest(word, topics().flat_map(|(names, _)| names.split(' '))) {
            Some(name) => format!("There is no help on {word:?}. Did you mean help {name}?"),
            None => format!("There is no help on {word:?}. Plain help lists the topics."),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topics_are_found_by_any_of_their_names_in_any_case() {
        assert!(page("").contains("SEARCH"));
        assert!(page("rollback").starts_with("BEGIN"));
        assert!(page("chunk_size").contains("from 16"));
        assert!(page("serch").ends_with("Did you mean help SEARCH?"));
    }

    #[test]
    fn every_example_parses() {
        let examples: Vec<_> = topics()
            .flat_map(|(_, text)| text.lines())
            .filter_map(|line| line.strip_prefix("  > "))
            .collect();
        assert!(examples.len() > 20);
        for example in examples {
            assert!(matches!(clewdb_query::parse_next(example, 0), Ok(Some(_))), "{example}");
        }
    }
}
