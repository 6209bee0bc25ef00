/* Adds the code that tests addresses before their accesses, so that a fault can be traced to its
 * access; see recorder/abi/faults.h.
 *
 * A test ends in a branch, across which ptxas moves no load. So one test serves a group of accesses
 * in a basic block, and the arithmetic of their addresses is repeated before the group's first.
 * Accesses at fixed distances from one base are tested only at both ends of their range.
 *
 * Tests in loops and of shared memory slow a kernel by up to a fifth. So where the address follows
 * from indices alone, they run only in a function's early launches, in which it mostly faults if it
 * ever does. All blocks of a launch decide alike, since one without tests would fault too soon. */
#ifndef RACETAPE_REWRITE_ADDRESS_TESTS_H
#define RACETAPE_REWRITE_ADDRESS_TESTS_H

#include "recorder/code/rewrite/rewriter.h"

struct address_tests;

struct address_tests *plan_address_tests(struct rewriter *rewriter);

/* For the end of the prologue. */
const char *code_to_date_launch(struct arena *arena, const struct address_tests *tests);

/* Before the current statement is recorded. It may be called again after a failed attempt. */
void add_address_test(struct rewriter *rewriter, struct address_tests *tests);

/* Once the function has all its sites. */
void finish_address_tests(struct rewriter *rewriter, const struct address_tests *tests);

#endif
