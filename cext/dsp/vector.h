/* A vector of floats as wide as the build's registers, for the few kernels that need shuffles or sums.
 *
 * Compilers do not vectorise a float sum by themselves, since that changes its rounding. */
#ifndef SS_DSP_VECTOR_H
#define SS_DSP_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#ifdef __AVX2__
#define SS_LANES 8
#else
#define SS_LANES 4
#endif

#define SS_INLINE static inline __attribute__((always_inline))
#define SS_UNROLL _Pragma("GCC unroll 16")

typedef float ss_vector __attribute__((vector_size(4 * SS_LANES)));
/* What comparing two vectors gives: -1 in each lane where the comparison holds, else 0. */
typedef int32_t ss_mask __attribute__((vector_size(4 * SS_LANES)));

#ifdef __clang__
#define SS_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SS_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ss_mask){__VA_ARGS__})
#endif

SS_INLINE ss_vector ss_load(const float *from)
{
    ss_vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

SS_INLINE void ss_store(float *to, ss_vector value)
{
    memcpy(to, &value, sizeof value);
}

/* The value in every lane. Subtracting zero costs nothing, where adding it would have to turn -0 into 0. */
SS_INLINE ss_vector ss_spread(float value)
{
    return value - (ss_vector){0};
}

/* ss_add_product() in every lane. Including <immintrin.h> for it would make the build four times slower. */
SS_INLINE ss_vector ss_add_products(ss_vector sum, ss_vector a, ss_vector b)
{
#if defined(__FMA__) && __has_builtin(__builtin_elementwise_fma)
    return __builtin_elementwise_fma(a, b, sum);
#elif defined(__FMA__)
    return __builtin_ia32_vfmaddps256(a, b, sum);
#elif defined(__aarch64__)
    return (ss_vector)vfmaq_f32((float32x4_t)sum, (float32x4_t)a, (float32x4_t)b);
#else
    return sum + a * b;
#endif
}

SS_INLINE ss_vector ss_abs(ss_vector value)
{
    return (ss_vector)((ss_mask)value & INT32_MAX);
}

/* Raises each lane to `floor`. Neither may be negative or NaN: such floats sort as their bits do. */
SS_INLINE ss_vector ss_at_least(ss_vector value, float floor)
{
    const ss_mask floors = (ss_mask)((ss_vector){0} + floor);
    ss_mask bits = (ss_mask)value;
    _Pragma("GCC unroll 1") for (size_t lane = 0; lane < SS_LANES; lane++)
        bits[lane] = bits[lane] > floors[lane] ? bits[lane] : floors[lane];
    return (ss_vector)bits;
}

/* Evens and odds are picked within each group of four lanes, where shuffles are cheap on every processor. */
#if SS_LANES == 8
#define SS_EVENS(a, b) SS_SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14)
#define SS_ODDS(a, b) SS_SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15)
#define SS_REVERSED(a) SS_SHUFFLE(a, a, 7, 6, 5, 4, 3, 2, 1, 0)
#else
#define SS_EVENS(a, b) SS_SHUFFLE(a, b, 0, 2, 4, 6)
#define SS_ODDS(a, b) SS_SHUFFLE(a, b, 1, 3, 5, 7)
#define SS_REVERSED(a) SS_SHUFFLE(a, a, 3, 2, 1, 0)
#endif

/* Writes the sum of each of four vectors' lanes, for little more than the cost of one. */
SS_INLINE void ss_sum_four(ss_vector a, ss_vector b, ss_vector c, ss_vector d, float sums[4])
{
    const ss_vector ab = SS_EVENS(a, b) + SS_ODDS(a, b), cd = SS_EVENS(c, d) + SS_ODDS(c, d);
    ss_vector all = SS_EVENS(ab, cd) + SS_ODDS(ab, cd);
#if SS_LANES == 8
    all += SS_SHUFFLE(all, all, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    memcpy(sums, &all, 4 * sizeof *sums);
}

/* The sum of the lanes. */
SS_INLINE float ss_sum(ss_vector value)
{
#if SS_LANES == 8
    value += SS_SHUFFLE(value, value, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    return (value[0] + value[2]) + (value[1] + value[3]);
}

/* The dot product of two arrays of any length. */
static inline float ss_dot(const float *a, const float *b, size_t count)
{
    /* Four sums, so that none waits for its own last step. */
    ss_vector sums[4] = {{0}};
    const size_t in_fours = count - count % (4 * SS_LANES), whole = count - count % SS_LANES;
    for (size_t i = 0; i < in_fours; i += 4 * SS_LANES)
        SS_UNROLL for (size_t k = 0; k < 4; k++)
            sums[k] = ss_add_products(sums[k], ss_load(a + i + k * SS_LANES), ss_load(b + i + k * SS_LANES));
    for (size_t i = in_fours; i < whole; i += SS_LANES)
        sums[0] = ss_add_products(sums[0], ss_load(a + i), ss_load(b + i));
    float sum = ss_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (size_t i = whole; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif
