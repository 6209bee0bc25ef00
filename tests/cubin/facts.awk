# Prints the labels of facts.cu, from records as `racetape dump` prints them. Needs fields.awk.

function bits(value, shift, width) {
    return int(value / 2 ^ shift) % 2 ^ width
}

function name_flags(subject, names, shift,  list, count, i) {
    count = split(names, list)
    for (i = 1; i <= count; i++)
        if (bits(field("flags"), shift + i - 1, 1)) print subject, list[i]
}

/^frame / { outermost[field("id")] = field("caller") + 0 ? outermost[field("caller")] : field("line") }
/^site / {
    at = line[field("key")] = outermost[field("frame")]
    name_flags(at, "non-coherent volatile not-volatile aligned unaligned relaxed " \
        "beside-trigger maybe-beside-trigger data tested", 14)
    if (bits(field("flags"), 24, 3)) print at, "scalar" 2 ^ (bits(field("flags"), 24, 3) - 1)
    if (field("operation") == 9) print at, "scope" field("scope")
}
/^constant_read / {
    offset = substr(field("address"), length(field("address")) - 1)
    print line[field("site") ~ /^0x/ ? field("site") : sprintf("0x%x", field("site"))], "constant+" \
        16 * (index(DIGITS, substr(offset, 1, 1)) - 1) + index(DIGITS, substr(offset, 2)) - 1 ":" \
        (field("flags") + 0 ? "any" : field("size"))
}
/^kernel / && field("flags") + 0 != 5 {
    name_flags(field("name"), "waits may-skip-wait triggers may-trigger-early triggers-early", 1)
}

BEGIN { DIGITS = "0123456789abcdef" }
