//! Which model, where, and with what key.

use std::fmt;

use reqwest::Url;

pub(super) const OPENAI_URL: &str = "https://api.openai.com/v1";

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
        let url = part(&self.url, &["CLEW_LLM_URL", "OPENAI_BASE_URL"]);
        let openai_url = part(&None, &["OPENAI_BASE_URL"]);
        // OPENAI_API_KEY is set for other programs too, and was not meant for whichever server is named here.
        let address = url.as_deref().unwrap_or(OPENAI_URL);
        let is_openai =
            same_server(address, OPENAI_URL) || openai_url.is_some_and(|own| same_server(address, &own));
        let keys: &[&str] =
            if is_openai { &["CLEW_LLM_API_KEY", "OPENAI_API_KEY"] } else { &["CLEW_LLM_API_KEY"] };
        Self {
            model: part(&self.model, &["CLEW_LLM_MODEL"]),
            embedding_model: part(&self.embedding_model, &["CLEW_EMBEDDING_MODEL"]),
            key: part(&self.key, keys),
            url,
        }
    }
}

/// Whether two addresses have the same scheme, host and port.
fn same_server(one: &str, other: &str) -> bool {
    matches!((Url::parse(one), Url::parse(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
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

    #[test]
    fn openais_key_goes_only_to_openai_or_to_the_server_that_is_set_beside_it() {
        let gateway = Some("https://gateway.example/v1");
        for (url, base_url, is_sent) in [
            (None, None, true),
            (Some("https://api.openai.com/v1/"), None, true),
            (None, gateway, true),
            (Some("https://gateway.example/other"), gateway, true),
            (Some("http://localhost:11434/v1"), None, false),
            (Some("http://localhost:11434/v1"), gateway, false),
            (Some("http://api.openai.com/v1"), None, false),
            (Some("https://api.openai.com.example/v1"), None, false),
        ] {
            let read = |name: &str| match name {
                "CLEW_LLM_URL" => url.map(String::from),
                "OPENAI_BASE_URL" => base_url.map(String::from),
                "OPENAI_API_KEY" => Some("theirs".into()),
                _ => None,
            };
            assert_eq!(Endpoint::default().or_environment(read).key.is_some(), is_sent, "{url:?}");
        }
    }
}
