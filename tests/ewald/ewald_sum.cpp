#include "ewald/ewald_sum.h"

#include "core/units.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/reference/all_pairs.h"

#include <complex>
#include <numbers>

namespace quadrille::test {
namespace {

using std::numbers::pi;

/// The Fourier transform of the smooth part, at wave number k, by Essmann et al.
double transformOf(const EwaldSplit& split, double k)
{
    const double b = k / (2 * split.beta);
    if (split.power == 1)
        return k == 0 ? -pi / (split.beta * split.beta) : 4 * pi * std::exp(-b * b) / (k * k);
    return std::pow(pi, 1.5) * std::pow(split.beta, 3) / 3 *
           ((1 - 2 * b * b) * std::exp(-b * b) + 2 * b * b * b * std::sqrt(pi) * std::erfc(b));
}

/// One smooth part. Two atoms couple by their weights, and by the table's entry for their types.
struct Smooth {
    EwaldSplit split;
    std::vector<double> weights;
    std::vector<std::vector<double>> table;
};

double addWave(const Smooth& part, Vec3 k, const Topology& topology, const Frame& frame,
               std::span<Vec3> forces)
{
    std::vector<std::complex<double>> phases, ofType(part.table.size()), seenByType(part.table.size());
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        phases.push_back(part.weights[atom] * std::polar(1.0, dot(k, frame.positions[atom])));
        ofType[topology.atoms[atom].type] += phases.back();
    }
    for (size_t a = 0; a < ofType.size(); ++a)
        for (size_t b = 0; b < ofType.size(); ++b)
            seenByType[a] += part.table[a][b] * std::conj(ofType[b]);
    const double factor = transformOf(part.split, norm(k)) / frame.box.volume();
    double energy = 0;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const std::complex<double> term = factor * phases[atom] * seenByType[topology.atoms[atom].type];
        energy += term.real() / 2;
        forces[atom] += term.imag() * k;
    }
    return energy;
}

double addWaves(const Smooth& part, const Topology& topology, const Frame& frame, std::span<Vec3> forces)
{
    const Box& box = frame.box;
    const double highest = 8 * part.split.beta, scale = 2 * pi / box.volume();
    const auto most = [&](Vec3 edge) { return static_cast<int>(highest * norm(edge) / (2 * pi)); };
    double energy = 0;
    for (int a = -most(box.a); a <= most(box.a); ++a)
        for (int b = -most(box.b); b <= most(box.b); ++b)
            for (int c = -most(box.c); c <= most(box.c); ++c) {
                const Vec3 k =
                    scale * (a * cross(box.b, box.c) + b * cross(box.c, box.a) + c * cross(box.a, box.b));
                if (norm(k) < highest) energy += addWave(part, k, topology, frame, forces);
            }
    return energy;
}

double addFarExclusions(const Smooth& part, const Topology& topology, const Frame& frame,
                        std::span<Vec3> forces)
{
    const Box& box = frame.box;
    double energy = 0;
    for (int i = 0; i < topology.atomCount(); ++i)
        for (const int j : topology.exclusions.of(i)) {
            const Vec3 near = box.minimumImage(frame.positions[i] - frame.positions[j]);
            Vec3 d = near;
            for (const double a : {-2, -1, 0, 1, 2})
                for (const double b : {-1, 0, 1})
                    for (const double c : {-1, 0, 1})
                        if (const Vec3 image = near + a * box.a + b * box.b + c * box.c;
                            norm(image) < norm(d))
                            d = image;
            if (norm(d) < part.split.cutoff) continue;
            const double coupling = part.weights[i] * part.weights[j] *
                                    part.table[topology.atoms[i].type][topology.atoms[j].type];
            energy -= coupling * part.split.smoothEnergy(dot(d, d)) / 2;
            forces[i] -= coupling * part.split.smoothForceOverR(dot(d, d)) * d;
        }
    return energy;
}

} // namespace

EwaldSum::EwaldSum(const Topology& topology, const NonbondedSettings& settings, const Frame& frame)
    : forces(topology.atoms.size())
{
    const LennardJonesTable& lj = topology.lennardJones;
    std::vector<Vec3> ofWaves(forces.size());
    if (settings.hasCoulombMesh()) {
        Smooth part{EwaldSplit::ofCoulomb(settings)};
        for (const Atom& atom : topology.atoms)
            part.weights.push_back(atom.charge);
        part.table.assign(lj.typeCount, std::vector(lj.typeCount, coulombConstant / settings.epsilonR));
        coulombWaves = addWaves(part, topology, frame, ofWaves);
        coulombPairs = addFarExclusions(part, topology, frame, forces);
    }
    if (settings.hasDispersionMesh()) {
        Smooth part{EwaldSplit::ofDispersion(settings), std::vector(forces.size(), 1.0)};
        const DispersionMesh rule = settings.mesh.dispersion;
        part.table.resize(lj.typeCount);
        for (int a = 0; a < lj.typeCount; ++a)
            for (int b = 0; b < lj.typeCount; ++b)
                part.table[a].push_back(-MeshDispersion(lj(a, a), rule).c6With({lj(b, b), rule}));
        dispersionWaves = addWaves(part, topology, frame, ofWaves);
        dispersionPairs = addFarExclusions(part, topology, frame, forces);
    }

    const ReferenceSums pairs =
        sumAllPairs(topology, settings, frame, {.distance = 2e-6, .relative = 1e-5, .force = 1e-4});
    coulombPairs += pairs.coulomb;
    dispersionPairs += pairs.lennardJones;
    uncertainties = pairs.uncertainty.forces;
    for (size_t atom = 0; atom < forces.size(); ++atom) {
        forces[atom] += pairs.forces[atom] + ofWaves[atom];
        squaredWaveForces += dot(ofWaves[atom], ofWaves[atom]);
    }
}

} // namespace quadrille::test
