//! Which model plays each role, where, and with what key.

use std::fmt;

use reqwest::Url;

pub(super) const OPENAI_URL: &str = "https://api.openai.com/v1";

/// What a model is used for. Each role may have its own model, address and key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The facts, summaries and captions of `EXTRACT`.
    Extraction,
    /// The agents of `policy = llm`.
    Agents,
    /// The answers of `ASK`.
    Answers,
    /// The judge of `EVAL`.
    Judge,
    /// The vectors of `embeddings = api`.
    Embeddings,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 5] = [Self::Extraction, Self::Agents, Self::Answers, Self::Judge, Self::Embeddings];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["extraction", "agents", "answers", "judge", "embeddings"][self as usize]
    }

    /// The variables with its model, its address and its key.
    pub(crate) fn variables(self) -> [String; 3] {
        let word = ["EXTRACT", "AGENT", "ANSWER", "JUDGE", "EMBEDDING"][self as usize];
        ["MODEL", "URL", "API_KEY"].map(|part| format!("CLEW_{word}_{part}"))
    }
}

/// Each part is none until it is given. An empty one is given, and means "none, whatever the environment says".
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Endpoint {
    pub model: Option<String>,
    pub url: Option<String>,
    pub key: Option<String>,
}

/// What a program has given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Endpoints {
    pub shared: Endpoint,
    pub by_role: [Endpoint; Role::ALL.len()],
}

/// The variables that a message tells the user to check.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variables {
    pub model: String,
    pub url: String,
    pub key: String,
}

impl Endpoints {
    /// The endpoint of `role`, with no empty part. What was not given comes from the variables that `read` finds.
    pub fn resolve(&self, role: Role, read: impl Fn(&str) -> Option<String>) -> (Endpoint, Variables) {
        let filled = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let part = |given: &Option<String>, names: &[&str]| match given {
            Some(given) => filled(given.clone()),
            None => names.iter().find_map(|name| filled(read(name)?)),
        };
        let given = &self.by_role[role as usize];
        let [model_variable, url_variable, key_variable] = role.variables();
        // A program that names its chat model sends its text to no other.
        let reads_role = role == Role::Embeddings || self.shared.model.is_none();
        let of_role =
            |given, variable: &str| if reads_role { part(given, &[variable]) } else { part(given, &[]) };
        let role_url = of_role(&given.url, &url_variable);
        let shared_url = part(&self.shared.url, &["CLEW_LLM_URL", "OPENAI_BASE_URL"]);
        let address = role_url.as_deref().or(shared_url.as_deref()).unwrap_or(OPENAI_URL);

        // A key goes only to the server that it was set for.
        let is_shared = same_server(address, shared_url.as_deref().unwrap_or(OPENAI_URL));
        let is_openai = same_server(address, OPENAI_URL)
            || part(&None, &["OPENAI_BASE_URL"]).is_some_and(|base| same_server(address, &base));
        let mut key = of_role(&given.key, &key_variable);
        let has_own_key = key.is_some();
        if given.key.is_none() && (role_url.is_none() || is_shared) {
            key = key.or_else(|| part(&self.shared.key, &["CLEW_LLM_API_KEY"]));
        }
        if given.key.is_none() && self.shared.key.is_none() && is_openai {
            key = key.or_else(|| part(&None, &["OPENAI_API_KEY"]));
        }

        let mut model = of_role(&given.model, &model_variable);
        let has_own_model = model.is_some() || role == Role::Embeddings;
        if !has_own_model && given.model.is_none() {
            model = part(&self.shared.model, &["CLEW_LLM_MODEL"]);
        }
        let variables = Variables {
            model: if has_own_model { model_variable } else { "CLEW_LLM_MODEL".into() },
            url: if role_url.is_some() { url_variable } else { "CLEW_LLM_URL".into() },
            key: if has_own_key || role_url.is_some() { key_variable } else { "CLEW_LLM_API_KEY".into() },
        };
        (Endpoint { model, url: role_url.or(shared_url), key }, variables)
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

    fn resolved(given: &Endpoints, role: Role, variables: &[(&str, &str)]) -> [String; 3] {
        let read =
            |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, text)| (*text).into());
        let (Endpoint { model, url, key }, _) = given.resolve(role, read);
        [model, url, key].map(Option::unwrap_or_default)
    }

    #[test]
    fn options_come_before_our_variables_and_those_before_openais() {
        let variables = [
            ("CLEW_LLM_MODEL", "from-environment"),
            ("CLEW_JUDGE_MODEL", "judge"),
            ("CLEW_LLM_URL", " "),
            ("OPENAI_BASE_URL", "fallback"),
            ("CLEW_LLM_API_KEY", "ours\n"),
            ("OPENAI_API_KEY", "theirs"),
        ];
        let mut given = Endpoints::default();
        given.shared.model = Some("given".into());
        assert_eq!(resolved(&given, Role::Judge, &variables), ["given", "fallback", "ours"]);
        given.shared = Endpoint { model: Some(String::new()), url: None, key: Some("secret".into()) };
        assert_eq!(resolved(&given, Role::Judge, &variables)[0], "");
        assert!(!format!("{given:?}").contains("secret"));
    }

    #[test]
    fn a_role_has_its_own_model_and_address_and_borrows_no_key_for_another_server() {
        let variables = [
            ("CLEW_LLM_MODEL", "large"),
            ("CLEW_LLM_URL", "https://chat.example/v1"),
            ("CLEW_LLM_API_KEY", "chat-key"),
            ("CLEW_ANSWER_MODEL", "small"),
            ("CLEW_JUDGE_URL", "https://judge.example/v1"),
            ("CLEW_JUDGE_API_KEY", "judge-key"),
            ("CLEW_EMBEDDING_URL", "http://localhost:8080/v1"),
        ];
        let of = |role| resolved(&Endpoints::default(), role, &variables);
        assert_eq!(of(Role::Extraction), ["large", "https://chat.example/v1", "chat-key"]);
        assert_eq!(of(Role::Answers), ["small", "https://chat.example/v1", "chat-key"]);
        assert_eq!(of(Role::Judge), ["large", "https://judge.example/v1", "judge-key"]);
        assert_eq!(of(Role::Embeddings), ["", "http://localhost:8080/v1", ""]);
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
            assert_eq!(Endpoints::default().resolve(Role::Answers, read).0.key.is_some(), is_sent, "{url:?}");
        }
    }
}
