/* Even and odd samples form one complex sequence of half the size, laid out as rows of one vector each.
 * Its transform is that of every column, which needs no shuffle, then a twiddle, then that of every row, which is
 * done on transposed squares. A last pass untangles the even samples' spectrum from the odd ones'. */
#include "dsp/fft.h"

#include <stdbool.h>

#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"

/* The smallest size whose rows fill one square. A smaller one is computed with zeros between its samples. */
#define SQUARE_SIZE (2 * SS_LANES * SS_LANES)

typedef struct {
    ss_vector re, im;
} complexes;

struct ss_fft {
    size_t size, rows, first_radix;
    complexes *work;
    complexes *column_twiddles; /* three per butterfly, pass after pass, the same in every lane */
    complexes *row_twiddles;    /* one per row */
    complexes *real_twiddles;   /* one per vector of the lower half of the bins */
    float *re, *im;             /* the complex transform, and its first bin again after its last */
    uint16_t first_rows[SS_FFT_MAX_SIZE / (8 * SS_LANES)]; /* where each first butterfly starts reading */
};

/* The column that SS_EVENS and SS_ODDS put in each lane. The order is its own inverse. */
static const size_t column_of_lane[SS_LANES] = {
#if SS_LANES == 8
    0, 1, 4, 5, 2, 3, 6, 7
#else
    0, 1, 2, 3
#endif
};

SS_INLINE complexes plus(complexes a, complexes b)
{
    return (complexes){a.re + b.re, a.im + b.im};
}

SS_INLINE complexes minus(complexes a, complexes b)
{
    return (complexes){a.re - b.re, a.im - b.im};
}

SS_INLINE complexes times(complexes a, complexes b)
{
    return (complexes){ss_add_products(-(a.im * b.im), a.re, b.re), ss_add_products(a.im * b.re, a.re, b.im)};
}

SS_INLINE complexes times_minus_i(complexes a)
{
    return (complexes){a.im, -a.re};
}

SS_INLINE void butterfly4(complexes a, complexes b, complexes c, complexes d, complexes *out, size_t stride)
{
    const complexes even_sum = plus(a, c), even_difference = minus(a, c);
    const complexes odd_sum = plus(b, d), odd_difference = times_minus_i(minus(b, d));
    out[0] = plus(even_sum, odd_sum);
    out[stride] = plus(even_difference, odd_difference);
    out[2 * stride] = minus(even_sum, odd_sum);
    out[3 * stride] = minus(even_difference, odd_difference);
}

/* The transform of 4 or 8 points. */
SS_INLINE void butterfly(size_t radix, const complexes *in, complexes *out)
{
    if (radix == 4) {
        butterfly4(in[0], in[1], in[2], in[3], out, 1);
        return;
    }
    const float root_half = 0.70710678f;
    complexes even[4], odd[4];
    butterfly4(in[0], in[2], in[4], in[6], even, 1);
    butterfly4(in[1], in[3], in[5], in[7], odd, 1);
    odd[1] = (complexes){(odd[1].re + odd[1].im) * root_half, (odd[1].im - odd[1].re) * root_half};
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (complexes){(odd[3].im - odd[3].re) * root_half, (odd[3].re + odd[3].im) * -root_half};
    SS_UNROLL for (size_t k = 0; k < 4; k++) {
        out[k] = plus(even[k], odd[k]);
        out[k + 4] = minus(even[k], odd[k]);
    }
}

SS_INLINE void first_pass(ss_fft *fft, const float *samples, const float *window, size_t radix)
{
    const size_t count = fft->rows / radix;
    complexes *work = fft->work;
    for (size_t group = 0; group < count; group++) {
        const size_t first_row = fft->first_rows[group];
        complexes points[8];
        SS_UNROLL for (size_t k = 0; k < radix; k++) {
            const size_t at = (first_row + k * count) * 2 * SS_LANES;
            ss_vector low = ss_load(samples + at), high = ss_load(samples + at + SS_LANES);
            if (window) {
                low *= ss_load(window + at);
                high *= ss_load(window + at + SS_LANES);
            }
            points[k] = (complexes){SS_EVENS(low, high), SS_ODDS(low, high)};
        }
        butterfly(radix, points, work + group * radix);
    }
}

