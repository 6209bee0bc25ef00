/* Takes the patches out of a module whose launches are being left out, since even callbacks that
 * return at once cost tens of times the kernel, and puts them back for a launch that is chosen.
 * All of these are for a thread that has entered the gate, before the driver begins its call. */
#ifndef RACETAPE_INJECT_SWITCHING_H
#define RACETAPE_INJECT_SWITCHING_H

#include "recorder/inject/modules.h"

/* Only while switching takes a small share of the time. */
void rest_module(struct module *module, enum rt_omission reason);

/* A module stays without patches if the context's kernels do not end. */
void wake_module(struct module *module);
void wake_modules(struct context *context);

/* A graph breaks if a module of its kernels is unpatched. This is for one whose kernels are not
 * known; otherwise, see is_in_graph. */
void stop_switching(void);

/* As gate_close, for what can be done without. end_switch follows true. */
bool begin_optional_switch(struct context *context);
bool begin_switch_if_idle(struct context *context);
void end_switch(void);

#endif
