//! The text that a reader of a web page sees, without its scripts and menus.

use std::collections::BTreeSet;

use clewdb_storage::Properties;
use html5ever::tendril::TendrilSink;
use scraper::node::Element;
use scraper::{ElementRef, Html, HtmlTreeSink, Node};

use super::Converted;
use super::counter::Style;
use super::prose::Prose;
use crate::documents::links::Link;
use crate::formats::Place;
use crate::{Code, Error, Result};

#[rustfmt::skip]
const UNSEEN: &[&str] = &[
    "head", "script", "style", "template", "noscript", "svg", "iframe", "nav", "select", "dialog", "rt", "rp",
];
/// The classes that generators of manuals give to menus, in pages that have no `nav`.
const MENUS: &[&str] = &["navheader", "navfooter", "navbar", "breadcrumb", "breadcrumbs", "headerlink"];
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "p", "div", "section", "article", "header", "footer", "aside", "blockquote", "ul", "ol", "dl", "dt", "table",
    "caption", "figure", "figcaption", "details", "summary", "address", "form", "fieldset", "hr", "center", "main",
];

/// The parser looks through all open elements at each tag, and opens again those that a paragraph left open. Without
/// these limits a small page could take all time and memory.
const DEEPEST: usize = 10_000;
const SPARE_ELEMENTS: usize = 500_000;
const PIECE_BYTES: usize = 1024;

fn parse(html: &str, place: Place<'_>) -> Result<Html> {
    let mut parser = html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let mut read = 0;
    while read < html.len() {
        let end = html.ceil_char_boundary(read + PIECE_BYTES);
        parser.process(html[read..end].into());
        read = end;
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        let fault = if nodes.len() > read + SPARE_ELEMENTS {
            format!("leaves so many tags open that it has {SPARE_ELEMENTS} more elements than bytes")
        } else if nodes.next_back().is_some_and(|last| last.ancestors().nth(DEEPEST).is_some()) {
            format!("nests more than {DEEPEST} elements deep")
        } else {
            continue;
        };
        let error = Error::new(Code::Limit, format!("{place}: the page {fault}, which is the limit"));
        return Err(error.with_help("close its tags, or save it as text"));
    }
    Ok(parser.finish())
}

pub(super) fn read(html: &str, place: Place<'_>) -> Result<Converted> {
    let page = parse(html, place)?;
    let root = page.root_element();
    let is_main =
        |element: &ElementRef| element.value().name() == "main" || element.attr("role") == Some("main");
    let has_article = root.descendent_elements().any(|element| element.value().name() == "article");
    let read = |part| Walker { has_article, ..Walker::default() }.walk(part);
    let main = root.descendent_elements().find(is_main).map(read).filter(|main| !main.text.is_empty());
    let body = main.unwrap_or_else(|| read(root));
    let mut head = root.child_elements().take(1).flat_map(|head| head.child_elements());
    let title = head.find(|element| element.value().name() == "title");
    let words: Vec<_> = title.iter().flat_map(ElementRef::text).flat_map(str::split_whitespace).collect();
    // A page's title is often its heading with the name of the site.
    let title = match (Some(words.join(" ")).filter(|title| !title.is_empty()), body.title) {
        (Some(title), Some(heading)) if !title.to_lowercase().contains(&heading.to_lowercase()) => {
            Some(title)
        }
        (title, heading) => heading.or(title),
    };
    Ok(Converted { title, properties: properties(root), ..body })
}

/// What the head says of the page.
fn properties(root: ElementRef<'_>) -> Properties {
    let mut properties = Properties::new();
    for element in root.child_elements().take(1).flat_map(|head| head.child_elements()) {
        let role = ["name", "property", "rel"].iter().find_map(|name| element.attr(name)).unwrap_or_default();
        let (name, value) = match role.to_ascii_lowercase().as_str() {
            "date" | "dc.date" | "dcterms.date" | "article:published_time" => {
                ("date", element.attr("content"))
            }
            "author" | "dc.creator" => ("author", element.attr("content")),
            "description" => ("description", element.attr("content")),
            "keywords" => ("tags", element.attr("content")),
            "canonical" => ("url", element.attr("href")),
            _ => continue,
        };
        if let Some(value) = value.map(str::trim).filter(|value| !value.is_empty()) {
            properties.entry(name.to_owned()).or_insert_with(|| value.into());
        }
    }
    properties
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
        || element.classes().any(|class| MENUS.contains(&class))
        || element.attr("style").is_some_and(|style| style.replace(' ', "").contains("display:none"))
}

