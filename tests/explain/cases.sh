#!/bin/bash
# Each recorded race gets a fitting remedy from both engines, and each ordering is shown by its trial to remove the race.
# The first pattern in remedies.txt that matches a case counts. The labels are model-labelled.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"

remedy_of() {
    while read -r pattern remedy; do
        # shellcheck disable=SC2053
        [[ $1 != $pattern ]] || { echo "$remedy" && return; }
    done <"$tests/explain/remedies.txt"
}

for source in "$tests"/cases/*.cu; do
    name=$(basename "$source" .cu)
    read -r _ _ class _ <"$source"
    [ "$class" != clean ] || continue
    for engine in $(engines_of_case "$name"); do
        sample=$(sample_of "$name" "$engine")
        expect 0 "$racetape" analyze "$tests/samples/$sample.tape" -o "$sample.db" -j 1
        expect 0 "$racetape" explain "$sample.db" 1
        has out '^Fix: [a-z].*\.$'
        ! grep -Eq '^(Why|Fix): .*([{}]|null)' out || fail "words are missing: $(cat out)"
        [ "$class" = race ] || continue
        outcome=removed remedy=$(remedy_of "$name")
        [[ $remedy != @(no-barrier|one-writer) && $name != @(heap_reuse|exit_*|dsmem_owner_exits) ]] || outcome=untried
        # The compiler may have moved such a load above the barrier, where no trial can follow it.
        [[ $name != ldg_* || $engine != binary ]] || outcome='(removed|untried)'
        found=$(ask "$sample.db" "SELECT DISTINCT remedy, outcome FROM hazards
                                  LEFT JOIN explanations ON hazard = id WHERE severity != 'info'")
        [[ $found =~ ^($remedy),$outcome$ ]] || fail "$sample gets '$found', not $remedy,$outcome"
    done
done

# says CASE PATTERN
says() {
    for sample in "$1" "$1.inline"; do
        expect 0 "$racetape" explain "$sample.db" 1
        has out "$2"
    done
}
says loop_carried_scalar '^Why: .*the write at line 10 belongs to the next round'
says loop_carried_scalar '^Fix: put __syncthreads\(\) between the read at line 12 and the write at line 10\.$'
says missing_syncwarp '^Fix: put __syncwarp\(\) between the write at line 10 and the read at line 15\.$'
says warp_lockstep_sum '^Fix: put __syncwarp\(\) between the read at line 13 and the write at line 17\. (Put a second|If both are in one loop)'
says blocks_write_back '^Fix: replace the read at line 14 and the write at line 22 by one atomic.* different blocks\.$'
says block_scope_atomic '^Fix: widen the scope of the atomic at line 14 '
says cluster_dsmem_exit '^Fix: put a cluster barrier.* the read at line 19 and the write at line 27\.$'
says cp_async_missing_wait '^Fix: wait for the copy at line 12 .* before the barrier at line 17\.$'
says cross_stream_no_event '^Fix: record an event after the launch at line 29.* before the launch at line 36\.$'
says lastblock_missing_threadfence '^Fix: put __threadfence\(\) after the read of the flag at line 14 and before the read at line 22'
says pdl_read_before_wait '^Fix: put cudaGridDependencySynchronize\(\) before the read at line 16\.$'
says heap_max_divergent_loop '^Why: Threads of one block meet at the barriers at line 22 and line 25\.'

# A timeline has the fences that the user wrote, whatever instructions they became.
for name in bulk_read_before_wait cluster_read_without_sync fence_volatile_shared_flag; do
    expect 0 "$racetape" analyze "$tests/samples/$name.tape" -fo fences.db
    expect 0 "$racetape" explain fences.db 1
    same "the halves of fences in $name" "$(grep -Ec ' (acquire|release) \(' out)" 0
done
has out ' __threadfence_block$'

timeline() {
    ask "$1.db" 'SELECT side, kind, what, line FROM timelines WHERE hazard = 1' | tr '\n' ' '
}
same "the timeline of a loop" "$(timeline loop_carried_scalar.inline)" \
    ',sync,__syncthreads,11 1,conflict,read,12 2,access,read,12 2,conflict,write,10 ,sync,__syncthreads,11 '
same "the timeline of two streams" "$(timeline cross_stream_no_event)" \
    ',sync,fill,23 1,sync,launch,29 1,conflict,write,8 2,sync,launch,36 2,conflict,read,12 ,sync,copy,39 '
same "the conflicting bytes of a tile" "$(ask missing_syncwarp.db 'SELECT address, bytes FROM conflicts')" 1024,128
same "the conflicting bytes of two launches" "$(ask cross_stream_no_event.db 'SELECT bytes FROM conflicts')" 512

expect 0 "$racetape" analyze "$tests/samples/early_exit_barrier.tape" -o harmless.db
same "the remedy for one value" "$(ask harmless.db 'SELECT remedy, outcome FROM explanations')" none,untried

expect 0 "$racetape" explain blocks_write_back.db 2
mv out second
for name in '#2' "$(ask blocks_write_back.db 'SELECT upper(fingerprint) FROM hazards WHERE id = 2')"; do
    expect 0 "$racetape" explain blocks_write_back.db "$name"
    cmp out second || fail "$name does not name the second hazard"
done
for name in 0 3 1x ''; do
    expect 2 "$racetape" explain blocks_write_back.db "$name"
    has err "has no hazard '$name'"
done
expect 2 "$racetape" explain "$tests/samples/blocks_write_back.tape" 1
has err 'racetape analyze'

expect 0 "$racetape" analyze "$tests/samples/slab100.inline.tape" -o slab.db
same "the remedies of slab" "$(ask slab.db 'SELECT space, kind, remedy, outcome FROM hazards
    JOIN explanations ON hazard = id ORDER BY 1, 2' | xargs)" \
    'global,WAR,atomic,removed global,WAW,atomic,removed shared,WAR,syncthreads,removed shared,WAW,one-writer,untried'
same "the guesses in slab" "$(ask slab.db "SELECT count(*) FROM explanations WHERE trial LIKE '%heap%'")" 0
