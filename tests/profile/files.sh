#!/bin/bash
# Profiles as users save them, and files that are none.
# shellcheck source=tests/profile/mocked.sh
. "$(dirname "$0")/mocked.sh"
cat "$tests/profile/small.prof" >run.prof
expect 0 "$profiler" --show run.prof
has out '^Program: +./app --fast$'
has out '3 more were lost'
has out '5.00 ms +100.0% +100 +60.0% +10.0% +/src/my app.cu:12$'
mv out clean

{ printf '\xef\xbb\xbf' && sed 's/$/\r/' run.prof; } >windows.prof
{ cat run.prof && echo; } >blank.prof
head -c -1 run.prof >unended.prof
for saved in windows.prof blank.prof unended.prof /dev/stdin; do
    expect 0 "$profiler" --show "$saved" < <(cat run.prof)
    cmp -s out clean || fail "$saved reads differently"
done

# refused FILE PATTERN
refused() {
    expect 2 "$profiler" --show "$1"
    has err "$2"
    [ ! -s out ] || fail "part of $1 was shown"
}

# edited SED PATTERN
edited() {
    sed "$1" run.prof >edited.prof
    refused edited.prof "$2"
}

refused missing.prof 'cannot read the profile missing.prof: No such file'
refused . 'Is a directory'
refused /dev/null 'is empty'
refused /dev/zero 'is not a profile'
refused "$profiler" 'is not a profile'
refused <(head -n 2 run.prof && yes | tr -d '\n') 'line 3 is malformed'
edited '1s/1$/2/' 'from a newer racetape'
edited '1s/1$/0/' 'is not a profile'
edited '3d' 'line 3 is out of place'
edited '8p' 'line 9 is out of place'
for edit in 's/ 50 / -50 /' 's/ 50 / 5e1 /' 's/$/ 1/' 's/ 48//' 's/shape/form/' 's/ 48/\x00/'; do
    edited "6$edit" 'line 6 is malformed'
done
for edit in 's/%20/%2/;s/app//' 's/%20/%00/' 's/%20/ /'; do
    edited "7$edit" 'line 7 is malformed'
done
for edit in '2s/1 1/1 2/' '3s/l 1/l 2/' '6s/ 50 / 0 /' '6s/ 48 / 51 /' \
    '6s/256/65536/' '6s/5000000/99999999999999999999999/' '6{s/5000000/4000000000000000000/;p}' \
    '7s/ 60 / 91 /'; do
    edited "$edit" 'line [0-9] holds impossible numbers'
done

for ((size = 1; size < $(wc -c <run.prof) - 1; size += 3)); do
    head -c $size run.prof >cut.prof
    refused cut.prof 'is cut short'
done

# Each number in turn takes an extreme value. The profile may be refused, but not misread.
for value in 0 4000000000000000000; do
    for ((field = 2; field <= 12; field++)); do
        for row in 2 3 5 6 7; do
            awk -v row=$row -v field=$field -v value=$value \
                'NR == row && field <= NF { $field = value } 1' run.prof >extreme.prof
            "$profiler" --show extreme.prof >out 2>err
            [[ $? = [02] && ! $(<out) =~ nan|inf[^o] ]] || fail "$value at $row:$field: $(cat out err)"
        done
    done
done
