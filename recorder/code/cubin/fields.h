/* The fields of an instruction's first word that several decoders read, as rt_unpack takes them. */
#ifndef RACETAPE_CUBIN_FIELDS_H
#define RACETAPE_CUBIN_FIELDS_H

#include "racetape/tokens.h"

enum {
    OPCODE_BITS = 9,
    ZERO_REGISTER = 0xff,
};

#define OPCODE 0, OPCODE_BITS
#define OPERAND_FORM 9, 3
#define RESULT 16, 8
#define FIRST_SOURCE 24, 8 /* Of an access, its base. */

#endif
