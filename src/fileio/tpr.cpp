// A .tpr file is a header, the box, the topology, the coordinates and the run options, in that order.
#include "fileio/tpr.h"

#include "core/errors.h"
#include "core/loose_exclusions.h"
#include "fileio/input_file.h"
#include "fileio/tpr/parts.h"

namespace quadrille {
namespace {

using namespace std::string_view_literals;
using tpr::Cursor;
namespace since = tpr::since;

/// Throws unless a file that begins so is a run input, and says what else it is.
void identify(std::string_view start)
{
    if (start.empty()) throw InputError("The file is empty.");
    if (start.size() >= 8 && start.substr(8).starts_with("VERSION") && start.starts_with('\0')) return;

    constexpr std::pair<std::string_view, std::string_view> magicNumbers[] = {
        {"\x00\x02\x9f\x29"sv, "a checkpoint (.cpt)"},
        {"\x00\x00\x07\xc9"sv, "a trajectory (.trr)"},
        {"\x00\x00\x07\xcb"sv, "a trajectory (.xtc)"},
        {"\xff\xff\x26\xfd"sv, "an energy file (.edr)"},
        {"\x1f\x8b"sv, "compressed with gzip"}};
    const auto* known =
        std::ranges::find_if(magicNumbers, [&](auto entry) { return start.starts_with(entry.first); });
    const bool isText = start.find('\0') == std::string_view::npos;
    throw InputError(
        "The file is {}, not a run input (.tpr). `gmx grompp` makes one from an .mdp, a .gro and a "
        ".top file.",
        known != std::end(magicNumbers) ? known->second
        : isText                        ? "text"
                                        : "damaged or of an unknown kind");
}

std::string load(const std::filesystem::path& path)
{
    const std::int64_t size = sizeOfFile(path);
    identify(
        readBytes(path, 0, std::min<std::int64_t>(size, 64))); // before a trajectory is loaded by mistake
    return readBytes(path, 0, size);
}

struct Header {
    int atomCount = 0;
    int bathCount = 0;
    bool hasVelocities = false, hasForces = false;
};

Header readHeader(Cursor& in)
{
    in.skip("s"); // the release that wrote the file
    in.realSize = in.integer();
    in.require(in.realSize == 4 || in.realSize == 8, "its precision is neither single nor double");
    in.version = in.integer();
    if (in.version < since::oldest || in.version > since::newest)
        throw InputError(
            "Its file version, {}, is too {}: Quadrille reads {} to {}. Remake it with `gmx grompp` "
            "from GROMACS 2019 to 2026.",
            in.version, in.version < since::oldest ? "old" : "new", since::oldest, since::newest);
    in.skip("i"); // generation
    if (const std::string tag = in.string(); tag != "release")
        throw InputError(
            "It is tagged '{}', so a modified GROMACS wrote it. Remake it with `gmx grompp` from a "
            "release of GROMACS.",
            tag);

    Header header{.atomCount = in.count("rrr"), .bathCount = in.integer()};
    in.require(header.atomCount > 0, "it has no atoms");
    in.skip("ir"); // the free-energy state
    const bool hasSettings = in.boolean(), hasTopology = in.boolean(), hasPositions = in.boolean();
    header.hasVelocities = in.boolean();
    header.hasForces = in.boolean();
    const bool hasBox = in.boolean();
    if (!hasSettings || !hasTopology || !hasPositions || !hasBox)
        throw InputError(
            "It lacks the run options, the topology or the coordinates. `gmx grompp` writes all three.");

    if (in.version >= since::packedBody) {
        const std::int64_t bodySize = in.integer64();
        in.packed = true;
        in.expect("b", bodySize);
        in.require(in.remaining() == static_cast<size_t>(bodySize + 3) / 4 * 4,
                   "its size is not as its header says");
        in.endAfter(bodySize);
    }
    return header;
}

RunInput parse(Cursor in, tpr::Refusals& refusals)
{
    const Header header = readHeader(in);
    Frame start{.box = {in.vector(), in.vector(), in.vector()}};
    in.skip("r", 9); // its proportions
    const Vec3 boxGrowth{in.vector().x, in.vector().y, in.vector().z};
    in.skip("r", header.bathCount);
    tpr::System system = readSystem(in, header.atomCount, refusals);
    start.positions = in.vectors(header.atomCount);
    start.velocities =
        header.hasVelocities ? in.vectors(header.atomCount) : std::vector<Vec3>(header.atomCount);
    if (header.hasForces) in.skip("rrr", header.atomCount);
    RunSettings settings = readSettings(in, system, refusals);
    in.require(in.remaining() == 0, "it goes on after the run options");

    settings.barostat.shape = start.box;
    settings.barostat.startingGrowth = boxGrowth;
    start.step = settings.firstStep;
    start.time = settings.timeAtStepZero + static_cast<double>(settings.firstStep) * settings.timeStep;
    return {std::move(system.topology), std::move(settings), std::move(start)};
}

} // namespace

RunInput readTpr(const std::filesystem::path& path)
{
    try {
        tpr::Refusals refusals;
        RunInput input = parse(Cursor(load(path)), refusals);
        if (!refusals.features.empty()) {
            std::string list;
            for (const std::string& feature : refusals.features)
                list += "\n  - " + feature;
            throw UnsupportedError("{} uses features that Quadrille does not support:{}", path.string(),
                                   list);
        }
        tpr::checkSettings(input.settings);
        input.start.box.check(input.settings.nonbonded.cutoff());
        listLooseExclusions(input);
        return input;
    } catch (const InputError& error) {
        throw InputError("{}: {}", path.string(), error.what());
    }
}

} // namespace quadrille
