#include "domdec/first_rank.h"

#include "core/errors.h"

namespace quadrille {
namespace {

/// It travels as the last byte, after the result or the message.
enum class Outcome : char {
    Done,
    BadInput,
    Unsupported,
    BadOutput,
    BadDevice,
    BadCallback,
    BadResult,
    BlownUp,
    OtherError
};

Outcome outcomeOf(const Error& error)
{
    if (dynamic_cast<const InputError*>(&error) != nullptr) return Outcome::BadInput;
    if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) return Outcome::Unsupported;
    if (dynamic_cast<const OutputError*>(&error) != nullptr) return Outcome::BadOutput;
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) return Outcome::BadDevice;
    if (dynamic_cast<const CallbackError*>(&error) != nullptr) return Outcome::BadCallback;
    if (dynamic_cast<const BadResultError*>(&error) != nullptr) return Outcome::BadResult;
    return dynamic_cast<const SimulationError*>(&error) != nullptr ? Outcome::BlownUp : Outcome::OtherError;
}

} // namespace

std::string bytesFromFirst(const Communicator& ranks, const std::function<std::string()>& work)
{
    if (ranks.isAlone()) return work();
    std::string bytes;
    try {
        if (ranks.isFirst()) bytes = work() + static_cast<char>(Outcome::Done);
    } catch (const Error& error) {
        bytes = std::string(error.what()) + static_cast<char>(outcomeOf(error));
    }
    bytes = ranks.broadcast(std::move(bytes));
    const auto outcome = static_cast<Outcome>(bytes.back());
    bytes.pop_back();
    switch (outcome) {
    case Outcome::Done: return bytes;
    case Outcome::BadInput: throw InputError("{}", bytes);
    case Outcome::Unsupported: throw UnsupportedError("{}", bytes);
    case Outcome::BadOutput: throw OutputError("{}", bytes);
    case Outcome::BadDevice: throw DeviceError("{}", bytes);
    case Outcome::BadCallback: throw CallbackError("{}", bytes);
    case Outcome::BadResult: throw BadResultError("{}", bytes);
    case Outcome::BlownUp: throw SimulationError("{}", bytes);
    default: throw Error("{}", bytes);
    }
}

} // namespace quadrille
