#include "diagnostics/digests.h"

#include "fileio/digest.h"
#include "forces/kinds.h"
#include "simulation/simulation.h"

#include <sstream>

namespace quadrille {
namespace {

struct StageName {
    std::string_view key, words;
};

constexpr std::array<StageName, 12> stageNames{{{"input", "the input"},
                                                {"start", "the starting state"},
                                                {"sites", "the virtual sites"},
                                                {"pairs", "the pair forces"},
                                                {"mesh", "the mesh's forces"},
                                                {"bonded", "the bonded forces"},
                                                {"forces", "the summed forces"},
                                                {"potential", "the potential energies"},
                                                {"x", "the updated and constrained positions"},
                                                {"v", "the updated and constrained velocities"},
                                                {"box", "the box"},
                                                {"observables", "the kinetic energy, virial and pressure"}}};

/// Collects what goes into one digest.
class DigestedValues {
public:
    template <typename... Values>
    explicit DigestedValues(const Values&... values)
    {
        (add(values), ...);
    }

    void add(double value) { values_.push_back(value); }
    void add(Vec3 v) { values_.insert(values_.end(), {v.x, v.y, v.z}); }
    void add(const Box& box) { add(std::array{box.a, box.b, box.c}); }
    void add(const EnergyTerm& term) { add(term.value); }
    void add(const Atom& atom) { add(Vec3{atom.mass, atom.charge, 1.0 * atom.type}); }
    void add(const LennardJones& pair) { add(std::array{pair.c6, pair.c12}); }
    void add(const InteractionList& list)
    {
        add(list.atoms);
        add(list.parameterSets);
    }
    template <std::ranges::range Range>
    void add(const Range& range)
    {
        for (const auto& value : range)
            add(value);
    }

