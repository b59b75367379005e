#include "api/offline.h"
#include "tests/check.h"

enum { CANDIDATES = 11, DIMENSIONS = 3, SEGMENTS = 13 };

static double positions[CANDIDATES], sums[DIMENSIONS][CANDIDATES];
static double explained[CANDIDATES][SEGMENTS + 1], scratch[CANDIDATES];

static void solve(size_t candidates, size_t dimensions, size_t segments)
{
    ss_optimal_explained(positions, &sums[0][0], candidates, dimensions, segments, &explained[0][0], scratch);
}

static double by_trying_all(int start, int segments)
{
    if (start == CANDIDATES - 1 || segments == 0)
        return start == CANDIDATES - 1 && segments == 0 ? 0 : -INFINITY;
    double best = -INFINITY;
    for (int end = start + 1; end < CANDIDATES; end++) {
        double square = 0;
        for (int dimension = 0; dimension < DIMENSIONS; dimension++)
            square += pow(sums[dimension][end] - sums[dimension][start], 2);
        best = fmax(best, square / (positions[end] - positions[start]) + by_trying_all(end, segments - 1));
    }
    return best;
}

int main(void)
{
    uint64_t seed = 1;
    for (int index = 1; index < CANDIDATES; index++) {
        positions[index] = positions[index - 1] + 1 + index % 3;
        for (int dimension = 0; dimension < DIMENSIONS; dimension++)
            sums[dimension][index] = sums[dimension][index - 1] + test_noise(&seed);
    }
    solve(CANDIDATES, DIMENSIONS, SEGMENTS);
    for (int segments = 1; segments < CANDIDATES; segments++)
        CHECK_NEAR(explained[CANDIDATES - 1][segments], by_trying_all(0, segments), 1e-9);
    CHECK(explained[CANDIDATES - 1][CANDIDATES] == -INFINITY);

    const double hostile[] = {NAN, INFINITY, -INFINITY, 1e308, 0};
    for (size_t trial = 0; trial < 200; trial++) {
        sums[trial % DIMENSIONS][trial % CANDIDATES] = hostile[trial % 5];
        positions[trial * 7 % CANDIDATES] = hostile[trial % 4];
        size_t candidates = trial % (CANDIDATES + 1), segments = trial % (SEGMENTS + 1);
        solve(candidates, trial % (DIMENSIONS + 1), segments);
        for (size_t index = 0; index < candidates * (segments + 1); index++)
            CHECK(!isnan(explained[index / (SEGMENTS + 1)][index % (SEGMENTS + 1)]));
    }
    return 0;
}
