#include "nbnxm/reference/all_pairs.h"

#include "core/units.h"

#include <numbers>
#include <numeric>
#include <set>

namespace quadrille {
namespace {

/// Several times as fast as std::pow.
double power(double x, int n)
{
    double product = 1;
    for (; n > 0; n /= 2, x *= x)
        if (n % 2 == 1) product *= x;
    return product;
}

/// A function of the distance r.
struct Radial {
    double energy = 0;
    double force = 0; ///< -dV/dr: positive if it repels
};

/// Where a falling function of beta r reaches `tolerance` at the cut-off.
template <typename Function>
double betaFor(const Function& share, double tolerance, double cutoff)
{
    double z = 0;
    for (int bit = 4; bit > -53; --bit)
        if (share(z + std::ldexp(1.0, bit)) > tolerance) z += std::ldexp(1.0, bit);
    return z / cutoff;
}

/// What a polynomial split leaves to the mesh: 1/r times the share of its window that lies within r.
class SplitOnMesh {
public:
    explicit SplitOnMesh(const PolynomialSplit& split) : split_(split), whole_(integralTo(1)) {}

    [[nodiscard]] Radial at(double r) const
    {
        if (r == 0) return {window(0) / (whole_ * split_.cutoff), 0};
        const double t = std::min(r / split_.cutoff, 1.0), energy = integralTo(t) / (whole_ * r);
        return {energy, (energy - window(t) / (whole_ * split_.cutoff)) / r};
    }

private:
    [[nodiscard]] double weight(int j) const
    {
        double root = 1;
        for (int k = 1; k <= j; ++k)
            root *= split_.bandwidth / (2 * k);
        return root * root;
    }

    [[nodiscard]] double window(double t) const
    {
        double sum = 0;
        for (int j = 1; j <= split_.termCount; ++j)
            sum += weight(j) * power(1 - t * t, j);
        return sum;
    }

    /// Each power is integrated by parts, from the one below it.
    [[nodiscard]] double integralTo(double t) const
    {
        double sum = 0, ofPower = t;
        for (int j = 1; j <= split_.termCount; ++j) {
            ofPower = (t * power(1 - t * t, j) + 2 * j * ofPower) / (2 * j + 1);
            sum += weight(j) * ofPower;
        }
        return sum;
    }

    PolynomialSplit split_;
    double whole_;
};

/// qq/(4 pi eps0 epsR) (1/r + k r^2 - c), or with a mesh (1/r - shift - erf(beta r)/r). An excluded pair
/// lacks the 1/r and the shift. A polynomial split takes the place of the erf, in the energies too.
class Coulomb {
public:
    explicit Coulomb(const NonbondedSettings& s)
        : cutoff_(s.coulombCutoff), factor_(s.epsilonR == 0 ? 0 : coulombConstant / s.epsilonR)
    {
        if (s.split) {
            split_.emplace(*s.split);
            return;
        }
        if (s.hasCoulombMesh()) {
            beta_ = betaFor([](double z) { return std::erfc(z); }, s.mesh.coulombTolerance, cutoff_);
            if (s.coulomb == CoulombForm::ShiftedEwald) shift_ = std::erfc(beta_ * cutoff_) / cutoff_;
            return;
        }
        if (s.coulomb == CoulombForm::ReactionField)
            k_ = (s.epsilonRf == 0 ? 0.5 : (s.epsilonRf - s.epsilonR) / (2 * s.epsilonRf + s.epsilonR)) /
                 power(cutoff_, 3);
        if (s.coulomb != CoulombForm::PlainCutoff) c_ = 1 / cutoff_ + k_ * cutoff_ * cutoff_;
    }

    [[nodiscard]] Radial direct(double r) const
    {
        return r < cutoff_ ? Radial{factor_ * (1 / r - shift_), factor_ / (r * r)} : Radial{};
    }

