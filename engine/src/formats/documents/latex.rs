//! LaTeX as its prose: sections, lists, tables and code keep their form, and formulas stay as they are written.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::Converted;
use super::prose::Prose;
use crate::documents::links::Link;
use crate::text::pattern::compile;

const HEADINGS: [&str; 5] = ["chapter", "section", "subsection", "subsubsection", "paragraph"];
/// The commands whose first argument is no text.
#[rustfmt::skip]
const UNSEEN: &[&str] = &[
    "addcontentsline", "bibliography", "bibliographystyle", "cline", "color", "cmidrule", "href", "hspace",
    "includegraphics", "index", "label", "pagestyle", "textcolor", "thispagestyle", "usepackage", "vspace",
];
/// The commands with two such arguments.
const UNSEEN_TWICE: &[&str] =
    &["multicolumn", "multirow", "newcommand", "renewcommand", "setcounter", "setlength"];
const CODE: [&str; 4] = ["verbatim", "Verbatim", "lstlisting", "minted"];
const FORMULAS: [&str; 6] = ["align", "displaymath", "eqnarray", "equation", "gather", "multline"];
#[rustfmt::skip]
const ACCENTS: [(&str, char); 13] = [
    ("`", '\u{300}'), ("'", '\u{301}'), ("^", '\u{302}'), ("~", '\u{303}'), ("=", '\u{304}'), ("u", '\u{306}'),
    (".", '\u{307}'), ("\"", '\u{308}'), ("r", '\u{30a}'), ("H", '\u{30b}'), ("v", '\u{30c}'), ("c", '\u{327}'),
    ("k", '\u{328}'),
];
#[rustfmt::skip]
const SYMBOLS: [(&str, &str); 27] = [
    ("AA", "Å"), ("AE", "Æ"), ("L", "Ł"), ("LaTeX", "LaTeX"), ("O", "Ø"), ("OE", "Œ"), ("S", "§"), ("TeX", "TeX"),
    ("aa", "å"), ("ae", "æ"), ("and", ", "), ("dots", "…"), ("euro", "€"), ("i", "i"), ("l", "ł"), ("ldots", "…"),
    ("o", "ø"), ("oe", "œ"), ("pounds", "£"), ("quad", " "), ("ss", "ß"), ("textbackslash", "\\"), ("textdegree", "°"),
    ("texteuro", "€"), ("textgreater", ">"), ("textless", "<"), ("textmu", "µ"),
];
/// How deep the arguments of commands are read as LaTeX.
const DEEPEST: usize = 8;
/// How far the end of an argument or a formula is looked for.
const MAX_ARGUMENT_LENGTH: usize = 4096;

/// A command, a comment, a blank line, a mark, or text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?s)\\(?:[a-zA-Z]+\*?|.)|%[^\n]*|\n[ \t]*\n|\$\$?|-{2,3}|``|''|[^\\%${}&~\n`'-]+|.")
});

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    converted: Converted,
    prose: Prose,
    /// The short commands that the file defines, with what they stand for.
    macros: foldhash::HashMap<&'a str, String>,
    depth: usize,
    in_preamble: bool,
    in_table: bool,
}

pub(super) fn read(latex: &str) -> Converted {
    let mut reader =
        Reader { rest: latex, in_preamble: latex.contains("\\begin{document}"), ..Reader::default() };
    reader.run();
    let text = reader.prose.into_converted();
    Converted {
        title: reader.converted.title.or(text.title),
        text: text.text.nfc().collect(),
        ..reader.converted
    }
}

