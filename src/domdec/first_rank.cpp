#include "domdec/first_rank.h"

#include "core/errors.h"

#include <algorithm>
#include <array>

namespace quadrille {
namespace {

struct ErrorKind {
    bool (*includes)(const Error& error);
    void (*raise)(const std::string& message);
};

template <typename Kind>
constexpr ErrorKind kindOf{[](const Error& error) { return dynamic_cast<const Kind*>(&error) != nullptr; },
                           [](const std::string& message) { throw Kind("{}", message); }};

/// Any other is a plain Error, whose number follows theirs.
constexpr std::array errorKinds{kindOf<InputError>,     kindOf<UnsupportedError>, kindOf<OutputError>,
                                kindOf<DeviceError>,    kindOf<CallbackError>,    kindOf<BadResultError>,
                                kindOf<SimulationError>};

} // namespace

std::string bytesFromFirst(const Communicator& ranks, const std::function<std::string()>& work)
{
    if (ranks.isAlone()) return work();
    // The last byte is zero after a result. After a message it is the kind of the error, counting from 1.
    std::string bytes;
    try {
        if (ranks.isFirst()) bytes = work() + '\0';
    } catch (const Error& error) {
        const auto* kind =
            std::ranges::find_if(errorKinds, [&](ErrorKind one) { return one.includes(error); });
        bytes = std::string(error.what()) + static_cast<char>(kind - errorKinds.begin() + 1);
    }
    bytes = ranks.broadcast(std::move(bytes));
    const char outcome = bytes.back();
    bytes.pop_back();
    if (outcome == 0) return bytes;
    if (outcome <= std::ssize(errorKinds)) errorKinds[outcome - 1].raise(bytes);
    throw Error("{}", bytes);
}

} // namespace quadrille
