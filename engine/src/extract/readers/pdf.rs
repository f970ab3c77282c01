//! The text of a PDF, page by page.
//!
//! The library panics on what it does not understand, follows references without a bound, and unpacks without one.
//! So each page is checked before it is read, and a page that fails costs only itself.

use std::borrow::Cow;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use memchr::memmem;
use pdf_extract::content::Content;
use pdf_extract::{
    Dictionary, Document, Object, ObjectId, PlainTextOutput, Stream, decode_text_string, output_doc_page,
};
use unicode_normalization::UnicodeNormalization;

use super::{Converted, too_large};
use crate::Result;
use crate::extract::chunk::PAGE_END;
use crate::formats::Place;

/// How deep pages may lie in their tree, and forms in each other.
const DEEPEST: usize = 64;

pub(super) fn read(bytes: &[u8], limit: usize, place: Place<'_>) -> Result<Converted> {
    let pdf = open(bytes, limit, place)?;
    let (mut converted, pages) = (Converted { title: title(&pdf), ..Converted::default() }, pdf.get_pages());
    let (mut blank, mut broken) = (Vec::new(), Vec::new());
    for (&number, &id) in &pages {
        match catch_unwind(AssertUnwindSafe(|| page(&pdf, number, id))).ok().flatten() {
            Some(text) if text.is_empty() => blank.push(number),
            Some(text) => converted.text.push_str(&text),
            None => broken.push(number),
        }
        converted.text.extend(['\n', PAGE_END]);
    }
    if blank.len() + broken.len() == pages.len() {
        return Err(match broken.is_empty() && !pages.is_empty() {
            true => place
                .error("this PDF has no text, so it is probably scanned")
                .with_help("run OCR on it first"),
            false => {
                place.error("no page of this PDF can be read: it is damaged, or its fonts are not supported")
            }
        });
    }
    for (numbers, what) in [(blank, "have no text, and may be scanned"), (broken, "cannot be read")] {
        let shown: Vec<_> = numbers.iter().take(20).map(u32::to_string).collect();
        let (shown, more) = (shown.join(", "), if numbers.len() > 20 { ", …" } else { "" });
        let note = format!("{place}: {} of {} pages {what}: {shown}{more}", numbers.len(), pages.len());
        converted.notes.extend((!numbers.is_empty()).then_some(note));
    }
    Ok(converted)
}

fn open(bytes: &[u8], limit: usize, place: Place<'_>) -> Result<Document> {
    // Loading unpacks these streams, so they are measured where they lie.
    if structure(bytes).try_fold(limit, left_after).is_none() {
        return Err(too_large(place));
    }
    let locked = || place.error("this PDF is locked with a password");
    let mut pdf = Document::load_mem(bytes).map_err(|cause| match cause {
        pdf_extract::Error::Decryption(_) | pdf_extract::Error::InvalidPassword => locked(),
        cause => place.error(format!("this is not a PDF, or it is damaged: {cause}")),
    })?;
    if pdf.is_encrypted() {
        pdf.decrypt("").map_err(|_| locked())?;
    }
    let mut left = limit;
    for stream in pdf.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        // The library would read an image's bytes as instructions.
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image") {
            stream.set_plain_content(Vec::new());
        }
        let letters =
            stream.filters().is_ok_and(|all| all.len() > 1 && all[0] == b"ASCII85Decode").then(|| {
                let only = Dictionary::from_iter([("Filter", Object::from("ASCII85Decode"))]);
                Stream::new(only, stream.content.clone()).decompressed_content().unwrap_or_default()
            });
        left =
            left_after(left, letters.as_ref().unwrap_or(&stream.content)).ok_or_else(|| too_large(place))?;
    }
    Ok(pdf)
}

/// The file from the start of each stream that holds other objects, or their places.
fn structure(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut previous = 0;
    memmem::find_iter(bytes, b"stream").filter_map(move |at| {
        let before = &bytes[std::mem::replace(&mut previous, at)..at];
        let entries = &before[memmem::rfind(before, b"obj")?..];
        let holds_others =
            ["/ObjStm", "/XRef"].iter().any(|kind| memmem::find(entries, kind.as_bytes()).is_some());
        holds_others.then(|| bytes[at + "stream".len()..].trim_ascii_start())
    })
}

/// What is left of `limit` once `packed` is inflated, as often as it can be. Like the library, it takes what a
/// damaged stream gives before it breaks off.
fn left_after(mut limit: usize, packed: &[u8]) -> Option<usize> {
    let mut layer = Cow::from(packed);
    while let [_, _, deflated @ ..] = &*layer {
        let mut plain = Vec::new();
        let _ = flate2::read::DeflateDecoder::new(deflated).take(limit as u64 + 1).read_to_end(&mut plain);
        limit = limit.checked_sub(plain.len())?;
        layer = plain.into();
    }
    Some(limit)
}

