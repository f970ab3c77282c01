//! Regular expressions that are constants of the program.

use regex::Regex;

pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants")
}
