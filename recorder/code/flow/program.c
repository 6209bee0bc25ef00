#include "recorder/code/flow/program.h"

enum {
    MOST_OPERATIONS = 1 << 21, /* Copies of callees can multiply without bound. */
};

void add_operation(struct program *program, struct operation operation) {
    program->has_failed = program->has_failed || program->operations.count == MOST_OPERATIONS ||
                          !TRY_PUSH(program->operations, operation);
}

uint32_t add_value(struct program *program, struct operation operation) {
    operation.result = new_variable(program);
    add_operation(program, operation);
    return operation.result;
}