static void transform_columns(ss_fft *fft, const float *samples, const float *window)
{
    if (fft->first_radix == 8)
        first_pass(fft, samples, window, 8);
    else
        first_pass(fft, samples, window, 4);
    const complexes *twiddles = fft->column_twiddles;
    const size_t rows = fft->rows;
    for (size_t span = fft->first_radix; span < rows; twiddles += 3 * span, span *= 4)
        for (size_t start = 0; start < rows; start += 4 * span) {
            complexes *x = fft->work + start;
            for (const complexes *w = twiddles; w < twiddles + 3 * span; w += 3, x++)
                butterfly4(x[0], times(x[span], w[0]), times(x[2 * span], w[1]), times(x[3 * span], w[2]), x, span);
        }
}

SS_INLINE void transpose(ss_vector square[SS_LANES])
{
    SS_UNROLL for (ss_vector *row = square; row < square + SS_LANES; row += 4) {
        const ss_vector a = SS_EVENS(row[0], row[1]), b = SS_ODDS(row[0], row[1]);
        const ss_vector c = SS_EVENS(row[2], row[3]), d = SS_ODDS(row[2], row[3]);
        row[0] = SS_EVENS(a, c);
        row[1] = SS_EVENS(b, d);
        row[2] = SS_ODDS(a, c);
        row[3] = SS_ODDS(b, d);
    }
#if SS_LANES == 8
    SS_UNROLL for (size_t k = 0; k < 4; k++) {
        const ss_vector upper = square[k], lower = square[k + 4];
        square[k] = SS_SHUFFLE(upper, lower, 0, 1, 2, 3, 8, 9, 10, 11);
        square[k + 4] = SS_SHUFFLE(upper, lower, 4, 5, 6, 7, 12, 13, 14, 15);
    }
#endif
}

static void transform_rows(ss_fft *fft)
{
    const size_t rows = fft->rows;
    const complexes *work = fft->work, *twiddles = fft->row_twiddles;
    float *re = fft->re, *im = fft->im;
    for (size_t first = 0; first < rows; first += SS_LANES) {
        ss_vector square_re[SS_LANES], square_im[SS_LANES];
        complexes points[8], bins[8];
        SS_UNROLL for (size_t k = 0; k < SS_LANES; k++) {
            const complexes row = times(work[first + k], twiddles[first + k]);
            square_re[k] = row.re;
            square_im[k] = row.im;
        }
        transpose(square_re);
        transpose(square_im);
        SS_UNROLL for (size_t k = 0; k < SS_LANES; k++)
            points[column_of_lane[k]] = (complexes){square_re[k], square_im[k]};
        butterfly(SS_LANES, points, bins);
        SS_UNROLL for (size_t k = 0; k < SS_LANES; k++) {
            ss_store(re + first + k * rows, bins[k].re);
            ss_store(im + first + k * rows, bins[k].im);
        }
    }
    re[rows * SS_LANES] = re[0];
    im[rows * SS_LANES] = im[0];
}

/* Writes the real and imaginary parts to `first` and `second`, or only the power to `first`. */
SS_INLINE void untangle(const ss_fft *fft, bool as_power, float *first, float *second)
{
    const size_t half = fft->rows * SS_LANES;
    const float *re = fft->re, *im = fft->im;
    const complexes *twiddle = fft->real_twiddles;
    for (size_t k = 0; k < half / 2; k += SS_LANES, twiddle++) {
        const size_t mirror = half - k - (SS_LANES - 1);
        const ss_vector mirror_re = ss_load(re + mirror), mirror_im = ss_load(im + mirror);
        const complexes z = {ss_load(re + k), ss_load(im + k)};
        const complexes conjugate = {SS_REVERSED(mirror_re), -SS_REVERSED(mirror_im)};
        const complexes even = plus(z, conjugate), odd = times(minus(z, conjugate), *twiddle);
        const complexes low = plus(even, odd), high = minus(even, odd);
        if (as_power) {
            const ss_vector high_power = ss_add_products(high.re * high.re, high.im, high.im);
            ss_store(first + k, ss_add_products(low.re * low.re, low.im, low.im));
            ss_store(first + mirror, SS_REVERSED(high_power));
        } else {
            ss_store(first + k, low.re);
            ss_store(second + k, low.im);
            ss_store(first + mirror, SS_REVERSED(high.re));
            ss_store(second + mirror, -SS_REVERSED(high.im));
        }
    }
    const float middle_re = 2 * re[half / 2], middle_im = -2 * im[half / 2];
    first[half / 2] = as_power ? middle_re * middle_re + middle_im * middle_im : middle_re;
    if (!as_power)
        second[half / 2] = middle_im;
}

