#include "analyzer/report/triage/suppressions.h"

#include "analyzer/base/text.h"
#include "support/message.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    FINGERPRINT_DIGITS = 16,
    MAX_LINE_DIGITS = 9,
};

static const char *const key_names[KEY_COUNT] = {
    "fingerprint", "kernel", "file", "line", "library", "class", "kind", "space", "gap", "reason"};

/* A key with either a value or an error. The caller frees them. */
struct key_value {
    char *key, *value, *error;
    bool is_quoted;
};

static const char *past_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static const char *before_blanks(const char *start, const char *end) {
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    return end;
}

/* A quote within it is doubled. Returns its end, or NULL if it has none. */
static const char *take_quoted(const char *start, char **value) {
    char *out = *value = not_null(calloc(strlen(start), 1));
    for (const char *at = start + 1; *at; *out++ = *at++)
        if (*at == *start && *++at != *start)
            return at;
    return NULL;
}

/* In "bug #12" there is none. */
static bool starts_comment(const char *at) {
    return *at == '#' && isblank((unsigned char)at[-1]) &&
           (!at[1] || isblank((unsigned char)at[1]));
}

/* It ends before the next key. Any other '=' may be a key that was meant to narrow the line, and
 * gives NULL. */
static const char *take_bare(const char *start, char **value) {
    const char *end = start;
    while (*end && *end != '=' && !starts_comment(end))
        end++;
    if (*end == '=') {
        end = before_blanks(start, end);
        while (end > start && isalpha((unsigned char)end[-1]))
            end--;
        if (!isblank((unsigned char)end[-1]) || !isalpha((unsigned char)*end))
            return NULL;
    }
    *value = not_null(strndup(start, (size_t)(before_blanks(start, end) - start)));
    return end;
}

/* Takes the next pair from a line like: kernel = scan<float>(int)  reason="x = 1"  # comment
 * False at the end of the line. */
static bool next_key_value(const char **rest, struct key_value *pair) {
    *pair = (struct key_value){0};
    const char *at = past_blanks(*rest);
    if (!*at || *at == '#')
        return false;
    size_t length = strcspn(at, "= \t");
    const char *sign = past_blanks(at + length);
    pair->key = not_null(strndup(at, length));
    if (*sign != '=' || !length) {
        pair->error = format_text("expected KEY=VALUE at '%.40s'", at);
        return true;
    }
    at = past_blanks(sign + 1);
    bool is_quoted = pair->is_quoted = *at == '"' || *at == '\'';
    *rest = is_quoted ? take_quoted(at, &pair->value) : take_bare(at, &pair->value);
    if (!*rest)
        pair->error =
            format_text("the value of '%s' %s", pair->key,
                        is_quoted ? "lacks its closing quote"
                                  : "has a '='; put it in quotes, or a space before a key");
    return true;
}

static bool is_line_number(const char *value) {
    return !value[strspn(value, "0123456789")] && strlen(value) <= MAX_LINE_DIGITS &&
           strtol(value, NULL, 10) > 0;
}

