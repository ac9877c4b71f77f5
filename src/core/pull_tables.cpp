#include "core/pull_tables.h"

namespace quadrille {

std::vector<PullColumn> columnsOf(const PullSettings& settings, PullTable table)
{
    using enum PullColumn::Quantity;
    std::vector<PullColumn> columns;
    for (int n = 0; n < std::ssize(settings.coordinates); ++n) {
        const PullCoordinate& coordinate = settings.coordinates[n];
        const auto addComponents = [&](PullColumn::Quantity quantity, size_t count) {
            for (int place = 0; place < static_cast<int>(count); ++place)
                for (int axis = 0; axis < 3; ++axis)
                    if ((coordinate.axes >> axis & 1) != 0) columns.push_back({quantity, n, place, axis});
        };
        columns.push_back({table == PullTable::Forces ? Force : Value, n});
        if (table == PullTable::Forces) continue;
        if (settings.printsReference && coordinate.type != PullType::ExternalPotential)
            columns.push_back({Reference, n});
        if (settings.printsComponents) addComponents(Vector, coordinate.groups.size() / 2);
        if (settings.printsCentres) addComponents(Centre, coordinate.groups.size());
    }
    return columns;
}

} // namespace quadrille
