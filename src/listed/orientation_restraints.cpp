#include "listed/kernels/orientation_restraints.h"

#include "domdec/first_rank.h"
#include "forces/kinds.h"
#include "listed/kernel_forms.h"
#include "listed/nmr_provider.h"

#include <numeric>

namespace quadrille {
namespace {

/// A path through the fit group, in the order of its atoms, makes it whole. An atom's position is then the
/// sum of the links before it. So the fit needs, for each link, only its lever: the sum of mass times
/// reference position, about the centre of mass, over the atoms after it.
struct FitPath {
    std::vector<int> atoms;
    std::vector<Float4> levers; ///< of the link that ends at each atom but the first

    friend void carryFields(Parcel& parcel, FitPath& path) { parcel(path.atoms, path.levers); }
};

FitPath fitPathOf(const RunInput& input)
{
    // Atoms this close in a molecule's order are taken to be within half a box. Longer gaps get stops without
    // weight.
    constexpr int longestStride = 16;
    const OrientationRestraintSettings& options = input.settings.orientationRestraints;
    FitPath path;
    if (options.memory == 0 && options.outputInterval == 0) return path;
    std::vector<double> masses;
    for (const int atom : options.fitAtoms) {
        while (!path.atoms.empty() && atom - path.atoms.back() > longestStride)
            path.atoms.push_back(path.atoms.back() + longestStride);
        masses.resize(path.atoms.size());
        path.atoms.push_back(atom);
        masses.push_back(input.topology.atoms[atom].mass);
    }
    const double mass = std::accumulate(masses.begin(), masses.end(), 0.0);
    if (mass <= 0) throw InputError("orire-fitgrp has no atom with mass.");
    const std::vector<Vec3>& x = input.start.positions;
    std::vector<Vec3> whole(masses.size());
    Vec3 centre, lever;
    for (size_t n = 1; n < whole.size(); ++n) {
        whole[n] = whole[n - 1] + input.start.box.minimumImage(x[path.atoms[n]] - x[path.atoms[n - 1]]);
        centre += masses[n] / mass * whole[n];
    }
    path.levers.resize(whole.size() - 1);
    for (size_t n = whole.size() - 1; n > 0; --n)
        path.levers[n - 1] = toFloat4(lever += masses[n] * (whole[n] - centre));
    return path;
}

std::vector<int> linkEndsOf(const InteractionList& pairs, const FitPath& path)
{
    std::vector<int> ends = pairs.atoms;
    for (size_t n = 1; n < path.atoms.size(); ++n)
        ends.insert(ends.end(), {path.atoms[n - 1], path.atoms[n]});
    return ends;
}

void addOrientationTerms(PotentialEnergy& energy, double value, double deviation)
{
    energy.add(TermPlace::NmrRestraint, traitsOf(Interaction::OrientationRestraint).energyName, value);
    energy.add(TermPlace::NmrRestraint, "Ori. R. RMSD", deviation, "obs");
}

/// The eigenvalues of S, in falling order of size, and then their vectors, rotated by `turn`.
void appendEigensystem(const OrderTensor& order, Float4 turn, std::vector<float>& numbers)
{
    const float* s = order.s;
    std::array<float, 9> a{s[0], s[1], s[2], s[1], s[3], s[4], s[2], s[4], -s[0] - s[3]}, vectors{};
    diagonalise(a.data(), vectors.data(), 3);
    std::array<size_t, 3> rows{0, 1, 2};
    std::ranges::stable_sort(rows, {}, [&](size_t row) { return -std::abs(a[4 * row]); });
    for (const size_t row : rows)
        numbers.push_back(1.5F * a[4 * row]);
    for (const size_t row : rows) {
        const Float3 v =
            rotated(turn, makeFloat3(vectors[3 * row], vectors[3 * row + 1], vectors[3 * row + 2]));
        numbers.insert(numbers.end(), {v.x, v.y, v.z});
    }
}

/// Without averaging, the forces are the same in any frame. The fit is then done only for the samples, on the
/// host.
class OrientationRestraints final : public NmrProvider {
public:
    explicit OrientationRestraints(const ForceSetup& setup)
        : OrientationRestraints(setup, setup.input.settings.orientationRestraints,
                                fromFirst(setup.domain.ranks(), [&] { return fitPathOf(setup.input); }))
    {
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addOrientationTerms(energy, sums[nmrEnergySlot],
                            weight_ > 0 ? std::sqrt(sums[nmrDeviationSlot] / squareScale_ / weight_) : 0);
        completeVirial(energy.virial, sums, nmrAsymmetrySlot);
    }

private:
    OrientationRestraints(const ForceSetup& setup, const OrientationRestraintSettings& options,
                          const FitPath& path)
        : NmrProvider(setup, options, orientationHistoryName, linkEndsOf(options.pairs, path)),
          levers_(device_, path.levers)
    {
        std::vector<Observation> all;
        double squares = 0;
        for (int n = 0; n < options.pairs.size(); ++n) {
            const InteractionParameters& p = options.pairs.parametersOf(n);
            all.push_back({int(p[0]), int(p[1]), float(p[2]), float(p[3]), float(p[4])});
            weight_ += p[4];
            squares += p[4] * p[3] * p[3];
        }
        // Observed values come in any unit, and their squares bound those of a fit's deviations.
        squareScale_ = static_cast<float>(0x1p24 / std::max(squares, 1e-20));
        observations_.assign(all);
        orders_.reset(std::ranges::max(all, {}, &Observation::experiment).experiment + 1);
    }

    [[nodiscard]] bool isAveraged() const { return task_.averageCount > 0; }
    [[nodiscard]] int fitCount() const { return static_cast<int>(levers_.size()); }

    void restrain(const Buffer<Status>& status) override
    {
        kernels_.launch(NAMED(fitOrderTensors), static_cast<int>(orders_.size()), task_,
                        isAveraged() ? fitCount() : 0, observations_, links_, levers_, history_, orders_,
                        status);
        kernels_.launch(NAMED(restrainOrientations), task_.pairCount, task_, squareScale_, observations_,
                        links_, orders_, history_, present_, means_, onLinks_, totals_.buffer(), status);
    }

    void sample(NmrSamples& samples) const override
    {
        samples.orientations = means_.read();
        if (isAveraged()) samples.presentOrientations = present_.read();
        const Float4 turn = bestRotation(links_.read().data() + task_.pairCount, levers_.read().data(),
                                         isAveraged() ? 0 : fitCount());
        for (const OrderTensor& order : orders_.read())
            appendEigensystem(order, turn, samples.orderTensors);
    }

    Program kernels_{device_, "listed/kernels/orientation_restraints.h"};
    Buffer<Float4> levers_;
    Buffer<Observation> observations_{device_, 0};
    Buffer<OrderTensor> orders_{device_, 0};
    double weight_ = 0; ///< of all the restraints
    float squareScale_ = 1;
};

} // namespace

const ForceKind orientationRestraints{
    .isIn = [](const RunInput& input) { return input.settings.orientationRestraints.pairs.size() > 0; },
    .make = makeProvider<OrientationRestraints>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { addOrientationTerms(energy, 0, 0); }};

} // namespace quadrille
