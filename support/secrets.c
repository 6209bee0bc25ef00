#include "support/secrets.h"

#include "support/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#define BLANKS " \t\n\r"
#define QUOTES "'\""
#define MASK "***"

/* Patterns for the words of a name, which has "max" and "tokens" in `--maxTokens`. Ambiguous words
 * also name harmless things, as in `--token-budget 4096` and `--sort-key size`. */
static const char secret_words[] = "@(*password|*passwd|passphrase|*secret|credential|cred|"
                                   "@(api|access|secret|private|license|auth|app)key|cookie)?(s)";
static const char ambiguous_words[] = "@(key?(s)|*token|pass|pw|pwd|*auth|*authorization|bearer|"
                                      "jwt|pat|dsn|sig|signature)";
static const char harmless_first_words[] =
    "@(no|num|max|min|sort|input|output|label|text|metric|eos|bos|pad|unk|mask|stop)";
static const char harmless_last_words[] =
    "@(file|path|dir|sock|stdin|size|len|length|count|limit|bits|dim|type|dtype|mode|method|"
    "name|column|field|format)";

/* Some programs take a password as `-p X`, or as an operand. */
static const char password_programs[] = "@(sshpass|mysql*|mariadb*|mongo*|login)";
static const char issued_prefixes[] =
    "@(sk-|sk_live_|hf_|gh[pousr]_|github_pat_|glpat-|xox?-|nvapi-|wandb_|AKIA|ASIA|AIza|eyJ)*";

enum {
    MAX_WORD_BYTES = 63,
    ISSUED_RANDOM_BYTES = 16, /* In a row, which no ordinary name has. */
    MAX_HARMLESS_DIGITS = 6,
};

/* A position in a text, and what the text before it implies. */
struct scan {
    char *start, *at;
    bool is_one_argument; /* Then a blank does not end a value that begins before it. */
    char quote;           /* That is open. */
    char *flag;           /* The last word, if the next may be its value. */
    bool awaits_login;    /* That value may be "user:password". */
    bool takes_password;  /* The program is one of password_programs. */
};

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || is_one_of(character, "_.-");
}

static char *end_of_name(char *at) {
    while (is_in_name(*at))
        at++;
    return at;
}

/* Only the start of a long text is looked at. */
static bool matches(const char *pattern, const char *start, const char *end, int flags) {
    char word[MAX_WORD_BYTES + 1] = {0};
    memcpy(word, start, end - start < MAX_WORD_BYTES ? (size_t)(end - start) : MAX_WORD_BYTES);
    return fnmatch(pattern, word, FNM_EXTMATCH | flags) == 0;
}

static bool is_small_number(const char *value) {
    size_t length = strspn(value, "0123456789.");
    return length && length <= MAX_HARMLESS_DIGITS && !isalnum((unsigned char)value[length]);
}

static bool names_secret(const char *at, const char *end, const char *value) {
    bool is_secret = false;
    bool starts_harmless = false;
    bool ends_harmless = false;
    for (unsigned words = 0; at < end;) {
        const char *word = at++;
        if (!isalpha((unsigned char)*word))
            continue;
        while (at < end && isalpha((unsigned char)*at) &&
               !(isupper((unsigned char)*at) && islower((unsigned char)at[-1])))
            at++;
        starts_harmless |= !words++ && matches(harmless_first_words, word, at, FNM_CASEFOLD);
        ends_harmless = matches(harmless_last_words, word, at, FNM_CASEFOLD);
        is_secret |= matches(secret_words, word, at, FNM_CASEFOLD) ||
                     (matches(ambiguous_words, word, at, FNM_CASEFOLD) && !starts_harmless &&
                      (at == end || !is_small_number(value)));
    }
    return is_secret && !ends_harmless;
}

static bool is_issued_secret(const char *start, const char *end) {
    unsigned run = 0;
    for (const char *at = start; at < end && run < ISSUED_RANDOM_BYTES; at++)
        run = isalnum((unsigned char)*at) ? run + 1 : 0;
    return run == ISSUED_RANDOM_BYTES && matches(issued_prefixes, start, end, 0);
}

/* The scan goes on behind the mask. */
static void hide(struct scan *scan, char *start, const char *end) {
    size_t length = (size_t)(end - start) < strlen(MASK) ? (size_t)(end - start) : strlen(MASK);
    memset(start, '*', length);
    memmove(start + length, end, strlen(end) + 1);
    scan->at = start + length;
}

static bool closes_quote(const struct scan *scan, const char *at) {
    return *at == scan->quote && !isalnum((unsigned char)at[1]);
}

/* At one of `stops`, unless that is quoted or escaped. */
static char *end_of_value(const struct scan *scan, char *at, const char *stops) {
    for (char quote = 0; *at && (quote || (!is_one_of(*at, stops) && !closes_quote(scan, at)));
         at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && is_one_of(*at, QUOTES) && strchr(at + 1, *at))
            quote = *at;
    }
    return at;
}

static bool fills_argument(const struct scan *scan) {
    return scan->is_one_argument && scan->start + strcspn(scan->start, BLANKS QUOTES) >= scan->at;
}

/* In a header, the secret follows the name of a scheme. */
static char *past_scheme(char *value) {
    char *end = end_of_name(value);
    return *end == ' ' && matches("@(basic|bearer|digest|token|*key)", value, end, FNM_CASEFOLD)
               ? end + 1
               : value;
}

