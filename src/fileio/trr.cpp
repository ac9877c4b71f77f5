#include "fileio/trr.h"

#include "core/errors.h"
#include "fileio/xdr.h"

#include <limits>

namespace quadrille {

void TrrWriter::write(const Frame& frame, double lambda)
{
    constexpr int vectorSize = 3 * sizeof(float);
    const std::array<std::span<const Vec3>, 3> sections = {frame.positions, frame.velocities, frame.forces};
    const std::int64_t atomCount =
        std::max({std::ssize(sections[0]), std::ssize(sections[1]), std::ssize(sections[2])});
    if (atomCount > std::numeric_limits<std::int32_t>::max() / vectorSize)
        throw OutputError("Can't write {}: {} atoms are too many for a .trr file.", file_.path().string(),
                          atomCount);

    XdrEncoder out;
    out.int32(trrMagicNumber);
    out.int32(std::ssize(trrSignature) + 1);
    out.string(trrSignature);
    // The sizes in bytes of sections: of the first seven, only the box is still in use.
    for (const int size : {0, 0, 3 * vectorSize, 0, 0, 0, 0})
        out.int32(size);
    for (const std::span<const Vec3> section : sections)
        out.int32(std::ssize(section) * vectorSize);
    out.int32(atomCount);
    out.int32(frame.step);
    out.int32(0); // energy terms
    out.float32(frame.time);
    out.float32(lambda);
    out.box(frame.box);
    for (const std::span<const Vec3> section : sections)
        out.vectors(section);
    file_.write(out.bytes());
}

} // namespace quadrille
