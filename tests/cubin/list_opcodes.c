/* list_opcodes ARCHITECTURE: makes up instructions with every opcode and form of operands. Prints
 * for each its bytes in hexadecimal, and what it decodes to: operation, unrecorded bits, and order.
 */
#include "recorder/code/cubin/instruction.h"
#include "support/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPCODES_AND_FORMS = 1 << 12,
    UNCONDITIONAL = 0x7000,
};

#define NO_SCOREBOARDS 0x000fc00000000000

/* Many opcodes are legal only with certain types, scopes or uniform operands. */
static const uint64_t modifiers[] = {0, 0x0201800, 0x0301800, 0x8200800, 0x8215900, 0x2002000};

static void list(const uint64_t words[2], unsigned architecture) {
    uint8_t code[INSTRUCTION_BYTES];
    memcpy(code, words, sizeof code);
    struct instruction decoded = decode_instruction(code, architecture);
    for (size_t i = 0; i < INSTRUCTION_BYTES; i++)
        printf("%02X", code[i]);
    printf(" %u %u %u %u %d\n", decoded.operation, decoded.unrecorded, decoded.releases,
           decoded.acquires, decoded.signals != 0);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 1;
    unsigned architecture = (unsigned)strtoul(argv[1], NULL, 10);
    for (uint64_t opcode = 0; opcode < OPCODES_AND_FORMS; opcode++)
        for (size_t i = 0; i < COUNT_OF(modifiers); i++)
            list((uint64_t[]){UNCONDITIONAL | opcode, NO_SCOREBOARDS | modifiers[i]}, architecture);
    return 0;
}
