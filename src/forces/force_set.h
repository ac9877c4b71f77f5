#pragma once

#include "forces/provider.h"
#include "gpu_utils/ledger.h"
#include "gpu_utils/program.h"

namespace quadrille {

/// In the order in which their forces are added.
using ForceKinds = std::vector<const ForceKind*>;

/// Every force on a domain's atoms. All ranks make each call together. Where a function has no comment, it
/// is ForceProvider's, for each in turn.
class ForceSet {
public:
    /// With a provider for each of the kinds that the input has.
    ForceSet(const ForceSetup& setup, const ForceKinds& kinds);

    void adopt();
    void recharge(const Box& box)
    {
        domain_.recharge();
        forEach(&ForceProvider::recharge, box);
    }
    void takeCharges(const Buffer<float>& charges) { forEach(&ForceProvider::takeCharges, charges); }
    void review(const Box& box) { forEach(&ForceProvider::review, box); }
    void jump(Particles& particles) { forEach(&ForceProvider::jump, particles); }
    void wrap(Particles& particles) { forEach(&ForceProvider::wrap, particles); }
    /// It adds the lambda state.
    void prepare(Steps steps);
    [[nodiscard]] ForceHistory save() const;
    void resume(const ForceHistory& history) { forEach(&ForceProvider::resume, history); }

    /// From the positions of the home atoms to the forces on them: the next three in turn.
    void compute(Particles& particles, const ForceWork& work);
    /// Updates the copies of other ranks' atoms, and places the virtual sites.
    void place(Particles& particles, bool keepsSites = false);
    /// Leaves forces on virtual sites and, unless the run is reproducible, on copies.
    void add(Particles& particles, const ForceWork& work);
    /// Hands those to the home atoms.
    void spread(Particles& particles, bool wantsVirial);
    /// Under `mts`, turns the true forces into those that the atoms are to feel in this step.
    void weighSlowForces(Particles& particles, SlowWork work);

    void addPotentials(const Particles& particles, const PotentialSums& potentials)
    {
        forEach(&ForceProvider::addPotentials, particles, potentials);
    }

    void constrain(Particles& particles, Buffer<Float4>& velocities, Correction what)
    {
        forEach(&ForceProvider::constrain, particles, velocities, what);
    }

    [[nodiscard]] std::int64_t nextDigest(std::int64_t step) const;
    [[nodiscard]] BiasReport digest(const Steps& steps, const std::optional<Energies>& last);

    /// For a barostat on the device. `energy` reports the virial from the same sources.
    [[nodiscard]] VirialSources virial() const;

    /// Of the last `compute`, which must have asked for energies, in this box. Waits for the device. The
    /// `step` is by default the first that was prepared.
    [[nodiscard]] PotentialEnergy energy(const Box& box, const Readings& readings = {},
                                         std::optional<std::int64_t> step = {});
    /// That energy's total and virial, as kernels can find them: the slots of each provider's sums, and
    /// what no kernel sums.
    [[nodiscard]] std::vector<std::pair<VirialPart, std::vector<int>>> energySlots() const;
    [[nodiscard]] PotentialEnergy energyBeyondSums(const Box& box);
    /// What `energy` reads.
    void listSources(LedgerSources& sources) const;

    /// The provider of the first kind, which must be of this class.
    template <typename Provider>
    [[nodiscard]] Provider& first()
    {
        return dynamic_cast<Provider&>(*providers_.front());
    }
    /// For diagnostics of that one alone.
    void dropAllButFirst() { providers_.resize(1); }
    /// The provider of this class, or null.
    template <typename Provider>
    [[nodiscard]] Provider* find()
    {
        for (const auto& provider : providers_)
            if (auto* found = dynamic_cast<Provider*>(provider.get())) return found;
        return nullptr;
    }

private:
    /// The providers that `mts` has act only at some steps, and their forces.
    struct Slow {
        Program program;
        Buffer<Float4> forces;
        std::vector<ForceProvider*> providers, skipped;
        bool hasSites;
    };

    [[nodiscard]] bool hasSlowForces(SlowWork work) const;
    void addSlow(Particles& particles, double weight);

    template <typename Function, typename... Arguments>
    void forEach(Function function, Arguments&... arguments) const
    {
        for (const auto& provider : providers_)
            std::invoke(function, *provider, arguments...);
    }

    const RunSettings& settings_;
    Domain& domain_;
    std::int64_t preparedStep_ = settings_.firstStep;
    std::optional<int> preparedState_;
    PotentialEnergy blank_;
    std::vector<std::unique_ptr<ForceProvider>> providers_;
    std::optional<Slow> slow_;
};

/// The terms that a ForceSet will report, as zeros.
PotentialEnergy blankEnergy(const RunInput& input, const ForceKinds& kinds);

/// What ForceSet::add gives for a frame of the whole system, on one thread of the host.
std::vector<Vec3> forcesOnHost(const RunInput& input, const ForceKinds& kinds, const Frame& frame);

} // namespace quadrille
