//! The definitions in source code: functions, types, constants and the like.

use std::time::{Duration, Instant};

use tree_sitter::{Language, Node, ParseOptions, Parser};

use crate::text::outline::Definition;

/// Parsing takes some 30 times a file's size in memory. A larger file is generated.
const LARGEST: usize = 4 << 20;
/// Recovering from many syntax errors can take quadratic time.
const PATIENCE: Duration = Duration::from_secs(10);
/// Definitions that lie deeper than this belong to the one around them.
const DEEPEST: usize = 8;

/// The kinds of node that define their name, in any of the grammars.
#[rustfmt::skip]
const DEFINITIONS: &[&str] = &[
    "abstract_class_declaration", "class", "class_declaration", "class_definition", "const_item",
    "constructor_declaration", "enum_declaration", "enum_item", "function_declaration", "function_definition",
    "function_item", "function_signature_item", "generator_function_declaration", "interface_declaration",
    "macro_definition", "method", "method_declaration", "method_definition", "module", "preproc_def",
    "preproc_function_def", "record_declaration", "singleton_method", "static_item", "struct_declaration",
    "struct_item", "trait_declaration", "trait_item", "type_alias", "type_alias_declaration", "type_definition",
    "type_item", "type_spec", "union_item",
];
/// The kinds of syntax node that define a name only if they have a body.
const WITH_BODY: &[&str] =
    &["class_specifier", "enum_specifier", "mod_item", "struct_specifier", "union_specifier"];
/// The kinds of syntax node that count only near the top of the tree, outside any function.
const VARIABLES: &[&str] =
    &["assignment", "const_spec", "init_declarator", "var_spec", "variable_declarator"];
const DEEPEST_VARIABLE: usize = 3;
/// How the comments, attributes and decorators above a definition start.
const PREAMBLES: [&str; 6] = ["#", "//", "/*", "*", "@", "["];

fn grammar(extension: &str) -> Option<Language> {
    Some(Language::new(match extension {
        "c" => tree_sitter_c::LANGUAGE,
        "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" => tree_sitter_cpp::LANGUAGE,
        "cs" => tree_sitter_c_sharp::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "cjs" | "js" | "jsx" | "mjs" => tree_sitter_javascript::LANGUAGE,
        "php" => tree_sitter_php::LANGUAGE_PHP,
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "rb" => tree_sitter_ruby::LANGUAGE,
        "rs" => tree_sitter_rust::LANGUAGE,
        "cts" | "mts" | "ts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        _ => return None,
    }))
}

/// Empty for a language that has no grammar here. None if the file is too large or too slow to parse.
pub(crate) fn definitions(code: &str, extension: &str) -> Option<Vec<Definition>> {
    let Some(grammar) = grammar(extension) else { return Some(Vec::new()) };
    let mut parser = Parser::new();
    let started = Instant::now();
    parser.set_language(&grammar).ok().filter(|()| code.len() <= LARGEST)?;
    let mut watch = |_: &_| {
        if started.elapsed() > PATIENCE {
            std::ops::ControlFlow::Break(())
        } else {
            std::ops::ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    let tree = parser.parse_with_options(
        &mut |at, _| code.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )?;
    let mut found = Found { code, lines: code.lines().collect(), ..Found::default() };
    let mut cursor = tree.walk();
    let mut depth = 0;
    loop {
        found.visit(cursor.node(), depth);
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(found.definitions);
            }
            depth -= 1;
        }
    }
}

#[derive(Default)]
struct Found<'a> {
    code: &'a str,
    lines: Vec<&'a str>,
    definitions: Vec<Definition>,
    /// The ends of the definitions that are open.
    open: Vec<usize>,
    /// The first line that the next definition may start on.
    free_line: usize,
    /// Where the decorators start that were just met.
    decorated_at: Option<usize>,
}

