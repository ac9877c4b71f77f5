#include "fileio/rerun_reader.h"

#include "fileio/cpt.h"
#include "fileio/file_kind.h"
#include "fileio/structure_file.h"
#include "fileio/trajectory_reader.h"

#include <utility>

namespace quadrille {

RerunReader::RerunReader(std::filesystem::path path, const RunInput& input) : path_(std::move(path))
{
    const int atomCount = input.topology.atomCount();
    const auto framesOf = [](auto reader) { return [reader] { return reader->next(); }; };
    if (const std::optional<StructureFormat> format = structureFormatOf(path_))
        next_ =
            framesOf(std::make_shared<StructureReader>(path_, *format, atomCount, input.settings.firstStep));
    else if (extensionOf(path_) == ".cpt")
        next_ = [frame = std::optional(readCheckpointFrame(path_, input))]() mutable {
            return std::exchange(frame, std::nullopt);
        };
    else
        next_ = framesOf(std::make_shared<TrajectoryReader>(path_, atomCount));
}

} // namespace quadrille
