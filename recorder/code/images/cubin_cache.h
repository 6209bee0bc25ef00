/* Compiled modules on disk, shared by threads and processes. Any failure only costs time. */
#ifndef RACETAPE_IMAGES_CUBIN_CACHE_H
#define RACETAPE_IMAGES_CUBIN_CACHE_H

#include <stddef.h>
#include <xxhash.h>

/* For the caller to free. NULL if it is missing or damaged. */
void *cache_load(XXH128_hash_t key, size_t *size);

void cache_store(XXH128_hash_t key, const void *bytes, size_t size);

#endif
