// One hazard for each cause, in groups. Only the first rows of a group are in the page, and the open one.

const PAGE_ROWS = 100;
const SEVERITIES = ["error", "warning", "info"];

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} heading
 * @property {(hazard: Hazard) => string | number} key
 * @property {(hazard: Hazard) => Content[]} [cell] If it is not the key.
 * @property {boolean} [startsDescending]
 */

/** @param {Hazard} hazard */
function placesOf(hazard) {
    return [...new Set(hazard.places)].flatMap((place) => (place ? [pooled(place)] : []));
}

/** @type {Map<number, Hazard[]>} The other hazards of each leader. */
const effectsOf = new Map(run.hazards.map(({ id }) => [id, []]));
for (const hazard of run.hazards)
    if (hazard.leader !== hazard.id) effectsOf.get(hazard.leader)?.push(hazard);

/** @param {Hazard} hazard */
function makeEffectCount({ id }) {
    const count = effectsOf.get(id)?.length;
    return count ? make("small", {}, `and ${digits(count)} more with the same cause`) : null;
}

/** @type {Column[]} */
const COLUMNS = [
    { name: "id", heading: "#", key: (hazard) => hazard.id },
    {
        name: "severity",
        heading: "Severity",
        key: (hazard) => SEVERITIES.indexOf(hazard.severity),
        cell: ({ severity }) => [make("span", { class: `badge ${severity}` }, severity)],
    },
    {
        name: "title",
        heading: "Hazard",
        key: (hazard) => hazard.title,
        cell: (hazard) => [
            make("a", { href: `#${hazard.fingerprint}`, "aria-expanded": "false" }, hazard.title),
            hazard.change === "new" && make("span", { class: "badge new" }, "new"),
            make("small", {}, hazard.suppressed ?? hazard.library),
            makeEffectCount(hazard),
        ],
    },
    {
        name: "where",
        heading: "Where",
        key: (hazard) => placesOf(hazard).map(shortPlaceText).join(" "),
        cell: (hazard) => placesOf(hazard).map((place) => makePlace(place)),
    },
    {
        name: "kernel",
        heading: "Kernel",
        key: ({ kernel }) => (kernel ? pooled(kernel)[0] : ""),
        cell: ({ kernel }) => [kernel ? makeKernelName(kernel) : null],
    },
    { name: "variable", heading: "Variable", key: (hazard) => hazard.variable ?? "" },
    { name: "seen", heading: "Seen", key: (hazard) => hazard.occurrences, startsDescending: true },
];

/** @param {Hazard} hazard */
function groupOf(hazard) {
    return hazard.suppressed !== null ? "suppressed" : hazard.isInternal ? "libraries" : "own";
}

/** @type {Map<Hazard, string>} */
const searchTexts = new Map();

/** @param {Hazard} hazard */
function searchTextOf(hazard) {
    if (!searchTexts.has(hazard)) {
        const { kernel, fingerprint, severity, variable, library, caller, suppressed } = hazard;
        const places = placesOf(hazard).flatMap((place) => [placeText(place), place[0], place[4]]);
        const words = [hazard.title, fingerprint, severity, variable, library, caller, suppressed];
        const text = [...words, ...places, ...(kernel ? pooled(kernel) : [])].join(" ");
        searchTexts.set(hazard, text.toLowerCase());
    }
    return searchTexts.get(hazard) ?? "";
}

/** @param {Hazard} hazard */
function makeRow(hazard) {
    const cells = COLUMNS.map(({ name, key, cell }) =>
        make("td", { class: name }, ...(cell ? cell(hazard) : [String(key(hazard))])),
    );
    return make("tr", { class: "hazard", id: `hazard-${hazard.id}` }, ...cells);
}

class HazardList {
    /** In the order shown. At first that is the database's, with the new ones in front. */
    hazards = [...run.hazards].sort(
        (a, b) => Number(b.change === "new") - Number(a.change === "new") || a.id - b.id,
    );
    /** @type {(hazard: Hazard) => boolean} */
    isWanted = () => true;
    /** @type {?Column} */
    sortedBy = null;
    isDescending = false;
    /** @type {Hazard | undefined} */
    opened;

