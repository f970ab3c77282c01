//! Which model, where, and with what key.

use std::fmt;

/// Each part is none until it is given. An empty one is given, and means "none, whatever the environment says".
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Endpoint {
    pub model: Option<String>,
    pub embedding_model: Option<String>,
    pub url: Option<String>,
    pub key: Option<String>,
}

impl Endpoint {
    /// Fills the parts that were not given from the variables that `read` finds, and drops the empty ones.
    pub fn or_environment(&self, read: impl Fn(&str) -> Option<String>) -> Self {
        let filled = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let part = |given: &Option<String>, names: &[&str]| match given {
            Some(given) => filled(given.clone()),
            None => names.iter().find_map(|name| filled(read(name)?)),
        };
        Self {
            model: part(&self.model, &["CLEW_LLM_MODEL"]),
            embedding_model: part(&self.embedding_model, &["CLEW_EMBEDDING_MODEL"]),
            url: part(&self.url, &["CLEW_LLM_URL", "OPENAI_BASE_URL"]),
            key: part(&self.key, &["CLEW_LLM_API_KEY", "OPENAI_API_KEY"]),
        }
    }
}

/// The address may hold a password too.
impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("model", &self.model).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_before_our_variables_and_those_before_openais() {
        let variables = [
            ("CLEW_LLM_MODEL", "from-environment"),
            ("CLEW_LLM_URL", " "),
            ("OPENAI_BASE_URL", "fallback"),
            ("CLEW_LLM_API_KEY", "ours\n"),
            ("OPENAI_API_KEY", "theirs"),
        ];
        let read =
            |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, text)| (*text).into());
        let given = Endpoint { model: Some("given".into()), ..Endpoint::default() };
        let expected = Endpoint { url: Some("fallback".into()), key: Some("ours".into()), ..given.clone() };
        assert_eq!(given.or_environment(read), expected);
        assert!(!format!("{expected:?}").contains("ours"));

        let refused = Endpoint { model: Some(String::new()), ..Endpoint::default() };
        assert_eq!(refused.or_environment(read).model, None);
    }
}
