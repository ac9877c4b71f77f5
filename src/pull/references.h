#pragma once

#include "forces/provider.h"
#include "gpu_utils/forecast.h"

namespace quadrille {

/// The reference values of the pull coordinates at the coming steps, on a device: see `referencesAt`.
class References {
public:
    /// The settings must outlive it. It begins with the steps on either side of the first.
    References(Device& device, const RunSettings& settings);

    /// Throws InputError if a value is one that its coordinate can't have. It costs nothing unless the values
    /// move.
    void prepare(const Steps& steps);

    [[nodiscard]] const Buffer<float>& ring() const { return forecast_.ring(); }

private:
    void foresee(const Steps& steps);
    void check(double time) const;

    const RunSettings& settings_;
    const std::vector<PullCoordinate>& coordinates_;
    bool dependsOnTime_;
    Forecast<float> forecast_;
    std::optional<double> frameTime_; ///< that the forecast is for, in a rerun
};

} // namespace quadrille
