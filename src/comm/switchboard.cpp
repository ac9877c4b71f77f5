#include "comm/switchboard.h"

#include "comm/transport.h"
#include "core/errors.h"
#include "core/parcel.h"
#include "core/stopwatch.h"

#include <algorithm>

namespace quadrille {

Switchboard::Switchboard(Communicator job, std::vector<int> homes)
    : job_(std::move(job)), homes_(std::move(homes)), outcomes_(homes_.size()), bells_(homes_.size())
{
    if (!job_.isAlone() && std::ranges::count(homes_, job_.rank()) > 1 && !job_.transport().servesThreads())
        throw UnsupportedError("This MPI library serves only one thread, so a rank can't run several "
                               "simulations. Start a rank for each, or one process without mpirun.");
}

void Switchboard::deliver(Letter letter)
{
    if (letter.to != everyone) {
        unread_[{letter.from, letter.to}].push_back(std::move(letter.text));
        return bells_[letter.to].notify_one();
    }
    if (!outcomes_[letter.from]) outcomes_[letter.from] = letter.text.front();
    for (std::condition_variable& bell : bells_)
        bell.notify_one();
    endBell_.notify_all();
}

void Switchboard::dispatch(int rank, Letter letter)
{
    if (rank == job_.rank()) return deliver(std::move(letter));
    Parcel parcel;
    parcel(letter.from, letter.to, letter.text);
    job_.transport().sendLetter(rank, parcel.take());
}

/// MPI has to be asked. The pauses are a small share of the time that has been waited, so that they delay
/// little, and a rank that waits long leaves its cores to others.
void Switchboard::await(std::unique_lock<std::mutex>& lock, std::condition_variable& bell,
                        const std::function<bool()>& isDone, double patience)
{
    constexpr double shareOfWait = 0.02, longestPause = 0.01;
    for (const Stopwatch waited; waited.seconds() < patience;) {
        if (!job_.isAlone())
            for (std::string& bytes : job_.transport().takeLetters()) {
                Letter letter;
                Parcel(std::move(bytes))(letter.from, letter.to, letter.text);
                deliver(std::move(letter));
            }
        if (isDone()) return;
        const double pause = job_.isAlone() ? 1 : std::min(shareOfWait * waited.seconds(), longestPause);
        bell.wait_for(lock, std::chrono::duration<double>(pause));
    }
}

void Switchboard::send(int from, int to, std::string message)
{
    const std::scoped_lock lock(mutex_);
    dispatch(homes_[to], {from, to, std::move(message)});
}

std::optional<std::string> Switchboard::receive(int from, int to)
{
    std::unique_lock lock(mutex_);
    std::deque<std::string>& unread = unread_[{from, to}];
    // A letter that this rank left half sent would keep its receiver waiting until the next call. But once a
    // simulation has ended, some rank may never take another.
    const auto isSending = [&] {
        return !job_.isAlone() && job_.transport().hasUnsentLetters() &&
               std::ranges::none_of(outcomes_, &std::optional<char>::has_value);
    };
    await(
        lock, bells_[to], [&] { return outcomes_[from] || (!unread.empty() && !isSending()); }, forever);
    if (unread.empty()) return {};
    std::string message = std::move(unread.front());
    unread.pop_front();
    return message;
}

void Switchboard::end(int simulation, char outcome)
{
    const std::scoped_lock lock(mutex_);
    for (int rank = 0; rank < job_.size(); ++rank)
        dispatch(rank, {simulation, everyone, {outcome}});
}

std::optional<char> Switchboard::outcomeOf(int simulation, double patience)
{
    std::unique_lock lock(mutex_);
    await(
        lock, endBell_, [&] { return outcomes_[simulation].has_value(); }, patience);
    return outcomes_[simulation];
}

} // namespace quadrille
