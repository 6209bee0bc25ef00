// Elements and wording. Text reaches the page only through make(), and so never as markup.

/** @typedef {Node | string | null | false} Content */

// Control characters but the tab, and those that turn the direction of writing.
const INVISIBLE = /[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @param {string} text */
function visible(text) {
    return text.replace(INVISIBLE, (character) => {
        const digits = character.charCodeAt(0).toString(16).padStart(2, "0");
        return (digits.length > 2 ? "\\u" : "\\x") + digits;
    });
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} contents
 */
function make(tag, attributes, ...contents) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes))
        element.setAttribute(name, visible(String(value)));
    for (const content of contents)
        if (content) element.append(typeof content === "string" ? visible(content) : content);
    return element;
}

/**
 * @param {string} heading
 * @param {string} className
 * @param {Content[]} contents
 */
function makeSection(heading, className, ...contents) {
    return make("section", { class: className }, make("h3", {}, heading), ...contents);
}

/** @param {number} number */
function digits(number) {
    return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} noun
 */
function counted(number, noun) {
    return `${digits(number)} ${noun}${number === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** @param {Place} place */
function placeText([name, file, line, offset]) {
    if (file) return `${file}:${line}`;
    return offset === null ? (name ?? "no source line") : `${name ?? "?"}+0x${offset.toString(16)}`;
}

/**
 * Without the file's directory.
 * @param {Place} place
 */
function shortPlaceText(place) {
    return placeText(place).slice((place[1] ?? "").lastIndexOf("/") + 1);
}

/**
 * @param {Place} place
 * @param {?string} usualFile A place in this file is shown by its line alone.
 */
function makePlace(place, usualFile = null) {
    const text = usualFile && place[1] === usualFile ? `line ${place[2]}` : shortPlaceText(place);
    return make("span", { class: "place", title: placeText(place) }, text);
}

/** @param {Pooled<KernelName>} kernel */
function makeKernelName(kernel) {
    const [shortened, full] = pooled(kernel);
    return make("code", { title: full }, shortened);
}

/**
 * @param {Side[]} sides
 * @param {number} index
 */
function makeSideBadge(sides, index) {
    const letter = sides.length > 1 ? `${"AB"[index]}: ` : "";
    return make("span", { class: `badge side${index + 1}` }, letter + sides[index].role);
}

/** @param {Side} side */
function actorOf({ thread, block, work, stream }) {
    const actor = thread ? `thread ${thread} of block ${block}` : `the ${work ?? "host"}`;
    if (stream === null) return actor;
    return `${actor} in ${stream ? `stream ${stream}` : "the default stream"}`;
}
