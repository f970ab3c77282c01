//! Judges from bytes alone whether they are text, and in which encoding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

const SAMPLE: usize = 4096;

/// With fewer non-ASCII bytes than this, letter statistics are little better than chance.
const SCANT: usize = 64;

/// UTF-16 without a mark, or the encoding that an XML declaration or a web page names.
pub(super) fn evident(start: &[u8]) -> Option<&'static Encoding> {
    let sample = &start[..start.len().min(SAMPLE)];
    // Spaces, digits and line ends have a zero in their high byte, whatever the language.
    let is_plain = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let zeros = |high: usize| {
        sample.chunks_exact(2).filter(|unit| unit[high] == 0 && is_plain(unit[1 - high])).count()
    };
    let (even, odd) = (zeros(0), zeros(1));
    if even.max(odd) >= (sample.len() / 64).max(2) && even.max(odd) > 4 * even.min(odd) {
        return Some(if odd > even { UTF_16LE } else { UTF_16BE });
    }
    let label = declared(sample)?;
    // An editor that saves as UTF-8 leaves the declaration as it was.
    let utf8 = str::from_utf8(start).err().is_none_or(|cut| cut.error_len().is_none()) && !start.is_ascii();
    Encoding::for_label(label.as_bytes())
        .filter(|declared| declared.is_ascii_compatible() && *declared != UTF_8 && !utf8)
}

fn declared(sample: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(sample.trim_ascii_start()).to_ascii_lowercase();
    let is_page =
        ["<!doctype html", "<html", "<head", "<meta"].iter().any(|opening| start.starts_with(opening));
    let (tag, attribute) = if is_page { ("<meta", "charset") } else { ("<?xml", "encoding") };
    let mut tags = start.split('>').take(if is_page { usize::MAX } else { 1 });
    let (_, value) = tags.find_map(|own| own.trim_start().strip_prefix(tag)?.split_once(attribute))?;
    Some(value.trim_start_matches([' ', '=', '"', '\'']).split([' ', '"', '\'', ';', '/']).next()?.to_owned())
}

/// Whether a file's start has more control characters than text does.
pub(super) fn is_binary(start: &[u8], known: Option<&'static Encoding>) -> bool {
    let sample = &start[..start.len().min(SAMPLE)];
    let (text, _) = known.unwrap_or(UTF_8).decode_without_bom_handling(sample);
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31)).count();
    let malformed = text.trim_end_matches('\u{FFFD}').contains('\u{FFFD}');
    controls * 32 > sample.len().max(32) || text.starts_with('\0') || malformed && text.contains('\0')
}

/// The encoding of bytes that are not valid UTF-8. It is UTF-8 still if most of them are.
pub(super) fn guess(bytes: &[u8], whole: bool) -> &'static Encoding {
    let valid: usize =
        bytes.utf8_chunks().map(|chunk| chunk.valid().chars().filter(|c| !c.is_ascii()).count()).sum();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let runs = || bytes.split(u8::is_ascii).filter(|run| !run.is_empty());
    let scant = runs().map(<[u8]>::len).sum::<usize>() < SCANT;
    let hanzi = runs().all(|run| run.len() % 2 == 0 && run.iter().all(|&byte| byte >= 0xA1))
        && runs().any(|run| run.len() >= 4);
    if valid >= invalid || valid * 4 >= invalid && runs().all(|run| run.len() <= 3) {
        return UTF_8;
    }
    // The detector leans toward the encodings of a country: these two are the commonest of their kinds.
    let country = match (scant, hanzi) {
        (true, true) => Some(&b"cn"[..]),
        (true, false) if runs().all(|run| run.len() <= 3) => Some(&b"fr"[..]),
        _ => None,
    };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, whole);
    detector.guess(country, Utf8Detection::Deny)
}

/// Joins accents that stand as separate characters, as macOS writes them, with their letters.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    // No accent sorts below U+0300.
    let separate = |c: char| c >= '\u{300}' && is_nfc_quick(std::iter::once(c)) == IsNormalized::Maybe;
    if text.is_ascii() || !text.contains(separate) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}
