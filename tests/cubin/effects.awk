# Reads the lines of list_effects, then nvdisasm's listing with narrow life ranges, and prints where
# the two disagree. In a register's column, "v" is a read, "^" a write, and "x" both. Needs
# mnemonics.awk.

NR == FNR {
    key = $1 " /*" $2 "*/"
    sub(/^[^ ]* [^ ]*/, "")
    decoded[key] = $0
    next
}

{ table = index($0, "// |") ? substr($0, index($0, "// |") + 3) : "" }

$1 == ".section" {
    section = $2
    sub(/^\.text\./, "", section)
    sub(/,.*/, "", section)
    titles = ""
    split("", digits)
}

# The head of the table has the kinds of registers, and below them their numbers, digit by digit.
$1 == "//" && table ~ /GPR|PRED/ { titles = table }
$1 == "//" && titles && table ~ /^[|0-9# ]*$/ && !(0 in digits) {
    for (i = 1; i <= length(table); i++)
        if (substr(table, i, 1) ~ /[0-9]/) digits[i] = digits[i] substr(table, i, 1)
    if (table ~ /#/) name_columns()
}

function name_columns(  kinds, kind, i) {
    split(titles, kinds, / *\| */)
    for (i = 1; i <= length(titles); i++) {
        kind += substr(titles, i, 1) == "|"
        names[i] = kinds[kind + 1]
        sub(/GPR/, "R", names[i])
        sub(/PRED/, "P", names[i])
        names[i] = names[i] (digits[i] + 0)
    }
    digits[0]
}

function marked(marks, kinds,  list, rest, at) {
    for (rest = table; match(rest, marks); rest = substr(rest, RSTART + 1))
        if (names[at += RSTART] ~ kinds) list = list " " names[at]
    return list
}

function all_marked(marks) {
    return marked(marks, "^R") marked(marks, "^UR") marked(marks, "^P") marked(marks, "^UP")
}

(section " " $1) in decoded {
    actual = decoded[section " " $1]
    text = substr($0, 1, index($0, ";"))
    gsub(/  +/, " ", text)
    # nvdisasm takes the condition of a load or copy for a result too.
    wanted = all_marked("[vx]") " ->" (text ~ / LD(G|GSTS)?\..*, !?P[0-6] ?;/ ? marked("[x^]", "^R") : all_marked("[x^]"))
    if (text ~ / U?PR,/) { # It does not show the predicates that are packed into a register.
        gsub(/ U?P[0-6]/, "", actual)
        gsub(/ U?P[0-6]/, "", wanted)
    }
    compared++
    if (actual == " unknown") print "unknown:" text
    else if (actual != wanted && !is(mnemonic(), "CALL|RET")) print "differs:" text actual, "is not" wanted
}

END { print "compared", compared + 0 }
