#!/bin/bash
# The samples' stamp changes with the code that instruments kernels, and with nothing else.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
mkdir -p recorder/{abi,device,code/ptx,engines} analyzer include/racetape tests/samples
touch include/racetape/{logs,tokens}.h
cp "$tests/samples/stamp.sh" tests/samples

# stamp_with FILE TEXT
stamp_with() {
    printf '%s\n' "$2" >"$1"
    tests/samples/stamp.sh || fail "no stamp with $2"
    : >"$1"
}

code="f(1, '\"', \"a /* b */ \\\" // c\");"
for file in recorder/{abi/a.h,device/a.cuh,code/ptx/a.c,engines/a.c} include/racetape/logs.h; do
    stamp=$(stamp_with "$file" "$code")
    same "the stamp with comments in $file" \
        "$(stamp_with "$file" $'/* It\'s "\n **/ '"${code/1, /$'1, // one\n    '}")" "$stamp"
    for changed in "${code/1/2}" "${code/b/B}" "${code/c/C}" "${code/a /a}"; do
        [ "$(stamp_with "$file" "$changed")" != "$stamp" ] || fail "$changed in $file keeps the stamp"
    done
done
for file in analyzer/a.c recorder/device/Makemodule.am; do
    same "the stamp with $file" "$(stamp_with $file "$code")" "$(stamp_with $file '')"
done
