"""The embedded model against llama.cpp Q8_0.

Run it through prefill.sh, which builds both sides.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import llama_cpp
import numpy as np

ROUNDS = 5
TO_GGUF = Path(__file__).resolve().parents[2] / "tests/outside/to_gguf.py"
WORDS = (Path(__file__).parent / "invented-interview.txt").read_text().split()
OPINION = "Work matters more to me now than it did ten years ago."

Result = dict[str, float]


class Ours:
    def __init__(self, program: str, threads: int) -> None:
        self.process = subprocess.Popen(
            [program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "RAYON_NUM_THREADS": str(threads)},
        )
        self.files = self.read()["files"]

    def read(self) -> dict:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def score(self, prompts: list[str], options: list[str]) -> Result:
        request = json.dumps({"prompts": prompts, "options": options})
        print(request, file=self.process.stdin, flush=True)
        return self.read()


def peer_score(peer: llama_cpp.Llama, prompt: str, option: str) -> Result:
    """Only the forward pass is timed, where our time includes tokenising."""
    tokens = peer.tokenize(prompt.encode(), add_bos=False, special=True)
    [wanted] = peer.tokenize(option.encode(), add_bos=False)
    peer.reset()
    cpu, wall = time.process_time(), time.perf_counter()
    peer.eval(tokens)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    last = llama_cpp.llama_get_logits_ith(peer.ctx, -1)
    logits = np.ctypeslib.as_array(last, [peer.n_vocab()])
    score = logits[wanted] - np.logaddexp.reduce(logits.astype(float))
    return {"cpu": cpu, "wall": wall, "tokens": len(tokens), "score": score}


def prompt(words: int, opinion: str) -> str:
    said = " ".join(WORDS[index % len(WORDS)] for index in range(words))
    return (
        f"<|im_start|>system\nIn an interview, you said:\n{said}<|im_end|>\n"
        f"<|im_start|>user\n{opinion} Do you agree?<|im_end|>\n"
        "<|im_start|>assistant\nMy answer:"
    )


def best(runs: Sequence[Callable[[], Result]]) -> list[Result]:
    """The runs take turns, so that other work on the machine slows them alike."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    return [
        results[0] | {clock: min(r[clock] for r in results) for clock in ("cpu", "wall")}
        for results in zip(*rounds)
    ]


def compare_prefill(ours: Ours, peers: list[llama_cpp.Llama], words: int) -> None:
    text = prompt(words, OPINION)
    own, *others = best(
        [partial(ours.score, [text], [" I"])]
        + [partial(peer_score, peer, text, " I") for peer in peers]
    )
    tokens = own["tokens"]
    for other in others:
        if other["tokens"] != tokens or not abs(other["score"] - own["score"]) < 0.5:
            raise SystemExit(f"the engines disagree: {own} and {other}")
    for clock in ("cpu", "wall"):
        theirs = min(other[clock] for other in others)
        print(
            f"Prefill of {tokens} tokens, {clock} time: {tokens / own[clock]:.0f} tokens/s, "
            f"llama.cpp {tokens / theirs:.0f}, ratio {theirs / own[clock]:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built `prefill` example")
    parser.add_argument("gguf", type=Path, help="made if it is missing")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--words", type=int, nargs="+", default=[200, 700], help="of context")
    arguments = parser.parse_args()

    ours = Ours(arguments.program, arguments.threads)
    if not arguments.gguf.exists():
        folder = Path(ours.files["config.json"]).parent
        subprocess.run([sys.executable, TO_GGUF, folder, arguments.gguf], check=True)
    # llama.cpp is credited with the faster of its two kinds of attention.
    peers = [
        llama_cpp.Llama(
            str(arguments.gguf),
            n_ctx=2 * max(arguments.words) + 100,
            n_threads=arguments.threads,
            n_threads_batch=arguments.threads,
            flash_attn=flash,
            verbose=False,
        )
        for flash in (False, True)
    ]
    print(llama_cpp.llama_print_system_info().decode())
    print(f"{arguments.threads} threads, best of {ROUNDS}")
    for words in arguments.words:
        compare_prefill(ours, peers, words)


if __name__ == "__main__":
    main()
