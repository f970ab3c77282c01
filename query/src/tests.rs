use proptest::prelude::*;

use crate::scan::{Splitter, tokens};
use crate::*;

/// One of each form of statement.
const STATEMENTS: &str = r#"
SEARCH "marfan syndrome" TYPE disease LIMIT 1 | NEIGHBORS VIA has_phenotype RANK BY "aorta" LIMIT 5;
(NEIGHBORS OF "a" TYPE gene) INTERSECT (NEIGHBORS OF "b" TYPE gene) UNION (NODES) LIMIT 3 | COUNT;
neighbors of "a", 'b', $more in via `x y`, "p/q" hops 1..3 where edge.w >= -1.5e3 | order by reached desc, id;
NODES; NODES $ids TYPE $types WHERE NOT (a = 1 OR b IS NOT NULL) AND c NOT IN [1, 2,] OFFSET $n | RETURN *, id AS key;
EDGES; EDGES OUT OF "a" VIA 治疗 | COUNT BY type; PATH TO "b" FROM "a" HOPS 4 | LIMIT 1 OFFSET 2;
EXPLORE $q WITH policy = llm, agents = 3 TYPE chunk | RANK BY $q | WHERE tags CONTAINS "x" | EXPORT TO "f.html";
SCHEMA; EXPLAIN NODES | COUNT; BEGIN; COMMIT; ROLLBACK; SET seed = 1; RESET seed;
PUT NODE "d1" TYPE drug {name: "S", "a b": [1, null, true],}; PUT NODE $id $map; PUT EDGE "a" treats "b" {line: 1};
NODES "d1" | UPDATE {year: null}; NODES | DELETE; DELETE NODE "a", "b"; DELETE EDGE "a" $type "b";
IMPORT NODES FROM "n.csv", "m.csv" EDGES FROM "e.csv" WITH id = key; IMPORT FROM "g.graphml"; EXPORT TO "d.jsonl";
EXTRACT FROM "docs/", "c.jsonl" {team: "infra"} AS "wiki"; EXTRACT TEXT "…" AS "note-7" WITH chunk_size = 64;
FORGET "note-7"; FORGET SOURCE "wiki"; ASK "why?" WHERE team = "infra" LIMIT 3;
EVAL SEARCH ON "q.jsonl" TYPE t SPLIT "test.index" LIMIT 5 REPORT "e.html";
TUNE "s" ASK ON "q.jsonl" MAXIMIZE "recall@5" OVER chunk_size IN 200..2000 LOG, retriever IN [chunks, triplets]
     TRIALS 50 HOLDOUT 0.33 REPORT "t.html"; TUNE s MAXIMIZE hit@1 ON $q OVER w IN 0.1..0.9;
APPLY "s"; DISTILL FROM "q.jsonl" TO "t.jsonl" LIMIT 9; LEARN FROM "q.jsonl";
SHOW SETTINGS; SHOW DOCUMENTS; SHOW STUDIES; SHOW TRIALS "s"; CHECK; BACKUP TO "folder"; COMPACT;
NODES TYPE type, limit WHERE limit = 1 AND not = 2 AND NOT in = 3 LIMIT 1 | RETURN count, return | COUNT BY by;
"#;

fn parse_all(text: &str) -> Result<Vec<Spanned<Statement>>> {
    let mut all: Vec<Spanned<Statement>> = Vec::new();
    while let Some(statement) = parse_next(text, all.last().map_or(0, |last| last.span.end))? {
        all.push(statement);
    }
    Ok(all)
}

fn pipeline(text: &str) -> Pipeline {
    match parse_all(text).unwrap().pop().unwrap().value {
        Statement::Pipeline(pipeline) => pipeline,
        other => panic!("not a pipeline: {other:?}"),
    }
}

fn value(text: &str) -> Term {
    match parse_all(&format!("SET x = {text}")).unwrap().remove(0).value {
        Statement::Set(mut assignments) => assignments.remove(0).value.value,
        other => panic!("not a SET: {other:?}"),
    }
}

#[test]
fn every_form_of_statement_parses() {
    assert_eq!(parse_all(STATEMENTS).unwrap().len(), STATEMENTS.matches(';').count());
}

#[test]
fn spans_count_from_the_start_of_the_script_and_leave_out_blanks_and_comments() {
    let text = "SCHEMA;; -- é;\n NODES TYPE a -- why\n | ORDER BY id  | COUNT -- end";
    let Pipeline { source, steps } = pipeline(text);
    assert_eq!(&text[source.span], "NODES TYPE a");
    assert_eq!(steps.into_iter().map(|step| &text[step.span]).collect::<Vec<_>>(), ["ORDER BY id", "COUNT"]);
}

