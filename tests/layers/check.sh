#!/bin/bash
# check.sh [TREE]: holds the product's folders in a tree without build products to
# tests/layers/order.txt, which has the rules. It prints each violation, and fails if there is one.
set -euo pipefail
cd "${1:-$(dirname "$0")/../..}"

mapfile -t roots < <(sed -E '/^(#|$)/d; s,/.*,,' tests/layers/order.txt | sort -u)
find "${roots[@]}" -type f ! -name '.*' | sort | awk -v most_files=40 '
    function complain(text) { print text; status = 1 }
    function folder_of(path) { sub("/[^/]*$", "", path); return path }
    function program_of(folder) { return match(folder, "^(recorder|analyzer)") ? substr(folder, 1, RLENGTH) : "" }

    function check_include(place, folder, header,    target) {
        target = folder_of(header ~ "^racetape/" ? "include/" header : header)
        if (!(target in rank))
            complain(place ": " header " is in no folder of order.txt")
        else if (program_of(folder) && program_of(target) && program_of(folder) != program_of(target))
            complain(place ": the " program_of(folder) " includes " header " of the " program_of(target))
        else if (rank[target] > rank[folder])
            complain(place ": " folder " includes " header " of a higher layer")
    }

    # A name without a slash is generated, or lies beside the file. <...> is ours if its root is.
    function check_file(file, folder,    number, line, parts, root) {
        for (number = 1; (getline line <file) > 0; number++) {
            if (line !~ /^ *# *include *["<][^">]*\//)
                continue
            split(line, parts, /["<>]/)
            root = substr(parts[2], 1, index(parts[2], "/") - 1)
            if (line ~ /include *"/ || root == "racetape" || root in is_root)
                check_include(file ":" number, folder, parts[2])
        }
        close(file)
    }

    FILENAME != "-" {
        if ($0 !~ /^(#|$)/) {
            rank[$1] = FNR
            sub("/.*", "")
            is_root[$0]
        }
        next
    }
    {
        folder = folder_of($0)
        files[folder]++
    }
    /\.(c|h|cu|cuh)$/ {
        if (folder in rank)
            check_file($0, folder)
        else
            complain($0 ": " folder " is not in order.txt")
    }
    END {
        for (folder in rank)
            if (!(folder in files))
                complain("order.txt: there is no folder " folder)
        for (folder in files)
            if (files[folder] > most_files)
                complain(folder ": " files[folder] " files are more than " most_files)
        exit status
    }
' tests/layers/order.txt -
