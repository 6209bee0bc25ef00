#!/bin/bash
# What racetape profile makes of launches and samples, in real cubins.
# shellcheck source=tests/profile/mocked.sh
. "$(dirname "$0")/mocked.sh"
source=$tests/profile/kernels.cu
"${NVCC:-nvcc}" -arch=sm_90 -lineinfo -fatbin --keep "$source" -o with_ptx.fatbin || exit 1
"${NVCC:-nvcc}" -arch=sm_90 -cubin "$source" -o bare.cubin || exit 1
cubin=kernels.sm_90.cubin

# offset_of KERNEL OPCODE: of the first such instruction.
offset_of() {
    local start size
    read -r start size < <(readelf -SW $cubin 2>/dev/null | sed -n "s/.* .text.$1 *PROGBITS *[0-9a-f]*//p" | cut -d' ' -f2,3)
    od -An -v -tu2 -w16 -j "0x$start" -N "0x$size" $cubin | awk -v opcode=$(($2)) '$1 % 512 == opcode { print 16 * (NR - 1); exit }'
}

line_of() {
    grep -n "// $1" "$source" | cut -d: -f1
}

load=$(offset_of copy 0x181) barrier=$(offset_of count 0x11d) store=$(offset_of caller 0x186)
callee=$(readelf -sW $cubin 2>/dev/null | awk '$4 == "FUNC" && $NF ~ /^.caller/ { print $2, $NF }')
start="context
image with_ptx.fatbin
module $cubin
$(printf 'launch %s 1000 256 10 50000 0\n' copy count caller)"

play 0 --interval 1500 <<END
$start
samples copy $load 1 0 0 9 5
late copy $load 2 30 0 8 5
samples count $barrier 0 5 10 5 0
samples ${callee#* } $((store - 0x${callee% *})) 0 0 0 7 0
samples elsewhere 0 1 2 3 4 0
END
same "the samples of copy" "$(rows copy kernel)" "1 0 50 0 0 copy"
same "the line of an inlined load" "$(rows copy line)" "$(line_of COPY) 50 50 0 $source"
same "the line of a barrier" "$(rows count line)" "$(line_of BARRIER) 20 5 15 $source"
same "the line of a callee" "$(rows caller line)" "$(line_of CALLEE) 7 7 0 $source"
same "the samples in unknown code" "$(rows elsewhere line)" "0 10 2 3"
has err '^Samples: +87, 73.6% on memory and 20.7% on barrier instructions$'
has err "^ +500 us +33.3% +20 +25.0% +75.0% +$source:$(line_of BARRIER)$"

# engine_after LOADING
engine_after() {
    play 0 <<<"$1"$'\nlaunch copy 1 1 1 1 1'
    grep -Eo 'inline|binary' err
}
same "the engine of a cubin without PTX" "$(engine_after 'image bare.cubin')" binary
same "the engine of a cubin with PTX" "$(engine_after "image $cubin")" inline
same "the engine of a file of PTX" "$(engine_after 'file kernels.ptx')" inline
same "the engine after a missing file" "$(engine_after 'file missing.ptx')" binary

play 0 <<<$'context\nmodule bare.cubin\nlaunch copy 1 1 1 1 1\nsamples copy 0 1 1 1 1 1'
has err 'build the kernels with -lineinfo'

# More than CUPTI hands out at once, and a second context.
{
    echo "$start"
    yes 'samples copy 0 1 0 0 0 0' | head -n 9000
    printf '%s\n' 'late copy 0 1 0 0 0 0' destroy context 'late copy 0 1 0 0 0 0'
} >script
play 0 <script
has err '^Samples: +9002,'

printf '%s\n' "$start" 'samples copy 0 1 0 0 0 0' >script
for obstacle in FORBIDDEN:'counters are not permitted' NO_REASONS:'counters are not permitted' \
    BUSY:'cannot take samples .CUPTI_ERROR_HARDWARE_BUSY' OVERFLOW:'samples are being lost'; do
    expect 0 env "MOCK_${obstacle%%:*}=1" "$profiler" -o run.prof -f "$mocks/mock_program" <script
    has err "${obstacle#*:}"
    has err '^Samples: +none'
    has err '^Kernels: +1.50 ms in 30 launches'
done
play 0 --interval 0 <script
has err '^Samples: +none'

play 0 <<END
context
fail
launch copy 1 1 7 1 1
END
has err 'cannot take samples .*goes on with timings'
has err ' in 7 launches'

# Of two more processes, one is on the first one's GPU.
play 0 <<END
$(cat script)
run "$mocks/mock_program" <script
run MOCK_BUS=$((MOCK_BUS + (1 << 23))) "$mocks/mock_program" <script
END
has err '^Run: .* 3 processes'
has err 'Another process may be using'
has err '^Samples: +2,.* from 2 of the processes'
same "the launches of all processes" "$(rows copy shape | cut -d' ' -f7,8)" "30 1500000"

# Warming up before the first launch and one stall are not the pace.
play 0 <<END
launch early 1 1 1 1000 0
launch step 1 1 1 1000 5000000
launch step 1 1 3 1000 2000
launch step 1 1 1 1000 9000000
launch step 1 1 3 1000 2000
END
same "the pace of a shape" "$(rows step shape)" "1 1 1 1 1 1 8 8000 0 6 18000"

awk 'BEGIN { for (i = 1; i <= 66000; i++) print "launch varied", i, "32 2 1 0" }' >script
play 0 <script
same "the shapes that are kept" "$(rows varied shape | wc -l)" 65537
has err ' in 132000 launches'
