# shellcheck shell=bash
# Runs player.c in real interpreters: those of PYTHONS, or else python3.
# shellcheck source=tests/support/shell.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/shell.sh"
export PLAYER=${racetape%/*}/tests/python/player.so SAMPLES=$tests/samples
export PYTHONPATH=$tests/python:$scratch/site-packages PYTHONDONTWRITEBYTECODE=1 PYTHONUTF8=1
[ -e "$PLAYER" ] || skip "this racetape has no recorder"
fake_gpu
read -ra pythons <<<"${PYTHONS:-$(python3 -c 'import sys; print(sys.executable)')}"

# An interpreter lacks the sanitizer that the player may need, and leaks by design.
cat >python <<'END'
#!/bin/sh
LD_PRELOAD=$(ldd "$PLAYER" | awk '/libasan/ { print $3 }'):$LD_PRELOAD \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 exec "$PYTHON" "$@"
END
chmod +x python
export PYTHON=${pythons[0]}

mkdir -p site-packages/torch/autograd
cat >site-packages/torch/autograd/__init__.py <<'END'
import player
def backward(run):
    player.free.on_autograd_thread(run)
END

cat >site-packages/operators.py <<'END'
import player
def run():
    player.launch()
END

# check NAME SAMPLE [OPTION...]: the program is on standard input, from its line 3.
check() {
    { echo 'import operators, player, torch.autograd' && echo "player.begin($2)" && cat; } >"$1.py"
    expect 1 "$racetape" check -fo "$1" "${@:3}" -- ./python "$1.py"
}
