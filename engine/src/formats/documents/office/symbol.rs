//! The characters of the fonts Symbol and Wingdings, which do not keep to Unicode.

const LATIN: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const GREEK: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ";

/// What `font` shows for `code`. An unknown sign is marked, since a text without it may mean something else.
pub(super) fn character(font: &str, code: u32) -> char {
    let code = (code & 0xFF) as u8;
    let known = match (font, code) {
        ("Symbol", b'A'..=b'Z' | b'a'..=b'z') => {
            LATIN.find(char::from(code)).and_then(|at| GREEK.chars().nth(at))
        }
        ("Symbol", b' ' | b'%' | b'('..=b'?') => Some(char::from(code)),
        ("Symbol", _) => {
            find(b"\xA2\xA3\xA5\xAC\xAE\xB0\xB1\xB3\xB4\xB7\xB8\xB9\xBB\xD6", "′≤∞←→°±≥×•÷≠≈√", code)
        }
        ("Wingdings", _) => find(b"\x6F\xA8\xE0\xFB\xFC\xFD\xFE", "☐☐→✗✓☒☑", code),
        _ => None,
    };
    known.unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn find(codes: &[u8], characters: &str, code: u8) -> Option<char> {
    characters.chars().nth(codes.iter().position(|&known| known == code)?)
}
