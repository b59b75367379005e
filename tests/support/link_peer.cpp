// A Link peer on Ableton's own headers. It starts at the tempo in its argument, and takes a new one from each line of
// input. Fifty times a second it prints the Unix time, its peers, the tempo and its count of beats, in bars of four.

#include <ableton/Link.hpp>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <poll.h>

int main(int, char **arguments)
{
    ableton::Link link(std::atof(arguments[1]));
    link.enable(true);
    for (pollfd input{0, POLLIN, 0};;) {
        if (poll(&input, 1, 20) > 0) {
            char line[64];
            if (!std::fgets(line, sizeof line, stdin))
                return 0;
            auto state = link.captureAppSessionState();
            state.setTempo(std::atof(line), link.clock().micros());
            link.commitAppSessionState(state);
        }
        const auto state = link.captureAppSessionState();
        const auto before = link.clock().micros();
        const std::chrono::duration<double> unix_time = std::chrono::system_clock::now().time_since_epoch();
        if (link.clock().micros() - before > std::chrono::microseconds(200))
            continue;
        std::printf("%.6f %zu %.4f %.6f\n", unix_time.count(), link.numPeers(), state.tempo(), state.beatAtTime(before, 4));
        std::fflush(stdout);
    }
}
