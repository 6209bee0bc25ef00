#!/bin/bash
# Runs each query in the cookbook of racetape-db(5), as the page has it.
# shellcheck source=tests/support/databases.sh
. "$(dirname "$0")/../support/databases.sh"

awk '/^\.Sh/ { in_cookbook = $2 == "COOKBOOK" }
     /^\.Ed/ { file = "" }
     file { print >file }
     in_cookbook && /^\.Bd/ { file = ++count ".sql" }' "$tests/../man/racetape-db.5"
same "the number of queries" "$(find . -name '*.sql' | wc -l)" 11

# gives NUMBER DATABASE ROWS: with the rows joined by spaces, and paths without their directories.
gives() {
    expect 0 "$racetape" query "$2.db" "$(cat "$1.sql")" --format csv
    same "query $1" "$(tail -n +2 out | sed 's|/[^, ]*/\([a-z]\)|\1|g' | paste -sd ' ')" "$3"
}

database racy blocks_write_back
joined mixed blas_unchecked_copy loop_carried_scalar
database slab slab100.inline heat 56
database streams cross_stream_no_event
database partial cross_stream_no_event omit 1
database unchecked bulk_tensor_map
database scalar loop_carried_scalar source text
database stray bounds_one_past_the_end
database tested loop_carried_scalar test sums

gives 1 mixed '1,api,cudaErrorInvalidValue,blas_unchecked_copy.cu,19, 2,race,WAR,loop_carried_scalar.cu,12,10 3,uninit,read,,,'
gives 2 scalar '1,read,12,"(0,0,0)","(32,0,0)",text 1,write,10,"(0,0,0)","(0,0,0)",text'
gives 3 mixed '"iterate(float const*, float*, int)",1,1 dot_kernel<...>(...),0,2'
gives 4 racy blocks_write_back.cu,22,2
gives 5 mixed libcublas,blas_unchecked_copy.cu,22,2
gives 6 streams '1,write,1,"produce(int const*, int*)" 1,read,2,"consume(int const*, int*)"'
gives 7 stray '11,allocation at bounds_one_past_the_end.cu:16,400,400'
gives 8 mixed cudaMemcpy,cudaErrorInvalidValue,blas_unchecked_copy.cu,19,1
gives 9 slab '1,51,56,70 2,56,51,70 3,56,56,70'
gives 10 partial '"produce(int const*, int*)",limited by name'
gives 10 unchecked 'increment(CUtensorMap_st),the extents of tensor-map copies and st.bulk are not recorded'
gives 11 tested sums,race,12,10
