# Prints one line for each site and each kernel, from the output of `racetape dump` or of
# `nvdisasm -c -gi`. Both must print the same. Needs fields.awk and mnemonics.awk.

function hides(bit) {
    if (bit && int(unrecorded[kernel] / bit) % 2 == 0) unrecorded[kernel] += bit
}

/^frame / {
    id = field("id")
    offset[id] = field("offset")
    chain[id] = " " field("line") chain[field("caller")]
}
/^site / {
    frame = field("frame")
    # annotations.sh and facts.sh test these.
    is_inferred = (field("space") == 1 && field("operation") + 0 <= 2) || field("operation") == 9
    if (field("operation") == 11) next
    pending[count++] = offset[frame] " " field("operation") " " field("space") " " \
        (is_inferred ? 0 : field("scope")) " " int(field("flags") % 1024 / 8) * 8 + \
        int(field("flags") / 16384) % 2 * 16384 "" chain[frame]
}
/^kernel / {
    for (i = 0; i < count; i++) print field("name"), pending[i]
    count = 0
    print field("name"), "hides", field("unrecorded")
}

/^\.text\./ { kernel = substr($1, 7, length($1) - 7); unrecorded[kernel] = 0; nops = "" }
/\/\/## File/ {
    match($0, /line [0-9]+/)
    lines = (in_lines ? lines : "") " " substr($0, RSTART + 5, RLENGTH - 5)
    in_lines = 1
}
/^ +\/\*[0-9a-f]+\*\/ / {
    in_lines = 0
    at = substr($1, 3, length($1) - 4)
    sub(/^0+/, "", at)
    name = mnemonic()
    operation = operation_of(name)
    space = scope = flags = 0
    if (operation <= 4) space = name ~ /^(LD|ST|ATOM)S/ ? 1 : name ~ /^(LDG|STG|ATOMG|RED)/ ? 2 : 3
    if (operation == 8 || name ~ /^UBLK/) space = 3
    if (is(name, "STAS|REDAS|[HIBQ]GMMA")) space = 1
    if (name ~ /^UBLKRED/) scope = 3
    if (name ~ /^(STAS|REDAS|UBLK(CP|RED)\.S)/) flags += 128
    if (is(name, "[HIBQ]GMMA")) flags += 32 + 256
    if (name ~ /^(ATOMS|REDAS)|STRONG\.(SM|CTA)/) scope = 1
    if (name ~ /STRONG\.GPU/) scope = 3
    if (name ~ /STRONG\.SYS/) scope = 4
    if (name ~ /^ATOM.*\.EXCH/) flags += 8
    if (name ~ /^LDG.*\.CONSTANT/) flags += 16384
    if (is(name, "UTMA(LDG|STG|REDG)")) {
        operation = 8
        space = 3
        scope = name ~ /RED/ ? 3 : 0
    }
    if (name ~ /^LDGSTS.*ZFILL/) flags += 16
    if (name ~ /^(LD|ST)SM/) flags += 32
    if (operation == 3 && (name ~ /^(UBLK)?RED/ || $0 ~ /ATOM[^ ]* (P., )?RZ,/)) flags += 64
    site = kernel " 0x" (at == "" ? 0 : at) " " operation " " space " " scope " " flags lines "\n"
    # A NOP that only NOPs follow is padding.
    if (name == "NOP") {
        nops = nops site
    } else {
        printf "%s%s", nops, operation ? site : ""
        nops = ""
    }
    hides(is(name, "[HIBQ]GMMA") ? 128 : unrecorded_of(name)) # Their descriptors are parameters.
}

END { for (kernel in unrecorded) printf "%s hides 0x%x\n", kernel, unrecorded[kernel] }
