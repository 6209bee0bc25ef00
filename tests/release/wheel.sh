#!/bin/bash
# wheel.sh WHEEL: it works in a fresh virtual environment. `make check-wheel` runs it.
wheel=$(realpath "$1")
# shellcheck source=tests/release/main_job.sh
. "$(dirname "$0")/main_job.sh"
same "the number of wheels" $# 1
venv="$(pwd -P)/my venv"

expect 0 /usr/bin/python3 -m venv --system-site-packages "$venv"
expect 0 "$venv/bin/python" -m pip install --no-index --no-deps "$wheel"
same "the start of the command" "$(head -c 4 "$venv/bin/racetape")" $'\x7fELF'
does_main_job . 'no GPU' "$venv/bin/racetape"
expect 0 man -w -M "$venv/share/man" racetape

python3 -m zipfile --extract "$wheel" contents
same "NVIDIA's files in the wheel" "$(find contents -name 'lib*' -name '*.so*' -printf '%f\n' |
    grep -Ev '^lib(bz2|dw|elf|lz4|lzma|sqlite3|xxhash|zstd)-')" ''
same "the files that name the checkout" "$(grep -rlF "$checkout" contents)" ''
same "the licences" "$(cd contents/*.dist-info/licenses && echo */)" \
    'bzip2/ elfutils/ libiberty/ liblzma/ lz4-c/ xxhash/ zstd/'
for file in "$venv"/bin/racetape "$venv"/lib/racetape/racetape-{record,*.so}; do
    same "what $file needs from the system" "$(ldd -r "$file" 2>&1 | grep -E '=>|undefined' |
        grep -vF "=> $venv/" | grep -Ev '^\s*lib(c|dl|gcc_s|m|pthread|rt|z)\.so.* => /')" ''
done

# Empty files stand for NVIDIA's wheels.
fake_gpu
unset RACETAPE_SANITIZER
toolkit=$(echo "$venv"/lib/python3*/site-packages)/nvidia/cu13
install -D /dev/null "$toolkit/lib/libsanitizer-public.so"
install -D /dev/null "$toolkit/bin/ptxas"
expect 0 "$venv/bin/racetape" record -o run.tape -- printenv RACETAPE_SANITIZER RACETAPE_PTXAS
same "what is found" "$(<out)" "$toolkit/lib/libsanitizer-public.so"$'\n'"$toolkit/bin/ptxas"

# pytest finds the plugin by itself, and the plugin finds the command.
cp "$tests"/pytest/{conftest,test_hazards}.py .
REPLAY=${racetape%/*}/tests/storage/replay SAMPLES=$tests/samples \
    expect 1 "$venv/bin/python" -m pytest -W error --racetape test_hazards.py -k 'racy or correct'
has out '^FAILED test_hazards.py::test_racy'
has out ' 1 failed, 1 passed in '

expect 0 "$venv/bin/python" -m pip uninstall --yes racetape
same "what is left" "$(find "$venv" -name '*racetape*' -type f)" ''
