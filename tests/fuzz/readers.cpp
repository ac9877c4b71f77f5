#include "fuzz/readers.h"

#include "core/errors.h"
#include "fileio/awh_xvg.h"
#include "fileio/bonded_tables.h"
#include "fileio/cpt.h"
#include "fileio/digest.h"
#include "fileio/dump.h"
#include "fileio/structure_file.h"
#include "fileio/tpr.h"
#include "fileio/trajectory_reader.h"

#include <boost/crc.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <limits>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;

void require(bool condition, const char* what)
{
    if (!condition) throw std::logic_error(fmt::format("A reader accepted unsafe {}.", what));
}

bool areBelow(std::span<const int> indices, size_t limit)
{
    return std::ranges::all_of(indices, [&](size_t index) { return index < limit; });
}

/// Devices compute in single precision.
bool areFinite(std::span<const double> values)
{
    return std::ranges::all_of(values,
                               [](double x) { return std::abs(x) <= std::numeric_limits<float>::max(); });
}

void checkVectors(std::span<const Vec3> vectors, size_t count)
{
    require(vectors.size() == count, "numbers of vectors");
    for (const Vec3& vector : vectors)
        require(areFinite(std::array{vector.x, vector.y, vector.z}), "vectors");
}

void checkState(const Frame& frame, const RunInput& input)
{
    checkVectors(frame.positions, input.topology.atoms.size());
    checkVectors(frame.velocities, input.topology.atoms.size());
    require(frame.step >= 0 && std::isfinite(frame.time), "steps or times");
    require(input.settings.nonbonded.cutoff() <= frame.box.longestCutoff(), "boxes");
}

void checkTopology(const Topology& topology)
{
    const size_t atomCount = topology.atoms.size();
    require(topology.labels.size() == atomCount, "labels");
    require(topology.exclusions.starts.size() == atomCount + 1 &&
                areBelow(topology.exclusions.partners, atomCount),
            "exclusions");
    for (const InteractionList& list : topology.interactions)
        require(list.atoms.size() == list.parameterSet.size() * atomsIn(list.kind) &&
                    areBelow(list.atoms, atomCount) &&
                    areBelow(list.parameterSet, list.parameterSets.size()) &&
                    (list.parameterSetsB.empty() || list.parameterSetsB.size() == list.parameterSets.size()),
                "interactions");
    for (const auto& [mass, charge, type] : topology.perturbations)
        require(areBelow(type, topology.lennardJones.typeCount) && areFinite(mass) && areFinite(charge) &&
                    mass[0] >= 0 && mass[1] >= 0,
                "perturbations");
    for (const Atom& atom : topology.atoms)
        require(atom.type < topology.lennardJones.typeCount && atom.mass >= 0 &&
                    atom.perturbation < std::ssize(topology.perturbations) &&
                    areFinite(std::array{atom.mass, atom.charge}) &&
                    (atom.energyGroup == 0 || atom.energyGroup < std::ssize(topology.energyGroups)),
                "atoms");
    for (const AtomLabel& label : topology.labels)
        require(areBelow(std::array{label.name, label.residueName}, topology.names.size()), "names");
}

void checkPulling(const PullSettings& pulling, int atomCount)
{
    for (const PullGroup& group : pulling.groups)
        require(areBelow(group.atoms, atomCount) && group.pbcAtom < atomCount &&
                    (group.weights.empty() || group.weights.size() == group.atoms.size()),
                "pull groups");
    for (const PullCoordinate& coordinate : pulling.coordinates)
        require(coordinate.groups.size() <= 6 && areBelow(coordinate.groups, pulling.groups.size()),
                "pull coordinates");
}

