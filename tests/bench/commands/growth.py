#!/usr/bin/env python3
"""Times each command on simulated traces of two sizes, and shows how its cost grows. Needs no GPU.

racetape-performance(7) explains the columns. The exit status is 1 if a command went wrong.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[2]
GROWTH = 10
ROW = "{:<28} {:>8} {:>8} {:>7} {:>8} {:>10}  {}"

# For simulate.c: the sizes that grow, and those that stay.
SHAPES = {
    "tiny": ({}, {"faults": 1}),
    "kernels": ({"kernels": 10_000, "tests": 2_000}, {"faults": 11}),
    "faults": ({"faults": 2_000}, {"kernels": 55}),
    "streams": ({"kernels": 10_000}, {"streams": 4}),
    "processes": ({"processes": 64}, {"kernels": 1_000, "faults": 4, "tests": 100}),
    "launches": ({"times": 20_000, "tests": 5_000}, {"kernels": 10, "faults": 4}),
}

# A command may read what an earlier one has written. Its own output goes to NAME.out.
COMMANDS = {
    "analyze": "racetape analyze new.tape -o new.db",
    "analyze-old": "racetape analyze old.tape -o old.db",
    "merge-shard0": "racetape analyze new.tape --shard 0/2 -o 0.shard",
    "merge-shard1": "racetape analyze new.tape --shard 1/2 -o 1.shard",
    "merge": "racetape merge -o merged.db 0.shard 1.shard",
    "check": "racetape check -- true",
    "info": "racetape info new.tape",
    "verify": "racetape verify new.tape",
    "dump": "racetape dump new.tape",
    "library": "list_events new.tape",
    "explain": "racetape explain new.db 1",
    "confirm": "racetape confirm new.db $RACE -- true",
    "text": "racetape report new.db",
    "text-of-test": "racetape report new.db --test test_suite.py::test_1",
    "text-of-each-test": "racetape report new.db --each-test",
    "text-with-baseline": "racetape report new.db --baseline old.db",
    "json": "racetape report new.db --format json",
    "sarif": "racetape report new.db --format sarif --source-root /src",
    "html": "racetape report new.db --format html",
    "html-in-chromium": "use_page.sh html.out",
    "diff": "racetape diff old.db new.db",
    "diff-json": "racetape diff old.db new.db --format json",
    "pytest": "$PYTHON -m pytest -p racetape.plugin -p no:cacheprovider --racetape",
}
for key, chosen in ("fingerprint", "all"), ("kernel", "$(<ids)"), ("line", "$(<ids)"):
    COMMANDS[f"suppress-{key}"] = f"racetape suppress new.db {chosen} --by {key} --reason known"
    COMMANDS[f"suppress-{key}-text"] = f"racetape report new.db --suppressions suppress-{key}.out"
COMMANDS["suppress-line-json"] = COMMANDS["suppress-line-text"] + " --format json"
VIEWS = re.findall(
    r"^CREATE VIEW (\w+)",
    "".join(path.read_text() for path in sorted(TOP.glob("analyzer/database/*.sql"))),
    re.MULTILINE,
)
COMMANDS |= {f"view-{view}": f"racetape query new.db 'SELECT * FROM {view}'" for view in VIEWS}
for form in "csv", "json":
    COMMANDS[f"query-{form}"] = f"racetape query new.db 'SELECT * FROM hazards' --format {form}"


@dataclass
class Cost:
    seconds: float
    megabytes: float
    checksum: int
    remark: str  # Empty if it ended well.


def write_journal(path, tests):
    """As the plugin's second pytest would, if all tests passed."""
    with open(path, "w") as journal:
        for test in range(1, tests + 1):
            name, location = f"test_suite.py::test_{test}", ["test_suite.py", test, f"test_{test}"]
            print(json.dumps(["start", name, location]), file=journal)
            for when in "setup", "call", "teardown":
                report = dict(
                    nodeid=name,
                    location=location,
                    keywords={},
                    outcome="passed",
                    longrepr=None,
                    when=when,
                )
                print(json.dumps(["report", report | {"$report_type": "TestReport"}]), file=journal)
        print(json.dumps(["status", 0]), file=journal)


