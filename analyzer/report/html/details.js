// All that is known of one hazard.

/** @typedef {[label: Content, ...contents: Content[]] | null} Fact */

/** @param {Frame} frame */
function frameText([pooledPlace, , , module]) {
    const place = pooled(pooledPlace);
    const [name, file] = place;
    if (file) return `${name ?? "?"} at ${placeText(place)}`;
    return placeText(place) + (module && module !== name ? ` in ${module}` : "");
}

/**
 * Leaves out system frames, and the first `skipped` others.
 * @param {string} label
 * @param {?number} innermost
 * @returns {Fact}
 */
function stackFact(label, innermost, skipped = 0) {
    const frames = pooled(run.frames);
    const lines = [];
    for (let id = innermost; id && frames[id];) {
        const [, caller, isSystem] = frames[id];
        if (!isSystem) lines.push(make("div", { class: "frame" }, frameText(frames[id])));
        id = caller && caller < id ? caller : null;
    }
    const [first, ...callers] = lines.slice(skipped);
    if (!first) return null;
    const summary = make("summary", {}, counted(callers.length, "caller"));
    return [label, first, callers.length > 0 && make("details", {}, summary, ...callers)];
}

/**
 * @param {?Pooled<Launch>} launch
 * @returns {Fact[]}
 */
function launchFacts(launch) {
    if (!launch) return [];
    const { id, kernel, grid, block, stack } = pooled(launch);
    const [shortened, full] = pooled(kernel);
    return [
        [
            "kernel",
            makeKernelName(kernel),
            `, launch ${id}, grid (${grid}), block (${block})`,
            shortened !== full &&
                make("details", {}, make("summary", {}, "full name"), make("code", {}, full)),
        ],
        stackFact("launched", stack),
    ];
}

/**
 * @param {Details} details
 * @returns {Fact[]}
 */
function sideFacts({ sides }) {
    const shareLaunch = sides.every((side) => side.launch === sides[0].launch);
    const facts = sides.flatMap((side, index) => [
        /** @type {Fact} */ ([
            makeSideBadge(sides, index),
            makePlace(pooled(side.place)),
            ` by ${actorOf(side)}`,
        ]),
        stackFact("via", side.stack, 1),
        ...(shareLaunch ? [] : launchFacts(side.launch)),
    ]);
    return shareLaunch ? [...facts, ...launchFacts(sides[0].launch)] : facts;
}

/**
 * @param {string} label
 * @param {?string} text
 * @returns {Fact}
 */
function textFact(label, text) {
    return text ? [label, text] : null;
}

/** @param {Hazard} hazard */
function makeEffect(hazard) {
    const link = make("a", { href: `#${hazard.fingerprint}` }, `#${hazard.id}`);
    const places = placesOf(hazard).map(shortPlaceText).join(" and ");
    return make("div", {}, link, ` ${hazard.title} at ${places}`);
}

/**
 * @param {Hazard} hazard
 * @param {Details} details
 */
function makeFacts(hazard, details) {
    const { library, caller, timeShare, fingerprint } = hazard;
    const effects = effectsOf.get(hazard.id) ?? [];
    const also = details.alsoBetween.length
        ? `, and also ${details.alsoBetween.join(" and ")}`
        : "";
    /** @type {Fact[]} */
    const facts = [
        textFact("suppressed", hazard.suppressed),
        textFact("library", library && library + (caller ? `, called at ${caller}` : "")),
        textFact("known", hazard.known && `see "${hazard.known}" in racetape-libraries(7)`),
        textFact("call", details.call),
        ...sideFacts(details),
        textFact("between", details.between && details.between + also),
        textFact("cause", details.cause),
        textFact("values", details.values),
        stackFact("allocated", details.allocationStack),
        effects.length ? ["same cause", ...effects.map(makeEffect)] : null,
        textFact("seen", counted(hazard.occurrences, "time")),
        textFact(
            "profile",
            timeShare === null ? null : `${(100 * timeShare).toFixed(1)}% of the kernel time`,
        ),
        ["fingerprint", make("a", { href: `#${fingerprint}` }, make("code", {}, fingerprint))],
    ];
    const terms = facts.flatMap((fact) =>
        fact ? [make("dt", {}, fact[0]), make("dd", {}, ...fact.slice(1))] : [],
    );
    return makeSection("Witness", "facts", make("dl", {}, ...terms));
}

/** @param {Details} details */
function makeExplanation({ explanation }) {
    if (!explanation) return null;
    const { why, fix, outcome, trial } = pooled(explanation);
    return make(
        "section",
        { class: "explanation" },
        make("p", { class: "why" }, why),
        make("p", { class: "fix" }, make("strong", {}, "Fix: "), fix),
        make("p", { class: `trial ${outcome}` }, trial),
    );
}

/** @param {Hazard} hazard */
function makeDetails(hazard) {
    const details = pooled(hazard.details);
    return make(
        "article",
        { "aria-label": `Hazard ${hazard.id}` },
        makeExplanation(details),
        make("div", {}, makeSource(details), makeFacts(hazard, details)),
        make("div", {}, makeTimeline(details), makeAddresses(hazard, details)),
    );
}
