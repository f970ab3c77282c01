//! The types that a setting can have, and how each is read from a value.

use crate::Value;

pub(super) trait Kind: Sized {
    /// What to call the type in "takes …".
    const NOUN: &str;
    /// Every value by name, if they are few.
    const CHOICES: &[&str] = &[];

    fn read(value: &Value) -> Option<Self>;
    fn write(&self) -> Value;
}

impl Kind for usize {
    const NOUN: &str = "a whole number";

    fn read(value: &Value) -> Option<Self> {
        value.as_i64()?.try_into().ok()
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for f64 {
    const NOUN: &str = "a number";

    fn read(value: &Value) -> Option<Self> {
        value.as_f64()
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for bool {
    const NOUN: &str = "true or false";

    fn read(value: &Value) -> Option<Self> {
        match value.as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("on" | "true") => Some(true),
            Some("off" | "false") => Some(false),
            _ => value.as_bool(),
        }
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for String {
    const NOUN: &str = "a string";

    fn read(value: &Value) -> Option<Self> {
        value.as_str().map(Self::from)
    }

    fn write(&self) -> Value {
        self.as_str().into()
    }
}

impl Kind for Vec<String> {
    const NOUN: &str = "a string or a list of them";

    fn read(value: &Value) -> Option<Self> {
        value.as_list().unwrap_or(std::slice::from_ref(value)).iter().map(String::read).collect()
    }

    fn write(&self) -> Value {
        self.clone().into()
    }
}

impl Kind for std::collections::BTreeMap<String, String> {
    const NOUN: &str = "a map of strings";

    fn read(value: &Value) -> Option<Self> {
        value.as_map()?.iter().map(|(name, value)| Some((name.clone(), String::read(value)?))).collect()
    }

    fn write(&self) -> Value {
        Value::Map(self.iter().map(|(name, text)| (name.clone(), text.write())).collect())
    }
}

/// Declares an enum for a setting with a few named values: `choice!(Policy { Builtin = "builtin" })`.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($variant,)*
        }

        impl Kind for $name {
            const NOUN: &str = "one of";
            const CHOICES: &[&str] = &[$($word),*];

            fn read(value: &crate::Value) -> Option<Self> {
                match value.as_str()?.to_ascii_lowercase().as_str() {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn write(&self) -> crate::Value {
                Self::CHOICES[*self as usize].into()
            }
        }
    };
}

/// Like `choice!`, for a prompt: one of the named ones, or `Own` with a user's text.
macro_rules! prompt_choice {
    ($name:ident { $($variant:ident = $word:literal),* }) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($variant,)*
            Own(String),
        }

        impl Kind for $name {
            const NOUN: &str = "a prompt of your own, or one of";
            const CHOICES: &[&str] = &[$($word),*];

            fn read(value: &crate::Value) -> Option<Self> {
                match value.as_str()?.trim().to_ascii_lowercase().as_str() {
                    $($word => Some(Self::$variant),)*
                    // One word is a mistyped name, or a file's, and not a prompt.
                    word if word.is_ascii() && !word.contains(char::is_whitespace) => None,
                    _ => Some(Self::Own(value.to_string())),
                }
            }

            fn write(&self) -> crate::Value {
                match self {
                    $(Self::$variant => $word.into(),)*
                    Self::Own(text) => text.as_str().into(),
                }
            }
        }
    };
}
