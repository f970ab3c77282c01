//! The text of an RTF file. The libraries for it read every code page as Latin-1.

use std::sync::LazyLock;

use encoding_rs::{Encoding, WINDOWS_1252};
use foldhash::HashMap;
use regex::bytes::Regex;

use super::Converted;
use super::prose::Prose;
use crate::Result;
use crate::formats::Place;

/// The groups that hold no text of the document.
#[rustfmt::skip]
const UNSEEN: &[&str] = &[
    "annotation", "colortbl", "deleted", "fldinst", "fonttbl", "info", "nonshppict", "object", "pict", "stylesheet", "v",
];

/// A control word with its number, a byte in hexadecimal, a control symbol, a brace, or text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s-u)\\([a-zA-Z]{1,32})(-?[0-9]{1,9})? ?|\\'([0-9a-fA-F]{2})|\\.|[{}]|[^\\{}\r\n]+";
    Regex::new(pattern).expect("the pattern is valid")
});

/// What a group passes on to those inside it.
#[derive(Clone, Copy)]
struct Style {
    is_unseen: bool,
    is_raised: bool,
    encoding: &'static Encoding,
    /// How many characters after `\u` repeat it for older programs.
    substitutes: usize,
}

struct Reader {
    prose: Prose,
    style: Style,
    outer: Vec<Style>,
    /// Text that is not yet decoded, as a character may take several tokens.
    bytes: Vec<u8>,
    units: Vec<u16>,
    to_skip: usize,
    code_page: &'static Encoding,
    /// The fonts that have an encoding of their own, and the one last named.
    fonts: HashMap<i32, &'static Encoding>,
    font: i32,
    in_table: bool,
    in_cell: bool,
}

pub(super) fn read(rtf: &[u8], place: Place<'_>) -> Result<Converted> {
    if !rtf.trim_ascii_start().starts_with(br"{\rtf") {
        return Err(place.error(r"this is no RTF file: it does not start with {\rtf"));
    }
    let mut reader = Reader {
        prose: Prose::default(),
        style: Style { is_unseen: false, is_raised: false, encoding: WINDOWS_1252, substitutes: 1 },
        outer: Vec::new(),
        bytes: Vec::new(),
        units: Vec::new(),
        to_skip: 0,
        code_page: WINDOWS_1252,
        fonts: HashMap::default(),
        font: 0,
        in_table: false,
        in_cell: false,
    };
    let mut at = 0;
    while let Some(token) = TOKEN.captures_at(rtf, at.min(rtf.len())) {
        at = token.get_match().end();
        let group = |number| token.get(number).and_then(|found| str::from_utf8(found.as_bytes()).ok());
        match (group(1), group(2).and_then(|number| number.parse().ok()), group(3)) {
            (Some("bin"), Some(length), _) => at += i32::max(length, 0) as usize,
            (Some(word), number, _) => reader.control(word, number),
            (.., Some(hexadecimal)) => reader.text(u8::from_str_radix(hexadecimal, 16).ok().as_slice()),
            _ => reader.other(&token[0]),
        }
    }
    if !reader.outer.is_empty() {
        return Err(place.error("this RTF file is cut short"));
    }
    Ok(reader.prose.into_converted())
}

impl Reader {
    fn other(&mut self, token: &[u8]) {
        match token {
            b"{" => self.outer.push(self.style),
            b"}" => {
                self.flush();
                self.style = self.outer.pop().unwrap_or(self.style);
            }
            br"\*" => self.control("info", None),
            b"\\\n" | b"\\\r" => self.control("par", None),
            br"\~" => self.text(b" "),
            br"\_" => self.text(b"-"),
            [b'\\', escaped @ (b'\\' | b'{' | b'}')] => self.text(&[*escaped]),
            [b'\\', _] => {}
            text => self.text(text),
        }
    }

    fn text(&mut self, bytes: &[u8]) {
        let skipped = self.to_skip.min(bytes.len());
        self.to_skip -= skipped;
        if skipped < bytes.len() && !self.style.is_unseen {
            if !self.units.is_empty() {
                self.flush();
            }
            self.bytes.extend(&bytes[skipped..]);
        }
    }

