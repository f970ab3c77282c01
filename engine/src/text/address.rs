//! Web addresses in a text.

pub(crate) fn without_addresses(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, address)) = text.split_once("://") {
        kept += before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        text = address.trim_start_matches(|c: char| c.is_ascii_graphic() && !")>]\"".contains(c));
    }
    kept + text
}
