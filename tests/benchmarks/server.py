"""`selfloc serve` under load, on loopback: `python -m tests.benchmarks.server [--seconds N] [--devices N]`.

Each device walks the demo office, holds a connection, and posts a scan a second. One watcher reads the stream. A
request's time runs from when it was due, so a server that falls behind cannot hide it.
"""

import argparse
import asyncio
import gc
import resource
import time
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import urlopen

import msgspec
import numpy as np
import psutil
import uvloop

from selfloc_core.positioning.methods.registry import DEFAULT_METHOD
from selfloc_core.simulation.demo import create_demo_survey
from selfloc_core.simulation.office import OFFICE
from selfloc_core.simulation.sampling import SCAN_PERIOD_S, simulate_walk
from selfloc_core.survey.survey import Survey
from tests.kept_models import keep_model
from tests.serving import serve_command

MAX_SECONDS, MAX_DEVICES, WALK_S, WARM_UP_S, PERIODS = 900, 5000, 300, 3, 10


def scans_of_a_walk():
    """One for each second, there and back."""
    scans = [
        {
            "rtt": {each.ap: round(each.range_m, 3) for each in scan.readings if each.range_m is not None},
            "rssi": {each.ap: each.rssi_dbm for each in scan.readings if each.rssi_dbm is not None},
        }
        for scan in list(simulate_walk(OFFICE, WALK_S))[:: round(1 / SCAN_PERIOD_S)]
    ]
    return scans + scans[::-1]


async def post_scans(port, number, scans, due_s, end_s, times):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for second in count():
        await asyncio.sleep(due_s + second - time.monotonic())
        if time.monotonic() > end_s:
            break
        body = msgspec.json.encode(
            {"device": f"device {number}", "time": second} | scans[(number + second) % len(scans)]
        )
        writer.write(b"POST /v1/locate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        answer = await reader.readuntil(b"}")
        assert answer.startswith(b"HTTP/1.1 200"), answer
        times.append((time.monotonic() - due_s - second, b'"status":"ok"' in answer))
    writer.close()


async def watch(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET /v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
    while await reader.read(1 << 20):
        pass
    raise AssertionError("The stream was cut off.")


async def load(server, port, devices, seconds):
    scans, times, every = scans_of_a_walk(), [], []
    gc.disable()  # the generator's pauses would count against the server
    start_s = time.monotonic() + 1
    end_s = start_s + WARM_UP_S + seconds
    async with asyncio.TaskGroup() as group:
        watcher = group.create_task(watch(port))
        for number in range(devices):
            group.create_task(post_scans(port, number, scans, start_s + number / devices, end_s, times))
        await asyncio.sleep(1 + WARM_UP_S)
        print("until (s)  requests/s  P50 (ms)  P95 (ms)  P99 (ms)  located  CPU (ms/request)  memory (MB)")
        for period in range(1, PERIODS + 1):
            times.clear()
            before_s = sum(server.cpu_times()[:2])
            await asyncio.sleep(end_s - seconds * (1 - period / PERIODS) - time.monotonic())
            times_s, located = np.transpose(times)
            every.append(times_s)
            p50, p95, p99 = 1000 * np.percentile(times_s, [50, 95, 99])
            cpu_ms = 1000 * (sum(server.cpu_times()[:2]) - before_s) / len(times)
            print(
                f"{period * seconds / PERIODS:9.0f} {len(times) * PERIODS / seconds:11.0f} {p50:9.1f} {p95:9.1f} "
                f"{p99:9.1f} {located.mean():8.3f} {cpu_ms:17.3f} {server.memory_info().rss / 1e6:12.0f}",
                flush=True,
            )
        watcher.cancel()
    print(f"P95 of all {sum(map(len, every)):,} requests: {1000 * np.percentile(np.concatenate(every), 95):.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=15, choices=range(PERIODS, MAX_SECONDS + 1), metavar="N")
    parser.add_argument("--devices", type=int, default=1000, choices=range(1, MAX_DEVICES + 1), metavar="N")
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--survey", type=Path, help="where to keep the trained demo survey for later runs")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_DEVICES + 100, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with TemporaryDirectory() as folder:
        if not (path := options.survey or Path(folder, "demo.survey")).exists():
            create_demo_survey(path)
            with Survey(path) as survey:
                keep_model(survey, options.method)
        with serve_command(path) as (process, url):
            uvloop.run(load(psutil.Process(process.pid), urlsplit(url).port, options.devices, options.seconds))
            with urlopen(f"http://127.0.0.1:{urlsplit(url).port}/v1/health") as answer:
                print(answer.read().decode())


if __name__ == "__main__":
    main()
