# shellcheck shell=bash
# expect_marks DATABASE: of stores.cu with its values compared. Each marked line has its verdict.
expect_marks() {
    local source=${tests:?}/probes/stores.cu
    same "the lines with the same values in $1" \
        "$(ask "$1" "SELECT DISTINCT line1 FROM hazards WHERE kind = 'WAW' AND severity = 'info' AND id IN (
                     SELECT hazard FROM witnesses WHERE same_values) ORDER BY 1" | xargs)" \
        "$(grep -n '; *// SAME' "$source" | cut -d: -f1 | xargs)"
    same "the lines with other values in $1" \
        "$(ask "$1" "SELECT DISTINCT line1 FROM hazards WHERE severity != 'info' AND id IN (
                     SELECT hazard FROM witnesses WHERE value1 != value2) ORDER BY 1" | xargs)" \
        "$(grep -n '; *// DIFFERS' "$source" | cut -d: -f1 | xargs)"
}
