#!/usr/bin/env python3
"""Times whole processes: each program natively, and under `racetape check` with an empty cache.

racetape-performance(7) explains the columns. The exit status is 1 if a run went wrong.
"""

import argparse
import contextlib
import math
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
COMPILED = "tiny solver suite sorter search replay particles gemm".split()
SCRIPTS = {
    "attention": ["attention.py"],
    "train": ["train.py"],
    "train-graph": ["train.py", "graph"],
}
ROW = "{:<24} {:>8} {:>8} {:>8} {:>8} {:>7} {:>6}  {}"


@dataclass
class Program:
    name: str
    directory: Path
    command: list[str]
    may_have_hazards: bool = False


@dataclass
class Run:
    seconds: float
    status: int | None  # None if it was stopped.
    output: str

    def find(self, pattern):
        match = re.search(pattern, self.output, re.MULTILINE)
        return match and match[1]

    def step_seconds(self):
        return float(self.find(r"^step ([0-9.]+)$") or 0)


def positive(kind):
    def number(text):
        if kind(text) > 0:
            return kind(text)
        raise ValueError

    return number


def make_parser():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "names", nargs="*", metavar="NAME", help="the programs to run, in this order (default: all)"
    )
    add(
        "--commands",
        type=Path,
        metavar="FILE",
        help="more programs, one on a line: NAME DIRECTORY COMMAND..., with DIRECTORY relative to FILE",
    )
    add(
        "--options",
        action="append",
        metavar="'OPTION...'",
        help="for racetape check, as in --options='--engine binary'; each use adds a row",
    )
    add("--racecheck", action="store_true", help="add a row for compute-sanitizer's racecheck")
    add(
        "--scale",
        type=positive(int),
        default=1,
        help="multiplies the size of our programs' problems",
    )
    add("--runs", type=positive(int), default=1, help="take the median of so many")
    add(
        "--timeout",
        type=positive(float),
        default=60,
        metavar="SECONDS",
        help="of a run (default: 60)",
    )
    add(
        "--deadline",
        type=positive(float),
        default=math.inf,
        metavar="SECONDS",
        help="of all runs together; the programs that remain are left out",
    )
    add("--logs", type=Path, metavar="DIRECTORY", help="keep the output of each row's run there")
    add(
        "--programs",
        type=Path,
        metavar="DIRECTORY",
        help="where ours are built (default: bench-programs beside racetape)",
    )
    add("--prebuilt", action="store_true", help="take them from there as they are")
    add("--build-for", metavar="ARCH", help="only build them, for sm_90 or the like; needs no GPU")
    add(
        "--racetape", type=Path, default=os.environ.get("RACETAPE", TESTS.parent / "build/racetape")
    )
    return parser


def own_programs(directory, scale):
    for name in COMPILED:
        yield Program(name, directory, [f"./{name}", str(scale)])
    for name, (script, *mode) in SCRIPTS.items():
        yield Program(name, TESTS / "bench/programs", [sys.executable, script, str(scale), *mode])


def listed_programs(path):
    for line in path.read_text().splitlines():
        words = shlex.split(line, comments=True)
        if len(words) >= 3:
            yield Program(words[0], path.parent / words[1], words[2:], may_have_hazards=True)
        elif words:
            raise ValueError(f"{path}: '{line}' is not NAME DIRECTORY COMMAND...")


def chosen_programs(options):
    programs = list(own_programs(options.programs, options.scale))
    if options.commands:
        programs += listed_programs(options.commands)
    by_name = {}
    for program in programs:
        if by_name.setdefault(program.name, program) is not program:
            raise ValueError(f"two programs are called '{program.name}'")
    for name in options.names:
        if name not in by_name:
            raise ValueError(f"there is no program '{name}', only {', '.join(by_name)}")
    return [by_name[name] for name in options.names or by_name]


def build(directory, targets, architecture):
    directory.mkdir(parents=True, exist_ok=True)
    command = [
        "make",
        "-sk",
        f"-j{os.cpu_count()}",
        "-f",
        TESTS / "gpu/programs.mk",
        f"TESTS={TESTS}",
        f"ARCH={architecture}",
        *targets,
    ]
    return subprocess.call(command, cwd=directory, env=os.environ | {"MAKEFLAGS": ""})


def kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def run_once(program, tool, timeout):
    """The cache of racetape is new, and a trace does not outlast a run that is stopped."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        open(f"{scratch}/log", "w+", errors="replace") as log,
    ):
        environment = os.environ | {"XDG_CACHE_HOME": scratch, "TMPDIR": scratch}
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                tool + program.command,
                cwd=program.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            return Run(0, 127, str(error))
        timer = threading.Timer(timeout, kill_group, [process])  # wait(timeout) polls too seldom.
        timer.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            kill_group(process)
        log.seek(0)
        return Run(seconds, None if status < 0 and seconds >= timeout else status, log.read())


class Benchmark:
    def __init__(self, options):
        self.options = options
        self.tools = {
            f"check {words}".strip(): [str(options.racetape), "check", *shlex.split(words), "--"]
            for words in options.options or [""]
        }
        if options.racecheck:
            self.tools["racecheck"] = ["compute-sanitizer", "--tool", "racecheck"]
        self.rows = {way: [] for way in self.tools}  # The name, ratio and status of each program.
        self.end = time.monotonic() + options.deadline
        self.has_failed = False

    def seconds_left(self):
        return self.end - time.monotonic()

    def median_run(self, program, way, good_statuses):
        """A run that is stopped or goes wrong is not repeated, and stands for all."""
        runs = []
        while len(runs) < self.options.runs and (
            not runs or self.seconds_left() > runs[-1].seconds
        ):
            timeout = max(0, min(self.options.timeout, self.seconds_left()))
            runs.append(run_once(program, self.tools.get(way, []), timeout))
            if runs[-1].status not in good_statuses:
                runs = runs[-1:]
                break
        run = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
        if self.options.logs:
            name = re.sub(r"[^\w.]+", "-", f"{program.name}.{way}.log")
            (self.options.logs / name).write_text(run.output)
        return run

    def report_failure(self, program, way, run):
        self.has_failed = True
        outcome = "was stopped" if run.status is None else f"ended with status {run.status}"
        print(f"{program.name}: {way} {outcome}", *run.output.splitlines()[-5:], sep="\n    ")

    def compare(self, program, way, native):
        # 3 is for something unchecked, such as a library's tensor maps.
        good_statuses = {0, 1, 3} if program.may_have_hazards else {0, 3}
        run = self.median_run(program, way, good_statuses)
        ratio, more = run.seconds / native.seconds, ">" if run.status is None else ""
        step = native.step_seconds() and run.step_seconds() / native.step_seconds()
        print(
            ROW.format(
                program.name,
                f"{native.seconds:.2f}",
                f"{more}{run.seconds:.2f}",
                f"{more}{run.seconds - native.seconds:.2f}",
                f"{more}{ratio:.1f}",
                f"{step:.1f}" if step else "-",
                "-" if more else run.status,
                "; ".join(filter(None, [way, run.find("^Coverage: (.*)")])),
            )
        )
        if more or run.status in good_statuses:
            self.rows[way].append((program.name, ratio, run.status))
        else:
            self.report_failure(program, way, run)

    def measure(self, program):
        """Returns whether the deadline left time for it."""
        # The first run reads the files from disk, and fills the caches of Triton and of the driver.
        first = run_once(program, [], max(0, min(self.options.timeout, self.seconds_left())))
        native = self.median_run(program, "native", {0}) if first.status == 0 else first
        for way in self.tools:
            if self.seconds_left() <= 0:
                return False
            if native.status != 0:
                self.report_failure(program, "the native run", native)
                break
            self.compare(program, way, native)
        return True

    def print_means(self):
        for way, rows in self.rows.items():
            if not rows:
                continue
            more = ">" if any(status is None for _, _, status in rows) else ""
            mean = statistics.geometric_mean(ratio for _, ratio, _ in rows)
            name, worst, status = max(rows, key=lambda row: row[1])
            print(
                f"{way}: {more}{mean:.1f} x native in the geometric mean of {len(rows)};",
                f"the worst is {name}, at {'>' if status is None else ''}{worst:.1f}",
            )


def print_machine(racetape):
    gpu = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
    for command in gpu, [racetape, "--version"]:
        try:
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError):
            sys.exit(f"the benchmark needs a GPU and racetape, but {command[0]} does not work")
    print(len(os.sched_getaffinity(0)), "host cores")


def main():
    parser = make_parser()
    options = parser.parse_args()
    options.racetape = options.racetape.resolve()
    options.programs = options.programs or options.racetape.parent / "bench-programs"
    try:
        programs = chosen_programs(options)
        if options.logs:
            options.logs.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    targets = [program.name for program in programs if program.name in COMPILED]
    if options.build_for:
        return build(options.programs, targets, options.build_for) if targets else 0

    sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a run does not outlive us.
    print_machine(options.racetape)
    if targets and not options.prebuilt:
        build(options.programs, targets, "native")  # One that is missing fails in its turn.
    benchmark = Benchmark(options)
    print(ROW.format("", "native s", "tool s", "over s", "x native", "step x", "status", "tool"))
    while programs and benchmark.seconds_left() > 0 and benchmark.measure(programs[0]):
        del programs[0]
    benchmark.print_means()
    if programs:
        print("left out at the deadline:", *(program.name for program in programs))
    return benchmark.has_failed


if __name__ == "__main__":
    sys.exit(main())
