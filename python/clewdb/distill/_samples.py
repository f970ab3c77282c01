"""From conversations to tokens, of which only those that the assistant writes carry a label."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from clewdb.distill import TrainingError

# The label that the loss passes over.
IGNORED = -100
AS_PLAIN_TEXT = "run DISTILL WITH tool_calls = schema"

Message = dict[str, Any]


@dataclass
class Sample:
    input_ids: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)


def read(path: Path, tokenizer: Any, stop_tokens: set[int], max_length: int) -> list[Sample]:
    """The samples of a file. A trajectory that is too long is named on standard error, and left out whole."""
    kept, too_long, count = [], 0, 0
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        count += 1
        try:
            conversation = json.loads(line)
            own = list(samples(conversation["messages"], conversation.get("tools") or None, tokenizer, stop_tokens))
        except TrainingError as error:
            raise TrainingError(f"{path}, line {number}: {error}") from None
        except TemplateError as error:
            remedy = AS_PLAIN_TEXT if "tool" in str(error).lower() else "choose another model"
            raise TrainingError(f"{path}, line {number}: this model's chat template says: {error}; {remedy}") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TrainingError(f"{path}, line {number}: not a trajectory as DISTILL writes it ({error!r})") from None
        length = max(len(sample.input_ids) for sample in own)
        if length > max_length:
            too_long += 1
            print(f"warning: {path}, line {number}: {length} tokens are more than {max_length}", file=sys.stderr)
        else:
            kept += own
    if too_long:
        remedy = "raise --max-length, or run DISTILL with lower context_tokens or tool_tokens"
        print(f"warning: {too_long} of {count} trajectories are too long and left out; {remedy}", file=sys.stderr)
    return kept


def samples(messages: list[Message], tools: list[Message] | None, tokenizer: Any, stops: set[int]) -> Iterator[Sample]:
    """Each reply after the very tokens that a server would make of its request.

    That is one sample, unless the chat template spells a reply differently once it is history, as those of thinking
    models do. A new sample starts wherever a request does not continue the one before.
    """
    messages = [with_parsed_arguments(message) for message in messages]

    def render(end: int, tools: list[Message] | None = tools, *, to_reply: bool = False) -> str:
        return str(tokenizer.apply_chat_template(messages[:end], tools, tokenize=False, add_generation_prompt=to_reply))

    taught = [at for at, message in enumerate(messages) if message["role"] == "assistant" and message.get("weight", 1)]
    if not taught:
        raise TrainingError("the trajectory holds no reply of the assistant")
    if tools and render(taught[0]) == render(taught[0], None):
        raise TrainingError(f"this model's chat template ignores tools; {AS_PLAIN_TEXT}")
    sample = Sample()
    for at in taught:
        request, whole = render(at, to_reply=True), render(at + 1)
        if not whole.startswith(request):
            raise TrainingError("this model's chat template does not put a reply after its request; choose another")
        reply = whole[len(request) :]
        calls = Counter(call["function"]["name"] for call in messages[at].get("tool_calls") or [])
        if any(reply.count(name) < count for name, count in calls.items()):
            raise TrainingError(f"this model's chat template leaves out some of a turn's calls; {AS_PLAIN_TEXT}")
        # The model stops at the token that ends its turn, so the space after that is not its own.
        asked, replied = (tokenizer.encode(text, add_special_tokens=False) for text in (request, reply.rstrip()))
        if stops.isdisjoint(replied[-1:]):
            # Some templates end a turn only with the mark of the next role.
            later = messages[at + 1 : at + 2] or [{"role": "user", "content": "Go on."}]
            longer = str(tokenizer.apply_chat_template(messages[: at + 1] + later, tools, tokenize=False))
            after = longer.rpartition(reply.strip()[-40:] or request[-40:])[2].lstrip()
            mark = tokenizer.encode(after, add_special_tokens=False)[:1]
            if stops.isdisjoint(mark):
                raise TrainingError(
                    "this model's chat template ends a reply with no token that stops it; choose another"
                )
            replied += mark
        if asked[: len(sample.input_ids)] != sample.input_ids:
            yield sample
            sample = Sample()
        sample = Sample(asked + replied, sample.labels + [IGNORED] * (len(asked) - len(sample.labels)) + replied)
    yield sample


def with_parsed_arguments(message: Message) -> Message:
    """The protocol has a call's arguments as text, and servers give them to the template as an object."""

    def parsed(function: Message) -> Message:
        arguments = function["arguments"]
        return function | {"arguments": json.loads(arguments) if isinstance(arguments, str) else arguments}

    calls = [call | {"function": parsed(call["function"])} for call in message.get("tool_calls") or []]
    return message | {"tool_calls": calls} if calls else message
