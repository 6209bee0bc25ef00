// The source of a hazard's sides, with their lines marked.

const CONTEXT_LINES = 4;
const MAX_LINES_BETWEEN = 20;

const excerpts = new Map(run.excerpts);

/**
 * The lines to show of one file, by their number.
 * @param {string} file
 * @param {Place[]} places
 */
function linesAround(file, places) {
    const excerpt = excerpts.get(file);
    const known = excerpt ? pooled(excerpt) : {};
    const numbers = places.map(([, , line]) => line ?? 0);
    const [lowest, highest] = [Math.min(...numbers), Math.max(...numbers)];
    const areClose = highest - lowest <= MAX_LINES_BETWEEN;
    /** @type {Map<number, ?string>} */
    const lines = new Map();
    places.forEach(([, , , , source], index) => {
        const own = numbers[index];
        // Another process may have brought another version of the file.
        if (!source || known[own]?.trim() !== source.trim()) {
            lines.set(own, source);
            return;
        }
        const last = (areClose ? highest : own) + CONTEXT_LINES;
        for (let line = own - CONTEXT_LINES; line <= last; line++)
            if (line in known && !lines.has(line)) lines.set(line, known[line]);
    });
    return lines;
}

/**
 * @param {string} file
 * @param {Side[]} sides
 */
function makeListing(file, sides) {
    const places = sides.map((side) => pooled(side.place));
    const inFile = places.filter((place) => place[1] === file);
    const lines = linesAround(file, inFile);
    const table = make("table", {});
    [...lines.keys()]
        .sort((a, b) => a - b)
        .forEach((line, position, numbers) => {
            if (position && line > numbers[position - 1] + 1)
                table.append(
                    make(
                        "tr",
                        { class: "skip" },
                        make("td", { colspan: 2 }),
                        make("td", { class: "code" }, "⋮"),
                    ),
                );
            const marks = [...sides.keys()].filter(
                (index) => places[index][1] === file && places[index][2] === line,
            );
            const source =
                lines.get(line) ?? make("i", {}, "The trace has no source for this line.");
            table.append(
                make(
                    "tr",
                    marks.length ? { class: `marked side${marks[0] + 1}` } : {},
                    make("td", { class: "marks" }, ...marks.map((at) => makeSideBadge(sides, at))),
                    make("th", { scope: "row" }, String(line)),
                    make("td", { class: "code" }, source),
                ),
            );
        });
    return make(
        "figure",
        {},
        make("figcaption", {}, file),
        make("div", { class: "listing", tabindex: 0, role: "group", "aria-label": file }, table),
    );
}

/** @param {Details} details */
function makeSource({ sides }) {
    const files = new Set(sides.flatMap((side) => pooled(side.place)[1] ?? []));
    if (!files.size) return null;
    return makeSection("Source", "source", ...[...files].map((file) => makeListing(file, sides)));
}
