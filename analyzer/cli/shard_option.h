/* Which shard `analyze` is to make, and under what name. */
#ifndef RACETAPE_CLI_SHARD_OPTION_H
#define RACETAPE_CLI_SHARD_OPTION_H

#include "analyzer/pipeline/shards.h"

/* `option` may be NULL. Returns the output's path, which the caller frees; NULL after a message. */
char *choose_shard(const char *option, const char *output, struct shard *shard);

#endif
