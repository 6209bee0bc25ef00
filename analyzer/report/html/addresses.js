// The bytes in conflict: where they lie in their variable, and their pattern in rows of memory.

const ROW_BYTES = 128; // A word for each lane of a warp, and for each bank of shared memory.

/**
 * @typedef {object} Band Rows that have the same pieces and lie at equal distances.
 * @property {number} first
 * @property {number} count
 * @property {number} step
 * @property {ByteRange[]} pieces Within a row.
 */

/**
 * A band for each row that ranges touch, and one for all that a range fills.
 * @param {ByteRange[]} ranges In order.
 */
function cutIntoRows(ranges) {
    /** @type {Band[]} */
    const bands = [];
    for (const [start, bytes] of ranges) {
        for (let at = start; at < start + bytes;) {
            const first = Math.floor(at / ROW_BYTES);
            const column = at - first * ROW_BYTES;
            const left = start + bytes - at;
            const width = Math.min(left, ROW_BYTES - column);
            const count = width === ROW_BYTES ? Math.floor(left / ROW_BYTES) : 1;
            const previous = bands.at(-1);
            if (previous?.first === first) previous.pieces.push([column, width]);
            else bands.push({ first, count, step: 1, pieces: [[column, width]] });
            at += count * width;
        }
    }
    return bands;
}

/** @param {Band[]} bands */
function joinEqualRows(bands) {
    /** @type {Band[]} */
    const joined = [];
    for (const band of bands) {
        const last = joined.at(-1);
        const step = last ? (band.first - last.first) / last.count : 0;
        const isEqual = band.count === 1 && String(last?.pieces) === String(band.pieces);
        if (last && isEqual && (last.count === 1 || step === last.step))
            Object.assign(last, { step, count: last.count + 1 });
        else joined.push(band);
    }
    return joined;
}

/**
 * @param {string} className
 * @param {ByteRange} range
 * @param {ByteRange} whole
 */
function makeSpan(className, [start, bytes], [wholeStart, wholeBytes]) {
    const span = make("span", { class: className });
    span.style.setProperty("--start", `${(100 * (start - wholeStart)) / wholeBytes}%`);
    span.style.setProperty("--width", `${(100 * bytes) / wholeBytes}%`);
    return span;
}

/**
 * Reaches beyond the variable where the ranges do.
 * @param {ByteRange[]} ranges
 * @param {number} size
 */
function makeOverview(ranges, size) {
    const start = Math.min(0, ranges[0][0]);
    const end = Math.max(size, ...ranges.map(([first, bytes]) => first + bytes));
    /** @type {ByteRange} */
    const whole = [start, end - start];
    return make(
        "div",
        { class: "overview", "aria-hidden": "true" },
        make(
            "div",
            { class: "bar" },
            makeSpan("extent", [0, size], whole),
            ...ranges.map((range) => makeSpan("contested", range, whole)),
        ),
        make("span", {}, digits(start)),
        make("span", {}, digits(end)),
    );
}

/**
 * @param {Band} band
 * @param {(offset: number) => string} nameOffset
 */
function makeBand({ first, count, step, pieces }, nameOffset) {
    const label = pieces
        .map(
            ([column, bytes]) =>
                `${counted(bytes, "byte")} at ${nameOffset(first * ROW_BYTES + column)}`,
        )
        .join(", ");
    const spans = pieces.map((piece) => makeSpan("contested", piece, [0, ROW_BYTES]));
    const stride = step > 1 ? `, every ${digits(step * ROW_BYTES)} bytes` : "";
    return make(
        "tr",
        {},
        make("th", { scope: "row" }, nameOffset(first * ROW_BYTES)),
        make("td", {}, make("div", { class: "bar", role: "img", title: label }, ...spans)),
        make("td", {}, count > 1 && `${counted(count, "row")}${stride}`),
    );
}

/**
 * @param {Hazard} hazard
 * @param {Details} details
 */
function makeAddresses({ variable }, { address, offset, size, conflicts }) {
    if (!address) return null;
    const own = offset ?? Number(BigInt(address) % BigInt(ROW_BYTES));
    /** @param {number} at */
    const nameOffset = (at) =>
        offset === null ? `0x${(BigInt(address) + BigInt(at - own)).toString(16)}` : digits(at);
    const known = pooled(conflicts);
    const ranges = (known.length ? known : [[0, 1]])
        .map(([start, bytes]) => /** @type {ByteRange} */ ([own + start, bytes]))
        .sort((a, b) => a[0] - b[0]);
    const total = ranges.reduce((sum, [, bytes]) => sum + bytes, 0);
    const isOutside = own < 0 || (size !== null && own >= size);
    const position = `byte ${digits(own)}${size ? ` of ${digits(size)}` : ""}`;
    const bands = joinEqualRows(cutIntoRows(ranges)).map((band) => makeBand(band, nameOffset));
    return makeSection(
        "Memory",
        "addresses",
        make(
            "p",
            {},
            variable && make("code", {}, variable),
            variable ? `, ${position}${isOutside ? " (outside it)" : ""}, address ` : "Address ",
            make("code", {}, address),
        ),
        size ? makeOverview(ranges, size) : null,
        make(
            "table",
            {},
            make(
                "caption",
                {},
                known.length
                    ? `${counted(total, "contested byte")} in ${counted(ranges.length, "range")}`
                    : "That byte",
                `, in rows of ${ROW_BYTES} bytes`,
            ),
            ...bands,
        ),
    );
}