static bool is_like(const char *value, const char *pattern) {
    return fnmatch(pattern, value, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* What the key takes, if this is not it. */
static const char *wanted_instead(enum suppression_key key, const char *value) {
    if (key == KEY_FINGERPRINT &&
        (strlen(value) != FINGERPRINT_DIGITS || value[strspn(value, "0123456789abcdefABCDEF")]))
        return "16 hexadecimal digits";
    if (key == KEY_LINE && !is_line_number(value))
        return "a number from 1";
    if (key == KEY_CLASS && !is_like(value, "@(race|barrier|uninit|bounds|api|leak|unchecked)"))
        return "race, barrier, uninit, bounds, api, leak or unchecked";
    if (key == KEY_KIND &&
        !is_like(value, "@(RAW|WAR|WAW|divergent|mask|read|write|failed|cuda?(_)Error*)"))
        return "RAW, WAR, WAW, divergent, mask, read, write or the name of an API's error";
    if (key == KEY_SPACE && !is_like(value, "@(shared|global|none)"))
        return "shared, global or none";
    return NULL;
}

/* Whether the word starts with the key, or has its first letter and about the same others. */
static bool resembles(const char *word, size_t length, const char *key) {
    int surplus[UCHAR_MAX + 1] = {0};
    for (size_t i = 0; i < length; i++)
        surplus[tolower((unsigned char)word[i])]++;
    for (const char *at = key; *at; at++)
        surplus[(unsigned char)*at]--;
    int differences = 0;
    for (size_t i = 0; i < COUNT_OF(surplus); i++)
        differences += abs(surplus[i]);
    return strncasecmp(word, key, strlen(key)) == 0 ||
           (tolower((unsigned char)*word) == *key && differences <= (strlen(key) > 4 ? 2 : 1));
}

/* After a key and a blank, this tells `kernel scan` from `the kernel retries`. */
static bool reads_as_value(enum suppression_key key, const char *before, const char *rest) {
    char *value = not_null(strndup(rest, strcspn(rest, " \t")));
    bool is_last = !*past_blanks(rest + strlen(value));
    bool is_value = *value && !wanted_instead(key, value);
    if (key == KEY_KERNEL || key == KEY_FILE || key == KEY_LIBRARY)
        is_value &= (is_last || strpbrk(value, "_<(/*\"'")) && *before &&
                    fnmatch("?(* )@(a|an|the|this|that|its|our|each|every|one|same|other)+( )",
                            before, FNM_EXTMATCH | FNM_CASEFOLD) != 0;
    free(value);
    return is_value;
}

/* What is typed for '=' by mistake, also from East Asian keyboards. "::" belongs to a name. */
static bool is_sign(const char *at) {
    return (*at && strchr(":+~>", *at) && at[1] != ':') || starts_with(at, "->") ||
           starts_with(at, "\uff1a") || starts_with(at, "\uff1d");
}

/* A reason without quotes runs to the end of the line, and so takes in a key whose '=' was
 * mistyped. This finds such a key, if the suppression is wider without it. */
static const char *swallowed_key(const struct suppression *suppression, const char *reason) {
    const char *found = NULL;
    for (const char *word = reason; *word && !found && !suppression->values[KEY_FINGERPRINT];) {
        size_t length = strspn(word, LETTERS);
        const char *sign = past_blanks(word + strspn(word, LETTERS "_-"));
        bool has_sign = is_sign(sign);
        const char *rest = word + length + strspn(word + length, " \t-");
        char *before = not_null(strndup(reason, (size_t)(word - reason)));
        for (enum suppression_key key = 0; length && key < KEY_KIND; key++)
            if (!suppression->values[key] && resembles(word, length, key_names[key]) &&
                (has_sign || (length == strlen(key_names[key]) && rest > word + length &&
                              reads_as_value(key, before, rest))))
                found = key_names[key];
        /* These are common words, so only a value of theirs gives them away. */
        for (enum suppression_key key = KEY_KIND; key < KEY_GAP; key++)
            if (!suppression->values[key] && length == strlen(key_names[key]) &&
                strncasecmp(word, key_names[key], length) == 0 &&
                reads_as_value(key, before, rest + strspn(rest, " \t:+~>")))
                found = key_names[key];
        free(before);
        word += length ? length : 1;
    }
    return found;
}

/* This and the next ones return an error message, or NULL. */
static char *set_value(struct suppression *suppression, const char *name, const char *value) {
    enum suppression_key key = 0;
    while (key < KEY_COUNT && strcasecmp(name, key_names[key]) != 0)
        key++;
    if (key == KEY_COUNT)
        return format_text("'%s' is no key; those are fingerprint, kernel, file, line, library, "
                           "class, kind, space, gap and reason, and a value with '=' needs quotes",
                           name);
    if (suppression->values[key])
        return format_text("'%s' is given twice; each suppression takes a line of its own", name);
    if (!value[strspn(value, " \t")])
        return format_text("'%s' has no value", name);
    if (wanted_instead(key, value))
        return format_text("'%s' takes %s, not '%s'", name, wanted_instead(key, value), value);
    suppression->values[key] = not_null(strdup(value));
    return NULL;
}

static char *complete(struct suppression *suppression, bool has_bare_reason) {
    char *const *values = suppression->values;
    bool has_condition = false;
    for (enum suppression_key key = 0; key < KEY_REASON; key++)
        has_condition |= values[key] != NULL;
    if (!has_condition)
        return format_text("a reason alone; what it suppresses must stand on the same line");
    if (!values[KEY_REASON])
        return format_text("no reason; add reason=WHY to this line");
    if (values[KEY_LINE] && !values[KEY_FILE])
        return format_text("'line' needs 'file'");
    bool is_for_gaps = values[KEY_CLASS] && strcasecmp(values[KEY_CLASS], "unchecked") == 0;
    if (values[KEY_GAP] && !is_for_gaps)
        return format_text("'gap' needs class=unchecked");
    if (is_for_gaps && (!values[KEY_KERNEL] || values[KEY_FINGERPRINT] || values[KEY_FILE] ||
                        values[KEY_LIBRARY] || values[KEY_KIND] || values[KEY_SPACE]))
        return format_text("class=unchecked needs 'kernel', and takes only 'gap' besides");
    const char *key = has_bare_reason ? swallowed_key(suppression, values[KEY_REASON]) : NULL;
    if (key)
        return format_text("the reason seems to hold the key '%s'; write %s=VALUE, or put the "
                           "reason in quotes",
                           key, key);
    char *colon = values[KEY_FILE] ? strrchr(values[KEY_FILE], ':') : NULL;
    if (!colon || !is_line_number(colon + 1))
        return NULL;
    *colon = '\0';
    return set_value(suppression, "line", colon + 1);
}

static char *parse_line(struct suppressions *suppressions, size_t number, const char *line) {
    struct suppression *suppression = NULL;
    char *error = NULL;
    bool has_bare_reason = false;
    for (struct key_value pair; line && !error && next_key_value(&line, &pair);) {
        if (!suppression)
            *(suppression = &PUSH(suppressions->list)) = (struct suppression){number};
        error =
            pair.value && !pair.error ? set_value(suppression, pair.key, pair.value) : pair.error;
        has_bare_reason |= !pair.is_quoted && strcasecmp(pair.key, "reason") == 0;
        free(pair.key);
        free(pair.value);
    }
    return error || !suppression ? error : complete(suppression, has_bare_reason);
}

static char *parse_bytes(struct suppressions *suppressions, size_t number, const char *bytes,
                         size_t size) {
    char *raw = not_null(strndup(bytes, size));
    char *line = valid_text(raw);
    char *error = strlen(line) == size
                      ? parse_line(suppressions, number, line + byte_order_mark_length(line))
                      : format_text("this is not UTF-8 text; save the file as UTF-8");
    free(line);
    free(raw);
    return error;
}

bool parse_suppressions(struct suppressions *suppressions, const char *bytes, size_t size) {
    for (size_t start = 0, number = 1; start < size && !suppressions->error; number++) {
        size_t end = start;
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        suppressions->error = parse_bytes(suppressions, number, bytes + start, end - start);
        suppressions->bad_line = suppressions->error ? number : 0;
        start = end + 1 + (end + 1 < size && bytes[end] == '\r' && bytes[end + 1] == '\n');
    }
    return !suppressions->error;
}

bool read_suppressions(struct suppressions *suppressions, const char *path) {
    FILE *file = fopen(path, "r");
    char *bytes = NULL;
    size_t room = 0;
    /* A zero byte ends it early, and makes its line a bad one. */
    ssize_t size = file ? getdelim(&bytes, &room, '\0', file) : -1;
    bool is_read = file && !ferror(file) && (size >= 0 || feof(file));
    if (!is_read)
        message("cannot read %s: %s", path, strerror(errno));
    else if (size > 0 && !parse_suppressions(suppressions, bytes, (size_t)size))
        message_as_text(
            format_text("%s:%zu: %s", path, suppressions->bad_line, suppressions->error));
    free(bytes);
    if (file)
        fclose(file);
    return is_read && !suppressions->error;
}

void suppressions_release(struct suppressions *suppressions) {
    FOR_EACH (suppression, suppressions->list)
        for (enum suppression_key key = 0; key < KEY_COUNT; key++)
            free(suppression->values[key]);
    RELEASE(suppressions->list);
    free(suppressions->error);
    *suppressions = (struct suppressions){0};
}