#[test]
fn literals_decode() {
    let string = |text: &str| Term::String(text.to_owned());
    assert_eq!(value(r#""a\n\"\'\\\/\u00e9\ud83d\ude00;--""#), string("a\n\"'\\/é😀;--"));
    assert_eq!(value(r#"'say "hi"'"#), string("say \"hi\""));
    assert_eq!(value("`a``b\\`"), string("a`b\\"));
    assert_eq!(value("हिन्दी"), string("हिन्दी"));
    assert_eq!(value("nullable"), string("nullable"));
    assert_eq!(value("-9223372036854775808"), Term::Int(i64::MIN));
    assert_eq!(value("1e3"), Term::Float(1000.0));
    assert_eq!(value("-.5"), Term::Float(-0.5));
    assert_eq!(value("False"), Term::Bool(false));
}

#[test]
fn not_binds_tighter_than_and_and_and_tighter_than_or() {
    fn shape(condition: &Condition) -> String {
        let join = |parts: &[Condition], with| parts.iter().map(shape).collect::<Vec<_>>().join(with);
        match condition {
            Condition::Or(parts) => format!("({})", join(parts, "|")),
            Condition::And(parts) => format!("({})", join(parts, "&")),
            Condition::Not(inner) => format!("!{}", shape(inner)),
            Condition::Compare { left: Operand::Field(field), .. }
            | Condition::IsNull(Operand::Field(field)) => field.to_string(),
            other => panic!("unexpected {other:?}"),
        }
    }
    let text = "a = 1 OR NOT b < 2 AND NOT NOT edge.c IN (1, 2) AND (d IS NOT NULL OR e NOT IN $e)";
    assert_eq!(shape(&parse_condition(text).unwrap()), "(a|(!b&edge.c&(!d|!e)))");
}

#[test]
fn one_number_of_hops_means_up_to_that_many() {
    let Source::Neighbors { clauses, .. } = pipeline("NEIGHBORS OF 'a' HOPS 3").source.value else {
        panic!()
    };
    let hops = clauses.hops.unwrap();
    assert_eq!((hops.min.value, hops.max.value), (Term::Int(1), Term::Int(3)));
}

#[test]
fn errors_name_the_place_what_was_expected_and_the_remedy() {
    for (text, place, words) in [
        ("SCHEMA; SERCH 'x'", "SERCH", "expected a statement, but found \"SERCH\"; did you mean SEARCH?"),
        ("SEARCH 'x' TYP a", "TYP", "expected TYPE, WHERE, LIMIT, OFFSET, WITH, \"|\" or the end"),
        ("NODES | NEIGHBOURS", "NEIGHBOURS", "did you mean NEIGHBORS?"),
        ("(NODES WHERE (a = 1) LIMT 1)", "LIMT", "did you mean LIMIT?"),
        (
            "SEARCH aorta",
            "aorta",
            "expected a string or PHRASE, but found \"aorta\"; text and ids stand in quotes",
        ),
        ("NODES WHERE a =", "", "expected a value, but the statement ends"),
        ("NODES WHERE not = {2}", "2", "expected key: value"),
        ("NODES WHERE not IN (1 2)", "2", r#"")" or "[", but found "2""#),
        ("NODES ORDER BY id", "ORDER", "put | before the step ORDER"),
        ("NODES UNION NODES", "UNION", "round brackets"),
        ("NODES\nSCHEMA", "SCHEMA", "end the statement before it with ;"),
        ("SEARCH 'x' VIA a", "VIA", "SEARCH does not take VIA; it takes TYPE, WHERE, LIMIT, OFFSET and WITH"),
        ("NODES LIMIT 1 LIMIT 2", "LIMIT", "LIMIT is given twice"),
        ("NEIGHBORS OF 'a' OUT IN", "IN", "exclude each other"),
        ("PATH FROM 'a'", "PATH", "PATH needs TO"),
        ("PATH FROM 'a', 'b' TO 'c'", "'b'", "PATH takes one value after FROM"),
        ("PUT NODE 'a' {k: 1, k: 2}", "k", "given twice"),
        ("NODES | DELETE | COUNT", "COUNT", "no step can follow"),
        ("EXPLAIN NODES | DELETE", "DELETE", "can only read"),
        ("SEARCH 'x", "'", "never closed"),
        (r"SEARCH 'C:\data'", r"\d", "not an escape"),
        (r"SEARCH '\ud83d.'", r"\ud83d", "its pair"),
        ("NODES LIMIT 9223372036854775808", "9223372036854775808", "too large"),
    ] {
        let error = parse_all(text).unwrap_err();
        let message = format!("{}; {}", error.message, error.help.unwrap_or_default());
        assert!(message.contains(words), "{text}: {message}");
        assert_eq!((&text[error.span], error.kind), (place, ErrorKind::Syntax), "{text}");
    }
}

#[test]
fn nesting_and_pipeline_length_are_limited() {
    let nested = |depth: usize| {
        let (open, close) = ("(".repeat(depth), ")".repeat(depth));
        let list = format!("SET x = {}{}", "[".repeat(depth), "]".repeat(depth));
        [format!("{open}NODES{close}"), format!("NODES WHERE {open}a = 1{close}"), list]
    };
    let steps = |count| format!("NODES{}", " | LIMIT 1".repeat(count));
    for text in nested(MAX_NESTING).into_iter().chain([steps(MAX_STEPS)]) {
        parse_all(&text).unwrap();
    }
    for text in nested(MAX_NESTING + 1).into_iter().chain([steps(MAX_STEPS + 1)]) {
        assert_eq!(parse_all(&text).unwrap_err().kind, ErrorKind::Limit);
    }
}

/// Each of these would not end if a fault made the parser read a level twice.
#[test]
fn a_fault_deep_in_brackets_is_found_once() {
    for (open, close) in [
        ("(", ""),
        ("case[", "]"),
        ("case + ", ""),
        ("case -1 * case ", " when"),
        ("reduce(a = ", ")"),
        ("shortestPath((a {b: ", "}))"),
        ("({a: ", "})--()"),
        ("(a)-[{b: ", "}]-()"),
        ("(a)--(b)-[{c: ", ""),
    ] {
        let depth = MAX_NESTING / open.matches(['(', '[', '{']).count().max(1) - 1;
        let text = format!("RETURN {}1 ?{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(parse_all(&text).unwrap_err().kind, ErrorKind::Syntax, "{text}");
    }
}

#[test]
fn lookaheads_tell_variables_and_arithmetic_from_cases_and_patterns() {
    for text in [
        "MATCH (case) WITH case WHERE case.open AND a = case.b RETURN case ORDER BY CASE WHEN a THEN case.id END",
        "RETURN CASE CASE a WHEN 1 THEN 2 END WHEN 2 THEN 3 END, CASE 1 + CASE WHEN a THEN 2 END WHEN 3 THEN 4 END",
        "RETURN CASE case.when /* , */ WHEN 1 THEN case.a WHEN 2 THEN 3 END, case {.id}, case[0]",
        "RETURN (1)--(2), (a)--(2), (a + 1)--(b), ($p + 1)--(b), (a:B {c: ')'})-[:D /* ] */]->(:E|F)",
    ] {
        parse_all(text).unwrap_or_else(|error| panic!("{text}: {error:?}"));
    }
}

#[test]
fn long_chains_stay_flat() {
    let text = format!("{}a = 1{}", "NOT ".repeat(10_000), " OR a = 1".repeat(10_000));
    assert!(matches!(parse_condition(&text), Ok(Condition::Or(parts)) if parts.len() == 10_001));
    let source = pipeline(&format!("(NODES){}", " UNION (NODES)".repeat(5_000))).source.value;
    assert!(matches!(source, Source::Set { rest, .. } if rest.len() == 5_000));
}

#[test]
fn the_splitter_ignores_semicolons_in_quotes_and_comments_across_lines() {
    let mut splitter = Splitter::default();
    assert_eq!(splitter.feed("-- a;\n"), None);
    assert!(!splitter.within_statement());
    assert_eq!(splitter.feed("SCHEMA; SEARCH 'a;\n"), Some(7));
    assert_eq!(splitter.feed("\\'; \n"), None);
    assert!(splitter.within_statement());
    assert_eq!(splitter.feed("b'; -- c;\n"), Some(3));
    assert!(!splitter.within_statement());
}

fn damaged_statement() -> impl Strategy<Value = String> {
    let words: Vec<&str> = tokens(STATEMENTS, 0).map(|token| &STATEMENTS[token.span]).collect();
    let statements: Vec<&str> = STATEMENTS.split(';').collect();
    let patch = prop_oneof![prop::sample::select(words).prop_map(|word| format!(" {word} ")), ".{0,3}"];
    (prop::sample::select(statements), any::<prop::sample::Index>(), 0..8_usize, patch).prop_map(
        |(text, at, cut, patch)| {
            let at = text.floor_char_boundary(at.index(text.len() + 1));
            format!("{}{patch}{}", &text[..at], &text[text.floor_char_boundary(at + cut)..])
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3_000))]

    #[test]
    fn any_text_parses_or_gets_an_error_within_it(text in prop_oneof![1 => ".*", 4 => damaged_statement()]) {
        for error in [parse_all(&text).err(), parse_condition(&text).err()].into_iter().flatten() {
            prop_assert!(text.get(error.span.clone()).is_some());
            prop_assert!(!error.message.starts_with("expected ,"), "{error:?}");
            prop_assert!(!error.message.ends_with("cannot stand here"), "{error:?}");
        }
    }
}
