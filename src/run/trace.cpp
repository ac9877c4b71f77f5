#include "run/trace.h"

#include "core/errors.h"
#include "fileio/output_file.h"
#include "hardware/inventory.h"

#include <nlohmann/json.hpp>

namespace quadrille {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<const char*, 1 + streamCount> trackNames = {
    "Host",           "Kernels",         "Kernels of the halo", "Kernels of the mesh",
    "Bonded kernels", "Kinetic kernels", "Perturbed kernels",   "Bias kernels"};

/// Returns once every rank has come.
std::int64_t capacityOf(const Communicator& ranks, std::int64_t asked)
{
    constexpr std::int64_t ofAllRanks = 500'000, leastOfOne = 10'000;
    const std::int64_t rankCount = ranks.sumOf(1);
    return asked > 0 ? asked : std::max(ofAllRanks / rankCount, leastOfOne);
}

double microseconds(Timeline::Time time)
{
    return std::chrono::duration<double, std::micro>(time).count();
}

} // namespace

Trace::Trace(Communicator ranks, std::int64_t capacity)
    : ranks_(std::move(ranks)), timeline_(capacityOf(ranks_, capacity))
{
}

Trace::~Trace()
{
    try {
        append(takeEvents());
    } catch (const std::exception&) { // the results are safe, and another error may be on its way out
    }
}

void Trace::create(std::filesystem::path path)
{
    if (std::error_code absent; std::filesystem::is_fifo(path, absent))
        throw OutputError("Can't write a trace to {}: it is a pipe, and not a file.", path.string());
    path_ = std::move(path);
}

bool Trace::flush()
{
    if (fullCount_ == ranks_.size()) return false;
    const Phase phase(&timeline_, "trace");
    const std::string own = takeEvents();
    const std::vector<char> all = joined(ranks_.gather(std::vector(own.begin(), own.end())));
    append({all.data(), all.size()});
    return std::exchange(fullCount_, ranks_.sumOf(isCutOff_ ? 1 : 0)) == 0 && fullCount_ > 0;
}

std::string Trace::takeEvents()
{
    // Viewers take these for an operating system's numbers: none is 0, and no two threads share one.
    const int process = 10 * (ranks_.rank() + 1);
    std::string text;
    const auto add = [&](const char* kind, std::string_view name, int track, const Json& more) {
        Json event = {{"ph", kind}, {"name", name}, {"pid", process}, {"tid", process + track}};
        event.update(more);
        text += ",\n" + event.dump(-1, ' ', false, Json::error_handler_t::replace);
    };
    if (!std::exchange(isNamed_, true)) {
        add("M", "process_name", 0,
            {{"args", {{"name", fmt::format("Rank {} on {}", ranks_.rank(), hostName())}}}});
        for (int track = 0; track < std::ssize(trackNames); ++track)
            add("M", "thread_name", track, {{"args", {{"name", trackNames[track]}}}});
    }
    for (const auto& [name, stream, start, end] : timeline_.take())
        add("X", name, stream ? 1 + static_cast<int>(*stream) : 0,
            {{"cat", stream ? "kernel" : "phase"},
             {"ts", microseconds(start)},
             {"dur", microseconds(end - start)}});
    if (timeline_.isFull() && !std::exchange(isCutOff_, true))
        add("i", "The trace is full: the rest of the run is left out", 0,
            {{"s", "p"}, {"ts", microseconds(timeline_.now())}});
    return text;
}

void Trace::append(std::string_view events)
{
    if (path_.empty() || events.empty()) return;
    std::string text(events);
    if (keptBytes_ == 0) text.front() = '[';
    OutputFile(path_, keptBytes_).write(text + "\n]\n");
    keptBytes_ += std::ssize(text);
}

} // namespace quadrille
