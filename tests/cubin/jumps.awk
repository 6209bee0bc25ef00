# Prints what list_jumps does, from the output of `nvdisasm -c`. Needs mnemonics.awk.

function end_section(  at, count, i, names) {
    for (at in targets) {
        count = split(targets[at] == "callees" ? callees : targets[at], names, ",")
        for (i = 1; i <= count; i++)
            if (names[i] in address) print section, at, address[names[i]]
    }
    split("", targets)
    split("", address)
    callees = labels = ""
}

/^\.text\./ { end_section(); section = substr($1, 7, length($1) - 7) }
/^[^ \t]+:$/ {
    label = substr($1, 1, length($1) - 1)
    labels = labels " " label
    if (label ~ /^\$/) callees = callees "," label
}
/^ +\/\*[0-9a-f]+\*\/ / {
    at = substr($1, 3, length($1) - 4)
    for (i = split(labels, pending, " "); i > 0; i--) address[pending[i]] = at
    labels = ""
    name = mnemonic()
    if (is(name, "CALL\\.REL") && $0 ~ /CALL[^ ]* +U?R[0-9]/)
        targets[at] = "callees"
    else if (is(name, "BRA|CALL\\.REL") && match($0, /`\([^)]*/))
        targets[at] = substr($0, RSTART + 2, RLENGTH - 2)
    else if (match($0, /BRANCH_TARGETS [^"]*/))
        targets[at] = substr($0, RSTART + 15, RLENGTH - 15)
    is_conditional = $2 ~ /^@/ || $3 ~ /^!?U?P[0-9]/ || name ~ /^BRA\./
    if (is(name, "BRA|BRXU?|EXIT|RET") && !is_conditional) print section, at, "ends"
}

END { end_section() }
