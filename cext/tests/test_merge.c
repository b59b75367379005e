#include "api/merge.h"
#include "tests/check.h"

enum { COUNT = 700, MOST_DIMENSIONS = 9 };

static float hostile(uint64_t *seed)
{
    static const float odd[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 1e-42f, 0};
    const float value = test_noise(seed);
    return value > 0.8f ? odd[(size_t)(value * 1e5f) % (sizeof odd / sizeof *odd)] : value;
}

static void finds_two_steps(ss_cost cost)
{
    float frames[90], mean;
    int32_t removed[89];
    int64_t edges[4];
    double costs[89];
    ss_merge *merge = ss_merge_new(1, 80, 8, cost);
    for (int i = 0; i < 90; i++) {
        frames[i] = i < 30 ? 0 : i < 70 ? 1 : 5;
        ss_merge_push(merge, frames + i);
    }
    CHECK(ss_merge_best(merge, 3, edges, costs) == 3);
    CHECK(edges[0] == 10 && edges[1] == 30 && edges[2] == 70 && edges[3] == 90);
    CHECK_NEAR(costs[1], cost == SS_COST_WARD ? 20.0 * 40 / 60 : 1, 1e-12);
    ss_merge_mean(merge, 69.5, 71, &mean);
    CHECK_NEAR(mean, 11.0 / 3, 1e-6);
    ss_merge_free(merge);
    CHECK(ss_merge_all(frames, 90, 1, cost, removed, costs));
    CHECK(removed[0] == 1 && removed[87] == 30 && removed[88] == 70);
}

static void survives_hostile_input(uint64_t seed)
{
    static float frames[COUNT * MOST_DIMENSIONS];
    static int32_t removed[COUNT];
    static double costs[COUNT];
    const int dimensions = 1 + (int)(seed % MOST_DIMENSIONS), horizon = 1 + (int)(seed * seed % 300);
    const ss_cost cost = seed % 2 ? SS_COST_WARD : SS_COST_GREEDY;
    ss_merge *merge = ss_merge_new(dimensions, horizon, 4 + (int)(seed % 23), cost);
    for (int i = 0; i < COUNT * dimensions; i++)
        frames[i] = hostile(&seed);
    for (int i = 0; i < COUNT; i++) {
        ss_merge_push(merge, frames + i * dimensions);
        if (test_noise(&seed) > 0.97f)
            ss_merge_forget(merge, i + (int)(30 * test_noise(&seed)));
        int64_t edges[7];
        float mean[MOST_DIMENSIONS];
        const int segments = ss_merge_best(merge, 6, edges, costs);
        CHECK(edges[0] == ss_merge_first(merge) && edges[0] >= i + 1 - horizon && edges[segments] == i + 1);
        for (int j = 0; j < segments; j++)
            CHECK(edges[j] < edges[j + 1] && isfinite(costs[j]));
        ss_merge_mean(merge, i * hostile(&seed), i + hostile(&seed), mean);
        CHECK(isfinite(mean[0]));
    }
    ss_merge_free(merge);

    ss_score score;
    CHECK(ss_merge_all(frames, COUNT, dimensions, cost, removed, costs) && isfinite(costs[COUNT - 2]));
    CHECK(ss_score_edges(frames, COUNT, dimensions, (double[]){0.5, 0.5, 33.3, 64, COUNT}, 4, &score));
    CHECK(isfinite(score.ds) && fabs(score.di) <= 1);
    CHECK(!ss_score_edges(frames, COUNT, dimensions, (double[]){0, NAN, COUNT}, 2, &score));
    CHECK(!ss_score_edges(frames, COUNT, dimensions, (double[]){0, COUNT + 1}, 1, &score));
}

int main(void)
{
    finds_two_steps(SS_COST_WARD);
    finds_two_steps(SS_COST_GREEDY);
    for (uint64_t seed = 0; seed < 30; seed++)
        survives_hostile_input(seed);
    CHECK(!ss_merge_new(0, 10, 10, SS_COST_WARD) && !ss_merge_new(1, 0, 10, SS_COST_WARD));
    CHECK(!ss_merge_new(1, 10, 3, SS_COST_WARD) && !ss_merge_all(NULL, 0, 1, SS_COST_WARD, NULL, NULL));
    return 0;
}