#[derive(Default)]
struct Walker {
    prose: Prose,
    links: BTreeSet<Link>,
    /// For each open list, how its items are numbered and the number of the next. None for bullets.
    lists: Vec<Option<(Style, i32)>>,
    /// A header beside an article is the banner of the site.
    has_article: bool,
    in_heading: bool,
}

impl Walker {
    /// It keeps a stack of its own, since a page may nest without bound.
    fn walk(mut self, root: ElementRef<'_>) -> Converted {
        let mut pending = vec![(*root, true)];
        while let Some((node, opens)) = pending.pop() {
            match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) => self.prose.words(text),
                (_, Some(element)) if !opens => self.close(element.value()),
                (_, Some(element)) if self.is_read(element) && self.open(element) => {
                    pending.push((node, false));
                    pending.extend(node.children().rev().map(|child| (child, true)));
                }
                _ => {}
            }
        }
        Converted { links: self.links, ..self.prose.into_converted() }
    }

    fn is_read(&self, element: ElementRef<'_>) -> bool {
        let is_on_body = || {
            element.parent().and_then(ElementRef::wrap).is_some_and(|parent| parent.value().name() == "body")
        };
        match element.value().name() {
            // The question of a folded answer is a button in a heading.
            "button" if !self.in_heading && element.attr("aria-expanded").is_none() => false,
            "header" if self.has_article && is_on_body() => false,
            _ => !is_unseen(element.value()),
        }
    }

    /// Says whether its children are still to be read.
    fn open(&mut self, element: ElementRef<'_>) -> bool {
        let number = |name: &str| element.attr(name).and_then(|value| value.trim().parse::<i32>().ok());
        let span = |name: &str| number(name).map_or(1, |span| span.max(1) as usize);
        match element.value().name() {
            "pre" => {
                let code = String::from_iter(element.text());
                self.prose.paragraph();
                if !code.trim().is_empty() {
                    self.prose.verbatim(&format!("```\n{}\n```", code.trim_matches('\n')));
                }
                self.prose.paragraph();
                return false;
            }
            "sup" => {
                let text = String::from_iter(element.text());
                if element.descendent_elements().any(|inner| inner.value().name() == "a") {
                    self.prose.words(&format!("[{}]", text.trim().trim_matches(['[', ']'])));
                } else {
                    self.prose.raised(&text);
                }
                return false;
            }
            "s" | "del" | "strike" => self.prose.words("~~"),
            "a" => self.links.extend(element.attr("href").and_then(Link::to_address)),
            "img" => self.prose.words(&element.attr("alt").map(|alt| format!(" {alt} ")).unwrap_or_default()),
            "ol" => self.lists.push(Some((list_style(element.attr("type")), number("start").unwrap_or(1)))),
            "ul" => self.lists.push(None),
            "li" => match self.lists.last_mut() {
                Some(Some((style, next))) => {
                    let own = number("value").unwrap_or(*next);
                    *next = own.saturating_add(1);
                    self.prose.item(Some(&format!("{}.", style.print(own))));
                }
                _ => self.prose.item(None),
            },
            "td" | "th" => {
                self.prose.open_cell();
                self.prose.span(span("colspan"), span("rowspan"));
            }
            "br" | "dd" => self.prose.line(),
            _ => {}
        }
        if let Some(level) = heading_level(element.value()) {
            self.in_heading = true;
            self.prose.heading(level);
            self.prose.anchor(anchor(element));
        } else if BLOCKS.contains(&element.value().name()) {
            self.prose.paragraph();
        }
        true
    }

    fn close(&mut self, element: &Element) {
        match element.name() {
            "s" | "del" | "strike" => self.prose.words("~~"),
            "ol" | "ul" => _ = self.lists.pop(),
            "li" => self.prose.end_line(),
            "td" | "th" => self.prose.close_cell(),
            "tr" => self.prose.end_row(),
            "table" => self.prose.end_table(),
            "dd" => self.prose.line(),
            _ => {}
        }
        if heading_level(element).is_some() {
            self.in_heading = false;
            self.prose.end_block();
        } else if BLOCKS.contains(&element.name()) {
            self.prose.paragraph();
        }
    }
}

