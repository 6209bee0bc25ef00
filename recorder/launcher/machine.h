/* What recording needs from this machine. Each function names cause and remedy when it fails. */
#ifndef RACETAPE_LAUNCHER_MACHINE_H
#define RACETAPE_LAUNCHER_MACHINE_H

#include <stdbool.h>

bool no_other_tool_attached(void);
bool driver_is_installed(void);

/* Slow, since it starts the driver. No program is injected afterwards. */
bool gpu_is_usable(void);

#endif
