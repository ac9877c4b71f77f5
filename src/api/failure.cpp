#include "api/failure.h"

#include <quadrille/quadrille.h>

#include <algorithm>
#include <array>

namespace quadrille::api {

int statusOfCurrentException() noexcept
{
    try {
        throw;
    } catch (const Failure& failure) {
        return failure.status;
    } catch (const InputError&) {
        return QDR_ERROR_ARGUMENT;
    } catch (const UnsupportedError&) {
        return QDR_ERROR_UNSUPPORTED;
    } catch (const DeviceError&) {
        return QDR_ERROR_DEVICE;
    } catch (const SimulationError&) {
        return QDR_ERROR_NUMERICAL;
    } catch (const BadResultError&) {
        return QDR_ERROR_NUMERICAL;
    } catch (const CallbackError&) {
        return QDR_ERROR_CALLBACK;
    } catch (const OutputError&) {
        return QDR_ERROR_OUTPUT;
    } catch (const std::bad_alloc&) {
        return QDR_ERROR_MEMORY;
    } catch (...) {
        return QDR_ERROR_INTERNAL;
    }
}

void failTogether(const Communicator& ranks, const std::function<void()>& work)
{
    if (ranks.isAlone()) return work();
    int status = QDR_OK;
    std::string message;
    try {
        work();
    } catch (const std::exception& error) {
        status = statusOfCurrentException();
        message = error.what();
    }
    const std::optional<int> lowest = ranks.lowestWhere(status != QDR_OK);
    if (!lowest) return;
    status = static_cast<int>(ranks.sumOf(ranks.rank() == *lowest ? status : 0));
    throw Failure(status, fmt::format("On rank {}: {}", *lowest, ranks.broadcast(message, *lowest)));
}

void requireSame(const Communicator& ranks, std::uint64_t fingerprint, std::string_view what)
{
    const auto own = static_cast<double>(fingerprint >> 11); // which a double holds exactly
    std::array extremes{own, -own};
    ranks.maximise(extremes);
    if (extremes[0] == -extremes[1]) return;
    const std::vector<double> all = ranks.allGather(std::span(&own, 1));
    throw InputError("{} must be the same on every rank. Rank {} differs from rank 0.", what,
                     std::ranges::adjacent_find(all, std::not_equal_to()) - all.begin() + 1);
}

void requireIndices(const char* name, std::span<const int> indices, int end)
{
    for (size_t n = 0; n < indices.size(); ++n)
        if (indices[n] < 0 || indices[n] >= end)
            throw InputError("{}[{}] is {}, but must be from 0 to {}.", name, n, indices[n], end - 1);
}

} // namespace quadrille::api