impl Found<'_> {
    fn visit(&mut self, node: Node<'_>, depth: usize) {
        let kind = node.kind();
        let row = node.start_position().row;
        if !node.is_named() || node.child_count() == 0 {
            return;
        }
        if kind == "decorated_definition" {
            self.decorated_at = Some(row);
        }
        while let Some(end) = self.open.pop_if(|end| *end <= row) {
            self.free_line = self.free_line.max(end);
        }
        let defines = DEFINITIONS.contains(&kind)
            || WITH_BODY.contains(&kind) && node.child_by_field_name("body").is_some()
            || VARIABLES.contains(&kind) && depth <= DEEPEST_VARIABLE && self.open.is_empty();
        let name = match kind {
            "impl_item" => self.name_in(node.child_by_field_name("type")).map(|name| format!("impl {name}")),
            _ if defines => self.name_in(Some(node)).map(str::to_owned),
            _ => None,
        };
        let Some(name) = name else { return };
        if row < self.free_line || self.open.len() >= DEEPEST {
            return;
        }
        let mut start = self.decorated_at.take().unwrap_or(row).max(self.free_line);
        while start > self.free_line && self.is_preamble(start - 1) {
            start -= 1;
        }
        let end = node.end_position().row + usize::from(node.end_position().column > 0);
        self.definitions.push(Definition { name, lines: start..end });
        self.open.push(end);
        self.free_line = row + 1;
    }

    fn is_preamble(&self, line: usize) -> bool {
        let line = self.lines.get(line).map_or("", |line| line.trim_start());
        PREAMBLES.iter().any(|mark| line.starts_with(mark)) && !line.starts_with("#include")
    }

    /// The identifier that a node names. In C it lies within declarators.
    fn name_in(&self, mut node: Option<Node<'_>>) -> Option<&str> {
        while let Some(outer) = node.filter(|node| node.named_child_count() > 0) {
            node = ["name", "declarator", "left", "type"]
                .iter()
                .find_map(|field| outer.child_by_field_name(field));
            if outer.kind() == "reference_declarator" {
                node = outer.named_child(0);
            }
        }
        self.code.get(node?.byte_range()).filter(|name| name.contains(char::is_alphanumeric))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_gives_its_definitions_with_what_stands_above_them() {
        for (extension, code, expected) in [
            (
                "py",
                "LIMIT = 3\n\n# A boat.\nclass Boat:\n    @rig(\n    )\n    def sail(self):\n        speed = 2\n",
                "LIMIT 0..1, Boat 2..8, sail 4..8",
            ),
            (
                "rs",
                "mod a;\n/// A boat.\nstruct Boat<T>(T);\nimpl<T> Boat<T> {\n    fn sail() {}\n}\n",
                "Boat 1..3, impl Boat 3..6, sail 4..5",
            ),
            (
                "ts",
                "export const limit = 3;\ninterface Boat {}\nfunction sail() {\n  let a = 1;\n}",
                "limit 0..1, Boat 1..2, sail 2..5",
            ),
            ("js", "class Boat {\n  sail() {}\n}", "Boat 0..3, sail 1..2"),
            ("go", "package a\ntype Boat struct{}\nfunc (b Boat) Sail() {}", "Boat 1..2, Sail 2..3"),
            (
                "c",
                "#define LIMIT 3\nstruct boat { int a; };\nchar *sail(struct boat b) {\n}",
                "LIMIT 0..1, boat 1..2, sail 2..4",
            ),
            ("cpp", "class Boat {\n};\nint &Boat::sail() {}", "Boat 0..2, sail 2..3"),
            ("java", "class Boat {\n  void sail() {}\n}", "Boat 0..3, sail 1..2"),
            ("cs", "class Boat {\n  void Sail() {}\n}", "Boat 0..3, Sail 1..2"),
            ("rb", "class Boat\n  def sail\n  end\nend", "Boat 0..4, sail 1..3"),
            ("php", "<?php\nfunction sail() {}", "sail 1..2"),
            ("sh", "sail() { :; }", ""),
        ] {
            let found = definitions(code, extension).unwrap().into_iter();
            let found =
                Vec::from_iter(found.map(|definition| format!("{} {:?}", definition.name, definition.lines)));
            assert_eq!(found.join(", "), expected, "{extension}");
        }
    }
}
