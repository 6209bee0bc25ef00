# Reads the output of `racetape dump` and then that of write_sites, and prints a line's number with
# each of its labels. Needs fields.awk.

function bits(value, shift, width) {
    return int(value / 2 ^ shift) % 2 ^ width
}

function label(key, text, applies) {
    if (applies && operation[key] && operation[key] <= 5) print line[key], text
}

# The scopes are unary.
function fence(key, name, possible, certain) {
    label(key, (certain == possible ? "" : "maybe-") name int(log(possible + 1) / log(2) + 0.5),
        possible)
}

/^frame / { outermost[field("id")] = field("caller") + 0 ? outermost[field("caller")] : field("line") }
/^site / {
    key = field("key")
    line[key] = outermost[field("frame")]
    operation[key] = field("operation") + 0
    label(key, "polled", bits(field("flags"), 10, 1))
    label(key, "strong", field("space") == 1 && field("scope") == 1 && operation[key] <= 2)
}
/^annotation / && $3 == "0x0" {
    label($4, "publishes", bits($5, 1, 1))
    label($4, "observes", bits($5, 2, 1))
    label($4, "acquires", bits($5, 3, 1))
    label($4, "merged", bits($5, 4, 1))
    label($4, "signals" bits($5, 16, 16), bits($5, 16, 16))
}
/^annotation / && $3 !~ /^0x[02-5]$/ && operation[$3] <= 5 {
    fence($4, "release", bits($5, 0, 4), bits($5, 15, 4))
    fence($4, "acquire", bits($5, 4, 4), bits($5, 19, 4))
}
