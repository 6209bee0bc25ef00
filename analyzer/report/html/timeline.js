// What the two threads of a race did, side by side, with time running down.

/**
 * @param {Moment} moment
 * @param {?string} usualFile
 */
function makeMoment([side, kind, what, pooledPlace], usualFile) {
    const place = pooledPlace ? pooled(pooledPlace) : null;
    const source = kind !== "sync" && place?.[4];
    const cell = make(
        "td",
        { class: `${kind} ${side ? `side${side}` : "both"}`, colspan: side ? 1 : 2 },
        make("span", { class: "what" }, kind === "conflict" ? `${what}, racing` : what),
        " ",
        place && makePlace(place, usualFile),
        source ? make("code", {}, source) : null,
    );
    return make("tr", {}, side === 2 && make("td", {}), cell, side === 1 && make("td", {}));
}

/** @param {Details} details */
function makeTimeline({ sides, timeline }) {
    const moments = pooled(timeline).map(pooled);
    if (!moments.length) return null;
    const [first, second] = sides.map((side) => pooled(side.place)[1]);
    const usualFile = first === second ? first : null;
    const headings = sides.map((side, index) =>
        make("th", { scope: "col" }, makeSideBadge(sides, index), ` ${actorOf(side)}`),
    );
    const table = make(
        "table",
        {},
        make("thead", {}, make("tr", {}, ...headings)),
        make("tbody", {}, ...moments.map((moment) => makeMoment(moment, usualFile))),
    );
    return makeSection("Timeline", "timeline", table);
}
