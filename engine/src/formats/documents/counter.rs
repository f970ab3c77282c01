//! The numbers of a list's items, as they are printed.

#[derive(Clone, Copy, Default)]
pub(super) enum Style {
    #[default]
    Decimal,
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
}

impl Style {
    pub fn print(self, number: i32) -> String {
        match (self, u8::try_from(number)) {
            (Self::LowerLetter, Ok(number @ 1..=26)) => char::from(b'a' + number - 1).to_string(),
            (Self::LowerRoman, Ok(number @ 1..)) => roman(number),
            (Self::UpperLetter, _) => Self::LowerLetter.print(number).to_uppercase(),
            (Self::UpperRoman, _) => Self::LowerRoman.print(number).to_uppercase(),
            _ => number.to_string(),
        }
    }
}

fn roman(mut number: u8) -> String {
    #[rustfmt::skip]
    const SIGNS: [(u8, &str); 9] =
        [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")];
    let mut printed = String::new();
    for (value, sign) in SIGNS {
        printed += &sign.repeat(usize::from(number / value));
        number %= value;
    }
    printed
}