/// The id of a heading, of an element inside it, or of the section that it opens.
fn anchor(heading: ElementRef<'_>) -> Option<&str> {
    fn opened_by<'a>(inner: &ElementRef<'a>) -> Option<ElementRef<'a>> {
        let outer = inner.parent().and_then(ElementRef::wrap)?;
        (outer.child_elements().next() == Some(*inner)).then_some(outer)
    }
    let around = std::iter::successors(opened_by(&heading), opened_by).take(4);
    let mut candidates = heading.descendent_elements().take(4).chain(around);
    candidates.find_map(|element| element.attr("id").or_else(|| element.attr("name")))
}

fn heading_level(element: &Element) -> Option<usize> {
    element.name().strip_prefix('h')?.parse().ok()
}

fn list_style(kind: Option<&str>) -> Style {
    match kind {
        Some("a") => Style::LowerLetter,
        Some("A") => Style::UpperLetter,
        Some("i") => Style::LowerRoman,
        Some("I") => Style::UpperRoman,
        _ => Style::Decimal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn try_read(html: &str) -> Result<Converted> {
        super::read(html, Place::file("page.html".as_ref()))
    }

    fn read(html: &str) -> Converted {
        try_read(html).unwrap()
    }

    #[test]
    fn a_page_that_would_take_all_time_or_memory_is_refused() {
        assert_eq!(read(&("<font>".repeat(3000) + "old")).text, "old");
        let left_open = String::from_iter((0..1500).map(|at| format!("<p><b id={at}>a</p>")));
        for page in ["<span>".repeat(20_000), left_open] {
            assert_eq!(try_read(&page).err().map(|error| error.code()), Some(Code::Limit));
        }
    }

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
    fn markup_that_changes_a_value_is_kept() {
        for (html, text) in [
            (
                "10<sup>6</sup> on the 1<sup>st</sup> of 1902<sup><a href=#n>[2]</a></sup>",
                "10^6 on the 1st of 1902[2]",
            ),
            ("Price <s>40</s><b>30</b>", "Price ~~40~~30"),
            ("<ruby>灯<rt>とう</rt>台<rt>だい</rt></ruby>", "灯台"),
            (
                "<ol start=4><li>Shut<ol type=i><li value=9>Wait</ol><li>Open</ol>",
                "4. Shut\n\n- ix. Wait\n\n5. Open",
            ),
            ("<h3><button>Dogs?</button></h3>Yes.<button>Copy</button>", "### Dogs?\n\nYes."),
            (
                "<table><tr><td rowspan=2>North<td>1<td rowspan=2>Paid<tr><td>2<tr><td colspan=2>Total<td>3</table>",
                "| North | 1 | Paid\n| North | 2 | Paid\n| Total | | 3",
            ),
        ] {
            assert_eq!(read(html).text, text);
        }
    }

    #[test]
    fn menus_and_banners_give_no_text_title_or_link() {
        let page = read(
            "<title>Odile - Isles</title><meta name=date content=2024-03-01><header><h1>Isles</h1></header>
             <div class=navheader><a href=a.html>Prev</a></div><article><h2>Odile</h2><a href='b%20c.html#top'>Films</a>",
        );
        assert_eq!((page.title.unwrap().as_str(), page.text.as_str()), ("Odile", "## Odile\n\nFilms"));
        assert_eq!(page.links, [Link::Path("b c.html".into())].into());
        assert_eq!(page.properties["date"], "2024-03-01".into());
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
