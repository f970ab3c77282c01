//! The nearest known name to a mistyped one.

/// The name in `known` that `wrong` most likely meant, whatever its case, or none if all are far from it.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const MAX_BYTES: usize = 200;
    if wrong.len() > MAX_BYTES {
        return None;
    }
    let wrong = wrong.to_lowercase();
    let allowed = (wrong.chars().count() / 3).max(1);
    let distance = |name: &str| {
        let name = name.to_lowercase();
        let edits = strsim::damerau_levenshtein(&wrong, &name);
        (edits <= allowed || (wrong.len() >= 3 && name.contains(&wrong))).then_some(edits)
    };
    let near = known
        .into_iter()
        .filter(|name| name.len() <= MAX_BYTES)
        .filter_map(|name| Some((distance(name)?, name)));
    near.min().map(|(_, name)| name)
}
