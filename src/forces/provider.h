// What a force has to supply to take part in every kind of run. docs/extending.md shows how to add one.
#pragma once

#include "core/run_state.h"
#include "domdec/domain.h"
#include "forces/bias_report.h"
#include "forces/potential_energy.h"
#include "gpu_utils/totals.h"

#include <optional>

namespace quadrille {

class ExternalForce;
class Walkers;

/// What is done to the pair lists. Each includes those before it.
enum class ListNeed : char { Nothing, Pruning, Search };

/// What a step of `mts` does with the slow forces. Only if they are wanted for a report are they `Idle`.
enum class SlowWork : char { AsOthers, Skipped, Idle, Impulse };

/// What one computation of the forces is to do. Equal work launches equal kernels with equal arguments.
struct ForceWork {
    ListNeed lists = ListNeed::Nothing; ///< at least: lists that must miss no pair may need more
    bool energies = false;              ///< and the virial
    bool isNeedKnown = false;           ///< `lists` is what Nonbonded::need gave for these positions
    bool skipsReport = false;           ///< only the virial is wanted of `energies`, and only on the device
    bool keepsRoom = false;             ///< a search keeps the lists' sizes, and may raise `fullListFault`
    bool sparesRoom = false;      ///< a search that does not keep the room leaves some for later ones that do
    bool keepsSites = false;      ///< virtual sites stay where they are
    bool foreignEnergies = false; ///< with `energies`, those of every lambda state
    SlowWork slow = SlowWork::AsOthers;
    bool potentials = false;    ///< with `energies`: `addPotentials` will follow
    bool searchesIfDue = false; ///< on a lone GPU, lists that miss no pair are renewed without the host
};

/// From so many atoms on, a GPU takes longer over the pairs than over what runs beside them.
constexpr int manyAtoms = 40000;

/// The home atoms that have a charge or LJ, with neighbours close together. Some slots hold -1.
struct AtomOrder {
    const Buffer<int>* atomInSlot = nullptr;
    int slotCount = 0;
    /// By slot, if they are ready when the providers start: the positions, in any image, with the charge
    /// times `chargeScale` in w. That is zero in an empty slot.
    const Buffer<Float4>* positionsAndCharges = nullptr;
    double chargeScale = 1;
    /// On several ranks, at a search that sizes the lists: the range of fractions of each box vector that the
    /// atoms keep to, up to whole numbers, until the next such. If one leaves it, the forces are void.
    std::optional<Region> extent;
};

/// Forces that are computed while the pair forces are.
struct ForcesBeside {
    const Buffer<Float4>* byAtom = nullptr; ///< for the first so many, on Stream::Bonded
    const Buffer<Float4>* bySlot = nullptr; ///< of the AtomOrder, on Stream::Mesh
    Buffer<ForceSum>* sums = nullptr;       ///< by `scatteredPlace`, on Stream::Perturbed; they are cleared
};

/// The pull coordinates, by their numbers and on Stream::Bias, for the providers after the pull code. Every
/// rank has them all. In `proceed`, one may write the forces on those whose potential is external.
struct PulledCoordinates {
    const Buffer<float>* values = nullptr; ///< nm or radians
    Buffer<float>* forces = nullptr;       ///< minus the derivative of the energy by the value
};

/// What the providers share during one computation.
struct ForceCall {
    Particles& particles;
    ForceWork work;
    Buffer<ForceSum>* sums; ///< if any, for forces that may act on a copy: see Domain::forceSums
    AtomOrder order;        ///< as the pair forces arrange it
    double listRadius = 0;  ///< nm: at a search, pairs this near are all that can matter until the next

    /// On a GPU the pair forces take others along as they are collected, which saves a pass over the atoms.
    /// If that is offered in `arrange`, a provider may claim a part of `beside` that is still free.
    bool offersToAdd = false;
    ForcesBeside beside;

    PulledCoordinates pulled;
};

/// Where the providers sum dE/dq, with kernels/potential_sums.h. The sums of the ranks are then added.
struct PotentialSums {
    const Buffer<float>& charges; ///< e, of the home atoms and the copies
    const Buffer<int>& numbers;   ///< of the same atoms, in the whole system
    Buffer<std::int64_t>& sums;   ///< by those numbers
};

/// The steps from `first` up to `end`. They are at most `forecastRows`, and may have been run before.
struct Steps {
    std::int64_t first, end;
    std::optional<double> time;     ///< ps, of a frame that has its own instead of RunSettings::timeAt
    std::optional<int> lambdaState; ///< in `prepare`, if the lambdas jump
};

/// What ForceProvider::constrain corrects. The steps have just been taken, and counted in Status::step.
enum class Correction { FirstPositions, FirstVelocities, Step, StepWithVirial };

/// What the forces of a run are linked to, beyond its input.
struct ForceLinks {
    std::vector<ExternalForce*> externals; ///< one for each of RunSettings::externalTerms
    Walkers* walkers = nullptr;            ///< the simulations that AWH shares a bias with
};

/// They all outlive the providers.
struct ForceSetup {
    Device& device;
    /// Of the whole system. On all ranks but the first it may be an outline: see domdec/first_rank.h.
    const RunInput& input;
    Domain& domain;
    ForceLinks links;
};

/// One kind of force on a domain's atoms. Only the ForceSet calls these functions, on all ranks together.
class ForceProvider {
public:
    explicit ForceProvider(const ForceSetup& setup)
        : device_(setup.device), input_(setup.input), domain_(setup.domain)
    {
    }
    virtual ~ForceProvider() = default;

