"""LoRA with TRL and PEFT, and the merged model that comes of it."""

import os
from argparse import Namespace
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig, set_seed
from trl import SFTConfig, SFTTrainer

from clewdb.distill import TrainingError
from clewdb.distill._samples import Sample, read

CHECKPOINTS = "checkpoints"


def prepare(options: Namespace) -> Any:
    """The trainer, with its model and its data. The data comes first, since a fault in it is found in seconds."""
    if options.resume and not any((options.output / CHECKPOINTS).glob("checkpoint-*")):
        raise TrainingError(f"{options.output} holds no checkpoint; leave out --resume")
    if not options.resume and options.output.exists() and any(path.is_file() for path in options.output.rglob("*")):
        raise TrainingError(f"{options.output} is not empty; name a new folder, or go on with --resume")
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    if not tokenizer.chat_template:
        raise TrainingError(f"{options.model} has no chat template; name a model that was tuned for chat")
    config = AutoConfig.from_pretrained(options.model).get_text_config()
    max_length = options.max_length or getattr(config, "max_position_embeddings", tokenizer.model_max_length)
    stops = stop_tokens(options.model, tokenizer, config)
    training = read(options.file, tokenizer, stops, max_length)
    if not training:
        raise TrainingError(f"{options.file} holds no trajectory to train on")
    held_out = options.file.with_suffix(f".validation{options.file.suffix}")
    validation = read(held_out, tokenizer, stops, max_length) if held_out.exists() else []

    processes = int(os.environ.get("WORLD_SIZE", "1"))
    if options.batch_size % processes:
        raise TrainingError(f"{processes} processes cannot share a batch of {options.batch_size}; change --batch-size")
    on_gpu = torch.cuda.is_available()
    bf16 = on_gpu and torch.cuda.is_bf16_supported()
    settings = SFTConfig(
        output_dir=str(options.output / CHECKPOINTS),
        learning_rate=options.learning_rate,
        num_train_epochs=options.epochs,
        # One trajectory at a time needs no padding, and the least memory.
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        gradient_accumulation_steps=options.batch_size // processes,
        # It saves memory, which a GPU lacks, for time, which a CPU lacks.
        activation_checkpointing=on_gpu,
        bf16=bf16,
        dataloader_pin_memory=on_gpu,
        max_length=None,
        save_steps=0.1,
        save_total_limit=1,
        report_to="none",
        seed=options.seed,
    )
    adapter = LoraConfig(
        r=options.rank,
        lora_alpha=options.alpha,
        lora_dropout=options.dropout,
        target_modules="all-linear",
        task_type="CAUSAL_LM",
    )
    set_seed(options.seed)
    return SFTTrainer(
        model=AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.bfloat16 if bf16 else torch.float32),
        args=settings,
        train_dataset=dataset(training),
        eval_dataset=dataset(validation) if validation else None,
        processing_class=tokenizer,
        peft_config=adapter,
    )


def stop_tokens(model: str, tokenizer: Any, config: Any) -> set[int]:
    """The tokens at which a server ends a reply."""
    listed = [tokenizer.eos_token_id, getattr(config, "eos_token_id", None)]
    # A model need not have this file.
    with suppress(OSError):
        listed.append(GenerationConfig.from_pretrained(model).eos_token_id)
    return {token for one in listed for token in (one if isinstance(one, list) else [one]) if token is not None}


def dataset(samples: list[Sample]) -> Any:
    return Dataset.from_list([asdict(sample) for sample in samples])


def train(options: Namespace) -> None:
    trainer = prepare(options)
    trainer.train(resume_from_checkpoint=options.resume)
    # A server needs the adapter merged. That is saved first, so that a fault in validation loses nothing.
    merged = trainer.model.merge_and_unload()
    if trainer.is_world_process_zero():
        merged.save_pretrained(options.output)
        trainer.processing_class.save_pretrained(options.output)
    if trainer.eval_dataset:
        print(f"validation loss: {trainer.evaluate()['eval_loss']:.4f}")
