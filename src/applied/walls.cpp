#include "applied/kernels/walls.h"
#include "core/slab_cell.h"
#include "forces/kinds.h"
#include "gpu_utils/lambda_forecast.h"
#include "gpu_utils/program.h"

#include <numbers>

namespace quadrille {
namespace {

/// The 9-3 and 10-4 forms are Lennard-Jones integrated over a half space and over a plane.
std::vector<Float2> wallCoefficients(const SlabSettings& slab, const LennardJonesTable& table)
{
    std::vector<Float2> coefficients(size_t{2} * table.typeCount);
    for (int wall = 0; wall < 2; ++wall) {
        const double k = std::numbers::pi * slab.walls[wall].density;
        const LennardJones factors = slab.wallKind == WallKind::NineThree ? LennardJones{k / 6, k / 45}
                                     : slab.wallKind == WallKind::TenFour ? LennardJones{k / 2, k / 5}
                                                                          : LennardJones{1, 1};
        for (int type = 0; type < table.typeCount; ++type) {
            const auto [c6, c12] = table(slab.walls[wall].type, type);
            coefficients[2 * type + wall] = {float(factors.c6 * c6), float(factors.c12 * c12)};
        }
    }
    return coefficients;
}

class Walls final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override
    {
        const Topology& share = domain_.topology();
        std::vector<Int4> atoms(share.homeCount());
        for (int atom = 0; atom < share.homeCount(); ++atom) {
            const auto [inA, inB] = share.endsOf(share.atoms[atom]).type;
            atoms[atom] = {inA, inB, share.atoms[atom].energyGroup, 0};
        }
        atoms_.store(atoms);
    }

    void prepare(const Steps& steps) override { lambdas_.prepare(steps.first, steps.end, steps.lambdaState); }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        if (call.work.energies) totals_.zero();
        program_.launch(NAMED(addWallForces), domain_.topology().homeCount(), rule_, call.work.energies,
                        atoms_, coefficients_, lambdas_.ring(), particles.positions, particles.box,
                        particles.forces, totals_.buffer(), particles.status);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override { return VirialPart{&totals_, 0}; }

    /// The walls are the last energy groups.
    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        const int firstWall = groupCount_ - 2;
        for (int group = 0; group < firstWall; ++group)
            for (int wall = 0; wall < 2; ++wall) {
                const GroupPairEnergy part{.lennardJones = sums[wallEnergySlot + 2 * group + wall]};
                energy.addShortRange(part);
                energy.shortRange[groupPairIndex(group, firstWall + wall, groupCount_)] += part;
            }
        energy.linearSlopes[LambdaKind::Vdw] += sums[wallSlopeSlot];
    }

private:
    const SlabSettings& slab_ = input_.settings.slab.value();
    WallRule rule_{.power = std::array{3, 4, 6}[static_cast<int>(slab_.wallKind)],
                   .linearBelow = static_cast<float>(slab_.linearBelow),
                   .topShare = static_cast<float>(1 / cellStretch(input_.settings)),
                   .cutoff = static_cast<float>(input_.settings.nonbonded.cutoff())};
    int groupCount_ = static_cast<int>(input_.topology.energyGroups.size());
    Program program_{device_, "applied/kernels/walls.h"};
    LambdaForecast lambdas_{device_, input_.settings};
    Buffer<Float2> coefficients_{device_, wallCoefficients(slab_, input_.topology.lennardJones)};
    Buffer<Int4> atoms_{device_, 0}; ///< those at home
    Totals totals_{device_, wallEnergySlot + 2 * groupCount_, "the energy of the walls"};
};

} // namespace

const ForceKind wallForces{
    .isIn = [](const RunInput& input) { return input.settings.slab.has_value(); },
    .make = makeProvider<Walls>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { energy.addShortRange({}); }};

} // namespace quadrille
