#!/usr/bin/env python3
"""Fails when a stage of the scan gets 10% worse or stops being linear. Needs valgrind.

Wall time is too noisy to compare between runs, so each benchmark workload runs under valgrind, and its instructions
and simulated cache misses are held against benches/baseline.json. Linearity is criterion's ratio between two sizes
in one run. After a deliberate change, renew the baseline with --renew.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BASELINE = ROOT / "benches" / "baseline.json"
TOLERANCE = 1.10
# So few misses come and go with the addresses that the allocator happens to get.
MISS_NOISE = 2000
# How much more a unit of work may cost at 8 times the size. Real caches explain up to 2; a quadratic step gives 8.
MAX_GROWTH = 3.0
# Fixed sizes, so that the figures do not depend on the machine's own caches.
CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"]

Counts = dict[str, int]


def output(*command: str, **env: str) -> str:
    return subprocess.run(command, cwd=ROOT, env=os.environ | env, check=True, stdout=subprocess.PIPE, text=True).stdout


def build() -> str:
    messages = output("cargo", "bench", "--locked", "--no-run", "--message-format=json-render-diagnostics")
    built = [json.loads(line) for line in messages.splitlines()]
    return next(str(item["executable"]) for item in built if item.get("target", {}).get("kind") == ["bench"])


def count(benchmark: str, workload: str) -> Counts:
    with tempfile.TemporaryDirectory() as scratch:
        profile = Path(scratch, "callgrind.out")
        options = ["--cache-sim=yes", *CACHES, "--toggle-collect=*counted_region*", f"--callgrind-out-file={profile}"]
        output("valgrind", "--quiet", "--tool=callgrind", *options, benchmark, "--count", workload)
        fields = dict(
            line.split(": ", 1) for line in profile.read_text().splitlines() if line.startswith(("events:", "totals:"))
        )
    events = dict(zip(fields["events"].split(), map(int, fields["totals"].split()), strict=False))
    if not events.get("Ir"):
        sys.exit(f"error: valgrind counted nothing in {workload}")
    return {"instructions": events["Ir"], "cache_misses": sum(events.get(kind, 0) for kind in ("ILmr", "DLmr", "DLmw"))}


def regressions(workload: str, now: Counts, before: Counts | None) -> list[str]:
    if before is None:
        return [f"{workload} has no baseline"]
    # A workload that fits in the cache has no misses.
    changes = {kind: (now[kind] - before[kind]) / max(before[kind], 1) for kind in now}
    print(f"{workload:20}", *(f"{kind} {now[kind]:>13,} ({changes[kind]:+6.1%})" for kind in now))
    slack = {"instructions": 0, "cache_misses": MISS_NOISE}
    worse = [kind for kind in now if now[kind] > before[kind] * TOLERANCE + slack[kind]]
    return [f"{workload}: {kind} rose from {before[kind]:,} to {now[kind]:,}" for kind in worse]


def growth(benchmark: str, workload: str) -> float:
    """The cost of a unit of work at the large size over that at the small one, by the best sample of each."""
    with tempfile.TemporaryDirectory() as home:
        output(benchmark, "--bench", "--noplot", "--quiet", f"^{workload}/", CRITERION_HOME=home)
        costs = {}
        for path in Path(home, workload).glob("*/new/sample.json"):
            size, sample = int(path.parent.parent.name), json.loads(path.read_text())
            costs[size] = min(time / runs for time, runs in zip(sample["times"], sample["iters"], strict=True)) / size
    small, large = sorted(costs)
    print(f"{workload:20} a unit costs {costs[large] / costs[small]:.2f}x as much at {large // small}x the size")
    return float(costs[large] / costs[small])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renew", action="store_true", help="write the present counts as the baseline")
    renew = parser.parse_args().renew
    benchmark = build()
    workloads = output(benchmark, "--list-workloads").split()
    counts = {workload: count(benchmark, workload) for workload in workloads}
    if renew:
        BASELINE.write_text(json.dumps(counts, indent=2) + "\n")
        return 0
    baseline = json.loads(BASELINE.read_text())
    failures = [line for name in workloads for line in regressions(name, counts[name], baseline.get(name))]
    # A busy neighbour can spoil one measurement; a quadratic step spoils them all.
    failures += [
        f"{name} is not linear" for name in workloads if all(growth(benchmark, name) > MAX_GROWTH for _ in range(3))
    ]
    for failure in failures:
        print("FAILED:", failure)
    print("If that is intended: scripts/perf_gate.py --renew" if failures else "performance gate: passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
