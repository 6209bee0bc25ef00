# shellcheck shell=bash
# For tests against the mock of the driver: the images "inline" and "binary", with kernels a and b.
mocks=$(dirname "${racetape:?}")/tests/recorder
[ -x "$mocks/play_launches" ] || skip "this racetape has no recorder"
fake_gpu
RACETAPE_PTXAS=$(toolkit_ptxas)
export RACETAPE_PTXAS XDG_CACHE_HOME=${scratch:?}/cache

printf '.version 8.0\n.target sm_90\n.address_size 64\n' >inline
printf '.visible .entry %s() { ret; }\n' a b >>inline
expect 0 "$RACETAPE_PTXAS" -arch sm_90 inline -o binary
