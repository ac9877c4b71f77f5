// Signals belong to the whole process, so a run sees them only if its caller hands them on.
#pragma once

namespace quadrille {

struct Signals {
    /// No signal has this number. The library's caller has asked for the stop.
    static constexpr int byCaller = 1000;

    int stop = 0;          ///< SIGTERM or SIGINT, once either has come
    bool progress = false; ///< whether SIGUSR1 has come since the last poll
};

} // namespace quadrille
