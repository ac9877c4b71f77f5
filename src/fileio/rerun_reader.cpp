#include "fileio/rerun_reader.h"

#include "fileio/cpt.h"
#include "fileio/file_kind.h"
#include "fileio/structure_file.h"
#include "fileio/trajectory_reader.h"

#include <utility>

namespace quadrille {

RerunReader openRerun(const std::filesystem::path& path, const RunInput& input)
{
    const int atomCount = input.topology.atomCount();
    const auto framesOf = [](auto reader) { return [reader] { return reader->next(); }; };
    if (const std::optional<StructureFormat> format = structureFormatOf(path))
        return framesOf(
            std::make_shared<StructureReader>(path, *format, atomCount, input.settings.firstStep));
    if (extensionOf(path) == ".cpt")
        return [frame = std::optional(readCheckpointFrame(path, input))]() mutable {
            return std::exchange(frame, std::nullopt);
        };
    return framesOf(std::make_shared<TrajectoryReader>(path, atomCount));
}

} // namespace quadrille
