#include "diagnostics/verification.h"

#include "context/health.h"
#include "core/errors.h"
#include "diagnostics/pairs_alone.h"
#include "nbnxm/reference/sampling.h"

#include <numeric>

namespace quadrille {
namespace {

/// The reference takes about a second for all the pairs of this many atoms.
constexpr int mostSummedAtoms = 3000;

using Sample = Verification::Sample;

Sample sampleOf(RunInput input, int wantedAtoms)
{
    const std::vector<int> atoms = sampleAtoms(input.topology.atomCount(), wantedAtoms);
    const ReferenceSums reference = sumPairsOf(atoms, input.topology, input.settings.nonbonded, input.start,
                                               singlePrecisionRounding(input.start));
    return {std::move(input), atoms, reference};
}

/// The atoms nearest to the first, in ascending order. A solute usually comes first, and has the most types.
std::vector<int> atomsRoundFirst(const Frame& frame)
{
    std::vector<double> distances;
    distances.reserve(frame.positions.size());
    for (const Vec3 position : frame.positions)
        distances.push_back(norm(frame.box.minimumImage(position - frame.positions.front())));
    std::vector<int> atoms(distances.size());
    std::iota(atoms.begin(), atoms.end(), 0);
    std::ranges::nth_element(atoms, atoms.begin() + mostSummedAtoms, {},
                             [&](int atom) { return std::pair(distances[atom], atom); });
    atoms.resize(mostSummedAtoms);
    std::ranges::sort(atoms);
    return atoms;
}

/// Those atoms alone in the box, with what their pairs need.
Sample cutOutPart(const RunInput& whole)
{
    const std::vector<int> atoms = atomsRoundFirst(whole.start);
    Topology topology;
    topology.lennardJones = whole.topology.lennardJones;
    topology.names = whole.topology.names;
    Frame frame{.step = whole.start.step, .box = whole.start.box};
    for (const int atom : atoms) {
        topology.atoms.push_back(whole.topology.atoms[atom]);
        if (!whole.topology.labels.empty()) topology.labels.push_back(whole.topology.labels[atom]);
        frame.positions.push_back(whole.start.positions[atom]);
        Exclusions& exclusions = topology.exclusions;
        for (const int partner : whole.topology.exclusions.of(atom))
            if (const auto place = std::ranges::lower_bound(atoms, partner);
                place != atoms.end() && *place == partner)
                exclusions.partners.push_back(static_cast<int>(place - atoms.begin()));
        exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
    }
    return sampleOf({std::move(topology), whole.settings, std::move(frame)}, mostSummedAtoms);
}

/// Both lists reach beyond the cut-off, as in a run, so that pruning and the kernel each have pairs to drop.
PairsAlone pairsOf(Device& device, const Sample& sample)
{
    const double cutoff = sample.input.settings.nonbonded.cutoff();
    return {device, sample.input, cutoff + 0.1, cutoff + 0.02};
}

/// What is not a number is worse than anything else.
bool isWorse(Deviation one, Deviation other)
{
    return !std::isnan(other.error) && !(one.error * other.limit <= other.error * one.limit);
}

void checkForces(std::span<const Float4> forces, const Sample& sample, Accuracy& accuracy)
{
    const auto consider = [&](int atom, Deviation deviation) {
        if (accuracy.worstAtom >= 0 && !isWorse(deviation, accuracy.force)) return;
        accuracy.worstAtom = atom;
        accuracy.force = deviation;
    };
    for (size_t n = 0; n < sample.atoms.size(); ++n)
        consider(sample.atoms[n], {norm(toVec3(forces[sample.atoms[n]]) - sample.reference.forces[n]),
                                   sample.reference.uncertainty.forces[n]});
    for (int atom = 0; atom < std::ssize(forces); ++atom)
        if (const double size = norm(toVec3(forces[atom])); !std::isfinite(size)) consider(atom, {size, 0});
}

void checkEnergies(Context& context, const Sample& sample, Accuracy& accuracy)
{
    const PotentialEnergy energy = context.forces.energy(sample.input.start.box);
    const GroupPairEnergy energies = energy.wholeShortRange();
    const ReferenceSums& reference = sample.reference;
    const double fixedPoint =
        1e-5 * sample.input.topology.atomCount(); // kJ/mol, for the rounding of the sums
    accuracy.lennardJones = {std::abs(energies.lennardJones - reference.lennardJones),
                             reference.uncertainty.lennardJones + fixedPoint};
    accuracy.coulomb = {std::abs(energies.coulomb - reference.coulomb),
                        reference.likelyUncertainty.coulomb + fixedPoint};
    accuracy.virial.limit = reference.likelyUncertainty.virial + fixedPoint;
    for (const Vec3 row : (energy.virial - reference.virial).rows)
        accuracy.virial.error =
            std::max({accuracy.virial.error, std::abs(row.x), std::abs(row.y), std::abs(row.z)});
}

std::string describeExcesses(const Accuracy& accuracy, const Topology& topology)
{
    std::string text;
    const auto describe = [&](const std::string& what, Deviation deviation, const char* unit) {
        if (deviation.isAllowed()) return;
        text += text.empty() ? what : " " + what;
        text += std::isfinite(deviation.error)
                    ? fmt::format(" is off by {:.3g} {}, of which rounding explains {:.3g}.", deviation.error,
                                  unit, deviation.limit)
                    : " is not a number.";
    };
    if (accuracy.worstAtom >= 0)
        describe("The force on " + topology.describe(accuracy.worstAtom), accuracy.force, "kJ/mol/nm");
    describe("The LJ energy", accuracy.lennardJones, "kJ/mol");
    describe("The Coulomb energy", accuracy.coulomb, "kJ/mol");
    describe("The virial", accuracy.virial, "kJ/mol");
    return text;
}

} // namespace

Verification::Verification(RunInput input)
{
    input.start.box.check(input.settings.nonbonded.cutoff());
    input.start = startingFrame(input);
    const int atomCount = input.topology.atomCount();
    const bool isLarge = atomCount > mostSummedAtoms;
    // Each atom costs a pass over all the others.
    const int wanted = isLarge ? std::clamp(100'000'000 / atomCount, 32, 1000) : atomCount;
    if (isLarge) part_ = cutOutPart(input);
    whole_ = sampleOf(std::move(input), wanted);
}

Accuracy Verification::check(Device& device) const
{
    Accuracy accuracy;
    std::string breakdown;
    try {
        PairsAlone context = pairsOf(device, whole_);
        for (const bool energies : {false, true})
            checkForces(computePairForces(context, energies), whole_, accuracy);
        checkHealth(context.particles.status.read()[0], whole_.input.start.step, topology());
        if (part_) {
            PairsAlone ofPart = pairsOf(device, *part_);
            computePairForces(ofPart, /*energies=*/true);
            checkEnergies(ofPart, *part_, accuracy);
        } else {
            checkEnergies(context, whole_, accuracy);
        }
    } catch (const Error& error) {
        breakdown = error.what();
    }
    accuracy.failure = describeExcesses(accuracy, topology());
    accuracy.failure += accuracy.failure.empty() || breakdown.empty() ? breakdown : " " + breakdown;
    return accuracy;
}

} // namespace quadrille
