//! Fits a conversation into a model's context.

use crate::models::{BYTES_PER_TOKEN, Message};
use crate::text::display::clip;

/// The instructions and the question.
const OPENING: usize = 2;
const DROPPED: &str = "[the rest was dropped to save room]";

/// The conversation in at most `budget` tokens, as far as that can be. The oldest observations shrink to their first
/// line, then the oldest steps go whole, and only then are the latest observations cut. The opening always stays.
pub(super) fn trimmed(messages: &[Message], budget: usize) -> Vec<Message> {
    let mut kept = messages.to_vec();
    let mut tokens: usize = kept.iter().map(Message::tokens).sum();
    let steps =
        Vec::from_iter((OPENING..kept.len()).filter(|&at| matches!(kept[at], Message::Assistant { .. })));
    for message in &mut kept[..steps.last().copied().unwrap_or(0)] {
        let before = message.tokens();
        if tokens > budget
            && let Message::Tool { content, .. } = message
            && let Some((summary, _)) =
                content.split_once('\n').filter(|(_, rest)| rest.len() > DROPPED.len())
        {
            *content = format!("{summary}\n{DROPPED}");
            tokens -= before - message.tokens();
        }
    }
    let mut first = OPENING;
    for &next in steps.iter().skip(1) {
        if tokens > budget {
            tokens -= kept[first..next].iter().map(Message::tokens).sum::<usize>();
            first = next;
        }
    }
    kept.drain(OPENING..first);
    let over = tokens.saturating_sub(budget) * BYTES_PER_TOKEN;
    let mut latest: Vec<_> = kept
        .iter_mut()
        .filter_map(|message| if let Message::Tool { content, .. } = message { Some(content) } else { None })
        .collect();
    let all: usize = latest.iter().map(|content| content.len()).sum();
    let share = all.saturating_sub(over) / latest.len().max(1);
    for content in
        latest.iter_mut().filter(|content| over > 0 && content.len() > share.max(2 * DROPPED.len()))
    {
        **content = format!("{}\n{DROPPED}", clip(content, share.saturating_sub(2 * DROPPED.len()).max(100)));
    }
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::models::ToolCall;

    fn conversation(steps: usize) -> Vec<Message> {
        let step = |step: usize| {
            let call = ToolCall::new(None, "search", &json!({"query": "x"}));
            let content = format!("step {step}\n{}", "row\n".repeat(300));
            let observation = Message::Tool { tool_call_id: call.id.clone(), content };
            [Message::assistant("", vec![call]), observation]
        };
        [Message::system("rules"), Message::user("question")]
            .into_iter()
            .chain((0..steps).flat_map(step))
            .collect()
    }

    #[test]
    fn every_budget_keeps_the_question_and_the_latest_step_with_each_call_answered() {
        let whole = conversation(8);
        assert_eq!(trimmed(&whole, 100_000), whole);
        for budget in (100..4000).step_by(37) {
            let kept = trimmed(&whole, budget);
            assert!(kept.iter().map(Message::tokens).sum::<usize>() <= budget, "{budget}");
            assert_eq!((&kept[..2], &kept[kept.len() - 2]), (&whole[..2], &whole[16]));
            for step in kept[2..].chunks(2) {
                let [Message::Assistant { tool_calls, .. }, Message::Tool { tool_call_id, .. }] = step else {
                    panic!("{step:?}")
                };
                assert_eq!(tool_calls[0].id, *tool_call_id);
            }
        }
    }

    #[test]
    fn old_observations_shrink_before_any_step_goes() {
        let whole = conversation(3);
        let kept = trimmed(&conversation(3), 1000);
        let text = |message: &Message| json!(message)["content"].as_str().unwrap().to_owned();
        assert_eq!((kept.len(), text(&kept[3])), (whole.len(), format!("step 0\n{DROPPED}")));
        assert_eq!(text(&kept[5]), text(&whole[5]));
    }
}
