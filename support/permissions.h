/* Keeps an output from those who cannot read what it was made from, or what it replaces. */
#ifndef RACETAPE_SUPPORT_PERMISSIONS_H
#define RACETAPE_SUPPORT_PERMISSIONS_H

#include <sys/types.h>

/* The permissions that the group and others must not have on a file of this group, because they
 * cannot read all of `source`, a file or a directory. None if there is no `source`. */
mode_t denied_by(const char *source, gid_t group);

/* Takes those from `path`. */
void restrict_like(const char *path, const char *source);

#endif
