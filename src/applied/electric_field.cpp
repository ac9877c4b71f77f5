#include "applied/kernels/electric_field.h"
#include "forces/kinds.h"
#include "gpu_utils/forecast.h"
#include "gpu_utils/program.h"

namespace quadrille {
namespace {

constexpr double electronVolt = 96.48533212; ///< kJ/mol

class ElectricField final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    /// A perturbed atom keeps the charge of state A, as in GROMACS: the field has no energy that dH/dl could
    /// count.
    void adopt() override
    {
        const Topology& share = domain_.topology();
        std::vector<float> charges(share.homeCount());
        for (int atom = 0; atom < share.homeCount(); ++atom)
            charges[atom] = static_cast<float>(share.endsOf(share.atoms[atom]).charge[0]);
        charges_.store(charges);
    }

    void prepare(const Steps& steps) override
    {
        if (std::exchange(frameTime_, steps.time) != steps.time) forecast_.forget();
        forecast_.prepare(steps.first, steps.end, [&](std::int64_t step, int /*column*/) {
            const double time = steps.time.value_or(input_.settings.timeAt(step));
            const auto& [x, y, z] = input_.settings.electricField;
            return toFloat4(electronVolt * Vec3{x.at(time), y.at(time), z.at(time)});
        });
    }

    void add(const ForceCall& call) override
    {
        program_.launch(NAMED(addFieldForces), domain_.topology().homeCount(), forecast_.ring(), charges_,
                        call.particles.forces, call.particles.status);
    }

private:
    Program program_{device_, "applied/kernels/electric_field.h"};
    Buffer<float> charges_{device_, 0}; ///< of the home atoms
    Forecast<Float4> forecast_{device_, /*interval=*/1, /*delay=*/0, /*width=*/1};
    std::optional<double> frameTime_; ///< that the forecast is for, in a rerun
};

} // namespace

const ForceKind electricField{
    .isIn = [](const RunInput& input) { return hasField(input.settings.electricField); },
    .make = makeProvider<ElectricField>};

} // namespace quadrille
