// Joins the list to the filters, the keyboard and the address bar.

const MAX_HAZARDS_TO_OPEN_FIRST = 3;

const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const list = new HazardList();

function applyFilters() {
    const words = /** @type {string[]} */ (filters.words.value.toLowerCase().split(/\s+/));
    const [severity, className] = [filters.severity.value, filters.class.value];
    const onlyNew = filters.fresh.checked;
    list.filter(
        (hazard) =>
            (!severity || hazard.severity === severity) &&
            (!className || hazard.class === className) &&
            (!onlyNew || hazard.change === "new") &&
            words.every((word) => !word || searchTextOf(hazard).includes(word)),
    );
}

/** The address names a hazard by its fingerprint or by its number. */
function followLink() {
    const name = location.hash.slice(1).toLowerCase();
    const hazard =
        run.hazards.find(({ fingerprint }) => fingerprint === name) ??
        run.hazards.find(({ id }) => String(id) === name);
    const isMissing = !hazard && name !== "" && !document.getElementById(name);
    byId("missing").hidden = !isMissing;
    if (isMissing) byId("missing").scrollIntoView({ block: "center" });
    if (!hazard) return;
    if (!list.isWanted(hazard)) {
        filters.reset();
        applyFilters();
    }
    list.open(hazard);
    list.rowOf(hazard)?.querySelector("a")?.focus();
    list.rowOf(hazard)?.scrollIntoView();
}

/**
 * The row stays where it is on the screen, though one above it may close.
 * @param {Element} row
 */
function toggle(row) {
    const hazard = run.hazards.find(({ id }) => row.id === `hazard-${id}`);
    const top = row.getBoundingClientRect().top;
    list.open(hazard === list.opened ? undefined : hazard);
    scrollBy(0, row.getBoundingClientRect().top - top);
    row.querySelector("a")?.focus();
    history.replaceState(null, "", `#${list.opened?.fingerprint ?? ""}`);
}

/** @param {MouseEvent} event */
function onClick(event) {
    const target = /** @type {Element} */ (event.target);
    const row = target.closest(".hazard");
    const isSelecting = !target.closest("a") && !getSelection()?.isCollapsed;
    if (!row || isSelecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    toggle(row);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const links = [...document.querySelectorAll("details[open] .hazard a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const openRow = list.rowOf(list.opened);
    if (event.ctrlKey || event.metaKey) return;
    if (step && (links.includes(target) || target === filters.words))
        /** @type {HTMLElement} */ (links[links.indexOf(target) + step] ?? target).focus();
    else if (target === filters.words) return;
    else if (event.key === "/") filters.words.focus();
    else if (event.key === "Escape" && openRow) toggle(openRow);
    else return;
    event.preventDefault();
}

drawSummary();
drawCoverage();
filters.hidden = !run.hazards.length;
filters.fresh.parentElement.hidden = !run.hazards.some((hazard) => hazard.change);
filters.oninput = applyFilters;
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("click", onClick);
addEventListener("keydown", onKey);
addEventListener("hashchange", followLink);

const ownHazards = list.hazards.filter((one) => groupOf(one) === "own" && one.leader === one.id);
if (location.hash) followLink();
else if (ownHazards.length <= MAX_HAZARDS_TO_OPEN_FIRST) list.open(ownHazards[0]);
