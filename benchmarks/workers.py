#!/usr/bin/env python3
"""Time one one-thread worker against two, on a PostgreSQL with its default settings on this machine.

    benchmarks/workers.py target/release/agentbank

The interviews are invented, and the models are the default ones. The server comes from
tests/outside/postgres.sh. Exits with 1 if two workers are not 1.7 times as fast as one.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scale import WORDS, Bank, verdict

LEAST_GAIN = 1.7
SERVER = Path(__file__).resolve().parents[1] / "tests/outside/postgres.sh"


def server(*arguments: str) -> str:
    return subprocess.run([SERVER, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@contextmanager
def worker(bank: Bank, number: int) -> Iterator[None]:
    log = bank.folder / f"worker-{number}.log"
    command = [bank.options.program.resolve(), "worker", "--threads", "1", "--name", f"w{number}"]
    with log.open("w") as file, subprocess.Popen(command, env=bank.environment, stderr=file) as process:
        try:
            while "waiting for jobs" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def seconds_with(workers: int, options: argparse.Namespace, scratch: Path) -> dict[str, float]:
    for database in ["data", "keyring"]:
        server("create", f"with{workers}_{database}")
    bank = Bank(f"with{workers}", options, scratch)
    bank.ingest("study", options.people, WORDS)
    bank.add_task(options.items)
    with ExitStack() as stack:
        for number in range(workers):
            stack.enter_context(worker(bank, number))
        # The queue hears of a worker just after it says that it is waiting.
        time.sleep(1)
        seconds = {"deidentify": bank.run("deidentify").seconds}
        bank.run("approve", *(f"study-{number}" for number in range(min(options.agents, options.people))))
        seconds["build"] = bank.run("build").seconds
        seconds["query"] = bank.run("query", "survey").seconds
    stored = json.loads(bank.run("audit", "log", "--outcome", "progressed").output)
    hands = {entry["details"].get("worker") for entry in stored if entry["action"] != "ingest"}
    assert hands == {f"w{number}" for number in range(workers)}, f"the work was done by {hands}"
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("--people", type=int, default=160, help="who are de-identified")
    parser.add_argument("--agents", type=int, default=48, help="who are also built and asked")
    parser.add_argument("--items", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="workers-") as scratch:
        os.environ["PGDATA"] = f"{scratch}/postgres"
        address = server("start")
        options.database, options.keyring = f"{address}/{{bank}}_data", f"{address}/{{bank}}_keyring"
        try:
            one, two = (seconds_with(workers, options, Path(scratch)) for workers in [1, 2])
        finally:
            server("stop")
    for seconds in [one, two]:
        seconds["all three"] = sum(seconds.values())
    print(f"{'seconds':12}{'one worker':>12}{'two':>8}{'gain':>8}")
    for stage in one:
        print(f"{stage:12}{one[stage]:12.1f}{two[stage]:8.1f}{one[stage] / two[stage]:8.2f}")
    met = one["all three"] >= LEAST_GAIN * two["all three"]
    print(verdict(f"{LEAST_GAIN} times as fast", met))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
