/* Windows has no aligned_alloc(), and its substitute needs a free() of its own. Aligning by hand on every system
 * lets the sanitizer on Linux find a wrong pairing. */
#include "dsp/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 64 };

void *ss_allocate(size_t bytes)
{
    const size_t rounded = (bytes / LINE + 1) * LINE;
    unsigned char *block = malloc(LINE + rounded);
    if (!block)
        return NULL;
    const unsigned char skipped = (unsigned char)(LINE - (uintptr_t)block % LINE);
    block[skipped - 1] = skipped;
    return memset(block + skipped, 0, rounded);
}

void ss_release(void *memory)
{
    unsigned char *start = memory;
    if (start)
        free(start - start[-1]);
}
