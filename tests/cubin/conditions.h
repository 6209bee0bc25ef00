/* Conditions on a kernel's arguments, which are both C and CUDA. The analysis must find the value
 * of each that is KNOWN, and must not be wrong about any. */
#include <stdint.h>

struct operands {
    int32_t a, b;
    uint32_t c, d;
    int64_t e;
    uint64_t f;
    int8_t g;
    uint8_t h;
    int16_t i;
    uint16_t j;
};

#define CONDITIONS(KNOWN, OTHER)                                                                   \
    KNOWN(is_less, x.a < x.b)                                                                      \
    KNOWN(is_at_most, x.c <= x.d)                                                                  \
    KNOWN(is_above, x.a > -2)                                                                      \
    KNOWN(is_unequal, x.c != 1)                                                                    \
    KNOWN(is_wide_less, x.e < (int64_t)x.f)                                                        \
    KNOWN(is_wide_at_least, (uint64_t)x.e >= x.f)                                                  \
    KNOWN(is_wide_equal, (uint64_t)x.e == x.f)                                                     \
    KNOWN(is_wide_zero, !x.f)                                                                      \
    KNOWN(are_both, (x.a > 0) & (x.c == 0))                                                        \
    KNOWN(is_either, (x.a >= 1) | (x.e != 0) | (x.h == 2))                                         \
    KNOWN(is_just_one, (x.a < 0) ^ (x.c > x.d))                                                    \
    KNOWN(is_mixed, ((x.a < x.b) & !(x.c < x.d)) | (!(x.a < x.b) & (x.f > 1) & (x.j != 0)))        \
    KNOWN(has_bits, x.c & 0x80000002)                                                              \
    KNOWN(has_logic, ((x.c ^ x.d) & ~(uint32_t)x.a) == 0)                                          \
    KNOWN(has_byte, (x.c >> 8 & 0xff) == 0xff)                                                     \
    KNOWN(has_middle_bits, (uint32_t)(x.f >> 5) > x.c)                                             \
    KNOWN(is_small_negative, x.g < 0)                                                              \
    KNOWN(is_small_less, x.i < x.g)                                                                \
    KNOWN(is_small_above, x.j > x.h)                                                               \
    KNOWN(is_chosen, (x.a > 0 ? x.c : x.d) > 1)                                                    \
    KNOWN(has_sum, x.c + x.d + 1 < 3)                                                              \
    KNOWN(has_difference, x.c - x.d - (uint32_t)x.a < 2)                                           \
    KNOWN(has_product, x.c *x.d - 1 < (uint32_t)x.b)                                               \
    KNOWN(has_scaled_sum, (x.c << 3) + x.d < 9)                                                    \
    KNOWN(has_wide_product, (uint64_t)x.c *x.d > x.f)                                              \
    OTHER(has_wide_sum, x.f + (uint64_t)x.e + x.c < 2)                                             \
    OTHER(has_wide_difference, x.f - (uint64_t)x.e < 2)                                            \
    OTHER(has_wide_scaled_sum, ((uint64_t)x.c << 4) + x.f < 17)                                    \
    OTHER(has_signed_product, (int64_t)x.a *x.b < x.e)                                             \
    OTHER(has_signed_shift, x.a >> 3 < x.b)                                                        \
    OTHER(has_wide_shift, x.f >> (x.h & 63) > 1)                                                   \
    OTHER(has_minimum, (x.a < x.b ? x.a : x.b) > 0)                                                \
    OTHER(has_quotient, x.c / (x.d | 1) == 1)                                                      \
    OTHER(is_real_less, (float)x.a < (float)x.c)
