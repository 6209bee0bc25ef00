#!/bin/bash
# The installed library exports what its headers declare, and the example works with it.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
MAKEFLAGS='' expect 0 make -C "$(dirname "$racetape")" install DESTDIR="$scratch/staged"
lib=$(dirname "$(find "$scratch/staged" -name libracetape.so)")
headers=$(dirname "$(find "$scratch/staged" -name reader.h)")
example=$(find staged -name bank_conflicts.c)
export PKG_CONFIG_PATH=$lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$scratch/staged
export LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
read -ra compile <<<"${COMPILER:-cc} -Wall -Wextra -Werror"
read -ra flags < <(pkg-config --cflags --libs racetape)
same "the version" "racetape $(pkg-config --modversion racetape)" "$("$racetape" --version)"

declared=$(grep -Eho '^[a-z][^(]*\brt_\w+\(' "$headers"/*.h | grep -Eo 'rt_\w+\($' | tr -d '(' | sort)
same "what the library exports" \
    "$(nm -D --defined-only "$lib/libracetape.so" | awk '$2 != "A" { print $3 }' |
        sed -E 's/@@RACETAPE_[0-9.]+$/ versioned/' | sort)" "${declared//$'\n'/$' versioned\n'} versioned"
same "what the archive exports" \
    "$(nm -g --defined-only "$lib/libracetape.a" | awk 'NF == 3 { print $3 }' | sort)" "$declared"
for function in $declared; do
    has "$(find staged -name libracetape.3)" "^\.(Fn|Fo) $function( |\$)"
done
while read -r program; do
    ! readelf -d "$program" | grep 'NEEDED.*libracetape' || fail "$program needs the shared library"
done < <(find staged -type f -executable)

for header in "$headers"/*.h; do
    for language in c c++; do
        expect 0 "${compile[@]}" -Wpedantic -fsyntax-only -x $language "$header" "${flags[@]}"
    done
done
expect 0 "${compile[@]}" -x c++ -fno-exceptions "$tests/library/simulate_strides.c" -o simulate \
    "${flags[@]}"
expect 0 "${compile[@]}" "$example" -o conflicts "${flags[@]}"
expect 0 readelf -d conflicts
has out 'NEEDED.*\[libracetape\.so\.0\]'
read -ra flags < <(pkg-config --static --cflags --libs racetape)
echo 'int map_get, discard, vector_grow, entry_end;' >own_names.c
expect 0 "${compile[@]}" "$example" own_names.c -o static_conflicts \
    "${flags[@]/#-lracetape/-l:libracetape.a}"

# finds TRACE WANTED: for each line of source, "LINE:PASSES/FEWEST".
finds() {
    for program in ./conflicts ./static_conflicts; do
        expect 0 $program "$1"
        same "the cost in $1" \
            "$(sed -E 's/^(.*) passes, (.*) would do: .*:(.*)/\3:\1\/\2/' out | sort -V | xargs)" "$2"
    done
}
for engine in '' .inline; do
    # 16 lanes with 16 bytes each, side by side, are 64 words.
    finds "$tests/samples/ldmatrix_missing_barrier$engine.tape" '12:2/2 19:2/2'
    has out '/ldmatrix_missing_barrier.cu:19$'
    # All lanes have the same word.
    finds "$tests/samples/loop_carried_scalar$engine.tape" '10:1/1 12:1/1'
done

# No recorded sample has a conflict. Lanes that are S words apart share banks gcd(S, 32) ways.
mkdir strides.tape
expect 0 ./simulate strides.tape <<END
ffffffff f 4
ffffffff f 8
ffffffff f 48
ffffffff f 128
ffffffff f 132
0000001f f -128
ffffffff ffff 32
00000003 1 127
00000003 1 127 1
END
finds strides.tape '1:1/1 2:2/1 3:4/1 4:32/1 5:1/1 6:5/1 7:8/4 8:1/1 9:2/1'

expect 2 ./conflicts "$tests/cases"
has err 'cannot read the trace'

sample=$tests/samples/byte_halo_overlap.tape
for edit in 'omit 1' 'step 2' 'space 2' 'stop 1' 'stall 1'; do
    expect 0 "$edit_trace" "$sample" "$edit.tape" "${edit% *}" "${edit#* }"
done
for lost in run process end; do
    cp -r "$sample" "no $lost.tape" && chmod -R u+w "no $lost.tape"
    rm -rf "no $lost.tape/$lost"*
done
truncate -s -1 'no end.tape'/process-*/000000.seg
for trace in *' '*.tape; do
    expect 3 ./conflicts "$trace"
    has err 'the result is partial'
done
