"""Times the catalogue and log pages for 50 clients, while the enclave de-identifies.

Usage: python3 benchmarks/serve.py PATH_TO_AGENTBANK

It runs twice: with a pause of 2 s on average between a client's pages, and with none. The target
is a 99th percentile under 200 ms, with no errors.
"""

import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

CLIENTS = 50
SECONDS = 15
INVENTED = "Interviewer: Who helps?\nParticipant: Devlin Okoro of Alderwick, {} times.\n"


def ask(connection: http.client.HTTPConnection, token: str, line: str) -> bytes:
    method, path = line.split()
    connection.request(method, path, headers={"Authorization": f"Bearer {token}"})
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"{line}: {response.status}")
    return body


def client(host: str, token: str, pause: float, number: int) -> list[float]:
    connection, dice = http.client.HTTPConnection(host), random.Random(number)
    times: list[float] = []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        time.sleep(dice.uniform(0, 2 * pause))
        began = time.monotonic()
        ask(connection, token, dice.choice(["GET /catalogue", "GET /log"]))
        times.append(time.monotonic() - began)
    return times


def measure(host: str, token: str) -> None:
    def job(line: str) -> Any:
        return json.loads(ask(http.client.HTTPConnection(host), token, line))

    running = job("POST /api/v1/deidentify")["id"]
    for pause in 2, 0:
        with ThreadPoolExecutor(CLIENTS) as pool:
            runs = pool.map(partial(client, host, token, pause), range(CLIENTS))
            times = sorted(taken for run in runs for taken in run)
        after = job(f"GET /api/v1/jobs/{running}")
        if after["state"] != "running":
            raise RuntimeError(f"the enclave's job ended before the clients did: {after}")
        median, slow = (1000 * times[int(len(times) * part)] for part in (0.5, 0.99))
        print(f"pause {pause} s: {len(times)} pages, no errors, ", end="")
        print(f"median {median:.0f} ms, 99th percentile {slow:.0f} ms")


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(AGENTBANK_HOME=f"{folder}/home", AGENTBANK_BANK="bank", AGENTBANK_LOG="warn")
        Path("in").mkdir()
        for number in range(300):
            Path(f"in/p{number}.txt").write_text("".join(map(INVENTED.format, range(400))))
        for line in "init", "ingest in --consent aggregate", "user add s --role steward":
            done = subprocess.run([program, *line.split()], check=True, capture_output=True)
        serve = ["serve", "--listen", "127.0.0.1:0", "--requests-per-minute", "1000000"]
        with subprocess.Popen([program, *serve], stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                host = server.stdout.readline().strip().removeprefix("http://")
                measure(host, done.stdout.decode().strip())
            finally:
                server.kill()


if __name__ == "__main__":
    main()
