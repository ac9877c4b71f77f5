#pragma once

#include "core/pull_tables.h"
#include "forces/provider.h"
#include "pull/kernels/layout.h"

namespace quadrille {

/// What kernels note of the pull coordinates, and the rows of pullx.xvg and pullf.xvg that the host makes of
/// it. A record's place follows from its step, so a step that is repeated only writes it again.
class Journal {
public:
    /// The settings must outlive it.
    Journal(Device& device, const RunSettings& settings);

    [[nodiscard]] JournalShape shape() const { return shape_; }
    [[nodiscard]] Buffer<float>& ring() { return ring_; }

    // See ForceProvider. The history is the sums towards the next averages.
    [[nodiscard]] std::int64_t nextDigest(std::int64_t step) const { return (step / span_ + 1) * span_ - 1; }
    void digest(const Steps& steps, BiasReport& report);
    void save(ForceHistory& history) const;
    void resume(const ForceHistory& history);

private:
    struct Table {
        const char* name; ///< in a history
        PullOutput output;
        std::vector<PullColumn> columns;
        std::vector<TableRow> BiasReport::*rows;
        TableRow sums = TableRow(1 + columns.size()); ///< with their number of terms in place of the time
    };

    [[nodiscard]] double valueOf(const PullColumn& column, std::span<const float> records, std::int64_t step,
                                 double time) const;

    const RunSettings& settings_;
    const PullSettings& pulling_;
    std::vector<Table> tables_; ///< those that are written
    std::int64_t span_ = 1000;  ///< the steps that the ring holds
    JournalShape shape_{};
    Buffer<float> ring_;
};

} // namespace quadrille