    groups = ["own", "libraries", "suppressed"].map((name) => ({
        name,
        element: /** @type {HTMLDetailsElement} */ (byId(name)),
        total: this.hazards.filter((one) => groupOf(one) === name && one.leader === one.id).length,
        limit: PAGE_ROWS,
        heading: make("tr", {}, ...COLUMNS.map((column) => this.makeHeading(column))),
        body: make("tbody", {}),
        count: make("span", { class: "count", role: "status" }),
        more: make("button", { class: "more" }),
    }));

    constructor() {
        for (const group of this.groups) {
            const { element, heading, body, more } = group;
            element.hidden = !group.total;
            element.open = group === this.groups.find(({ total }) => total);
            element.querySelector("summary")?.append(group.count);
            element.append(
                make("table", { class: "list" }, make("thead", {}, heading), body),
                more,
            );
            more.onclick = () => {
                const shown = group.limit;
                group.limit *= 2;
                this.draw();
                body.querySelectorAll(".hazard")[shown]?.querySelector("a")?.focus();
            };
        }
        this.draw();
    }

    /** @param {Column} column */
    makeHeading(column) {
        const button = make("button", {}, column.heading);
        button.onclick = () => this.sort(column);
        return make("th", { class: column.name, scope: "col" }, button);
    }

    /** @param {Column} column */
    sort(column) {
        this.isDescending =
            column === this.sortedBy ? !this.isDescending : !!column.startsDescending;
        this.sortedBy = column;
        const { compare } = new Intl.Collator("en", { numeric: true });
        const sign = this.isDescending ? -1 : 1;
        this.hazards = this.hazards
            .map((hazard) => ({ hazard, key: String(column.key(hazard)) }))
            .sort((a, b) => sign * compare(a.key, b.key) || a.hazard.id - b.hazard.id)
            .map(({ hazard }) => hazard);
        const order = this.isDescending ? "descending" : "ascending";
        for (const { heading } of this.groups)
            for (const cell of heading.children)
                cell.ariaSort = cell.className === column.name ? order : null;
        this.draw();
    }

    /** @param {(hazard: Hazard) => boolean} isWanted */
    filter(isWanted) {
        this.isWanted = isWanted;
        for (const group of this.groups) group.limit = PAGE_ROWS;
        this.draw();
    }

    draw() {
        const leaders = new Set(this.hazards.filter(this.isWanted).map(({ leader }) => leader));
        const wanted = this.hazards.filter((one) => leaders.has(one.id) || one === this.opened);
        for (const { name, total, limit, body, count, more } of this.groups) {
            const members = wanted.filter((hazard) => groupOf(hazard) === name);
            const shown = members.filter((hazard, at) => at < limit || hazard === this.opened);
            body.replaceChildren(...shown.map(makeRow));
            const causes = members.filter(({ id, leader }) => id === leader).length;
            count.textContent = (causes < total ? `${digits(causes)} of ` : "") + digits(total);
            more.hidden = shown.length === members.length;
            more.textContent = `Show more of the other ${digits(members.length - shown.length)}`;
        }
        this.unfold();
    }

    /** @param {Hazard | undefined} hazard */
    rowOf(hazard) {
        return hazard ? document.getElementById(`hazard-${hazard.id}`) : null;
    }

    unfold() {
        const row = this.rowOf(this.opened);
        if (!row || !this.opened) return;
        row.querySelector("a")?.setAttribute("aria-expanded", "true");
        const cell = make("td", { colspan: COLUMNS.length }, makeDetails(this.opened));
        row.after(make("tr", { id: "details" }, cell));
    }

    /**
     * Closes the one that was open.
     * @param {Hazard | undefined} hazard
     */
    open(hazard) {
        document.getElementById("details")?.remove();
        this.rowOf(this.opened)?.querySelector("a")?.setAttribute("aria-expanded", "false");
        this.opened = hazard;
        if (!hazard) return;
        byId(groupOf(hazard)).toggleAttribute("open", true);
        if (this.rowOf(hazard)) this.unfold();
        else this.draw();
    }
}
