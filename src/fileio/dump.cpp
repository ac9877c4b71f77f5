#include "fileio/dump.h"

#include "fileio/input_file.h"
#include "fileio/npz.h"
#include "fileio/output_file.h"

#include <algorithm>
#include <limits>

namespace quadrille {
namespace {

constexpr std::int32_t formatVersion = 1;
constexpr const char* versionName = "quadrille_dump";
constexpr std::int64_t any = NpzReader::any;

/// The format, once for both directions: `Archive` is an Encoder or a Decoder. The first array to use a
/// length sets it, and all later ones must have it.
template <typename Archive, typename DumpType>
void transfer(Archive& archive, DumpType& dump)
{
    archive.text("system", dump.system);
    archive.text("device", dump.device);
    archive.text("backend", dump.backend);
    archive.flag("reprod", dump.reproducible);
    archive.template one<std::int64_t>("step", dump.step, {});
    archive.template one<double>("box", dump.box, {3, 3});
    archive.template one<double>("cutoffs", dump.cutoffs, {2, 3});
    archive.template one<double>("coulomb_energy", dump.coulomb, {});
    archive.template one<double>("lj_energy", dump.lennardJones, {});
    archive.template one<double>("virial", dump.virial, {3, 3});

    auto& lists = dump.lists;
    std::int64_t atoms = any, shifts = any;
    archive.template many<float>("coordinates", dump.positions, atoms, {3});
    archive.template many<float>("forces", dump.forces, atoms, {3});
    archive.template many<std::int32_t>("images", lists.images, atoms, {3});
    archive.template many<std::int32_t>("shifts", lists.shifts, shifts, {3});
    archive.template many<double>("shift_forces", dump.shiftForces, shifts, {3});

    std::int64_t rowEnds = archive.clusters("i_atoms", lists) + 1;
    for (const auto& [prefix, list] :
         {std::pair{std::string("outer_"), &lists.outer}, {"inner_", &lists.inner}}) {
        std::int64_t entries = any;
        archive.template one<double>(prefix + "radius", list->radius, {});
        archive.template many<std::int64_t>(prefix + "row_starts", list->rowStarts, rowEnds, {});
        archive.template many<std::int32_t>(prefix + "j_atoms", list->jAtoms, entries, {});
        archive.template many<std::uint8_t>(prefix + "shifts", list->shifts, entries, {});
        archive.template many<std::uint8_t>(prefix + "interacting", list->interacting, entries, {});
        archive.template many<std::uint8_t>(prefix + "excluded", list->excluded, entries, {});
    }
}

struct Encoder {
    void text(const std::string& name, const std::string& value) { npz.addText(name, value); }
    void flag(const std::string& name, const bool& value) { one<bool>(name, value, {}); }

    template <typename Number, typename Value>
    void one(const std::string& name, const Value& value, const Shape& shape)
    {
        npz.add<Number>(name, shape, std::span(&value, 1));
    }

    template <typename Number, typename Value>
    void many(const std::string& name, const std::vector<Value>& values, std::int64_t& /*length*/,
              Shape shape)
    {
        shape.insert(shape.begin(), std::ssize(values));
        npz.add<Number>(name, shape, std::span(values));
    }

    std::int64_t clusters(const std::string& name, const AtomLists& lists)
    {
        const std::int64_t count = std::ssize(lists.iAtoms) / lists.clusterSize;
        npz.add<std::int32_t>(name, {count, lists.clusterSize}, std::span(lists.iAtoms));
        return count;
    }

    NpzWriter npz;
};

struct Decoder {
    void text(const std::string& name, std::string& value) { value = npz.readText(name); }

    void flag(const std::string& name, bool& value)
    {
        std::uint8_t byte = 0;
        one<bool>(name, byte, {});
        value = byte != 0;
    }

    template <typename Number, typename Value>
    void one(const std::string& name, Value& value, Shape shape)
    {
        value = npz.read<Number, Value>(name, shape).front();
    }

    template <typename Number, typename Value>
    void many(const std::string& name, std::vector<Value>& values, std::int64_t& length, Shape shape)
    {
        shape.insert(shape.begin(), length);
        values = npz.read<Number, Value>(name, shape);
        length = shape.front();
    }

    std::int64_t clusters(const std::string& name, AtomLists& lists)
    {
        Shape shape{any, any};
        lists.iAtoms = npz.read<std::int32_t>(name, shape);
        if (shape[1] < 1 || shape[1] > 8)
            throw InputError("The file is damaged: its clusters have {} atoms, and not 1 to 8.", shape[1]);
        lists.clusterSize = static_cast<int>(shape[1]);
        return shape[0];
    }

