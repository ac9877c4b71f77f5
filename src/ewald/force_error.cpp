#include "ewald/force_error.h"

#include "core/precise_math.h"
#include "ewald/influence.h"
#include "nbnxm/potential/ewald_split.h"

#include <numbers>

namespace quadrille {
namespace {

constexpr double molecularWave = 24; // 1/nm

/// The structure factor of the charges, over that of independent ones. In water, neutral molecules and their
/// screening leave hardly any wave that is longer than a molecule, and the rise from there is steep.
ByScreening screeningAt(double k2)
{
    const double x = k2 / (molecularWave * molecularWave), rise = x * x * x * x * x;
    return {1, rise / (1 + rise)};
}

/// Evenly spread over the nested cubes of a mesh's waves, and over three faces of each, so that the few long
/// waves of a fine mesh are sampled too. In cycles for each spacing.
Vec3 sampledWave(int n, int count)
{
    constexpr double plastic = 1.324717957244746; // its powers give a sequence of low discrepancy
    const int turn = n / 3;
    const auto across = [&](double step) { return std::fmod(0.5 + turn * step, 1.0) - 0.5; };
    Vec3 onFace;
    onFace[n % 3] = 0.5;
    onFace[(n + 1) % 3] = across(1 / plastic);
    onFace[(n + 2) % 3] = across(1 / (plastic * plastic));
    return (n + 0.5) / count * onFace;
}

} // namespace

ChargeSums ChargeSums::of(const Topology& topology)
{
    ChargeSums sums{.atomCount = static_cast<double>(topology.atoms.size())};
    for (const Atom& atom : topology.atoms) {
        const double charge = topology.atItsStrongest(atom).charge, square = charge * charge;
        sums.squares += square;
        sums.fourthPowers += square * square;
    }
    return sums;
}

double ForceErrors::relativeTo(const ForceErrors& other) const
{
    double greatest = 0;
    for (size_t n = 0; n < squares.size(); ++n)
        greatest = std::max(greatest, squares[n] / other.squares[n]);
    return std::sqrt(greatest);
}

MeshErrors::MeshErrors(const ChargeSums& charges, const Box& box, Vec3 size, int order, bool isPolynomial)
    : pairFactor_(charges.squares * charges.squares / (charges.atomCount * box.volume())),
      selfFactor_(charges.fourthPowers / charges.atomCount), waves_(384)
{
    const double scale = 2 * std::numbers::pi / box.volume();
    const std::array periods{scale * size.x * cross(box.b, box.c), scale * size.y * cross(box.c, box.a),
                             scale * size.z * cross(box.a, box.b)};
    const auto count = static_cast<int>(waves_.size());
    for (int n = 0; n < count; ++n) {
        Wave& wave = waves_[n];
        const Vec3 cycles = sampledWave(n, count);
        wave.weight = 3 * wholePower((n + 0.5) / count, 2) / count * size.x * size.y * size.z / box.volume();
        wave.sharpening = 1;
        constexpr std::array<double, 3> steps{0, 1, -1};
        std::array<Vec3, steps.size()> splines;
        for (int axis = 0; axis < 3; ++axis) {
            wave.sharpening *= sharpeningAt(order, cycles[axis], isPolynomial);
            for (size_t step = 0; step < steps.size(); ++step)
                splines[step][axis] = splineTransform(order, cycles[axis] + steps[step]);
        }

        Vec3 ownK;
        auto* selfForces = wave.selfForces.data();
        for (int m = 0; m < std::ssize(wave.aliases); ++m) {
            const int a = m % 3, b = m / 3 % 3, c = m / 9;
            const Vec3 k = (cycles.x + steps[a]) * periods[0] + (cycles.y + steps[b]) * periods[1] +
                           (cycles.z + steps[c]) * periods[2];
            const double spline = splines[a].x * splines[b].y * splines[c].z;
            wave.aliases[m] = {norm(k), spline * spline, screeningAt(dot(k, k))};
            if (m == 0) ownK = k;
            if ((a != 0) + (b != 0) + (c != 0) != 1) continue;
            const double overlap = spline * splines[0].x * splines[0].y * splines[0].z;
            for (size_t kind = 0; kind < screeningKinds; ++kind)
                (*selfForces)[kind] =
                    overlap * (wave.aliases[0].screening[kind] * k - wave.aliases[m].screening[kind] * ownK);
            ++selfForces;
        }
    }
}

template <typename Function>
ForceErrors MeshErrors::integrate(const Function& share) const
{
    ByScreening between{};
    std::array<std::array<Vec3, screeningKinds>, 3> onItself{};
    for (const Wave& wave : waves_) {
        const auto potentialOf = [&](const Alias& alias) {
            return 4 * std::numbers::pi * share(alias.k) / (alias.k * alias.k);
        };
        const double gain = wave.sharpening * potentialOf(wave.aliases[0]);
        double gathered = 0;
        for (const Alias& alias : wave.aliases)
            gathered += alias.k * alias.k * alias.squaredSpline;
        // Each source wave gives a wrong share of its own force, and forces at all the other aliases.
        for (const Alias& alias : wave.aliases) {
            const double k2 = alias.k * alias.k, own = gain * alias.squaredSpline - potentialOf(alias);
            const double others = gain * gain * alias.squaredSpline * (gathered - k2 * alias.squaredSpline);
            for (size_t kind = 0; kind < screeningKinds; ++kind)
                between[kind] += wave.weight * (k2 * own * own + others) * alias.screening[kind];
        }
        // The samples have one of each two opposite waves, whose opposite aliases have opposite forces.
        for (size_t alias = 0; alias < wave.selfForces.size(); ++alias)
            for (size_t kind = 0; kind < screeningKinds; ++kind)
                onItself[alias / 2][kind] +=
                    (alias % 2 == 0 ? 0.5 : -0.5) * wave.weight * gain * wave.selfForces[alias][kind];
    }

    ForceErrors errors;
    for (size_t kind = 0; kind < screeningKinds; ++kind) {
        errors.squares[2 * kind] = errors.squares[2 * kind + 1] = pairFactor_ * between[kind];
        for (const auto& alongAxis : onItself)
            errors.squares[2 * kind + 1] += 2 * selfFactor_ * dot(alongAxis[kind], alongAxis[kind]);
    }
    return errors;
}

ForceErrors MeshErrors::of(const SplitShape& shape, double cutoff) const
{
    constexpr int pointsPerUnit = 3, pointCount = pointsPerUnit * influenceKnots / knotsPerUnit;
    static const auto ofPowers = [] {
        std::vector<SplitShape::ByPower> table(pointCount);
        for (int n = 0; n < pointCount; ++n)
            table[n] = SplitShape::transformsOfPowers(1.0 * n / pointsPerUnit);
        return table;
    }();
    std::array<double, pointCount + 2> transforms{};
    std::ranges::transform(ofPowers, transforms.begin(),
                           [&](const auto& powers) { return shape.transform(powers); });
    return integrate([&](double k) {
        const double place = std::min<double>(k * cutoff * pointsPerUnit, pointCount);
        const auto below = static_cast<int>(place);
        return transforms[below] + (place - below) * (transforms[below + 1] - transforms[below]);
    });
}

ForceErrors MeshErrors::ofInput(const ChargeSums& charges, const Box& box, const NonbondedSettings& settings)
{
    const MeshErrors mesh(charges, box, asVector(settings.mesh.size), settings.mesh.order,
                          /*isPolynomial=*/false);
    const double beta = EwaldSplit::ofCoulomb(settings).beta, cutoff = settings.coulombCutoff;
    ForceErrors errors =
        mesh.integrate([&](double k) { return preciseExponential(-k * k / (4 * beta * beta)); });

    // Of the pairs beyond the cut-off, by Kolafa and Perram, Mol. Simul. 9, 351 (1992). The missing force
    // sets in with a step and decays exponentially, so its waves have a Lorentzian spectrum.
    const double beyond =
        4 * mesh.pairFactor_ / cutoff * preciseExponential(-2 * wholePower(beta * cutoff, 2));
    const ByScreening screening{1, 2 / std::numbers::pi *
                                       preciseArctangent(2 * beta * beta * cutoff / molecularWave)};
    for (size_t n = 0; n < errors.squares.size(); ++n)
        errors.squares[n] += screening[n / 2] * beyond;
    return errors;
}

} // namespace quadrille