fn page(pdf: &Document, number: u32, id: ObjectId) -> Option<String> {
    let lineage =
        std::iter::successors(pdf.get_dictionary(id).ok(), |node| pdf.get_dict_in_dict(node, b"Parent").ok());
    let lineage: Vec<_> = lineage.take(DEEPEST).collect();
    let resources = lineage.iter().find_map(|node| pdf.get_dict_in_dict(node, b"Resources").ok());
    let content = pdf.get_page_content(id).ok()?;
    if lineage.len() == DEEPEST || resources.is_some_and(|own| is_endless(pdf, &content, own, 0)) {
        return None;
    }
    let mut text = String::new();
    output_doc_page(pdf, &mut PlainTextOutput::new(&mut text), number).ok()?;
    Some(tidy(&text))
}

/// Whether `content` draws forms that draw each other, which would overflow the stack.
fn is_endless(pdf: &Document, content: &[u8], resources: &Dictionary, depth: usize) -> bool {
    let Ok(forms) = pdf.get_dict_in_dict(resources, b"XObject") else { return false };
    let operations = Content::decode(content).map(|content| content.operations).unwrap_or_default();
    let mut drawn =
        operations.iter().filter(|operation| operation.operator == "Do").filter_map(|operation| {
            forms.get_deref(operation.operands.first()?.as_name().ok()?, pdf).ok()?.as_stream().ok()
        });
    drawn.any(|form| {
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        let resources = pdf.get_dict_in_dict(&form.dict, b"Resources").unwrap_or(resources);
        depth == DEEPEST || is_endless(pdf, &content, resources, depth + 1)
    })
}

/// Undoes typesetting: ligatures, padding, bullets, and words that are hyphenated at the end of a line.
fn tidy(raw: &str) -> String {
    let (mut text, mut after_blank) = (String::with_capacity(raw.len()), false);
    for line in raw.lines() {
        let line = line.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = line.collect::<Vec<_>>().join(" ");
        if line.is_empty() {
            after_blank = true;
            continue;
        }
        // Word processors take their bullets from a symbol font.
        let line = line
            .strip_prefix(['\u{F0A7}', '\u{F0B7}'])
            .map_or(line.clone(), |item| format!("• {}", item.trim_start()));
        let goes_on = line.starts_with(char::is_lowercase);
        match text.strip_suffix(['-', '\u{AD}']) {
            Some(stem) if goes_on && stem.ends_with(char::is_lowercase) => text.truncate(stem.len()),
            _ if text.is_empty() => {}
            // Wide line spacing looks like a new paragraph.
            _ => text.push_str(if after_blank && !goes_on { "\n\n" } else { "\n" }),
        }
        for c in line.chars() {
            if ('\u{FB00}'..='\u{FB06}').contains(&c) { text.extend(c.nfkc()) } else { text.push(c) }
        }
        after_blank = false;
    }
    text
}

/// The title in the metadata, unless a program has only put a file's name there.
fn title(pdf: &Document) -> Option<String> {
    let info = pdf.get_dict_in_dict(&pdf.trailer, b"Info").ok()?;
    let title = decode_text_string(info.get_deref(b"Title", pdf).ok()?).ok()?;
    let (title, lower) =
        (title.trim_matches(|c: char| c.is_whitespace() || c.is_control()), title.to_lowercase());
    let is_file =
        [".doc", ".docx", ".pdf", ".dvi", ".tex", ".odt", ".indd"].iter().any(|end| lower.ends_with(end));
    (!title.is_empty() && !is_file && !lower.starts_with("untitled") && lower != "(anonymous)")
        .then(|| title.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_unpacks_past_the_limit_is_refused_before_the_library_unpacks_it() {
        let packed = |plain: &[u8]| {
            let mut packed = Vec::new();
            flate2::read::ZlibEncoder::new(plain, Default::default()).read_to_end(&mut packed).unwrap();
            packed
        };
        let once = packed(&[b' '; 100_000]);
        for stream in [&once, &packed(&once), &once[..once.len() - 9]] {
            for kind in ["ObjStm", "XRef"] {
                let file =
                    [format!("%PDF-1.5\n1 0 obj\n<</Type/{kind}>>\nstream\r\n").as_bytes(), stream].concat();
                let code = |limit| read(&file, limit, Place::file("a.pdf".as_ref())).unwrap_err().code();
                assert_eq!([code(50_000), code(200_000)], [crate::Code::Limit, crate::Code::BadInput]);
            }
        }
    }

    #[test]
    fn typesetting_is_undone() {
        let raw = "\n\nThe  ﬁrst mill-\nstone of Anglo-\nSaxon\n\nmake.\n\nIt turns.";
        assert_eq!(tidy(raw), "The first millstone of Anglo-\nSaxon\nmake.\n\nIt turns.");
    }
}
