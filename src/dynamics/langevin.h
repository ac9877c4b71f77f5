#pragma once

#include "core/units.h"
#include "dynamics/integrator.h"
#include "dynamics/kernels/langevin.h"

namespace quadrille {

/// The `sd` integrator: leap-frog, with an impulse of friction and noise half way through each drift.
/// Goga, Rzepiela, de Vries, Marrink and Berendsen, J. Chem. Theory Comput. 8, 3637 (2012).
class Langevin final : public Integrator {
public:
    explicit Langevin(const IntegratorSetup& setup) : Integrator(setup) { numberAtoms(); }

    void adopt() override
    {
        Integrator::adopt();
        numberAtoms();
    }

    void prepare(std::int64_t first, std::int64_t end) override
    {
        Integrator::prepare(first, end);
        forecast_.prepare(first, end, [&](std::int64_t step, int bath) {
            const TemperatureGroup& group = settings_.thermostat.groups[bath];
            if (group.couplingTime <= 0) return Float2{};
            const double loss = -std::expm1(-settings_.timeStep / group.couplingTime);
            const double kT = boltzmann * group.temperatureAt(settings_.timeAt(step));
            return Float2{static_cast<float>(loss), static_cast<float>(std::sqrt(loss * (2 - loss) * kT))};
        });
    }

    void followTemperatures() override
    {
        Integrator::followTemperatures();
        forecast_.forget();
    }

private:
    void move(TimeStep step, bool isOddStep) override
    {
        if (constraints_.takesImpulses()) {
            const ImpulseArrays impulses{settings_.thermostat.seed, kinetics_.bathCount(), forecast_.ring(),
                                         kinetics_.traits(), globalNumbers_};
            return constraints_.move(velocities_, kinetics_.totals(), step,
                                     {.isOddStep = isOddStep, .impulses = &impulses});
        }

        // A plain step gives the constrained velocities, and the virial. The real one starts from the same
        // place. Frozen axes are held only after the second, which would otherwise correct the same error
        // again, and twice over.
        constraints_.tryMove(velocities_, kinetics_.totals(), step, isOddStep, step.wantsVirial != 0);
        program_.launch(NAMED(beginImpulse), particles_.count(), settings_.thermostat.seed,
                        kinetics_.bathCount(), forecast_.ring(), kinetics_.traits(), globalNumbers_, saved_,
                        velocities_, particles_.forces, particles_.status);
        step.wantsVirial = 0;
        constraints_.move(velocities_, kinetics_.totals(), step,
                          {.isOddStep = isOddStep, .holdsBefore = false});
        program_.launch(NAMED(endImpulse), particles_.count(), kinetics_.traits(), saved_, velocities_,
                        particles_.status);
    }

    void numberAtoms()
    {
        const Topology& share = domain_.topology();
        std::vector<int> numbers(share.atomCount());
        for (int atom = 0; atom < share.atomCount(); ++atom)
            numbers[atom] = share.globalNumber(atom);
        globalNumbers_.store(numbers);
        saved_.reset(constraints_.takesImpulses() ? 0 : numbers.size());
    }

    Program program_{velocities_.device(), "dynamics/kernels/langevin.h"};
    Forecast<Float2> forecast_{velocities_.device(), 1, 0, kinetics_.bathCount()};
    Buffer<int> globalNumbers_{velocities_.device(), 0};
    Buffer<Float4> saved_{velocities_.device(), 0};
};

} // namespace quadrille
