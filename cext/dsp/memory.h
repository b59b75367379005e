/* Memory that vectors can live in. */
#ifndef SS_DSP_MEMORY_H
#define SS_DSP_MEMORY_H

#include <stddef.h>

/* Zeroed memory that starts on a cache line, or NULL. */
void *ss_allocate(size_t bytes);
/* Takes what ss_allocate() gave, or NULL. Neither it nor free() can stand in for the other. */
void ss_release(void *memory);

#endif
