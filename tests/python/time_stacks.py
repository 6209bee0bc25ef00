"""Prints the microseconds that capturing a known stack takes, by its depth in Python. Run it under
`racetape record`, with the variables of playing.sh."""
import player


def nest(depth):
    """Each frame is of another file, which costs the most."""
    def call():
        return min(player.free.time_captures(20000) for _ in range(5))

    for level in range(depth - 4):
        path = f"/home/user/envs/train/lib/python3/site-packages/package/module_{level}.py"
        call = eval(compile("lambda inner: lambda: inner()", path, "eval"))(call)
    return call


player.begin("missing_syncwarp")
for frames in 4, 30, 60, 96:
    print(f"{frames} frames: {nest(frames)() * 1e6:.2f}")
