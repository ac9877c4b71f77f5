#pragma once

#include "comm/communicator.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>

namespace quadrille {

/// Messages between the simulations of a job, whichever threads and ranks run them. Nothing here is
/// collective, so a simulation that has failed can keep none of the others waiting.
///
/// Any thread may call it. Meanwhile no other thread of the process may use MPI.
class Switchboard {
public:
    static constexpr double forever = std::numeric_limits<double>::infinity();

    /// `homes` has the rank of the job at which each simulation gets its messages. Throws UnsupportedError if
    /// several have this rank, and MPI serves only one thread.
    Switchboard(Communicator job, std::vector<int> homes);

    /// It does not wait.
    void send(int from, int to, std::string message);
    /// Waits for the next message between the two. Nothing if the sender has ended without one.
    std::optional<std::string> receive(int from, int to);

    /// Tells every rank how a simulation has ended. The first word that a rank hears stands.
    void end(int simulation, char outcome);
    /// Waits for that word. Nothing if it has not come within so many seconds.
    std::optional<char> outcomeOf(int simulation, double patience = forever);

private:
    struct Letter {
        int from = 0, to = 0; ///< `to` is `everyone` for an outcome
        std::string text;
    };
    static constexpr int everyone = -1;

    void deliver(Letter letter);
    void dispatch(int rank, Letter letter);
    /// `bell` rings when this process has changed what `isDone` looks at.
    void await(std::unique_lock<std::mutex>& lock, std::condition_variable& bell,
               const std::function<bool()>& isDone, double patience);

    Communicator job_;
    std::vector<int> homes_;
    std::mutex mutex_;
    std::map<std::pair<int, int>, std::deque<std::string>> unread_; ///< by sender and receiver
    std::vector<std::optional<char>> outcomes_;
    std::vector<std::condition_variable> bells_; ///< by receiver
    std::condition_variable endBell_;
};

} // namespace quadrille
