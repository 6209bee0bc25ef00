/* The analyses of a kernel's machine code. Each has a file of its own in this folder. */
#ifndef RACETAPE_CUBIN_ANALYSES_H
#define RACETAPE_CUBIN_ANALYSES_H

#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/cubin/ptx_lines.h"
#include "recorder/code/flow/plain_accesses.h"

/* Makes the table of site annotations that a kernel's patches read on the GPU: which accesses
 * take tickets, and which fences lie between sites. recorder/abi/site_annotations.h defines the
 * table. */
struct kernel_annotations {
    struct annotation_table *table; /* NULL if the kernel needs none. The caller frees it. */
    uint32_t unrecorded;
};

/* It also makes a shared store strong if a release precedes it and shared memory may hold flags. */
struct kernel_annotations annotate_kernel(const struct kernel_graph *kernel);

/* A kernel may start before the previous grid of its stream has ended. It then waits for that
 * grid at one instruction, and lets the next grid start at another, its trigger. Neither has a
 * callback, so this finds for each instruction whether they precede it on all, some or none of
 * the paths to it. */
struct grid_waits {
    uint64_t *facts;     /* For each instruction in the kernel's section. The caller frees them. */
    uint64_t in_callees; /* For those in other sections. */
    uint32_t kernel_flags;
};

/* `functions` are the kernel, which is at `entry`, and its callees. Some may be empty.
 * `facts` is NULL if memory runs out. */
struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry);

/* The flags of a site with these facts, of enum rt_site_flag. */
unsigned grid_flags(uint64_t facts);

/* Finds the shared loads that poll a flag. Machine code does not show that a shared load is
 * volatile or atomic. But the compiler would have moved any other load out of a loop that
 * repeats it at one address and stores nothing. It makes such loads strong, and gives them
 * RT_SITE_POLLED. */
void mark_polls(struct code *code);

/* These two complete the instructions with what their own words do not tell: whether barriers are
 * aligned and arrivals relaxed, what a wait is for, and the like. The second needs the PTX. */
void find_modifiers(struct code *code);
void read_modifiers(struct code *code, const struct ptx_lines *ptx);

/* Gives each store its `value`. */
void find_stored_values(struct code *code);

/* Whether the load that is made of this line gets RT_SITE_DISCARDED. */
bool may_be_discarded(const struct ptx_lines *ptx, size_t line);

/* Gives each wgmma its `matrices`, or else marks it as unrecorded. */
void find_descriptors(struct code *code);

/* The read's address is an offset in the variable, and its size is 0 if that is not known. */
typedef void constant_visitor(void *context, size_t instruction, size_t variable,
                              struct rt_constant_read read);
void visit_constant_reads(const struct code *code, constant_visitor *visit, void *context);

/* A copy that chooses among several maps is visited for each. If it computes an index into an array
 * of them, the use names the first. */
typedef void tensor_visitor(void *context, size_t instruction, struct rt_tensor_use use,
                            bool is_indexed);
void visit_tensor_uses(const struct code *code, tensor_visitor *visit, void *context);

/* Whether a kernel does the same in a second load of its cubin: it uses no variable but literals,
 * and no function outside its section but the driver's. */
bool is_self_contained(const struct cubin *cubin, const char *kernel);

/* For a kernel whose PTX is plain, as recorder/code/rewrite/plain_kernels.h has it: whether the
 * cubin has kept that PTX, all instructions are known, and ptxas has changed nothing that a check
 * needs. */
bool is_plain_code(const struct cubin *cubin, const struct ptx_lines *ptx, const char *kernel,
                   const struct plain_accesses *in_ptx);

#endif