void readRunInput(const fs::path& path)
{
    const RunInput input = readTpr(path);
    const RunSettings& settings = input.settings;
    checkTopology(input.topology);
    checkState(input.start, input);
    require(settings.timeStep > 0, "time steps");
    if (const auto& alchemy = settings.alchemy)
        require((alchemy->state >= 0 || alchemy->start >= 0) &&
                    alchemy->state < std::ssize(alchemy->states) &&
                    areFinite(alchemy->lambdasAt(settings.firstStep).values),
                "lambdas");
    for (const InteractionList* pairs :
         {&settings.distanceRestraints.pairs, &settings.orientationRestraints.pairs})
        require(areBelow(pairs->atoms, input.topology.atoms.size()) &&
                    areBelow(pairs->parameterSet, pairs->parameterSets.size()),
                "NMR restraints");
    if (settings.pulling) checkPulling(*settings.pulling, input.topology.atomCount());
    if (const auto& awh = settings.awh)
        for (const AwhBiasSettings& bias : awh->biases)
            for (const AwhDimension& dimension : bias.dimensions)
                require(awh->updateInterval() > 0 && awh->outputInterval > 0 &&
                            (dimension.isLambda()
                                 ? settings.lambdasJump() && settings.alchemy->state >= 0
                                 : settings.pulling &&
                                       dimension.coordinate < std::ssize(settings.pulling->coordinates)),
                        "dimensions of AWH");
    require(areBelow(settings.thermostat.groupOfAtom, settings.thermostat.groups.size()) &&
                areBelow(settings.output.compressedAtoms, input.topology.atoms.size()),
            "groups");
}

/// The header ends with the size of the body, which is padded to whole words.
void repairRunInput(std::string& bytes)
{
    const size_t tag = bytes.find("release");
    if (tag == std::string::npos || tag < 20 || wordAt(bytes, tag - 16) < 119) return;
    const size_t body = tag + 52 + wordAt(bytes, tag - 20);
    if (body > bytes.size() || bytes.size() - body - wordAt(bytes, body - 4) < 4) return;
    setWord(bytes, body - 4, bytes.size() - body);
    bytes.append(-bytes.size() % 4, '\0');
}

void readCheckpointOfAnyRun(const fs::path& path)
{
    // Only the last run has another number of atoms.
    const std::span<const RunInput> runs = checkpointedRuns();
    try {
        const RunInput& input = runs.back();
        return checkState(readCheckpoint(path, input).state.frame, input);
    } catch (const InputError&) {
        // It may belong to one of the others.
    }
    const RunInput& any = checkpointedRuns().front();
    checkVectors(readCheckpointFrame(path, any).positions, any.topology.atoms.size());
    for (const RunInput& input : runs.first(runs.size() - 1))
        try {
            const auto [frame, coupling, motion, history] = readCheckpoint(path, input).state;
            checkState(frame, input);
            const ThermostatSettings& baths = input.settings.thermostat;
            for (const size_t size : {coupling.halfStepKinetic.size(), coupling.heat.size()})
                require(size == 0 || size == baths.groups.size(), "groups");
            for (const size_t size : {coupling.friction.size(), coupling.frictionIntegral.size()})
                require(size == 0 || size == baths.groups.size() * baths.chainLength, "chains");
            require(std::isfinite(motion.temperature + motion.topSpeed), "motion");
            return;
        } catch (const InputError&) {
            if (&input == &runs[runs.size() - 2]) throw;
        }
}

void repairCheckpoint(std::string& bytes)
{
    if (bytes.find("Quadrille") != 8) return;
    bytes.resize(bytes.size() - digestSize);
    bytes += digestOf(bytes);
}

/// The number of atoms comes from a run input, which is taken to agree with the first frame.
template <size_t placeOfAtomCount>
void readTrajectory(const fs::path& path)
{
    const std::string start = is_regular_file(path) ? InputFile(path).start(placeOfAtomCount + 4) : "";
    const int atomCount = std::max(1, static_cast<int>(wordAt(start, placeOfAtomCount)));
    TrajectoryReader reader(path, atomCount);
    while (const std::optional<Frame> frame = reader.next())
        checkVectors(frame->positions, atomCount);
}

void repairNothing(std::string& /*bytes*/) {}

template <StructureFormat format>
void readStructures(const fs::path& path)
{
    StructureReader reader(path, format, atomsInTextSeeds);
    while (const std::optional<Frame> frame = reader.next()) {
        checkVectors(frame->positions, atomsInTextSeeds);
        checkVectors(std::array{frame->box.a, frame->box.b, frame->box.c}, 3);
        require(areFinite(std::array{frame->time}), "times");
    }
}

