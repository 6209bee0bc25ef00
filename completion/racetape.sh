# shellcheck shell=bash disable=SC2207
# Bash completion for racetape. Commands, options and most values come from --help.

# _racetape_value OPTION NAME DESCRIPTION: completes what --help calls NAME.
_racetape_value() {
    local choices=${3// (default)/} list='^[a-z]+((\||, | or )[a-z]+)+$'
    [[ $2 != *'|'* ]] || choices=${2#I/N|}
    [[ $1 != --engine ]] || choices='auto|inline|binary'
    if [[ $choices =~ $list ]]; then
        choices=${choices/ or / }
        COMPREPLY=($(compgen -W "${choices//[|,]/ }" -- "$cur"))
    elif [[ $2 == TRACE || $2 == DIR ]]; then
        _filedir -d
    elif [[ $2 == PATH || $2 == FILE || $2 == DATABASE || $2 == PROFILE ]]; then
        _filedir
    fi
}

_racetape() {
    local cur prev words cword split
    _init_completion -s || return
    local program=${1/#\~\//$HOME/} help
    if ((cword == 1)); then
        help=$("$program" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')
        [[ $cur != -* ]] || help='--help --version'
        COMPREPLY=($(compgen -W "$help" -- "$cur"))
        return
    fi
    help=$("$program" "${words[1]}" --help 2>/dev/null) || return

    local usage=${help%%$'\n'*} i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- && $usage == *PROGRAM* ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    local line options='' option='^ +((-[a-zA-Z]), )?(--[a-z-]+)( ([^ ]+))? *(.*)'
    while IFS= read -r line; do
        [[ $line =~ $option ]] || continue
        options+=" ${BASH_REMATCH[3]}"
        if [[ ${BASH_REMATCH[5]} && ($prev == "${BASH_REMATCH[3]}" || $prev == "${BASH_REMATCH[2]}") ]]; then
            _racetape_value "${BASH_REMATCH[3]}" "${BASH_REMATCH[5]}" "${BASH_REMATCH[6]}"
            return
        fi
    done <<<"$help"

    if [[ $split == true ]]; then
        return
    elif [[ $usage == *DATABASE*PROGRAM* && $cur != -* ]]; then
        _filedir
    elif [[ $usage == *PROGRAM* ]]; then
        COMPREPLY=($(compgen -W "-- $options" -- "$cur"))
    elif [[ $cur == -* ]]; then
        COMPREPLY=($(compgen -W "$options" -- "$cur"))
    elif [[ $usage == *TRACE* ]]; then
        _filedir -d
    else
        _filedir
    fi
}

complete -F _racetape racetape