SS_INLINE void transform(ss_fft *fft, const float *samples, const float *window, bool as_power, float *first,
                         float *second)
{
    float spaced[SQUARE_SIZE], small[2][SQUARE_SIZE / 2 + 1];
    const bool is_small = fft->size < SQUARE_SIZE;
    if (is_small)
        for (size_t i = 0; i < SQUARE_SIZE; i++)
            spaced[i] = i % 2 ? 0 : samples[i / 2] * (window ? window[i / 2] : 1);
    transform_columns(fft, is_small ? spaced : samples, is_small ? NULL : window);
    transform_rows(fft);
    untangle(fft, as_power, is_small ? small[0] : first, is_small ? small[1] : second);
    if (is_small) {
        memcpy(first, small[0], (fft->size / 2 + 1) * sizeof *first);
        if (!as_power)
            memcpy(second, small[1], (fft->size / 2 + 1) * sizeof *second);
    }
}

void ss_fft_forward(ss_fft *fft, const float *samples, const float *window, float *real, float *imaginary)
{
    transform(fft, samples, window, false, real, imaginary);
}

void ss_fft_power(ss_fft *fft, const float *samples, const float *window, float *power)
{
    transform(fft, samples, window, true, power, NULL);
}

static void set_twiddle(complexes *twiddle, size_t lane, double turns, double scale)
{
    twiddle->re[lane] = (float)(scale * cos(2 * SS_PI * turns));
    twiddle->im[lane] = (float)(-scale * sin(2 * SS_PI * turns));
}

static void plan(ss_fft *fft)
{
    const size_t rows = fft->rows, half = rows * SS_LANES, groups = rows / fft->first_radix;
    for (size_t group = 0; group < groups; group++)
        for (size_t digit = 1; digit < groups; digit *= 4)
            fft->first_rows[group] = (uint16_t)(fft->first_rows[group] * 4 + group / digit % 4);
    for (size_t lane = 0; lane < SS_LANES; lane++) {
        complexes *twiddle = fft->column_twiddles;
        for (size_t span = fft->first_radix; span < rows; span *= 4)
            for (size_t k = 0; k < span; k++)
                for (size_t leg = 1; leg < 4; leg++)
                    set_twiddle(twiddle++, lane, (double)(k * leg) / (double)(4 * span), 1);
        /* Untangling doubles every bin, which is undone here for free. */
        for (size_t row = 0; row < rows; row++)
            set_twiddle(fft->row_twiddles + row, lane, (double)(row * column_of_lane[lane]) / (double)half, 0.5);
        for (size_t row = 0; row < rows / 2; row++)
            set_twiddle(fft->real_twiddles + row, lane, 0.25 + (double)(row * SS_LANES + lane) / (double)(2 * half), 1);
    }
}

ss_fft *ss_fft_new(size_t size)
{
    if (size < SS_FFT_MIN_SIZE || size > SS_FFT_MAX_SIZE || (size & (size - 1)))
        return NULL;
    const size_t rows = (size < SQUARE_SIZE ? SQUARE_SIZE : size) / (2 * SS_LANES);
    ss_fft *fft = ss_allocate(sizeof *fft);
    complexes *memory = ss_allocate((4 * rows + rows / 2 + 2) * sizeof *memory);
    if (!fft || !memory) {
        ss_release(fft);
        ss_release(memory);
        return NULL;
    }
    fft->size = size;
    fft->rows = rows;
    fft->first_radix = rows & 0x5555 ? 4 : 8; /* leaves a power of four to the other passes */
    fft->work = memory;
    fft->column_twiddles = fft->work + rows;
    fft->row_twiddles = fft->column_twiddles + rows;
    fft->real_twiddles = fft->row_twiddles + rows;
    fft->re = (float *)(fft->real_twiddles + rows / 2);
    fft->im = fft->re + (rows + 2) * SS_LANES;
    plan(fft);
    return fft;
}

void ss_fft_free(ss_fft *fft)
{
    if (fft)
        ss_release(fft->work);
    ss_release(fft);
}