/// Most bytes that are not text become characters of numbers, which a parser has more to do with.
void repairText(std::string& bytes)
{
    constexpr std::string_view characters = "0123456789.-+e \n";
    for (char& byte : bytes)
        if ((byte < ' ' || byte > '~') && byte != '\n' && byte != '\r' && byte != '\xff')
            byte = characters[static_cast<std::uint8_t>(byte) % characters.size()];
}

/// Of a distance and a dihedral.
void readFirstGuess(const fs::path& path)
{
    AwhSettings settings{.biases = {{.dimensions = {{}, {.period = 360}}, .hasUserData = true}}};
    readAwhUserData(path, settings);
    const auto& [file, axes, pmf, target] = settings.biases[0].userData.value();
    require(std::ssize(pmf) == std::int64_t{axes[0].count} * axes[1].count && target.size() == pmf.size(),
            "grids");
    require(areFinite(pmf) && areFinite(target) && std::ranges::min(target) >= 0, "first guesses");
}

void readTableOfBond(const fs::path& path)
{
    std::vector<SplinePiece> pieces;
    std::string warnings;
    const auto [first, count, scale] = readBondedTable(path, 2, pieces, warnings);
    require(first == 0 && count == static_cast<double>(pieces.size()) && scale > 0 &&
                areFinite(std::array{scale}),
            "tables");
    for (const SplinePiece& piece : pieces)
        require(areFinite(piece), "splines");
}

void readWholeDump(const fs::path& path)
{
    const Dump dump = readDump(path);
    const AtomLists& lists = dump.lists;
    const size_t atomCount = dump.positions.size();
    checkVectors(dump.frame().positions, atomCount);
    require(dump.forces.size() == atomCount && lists.images.size() == atomCount &&
                dump.shiftForces.size() == lists.shifts.size(),
            "lengths");
    require(dump.cutoff() <= dump.box.longestCutoff(), "boxes");
    for (const int atom : lists.iAtoms)
        require(atom >= -1 && atom < std::ssize(dump.positions), "i-atoms");
    for (const AtomList* list : {&lists.outer, &lists.inner}) {
        const std::vector<std::int64_t>& starts = list->rowStarts;
        require((starts.size() - 1) * lists.clusterSize == lists.iAtoms.size() && starts.front() == 0 &&
                    std::ranges::is_sorted(starts) && starts.back() == std::ssize(list->jAtoms),
                "rows");
        for (const std::vector<std::uint8_t>* column : {&list->shifts, &list->interacting, &list->excluded})
            require(column->size() == list->jAtoms.size(), "lengths");
        require(areBelow(list->jAtoms, atomCount), "j-atoms");
        for (const size_t shift : list->shifts)
            require(shift < lists.shifts.size(), "shifts");
    }
}

std::string littleEndian(size_t value, int size)
{
    std::string bytes;
    for (int n = 0; n < size; ++n)
        bytes.push_back(static_cast<char>(value >> 8 * n));
    return bytes;
}

/// Makes a zip archive anew from what lies between its local headers. PKWARE's APPNOTE.TXT has the layout.
void repairArchive(std::string& bytes)
{
    constexpr std::string_view local = "PK\3\4", central = "PK\1\2";
    constexpr size_t headerSize = 30;
    const std::string_view old = std::string_view(bytes).substr(0, bytes.find(central));
    std::string members, directory;
    int count = 0;
    for (size_t start = old.find(local), end = 0; start < old.size(); start = end) {
        end = old.find(local, start + 1);
        std::string member(old.substr(start, end - start));
        const auto field = [&](size_t place) { return wordAt(member, place) >> 24; }; // its low byte
        const size_t nameSize = field(26), dataStart = headerSize + nameSize + field(28);
        if (dataStart > member.size()) continue;
        const std::string size = littleEndian(member.size() - dataStart, 4);
        member.replace(18, 4, size);
        if (const bool isStored = field(8) == 0; isStored) {
            boost::crc_32_type crc;
            crc.process_bytes(member.data() + dataStart, member.size() - dataStart);
            member.replace(14, 4, littleEndian(crc.checksum(), 4)).replace(22, 4, size);
        }
        directory.append(central).append(member, 4, 2).append(member, 4, 24).append(12, '\0');
        directory.append(littleEndian(members.size(), 4)).append(member, headerSize, nameSize);
        members += member;
        ++count;
    }
    bytes = members + directory + "PK\5\6" + littleEndian(0, 4) + littleEndian(count, 2) +
            littleEndian(count, 2) + littleEndian(directory.size(), 4) + littleEndian(members.size(), 4) +
            littleEndian(0, 2);
}

} // namespace

