// The verdict at the top of the page, and at its end what the verdict does not cover.

/** Why a hazard may be missing. */
function gaps() {
    const open = run.unchecked.filter(({ isAccepted }) => !isAccepted);
    const unchecked = new Set(open.map(({ kernel }) => kernel)).size;
    const inPart = run.coverage.reduce((sum, kernel) => sum + kernel.inPart, 0);
    return [
        run.problems.length && "the trace is not whole",
        run.isCutShort && `the program ${run.failure}`,
        !run.launches && "no kernel was recorded",
        unchecked && `${counted(unchecked, "kernel")} unchecked, wholly or in part`,
        run.leftOutLaunches && `${counted(run.leftOutLaunches, "launch")} left out`,
        inPart && `${counted(inPart, "launch")} recorded in part`,
        run.stoppedAtLimit && "recording stopped at the size limit",
        run.sharesMemory && "races with another process or GPU are not checked",
        run.stalls.length && `${counted(run.stalls.length, "launch")} had not ended`,
    ].filter(Boolean);
}

function verdict() {
    const unsuppressed = run.hazards.filter((hazard) => hazard.suppressed === null);
    const own = unsuppressed.filter((one) => !one.isInternal || one.severity === "info");
    const causes = own.filter((one) => one.leader === one.id);
    const internal = unsuppressed.length - own.length;
    const counts = SEVERITIES.flatMap((severity) => {
        const count = causes.filter((hazard) => hazard.severity === severity).length;
        return count ? [counted(count, severity)] : [];
    });
    const fresh = unsuppressed.filter((hazard) => hazard.change === "new").length;
    const suppressed = run.hazards.length - unsuppressed.length;
    return [
        counts.join(", ") || (gaps().length ? "No hazards in what was checked" : "No hazards"),
        internal && `${digits(internal)} inside libraries`,
        unsuppressed.some((hazard) => hazard.change) && `${digits(fresh)} new`,
        run.fixed && `${digits(run.fixed)} fixed`,
        run.notCovered && `${digits(run.notCovered)} not covered`,
        suppressed && `${digits(suppressed)} suppressed`,
    ]
        .filter(Boolean)
        .join("; ");
}

function drawSummary() {
    document.title = visible(`${verdict()}: ${run.command}`);
    byId("summary").append(
        make("h1", {}, verdict()),
        make(
            "p",
            {},
            `in ${counted(run.launches, "launch")} of ${counted(run.kernels, "kernel")} of `,
            make("code", { class: "command" }, run.command),
            run.ending && `, which ${run.ending}`,
        ),
    );
    const link = make("a", { href: "#coverage" }, "Hazards may be missing");
    if (gaps().length)
        byId("summary").append(make("p", { class: "notice" }, link, `: ${gaps().join("; ")}.`));
}

/**
 * @param {string[]} headings
 * @param {Content[][]} rows
 */
function makeTable(headings, rows) {
    const table = make(
        "table",
        {},
        make("tr", {}, ...headings.map((text) => make("th", {}, text))),
    );
    for (const row of rows)
        table.append(make("tr", {}, ...row.map((cell) => make("td", {}, cell))));
    return table;
}

function makeProblems() {
    const items = run.problems.map((problem) => make("li", {}, problem));
    return makeSection("The trace is not whole", "problems", make("ul", {}, ...items));
}

function makeUnchecked() {
    const rows = run.unchecked.map(({ kernel, launches, wholly, reason }) => [
        makeKernelName(kernel),
        digits(launches),
        `${wholly ? "not checked" : "checked in part"}: ${reason}`,
    ]);
    return makeSection(
        "Unchecked kernels",
        "unchecked",
        makeTable(["Kernel", "Launches", "Why"], rows),
    );
}

/** @param {Wait} wait */
function makeWait({ place, threads, blocks, block }) {
    const source = pooled(place)[4];
    const owners = blocks > 1 ? `${counted(blocks, "block")}, such as ${block},` : `block ${block}`;
    return make(
        "div",
        {},
        `${counted(threads, "thread")} of ${owners} at `,
        makePlace(pooled(place)),
        " ",
        source && make("code", {}, source),
    );
}

function makeStalls() {
    const rows = run.stalls.map(({ kernel, launch, cause, waits }) => [
        makeKernelName(kernel),
        String(launch),
        cause,
        make("div", {}, ...waits.map(makeWait)),
    ]);
    const table = makeTable(["Kernel", "Launch", "Stopped by", "Waiting"], rows);
    return makeSection("Launches that had not ended", "stalls", table);
}

/** Those that were thinned out come first. */
function makeKernels() {
    const rows = [...run.coverage]
        .sort((a, b) => Number(!a.reasons) - Number(!b.reasons))
        .map(({ kernel, launches, recorded, inPart, reasons }) => [
            makeKernelName(kernel),
            `${digits(recorded)} of ${digits(launches)}${inPart ? ` (${digits(inPart)} in part)` : ""}`,
            reasons,
        ]);
    return make(
        "details",
        rows.length <= PAGE_ROWS ? { class: "kernels", open: "" } : { class: "kernels" },
        make("summary", {}, "By kernel"),
        makeTable(["Kernel", "Launches recorded", "Limited by"], rows),
    );
}

function drawCoverage() {
    const launches = counted(run.launches + run.leftOutLaunches, "launch");
    const kernels = counted(run.coverage.length, "kernel");
    byId("coverage").append(
        make(
            "div",
            {},
            make(
                "p",
                {},
                `${digits(run.launches)} of ${launches} and ${digits(run.kernels)} of ${kernels} recorded`,
                run.selection && ", with ",
                run.selection && make("code", {}, run.selection),
                run.stoppedAtLimit ? ". Launches after the size limit are not counted." : ".",
                run.repeats > 0 &&
                    ` ${digits(run.repeats)} of them as repeats, which have the accesses of an earlier launch.`,
                run.sharesMemory > 0 &&
                    " Memory is shared with another process or GPU, and races with that are not checked.",
            ),
            run.problems.length > 0 && makeProblems(),
            run.unchecked.length > 0 && makeUnchecked(),
            run.stalls.length > 0 && makeStalls(),
            run.coverage.length > 0 && makeKernels(),
        ),
    );
}
