/* Names of functions and variables, demangled and made shorter. The caller frees results. */
#ifndef RACETAPE_BASE_NAMES_H
#define RACETAPE_BASE_NAMES_H

/* A name that is not mangled comes back as it is. */
char *demangle(const char *name);

/* Demangled, without scope, template arguments and parameters. */
char *plain_name(const char *name);

/* The rest take a demangled name. This one leaves it as it is if that is easy to read, and
 * otherwise makes it like "cub::DeviceReduceKernel<...>(...)". */
char *short_name(const char *name);

/* With its scopes, but without return type, template arguments and parameters. */
char *scoped_name(const char *name);

/* With its template arguments too: what stays when a kernel's parameters change. */
char *instance_name(const char *name);

#endif
