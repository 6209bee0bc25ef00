#!/bin/bash
# The manual has the commands and options that --help has, and no others.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
man=$tests/../man

# The options in a page's synopsis and lists. Fl holds up to the next macro.
options_in_page() {
    awk '/^\.Sh / { in_synopsis = $2 == "SYNOPSIS" }
        in_synopsis || /^\.It Fl / {
            for (i = 1; i <= NF; i++)
                if ($i ~ /^\.?[A-Z][a-z]$/) is_flag = $i ~ /Fl/
                else if (is_flag && $i ~ /^(-[a-z-]+|[a-zA-Z])$/) print "-" $i
        }' "$1"
}

# agree WHAT PAGE: the files in_help and in_page have the same lines.
agree() {
    [ -s in_help ] || fail "--help has no $1"
    same "what $2 lacks of the $1" "$(grep -vxFf in_page in_help | xargs)" ''
    same "what only $2 has of the $1" "$(grep -vxFf in_help in_page | xargs)" ''
}

expect 0 "$racetape" --help
commands=$(awk '/^  [a-z]/ { print $1 }' out)
echo "$commands" >in_help
awk '$1 == ".It" && $2 == "Cm" { print $3 }' "$man/racetape.1" >in_page
agree commands racetape.1
basename -s .1 "$man"/racetape-*.1 | sed 's/^racetape-//' >in_page
agree commands man/

for command in $commands; do
    [[ ! $command =~ ^(record|profile)$ ]] || [ -e "$racetape-$command" ] || continue
    expect 0 "$racetape" "$command" --help
    grep -Eo -- '^ +(-., )?--[a-z-]+' out | grep -Eo -- '-[a-zA-Z-]+' >in_help
    # racetape.1 tells of these for all commands.
    { options_in_page "$man/racetape-$command.1" && printf '%s\n' -h --help; } >in_page
    agree options "racetape-$command.1"
done
