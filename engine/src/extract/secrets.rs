//! Masks the keys and passwords in a folder's documents, so that they reach no answer, export or model.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use clewdb_storage::Value;
use regex::{Captures, Regex};

use crate::documents::Document;
use crate::formats::extension;
use crate::text::pattern::compile;

const MASK: &str = "[secret]";

/// How the name of a password's field or variable ends.
const NAME: &str = concat!(
    r"(?:(?i-u:pass(?:word|wd|phrase)|secret|(?:secret|api|access|private|encryption|signing)[ _-]?key",
    r"|(?:access|auth|api|refresh|bot|session)[ _-]?token)|_(?:TOKEN|PASS|PWD))",
);

/// The same for an environment variable.
const VARIABLE: &str =
    "(?:PASS(?:WORD|WD|PHRASE)?|_PWD|SECRET|TOKEN|(?:SECRET|API|ACCESS|PRIVATE|ENCRYPTION|SIGNING)_?KEY)";

/// What kind of text a file holds. Each kind is searched with its own patterns and those of the kinds before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum TextKind {
    /// It may well explain passwords, so only what is a key by its form is masked.
    Prose,
    Code,
    Configuration,
}

impl TextKind {
    pub fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "md" | "markdown" | "mdx" | "rst" | "adoc" | "tex" | "rtf" | "html" | "htm" | "xhtml" | "pdf"
            | "docx" | "docm" | "pptx" | "pptm" | "vtt" | "srt" | "json" | "jsonl" | "ndjson" | "csv"
            | "tsv" | "parquet" => Self::Prose,
            "yaml" | "yml" | "toml" | "ini" | "cfg" | "cnf" | "conf" | "config" | "properties" | "" => {
                Self::Configuration
            }
            _ => Self::Code,
        }
    }
}

/// In each, the first group that matches is the secret.
static PATTERNS: LazyLock<[(TextKind, Regex); 7]> = LazyLock::new(|| {
    // Prose that only names the two lines of dashes has no key after the first.
    let private_key = concat!(
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:[ \t]*\n|\\n| ?[A-Za-z0-9+/]{16})(?s:.*?))",
        r"-----END [A-Z0-9 ]*PRIVATE KEY",
    );
    // Those of AWS, GitHub, GitLab, Slack, Stripe, Google, Hugging Face, npm, OpenAI and Anthropic.
    let token = concat!(
        r"(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|hf_|npm_)[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}",
        r"|(?:glpat-|xox[abeprs]-|[rs]k_live_|sk-(?:proj|ant|svcacct)-)[A-Za-z0-9_-]{20,}",
        r"|AIza[A-Za-z0-9_-]{35}|sk-[A-Za-z0-9]{32,})",
    );
    let in_address = r#"://[^ \t\n/:@"']*:([^ \t\n/@"']+)@"#;
    // In lower case and indented, it is as likely an argument of a call.
    let variable = format!(
        r#"(?m)^(?:[ \t-]*(?:export |ENV )?[A-Z0-9_]*{VARIABLE}|(?:export )?[a-z0-9_]*{NAME})=([^ \t\n"'(]+)[ \t]*$"#
    );
    let quoted = format!(r#"{NAME}["']?[ \t]*(?:=>|:=|[:=])[ \t]*(?:"([^" \n]+)"|'([^' \n]+)')"#);
    let element = format!(r"{NAME}>([^<\n]+)</");
    let entry = format!(r"(?m)^[ \t-]*[A-Za-z0-9_.-]*(?:{NAME}|(?i-u:token))[ \t]*[:=][ \t]*([^ \t\n].*)$");
    [
        (TextKind::Prose, compile(private_key)),
        (TextKind::Prose, compile(token)),
        (TextKind::Code, compile(in_address)),
        (TextKind::Code, compile(&variable)),
        (TextKind::Code, compile(&quoted)),
        (TextKind::Code, compile(&element)),
        (TextKind::Configuration, compile(&entry)),
    ]
});

static FIELD_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{NAME}$")));

/// Masks the secrets in a document's text, title and properties, and says whether there were any.
pub(super) fn mask(document: &mut Document, kind: TextKind) -> bool {
    let mut is_masked = mask_text(&mut document.text, kind);
    if let Some(title) = &mut document.title {
        is_masked |= mask_text(title, TextKind::Prose);
    }
    for (name, value) in &mut document.properties {
        is_masked |= mask_field(name, value);
    }
    is_masked
}

