//! Makes a text the same whichever system saved it.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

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

/// With line feeds, and with accents joined to their letters.
pub(crate) fn tidy(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    match composed(&text) {
        Cow::Owned(joined) => joined,
        Cow::Borrowed(_) => text,
    }
}
