# Prints the source line of each global access in `racetape dump`, and where it stands to the grid's
# wait and trigger. Needs fields.awk.

function named(bit, name) {
    return int(field("flags") / bit) % 2 ? " " name : ""
}

/^frame / { line[field("id")] = field("line") }
/^site .* space=[23] / {
    place = named(1, "before-wait") named(2, "maybe-before-wait") named(4, "after-trigger") \
        named(512, "maybe-after-trigger")
    print line[field("frame")] (place ? place : " between")
}
