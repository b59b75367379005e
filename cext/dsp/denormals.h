/* Treats denormal numbers as zero while a kernel runs, since many processors take a hundred cycles over each.
 *
 *     const ss_float_mode mode = ss_denormals_off();
 *     ...
 *     ss_denormals_restore(mode);
 *
 * The mode belongs to the thread, and so to the caller. Nested guards cost only a read of it. */
#ifndef SS_DSP_DENORMALS_H
#define SS_DSP_DENORMALS_H

#include <stdint.h>

#if defined(__x86_64__)
typedef uint32_t ss_float_mode;
#define SS_FLUSH_BITS 0x8040u /* MXCSR: flush to zero, and denormals are zero */
#define SS_READ_MODE(mode) __asm__ volatile("stmxcsr %0" : "=m"(mode) : : "memory")
#define SS_WRITE_MODE(mode) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory")
#elif defined(__aarch64__)
typedef uint64_t ss_float_mode;
#define SS_FLUSH_BITS 0x1000000u /* FPCR: flush to zero */
#define SS_READ_MODE(mode) __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory")
#define SS_WRITE_MODE(mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory")
#else
typedef uint32_t ss_float_mode;
#define SS_FLUSH_BITS 0u
#define SS_READ_MODE(mode) ((mode) = 0)
#define SS_WRITE_MODE(mode) ((void)(mode))
#endif

static inline ss_float_mode ss_denormals_off(void)
{
    ss_float_mode before;
    SS_READ_MODE(before);
    const ss_float_mode flushing = before | SS_FLUSH_BITS;
    if (flushing != before)
        SS_WRITE_MODE(flushing);
    return before;
}

static inline void ss_denormals_restore(ss_float_mode before)
{
    if ((before | SS_FLUSH_BITS) != before)
        SS_WRITE_MODE(before);
}

#endif
