// What data.sql writes into the page. racetape-db(5) describes the values.

/**
 * @template T
 * @typedef {number & {holds?: T}} Pooled A line of the pool.
 */

/**
 * @typedef {[name: ?string, file: ?string, line: ?number, offset: ?number, source: ?string]} Place
 * @typedef {[shortened: string, full: string]} KernelName
 * @typedef {[place: Pooled<Place>, caller: ?number, isSystem: number, module: ?string]} Frame
 * @typedef {[side: ?number, kind: string, what: string, place: ?Pooled<Place>]} TimelineEvent
 * @typedef {[start: number, bytes: number]} ByteRange
 */

/**
 * @typedef {object} Launch
 * @property {number} id
 * @property {Pooled<KernelName>} kernel
 * @property {?number} stack
 * @property {number[]} grid
 * @property {number[]} block
 */

/**
 * @typedef {object} Side
 * @property {string} role
 * @property {Pooled<Place>} place
 * @property {?string} block
 * @property {?string} thread
 * @property {?number} stack
 * @property {?string} work
 * @property {?number} stream
 * @property {?Pooled<Launch>} launch
 */

/**
 * @typedef {object} Details Of a hazard's first witness.
 * @property {Side[]} sides
 * @property {?string} between
 * @property {string[]} alsoBetween
 * @property {?string} cause
 * @property {?string} values
 * @property {?string} call
 * @property {?string} address
 * @property {?number} offset
 * @property {?number} size
 * @property {?number} allocationStack
 * @property {?Pooled<{why: string, fix: string, outcome: string, trial: string}>} explanation
 * @property {Pooled<Pooled<TimelineEvent>[]>} timeline
 * @property {Pooled<ByteRange[]>} conflicts They count from the address.
 */

/**
 * @typedef {object} Hazard
 * @property {number} id
 * @property {string} fingerprint
 * @property {string} class
 * @property {string} title
 * @property {string} severity
 * @property {number} occurrences
 * @property {?Pooled<KernelName>} kernel
 * @property {(?Pooled<Place>)[]} places
 * @property {?string} variable
 * @property {?number} timeShare
 * @property {?string} library
 * @property {?string} caller
 * @property {number} isInternal
 * @property {?string} known
 * @property {number} leader The hazard of the same cause under which it is shown, or itself.
 * @property {?string} suppressed
 * @property {?string} change
 * @property {Pooled<Details>} details
 */

/**
 * @typedef {{place: Pooled<Place>, threads: number, blocks: number, block: string}} Wait
 * @typedef {{launch: number, kernel: Pooled<KernelName>, cause: string, waits: Wait[]}} Stall
 * @typedef {{kernel: Pooled<KernelName>, launches: number}} KernelLaunches
 */

/**
 * @typedef {object} Run
 * @property {string} command
 * @property {?string} failure
 * @property {?string} ending
 * @property {number} isCutShort
 * @property {number} kernels
 * @property {number} launches
 * @property {number} leftOutLaunches
 * @property {?string} selection
 * @property {number} stoppedAtLimit
 * @property {number} sharesMemory
 * @property {number} repeats
 * @property {number} fixed
 * @property {number} notCovered
 * @property {string[]} problems
 * @property {(KernelLaunches & {recorded: number, inPart: number, reasons: ?string})[]} coverage
 * @property {(KernelLaunches & {reason: string, wholly: number, isAccepted: number})[]} unchecked
 * @property {Stall[]} stalls
 * @property {Pooled<Record<number, Frame>>} frames
 * @property {[file: string, lines: Pooled<Record<number, string>>][]} excerpts
 * @property {Hazard[]} hazards
 */

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Run} */
const run = JSON.parse(byId("report").textContent ?? "");
const poolLines = (byId("pool").textContent ?? "").split("\n");
const parsedLines = new Array(poolLines.length);

/**
 * @template T
 * @param {Pooled<T>} line
 * @returns {T}
 */
function pooled(line) {
    return (parsedLines[line] ??= JSON.parse(poolLines[line]));
}
