"""Captures stacks of many shapes, and prints each one's id with the frames that Python itself sees.
With `check`, it reads that and a dump of the trace, and prints what differs."""
import asyncio
import ctypes
import re
import sys
import threading

import player
import torch.autograd

DEPTH = 96
CALLBACK = ctypes.CFUNCTYPE(None)


def frames_from(frame):
    while frame:
        code = frame.f_code
        yield f"{getattr(code, 'co_qualname', code.co_name)}@{code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back


def note(capture=player.free.capture, outer=()):
    stack, frames = capture(), [*frames_from(sys._getframe()), *outer]
    sys.stdout.write(f"{stack} {'|'.join(frames[:DEPTH])}\n")


def recurse(depth):
    return recurse(depth - 1) if depth else note()


def generate():
    yield note()
    yield from (note() for _ in range(2))


async def wait():
    await asyncio.sleep(0)
    note()


class Layer:
    def __init__(self):
        note()

    def __call__(self):
        try:
            raise ValueError
        except ValueError:
            note(
                player.held.capture,
            )
        finally:
            note()

    @property
    def größe(self):
        return [note() for _ in range(2)]


def run_generated_code():
    for index, name in enumerate(["a", "b", "ä", "模", "🐍"] * 20):
        source = "\n" * (index % 5 * 90) + "x = (1,\n" + "\n" * 300 + "note(),\n2) if note() else note()"
        exec(compile(source, f"/nowhere/{name}{index}.py", "exec"))


def keep_calling():
    for _ in range(20):
        recurse(3)


def run_backward():
    """A hook in Python, with the frames that lead to backward() outside its own."""
    def hook():
        caller = frames_from(sys._current_frames()[threading.main_thread().ident])
        note(outer=list(caller))

    torch.autograd.backward(CALLBACK(hook))
    torch.autograd.backward(CALLBACK(hook))


def capture_all():
    player.begin("missing_syncwarp")
    note()
    for _ in range(70):  # Enough for the interpreter to specialise the calls.
        recurse(2)
        list(generate())
        Layer()()
        len(Layer().größe)
        sorted([1], key=lambda _: note())
    recurse(300)
    asyncio.run(wait())
    run_generated_code()
    run_backward()
    threads = [threading.Thread(target=keep_calling) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    sys.settrace(lambda *_: None)
    recurse(1)
    sys.settrace(None)


def check(printed, dump):
    text = open(dump).read()
    pattern = r'^frame id=(\d+) caller=(\d+) function="(.*)" file="(.*)" line=(\d+) .* module="(.*)"'
    frames = {found[0]: found[1:] for found in re.findall(pattern, text, re.M)}
    stacks = dict(re.findall(r"^stack id=(\d+) frame=(\d+)", text, re.M))
    lines = open(printed).read().splitlines()
    for stack, wanted in (line.split(" ", 1) for line in lines):
        frame, places = stacks[stack], []
        while frame != "0":
            frame, function, file, line, module = frames[frame]
            if module == "<python>" or places:
                places.append(f"{function}@{file}:{line}")
        if "|".join(places) != wanted:
            print(f"stack {stack} is {places}, not {wanted}")
    print(len(lines), "stacks")


if sys.argv[1:2] == ["check"]:
    check(*sys.argv[2:])
else:
    capture_all()
