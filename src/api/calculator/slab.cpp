#include "api/calculator/slab.h"

#include "api/calculator/calculator_forces.h"
#include "api/kernels/slab_term.h"
#include "comm/pooled_sums.h"
#include "gpu_utils/program.h"
#include "nbnxm/potential/pair_model.h"

#include <numbers>

namespace quadrille::api {
namespace {

class SlabTerm final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override { charges_.assign(chargesOf(domain_.topology())); }
    void recharge(const Box& /*box*/) override { charges_.write(chargesOf(domain_.topology())); }
    void takeCharges(const Buffer<float>& charges) override { charges_.copyFrom(charges); }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        const int count = domain_.topology().homeCount();
        if (call.work.energies) totals_.zero();
        program_.launch(NAMED(sumSlabMoments), (count + atomsInSlabChunk - 1) / atomsInSlabChunk, count,
                        pool_.ownShape(), particles.box, charges_, particles.positions, pool_.own());
        pool_.pool();
        program_.launch(NAMED(takeSlabMoments), 1, call.work.energies && domain_.ranks().isFirst(), coupling_,
                        pool_.allShape(), particles.box, pool_.all(), moments_, totals_.buffer());
        program_.launch(NAMED(addSlabForces), count, coupling_, particles.box, moments_, charges_,
                        particles.positions, particles.forces);
    }

    void addPotentials(const Particles& particles, const PotentialSums& potentials) override
    {
        program_.launch(NAMED(addSlabPotentials), domain_.topology().homeCount(), coupling_, particles.box,
                        moments_, particles.positions, potentials.numbers, potentials.sums);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, slabVirialSlot, 1};
    }
    [[nodiscard]] std::vector<int> energySlots() const override { return {slabEnergySlot}; }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        energy.addCoulombMesh(sums[slabEnergySlot]);
    }

private:
    float coupling_ = static_cast<float>(2 * std::numbers::pi * coulombFactor(input_.settings.nonbonded));
    Program program_{device_, "api/kernels/slab_term.h"};
    Buffer<float> charges_{device_, 0}; ///< e
    PooledSums pool_{device_, domain_.ranks(), /*bundleCount=*/1, /*stripeCount=*/16};
    Buffer<float> moments_{device_, slabMomentCount};
    Totals totals_{device_, slabSlotCount, "the energy of the slab"};
};

} // namespace

/// Two sheets of random charges that face each other across the gap would feel up to about ten times the
/// force between neighbours, if the field did not fall.
Slab::Slab(const NonbondedSettings& potential, double tolerance, bool isReproducible)
    : cutoff_(potential.cutoff()), decay_(potential.hasCoulombMesh() ? std::log(10 / tolerance) : 0),
      isReproducible_(isReproducible)
{
}

/// A wave of the charge with the number k in the plane has a field that falls as exp(-k z).
double Slab::leastGap(const Box& box) const
{
    const double longestWave = box.a.x * box.b.y / std::min(norm(box.a), norm(box.b));
    return decay_ * longestWave / (2 * std::numbers::pi);
}

void Slab::enclose(Cell& cell, const MeshPlan* fixed, const PositionReader& positions)
{
    cell.layer = Layer();
    if (!span_ || isReproducible_ || (fixed != nullptr && span_->extent > fixed->thickness)) {
        const auto [low, high] = std::ranges::minmax(positions(), {}, &Vec3::z);
        span_ = {(low.z + high.z) / 2, high.z - low.z};
    }
    const auto [middle, extent] = *span_;
    if (fixed != nullptr) {
        if (extent > fixed->thickness)
            throw InputError("positions has a slab {:g} nm thick, but the fixed mesh has room for {:g} nm.",
                             extent, fixed->thickness);
        return cell.enclose(middle, fixed->thickness, fixed->height);
    }

    // With a gap as thick as the layer, no excluded pair is nearer through it than within the slab.
    const double thickness = roundedUp(1.2 * extent + cutoff_, 4);
    const double needed = thickness + std::max(thickness, leastGap(cell.box));
    if (needed > longestBox) {
        forget();
        throw InputError("positions has a slab {:g} nm thick, which needs a cell {:g} nm high, but single "
                         "precision allows {:g} nm at most.",
                         extent, needed, longestBox);
    }
    if (isReproducible_ || height_ < needed || height_ > 1.3 * needed)
        height_ = std::min(roundedUp(1.02 * needed, 8), longestBox);
    cell.enclose(middle, thickness, height_);
}

const ForceKind slabForces{.isIn =
                               [](const RunInput& input) {
                                   return input.settings.nonbonded.hasCoulombMesh() &&
                                          input.settings.nonbonded.mesh.correctsSlab;
                               },
                           .make = makeProvider<SlabTerm>};

} // namespace quadrille::api