class Workplace:
    """A directory with the traces of one size, and what the commands have made of them."""

    def __init__(self, directory, sizes, options):
        self.directory, self.limit = directory, options.limit
        tools = directory / "bin"
        tools.mkdir(parents=True)
        build = options.racetape.resolve().parent
        shutil.copy(options.racetape, tools / "racetape")
        shutil.copy(HERE / "launcher.sh", tools / "racetape-record")
        for version, trace in enumerate(["old.tape", "new.tape"]):
            words = [f"{key}={size}" for key, size in sizes.items()]
            simulate = build / "tests/bench/commands/simulate"
            subprocess.run([simulate, directory / trace, f"version={version}", *words], check=True)
        write_journal(directory / "journal", sizes.get("tests", 1))
        self.environment = os.environ | {
            "PATH": f"{tools}:{HERE}:{build}/tests/library:{os.environ['PATH']}",
            "PYTHON": os.environ.get("PYTHON", "/usr/bin/python3"),
            "PYTHONPATH": str(TOP / "python"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "RACETAPE": str(tools / "racetape"),
            "TMPDIR": str(directory),
        }

    def choose_hazards(self):
        with contextlib.closing(sqlite3.connect(self.directory / "new.db")) as database:
            select = "SELECT id FROM hazards WHERE space = 'shared'"
            ids = [str(id) for (id,) in database.execute(select)]
        (self.directory / "ids").write_text(" ".join(ids))
        self.environment["RACE"] = ids[0]

    def run(self, name):
        output, errors = self.directory / f"{name}.out", self.directory / f"{name}.err"
        with open(output, "w") as out, open(errors, "w") as err:
            process = subprocess.Popen(
                ["bash", "-c", f"ulimit -c 0; ulimit -St {self.limit}; {COMMANDS[name]}"],
                cwd=self.directory,
                env=self.environment,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status = os.waitstatus_to_exitcode(status)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        checksum = 0
        with open(output, "rb") as out:
            while piece := out.read(1 << 20):
                checksum = zlib.crc32(piece, checksum)
        complaints = errors.read_text(errors="replace")
        has_ended_well = status in (0, 1, 3) and "FAILED" not in complaints
        remark = "" if has_ended_well else f"status {status}: {complaints[-200:]}"
        if name == "analyze" and not remark:
            self.choose_hazards()
        if name == "html-in-chromium" and not remark:  # Chromium's own start-up does not count.
            return Cost(float(output.read_text()), 0, 0, "")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3, checksum, remark)


def measure(shape, directory, options):
    """Returns whether all commands ended well."""
    growing, fixed = SHAPES[shape]
    shares = [options.scale / GROWTH, options.scale] if growing else [1]
    all_sizes = [
        {key: max(1, round(size * share)) for key, size in growing.items()} | fixed
        for share in shares
    ]
    places = [
        Workplace(directory / f"{shape}.{i}", sizes, options) for i, sizes in enumerate(all_sizes)
    ]
    print(f"\n{shape}:", *(f"{key}={size}" for key, size in all_sizes[-1].items()))
    print(ROW.format("", "tenth s", "CPU s", "growth", "peak MB", "checksum", ""))
    has_ended_well = True
    for name in COMMANDS:
        if not (name.startswith("analyze") or re.search(options.only, name)):
            continue
        costs = [place.run(name) for place in places]
        small, large = costs[0], costs[-1]
        remark = large.remark or small.remark
        print(
            ROW.format(
                name,
                f"{small.seconds:.3f}" if growing else "-",
                f"{large.seconds:.3f}",
                f"{large.seconds / small.seconds:.1f}" if growing else "-",
                f"{large.megabytes:.0f}",
                f"{large.checksum:08x}",
                remark,
            ).rstrip(),
            flush=True,
        )
        has_ended_well &= not remark
        if remark and name.startswith("analyze"):
            break
    return has_ended_well


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("shapes", nargs="*", metavar="SHAPE", help=f"{', '.join(SHAPES)} (default: all)")
    add("--only", default="", metavar="REGEX", help="the commands to run besides analyze")
    add("--scale", type=float, default=1, help="multiplies the sizes that grow")
    add(
        "--limit",
        type=int,
        default=120,
        metavar="SECONDS",
        help="of CPU, for a process (default: 120)",
    )
    add("--keep", type=Path, metavar="DIRECTORY", help="a new one for the traces and all outputs")
    add("--racetape", type=Path, default=os.environ.get("RACETAPE", TOP / "build/racetape"))
    options = parser.parse_args()
    for shape in options.shapes:
        if shape not in SHAPES:
            parser.error(f"there is no shape '{shape}'")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(options.keep or scratch).resolve()
        return not all([measure(shape, directory, options) for shape in options.shapes or SHAPES])


if __name__ == "__main__":
    sys.exit(main())
