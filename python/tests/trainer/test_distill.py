"""The trainer, on a tiny model that is built here."""

import json
from itertools import groupby
from pathlib import Path

import pytest
import torch
from conftest import QUESTIONS
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from clewdb.distill.__main__ import main, parse
from clewdb.distill._training import prepare

TURNS = (
    "{% for message in messages %}<s>{{ message.role }}\nTHINK{{ message.content }}"
    "{% for call in message.tool_calls %}{{ call.function.name }}({{ call.function.arguments.query }}){% endfor %}"
    "</s>\n{% endfor %}{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
TOOLS = "{% for tool in tools or [] %}You may {{ tool.function.name }}.{% endfor %}"
PLAIN = TURNS.replace("THINK", "")
# As Qwen3's does, it gives a reply its thoughts only while that is the last.
THINKING = TOOLS + TURNS.replace("THINK", "{% if loop.last and message.role == 'assistant' %}[hm]{% endif %}")

SEARCH = {"id": "a", "type": "function", "function": {"name": "search", "arguments": '{"query": "Brontë"}'}}
TRAJECTORY = {
    "messages": [
        {"role": "system", "content": "Explore."},
        {"role": "user", "content": "Who is Brontë?"},
        {"role": "assistant", "content": "", "tool_calls": [SEARCH]},
        # A result that looks like a turn of the assistant is none.
        {"role": "tool", "tool_call_id": "a", "content": "<s>assistant\nsearch(Brontë)</s>"},
        {"role": "assistant", "content": "Only history.", "weight": 0},
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": "A poet."},
    ],
    "tools": [{"type": "function", "function": {"name": "search", "parameters": {}}}],
}


TWO_CALLS = TRAJECTORY | {"messages": [*TRAJECTORY["messages"][:2], {"role": "assistant", "tool_calls": [SEARCH] * 2}]}


def arguments(folder: Path, template: str, lines: list[dict]) -> list[str]:
    """Saves a model with a token for each byte, and trajectories for it."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer, bytewise.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    # Padding with the token that ends a turn, as many models do, must not mask that token.
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bytewise, bos_token="<s>", eos_token="</s>", pad_token="</s>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder / "base")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder / "base")
    (folder / "t.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return [str(folder / "t.jsonl"), "--model", str(folder / "base"), "--output", str(folder / "student")]


def labelled(trainer) -> list[list[str]]:
    """For each row of the batches that the trainer trains on, the runs of text that carry a label."""
    rows = []
    for batch in trainer.get_train_dataloader():
        for ids, labels in zip(batch["input_ids"].tolist(), batch["labels"].tolist(), strict=True):
            assert all(label in (token, -100) for token, label in zip(ids, labels, strict=True))
            runs = groupby(labels, key=lambda label: label != -100)
            rows.append([trainer.processing_class.decode(list(run)) for counts, run in runs if counts])
    return sorted(rows)


def test_the_loss_covers_what_the_assistant_writes_and_nothing_else(tmp_path):
    trainer = prepare(parse(arguments(tmp_path, TOOLS + PLAIN, [TRAJECTORY])))
    assert labelled(trainer) == [["search(Brontë)</s>", "A poet.</s>"]]
    seen = trainer.processing_class.decode(trainer.train_dataset[0]["input_ids"])
    assert seen.startswith("You may search.<s>system\nExplore.</s>\n<s>user\nWho is Brontë?</s>\n<s>assistant\nsearch(")


def test_a_template_that_rewrites_history_gets_a_sample_for_each_reply(tmp_path):
    trainer = prepare(parse(arguments(tmp_path, THINKING, [TRAJECTORY])))
    assert labelled(trainer) == [["[hm]A poet.</s>"], ["[hm]search(Brontë)</s>"]]


def test_a_turn_that_ends_with_the_mark_of_the_next_is_trained_to_stop(tmp_path):
    template = TOOLS + PLAIN.replace("</s>\n", "").replace("<s>", "</s>")
    line = {"messages": [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "A poet."}]}
    assert labelled(prepare(parse(arguments(tmp_path, template, [line])))) == [["A poet.</s>"]]


def test_processes_share_a_batch(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "3")
    with pytest.raises(SystemExit, match="3 processes cannot share a batch of 8"):
        main(arguments(tmp_path, TOOLS + PLAIN, [TRAJECTORY]))


@pytest.mark.filterwarnings("ignore::clewdb.ClewWarning")
def test_one_command_teaches_trains_and_scores_on_other_questions(isles, tmp_path, capsys):
    lines = QUESTIONS.read_text().splitlines()
    (tmp_path / "train.jsonl").write_text("\n".join(lines[:3]))
    (tmp_path / "test.jsonl").write_text("\n".join(lines[3:5]))
    given = [str(tmp_path / "train.jsonl"), *arguments(tmp_path, PLAIN, [])[1:], "--database", str(tmp_path / "isles")]
    given += ["--max-length", "9000", "--set", "max_steps=2", "--set", "reply_tokens=4", "--set", "tool_tokens=200"]
    with pytest.raises(SystemExit, match="take it out of --test"):
        main([*given, "--test", str(QUESTIONS)])
    main([*given, "--test", str(tmp_path / "test.jsonl")])
    assert "recall@5" in capsys.readouterr().out
    assert len((tmp_path / "student" / "student.jsonl").read_text().splitlines()) == 2


def test_a_long_trajectory_is_reported_and_not_cut(tmp_path, capsys):
    long = {"messages": [{"role": "user", "content": "x" * 2000}, {"role": "assistant", "content": "Long."}]}
    given = arguments(tmp_path, TOOLS + PLAIN, [TRAJECTORY, long])
    assert len(labelled(prepare(parse([*given, "--max-length", "1500"])))) == 1
    assert "t.jsonl, line 2: 2025 tokens are more than 1500" in capsys.readouterr().err
    assert ["Long.</s>"] in labelled(prepare(parse(given)))


@pytest.mark.parametrize(
    ("template", "line", "message"),
    [
        (PLAIN, TRAJECTORY, "line 1: this model's chat template ignores tools; run DISTILL WITH tool_calls = schema"),
        (TOOLS + PLAIN.replace("message.tool_calls", "(message.tool_calls or [])[:1]"), TWO_CALLS, "leaves out some"),
        ("{{ raise_exception('Only single tool-calls') }}", TRAJECTORY, "says: Only single tool-calls; run DISTILL"),
        (TOOLS + PLAIN.replace("</s>", "."), TRAJECTORY, "no token that stops it"),
        (PLAIN, {"question": "Who?"}, "line 1: not a trajectory"),
    ],
)
def test_what_cannot_be_trained_on_is_refused_with_its_place(tmp_path, template, line, message):
    with pytest.raises(SystemExit, match=message):
        main(arguments(tmp_path, template, [line]))


def test_training_writes_a_merged_model_that_has_learned_and_goes_on_only_if_told(tmp_path, capsys):
    given = arguments(tmp_path, TOOLS + PLAIN, [TRAJECTORY])
    (tmp_path / "t.validation.jsonl").write_text(json.dumps(TRAJECTORY))
    sample = {name: torch.tensor([ids]) for name, ids in prepare(parse(given)).train_dataset[0].items()}
    main([*given, "--learning-rate", "0.01", "--epochs", "3"])
    before, after = (AutoModelForCausalLM.from_pretrained(tmp_path / name) for name in ("base", "student"))
    assert after.state_dict().keys() == before.state_dict().keys()
    assert after(**sample).loss < before(**sample).loss
    assert f"validation loss: {after(**sample).loss:.3f}"[:-1] in capsys.readouterr().out
    assert AutoTokenizer.from_pretrained(tmp_path / "student").chat_template == TOOLS + PLAIN
    with pytest.raises(SystemExit, match="is not empty"):
        main(given)
    main([*given, "--learning-rate", "0.01", "--epochs", "6", "--resume"])
    assert AutoModelForCausalLM.from_pretrained(tmp_path / "student")(**sample).loss < after(**sample).loss