    NpzReader npz;
};

void require(bool holds, const std::string& array, const char* problem)
{
    if (!holds) throw InputError("The file is damaged: '{}' {}.", array, problem);
}

template <typename Number>
void requireIndices(const std::vector<Number>& indices, std::int64_t least, std::int64_t end,
                    const std::string& array)
{
    require(std::ranges::all_of(indices, [=](Number index) { return index >= least && index < end; }), array,
            "has an index that is out of range");
}

bool isMeasure(double value)
{
    return std::isfinite(value) && value >= 0;
}

void checkList(const AtomList& list, const AtomLists& lists, const std::string& prefix)
{
    require(isMeasure(list.radius), prefix + "radius", "is not a length");
    require(list.rowStarts.front() == 0 && std::ranges::is_sorted(list.rowStarts) &&
                list.rowStarts.back() == std::ssize(list.jAtoms),
            prefix + "row_starts", "does not rise from 0 to the number of j-atoms");
    requireIndices(list.jAtoms, 0, std::ssize(lists.images), prefix + "j_atoms");
    requireIndices(list.shifts, 0, std::ssize(lists.shifts), prefix + "shifts");
    for (size_t row = 0; row + 1 < list.rowStarts.size(); ++row) {
        unsigned marked = 0;
        for (std::int64_t n = list.rowStarts[row]; n < list.rowStarts[row + 1]; ++n)
            marked |= list.interacting[n] | list.excluded[n];
        for (int i = 0; i < lists.clusterSize; ++i)
            if (lists.iAtoms[row * lists.clusterSize + i] >= 0) marked &= ~(1U << i);
        if (marked != 0)
            throw InputError(
                "The file is damaged: a mask in row {} of '{}j_atoms' names a place without an i-atom.", row,
                prefix);
    }
}

void check(const Dump& dump)
{
    const AtomLists& lists = dump.lists;
    require(std::ssize(dump.positions) <= std::numeric_limits<int>::max(), "coordinates",
            "has too many atoms");
    for (const auto [x, y, z] : dump.positions)
        require(std::isfinite(x) && std::isfinite(y) && std::isfinite(z), "coordinates", "is not all finite");
    for (const auto [radius, energyJump, forceJump] : dump.cutoffs)
        require(isMeasure(radius) && isMeasure(energyJump) && isMeasure(forceJump), "cutoffs",
                "has a value that is negative or not finite");
    dump.box.check(dump.cutoff());
    const auto areOpposite = [](Images one, Images other) {
        return std::ranges::equal(one, other, [](std::int64_t a, std::int64_t b) { return a == -b; });
    };
    require(std::equal(lists.shifts.begin(), lists.shifts.end(), lists.shifts.rbegin(), areOpposite),
            "shifts", "is not its own negative when reversed");
    requireIndices(lists.iAtoms, -1, std::ssize(dump.positions), "i_atoms");
    checkList(lists.outer, lists, "outer_");
    checkList(lists.inner, lists, "inner_");
}

} // namespace

std::vector<Vec3> toVec3s(std::span<const std::array<float, 3>> triples)
{
    std::vector<Vec3> vectors(triples.size());
    std::ranges::transform(triples, vectors.begin(), [](auto v) { return Vec3{v[0], v[1], v[2]}; });
    return vectors;
}

std::vector<Backup> writeDump(const std::filesystem::path& path, const Dump& dump, int mostBackups)
{
    Encoder encoder;
    encoder.one<std::int32_t>(versionName, formatVersion, {});
    transfer(encoder, dump);
    const std::string bytes = encoder.npz.bytes();
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored)) { // such as a pipe, which must not be replaced
        OutputFile(path).write(bytes);
        return {};
    }
    std::vector<Backup> backups = backUp(std::span(&path, 1), mostBackups);
    try {
        replaceFile(path, bytes);
    } catch (const OutputError&) {
        for (const auto& [original, renamed] : backups)
            std::filesystem::rename(renamed, original, ignored);
        throw;
    }
    return backups;
}

Dump readDump(const std::filesystem::path& path)
{
    return namingFile(path, [&] {
        Decoder decoder{NpzReader(path)};
        if (!decoder.npz.has(versionName))
            throw InputError("This is a zip archive, but not a dump: it lacks the array '{}'.", versionName);
        std::int32_t version = 0;
        decoder.one<std::int32_t>(versionName, version, {});
        require(version >= 1, versionName, "is not a version");
        if (version > formatVersion)
            throw InputError("The dump has format version {}, which is newer than the {} that this Quadrille "
                             "knows. Update Quadrille.",
                             version, formatVersion);
        Dump dump;
        transfer(decoder, dump);
        check(dump);
        return dump;
    });
}

} // namespace quadrille
