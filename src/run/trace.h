// The timelines of all ranks in one file, in Chrome's trace-event format, which Perfetto opens.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/timeline.h"

#include <filesystem>

namespace quadrille {

/// The file is whole after every `flush`, and so stays valid however the run ends.
class Trace {
public:
    /// All ranks make it together, which sets their clocks against each other. Each keeps `capacity` events;
    /// 0 chooses.
    explicit Trace(Communicator ranks, std::int64_t capacity = 0);
    /// Adds what the first rank has not yet written, such as the way to an error.
    ~Trace();
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;

    [[nodiscard]] Timeline& timeline() { return timeline_; }

    /// For the first rank, before the first `flush`. Both throw OutputError.
    void create(std::filesystem::path path);
    /// All ranks call it together. True at the first call that finds a rank's timeline full.
    bool flush();

private:
    /// Each with a comma before it.
    [[nodiscard]] std::string takeEvents();
    void append(std::string_view events);

    Communicator ranks_;
    Timeline timeline_;
    std::filesystem::path path_;
    std::int64_t keptBytes_ = 0; ///< all of the file but its closing bracket
    bool isNamed_ = false, isCutOff_ = false;
    std::int64_t fullCount_ = 0; ///< of the ranks
};

} // namespace quadrille
