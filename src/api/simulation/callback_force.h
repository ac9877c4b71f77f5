#pragma once

#include "external/external_force.h"

#include <quadrille/quadrille.h>

#include <variant>

namespace quadrille::api {

/// The arguments of qdr_simulation_add_force, or of its twin for CUDA, as they were given.
struct ForceArguments {
    const char* name;
    int atomCount;
    const int* numbers;
    int hasVirial;
    std::variant<qdr_force_callback, qdr_force_callback_cuda> callback;
    void* data;
};

/// The user's own force, as the engine calls it.
class CallbackForce final : public ExternalForce {
public:
    /// Throws InputError for a bad argument.
    CallbackForce(const ForceArguments& given, int systemSize, bool mayUseCuda);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] bool hasVirial() const { return hasVirial_; }
    /// Of all that the ranks must agree on.
    [[nodiscard]] std::uint64_t fingerprint() const;

    [[nodiscard]] bool isOnDevice() const override;
    [[nodiscard]] std::optional<ExternalRequest> request(std::int64_t step, bool wantsEnergy) override;
    void compute(ExternalCall& call) override;

private:
    std::string name_;
    std::vector<int> atoms_;
    bool hasVirial_, mayUseCuda_;
    decltype(ForceArguments::callback) callback_;
    void* data_;
};

} // namespace quadrille::api
