#include "cli/flags/rank_flags.h"

#include "core/errors.h"
#include "fileio/text_reader.h"

namespace quadrille::cli {

void RankFlags::addTo(Options& options)
{
    options.words("dd", shape_, "X Y Z", "Domains along each axis; zeros choose (0 0 0)");
    options.choice("dlb", balancing_, {"auto", "yes", "no"},
                   "Move the domains' boundaries to balance the work");
}

GridShape RankFlags::shape() const
{
    GridShape shape{};
    for (size_t axis = 0; !shape_.empty() && axis < shape.size(); ++axis) {
        // GROMACS reads a vector of reals, for which one value may stand.
        const std::optional<double> count = parseReal(shape_[axis % shape_.size()]);
        if ((shape_.size() != 1 && shape_.size() != shape.size()) || !count || *count != std::rint(*count) ||
            std::abs(*count) > 1e6)
            throw InputError("-dd takes three whole numbers, as in -dd 2 2 1, or one for all three axes.");
        shape[axis] = static_cast<int>(*count);
    }
    return shape;
}

} // namespace quadrille::cli
