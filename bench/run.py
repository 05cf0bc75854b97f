#!/usr/bin/env python3
"""Time a full `whystuck analyze` beside tools that only read the same files, and print ratios and peak memory.

CAPTURES is a folder with jvm-large/jstacks.gz, cs-large/rest.tar.gz, yk-large/full.tar.gz and cs-queue-am-limit/rest/.
The peers are installed, and the inputs unpacked, once, under target/bench. That needs micromamba, for jq and ripgrep.
"""

import argparse
import gzip
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LITERALS = (
    "ERROR|FATAL|Reserved container|Trying to fulfill|Size of event-queue|Detected pause|UNHEALTHY|Expired:|preempt|"
    "State change from|KeeperErrorCode|Transitioning to|refreshQueues|beyond physical|exited with|Disallowed|fenced|"
    "Exception|deadlock|Deactivating Node"
)
VIEWS = ["queues", "nodes", "apps", "activities", "config", "threads", "locks", "timeline", "files"]
COMMANDS = [
    *(["analyze", "--format", name] for name in ["json", "markdown", "html"]),
    ["explain", "root"],
    ["explain", "root", "--set", "yarn.scheduler.capacity.maximum-am-resource-percent=0.5"],
    *(["show", view] for view in VIEWS),
    ["query", "application", "application.age_secs > 600"],
]
SLOWEST_COMMAND = 2
"""No command should take more than this many times as long as `analyze`."""

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    secs: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.secs:.3f} s, {self.peak_mib:.0f} MiB"


@dataclass(frozen=True)
class Race:
    work: str
    paths: Sequence[Path]
    peer_name: str
    peer: Command
    speedup: float
    """The least that the peer's time divided by ours should be."""
    memory_mib: float | None
    """The most that we should use; None is whatever the peer does."""

    def target(self) -> str:
        speed = f"{self.speedup:g}x faster" if self.speedup >= 1 else f"within {1 / self.speedup:g}x"
        if self.memory_mib is None:
            return f"{speed}, less memory"
        return speed if self.memory_mib == float("inf") else f"{speed}, under {self.memory_mib:g} MiB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captures", type=Path, metavar="CAPTURES")
    parser.add_argument("--bin", type=Path, help="the binary to time (default: a release build, made now)")
    parser.add_argument("--runs", type=int, default=7, help="timed runs of each side; the median counts (default: 7)")
    parser.add_argument("--work", type=Path, default=PROJECT / "target/bench", help="where peers and inputs are kept")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    try:
        chosen = races(args.captures, work)
        binary = args.bin.resolve() if args.bin else build()
        print(f"{processor()}, {os.cpu_count()} cores; median of {args.runs} runs, files in the page cache\n")
        print("| work | whystuck | beside | the peer | ratio | target | met |\n" + "| --- " * 7 + "|")
        met = [report(race, binary, args.runs) for race in chosen]
        replies = chosen[1].paths
        print("\n| on the REST replies | time, memory | against `analyze` | met |\n" + "| --- " * 4 + "|")
        met += [report_command(words, replies, binary, args.runs) for words in COMMANDS]
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    return 0 if all(met) else 1


def races(captures: Path, work: Path) -> list[Race]:
    archive = captures / "cs-large/rest.tar.gz"
    small = captures / "cs-queue-am-limit/rest"
    jstacks = once(work / "jvm-large", lambda into: gunzip(captures / "jvm-large/jstacks.gz", into)) / "jstacks"
    rest = once(work / "cs-large", lambda into: untar(archive, into)) / "rest"
    full = once(work / "yk-large", lambda into: untar(captures / "yk-large/full.tar.gz", into)) / "full"
    replies, dump, log = sorted(rest.glob("*.json")), full / "fullstatedump.json", next(rest.glob("*.log"))
    tdscope, jq, rg = install_peers(work)
    locks: list[str | Path] = [tdscope, "locks", "-f", "json"]
    small_jstacks = sorted(small.glob("jstack-*"))
    return [
        Race("thread dumps, one file", [jstacks], "`tdscope locks -f json`", [*locks, jstacks], 25, 90),
        Race("REST replies", replies, "`jq empty`", [jq, "empty", *replies], 5, None),
        Race("YuniKorn state dump", [dump], "`jq empty`", [jq, "empty", dump], 8, None),
        Race("ResourceManager log", [log], "`rg -c`, 20 literals", [rg, "-c", LITERALS, log], 1 / 4, 150),
        Race("large bundle as tar.gz", [archive], "`gzip -dc`", ["gzip", "-dc", archive], 4, 300),
        Race("small bundle", [small], "tdscope on its jstacks", [*locks, *small_jstacks], 4, float("inf")),
    ]


def by_turns(sides: list[Command], runs: int) -> list[Cost]:
    """Run the sides by turns, so that a busy moment costs them all. Each timed run follows one of its own."""
    rounds = [[(measure(side), measure(side))[1] for side in sides] for _ in range(runs)]
    return [
        Cost(statistics.median(cost.secs for cost in costs), max(cost.peak_mib for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def report_command(words: list[str], paths: Sequence[Path], binary: Path, runs: int) -> bool:
    ours, plain = by_turns([[binary, *words, *paths], [binary, "analyze", *paths]], runs)
    ratio = ours.secs / plain.secs
    name = " ".join(words[:3]) if words[0] != "query" else "query"
    print(f"| `{name}` | {ours} | {ratio:.2f}x |", "yes |" if ratio <= SLOWEST_COMMAND else "no |", flush=True)
    return ratio <= SLOWEST_COMMAND


def report(race: Race, binary: Path, runs: int) -> bool:
    ours, theirs = by_turns([[binary, "analyze", *race.paths], race.peer], runs)
    speedup = theirs.secs / ours.secs
    met = speedup >= race.speedup and ours.peak_mib < (race.memory_mib or theirs.peak_mib)
    ratio = f"{speedup:.1f}x faster" if speedup >= 1 else f"{1 / speedup:.1f}x its time"
    size_mb = sum(file.stat().st_size for path in race.paths for file in [path, *path.rglob("*")]) / 1e6
    cells = [f"{race.work} ({size_mb:.0f} MB)", ours, race.peer_name, theirs, ratio, race.target()]
    print("|", *(f"{cell} |" for cell in cells), "yes |" if met else "no |", flush=True)
    return met


def measure(command: Command) -> Cost:
    """Wall time and peak memory. The kernel never reports less memory than this script itself holds."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    secs = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command[0])
    return Cost(secs, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=PROJECT, check=True)
    return PROJECT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/whystuck"


def install_peers(work: Path) -> tuple[Path, Path, Path]:
    tdscope, jq, rg = work / "python/bin/tdscope", work / "conda/bin/jq", work / "conda/bin/rg"
    if not tdscope.exists():
        venv.create(work / "python", with_pip=True)
        subprocess.run([work / "python/bin/pip", "install", "--quiet", "tdscope==0.1.0"], check=True)
    if not (jq.exists() and rg.exists()):
        create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(work / "conda")]
        subprocess.run([*create, "--channel", "conda-forge", "jq=1.8", "ripgrep=15"], check=True, stdout=sys.stderr)
    return tdscope, jq, rg


def once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fill a folder unless an earlier run has; one that was interrupted leaves none."""
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
    return folder


def gunzip(packed: Path, into: Path) -> None:
    with gzip.open(packed) as source, (into / packed.stem).open("wb") as target:
        shutil.copyfileobj(source, target)


def untar(packed: Path, into: Path) -> None:
    subprocess.run(["tar", "-xzf", packed, "-C", into], check=True)


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


if __name__ == "__main__":
    sys.exit(main())