    [[nodiscard]] Radial field(double r) const
    {
        if (r >= cutoff_) return {};
        if (split_) {
            const Radial onMesh = split_->at(r);
            return {-factor_ * onMesh.energy, -factor_ * onMesh.force};
        }
        if (beta_ == 0) return {factor_ * (k_ * r * r - c_), -2 * factor_ * k_ * r};
        const double z = beta_ * r, peak = 2 * factor_ * beta_ * std::numbers::inv_sqrtpi;
        if (z < 1e-3) return {-peak * (1 - z * z / 3), -2 * peak * beta_ * z / 3};
        const double energy = -factor_ * std::erf(z) / r;
        return {energy, (energy + peak * std::exp(-z * z)) / r};
    }

private:
    double cutoff_, factor_, k_ = 0, c_ = 0, beta_ = 0, shift_ = 0;
    std::optional<SplitOnMesh> split_;
};

/// Under LJ-PME, a pair within the cut-off is repaid the mesh's C6 (1 - g(beta r))/r^6.
class DispersionOnMesh {
public:
    explicit DispersionOnMesh(const NonbondedSettings& s)
        : rule_(s.mesh.dispersion), cutoff_(s.vdwCutoff),
          beta_(betaFor(g, s.mesh.dispersionTolerance, cutoff_))
    {
        if (s.vdwModifier == VdwModifier::PotentialShift)
            shift_ = (1 - g(beta_ * cutoff_)) / power(cutoff_, 6);
    }

    /// From each atom's LJ with itself.
    [[nodiscard]] double c6(LennardJones a, LennardJones b) const
    {
        if (rule_ == DispersionMesh::None || a.c6 <= 0 || b.c6 <= 0) return 0;
        if (rule_ == DispersionMesh::Geometric) return std::sqrt(a.c6 * b.c6);
        const auto sigma = [](LennardJones own) {
            return own.c12 > 0 ? std::pow(own.c12 / own.c6, 1.0 / 6) : 1;
        };
        return std::sqrt(a.c6 * b.c6) * power((sigma(a) + sigma(b)) / 2, 6) / power(sigma(a) * sigma(b), 3);
    }

    [[nodiscard]] Radial smooth(double r) const
    {
        if (r >= cutoff_) return {};
        const double x = power(beta_ * r, 2), beta6 = power(beta_, 6);
        if (x < 1e-2)
            return {beta6 * (1.0 / 6 - x / 8 + x * x / 20),
                    beta6 * beta_ * beta_ * r * (0.25 - x / 5 + x * x / 12)};
        const double energy = (1 - g(beta_ * r)) / power(r, 6);
        return {energy, (6 * energy - beta6 * std::exp(-x)) / r};
    }

    /// For a pair that is not excluded.
    [[nodiscard]] Radial shift(double r) const { return {r < cutoff_ ? -shift_ : 0, 0}; }

private:
    static double g(double z) { return std::exp(-z * z) * (1 + z * z + power(z, 4) / 2); }

    DispersionMesh rule_;
    double cutoff_, beta_, shift_ = 0;
};

/// 1/r^n as the modifier leaves it, by the formulas of the GROMACS manual.
Radial modifiedPower(const NonbondedSettings& settings, int n, double r)
{
    const double rc = settings.vdwCutoff, r1 = settings.vdwSwitch, width = rc - r1;
    if (r >= rc) return {};
    const Radial plain{1 / power(r, n), n / power(r, n + 1)};
    const double s = std::max(r - r1, 0.0);
    switch (settings.vdwModifier) {
    case VdwModifier::None: break;
    case VdwModifier::PotentialShift: return {plain.energy - 1 / power(rc, n), plain.force};
    case VdwModifier::ForceSwitch: {
        const double a = -n * ((n + 4) * rc - (n + 1) * r1) / (power(rc, n + 2) * power(width, 2));
        const double b = n * ((n + 3) * rc - (n + 1) * r1) / (power(rc, n + 2) * power(width, 3));
        const auto work = [&](double x) { return a / 3 * power(x, 3) + b / 4 * power(x, 4); };
        return {plain.energy - work(s) - (1 / power(rc, n) - work(width)),
                plain.force + a * s * s + b * s * s * s};
    }
    case VdwModifier::PotentialSwitch: {
        const double t = s / width;
        const double kept = 1 - 10 * power(t, 3) + 15 * power(t, 4) - 6 * power(t, 5);
        const double slope = (-30 * t * t + 60 * power(t, 3) - 30 * power(t, 4)) / width;
        return {plain.energy * kept, plain.force * kept - plain.energy * slope};
    }
    }
    return plain;
}

/// A sum of terms of one pair, and the most that rounding can change it. Each term is rounded by itself, but
/// all are taken at one distance, so their jumps at the cut-off may cancel.
struct Uncertain {
    Radial value, error;

