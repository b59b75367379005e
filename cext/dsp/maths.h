/* Functions without branches or calls, so that a plain loop over them vectorises.
 *
 * Every compiler and C library must give the same bits. So no compiler may fuse a product with a sum by itself, and
 * hot loops ask for that by name. Of <math.h>, use the functions for doubles: the libraries' differences in the last
 * place vanish when the result is rounded to a float. */
#ifndef SS_DSP_MATHS_H
#define SS_DSP_MATHS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define SS_PI 3.14159265358979323846
#define SS_LN2 0.69314718f
/* Turns the natural logarithm of a power into decibels. */
#define SS_DECIBELS_PER_LOG 4.3429448f
/* 120 dB over full scale: leaves room for unscaled 16-bit values, while squares of spectra stay finite. */
#define SS_SAMPLE_LIMIT 1e6f

/* sum + a * b, in one instruction and with one rounding where the build has that. */
static inline float ss_add_product(float sum, float a, float b)
{
#if defined(__FMA__) || defined(__aarch64__)
    return __builtin_fmaf(a, b, sum);
#else
    return sum + a * b;
#endif
}

/* Unlike fmaxf and fminf, these are one instruction. They give `b` where either is NaN. */
static inline float ss_max(float a, float b)
{
    return a > b ? a : b;
}

static inline float ss_min(float a, float b)
{
    return a < b ? a : b;
}

/* NaN becomes `low`. */
static inline float ss_clamp(float value, float low, float high)
{
    return ss_min(ss_max(value, low), high);
}

/* The sample, or 0 where it is NaN, infinite or beyond SS_SAMPLE_LIMIT. */
static inline float ss_clean(float sample)
{
    return fabsf(sample) <= SS_SAMPLE_LIMIT ? sample : 0.0f;
}

/* Where the parabola through three values turns, from the middle one: within half a step if that is their extreme. */
static inline float ss_parabola_offset(float before, float middle, float after)
{
    const float curvature = before - 2 * middle + after;
    return curvature != 0 ? ss_clamp(0.5f * (before - after) / curvature, -0.5f, 0.5f) : 0;
}

/* The natural logarithm of a positive, normal number, to about 2 units in the last place. 0 gives -88. */
static inline float ss_log(float x)
{
    const uint32_t root_half_bits = 0x3f3504f3u, one_bits = 0x3f800000u;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits += one_bits - root_half_bits;
    const float exponent = (float)((int32_t)(bits >> 23) - 127);
    bits = (bits & 0x007fffffu) + root_half_bits;
    float mantissa; /* within a factor of the root of 2 from 1, where the series of artanh converges fast */
    memcpy(&mantissa, &bits, sizeof mantissa);
    const float s = (mantissa - 1.0f) / (mantissa + 1.0f), s2 = s * s;
    const float tail = ss_add_product(2.0f / 3, s2, ss_add_product(0.39997f, s2, 0.2962f));
    return ss_add_product(exponent * SS_LN2, s, ss_add_product(2.0f, s2, tail));
}

/* e to the power of x, with a relative error under 1e-5. x is held within -87 and 88; NaN counts as -87. */
static inline float ss_exp(float x)
{
    x = ss_clamp(x, -87.0f, 88.0f);
    const int32_t biased_exponent = (int32_t)ss_add_product(127.5f, x, 1 / SS_LN2);
    const float r = ss_add_product(x, (float)(biased_exponent - 127), -SS_LN2);
    const uint32_t bits = (uint32_t)biased_exponent << 23;
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    float series = ss_add_product(1.0f / 24, r, ss_add_product(1.0f / 120, r, 1.0f / 720));
    series = ss_add_product(0.5f, r, ss_add_product(1.0f / 6, r, series));
    return scale * ss_add_product(1, r, ss_add_product(1, r, series));
}

static inline float ss_logistic(float x)
{
    return 1.0f / (1.0f + ss_exp(-x));
}

#endif
