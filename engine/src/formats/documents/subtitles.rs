//! WebVTT and SubRip subtitles as speech: a paragraph for each turn, whose sentences run on across cues.

use std::sync::LazyLock;

use regex::Regex;

use super::Converted;
use crate::text::pattern::compile;

/// Opens a WebVTT cue that names its speaker.
static VOICE: LazyLock<Regex> = LazyLock::new(|| compile(r"<v(?:\.\S+)? +([^>]+)>"));
/// Such as `<i>`, `<00:01.500>` and `{\an8}`.
static TAG: LazyLock<Regex> = LazyLock::new(|| compile(r"</?\w[^<>]*>|\{\\[^{}]*\}"));

pub(super) fn read(subtitles: &str) -> Converted {
    let mut text = String::new();
    let mut speaker = None;
    let mut in_cue = false;
    let mut previous = String::new();
    for line in subtitles.lines().map(str::trim) {
        // What stands between a blank line and a timing is a header, a note, a style or the cue's id.
        if line.is_empty() || line.contains("-->") {
            in_cue = !line.is_empty();
            continue;
        } else if !in_cue {
            continue;
        }
        let caption = TAG.replace_all(line, "").replace("&nbsp;", " ");
        let caption = quick_xml::escape::unescape(&caption).map_or_else(|_| caption.clone(), Into::into);
        let voice = VOICE.captures(line).and_then(|voice| voice.get(1)).map(|name| name.as_str());
        if let Some(name) = voice
            && voice != speaker
        {
            text += &format!("\n\n{name}:");
            speaker = voice;
        } else if caption == previous {
            // Rolling captions show each line again with the next.
            continue;
        }
        text.push(if speaker.is_none() && text.ends_with(['.', '?', '!']) { '\n' } else { ' ' });
        text += &caption;
        previous = caption;
    }
    Converted { text: text.trim_start().to_owned(), ..Converted::default() }
}
