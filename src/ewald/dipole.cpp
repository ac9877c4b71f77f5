#include "ewald/kernels/dipole.h"
#include "comm/pooled_sums.h"
#include "core/molecules.h"
#include "core/slab_cell.h"
#include "domdec/first_rank.h"
#include "forces/kinds.h"
#include "gpu_utils/lambda_forecast.h"
#include "gpu_utils/program.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

#include <numbers>

namespace quadrille {
namespace {

/// In e, in the states A and B. The rounding of a topology's charges counts as none.
std::array<double, 2> netChargesOf(const Topology& topology, std::span<const Branch> atoms)
{
    std::array<double, 2> sums{};
    for (const int state : {0, 1}) {
        for (const Branch branch : atoms)
            sums[state] += topology.endsOf(topology.atoms[branch.atom]).charge[state];
        if (std::abs(sums[state]) <= 1e-4) sums[state] = 0;
    }
    return sums;
}

/// The energy is the sum over the axes of this times the squared dipole, over the cell's volume.
Vec3 dipoleCouplingOf(const NonbondedSettings& settings)
{
    const double slab = 2 * std::numbers::pi * coulombFactor(settings), inner = settings.epsilonR;
    if (settings.mesh.correctsSlab) return {0, 0, slab};
    return slab * inner / (2 * settings.mesh.surfacePermittivity + inner) * Vec3{1, 1, 1};
}

void addDipoleTerms(PotentialEnergy& energy, double value, Vec3 dipole)
{
    energy.addCoulombMesh(value);
    const auto [x, y, z] = 48.0320471 * dipole; // debyes in one e nm
    energy.dipole = {{"Mu-X", x, "D"}, {"Mu-Y", y, "D"}, {"Mu-Z", z, "D"}};
}

/// The kernels take the positions as they are. So the integrator does not wrap atoms along the axes that
/// matter, and this class keeps the molecules whole.
class Dipole final : public ForceProvider {
public:
    explicit Dipole(const ForceSetup& setup) : ForceProvider(setup)
    {
        if (domain_.ranks().isFirst()) walk_ = walkMolecules(input_.topology);
        if (isSlab_)
            netCharges_ = fromFirst(domain_.ranks(), [&] { return netChargesOf(input_.topology, walk_); });
    }

    void adopt() override
    {
        const Topology& share = domain_.topology();
        std::vector<Float2> charges(share.homeCount());
        for (int atom = 0; atom < share.homeCount(); ++atom) {
            const auto [inA, inB] = share.endsOf(share.atoms[atom]).charge;
            charges[atom] = {static_cast<float>(inA), static_cast<float>(inB)};
        }
        charges_.store(charges);
    }

    void jump(Particles& particles) override { placeMolecules(particles, /*intoBox=*/false); }
    void wrap(Particles& particles) override { placeMolecules(particles, /*intoBox=*/true); }
    void prepare(const Steps& steps) override { lambdas_.prepare(steps.first, steps.end, steps.lambdaState); }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        const int count = domain_.topology().homeCount();
        if (call.work.energies) totals_.zero();
        program_.launch(NAMED(sumMoments), (count + atomsInDipoleChunk - 1) / atomsInDipoleChunk, count,
                        pool_.ownShape(), charges_, particles.positions, pool_.own());
        pool_.pool();
        program_.launch(NAMED(takeMoments), 1, call.work.energies && domain_.ranks().isFirst(),
                        pool_.allShape(), pool_.all(), moments_, totals_.buffer());
        program_.launch(NAMED(addDipoleForces), count, toFloat4(coupling_), float(netCharges_[0]),
                        float(netCharges_[1]), moments_, lambdas_.ring(), charges_, particles.positions,
                        particles.box, particles.forces, particles.status);
    }

    /// None of them counts for the virial, which GROMACS leaves these terms out of.
    [[nodiscard]] std::optional<VirialPart> sums() const override { return VirialPart{&totals_, 0, 0}; }

