/* Tensor maps are opaque, so each is described when the driver encodes it. A copy on the GPU names
 * its map by a fingerprint of the bits. */
#ifndef RACETAPE_INTERCEPT_TENSOR_MAPS_H
#define RACETAPE_INTERCEPT_TENSOR_MAPS_H

#include <cuda.h>

/* The parameters of cuTensorMapEncodeTiled, as far as they matter. */
struct tiled_encoding {
    const CUtensorMap *map;
    CUtensorMapDataType type;
    cuuint32_t rank;
    const void *address;
    const cuuint64_t *sizes, *strides;
    const cuuint32_t *box, *steps;
    CUtensorMapInterleave interleave;
    CUtensorMapSwizzle swizzle;
};

void tensor_map_encoded(const struct tiled_encoding *encoding);

/* Before cuTensorMapReplaceAddress, and on the same thread once it has succeeded. */
void tensor_map_moving(const CUtensorMap *map);
void tensor_map_moved(const CUtensorMap *map, const void *address);

#endif
