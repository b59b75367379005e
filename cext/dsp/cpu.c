#include "api/core.h"

#ifdef __x86_64__
#include <cpuid.h>

/* __builtin_cpu_supports would need the compiler's own library, which not every toolchain links. */
bool ss_cpu_has_avx2(void)
{
    const unsigned wanted = bit_FMA | bit_AVX | bit_POPCNT | bit_OSXSAVE, wide_registers = 6;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & wanted) != wanted)
        return false;
    /* The operating system must also save the wide registers when it switches threads. */
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & wide_registers) == wide_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX2);
}
#else
bool ss_cpu_has_avx2(void)
{
    return false;
}
#endif
