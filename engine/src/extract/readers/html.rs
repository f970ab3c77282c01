//! The text that a reader of a web page sees, without its scripts and menus.

use scraper::node::Element;
use scraper::{ElementRef, Html, Node};

use super::Converted;
use super::prose::Prose;

const UNSEEN: &[&str] = &[
    "head", "script", "style", "template", "noscript", "svg", "iframe", "nav", "button", "select", "dialog",
];
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "p", "div", "section", "article", "header", "footer", "aside", "blockquote", "ul", "ol", "dl", "dt", "table",
    "caption", "figure", "figcaption", "details", "summary", "address", "form", "fieldset", "hr", "center", "main",
];

pub(super) fn read(html: &str) -> Converted {
    let page = Html::parse_document(html);
    let root = page.root_element();
    let is_main =
        |element: &ElementRef| element.value().name() == "main" || element.attr("role") == Some("main");
    let main = root.descendent_elements().find(is_main).map(text).filter(|(_, text)| !text.is_empty());
    let (heading, text) = main.unwrap_or_else(|| text(root));
    let mut head = root.child_elements().take(1).flat_map(|head| head.child_elements());
    let title = head.find(|element| element.value().name() == "title");
    let words: Vec<_> = title.iter().flat_map(ElementRef::text).flat_map(str::split_whitespace).collect();
    // A page's title is often its heading with the name of the site.
    let title = match (Some(words.join(" ")).filter(|title| !title.is_empty()), heading) {
        (Some(title), Some(heading)) if !title.to_lowercase().contains(&heading.to_lowercase()) => {
            Some(title)
        }
        (title, heading) => heading.or(title),
    };
    Converted { title, text, notes: Vec::new() }
}

fn is_unseen(element: &Element) -> bool {
    // A closed tab is hidden only until the reader opens it.
    if element.attr("role") == Some("tabpanel") {
        return false;
    }
    UNSEEN.contains(&element.name())
        || element.attr("hidden").is_some_and(|state| state != "until-found")
        || element.attr("aria-hidden") == Some("true")
        || element.attr("role") == Some("navigation")
        || element.attr("style").is_some_and(|style| style.replace(' ', "").contains("display:none"))
}

/// Walks with a stack of its own, since a page may nest without bound.
fn text(root: ElementRef<'_>) -> (Option<String>, String) {
    let (mut prose, mut open) = (Prose::default(), vec![(*root, true)]);
    while let Some((node, opens)) = open.pop() {
        let element = match node.value() {
            Node::Text(text) => {
                prose.words(text);
                continue;
            }
            Node::Element(element) if !is_unseen(element) => element,
            _ => continue,
        };
        let level = element.name().strip_prefix('h').and_then(|level| level.parse().ok());
        match (element.name(), level, opens) {
            ("pre", ..) => {
                let code: String = ElementRef::wrap(node).iter().flat_map(ElementRef::text).collect();
                prose.paragraph();
                if !code.trim().is_empty() {
                    prose.verbatim(&format!("```\n{}\n```", code.trim_matches('\n')));
                }
                prose.paragraph();
                continue;
            }
            (_, Some(level), true) => prose.heading(level),
            (_, Some(_), false) => prose.end_block(),
            ("li", _, true) => prose.item(),
            ("li" | "tr", ..) => prose.end_line(),
            ("td" | "th", _, true) => prose.open_cell(),
            ("td" | "th", _, false) => prose.close_cell(),
            ("br" | "dd", ..) => prose.line(),
            ("img", _, true) => {
                element.attr("alt").into_iter().for_each(|alt| prose.words(&format!(" {alt} ")))
            }
            (name, ..) if BLOCKS.contains(&name) => prose.paragraph(),
            _ => {}
        }
        if opens {
            open.push((node, false));
            open.extend(node.children().rev().map(|child| (child, true)));
        }
    }
    prose.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gives_its_prose_with_headings_lists_and_tables() {
        let page = read(
            "<title>Tide Mill | Isles</title><style>p {}</style><nav>Home</nav><h1><a>Tide</a> Mill</h1><h2></h2>
             <p>Built by <b>Ada</b>&nbsp;Van&eacute;,\n  in 1901.<script>alert(1)</script><span hidden>Draft</span>
             <ul><li><p>rye</li><li>oats</ul><table><tr><th>Year<th>Sacks<tr><td><p>1902<td>40</table><pre>a\n  b</pre>",
        );
        assert_eq!(page.title.unwrap(), "Tide Mill");
        assert_eq!(
            page.text,
            "# Tide Mill\n\nBuilt by Ada Vané, in 1901.\n\n- rye\n\n- oats\n\n| Year | Sacks\n| 1902 | 40\n\n```\na\n  b\n```"
        );
    }

    #[test]
    fn a_closed_tab_is_read() {
        let tabs =
            "<div role=tabpanel>Unpack it.</div><div role=tabpanel hidden>Run it.<p hidden>Draft</div>";
        assert_eq!(read(tabs).text, "Unpack it.\n\nRun it.");
    }

    #[test]
    fn the_main_part_stands_for_the_page() {
        assert_eq!(
            read("<header>Isles</header><main>It grinds.</main><footer>Contact</footer>").text,
            "It grinds."
        );
    }
}
