/* Reads which tensor a map describes from its bits. Closed libraries make their maps without the
 * driver. NVIDIA does not document the layout, so it is first tried on a map that the driver makes.
 */
#ifndef RACETAPE_INTERCEPT_TENSOR_LAYOUT_H
#define RACETAPE_INTERCEPT_TENSOR_LAYOUT_H

#include "racetape/records.h"

enum {
    TENSOR_LAYOUT_BYTES = 64,
};

/* It needs a current context. Thread-safe. */
bool is_tensor_layout_known(void);

/* Sets the address, the element's size, the sizes and the strides. The rank is 0 for a map that is
 * not set. False for the rare kinds whose extent it cannot tell. */
bool decode_tensor(const uint8_t bytes[TENSOR_LAYOUT_BYTES], struct rt_tensor_map *tensor);

/* Whether an array of maps that starts with `tensor` holds only views of it, as that of a strided
 * convolution does. Its length is not known, so this looks at the next map. */
bool is_array_of_tensor(const uint8_t *bytes, size_t size, const struct rt_tensor_map *tensor);

#endif
