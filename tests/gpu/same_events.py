"""same_events.py NATIVE FIRST SECOND: holds the repeats of dependence.cu against recorded events.

Each argument names a run, whose dump is in NAME.dump and whose output is in NAME.out. NATIVE has
repeats. FIRST has its seed and SECOND another, and both have recorded every launch. It prints one
line for each fault, and on standard error the kernels that had repeats.
"""
import collections
import re
import sys
from pathlib import Path

FIELD = re.compile(r'(\S+?)=("[^"]*"|\S*)')


def lanes_of(event):
    mask = int(event["lanes"], 16)
    return [lane for lane in range(32) if mask >> lane & 1]


def addresses_of(event):
    """Pairs of a lane and an address."""
    lanes = lanes_of(event)
    if "lane_offsets" in event:
        offsets = map(int, event["lane_offsets"].split(","))
    else:
        offsets = ((lane - lanes[0]) * int(event["lane_stride"]) for lane in lanes)
    for lane, offset in zip(lanes, offsets, strict=True):
        for i in range(int(event["count"])):
            yield lane, int(event["address"], 16) + offset + i * int(event["stride"])


class Run:
    """Timing decides how events are folded, so they are kept as a set of what each lane did."""

    def __init__(self, name):
        self.buffers = [
            [range(*(int(end, 16) for end in buffer.split("-"))) for buffer in line.split()]
            for line in Path(f"{name}.out").read_text().splitlines()
        ]
        self.kernel, self.original, self.events = {}, {}, collections.defaultdict(set)
        names, offsets, sites = {}, {}, {}
        for line in Path(f"{name}.dump").read_text().splitlines():
            kind, fields = line.split()[0], dict(FIELD.findall(line))
            if line.startswith(" "):
                self.add_event(kind, fields, sites.get((self.kernel[self.warp[0]], fields["site"])))
            elif kind == "warp":
                self.warp = int(fields["launch"]), fields["block"], fields["warp"]
                self.barriers = [0] * 32
            elif kind == "kernel":
                names[fields["id"]] = fields["name"].strip('"')
            elif kind == "frame":
                offsets[fields["id"]] = fields["offset"]
            elif kind == "site":  # Its key may hold the address at which the code was loaded.
                sites[fields["kernel"], fields["key"]] = offsets.get(fields["frame"])
            elif kind == "launch":
                self.kernel[int(fields["id"])] = fields["kernel"]
                self.original[int(fields["id"])] = int(fields.get("original", 0))
        self.name = {launch: names[kernel] for launch, kernel in self.kernel.items()}

    def place_of(self, address):
        for number, buffer in enumerate(self.buffers[self.warp[0] - 1]):
            if address in buffer:
                return number, address - buffer.start
        return None, address

    def add_event(self, kind, event, site):
        launch, *warp = self.warp
        if kind == "barrier":
            for lane in lanes_of(event):
                self.barriers[lane] += 1
        if kind in ("read", "write", "atomic"):
            done = [(lane, self.place_of(at), event["bytes"]) for lane, at in addresses_of(event)]
        elif kind == "dynamic_shared":  # Only one warp of a launch tells it.
            done = []
        else:
            done = [(lane,) for lane in lanes_of(event)]
        self.events[launch].update((*warp, self.barriers[each[0]], kind, site, each) for each in done)


def faults(native, first, second):
    if not native.name == first.name == second.name or len(first.name) != len(first.buffers):
        yield "the runs do not have the program's launches"
        return
    for launch, name in first.name.items():
        original = native.original[launch]
        if not first.events[launch] or not second.events[launch]:
            yield f"launch {launch} of {name} has no events"
        if original and not first.events[original] == first.events[launch] == second.events[launch]:
            yield f"launch {launch} of {name} was taken for a repeat of {original}, but differs"

    # The comparison must tell the two kinds of kernel apart, and have had something to compare.
    for name in sorted(set(first.name.values())):
        rounds = {frozenset(first.events[i]) for i in first.name if first.name[i] == name}
        if (len(rounds) == 1) != name.startswith("same_"):
            yield f"the rounds of {name} have {len(rounds)} sets of events"
    repeated = {name for launch, name in native.name.items() if native.original[launch]}
    print("with repeats:", *sorted(repeated), file=sys.stderr)
    if 2 * len(repeated) <= sum(name.startswith("same_") for name in set(first.name.values())):
        yield "most kernels that could have had repeats had none"


for fault in faults(*map(Run, sys.argv[1:])):
    print(fault)
