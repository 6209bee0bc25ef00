/* One table serves sm_75 to sm_121: where an opcode has several meanings, all of them are harmless.
 * tests/cubin/opcodes.sh holds that against nvdisasm. */
#include "recorder/code/cubin/harmless.h"

#include "support/message.h"

#include <stddef.h>
#include <stdint.h>

/* In ascending order. Of a long range, the first and the last instruction are named. */
static const struct {
    uint16_t first, last;
} ranges[] = {
    /* Arithmetic and moves, on registers and then on uniform registers. */
    {0x001, 0x00d}, /* PMTRIG to CSMTEST */
    {0x00f, 0x017}, /* VIMNMX3 to IMNMX */
    {0x019, 0x02b}, /* SHF to DFMA */
    {0x02f, 0x03a}, /* ELECT to MOVM */
    {0x03c, 0x040}, /* HMMA to HMNMX2 */
    {0x043, 0x043}, /* F2IP */
    {0x045, 0x056}, /* I2FP to UFMUL */
    {0x059, 0x05e}, /* UF2IP to UI2FP */
    {0x076, 0x077}, /* FMNMX3, ACQSHMINIT */
    {0x07a, 0x07d}, /* QMMA to QADD4 */
    {0x07f, 0x07f}, /* OMMA */
    {0x082, 0x087}, /* UMOV to USEL */
    {0x08c, 0x08c}, /* UISETP */
    {0x090, 0x092}, /* UIADD3, ULEA, ULOP3 */
    {0x096, 0x097}, /* UPRMT, UIADD3 */
    {0x099, 0x09f}, /* USHF to UPLOP3 */
    {0x0a4, 0x0a6}, /* UIMAD */
    {0x0b8, 0x0bf}, /* ULDC to UPOPC */
    {0x0ca, 0x0cc}, /* R2UR, CS2UR, CREDUX */
    {0x100, 0x102}, /* FLO, BREV, FCHK */
    {0x104, 0x109}, /* F2F to POPC */
    {0x110, 0x113}, /* F2F to FRND, for 64 bits */
    /* A warp's own state, and control flow. */
    {0x119, 0x11c}, /* S2R, DEPBAR, ENDCOLLECTIVE, B2R */
    {0x11f, 0x11f}, /* SETCTAID */
    {0x13f, 0x142}, /* CCTL for constants, BSYNC, BREAK */
    {0x145, 0x147}, /* BSSY, YIELD, BRA */
    {0x149, 0x14a}, /* BRX, JMP */
    {0x14c, 0x14e}, /* JMX, EXIT, LEPC */
    {0x150, 0x150}, /* RET */
    {0x152, 0x159}, /* RPCMOV to JMXU */
    {0x15b, 0x15e}, /* KILL, BPT, NANOSLEEP, WARPGROUPSET */
    /* Queries, caches, constant and local memory, and the rest. */
    {0x169, 0x16b}, /* TMML */
    {0x16f, 0x174}, /* TXQ, FOOTPRINT */
    {0x182, 0x183}, /* LDC, LDL */
    {0x187, 0x187}, /* STL */
    {0x189, 0x189}, /* SHFL */
    {0x18f, 0x191}, /* CCTL, CCTLL, CCTLT */
    {0x1a1, 0x1a1}, /* MATCH */
    {0x1aa, 0x1ac}, /* QSPC, ERRBAR, LDCU */
    {0x1b3, 0x1b3}, /* SUQUERY */
    {0x1b7, 0x1b9}, /* UTMACMDFLUSH, UTMAPF, UTMACCTL */
    {0x1bc, 0x1bc}, /* UBLKPF */
    {0x1c0, 0x1c6}, /* GETLMEMBASE to FENCE, which is between proxies and not threads. */
    {0x1c8, 0x1c9}, /* USETMAXREG, USETSHMSZ */
    {0x1ce, 0x1ce}, /* ULEPC */
};

bool is_harmless(unsigned opcode) {
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (opcode <= ranges[i].last)
            return opcode >= ranges[i].first;
    return false;
}