bool FuzzedReader::accepts(std::string_view bytes) const
{
    const MemoryFile file(bytes);
    const auto namesFile = [&](const Error& error) {
        return std::string_view(error.what()).starts_with(file.path().native());
    };
    try {
        read(file.path());
        return true;
    } catch (const InputError& error) {
        if (!namesFile(error)) throw;
    } catch (const UnsupportedError& error) {
        if (!namesFile(error)) throw;
    }
    return false;
}

std::span<const FuzzedReader> fuzzedReaders()
{
    static constexpr FuzzedReader readers[] = {
        {"tpr", tprSeeds, repairRunInput, readRunInput},
        {"cpt", cptSeeds, repairCheckpoint, readCheckpointOfAnyRun},
        {"trr", trrSeeds, repairNothing, readTrajectory<64>},
        {"xtc", xtcSeeds, repairNothing, readTrajectory<4>},
        {"dump", dumpSeeds, repairArchive, readWholeDump},
        {"gro", groSeeds, repairText, readStructures<StructureFormat::Gro>, true},
        {"pdb", pdbSeeds, repairText, readStructures<StructureFormat::Pdb>, true},
        {"g96", g96Seeds, repairText, readStructures<StructureFormat::G96>, true},
        {"xvg", xvgSeeds, repairText, readFirstGuess, true},
        {"table", tableSeeds, repairText, readTableOfBond, true}};
    return readers;
}

const FuzzedReader& fuzzedReader(std::string_view name)
{
    for (const FuzzedReader& reader : fuzzedReaders())
        if (reader.name == name) return reader;
    throw Error("There is no reader for '{}'.", name);
}

MemoryFile::MemoryFile(std::string_view bytes) : descriptor_(memfd_create("input", 0))
{
    if (write(descriptor_, bytes.data(), bytes.size()) != std::ssize(bytes))
        throw Error("Can't write a file in memory.");
}

MemoryFile::~MemoryFile()
{
    close(descriptor_);
}

fs::path MemoryFile::path() const
{
    return fmt::format("/proc/self/fd/{}", descriptor_);
}

std::uint32_t wordAt(std::string_view bytes, size_t place)
{
    std::uint32_t word = 0;
    for (size_t n = place; n < place + 4 && place + 4 <= bytes.size(); ++n)
        word = word << 8 | static_cast<std::uint8_t>(bytes[n]);
    return word;
}

void setWord(std::string& bytes, size_t place, std::uint32_t word)
{
    for (size_t n = 0; n < 4; ++n)
        bytes.at(place + n) = static_cast<char>(word >> (24 - 8 * n));
}

void mutate(std::string& bytes, std::minstd_rand& random)
{
    // As integers, and as the high words of floats and doubles: tiny, ordinary, huge, infinite and NaN.
    constexpr std::uint32_t words[] = {0,          1,          2,          3,          255,        65536,
                                       0x7fffffff, 0x80000000, 0xffffffff, 0x0d000000, 0x38000000, 0x3f800000,
                                       0xbf800000, 0x47000000, 0x7f000000, 0x7f800000, 0x7ff00000};
    if (bytes.size() < 4) return;
    size_t place = random() % (bytes.size() - 3);
    if (random() % 2 == 0) place -= place % 4; // only the body of a .tpr file has words elsewhere
    const std::uint32_t old = wordAt(bytes, place);
    switch (random() % 4) {
    case 0: return setWord(bytes, place, old ^ (1U << random() % 32));
    case 1: return setWord(bytes, place, random() % 2 == 0 ? old + 1 : old - 1);
    default: return setWord(bytes, place, words[random() % std::size(words)]);
    }
}

} // namespace quadrille::test
