//! Reads decimal digits as a number, if a number can hold them all. What it cannot hold stays text.

use clewdb_storage::Value;

/// Any decimal with at most this many digits comes back from a float as it was.
const SAFE_DIGITS: usize = 15;

/// The digits of a number before its exponent, without the zeros at either end.
fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').to_owned()
}

/// The float that `text` spells, unless that would change its digits.
pub(super) fn exact_float(text: &str) -> Option<f64> {
    let float: f64 = text.parse().ok().filter(|float: &f64| float.is_finite())?;
    if text.len() <= SAFE_DIGITS && float.is_normal() {
        return Some(float);
    }
    // Programs print a float with as few digits as tell it apart, or with a fixed number of them.
    let digits = significant_digits(text);
    let precision = digits.len().saturating_sub(1);
    let is_exact = digits == significant_digits(&format!("{float:e}"))
        || precision < 800 && digits == significant_digits(&format!("{float:.precision$e}"));
    is_exact.then_some(float)
}

/// A number in JSON's syntax as an integer or a float, if that is exact.
pub(super) fn exact(text: &str) -> Option<Value> {
    if text.contains(['.', 'e', 'E']) {
        exact_float(text).map(Value::Float)
    } else {
        text.parse().ok().map(Value::Int)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_is_read_however_a_program_printed_it() {
        for text in ["0.1", "0.10000000000000001", "1.000000000000000056e-01", "0.100000000000000000"] {
            assert_eq!(exact_float(text), Some(0.1), "{text}");
        }
        assert_eq!(exact_float("0.0"), Some(0.0));
    }

    #[test]
    fn digits_that_no_number_holds_are_not_rounded() {
        for text in
            ["1234567890123456.78", "0.12345678901234567890123", "1e-999", "1e999", "99999999999999999999"]
        {
            assert_eq!(exact(text), None, "{text}");
        }
    }
}
