//! The grammar's rules as users know them: their names, and which statement takes which clauses.

use clewdb_grammar::Rule;

pub(crate) const SOURCES: &[Rule] = {
    use Rule::*;
    &[SEARCH, NODES, NEIGHBORS, EDGES, PATH, EXPLORE, NEAREST, PAGERANK, COMPONENTS, COMMUNITIES, TOPICS]
};
pub(crate) const STEPS: &[Rule] = {
    use Rule::*;
    &[NEIGHBORS, PAGERANK, WHERE, RANK, ORDER, LIMIT, OFFSET, COUNT, RETURN, UPDATE, DELETE, FORGET, EXPORT]
};

/// The clauses that may follow a keyword, each named by its first rule. `PUT` is known by its second
/// keyword, and a set operation by its bracket.
pub(crate) fn taken_by(keyword: Rule) -> &'static [Rule] {
    use Rule::*;
    match keyword {
        SEARCH | EXPLORE | NODES | TOPICS => &[TYPE, WHERE, LIMIT, OFFSET, WITH],
        NEIGHBORS => &[OF, OUT, IN, VIA, HOPS, TYPE, WHERE, RANK, LIMIT, OFFSET, WITH],
        EDGES => &[OF, OUT, IN, VIA, WHERE, LIMIT, OFFSET, WITH],
        PATH => &[FROM, TO, OUT, IN, VIA, HOPS, TYPE, WEIGHT, LIMIT, OFFSET, WITH],
        NEAREST => &[TO, BY, TYPE, WHERE, LIMIT, OFFSET, WITH],
        PAGERANK => &[FROM, OUT, IN, BOTH, VIA, WEIGHT, TYPE, WHERE, LIMIT, OFFSET, WITH],
        COMPONENTS => &[VIA, TYPE, WHERE, LIMIT, OFFSET, WITH],
        COMMUNITIES => &[VIA, WEIGHT, TYPE, WHERE, LIMIT, OFFSET, WITH],
        open_round => &[LIMIT, OFFSET, WITH],
        NODE => &[TYPE, map],
        EDGE => &[map],
        IMPORT => &[NODES, EDGES, FROM, WITH],
        EXPORT | BACKUP | COMPARE => &[TO, WITH],
        EXTRACT => &[FROM, TEXT, AS, map, WITH],
        ASK => &[TYPE, WHERE, LIMIT, WITH],
        EVAL => &[ON, TYPE, WHERE, SPLIT, LIMIT, BY, REPORT, WITH],
        TUNE => &[
            SEARCH, EXPLORE, ASK, ON, MAXIMIZE, TYPE, WHERE, SPLIT, LIMIT, OVER, TRIALS, HOLDOUT, REPORT,
            WITH,
        ],
        DISTILL => &[FROM, TO, TYPE, SPLIT, LIMIT, WITH],
        LEARN => &[FROM, TYPE, SPLIT, LIMIT, HOLDOUT, WITH],
        FORGET | DOCUMENTS | APPLY | CHECK | COMPACT => &[WITH],
        _ => &[],
    }
}

pub(crate) fn clause_name(kind: Rule) -> String {
    match kind {
        Rule::NODES | Rule::EDGES => format!("{kind:?} FROM"),
        _ => spelling(kind),
    }
}

/// What a user would call a rule.
pub(crate) fn spelling(rule: Rule) -> String {
    let words = match rule {
        Rule::statement => "a statement",
        Rule::pipeline | Rule::source | Rule::step => {
            let (what, keywords) = if rule == Rule::step { ("step", STEPS) } else { ("source", SOURCES) };
            let names = keywords.iter().map(|&rule| spelling(rule)).chain(["MATCH".to_owned()]);
            return format!("a {what} ({})", listed(names, "or"));
        }
        Rule::condition | Rule::conjunction | Rule::comparison => "a condition",
        Rule::comparator => "a comparison (= != < <= > >=)",
        Rule::field | Rule::column | Rule::sort_key | Rule::returned => "a field",
        Rule::assignment => "name = value",
        Rule::dimension => "a setting",
        Rule::entry | Rule::change => "key: value",
        Rule::value => "a value",
        Rule::name => "a name",
        Rule::string => "a string",
        Rule::number => "a number",
        Rule::list | Rule::open_square => "a list",
        Rule::map | Rule::changes | Rule::open_curly => "a map",
        Rule::EOI => "the end of the statement",
        Rule::RANK => "RANK BY",
        Rule::ORDER => "ORDER BY",
        Rule::equals => r#""=""#,
        Rule::pipe => r#""|""#,
        Rule::comma => r#"",""#,
        Rule::colon => r#"":""#,
        Rule::star => r#""*""#,
        Rule::dots => r#""..""#,
        Rule::dot => r#"".""#,
        Rule::open_round | Rule::tuple => r#""(""#,
        Rule::close_round => r#"")""#,
        Rule::close_square => r#""]""#,
        Rule::close_curly => r#""}""#,
        keyword => return format!("{keyword:?}"),
    };
    words.to_owned()
}

/// `a, b or c`, with the given last word.
pub(crate) fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        few => few.concat(),
    }
}