    fn flush(&mut self) {
        let bytes = std::mem::take(&mut self.bytes);
        let units = std::mem::take(&mut self.units);
        let (text, _) = self.style.encoding.decode_without_bom_handling(&bytes);
        self.write(&(text.into_owned() + &String::from_utf16_lossy(&units)));
    }

    fn write(&mut self, text: &str) {
        if text.is_empty() || self.style.is_unseen {
            return;
        }
        self.open_cell();
        if self.style.is_raised { self.prose.raised(text) } else { self.prose.words(text) }
    }

    fn open_cell(&mut self) {
        if self.in_table && !self.in_cell {
            self.prose.open_cell();
            self.in_cell = true;
        }
    }

    fn control(&mut self, word: &str, number: Option<i32>) {
        if let ("u", Some(unit)) = (word, number) {
            self.units.push(unit as u16);
            self.to_skip = self.style.substitutes;
            return;
        }
        self.flush();
        let value = number.unwrap_or(1);
        match word {
            "v" | "deleted" if value == 0 => self.style.is_unseen = false,
            _ if UNSEEN.contains(&word) => self.style.is_unseen = true,
            "uc" => self.style.substitutes = value.max(0) as usize,
            "ansicpg" => {
                self.code_page = code_page(value).unwrap_or(WINDOWS_1252);
                self.style.encoding = self.code_page;
            }
            "f" => {
                self.font = value;
                self.style.encoding = self.fonts.get(&value).copied().unwrap_or(self.code_page);
            }
            "fcharset" => self.fonts.extend(character_set(value).map(|encoding| (self.font, encoding))),
            "super" => self.style.is_raised = true,
            "nosupersub" | "sub" | "plain" => self.style.is_raised = false,
            _ if self.style.is_unseen => {}
            _ => self.structure(word, value),
        }
    }

    fn structure(&mut self, word: &str, value: i32) {
        match word {
            "par" | "sect" | "page" => self.prose.end_block(),
            "line" => self.prose.line(),
            "outlinelevel" if (0..6).contains(&value) => self.prose.heading(value as usize + 1),
            "pard" => self.in_table = false,
            "intbl" | "trowd" => self.in_table = true,
            "cell" => {
                self.in_table = true;
                self.open_cell();
                self.prose.close_cell();
                self.in_cell = false;
            }
            "row" => self.prose.end_row(),
            "tab" | "footnote" => self.write(" "),
            "bullet" => self.write("•"),
            "emdash" => self.write("—"),
            "endash" => self.write("–"),
            "lquote" => self.write("‘"),
            "rquote" => self.write("’"),
            "ldblquote" => self.write("“"),
            "rdblquote" => self.write("”"),
            _ => {}
        }
    }
}

fn code_page(number: i32) -> Option<&'static Encoding> {
    let label = match number {
        932 => "shift_jis",
        936 => "gbk",
        949 => "euc-kr",
        950 => "big5",
        10000 => "macintosh",
        65001 => "utf-8",
        _ => &format!("windows-{number}"),
    };
    Encoding::for_label(label.as_bytes())
}

fn character_set(number: i32) -> Option<&'static Encoding> {
    code_page(match number {
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_read_in_their_own_encodings_and_without_what_is_hidden() {
        let rtf = r"{\rtf1\ansi{\fonttbl{\f0 Times;}{\f1\fcharset204 Arial;}}{\*\generator Word}
\outlinelevel0 Fees\par \f0 The caf\'e9 is \b gra\b0 nite{\v  and old}, {\f1 \'ec\'e8\'f0} \u-10179?\u-8704?, 10{\super 6}.\par
\trowd\intbl Boat\cell 40\cell\row\pard End}";
        let read = |rtf: &str| read(rtf.as_bytes(), Place::file("a.rtf".as_ref()));
        assert_eq!(
            read(rtf).unwrap().text,
            "# Fees\n\nThe café is granite, мир 😀, 10^6.\n\n| Boat | 40\nEnd"
        );
        assert!(read(&rtf[..99]).unwrap_err().message().contains("cut short"));
    }
}
