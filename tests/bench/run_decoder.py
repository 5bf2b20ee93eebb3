"""Times one step of decoding in a model and in its rewrite, and has both generate text.

Both take turns in one process, on one thread, and the times are processor times. It prints a JSON
object: for each length of the past, the two times in seconds; and whether the tokens are the same.

usage: run_decoder.py ORIGINAL.onnx REWRITTEN.onnx LENGTH...
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime as ort
from running import Inputs, open_session

ROUNDS = 12
NEW_TOKENS = 24
PROMPT_LENGTH = 12
PADDING = 5


def make_past(session: ort.InferenceSession, batch: int, length: int) -> Inputs:
    random = np.random.default_rng(0)
    return {
        each.name: random.random((batch, each.shape[1], length, each.shape[3]), np.float32)
        for each in session.get_inputs()
        if each.name.startswith("past_key_values")
    }


def time_step(sessions: list[ort.InferenceSession], length: int) -> list[float]:
    inputs = make_past(sessions[0], 1, length) | {
        "input_ids": np.array([[100]]),
        "attention_mask": np.ones((1, length + 1), np.int64),
        "position_ids": np.array([[length]]),
    }
    samples: list[list[float]] = [[] for _ in sessions]
    for _ in range(ROUNDS):
        for session, times in zip(sessions, samples, strict=True):
            start = time.thread_time()
            session.run(None, inputs)
            times.append(time.thread_time() - start)
    # Other work on the machine only ever adds time.
    return [min(times) for times in samples]


def generate(session: ort.InferenceSession) -> list[list[int]]:
    """The likeliest tokens after two prompts, of which the second is padded on the left."""
    tokens = np.random.default_rng(0).integers(100, 2000, (2, PROMPT_LENGTH))
    mask = np.ones_like(tokens)
    mask[1, :PADDING] = 0
    past = make_past(session, 2, 0)
    names = [name.replace("past_key_values", "present") for name in past]
    generated = []
    for _ in range(NEW_TOKENS):
        positions = np.maximum(mask.cumsum(axis=1) - 1, 0)[:, -tokens.shape[1] :]
        inputs = {"input_ids": tokens, "attention_mask": mask, "position_ids": positions}
        logits, *present = session.run(["logits", *names], inputs | past)
        past = dict(zip(past, present, strict=True))
        tokens = logits[:, -1:].argmax(axis=-1)
        mask = np.hstack([mask, np.ones_like(tokens)])
        generated.append(tokens.ravel().tolist())
    return generated


def main(original: str, rewritten: str, *lengths: str) -> None:
    sessions = [open_session(Path(model), optimized=True) for model in (original, rewritten)]
    steps = {length: time_step(sessions, int(length)) for length in lengths}
    before, after = map(generate, sessions)
    print(json.dumps({"steps": steps, "same_tokens": before == after}))


if __name__ == "__main__":
    main(*sys.argv[1:])
