"""Loads player.c. A call through `free` releases the GIL, and one through `held` keeps it."""
import atexit
import ctypes
import os

free = ctypes.CDLL(os.environ["PLAYER"])
held = ctypes.PyDLL(os.environ["PLAYER"])
free.time_captures.restype = ctypes.c_double
launch, finish = free.launch, free.finish


def begin(sample, keeps_lines=False):
    free.begin(f"{os.environ['SAMPLES']}/{sample}.tape".encode(), keeps_lines)
    atexit.register(free.end)