impl<'a> Reader<'a> {
    fn run(&mut self) {
        while let Some(token) = TOKEN.find(self.rest).map(|token| token.as_str()) {
            self.rest = &self.rest[token.len()..];
            match token {
                "{" | "}" => {}
                "~" => self.write(" "),
                "--" => self.write("–"),
                "---" => self.write("—"),
                "``" | "''" => self.write("\""),
                "$" | "$$" => self.formula(token, token),
                "\\(" => self.formula("$", "\\)"),
                "\\[" => self.formula("$$", "\\]"),
                "&" if self.in_table => {
                    self.prose.close_cell();
                    self.prose.open_cell();
                }
                _ if token.starts_with('%') => {}
                _ if token.starts_with('\n') && token.len() > 1 => self.prose.end_block(),
                _ => match token.strip_prefix('\\') {
                    Some(name) => self.command(name.strip_suffix('*').unwrap_or(name)),
                    None => self.write(token),
                },
            }
        }
    }

    fn write(&mut self, text: &str) {
        if !self.in_preamble {
            self.prose.words(text);
        }
    }

    /// Takes the text up to `end`, and that too.
    fn until(&mut self, end: &str) -> &'a str {
        let (before, after) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = after;
        before
    }

    fn formula(&mut self, mark: &str, end: &str) {
        let is_closed = self.rest[..self.rest.floor_char_boundary(MAX_ARGUMENT_LENGTH)].contains(end);
        let formula = if is_closed { format!("{mark}{}{mark}", self.until(end)) } else { mark.to_owned() };
        self.write(&formula);
    }

    /// Takes the argument between these brackets, if one comes next.
    fn bracketed(&mut self, open: u8, close: u8) -> Option<&'a str> {
        let rest = self.rest.trim_start_matches(' ').strip_prefix(char::from(open))?;
        let mut depth = 1;
        let end = rest.bytes().take(MAX_ARGUMENT_LENGTH).position(|byte| {
            depth += i32::from(byte == open) - i32::from(byte == close);
            depth == 0
        })?;
        self.rest = &rest[end + 1..];
        Some(&rest[..end])
    }

    /// Takes a command's next argument, and the optional ones before it.
    fn argument(&mut self) -> &'a str {
        while self.bracketed(b'[', b']').is_some() {}
        self.bracketed(b'{', b'}').unwrap_or_default()
    }

    fn argument_text(&mut self) -> String {
        let mut inner = Reader { rest: self.argument(), depth: self.depth + 1, ..Reader::default() };
        if inner.depth <= DEEPEST {
            std::mem::swap(&mut inner.macros, &mut self.macros);
            inner.run();
            std::mem::swap(&mut inner.macros, &mut self.macros);
        }
        Vec::from_iter(inner.prose.into_converted().text.split_whitespace()).join(" ").nfc().collect()
    }

    fn command(&mut self, name: &'a str) {
        if let Some(level) = HEADINGS.iter().position(|&heading| heading == name) {
            let title = self.argument_text();
            self.prose.heading(level + 1);
            self.write(&title);
            return self.prose.end_block();
        }
        if let Some((_, accent)) = ACCENTS.iter().find(|(command, _)| *command == name) {
            return self.accent(*accent);
        }
        if let Some((_, symbol)) = SYMBOLS.iter().find(|(command, _)| *command == name) {
            // The space only ends the name of a letter.
            self.rest = if name.len() <= 2 { self.rest.trim_start_matches(' ') } else { self.rest };
            return self.write(symbol);
        }
        match name {
            "begin" => self.begin(),
            "end" => self.end(),
            "title" => self.converted.title = Some(self.argument_text()).filter(|title| !title.is_empty()),
            "author" | "date" => {
                let value = Some(self.argument_text()).filter(|value| !value.is_empty());
                self.converted.properties.extend(value.map(|value| (name.to_owned(), value.into())));
            }
            "input" | "include" => {
                let file = self.argument();
                self.converted.links.insert(Link::Path(format!("{}.tex", file.trim_end_matches(".tex"))));
            }
            "item" => {
                let label = self.bracketed(b'[', b']');
                self.prose.item(label);
            }
            "\\" if self.in_table => {
                self.prose.close_cell();
                self.prose.end_row();
                self.prose.open_cell();
            }
            "\\" | "newline" => self.prose.line(),
            "verb" => {
                let mark = self.rest.get(..1).unwrap_or_default();
                self.rest = &self.rest[mark.len()..];
                self.formula("`", mark);
            }
            "newcommand" | "renewcommand" => self.define(),
            "textsuperscript" => {
                let text = self.argument_text();
                self.prose.raised(&text);
            }
            "cite" | "citep" | "citet" | "ref" | "eqref" | "cref" | "url" | "footnote" => {
                let text = if name == "footnote" { self.argument_text() } else { self.argument().to_owned() };
                self.write(&format!(" [{text}]"));
            }
            _ if UNSEEN_TWICE.contains(&name) => _ = (self.argument(), self.argument()),
            _ if UNSEEN.contains(&name) => _ = self.argument(),
            "%" | "&" | "$" | "#" | "_" | "{" | "}" => self.write(name),
            " " | "," | ";" | "\n" => self.write(" "),
            // Any other command only styles its arguments, which are read as they come.
            _ => self.write(&self.macros.get(name).cloned().unwrap_or_default()),
        }
    }

    fn define(&mut self) {
        let name = self.argument().trim_start_matches('\\');
        let meaning = self.argument_text();
        if meaning.len() <= 80 && !meaning.contains('#') {
            self.macros.insert(name, meaning);
        }
    }

    fn accent(&mut self, accent: char) {
        let letter = self.bracketed(b'{', b'}').unwrap_or_else(|| {
            let rest = self.rest.trim_start_matches([' ', '\\']);
            let (letter, rest) = rest.split_at(rest.ceil_char_boundary(1));
            self.rest = rest;
            letter
        });
        self.write(&format!("{}{accent}", letter.trim_start_matches('\\')));
    }

    fn begin(&mut self) {
        let written = self.argument();
        let name = written.trim_end_matches('*');
        let end = format!("\\end{{{written}}}");
        self.prose.end_block();
        if name == "document" {
            self.in_preamble = false;
        } else if CODE.contains(&name) {
            let code = self.until(&end).split_once('\n').map_or("", |(_, code)| code).trim_end();
            self.prose.verbatim(&format!("```\n{code}\n```"));
            self.prose.end_block();
        } else if FORMULAS.contains(&name) {
            self.formula("$$", &end);
        } else if ["comment", "tikzpicture"].contains(&name) {
            self.until(&end);
        } else if is_table(name) && !self.in_table {
            while !self.argument().is_empty() {}
            self.in_table = true;
            self.prose.open_cell();
        } else {
            self.bracketed(b'[', b']');
        }
    }

    fn end(&mut self) {
        let name = self.argument();
        if name == "document" {
            self.rest = "";
        } else if is_table(name) && std::mem::take(&mut self.in_table) {
            self.prose.close_cell();
            self.prose.end_table();
        }
        self.prose.end_block();
    }
}

fn is_table(environment: &str) -> bool {
    environment.starts_with("tabular") || environment == "longtable"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_article_reads_as_its_prose() {
        let article = read(
            r#"\documentclass{article}\usepackage{amsmath}\newcommand{\port}{Skerrow}\title{Tides of \port}
\begin{document}\section*{Method}\label{m}
% It was Tomas.
J\"org and Ren\'{e}e found \textbf{3\%} of $h^2$ in \port{}~\cite{ada}.
\begin{itemize}\item Rye\item Oats\end{itemize}
\begin{tabular}{lr}\hline Boat & Fee\\ Tern & 40\\\hline\end{tabular}
\begin{verbatim}
a % b
\end{verbatim}
\end{document} Notes"#,
        );
        assert_eq!(article.title.unwrap(), "Tides of Skerrow");
        assert_eq!(
            article.text,
            "## Method\n\nJörg and Renée found 3% of $h^2$ in Skerrow [ada].\n\n- Rye\n- Oats\n\n\
             | Boat | Fee\n| Tern | 40\n\n```\na % b\n```"
        );
    }
}
