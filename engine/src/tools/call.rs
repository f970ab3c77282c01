//! Checks a call against the catalog. What a model plainly means is taken, and anything else is refused by name.

use serde_json::Value as Json;

use super::catalog::{Offer, Parameter, Shape, Tool};
use crate::text::display::{choices, clip, quoted};
use crate::{Error, Properties, Result};

/// The most bytes in the arguments of one call.
const MAX_BYTES: usize = 64 << 10;
const MAX_NOTE_BYTES: usize = 4 << 20;

/// A call whose arguments have their shapes.
pub(crate) struct Call {
    pub tool: Tool,
    arguments: Vec<(&'static str, Argument)>,
}

enum Argument {
    Texts(Vec<String>),
    Count(usize),
    Object(Properties),
}

impl Call {
    /// `arguments` is an object, or else why what the model wrote is not one.
    pub fn new(offer: &Offer, name: &str, arguments: &Result<Json, String>) -> Result<Self> {
        let Some(tool) = offer.named(name) else {
            let error = Error::invalid(format!("there is no tool {}", quoted(name, 60)));
            return Err(error.with_help(choices(name, offer.tools.iter().map(|tool| tool.name()))));
        };
        let given = arguments.as_ref().map_err(|why| {
            Error::invalid(format!("the arguments are not a JSON object: {why}")).with_help("call it again")
        })?;
        let limit = if tool == Tool::Remember { MAX_NOTE_BYTES } else { MAX_BYTES };
        if given.to_string().len() > limit {
            let message = format!("the arguments pass the limit of {} KiB", limit >> 10);
            return Err(Error::new(crate::Code::Limit, message));
        }
        let mut call = Self { tool, arguments: Vec::new() };
        // A strict schema makes a model write null for what it leaves out.
        for (key, value) in given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let Some(&Parameter(key, shape, ..)) = offer.parameters(tool).find(|known| known.0 == key) else {
                let error = Error::invalid(format!("{name} has no argument {}", quoted(key, 60)));
                return Err(error.with_help(choices(key, offer.parameters(tool).map(|known| known.0))));
            };
            let argument = read(shape, value).ok_or_else(|| {
                let takes = match shape {
                    Shape::Text => "one string".to_owned(),
                    Shape::Texts => "a list of strings".to_owned(),
                    Shape::Count => "a whole number from 0 up".to_owned(),
                    Shape::Object => "a JSON object".to_owned(),
                    Shape::OneOf(words) => format!("one of {}", words.join(", ")),
                };
                Error::invalid(format!("{key} takes {takes}, not {}", clip(&value.to_string(), 60)))
            })?;
            call.arguments.push((key, argument));
        }
        match offer.parameters(tool).next() {
            Some(Parameter(first, ..)) if call.texts(first).is_empty() => {
                Err(Error::invalid(format!("{name} needs the argument {first}, and it cannot be empty")))
            }
            _ => Ok(call),
        }
    }

    fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|(key, _)| *key == name).map(|(_, argument)| argument)
    }

    /// Empty if it was not given.
    pub fn texts(&self, name: &str) -> &[String] {
        if let Some(Argument::Texts(texts)) = self.argument(name) { texts } else { &[] }
    }

    /// Empty if it was not given.
    pub fn text(&self, name: &str) -> &str {
        self.texts(name).first().map_or("", String::as_str)
    }

    /// Empty if it was not given.
    pub fn properties(&self, name: &str) -> Properties {
        if let Some(Argument::Object(entries)) = self.argument(name) {
            entries.clone()
        } else {
            Properties::new()
        }
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        if let Some(Argument::Count(count)) = self.argument(name) { Some(*count) } else { None }
    }
}

/// An argument that lists strings, in any of the forms that a call takes. Empty if it is in none.
pub(crate) fn texts(value: &Json) -> Vec<String> {
    if let Some(Argument::Texts(texts)) = read(Shape::Texts, value) { texts } else { Vec::new() }
}

fn read(shape: Shape, value: &Json) -> Option<Argument> {
    // An id that is all digits often comes as a number.
    let text =
        |value: &Json| value.as_str().map(str::to_owned).or(value.as_number().map(ToString::to_string));
    let mut texts = match (shape, value) {
        (Shape::Count, _) => {
            let number = text(value)?.trim().parse::<f64>().ok()?;
            return (number >= 0.0 && number.fract() == 0.0).then_some(Argument::Count(number as usize));
        }
        (Shape::Object, Json::String(written)) => {
            return serde_json::from_str(written).ok().map(Argument::Object);
        }
        (Shape::Object, _) => return serde_json::from_value(value.clone()).ok().map(Argument::Object),
        (Shape::OneOf(words), _) => {
            vec![
                Some(text(value)?.to_lowercase())
                    .filter(|word| word.is_empty() || words.contains(&&**word))?,
            ]
        }
        (_, Json::Array(items)) if shape == Shape::Texts || items.len() == 1 => {
            items.iter().map(text).collect::<Option<_>>()?
        }
        // Some templates spell a list out inside a string.
        (Shape::Texts, Json::String(written)) => {
            serde_json::from_str(written).unwrap_or_else(|_| vec![written.clone()])
        }
        _ => vec![text(value)?],
    };
    texts.retain(|text| !text.is_empty());
    Some(Argument::Texts(texts))
}