    void report(const TotalValues& sums, const Box& box, PotentialEnergy& energy) override
    {
        const double lambda = energy.alchemy ? energy.alchemy->lambdas[LambdaKind::Coulomb] : 0;
        const Vec3 dipoleA{sums[0], sums[1], sums[2]}, dipoleB{sums[4], sums[5], sums[6]};
        const double inA = energyOf(dipoleA, sums[3], netCharges_[0], box),
                     inB = energyOf(dipoleB, sums[7], netCharges_[1], box);
        energy.linearSlopes[LambdaKind::Coulomb] += inB - inA;
        addDipoleTerms(energy, between({inA, inB}, lambda), dipoleA + lambda * (dipoleB - dipoleA));
    }

private:
    /// Between walls, GROMACS gives the background that offsets a net charge the box's height, and not the
    /// cell's. The mesh has the energy of one that fills the cell, so the difference is added here.
    [[nodiscard]] double energyOf(Vec3 dipole, double secondMoment, double netCharge, const Box& box) const
    {
        const double stretch = cellStretch(settings_), beta = EwaldSplit::ofCoulomb(settings_.nonbonded).beta;
        const double background = box.c.z * box.c.z / 12 + (stretch - 1) / (4 * beta * beta);
        const Vec3 squares{dipole.x * dipole.x, dipole.y * dipole.y,
                           dipole.z * dipole.z - netCharge * (secondMoment + netCharge * background)};
        return dot(coupling_, squares) / (stretch * box.volume());
    }

    /// Molecules that are whole and stay where they are keep their bits.
    void placeMolecules(Particles& particles, bool intoBox)
    {
        if (isSlab_ && (intoBox || settings_.slab)) return;
        const Box cell = particles.readBox();
        const auto imageOf = [&](Vec3 d) {
            if (settings_.slab) d.z = 0;
            return isSlab_ ? std::rint(d.z / cell.c.z) * cell.c : d - cell.minimumImage(d);
        };
        std::vector<Vec3> x = domain_.gather(particles.positions);
        for (auto begin = walk_.begin(), end = begin; begin != walk_.end(); begin = end) {
            end = std::find_if(begin + 1, walk_.end(), [](Branch b) { return b.atom == b.parent; });
            if (const int guide = intoBox ? guideOf({begin, end}) : noAtom; guide != noAtom)
                x[begin->atom] -= imageOf(x[guide] - 0.5 * cell.heights());
            for (const auto [atom, parent] : std::span(begin, end))
                x[atom] -= imageOf(x[atom] - x[parent]);
        }
        particles.positions.write(toFloat4s(domain_.select(x)));
    }

    /// The atom that is kept in the box. It is no virtual site, as those lag unless a checkpoint has placed
    /// them. A molecule has none if it is charged, or frozen: see frozen_molecules.h.
    [[nodiscard]] int guideOf(std::span<const Branch> molecule) const
    {
        int guide = noAtom;
        for (const auto [atom, parent] : molecule) {
            if (input_.topology.atoms[atom].frozenAxes != 0) return noAtom;
            if (guide == noAtom && input_.topology.atoms[atom].mass > 0) guide = atom;
        }
        return netChargesOf(input_.topology, molecule) == std::array{0.0, 0.0} ? guide : noAtom;
    }

    const RunSettings& settings_ = input_.settings;
    bool isSlab_ = settings_.nonbonded.mesh.correctsSlab;
    Vec3 coupling_ = dipoleCouplingOf(settings_.nonbonded); ///< kJ/mol nm/e^2
    std::vector<Branch> walk_;                              ///< on the first rank
    std::array<double, 2> netCharges_{};                    ///< only 3dc has terms for them
    Program program_{device_, "ewald/kernels/dipole.h"};
    LambdaForecast lambdas_{device_, settings_};
    Buffer<Float2> charges_{device_, 0}; ///< of the home atoms
    PooledSums pool_{device_, domain_.ranks(), /*bundleCount=*/1, /*stripeCount=*/16};
    Buffer<float> moments_{device_, slotsInBundle};
    Totals totals_{device_, slotsInBundle, "the dipole"};
};

} // namespace

const ForceKind dipoleForces{
    .isIn = [](const RunInput& input) { return input.settings.nonbonded.mesh.hasDipoleTerms(); },
    .make = makeProvider<Dipole>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { addDipoleTerms(energy, 0, {}); },
    .slowAs = SlowMesh};

} // namespace quadrille