    /// Builds the per-atom tables for the domain's atoms: at the start, and after each migration.
    virtual void adopt() {}
    /// Takes on the charges that the input has now, in this box. No rank's input is then an outline.
    virtual void recharge(const Box& /*box*/) {}
    /// Under NonbondedSettings::chargeBound, on one rank: takes on these charges, in e, until the next
    /// `recharge`. It may be replayed.
    virtual void takeCharges(const Buffer<float>& /*charges*/) {}
    /// Under a barostat, before the search of every thousandth step: adapts to the present box.
    virtual void review(const Box& /*box*/) {}
    /// The atoms have been put somewhere new: at the start, for a frame, or by an exchange of replicas.
    virtual void jump(Particles& /*particles*/) {}
    /// After the integrator has wrapped the atoms, at every thousandth step. It may wait for the device.
    virtual void wrap(Particles& /*particles*/) {}
    /// Puts on the device whatever changes from one of these steps to the next: see Forecast.
    virtual void prepare(const Steps& /*steps*/) {}

    // The stages of a computation. Each is done for all providers before the next. Unless a search
    // sizes the lists, they may be recorded once and replayed, and so may only launch, copy, zero and
    // exchange.

    /// Positions the particles that follow from others.
    virtual void place(Particles& /*particles*/) {}
    /// Sorts the atoms, and gives the call its order.
    virtual void arrange(ForceCall& /*call*/) {}
    /// Begins work on a stream of its own, which must leave the forces alone.
    virtual void start(const ForceCall& /*call*/) {}
    /// Goes on with that, and may wait for other ranks, as the pairs now keep the device busy.
    virtual void proceed(const ForceCall& /*call*/) {}
    /// Adds to the forces. The pairs come first, and overwrite them.
    virtual void add(const ForceCall& /*call*/) {}
    /// Hands the forces on the particles that it has placed to the atoms that they follow from.
    virtual void spread(const ForceCall& /*call*/) {}

    /// After a computation with `potentials`: adds the slope of its energy by each charge. It may be
    /// replayed.
    virtual void addPotentials(const Particles& /*particles*/, const PotentialSums& /*potentials*/) {}

    /// Keeps constraints of its own, after those of the atoms. Each velocity has the inverse mass in w. It
    /// may be replayed, and must change nothing after a fault.
    virtual void constrain(Particles& /*particles*/, Buffer<Float4>& /*velocities*/, Correction /*what*/) {}

    /// The last step, from `step` on, that the device may run before `digest` is called.
    [[nodiscard]] virtual std::int64_t nextDigest(std::int64_t /*step*/) const { return never; }
    /// On the host, while the device is idle: takes in what kernels have noted during these steps. They have
    /// run for good, so each step of dynamics comes here just once, and in order. `last` is null unless the
    /// last of them has reported its energies.
    virtual void digest(const Steps& /*steps*/, const Energies* /*last*/, BiasReport& /*report*/) {}
    /// The state that the coming steps are to run in, if this provider makes the lambdas jump.
    [[nodiscard]] virtual std::optional<int> lambdaState() const { return {}; }

    /// Where its kernels leave their energies and virial. If one rank has such sums, all must.
    [[nodiscard]] virtual std::optional<VirialPart> sums() const { return {}; }
    /// For a calculator, which may total the energy on the device: the slots of `sums` that are parts of it.
    /// The rest must be what `report` gives for sums that are all zero.
    [[nodiscard]] virtual std::vector<int> energySlots() const { return {}; }
    /// See VirialSources::uniform.
    [[nodiscard]] virtual double uniformVirial() const { return 0; }
    /// Adds to the terms that its kind has named. `sums` are over all ranks.
    virtual void report(const TotalValues& /*sums*/, const Box& /*box*/, PotentialEnergy& /*energy*/) {}

    /// Its history, between two steps, for checkpoints. Arrays that `save` has not written may be missing.
    virtual void save(ForceHistory& /*history*/) const {}
    virtual void resume(const ForceHistory& /*history*/) {}

protected:
    Device& device_;
    const RunInput& input_;
    Domain& domain_;
};

/// The forces on a few atoms as the host computes them, against which a GPU is checked.
struct ForceSample {
    const Frame& frame;             ///< with the virtual sites in place
    std::vector<int> atoms;         ///< ascending
    double rounding;                ///< nm, of a distance
    std::vector<Vec3> forces;       ///< kJ/mol/nm, on each of the atoms
    std::vector<double> tolerances; ///< kJ/mol/nm
};

/// What is known of a force before any device is open. context/force_kinds.cpp lists them all.
struct ForceKind {
    bool (*isIn)(const RunInput& input);
    std::unique_ptr<ForceProvider> (*make)(const ForceSetup& setup);
    /// Adds each of its energy terms as zero. Null if it has none.
    void (*nameTerms)(const RunInput& input, PotentialEnergy& energy) = nullptr;
    /// Adds its forces and their tolerances. If it is null, the provider is run on the host for all atoms.
    void (*addToSample)(const RunInput& input, ForceSample& sample) = nullptr;
    /// The SlowForce that `mts` knows it as, if any. It may then add only to the forces on home atoms.
    int slowAs = 0;
};

template <typename Provider>
std::unique_ptr<ForceProvider> makeProvider(const ForceSetup& setup)
{
    return std::make_unique<Provider>(setup);
}

inline void addNoForce(const RunInput& /*input*/, ForceSample& /*sample*/) {}

} // namespace quadrille
