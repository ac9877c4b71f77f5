// A .tpr file is a header, the box, the topology, the coordinates and the run options, in that order.
#include "fileio/tpr.h"

#include "core/errors.h"
#include "core/loose_exclusions.h"
#include "fileio/digest.h"
#include "fileio/file_kind.h"
#include "fileio/tpr/parts.h"

#include <fmt/ranges.h>

namespace quadrille {
namespace {

using tpr::Cursor;
namespace since = tpr::since;

struct Header {
    int atomCount = 0;
    int bathCount = 0;
    bool hasVelocities = false, hasForces = false;
    std::int64_t bodySize = 0; ///< bytes
};

std::string_view remedyFor(int version)
{
    if (version > since::newest)
        return "Update Quadrille, or remake it with the `gmx grompp` of one of those.";
    if (version >= since::verletScheme)
        return "If it has cutoff-scheme = Verlet, `gmx convert-tpr -extend 0` rewrites it. If not, remake it "
               "with that by `gmx grompp`.";
    return "It has the group scheme, which `gmx convert-tpr` can't change: remake it by `gmx grompp`, with "
           "cutoff-scheme = Verlet.";
}

/// `in` need only hold the start of the file.
Header readHeader(Cursor& in, std::int64_t fileSize)
{
    in.skip("s"); // the release that wrote the file
    in.realSize = in.integer();
    in.require(in.realSize == 4 || in.realSize == 8, "its precision is neither single nor double");
    in.version = in.integer();
    if (in.version < since::oldest || in.version > since::newest)
        throw InputError(
            "Its file version, {}, is too {}: Quadrille reads {} to {}, which GROMACS 4.6 to 2026 write. {}",
            in.version, in.version < since::oldest ? "old" : "new", since::oldest, since::newest,
            remedyFor(in.version));
    in.skip("i"); // generation
    if (const std::string tag = in.string(); tag != "release")
        throw InputError(
            "It is tagged '{}', so a modified GROMACS wrote it. Remake it with `gmx grompp` from a "
            "release of GROMACS.",
            tag);

    Header header{.atomCount = in.integer(), .bathCount = in.integer()};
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
        header.bodySize = in.integer64();
        const std::int64_t room = fileSize - in.place(); // with padding to a whole word
        in.require(room % 4 == 0 && header.bodySize <= room && header.bodySize > room - 4,
                   fmt::format("its size, {} bytes, is not as its header says", fileSize));
    } else {
        header.bodySize = fileSize - in.place();
    }
    // Every atom has a position, which bounds all that is allocated by atom.
    in.require(header.atomCount <= header.bodySize / 3 / in.realSize, "it is too short for its atoms");
    return header;
}

RunInput parse(const InputFile& file, tpr::Refusals& refusals, TprExtras extras)
{
    requireKind(file, FileKind::RunInput);
    constexpr int longestHeader = 4096;
    const std::string opening = file.start(longestHeader);
    Cursor in(opening);
    const Header header = readHeader(in, file.size());
    const std::int64_t bodyStart = in.place();
    std::string body = file.read(bodyStart, header.bodySize);
    in.continueIn(body);
    in.packed = in.version >= since::packedBody;

    Frame start{.box = {in.vector(), in.vector(), in.vector()}};
    in.skip("r", 9); // its proportions
    const Tensor boxVelocity{{in.vector(), in.vector(), in.vector()}};
    in.skip("r", header.bathCount);
    tpr::System system = readSystem(in, header.atomCount, refusals);
    start.positions = in.vectors(header.atomCount);
    start.velocities =
        header.hasVelocities ? in.vectors(header.atomCount) : std::vector<Vec3>(header.atomCount);
    if (header.hasForces) in.skip("rrr", header.atomCount);
    tpr::ParameterCursor options(in);
    RunSettings settings = readSettings(options, system, refusals);
    options.require(options.remaining() == 0, "it goes on after the run options");
    settleStates(in, settings, system.topology, refusals);
    if (extras.parameters != nullptr) *extras.parameters = options.listing();
    if (extras.digest != nullptr) {
        body.erase(options.unsetPlace() - bodyStart, in.realSize);
        *extras.digest = digestOf(opening.substr(0, bodyStart) + digestOf(body));
    }

    settings.barostat.startingVelocity = boxVelocity;
    start.step = settings.firstStep;
    start.time = settings.timeAt(settings.firstStep);
    return {std::move(system.topology), std::move(settings), std::move(start)};
}

} // namespace

RunInput readTpr(const std::filesystem::path& path, TprExtras extras)
{
    return namingFile(path, [&] {
        tpr::Refusals refusals;
        RunInput input = parse(InputFile(path), refusals, extras);
        if (!refusals.features.empty())
            throw UnsupportedError(
                "{} uses features that Quadrille does not support. Remake it without them by `gmx "
                "grompp`, or run it with GROMACS:\n  - {}",
                path.string(), fmt::join(refusals.features, "\n  - "));
        tpr::fitCellAndMesh(input);
        input.settings.barostat.shape = input.start.box;
        try {
            tpr::checkSettings(input.settings);
        } catch (const InputError& error) {
            throw InputError("{} Correct the .mdp file, and run `gmx grompp` again.", error.what());
        }
        input.start.box.check(input.settings.nonbonded.cutoff());
        if (input.settings.shakeTolerance > 0) tpr::standInForShake(input);
        listLooseExclusions(input);
        return input;
    });
}

} // namespace quadrille
