# Reads a field of the current line of `racetape dump`.

function field(name) {
    match($0, " " name "=(\"[^\"]*\"|[^ ]*)")
    value = substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2)
    gsub(/"/, "", value)
    return value
}
