# Prints one line for each site and each kernel, from the output of `racetape dump` or of
# `nvdisasm -c -gi`. Both must print the same.

function field(name) {
    match($0, " " name "=(\"[^\"]*\"|[^ ]*)")
    value = substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2)
    gsub(/"/, "", value)
    return value
}

function hides(bit) {
    if (int(unrecorded[kernel] / bit) % 2 == 0) unrecorded[kernel] += bit
}

/^frame / {
    id = field("id")
    offset[id] = field("offset")
    chain[id] = " " field("line") chain[field("caller")]
}
/^site / {
    frame = field("frame")
    pending[count++] = offset[frame] " " field("operation") " " field("space") " " field("scope") \
        " " int(field("flags") / 8) * 8 "" chain[frame]
}
/^kernel / {
    for (i = 0; i < count; i++) print field("name"), pending[i]
    count = 0
    print field("name"), "hides", field("unrecorded")
}

/^\.text\./ { kernel = substr($1, 7, length($1) - 7); unrecorded[kernel] = 0 }
/\/\/## File/ {
    match($0, /line [0-9]+/)
    lines = (in_lines ? lines : "") " " substr($0, RSTART + 5, RLENGTH - 5)
    in_lines = 1
}
/^ +\/\*[0-9a-f]+\*\/ / {
    in_lines = 0
    at = substr($1, 3, length($1) - 4)
    sub(/^0+/, "", at)
    name = $2 ~ /^@/ ? $3 : $2
    sub(/;/, "", name)
    operation = space = scope = flags = 0
    if (name ~ /^LD(G|S|SM)?(\.|$)/) operation = 1
    if (name ~ /^ST(G|S|SM)?(\.|$)/) operation = 2
    if (name ~ /^(ATOM[GS]?|REDG?)(\.|$)/) operation = name ~ /\.CAS/ ? 4 : 3
    if (operation) space = name ~ /^(LD|ST|ATOM)S/ ? 1 : name ~ /^(LDG|STG|ATOMG|RED)/ ? 2 : 3
    if (name ~ /^ATOMS|STRONG\.(SM|CTA)/) scope = 1
    if (name ~ /STRONG\.GPU/) scope = 3
    if (name ~ /STRONG\.SYS/) scope = 4
    if (name ~ /^BAR\./) operation = 5
    if (name ~ /^CALL\.ABS/) operation = 6
    if (name ~ /^(NOP|WARPSYNC)/) operation = 7
    if (name ~ /^LDGSTS/) { operation = 8; space = 3 }
    if (name ~ /\.EXCH/) flags += 8
    if (name ~ /^LDGSTS.*ZFILL/) flags += 16
    if (name ~ /^(LD|ST)SM/) flags += 32
    if (operation == 3 && (name ~ /^RED/ || $0 ~ /ATOM[^ ]* (P., )?RZ,/)) flags += 64
    if (operation) print kernel, "0x" (at == "" ? 0 : at), operation, space, scope, flags lines
    if (name ~ /^MEMBAR/) hides(1)
    if (name ~ /^BAR\.ARV/) hides(2)
    if (name ~ /^(SYNCS|ARRIVES)/) hides(4)
    if (name ~ /^(UCGABAR|STAS|REDAS)/) hides(8)
    if (name ~ /^(UBLK(CP|RED)|UTMA(LDG|STG|REDG))/) hides(64)
    if (name ~ /^[HIBQ]GMMA/) hides(128)
    if (name ~ /^(TEX|TLD|TXD|SULD|SUST)/) hides(256)
}

END { for (kernel in unrecorded) printf "%s hides 0x%x\n", kernel, unrecorded[kernel] }