/* For NAME=value, Name: value, name = "value" and "name": "value". */
static bool hide_named_value(struct scan *scan, char *name_end) {
    char *name = scan->at;
    char *sign = name_end + strspn(name_end, QUOTES "\\] ");
    char *value = *sign ? sign + 1 : sign;
    if (*sign == ':' || sign[-1] == ' ')
        value += strspn(value, " ");
    if (!is_one_of(*sign, "=:") || (*sign == ':' && (*value == ':' || starts_with(value, "//"))) ||
        !names_secret(name, name_end, value))
        return false;
    if (scan->quote && memchr(name_end, scan->quote, (size_t)(sign - name_end)))
        scan->quote = 0;
    bool is_in_query = name > scan->start && is_one_of(name[-1], "?&");
    bool fills_quotes = scan->quote && name[-1] == scan->quote;
    const char *stops = is_in_query ? "&" BLANKS : fills_quotes ? "" : BLANKS;
    value = past_scheme(value);
    hide(scan, value,
         !is_in_query && fills_argument(scan) ? strchr(value, '\0')
                                              : end_of_value(scan, value, stops));
    return true;
}

/* All before the '@' of a URL, since the user's name may be a token. The password may hold any
 * sign, but "host/name@2" and "host:80/name@2" have none. */
static bool hide_user_of_url(struct scan *scan) {
    char *user = scan->at + strlen("://");
    char *sign = memrchr(user, '@', strcspn(user, BLANKS));
    char *first = user + strcspn(user, ":@/?");
    size_t digits = *first == ':' ? strspn(first + 1, "0123456789") : 0;
    if (!sign || is_one_of(*first, "/?") || (digits && first[1 + digits] == '/'))
        return false;
    char *path = strpbrk(strchr(user, '@'), "/?");
    hide(scan, user, path && path < sign ? memrchr(user, '@', (size_t)(path - user)) : sign);
    return true;
}

/* For user:password@host, and for user:password after a flag. */
static bool hide_password_of_user(struct scan *scan, char *name_end, bool is_login) {
    char *password = name_end + 1;
    if (*name_end != ':' || starts_with(password, "//"))
        return false;
    char *end = is_login ? end_of_value(scan, password, fills_argument(scan) ? "" : BLANKS)
                         : memrchr(password, '@', strcspn(password, "/" BLANKS));
    if (end)
        hide(scan, password, end);
    return end;
}

static void scan_name(struct scan *scan) {
    char *name = scan->at;
    char *end = end_of_name(name);
    bool is_login = scan->awaits_login;
    bool ends_word = !*end || is_one_of(*end, BLANKS);
    if (is_issued_secret(name, end)) {
        hide(scan, name, end);
    } else if (scan->takes_password && starts_with(name, "-p") && end > name + 2) {
        hide(scan, name + 2, end_of_value(scan, name + 2, BLANKS));
    } else if (!hide_named_value(scan, end) && !hide_password_of_user(scan, end, is_login)) {
        scan->awaits_login = matches("@(-u|-U|--user|--proxy-user)", name, end, 0) ||
                             (is_login && *end == '@'); /* The user may be a mail address. */
        scan->takes_password |= ends_word && matches(password_programs, name, end, 0);
        scan->flag = ends_word ? name : NULL;
        scan->at = end;
    }
}

/* What follows a flag is its value, unless it is a flag itself. */
static void scan_value_of_flag(struct scan *scan) {
    char *flag = scan->flag;
    char *end = end_of_name(flag);
    char *value = scan->at;
    scan->flag = NULL;
    if (starts_with(value, "--") || (*value == '-' && end_of_name(value) <= value + 2))
        return;
    if ((*flag == '-' && names_secret(flag, end, value)) ||
        matches("bearer", flag, end, FNM_CASEFOLD) ||
        (scan->takes_password && matches("@(login|-p)", flag, end, 0)))
        hide(scan, value,
             fills_argument(scan) ? strchr(value, '\0')
                                  : end_of_value(scan, past_scheme(value), BLANKS));
}

static void scan_text(struct scan *scan) {
    while (*scan->at) {
        char character = *scan->at;
        bool continues_line = character == '\\' && scan->at[1] == '\n';
        if (scan->flag && !is_one_of(character, BLANKS) && !continues_line) {
            scan_value_of_flag(scan);
        } else if (is_in_name(character)) {
            scan_name(scan);
        } else if (!starts_with(scan->at, "://") || !hide_user_of_url(scan)) {
            if (is_one_of(character, QUOTES) && (!scan->quote || character == scan->quote))
                scan->quote = (char)(scan->quote ? 0 : character);
            scan->takes_password &= !is_one_of(character, ";&|");
            scan->at++;
        }
    }
}

void hide_secrets(char *line) {
    scan_text(&(struct scan){line, line});
}

char *command_line_of(char *const argv[]) {
    size_t size = 1;
    for (char *const *word = argv; *word; word++)
        size += strlen(*word) + 1;
    char *line = calloc(size, 1);
    struct scan scan = {.at = line};
    for (char *const *word = argv; line && *word; word++) {
        if (word > argv)
            *scan.at++ = ' ';
        scan.start = memcpy(scan.at, *word, strlen(*word) + 1);
        scan.quote = 0;
        /* After the -c of a shell or of Python comes a script. */
        scan.is_one_argument = word == argv || fnmatch("-*([a-z])c", word[-1], FNM_EXTMATCH) != 0;
        scan_text(&scan);
    }
    return line;
}
