"""Serves a chat model on loopback, for as long as it is scored. It answers one request at a time, with plain text."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


class Model:
    def __init__(self, name: str) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        on_gpu = torch.cuda.is_available()
        self.network: Any = AutoModelForCausalLM.from_pretrained(name, dtype="auto" if on_gpu else torch.float32)
        self.network.to("cuda" if on_gpu else "cpu")

    def complete(self, request: dict[str, Any]) -> dict[str, Any]:
        """The likeliest reply, as OpenAI's protocol has it."""
        asked = self.tokenizer.apply_chat_template(request["messages"], add_generation_prompt=True, return_tensors="pt")
        length, most = asked["input_ids"].shape[1], request.get("max_tokens") or request["max_completion_tokens"]
        tokens = self.network.generate(**asked.to(self.network.device), max_new_tokens=most, do_sample=False)[
            0, length:
        ]
        message = {"role": "assistant", "content": self.tokenizer.decode(tokens, skip_special_tokens=True)}
        return {
            "choices": [{"message": message, "finish_reason": "stop" if len(tokens) < most else "length"}],
            "usage": {"prompt_tokens": length, "completion_tokens": len(tokens)},
        }


@contextmanager
def serving(name: str) -> Iterator[dict[str, str]]:
    """Gives the `model`, `url` and `api_key` to call it by."""
    model, key = Model(name), secrets.token_hex()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if not secrets.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {key}".encode()):
                return self.send_error(401)
            reply = model.complete(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield {"model": name, "url": f"http://127.0.0.1:{server.server_port}/v1", "api_key": key}
        finally:
            server.shutdown()