/// The same for a field of a record.
pub(super) fn mask_field(name: &str, value: &mut Value) -> bool {
    match value {
        Value::Map(fields) => {
            fields.iter_mut().fold(false, |any, (name, value)| mask_field(name, value) | any)
        }
        Value::List(items) => items.iter_mut().fold(false, |any, item| mask_field(name, item) | any),
        Value::String(text) if is_placeholder(text) => false,
        Value::String(_) | Value::Int(_) if FIELD_NAME.is_match(name) => {
            *value = MASK.into();
            true
        }
        Value::String(text) => mask_text(text, TextKind::Code),
        _ => false,
    }
}

fn mask_text(text: &mut String, kind: TextKind) -> bool {
    let mut is_masked = false;
    for (_, pattern) in PATTERNS.iter().filter(|(least, _)| *least <= kind) {
        let replaced = pattern.replace_all(text, |found: &Captures| {
            let whole = found.get_match();
            match found.iter().skip(1).flatten().next() {
                Some(secret) if !is_placeholder(secret.as_str()) => {
                    is_masked = true;
                    // The lines after it keep their numbers.
                    let breaks = "\n".repeat(secret.as_str().matches('\n').count());
                    [&text[whole.start()..secret.start()], MASK, &breaks, &text[secret.end()..whole.end()]]
                        .concat()
                }
                _ => whole.as_str().to_owned(),
            }
        });
        if let Cow::Owned(replaced) = replaced {
            *text = replaced;
        }
    }
    is_masked
}

/// Whether a value only says where the secret comes from, or that there is none.
fn is_placeholder(value: &str) -> bool {
    let value = value.trim().trim_matches(['"', '\'']);
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    });
    let is_bracketed = value.starts_with(['{', '<']) && value.ends_with(['}', '>']);
    let words = ["true", "false", "yes", "no", "null", "none", "password", "passwd", MASK];
    is_variable
        || is_bracketed
        || !value.contains(char::is_alphanumeric)
        || words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(file: &str, text: &str) -> String {
        let mut text = text.to_owned();
        mask_text(&mut text, TextKind::of(file.as_ref()));
        text
    }

    #[test]
    fn a_secret_is_masked_and_the_text_round_it_stays() {
        let key = |body: &str| {
            format!("Use -----BEGIN RSA PRIVATE KEY-----{body}-----END RSA PRIVATE KEY----- here.")
        };
        assert_eq!(masked("a.md", &key("\nmadeup\n")), key("[secret]\n\n"));
        assert_eq!(masked("a.md", &format!("It is ghp_{}.", "x".repeat(36))), "It is [secret].");
        for (file, text) in [
            ("deploy.sh", "export DB_PASSWORD=%\nrun"),
            ("notes.txt", "SLACK_TOKEN=%"),
            ("app.py", "connect(user='ann', password='%')"),
            ("app.js", "const apiKey = \"%\";"),
            ("app.rb", "url = 'postgres://ann:%@db/main'"),
            ("settings.xml", "<password>%</password>"),
            ("compose.yml", "db:\n  user: ann\n  password: %\n  port: 5432"),
            ("app.properties", "mail.token = %"),
        ] {
            assert_eq!(masked(file, &text.replace('%', "wren42")), text.replace('%', MASK));
        }
    }

    #[test]
    fn what_only_speaks_of_secrets_is_left_alone() {
        for (file, text) in [
            ("keys.md", "It runs from -----BEGIN PRIVATE KEY----- down to -----END PRIVATE KEY-----."),
            ("log.py", "password = '****'\nurl = f'https://{user}:{password}@host'"),
            ("help.md", "Password: change it each spring.\nPGPASSWORD=example"),
            (
                "story.txt",
                "The secret: \"never look back\". Ask for the task-management-and-planning-overview.",
            ),
            ("app.py", "password = read_password()\nconnect(\n  password=password,\n)\ntoken = 'word'"),
            ("compose.yml", "password: ${DB_PASSWORD}\nuse_token: true\nmax_tokens: 5\nsecret:\n  name: a"),
        ] {
            assert_eq!(masked(file, text), text);
        }
    }
}
