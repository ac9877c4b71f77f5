#include "pull/troubles.h"

namespace quadrille {

std::string describeCoordinateTrouble(const Trouble& trouble, int number, const PullSettings& settings)
{
    const PullCoordinate& coordinate = settings.coordinates[number];
    if (trouble.kind == valueNotFinite)
        return fmt::format("At step {}, pull-coord{}-expression = {} has no finite value.", trouble.step,
                           number + 1, coordinate.expression);
    if (trouble.kind == slopeNotFinite)
        return fmt::format("At step {}, the expression of a transformation has no finite derivative by x{}.",
                           trouble.step, number + 1);
    if (trouble.kind == constraintUnmet)
        return fmt::format(
            "At step {}, the constraint of pull coordinate {} can't be met. It may contradict another, or "
            "its groups may be in the same place.",
            trouble.step, number + 1);
    const size_t first = size_t{2} * trouble.place;
    return fmt::format(
        "At step {}, the distance between pull groups {} and {} ({:g} nm) is larger than 0.49 times the box "
        "size ({:g} nm), so pull coordinate {} would jump to another image. Use a larger box{}.",
        trouble.step, coordinate.groups[first], coordinate.groups[first + 1], trouble.size, trouble.limit,
        number + 1,
        coordinate.geometry == PullGeometry::Direction ? ", or the geometry direction-periodic" : "");
}

std::string describeGroupTrouble(const Trouble& trouble, int number, const PullPlan& plan,
                                 const PullSettings& settings)
{
    const GroupPlan& group = plan.groups[number];
    if (trouble.kind == groupWithoutWeight)
        return fmt::format("At step {}, the cylinder of pull coordinate {} holds no atom of pull group {}. "
                           "That group must be a layer across the whole box.",
                           trouble.step, group.coordinate + 1, group.wholeGroup);
    const std::string finding = fmt::format(
        "{:.2g}% of the mass of pull group {} is half a box from {}", 100 * trouble.size, number,
        settings.followsCentres ? "its centre" : fmt::format("its PBC atom, {}", group.pbcAtom + 1));
    if (trouble.kind == groupTouchesImage)
        return fmt::format("Warning: at step {}, {}. The centre jumps when such atoms change their image.",
                           trouble.step, finding);
    return fmt::format(
        "At step {}, {}. The group is too wide to have a centre of mass. {}", trouble.step, finding,
        settings.followsCentres
            ? "Pull a smaller group, or only along the axes on which it is narrow."
            : fmt::format(
                  "Give pull-group{}-pbcatom a central atom, and set pull-pbc-ref-prev-step-com = yes.",
                  number));
}

} // namespace quadrille
