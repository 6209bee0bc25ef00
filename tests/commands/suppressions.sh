#!/bin/bash
# Whose hazards are, what suppressions match, and the command that writes them.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

# matches DATABASE IDS CONDITIONS
matches() {
    echo "$3 reason=known" >one.supp
    "$racetape" report "$1.db" --suppressions one.supp --format json >out 2>err
    same "what '$3' matches" "$(jq -r '[.hazards[] | select(.suppressed == "known") | .id] | join(" ")' out)" "$2"
    [ -n "$2" ] || has err '^racetape: one.supp:1: note: .* matches no hazard$'
}

database blas blas_unchecked_copy
same "the owners" "$(ask blas.db 'SELECT library, caller_line, short_kernel FROM hazards' | xargs)" \
    ',, libcublas,22,dot_kernel<...>(...) libcublas,22,dot_kernel<...>(...)'
expect 1 "$racetape" report blas.db
same "the groups" "$(grep -Eo '^(#[0-9]|In libraries)' out | xargs)" '#1 In libraries #2'
has out '^  library +libcublas, called at .*blas_unchecked_copy.cu:22$'
has out 'racetape explain blas.db 1$'
for library in libcublas cuBLAS libcublas.so.13 'libcu*'; do
    matches blas '2 3' "library=$library"
done
matches blas '' library=libcu
matches blas 1 class=API
matches blas '' 'library=libcublas class=race'
matches blas '2 3' kernel=dot_kernel
matches blas '2 3' 'kernel=dot_kernel<...>(...)'
matches blas '2 3' 'kernel=*'
matches blas '' kernel=dot
matches blas '' 'kernel=dot?kernel'
database one_stream pdl_read_before_wait module libclosed.so.1
matches one_stream 1 library=closed
database two_streams cross_stream_no_event module libclosed.so.1
matches two_streams '' library=closed

database racy blocks_write_back kernel 'void ns::deposit<int>(int*, int*)'
fingerprint=$(ask racy.db 'SELECT fingerprint FROM hazards WHERE id = 2')
matches racy 2 "fingerprint=${fingerprint^^}"
matches racy '' "fingerprint=$fingerprint kernel=other"
matches racy '1 2' 'kernel=ns::deposit<int>(int*, int*)'
matches racy '' 'kernel=ns::deposit<int>(int*)'
matches racy '' kernel=deposit
matches racy '1 2' 'kernel=ns::deposit<int>'
matches racy '' 'kernel=ns::deposit<float>'
matches racy 2 kind=waw
matches racy 1 'kind=WAR space=global'
matches racy '' space=shared
matches blas 1 kind=cudaErrorInvalidValue
matches racy '1 2' file=./blocks_write_back.cu
matches racy '' file=write_back.cu
matches racy '' file=/blocks_write_back.cu
matches racy 1 'file=blocks_write_back.cu line=14'
matches racy '1 2' 'file=*.cu:22'
matches racy '' 'file=other.cu line=22'
database streams cross_stream_no_event
matches streams '' kernel=produce
matches streams '' kernel=consume
matches streams 1 'kernel=*'
database copies stream_result_copied_early
matches copies '' 'kernel=*'

cp racy.db before.db
expect 0 "$racetape" suppress racy.db '#1' --reason 'a "b" = c' -o team.supp
expect 1 "$racetape" report racy.db --suppressions team.supp
has out '^Summary: 1 error, .*; 1 suppressed$'
has out '^  #1 by team.supp:2: a "b" = c$'
printf '# no newline' >>team.supp
expect 0 "$racetape" suppress racy.db all --reason later -o team.supp
same "the suppressions" "$(grep -c ^fingerprint= team.supp)" 2
expect 0 "$racetape" report racy.db --suppressions team.supp
expect 0 "$racetape" report racy.db --suppressions team.supp --format html
cmp racy.db before.db || fail "suppressions changed the database"
database fixed blocks_write_back.fixed
expect 0 "$racetape" diff fixed.db racy.db --suppressions team.supp
has out '^Summary: 0 new, 0 fixed, 0 unchanged, 2 suppressed$'
database unchecked bulk_tensor_map
expect 3 "$racetape" report unchecked.db --suppressions team.supp

expect 0 "$racetape" suppress racy.db 1 --reason x
has err 'cause=1 names them all'
expect 0 "$racetape" suppress racy.db cause=2 --reason x -o cause.supp
expect 0 "$racetape" report racy.db --suppressions cause.supp

# Only a line for unchecked kernels accepts one, and only the one that it names.
database first bulk_tensor_map kernel 'void k<1>(int)'
database second bulk_tensor_map kernel 'void k<2>(int)'
for name in unchecked 'unchecked=k<1>'; do
    rm -f gap.supp
    expect 0 "$racetape" suppress first.db "$name" --reason read -o gap.supp
    expect 0 "$racetape" report first.db --suppressions gap.supp
    has out '^  1 kernel is unchecked and suppressed'
    lacks err 'matches no'
    expect 3 "$racetape" report second.db --suppressions gap.supp
done
expect 2 "$racetape" suppress first.db unchecked=other --reason read
for row in '0 kernel=k class=unchecked' '3 kernel=k' '3 kernel=k class=unchecked gap=*textures*' \
    '2 class=unchecked' '2 kernel=k gap=*' '2 kind=race' '2 space=local'; do
    echo "${row#* } reason=read" >gap.supp
    expect "${row%% *}" "$racetape" report first.db --suppressions gap.supp
done
matches racy '' 'kernel=* class=unchecked'

# writes DATABASE ID BY LINE
writes() {
    expect 0 "$racetape" suppress "$1.db" "$2" --by "$3" --reason why --source-root /tmp
    has out "^$4 reason=\"why\"\$"
}
writes racy 1 line 'file="[^/]*/blocks_write_back.cu" line=14 class=race'
writes racy "$fingerprint" kernel 'kernel="ns::deposit<int>" class=race'
has err 'suppresses 1 more'
writes blas 2 library 'library="libcublas" class=uninit'
writes blas 1 class class=api

cp team.supp before.supp
for words in 'racy.db 1' 'racy.db --reason x' 'blas.db 1 9 --reason x' 'blas.db 1 --by library --reason x' \
    'streams.db 1 --by kernel --reason x'; do
    # shellcheck disable=SC2086
    expect 2 "$racetape" suppress $words -o team.supp
done
cmp team.supp before.supp || fail "a failed suppress changed the file"
expect 2 "$racetape" suppress racy.db 1 --reason x -o racy.db
cmp racy.db before.db || fail "suppress wrote into a database"
printf 'class=race reason=x\nclass=\033[2J reason=x\n' >bad.supp
expect 2 "$racetape" report racy.db --suppressions bad.supp
has err "^racetape: bad.supp:2: 'class' takes .*x1b"
for file in missing.supp .; do
    expect 2 "$racetape" report racy.db --suppressions $file
    has err "cannot read $file"
done

join_samples all.tape
expect 0 "$racetape" analyze all.tape -o all.db
expect 1 "$racetape" report all.db
same "what leads a long report" "$(grep -Em 1 '^(#|Where)' out)" 'Where to start:'
has out '^  #[0-9]+ +[1-9][0-9]* errors?, .* in '
expect 0 "$racetape" suppress all.db all --reason known -o all.supp
expect 3 "$racetape" report all.db --suppressions all.supp --fail-on info
has out '^Summary: 0 errors, 0 warnings, 0 infos '
