/* Demangled names of kernels, made shorter. The caller frees results. */
#ifndef RACETAPE_BASE_NAMES_H
#define RACETAPE_BASE_NAMES_H

/* As it is if that is easy to read, and otherwise like "cub::DeviceReduceKernel<...>(...)". */
char *short_name(const char *name);

/* With its scopes, but without return type, template arguments and parameters. */
char *scoped_name(const char *name);

/* With its template arguments too: what stays when a kernel's parameters change. */
char *instance_name(const char *name);

#endif
