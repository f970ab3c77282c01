//! The column names of neo4j-admin: `property:TAG(space){option:value}`, of which only the tag must be there.

/// The columns with this tag.
pub(super) fn tagged(columns: &[String], tag: &str) -> Vec<usize> {
    (0..columns.len()).filter(|&column| has_tag(&columns[column], tag)).collect()
}

fn has_tag(column: &str, tag: &str) -> bool {
    let before_details = column.split(['(', '{']).next().unwrap_or(column);
    let Some((property, written)) = before_details.rsplit_once(':') else { return false };
    // `dc:type` and `rdfs:label` are ordinary names.
    let takes_any_case = property.is_empty() || !matches!(tag, "TYPE" | "LABEL");
    written.trim() == tag || takes_any_case && written.trim().eq_ignore_ascii_case(tag)
}

/// The space within which the column's ids are unique.
pub(super) fn space(column: &str) -> Option<String> {
    let before_options = column.split('{').next()?;
    Some(before_options.split_once('(')?.1.trim_end().strip_suffix(')')?.to_owned())
}

pub(super) fn option(column: &str, name: &str) -> Option<String> {
    let options = column.split_once('{')?.1.trim_end().strip_suffix('}')?;
    let (_, value) = options
        .split(',')
        .filter_map(|option| option.split_once(':'))
        .find(|option| option.0.trim() == name)?;
    Some(value.trim().trim_matches(['\'', '"']).to_owned())
}

/// The name that the column's values are stored under. Nothing if they are to be ignored.
pub(super) fn property_name(column: &str) -> Option<&str> {
    if has_tag(column, "IGNORE") {
        None
    } else if has_tag(column, "ID") {
        column.split(':').next()
    } else {
        Some(column)
    }
}

/// Whether the column is an id that is a property too, as `code:ID` is.
pub(super) fn is_stored_id(column: &str) -> bool {
    has_tag(column, "ID") && !matches!(property_name(column), Some("" | "id"))
}