    [[nodiscard]] std::uint32_t digest() const { return digestOfFloats(values_); }

private:
    std::vector<double> values_;
};

template <typename... Values>
std::uint32_t digestOfAll(const Values&... values)
{
    return DigestedValues(values...).digest();
}

/// The values of the virtual sites, or else of the other atoms.
std::vector<Vec3> valuesOf(bool sites, std::span<const Vec3> all, const Topology& topology)
{
    std::vector<Vec3> chosen;
    for (size_t atom = 0; atom < all.size(); ++atom)
        if ((topology.atoms[atom].mass == 0) == sites) chosen.push_back(all[atom]);
    return chosen;
}

void addEnergyDigests(const Energies& energies, Digests& digests)
{
    const std::vector<EnergyTerm>& terms = energies.terms;
    const auto potentials = std::ranges::find(terms, "Potential", &EnergyTerm::name) - terms.begin();
    digests[{energies.step, Stage::Potential}] =
        digestOfAll(std::span(terms).first(potentials), energies.groupEnergies);
    DigestedValues rest(terms, energies.constraintTerms, energies.boxTerms, energies.virial.rows,
                        energies.pressure.rows, energies.flowTerms, energies.groupTemperatures,
                        energies.thermostatTerms);
    if (energies.alchemy) rest.add(energies.alchemy->differences);
    digests[{energies.step, Stage::Observables}] = rest.digest();
}

} // namespace

std::string_view describe(Stage stage)
{
    return stageNames.at(static_cast<size_t>(stage)).words;
}

std::uint32_t digestOfFloats(std::span<const double> values)
{
    std::string bytes;
    for (const double value : values)
        for (int shift = 0; shift < 32; shift += 8)
            bytes.push_back(static_cast<char>(bitsOfFloat(static_cast<float>(value)) >> shift));
    std::uint32_t digest = 0;
    for (const unsigned char byte : digestOf(bytes).substr(0, sizeof digest))
        digest = digest << 8 | byte;
    return digest;
}

void addDigests(const Report& report, const Topology& topology, Digests& digests)
{
    if (report.passedAverages)
        for (const Energies& energies : report.passedAverages())
            addEnergyDigests(energies, digests);
    if (report.energies) addEnergyDigests(*report.energies, digests);
    if (!report.frame) return;
    const Frame& frame = *report.frame;
    if (!frame.positions.empty())
        digests[{report.step, Stage::Sites}] = digestOfAll(valuesOf(true, frame.positions, topology));
    if (!frame.forces.empty()) digests[{report.step, Stage::Forces}] = digestOfAll(frame.forces);
}

void digestRun(Device& device, const RunInput& input, Digests& digests, std::vector<Frame>& frames)
{
    const Topology& topology = input.topology;
    const std::int64_t first = input.settings.firstStep;
    digests[{first, Stage::Input}] =
        digestOfAll(input.start.box, input.start.positions, input.start.velocities, topology.atoms,
                    topology.lennardJones.pairs, topology.exclusions.partners, topology.interactions);
    const auto ofAtoms = [&](const std::vector<Vec3>& all) { return valuesOf(false, all, topology); };

    Simulation simulation(device, input);
    simulation.runAhead();
    while (!simulation.finished()) {
        Report report = simulation.advance();
        addDigests(report, topology, digests);
        if (!report.frame) continue;
        const Frame& frame = frames.emplace_back(std::move(*report.frame));
        if (report.step == first)
            digests[{first, Stage::Start}] =
                digestOfAll(frame.box, ofAtoms(frame.positions), ofAtoms(frame.velocities));
        const Frame next = simulation.state().frame;
        digests[{report.step, Stage::Positions}] = digestOfAll(ofAtoms(next.positions));
        digests[{report.step, Stage::Velocities}] = digestOfAll(ofAtoms(next.velocities));
        digests[{report.step, Stage::Box}] = digestOfAll(next.box);
    }
}

/// The mesh and the bonded terms take the same kernels as in a run only if the pairs are there too.
void digestPartsOfForces(Device& device, const RunInput& input, std::span<const Frame> frames,
                         Digests& digests)
{
    const std::pair<Stage, ForceKinds> parts[] = {{Stage::Pairs, {&shortRangeForces}},
                                                  {Stage::Mesh, {&shortRangeForces, &meshForces}},
                                                  {Stage::Bonded, {&shortRangeForces, &listedForces}}};
    for (const auto& [stage, kinds] : parts) {
        Context context(device, input, {}, kinds);
        for (const Frame& frame : frames) {
            context.load(frame);
            context.pairs.setPlan(planForOneUse(input.settings.nonbonded, frame.box));
            context.pairs.followBox(frame.box);
            context.forces.prepare({frame.step, frame.step + 1});
            // The kernels with and without energies are compiled apart, so both are tried.
            DigestedValues forces;
            for (const bool energies : {false, true}) {
                context.forces.add(context.particles, {ListNeed::Search, energies});
                forces.add(context.domain.gatherWithCopies(context.particles.forces));
            }
            digests[{frame.step, stage}] = forces.digest();
        }
    }
}

std::optional<Moment> firstDifference(const Digests& found, const Digests& known)
{
    for (const auto& [moment, digest] : found)
        if (!known.contains(moment) || known.at(moment) != digest) return moment;
    return {};
}

std::string asText(const Digests& digests)
{
    std::map<std::int64_t, std::string> lines;
    for (const auto& [moment, digest] : digests)
        lines[moment.first] +=
            fmt::format(" {}={:08x}", stageNames.at(static_cast<size_t>(moment.second)).key, digest);
    std::string text;
    for (const auto& [step, line] : lines)
        text += fmt::format("{}{}\n", step, line);
    return text;
}

Digests digestsFromText(std::string_view text)
{
    Digests digests;
    std::istringstream words{std::string(text)};
    std::int64_t step = 0;
    for (std::string word; words >> word;) {
        const size_t sign = word.find('=');
        if (sign == std::string::npos) {
            step = std::stoll(word);
            continue;
        }
        const auto stage = std::ranges::find(stageNames, word.substr(0, sign), &StageName::key);
        digests[{step, static_cast<Stage>(stage - stageNames.begin())}] =
            std::stoul(word.substr(sign + 1), nullptr, 16);
    }
    return digests;
}

} // namespace quadrille
