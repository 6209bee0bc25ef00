/* What the spelling of a parsed instruction tells. */
#include "recorder/code/ptx/module.h"

#include <string.h>

bool opcode_is(const struct statement *statement, const char *name) {
    size_t length = strlen(name);
    return statement->opcode && strncmp(statement->opcode, name, length) == 0 &&
           (!statement->opcode[length] || statement->opcode[length] == '.');
}

bool has_modifier(const struct statement *statement, const char *modifier) {
    size_t length = strlen(modifier);
    for (const char *at = statement->opcode; (at = strchr(at, '.'));)
        if (strncmp(++at, modifier, length) == 0 && strchr(".:", at[length]))
            return true;
    return false;
}

bool has_destination(const struct statement *statement) {
    bool is_barrier = opcode_is(statement, "bar") || opcode_is(statement, "barrier");
    return statement->operands.count && !statement->operands.items[0].is_address &&
           (!is_barrier || has_modifier(statement, "red"));
}
