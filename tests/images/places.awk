# Given the same PTX file twice, prints each instruction that touches shared or global memory or
# orders threads, with its source line and those of the calls around it.
FNR == NR {
    if ($1 == ".file")
        files[$2] = $3
    if ($1 ~ /^\$L__info_string/)
        label = substr($1, 1, length($1) - 1)
    if ($1 == ".section")
        label = ""
    if ($1 == ".b8")
        names[label] = names[label] "," $2
    next
}

$1 == ".loc" {
    gsub(",", "")
    place = files[$2] ":" $3
    if (NF > 4)
        place = place " in " names[$6] " at " places[$8, $9, $10]
    places[$2, $3, $4] = place
}

{ operation = $1 ~ /^@/ ? $2 : $1 }

operation ~ /^(ld|st|atom|red|bar|barrier|mbarrier|membar|fence|cp|ldmatrix|stmatrix)\./ &&
operation !~ /\.(param|local|const)/ {
    $1 = $1
    print $0 "\t" place
}
