#include "api/offline.h"
#include "tests/check.h"

enum { EDGES = 9, LONGEST = 4 };

static float scores[EDGES][LONGEST], shares[EDGES][LONGEST];
static double scratch[2 * EDGES];

/* The sum of exp(score) over all ways from one edge to another. */
static double weight(int from, int to)
{
    double sum = from == to;
    for (int length = 1; length <= LONGEST && from + length <= to; length++)
        sum += exp(scores[from][length - 1]) * weight(from + length, to);
    return sum;
}

int main(void)
{
    uint64_t seed = 1;
    for (int start = 0; start < EDGES; start++)
        for (int k = 0; k < LONGEST; k++)
            scores[start][k] = (start + k) % 5 == 4 ? -INFINITY : 3 * test_noise(&seed);
    double all = weight(0, EDGES - 1);
    CHECK_NEAR(ss_segment_shares(&scores[0][0], EDGES, LONGEST, &shares[0][0], scratch), log(all), 1e-5);
    for (int start = 0; start < EDGES; start++)
        for (int k = 0; k < LONGEST; k++)
            CHECK_NEAR(shares[start][k],
                       weight(0, start) * exp(scores[start][k]) * weight(start + k + 1, EDGES - 1) / all, 1e-5);

    const float hostile[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 0, 1};
    for (size_t trial = 0; trial < 500; trial++) {
        scores[trial % EDGES][trial % LONGEST] = hostile[trial % 7];
        size_t edges = trial % (EDGES + 1), longest = trial / 3 % (LONGEST + 1);
        ss_segment_shares(&scores[0][0], edges, longest, &shares[0][0], scratch);
        for (size_t index = 0; index < edges * longest; index++)
            CHECK(shares[index / LONGEST][index % LONGEST] >= 0 && shares[index / LONGEST][index % LONGEST] <= 1);
    }
    return 0;
}