    template <typename Function>
    void add(double coefficient, const Function& function, double r, const Rounding& rounding)
    {
        if (coefficient == 0) return;
        const Radial at = function(r);
        const bool exact = rounding.distance == 0;
        const Radial nearer = exact ? at : function(r - rounding.distance);
        const Radial farther = exact ? at : function(r + rounding.distance);
        for (double Radial::*part : {&Radial::energy, &Radial::force}) {
            value.*part += coefficient * at.*part;
            ifNearer_.*part += coefficient * (nearer.*part - at.*part);
            ifFarther_.*part += coefficient * (farther.*part - at.*part);
            ofTerms_.*part += rounding.relative * std::abs(coefficient) *
                              std::max(std::abs(at.*part), std::abs(nearer.*part));
            error.*part = ofTerms_.*part + std::max(std::abs(ifNearer_.*part), std::abs(ifFarther_.*part));
        }
    }

private:
    Radial ifNearer_, ifFarther_, ofTerms_;
};

/// Errors that add up within an atom, and in quadrature from one atom to the next.
struct CancellingErrors {
    double ofAtom = 0, sum = 0, squares = 0;

    void endAtom()
    {
        sum += ofAtom;
        squares += ofAtom * ofAtom;
        ofAtom = 0;
    }

    [[nodiscard]] double cancelled() const { return sum - std::sqrt(squares); }
};

/// Calls `visit` with every periodic image of `d` that is shorter than `radius`.
template <typename Visit>
void forEachImage(const Box& box, Vec3 d, double radius, const Visit& visit)
{
    const auto lowest = [&](Vec3 v, Vec3 edge, int axis) {
        return v + std::ceil((-radius - v[axis]) / edge[axis]) * edge;
    };
    for (Vec3 inZ = lowest(d, box.c, 2); inZ.z < radius; inZ += box.c)
        for (Vec3 inY = lowest(inZ, box.b, 1); inY.y < radius; inY += box.b)
            for (Vec3 image = lowest(inY, box.a, 0); image.x < radius; image += box.a)
                if (dot(image, image) < radius * radius) visit(image);
}

} // namespace

ReferenceSums sumPairsOf(std::span<const int> atoms, const Topology& topology,
                         const NonbondedSettings& settings, const Frame& frame, const Rounding& rounding)
{
    const Coulomb coulombForm(settings);
    const auto direct = [&](double r) { return coulombForm.direct(r); };
    const auto field = [&](double r) { return coulombForm.field(r); };
    const auto repulsion = [&](double r) { return modifiedPower(settings, 12, r); };
    const auto dispersion = [&](double r) { return modifiedPower(settings, 6, r); };
    const DispersionOnMesh onMesh(settings);
    const auto smooth = [&](double r) { return onMesh.smooth(r); };
    const auto smoothShift = [&](double r) { return onMesh.shift(r); };
    const auto ownLj = [&](int atom) {
        return topology.lennardJones(topology.atoms[atom].type, topology.atoms[atom].type);
    };

    ReferenceSums sums;
    CancellingErrors energyErrors, virialErrors;
    std::vector<bool> excluded(topology.atoms.size());
    for (const int i : atoms) {
        Vec3& force = sums.forces.emplace_back();
        double& forceUncertainty = sums.uncertainty.forces.emplace_back();
        for (const int j : topology.exclusions.of(i))
            excluded[j] = true;

        for (int j = 0; j < topology.atomCount(); ++j) {
            const auto addPair = [&](Vec3 d) {
                const double r = norm(d), qq = topology.atoms[i].charge * topology.atoms[j].charge;
                Uncertain lj, coulomb;
                // An atom meets itself as an excluded pair, which gives the self term.
                coulomb.add(qq, field, r, rounding);
                const double meshC6 = onMesh.c6(ownLj(i), ownLj(j));
                lj.add(meshC6, smooth, r, rounding);
                if (!excluded[j] && j != i) {
                    lj.add(meshC6, smoothShift, r, rounding);
                    const LennardJones c =
                        topology.lennardJones(topology.atoms[i].type, topology.atoms[j].type);
                    coulomb.add(qq, direct, r, rounding);
                    lj.add(c.c12, repulsion, r, rounding);
                    lj.add(-c.c6, dispersion, r, rounding);
                }
                const double size = lj.value.force + coulomb.value.force;
                const Vec3 pairForce = size == 0 ? Vec3{} : size / r * d;
                force += pairForce;
                sums.lennardJones += lj.value.energy / 2;
                sums.coulomb += coulomb.value.energy / 2;
                sums.virial += -0.25 * outer(d, pairForce);

                const double turn = size == 0 ? 0 : std::abs(size) * rounding.distance / r;
                const double forceError = lj.error.force + coulomb.error.force + turn + rounding.force;
                forceUncertainty += forceError;
                sums.uncertainty.lennardJones += lj.error.energy / 2;
                sums.uncertainty.coulomb += coulomb.error.energy / 2;
                sums.uncertainty.virial += 0.25 * r * (forceError + turn);
                if (std::abs(r - settings.coulombCutoff) <= rounding.distance)
                    return; // a jump is no small error
                energyErrors.ofAtom += coulomb.error.energy / 2;
                virialErrors.ofAtom += 0.25 * r * coulomb.error.force;
            };
            forEachImage(frame.box, frame.positions[i] - frame.positions[j],
                         settings.cutoff() + rounding.distance, addPair);
        }
        for (const int j : topology.exclusions.of(i))
            excluded[j] = false;
        energyErrors.endAtom();
        virialErrors.endAtom();
    }
    sums.likelyUncertainty = {sums.uncertainty.coulomb - energyErrors.cancelled(),
                              sums.uncertainty.virial - virialErrors.cancelled()};
    return sums;
}

ReferenceSums sumAllPairs(const Topology& topology, const NonbondedSettings& settings, const Frame& frame,
                          const Rounding& rounding)
{
    std::vector<int> atoms(topology.atoms.size());
    std::iota(atoms.begin(), atoms.end(), 0);
    return sumPairsOf(atoms, topology, settings, frame, rounding);
}

std::array<Jump, 2> largestJumps(const Topology& topology, const NonbondedSettings& settings)
{
    using Terms = std::initializer_list<std::pair<double, Radial>>;
    const auto raise = [](Jump& largest, Terms terms) {
        Radial sum;
        for (const auto& [coefficient, term] : terms)
            sum = {sum.energy + coefficient * term.energy, sum.force + coefficient * term.force};
        largest = {std::max(largest.energy, std::abs(sum.energy)),
                   std::max(largest.force, std::abs(sum.force))};
    };
    double qq = 0;
    std::set<int> types;
    for (const Atom& atom : topology.atoms) {
        qq = std::max(qq, atom.charge * atom.charge);
        types.insert(atom.type);
    }

    // Excluded pairs are left out: they are seldom so far apart.
    Jump coulomb, lj;
    const Coulomb coulombForm(settings);
    const double rCoulomb = std::nextafter(settings.coulombCutoff, 0),
                 r = std::nextafter(settings.vdwCutoff, 0);
    raise(coulomb, {{qq, coulombForm.direct(rCoulomb)}, {qq, coulombForm.field(rCoulomb)}});
    const DispersionOnMesh onMesh(settings);
    const LennardJonesTable& table = topology.lennardJones;
    for (const int a : types) {
        for (const int b : types) {
            const double meshC6 = onMesh.c6(table(a, a), table(b, b));
            raise(lj, {{table(a, b).c12, modifiedPower(settings, 12, r)},
                       {-table(a, b).c6, modifiedPower(settings, 6, r)},
                       {meshC6, onMesh.smooth(r)},
                       {meshC6, onMesh.shift(r)}});
        }
    }
    return {coulomb, lj};
}

} // namespace quadrille
