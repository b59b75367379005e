/* What all kernels share.
 *
 * The headers in this folder feed both the compiler and cffi, so they hold only includes, integer macros,
 * types and prototypes. */
#ifndef SS_API_CORE_H
#define SS_API_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SS_SAMPLE_RATE 44100
#define SS_BLOCK_SIZE 512

typedef enum {
    SS_WINDOW_RECTANGULAR,
    SS_WINDOW_HANN,
    SS_WINDOW_HAMMING,
    SS_WINDOW_BARTLETT,
    SS_WINDOW_TRIANGULAR,
    SS_WINDOW_BARTLETT_HANN,
    SS_WINDOW_BLACKMAN,
    SS_WINDOW_BLACKMAN_HARRIS,
    SS_WINDOW_COUNT
} ss_window;

/* Whether this processor runs the AVX2 build of the kernels. */
bool ss_cpu_has_avx2(void);

#endif
