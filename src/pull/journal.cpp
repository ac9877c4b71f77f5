#include "pull/journal.h"

#include <bit>
#include <numeric>

namespace quadrille {

/// The host waits at every thousandth step anyway, so the ring holds that many unless it would be slow to
/// read.
Journal::Journal(Device& device, const RunSettings& settings)
    : settings_(settings), pulling_(settings.pulling.value()), ring_(device, 0)
{
    if (pulling_.positions.interval > 0)
        tables_.push_back({"pullx sums", pulling_.positions, columnsOf(pulling_, PullTable::Positions),
                           &BiasReport::pullPositions});
    if (pulling_.forces.interval > 0)
        tables_.push_back(
            {"pullf sums", pulling_.forces, columnsOf(pulling_, PullTable::Forces), &BiasReport::pullForces});

    for (const Table& table : tables_)
        shape_.interval = std::gcd(shape_.interval, table.output.isAveraged ? 1 : table.output.interval);
    if (tables_.empty()) shape_.interval = static_cast<int>(span_);
    shape_.recordWidth = pulling_.printsComponents || pulling_.printsCentres ? wholeRecord : recordedVectors;
    shape_.rowWidth = shape_.recordWidth * static_cast<int>(pulling_.coordinates.size());
    constexpr int mostNumbers = 1 << 18;
    while (span_ > 1 && span_ / shape_.interval * shape_.rowWidth > mostNumbers)
        span_ /= 10;
    shape_.rowCount = static_cast<int>(std::bit_ceil(static_cast<unsigned>(span_ / shape_.interval + 2)));
    ring_.reset(size_t{1} * shape_.rowCount * shape_.rowWidth);
}

double Journal::valueOf(const PullColumn& column, std::span<const float> records, std::int64_t step,
                        double time) const
{
    using enum PullColumn::Quantity;
    const PullCoordinate& coordinate = pulling_.coordinates[column.coordinate];
    const std::span record = records.subspan(journalRecord(shape_, step, column.coordinate));
    switch (column.quantity) {
    case Value: return coordinate.shownUnit() * record[recordedValue];
    case Reference: // As in GROMACS, a constraint shows the value that the step's force leads to.
        return coordinate.shownUnit() * coordinate.referenceAt(coordinate.type == PullType::Constraint
                                                                   ? time + settings_.timeStep
                                                                   : time);
    case Vector: return record[recordedVectors + 3 * column.place + column.axis];
    case Centre: return record[recordedCentres + 3 * column.place + column.axis];
    case Force: break;
    }
    return record[recordedForce];
}

/// A row that is not averaged is the mean of one step.
void Journal::digest(const Steps& steps, BiasReport& report)
{
    std::vector<float> records;
    for (auto& [name, output, columns, rows, sums] : tables_)
        for (std::int64_t step = steps.first; step < steps.end; ++step) {
            const bool isDue = step % output.interval == 0;
            if (!isDue && !output.isAveraged) continue;
            if (records.empty()) records = ring_.read();
            const double time = steps.time.value_or(settings_.timeAt(step));
            sums[0] += 1;
            for (size_t n = 0; n < columns.size(); ++n)
                sums[1 + n] += valueOf(columns[n], records, step, time);
            if (!isDue) continue;
            TableRow& row = (report.*rows).emplace_back(std::exchange(sums, TableRow(sums.size())));
            for (double& value : std::span(row).subspan(1))
                value /= row[0];
            row[0] = time;
        }
}

void Journal::save(ForceHistory& history) const
{
    for (const Table& table : tables_)
        if (table.output.isAveraged) history[table.name] = table.sums;
}

/// If the run input has changed its columns, the averages begin afresh.
void Journal::resume(const ForceHistory& history)
{
    for (Table& table : tables_) {
        const auto stored = history.find(table.name);
        const bool fits =
            table.output.isAveraged && stored != history.end() && stored->second.size() == table.sums.size();
        table.sums = fits ? stored->second : TableRow(table.sums.size());
    }
}

} // namespace quadrille
