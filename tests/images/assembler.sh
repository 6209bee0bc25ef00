#!/bin/bash
# Running ptxas inside awkward programs, its errors, the cache, and the registers of kernels.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
assemble=$(dirname "$racetape")/tests/images/assemble
[ -x "$assemble" ] || skip "this racetape has no recorder"
nvcc=${NVCC:-nvcc}
real=$(toolkit_ptxas)
export XDG_CACHE_HOME=$scratch/cache TMPDIR=$scratch/tmp HOME=$scratch/home
cache=$XDG_CACHE_HOME/racetape
mkdir tmp home
expect 0 "$nvcc" -ptx -arch=sm_75 -lineinfo -o module.ptx "$tests/images/module.cu"

for gpu in $("$nvcc" --list-gpu-code | grep -Ev '^sm_([3-6].|7[02])$'); do
    expect 0 "$assemble" "$real" module.ptx "$gpu" exchange merged missing
    "$real" -v -arch "$gpu" module.ptx -o wanted.cubin 2>&1 | tr -d "'" |
        awk '/Compiling entry/ { name = $7 } /Used/ { print name, $5 } END { print "missing 0" }' >wanted
    same "the registers for $gpu" "$(sort out | xargs)" "$(sort wanted | xargs)"
done

# tool NAME COMMANDS: a ptxas that counts its runs, does COMMANDS, and then the real one's work.
tool() {
    printf '#!/bin/sh\necho >>"%s/runs"\n%s\nexec "%s" "$@"\n' "$scratch" "$2" "$real" >"$1"
    chmod +x "$1"
}

# runs COUNT ARGUMENT...: assembling works, with so many runs of ptxas.
runs() {
    : >runs
    rm -f assembled.cubin
    expect 0 "$assemble" "${@:2}" merged
    has out '^merged [1-9]'
    same "the runs of ${*:2}" "$(wc -l <runs)" "$1"
    same "the messages of ${*:2}" "$(cat err)" ""
}

# shellcheck disable=SC2016
tool ptxas 'env >environment; echo "$*" >options'
rm -r "$cache"
CUDA_INJECTION64_PATH=/tool.so runs 1 ./ptxas module.ptx sm_90
same "the injection variables of ptxas" "$(grep -c INJECTION environment)" 0
same "who may read the cache" "$(stat -c %a "$cache" "$cache"/* | xargs)" '700 600'
cp assembled.cubin first.cubin
runs 0 ./ptxas module.ptx sm_90
cmp assembled.cubin first.cubin || fail "the cache changed the cubin"
same "the lines that nobody asked for" "$(grep -c lineinfo options)" 0
entry=$(echo "$cache"/*)
overwrite "$entry" 1000 x
runs 1 ./ptxas module.ptx sm_90
truncate -s 3 "$entry"
runs 1 ./ptxas module.ptx sm_90
# An entry that another user could have written is compiled again.
chmod g+w "$entry"
runs 1 ./ptxas module.ptx sm_90
mv "$entry" elsewhere && ln -s "$PWD/elsewhere" "$entry"
runs 1 ./ptxas module.ptx sm_90
! chown 54321 "$entry" 2>/dev/null || runs 1 ./ptxas module.ptx sm_90
runs 0 ./ptxas module.ptx sm_90
runs 1 -l ./ptxas module.ptx sm_90
has options -lineinfo
runs 1 ./ptxas module.ptx sm_90a
sed 's/= 750/= 751/' module.ptx >other.ptx
runs 1 ./ptxas other.ptx sm_90

# The entry in use is the oldest, and the two others are too large together.
old=$cache/$(printf %032d 1).cubin newer=$cache/$(printf %032d 2).cubin
truncate -s 600M "$old" "$newer" "$cache/foreign"
touch -d '3 days ago' "$entry" "$cache/foreign" && touch -d '2 days ago' "$old" && touch -d yesterday "$newer"
runs 0 ./ptxas module.ptx sm_90
runs 1 ./ptxas module.ptx sm_80
same "what the cache kept" "$(ls "$entry" "$old" "$newer" "$cache/foreign" 2>/dev/null)" \
    "$(ls "$entry" "$newer" "$cache/foreign")"

tool ptxas ': another release'
runs 1 ./ptxas module.ptx sm_90
XDG_CACHE_HOME=relative runs 1 ./ptxas module.ptx sm_90
same "the entries under HOME" "$(find home/.cache/racetape -type f | wc -l)" 1
XDG_CACHE_HOME=$scratch/module.ptx runs 1 ./ptxas module.ptx sm_90

rm -r "$cache"
expect 0 "$assemble" -t "$real" module.ptx sm_90
same "the entries after five threads" "$(find "$cache" -type f | wc -l)" 1
sed 's/membar/remember/' module.ptx >wrong.ptx
for habit in -i -r -c; do
    rm -r "$cache"
    runs 1 $habit ./ptxas module.ptx sm_90
    expect 1 "$assemble" $habit ./ptxas wrong.ptx sm_90
    same "the lines of the error" "$(wc -l <out)" 1
    has out '^ptxas line [0-9]+; error'
done

tool old 'case "$*" in *split-compile*) echo "Unknown option -split-compile" >&2; exit 255; esac'
runs 2 ./old module.ptx sm_90
# shellcheck disable=SC2016
tool crashing 'kill -9 $$'
expect 1 "$assemble" ./crashing module.ptx sm_90
has out 'killed by signal 9'
expect 1 "$assemble" -i ./crashing module.ptx sm_90
has out 'killed by signal 9'

# The tool has none of the program's files, and ends with it.
# shellcheck disable=SC2016
tool endless '[ -e /proc/$$/fd/7 ] || echo $$ >pid; exec sleep 100'
"$assemble" ./endless module.ptx sm_90 7</dev/null &
await test -s pid
kill -9 $!
await sh -c "! grep -qs '^State:.[RSD]' /proc/$(<pid)/status"

for unusable in missing module.ptx; do
    expect 1 "$assemble" ./$unusable module.ptx sm_90
    has out "^cannot run ./$unusable: "
done
same "the temporary files" "$(ls tmp)" ""
