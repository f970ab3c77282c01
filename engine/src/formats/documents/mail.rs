//! Mail: one message, or a mailbox of many.

use mail_parser::mailbox::mbox::MessageIterator;
use mail_parser::{Address, MessageParser, MimeHeaders};

use super::{Converted, html};
use crate::Result;
use crate::formats::Place;

pub(super) fn read_mailbox(bytes: &[u8], place: Place<'_>) -> Result<Vec<Converted>> {
    let mut messages = Vec::new();
    for (message, number) in MessageIterator::new(bytes).zip(1..) {
        let message =
            message.map_err(|cause| place.error(format!("message {number} is damaged: {cause}")))?;
        let converted = read(message.contents(), place).unwrap_or_default();
        messages.push(Converted { number: Some(number), ..converted });
    }
    if messages.is_empty() {
        return Err(place.error("this is no mailbox: no line starts with \"From \""));
    }
    Ok(messages)
}

pub(super) fn read(bytes: &[u8], place: Place<'_>) -> Result<Converted> {
    let message = MessageParser::default().parse(bytes);
    let message = message.ok_or_else(|| place.error("this is no mail: it has no header"))?;
    let subject = message.subject().map(str::trim).filter(|subject| !subject.is_empty());
    let mut converted = Converted { title: subject.map(str::to_owned), ..Converted::default() };
    let mut bodies = Vec::new();
    for part in message.text_bodies() {
        let text = part.text_contents().unwrap_or_default();
        bodies.push(if part.is_text_html() { html::read(text, place)?.text } else { text.trim().to_owned() });
    }
    converted.text = bodies.join("\n\n");
    if converted.text.trim().is_empty() {
        converted.text = subject.unwrap_or_default().to_owned();
    }
    for (name, addresses) in [("author", message.from()), ("to", message.to()), ("cc", message.cc())] {
        converted.properties.extend(addresses.map(|addresses| (name.to_owned(), spell(addresses).into())));
    }
    let sent = message.date().and_then(|date| jiff::Timestamp::from_second(date.to_timestamp()).ok());
    converted.properties.extend(sent.map(|sent| ("date".to_owned(), sent.to_string().into())));
    let attached =
        Vec::from_iter(message.attachments().map(|part| part.attachment_name().unwrap_or("(no name)")));
    if !attached.is_empty() {
        converted.notes.push(format!("{place}: attachments are not read: {}", attached.join(", ")));
    }
    Ok(converted)
}

fn spell(addresses: &Address<'_>) -> String {
    let spelled = addresses.iter().map(|mailbox| match (mailbox.name(), mailbox.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    Vec::from_iter(spelled).join(", ")
}
