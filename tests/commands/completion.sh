#!/bin/bash
# What the tab key offers.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
library=/usr/share/bash-completion/bash_completion
[ -r $library ] || skip "bash-completion is not installed"
mkdir work work/run.tape 'work/two words.tape'
touch work/run.db

# offers LINE WORD...: at the end of "racetape LINE", with words broken as readline breaks them.
offers() {
    local offered
    offered=$(
        set +u
        cd work || exit
        # shellcheck source=/dev/null
        . $library && . "$tests/../completion/racetape.sh"
        COMP_LINE="$racetape $1" COMP_POINT=${#COMP_LINE}
        read -ra COMP_WORDS <<<"${1//=/ = }"
        COMP_WORDS=("$racetape" "${COMP_WORDS[@]}")
        [[ $1 != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _racetape "$racetape" 2>/dev/null
        printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | paste -sd,
    )
    same "the offer after '$1'" "$offered" "$2"
}

offers re record,report
offers --v --version
offers 'report --f' --fail-on,--format
offers 'analyze --f' --follow,--force
offers 'report --format ' html,json,sarif,text
offers 'query --format ' csv,json,table
offers 'report --format=s' sarif
offers 'diff --fail-on ' error,info,never,warning
offers 'suppress --by ' class,fingerprint,kernel,library,line
offers 'analyze --shard ' auto,none
offers 'check --engine ' auto,binary,inline
offers 'check --space ' all,global,shared
offers 'check --profile-from-start ' off,on
offers 'analyze -j ' ''
offers 'analyze ' 'run.tape,two words.tape'
offers 'analyze --force r' run.tape
offers 'analyze run.tape -o r' run.db,run.tape
offers 'report r' run.db,run.tape
offers 'report --source-root r' run.tape
offers 'report --baseline r' run.db,run.tape
offers 'check --engine=binary -- realpat' realpath
offers 'check --allow' --allow-unchecked
offers 'confirm r' run.db,run.tape
offers 'confirm run.db 1 --del' --delay
offers 'nonsense --' ''
if [ -e "$racetape-record" ]; then
    offers 'record --engine ' auto,binary,inline
    offers 'record --space ' all,global,shared
    offers 'record -o r' run.tape
fi
