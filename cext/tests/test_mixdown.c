#include "api/mixdown.h"
#include "tests/check.h"

#define FRAMES 20000
#define MOST_CHANNELS 7

static float frames[FRAMES * MOST_CHANNELS], whole[FRAMES], pieces[FRAMES];

static void hostile_input_gives_the_same_finite_mix_in_any_pieces(size_t channels, uint64_t seed)
{
    const float hostile[] = {NAN, INFINITY, -INFINITY, 3e38f, 1e-42f, 9e9f};
    for (size_t i = 0; i < FRAMES * channels; i++)
        frames[i] = i % 997 == 0 ? hostile[i % 6] : i % channels == 1 ? -frames[i - 1] : test_noise(&seed);
    ss_mixdown *first = ss_mixdown_new(channels), *second = ss_mixdown_new(channels);
    CHECK(isfinite(ss_mixdown_process(first, frames, FRAMES, whole)));
    for (size_t done = 0, count; done < FRAMES; done += count) {
        count = (size_t)fminf(3000 * fabsf(test_noise(&seed)), (float)(FRAMES - done));
        ss_mixdown_process(second, frames + done * channels, count, pieces + done);
    }
    for (size_t i = 0; i < FRAMES; i++)
        CHECK(isfinite(whole[i]) && whole[i] == pieces[i]);
    ss_mixdown_free(first);
    ss_mixdown_free(second);
}

int main(void)
{
    CHECK(!ss_mixdown_new(0));
    for (size_t channels = 1; channels <= MOST_CHANNELS; channels++)
        hostile_input_gives_the_same_finite_mix_in_any_pieces(channels, channels);
    return 0;
}
