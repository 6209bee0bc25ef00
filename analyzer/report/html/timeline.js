// What the two threads of a race did, side by side, with time running down.

/**
 * @param {TimelineEvent} event
 * @param {?string} usualFile
 */
function makeTimelineEvent([side, kind, what, pooledPlace], usualFile) {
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
    const events = pooled(timeline).map(pooled);
    if (!events.length) return null;
    const [first, second] = sides.map((side) => pooled(side.place)[1]);
    const usualFile = first === second ? first : null;
    const headings = sides.map((side, index) =>
        make("th", { scope: "col" }, makeSideBadge(sides, index), ` ${actorOf(side)}`),
    );
    const table = make(
        "table",
        {},
        make("thead", {}, make("tr", {}, ...headings)),
        make("tbody", {}, ...events.map((event) => makeTimelineEvent(event, usualFile))),
    );
    return makeSection("Timeline", "timeline", table);
}
