# Reads lines of list_opcodes, then nvdisasm's listing of those instructions, and prints where the
# two disagree. Needs mnemonics.awk.

NR == FNR {
    at = sprintf("/*%04x*/", (NR - 1) * 16)
    bytes[at] = $1
    decoded[at] = $2 " " $3 " " $4 " " $5 " " $6
    next
}

$1 in decoded {
    name = mnemonic()
    if (name ~ /^ATOMS\.\?/) next # An operation that does not exist.
    if (!(name in wanted)) wanted[name] = operation_of(name) " " unrecorded_of(name) " " order_of(name)
    if (decoded[$1] != wanted[name]) print bytes[$1], name, "is", decoded[$1], "not", wanted[name]
    named++
}

END { if (named < 1000) print "nvdisasm named only", named + 0, "instructions" }
