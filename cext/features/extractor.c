/* Cuts samples into blocks, and lays each block's features out as a row. */
#include <float.h>
#include <stdlib.h>

#include "dsp/denormals.h"
#include "dsp/memory.h"
#include "features/meter.h"

struct ss_extractor {
    ss_meter *meter;
    size_t dimensions, widths[SS_FEATURE_COUNT];
    const float **columns; /* where the meter leaves each column's value */
    size_t pending_count;
    float pending[SS_BLOCK_SIZE];
};

static bool lay_out(ss_extractor *extractor, const ss_feature *features, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ss_meter_values(extractor->meter, features[i], &extractor->widths[features[i]]);
        extractor->dimensions += extractor->widths[features[i]];
    }
    const float **column = extractor->columns = calloc(extractor->dimensions, sizeof *column);
    for (size_t i = 0, width; column && i < count; i++) {
        const float *values = ss_meter_values(extractor->meter, features[i], &width);
        for (size_t k = 0; k < width; k++)
            *column++ = values + k;
    }
    return column;
}

ss_extractor *ss_extractor_new(const ss_feature *features, size_t count, const ss_feature_settings *settings)
{
    ss_wanted wanted = 0;
    for (size_t i = 0; i < count; i++) {
        if ((unsigned)features[i] >= SS_FEATURE_COUNT || wanted >> features[i] & 1)
            return NULL;
        wanted |= (ss_wanted)1 << features[i];
    }
    ss_extractor *extractor = wanted ? ss_allocate(sizeof *extractor) : NULL;
    if (extractor && (extractor->meter = ss_meter_new(wanted, settings)) && lay_out(extractor, features, count))
        return extractor;
    ss_extractor_free(extractor);
    return NULL;
}

void ss_extractor_free(ss_extractor *extractor)
{
    if (extractor) {
        ss_meter_free(extractor->meter);
        free(extractor->columns);
    }
    ss_release(extractor);
}

size_t ss_extractor_dimensions(const ss_extractor *extractor)
{
    return extractor->dimensions;
}

size_t ss_extractor_width(const ss_extractor *extractor, ss_feature feature)
{
    return (unsigned)feature < SS_FEATURE_COUNT ? extractor->widths[feature] : 0;
}

size_t ss_extractor_rows_for(const ss_extractor *extractor, size_t sample_count)
{
    return (extractor->pending_count + sample_count) / SS_BLOCK_SIZE;
}

static void write_row(ss_extractor *extractor, const float *block, float *row)
{
    ss_meter_push(extractor->meter, block);
    for (size_t i = 0; i < extractor->dimensions; i++) {
        /* The squares of a power spectrum can overflow, far over full scale. */
        const float value = *extractor->columns[i];
        row[i] = fabsf(value) <= FLT_MAX ? value : 0;
    }
}

size_t ss_extractor_process(ss_extractor *extractor, const float *samples, size_t sample_count, float *rows)
{
    const ss_float_mode mode = ss_denormals_off();
    size_t written = 0;
    while (sample_count) {
        const size_t missing = SS_BLOCK_SIZE - extractor->pending_count;
        const size_t taken = sample_count < missing ? sample_count : missing;
        const float *block = samples;
        if (taken < SS_BLOCK_SIZE) {
            memcpy(extractor->pending + extractor->pending_count, samples, taken * sizeof *samples);
            extractor->pending_count = (extractor->pending_count + taken) % SS_BLOCK_SIZE;
            block = extractor->pending;
        }
        if (taken == missing)
            write_row(extractor, block, rows + written++ * extractor->dimensions);
        samples += taken;
        sample_count -= taken;
    }
    ss_denormals_restore(mode);
    return written;
}

void ss_extractor_reset(ss_extractor *extractor)
{
    extractor->pending_count = 0;
    ss_meter_reset(extractor->meter);
}
