#ifndef RACETAPE_SUPPORT_BITS_H
#define RACETAPE_SUPPORT_BITS_H

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Without the instruction a count is a call, which most sets of lanes need not make. */
static inline unsigned count_bits(unsigned mask) {
    return mask == ~0U ? 32 : (unsigned)__builtin_popcount(mask);
}

/* The positions of the set bits of 32, from the lowest. */
#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (unsigned bit##_rest = (mask), (bit) = 0;                                                  \
         bit##_rest && ((bit) = (unsigned)__builtin_ctz(bit##_rest), 1);                           \
         bit##_rest &= bit##_rest - 1)

#endif
