#pragma once

#include "core/run_input.h"
#include "domdec/domain_grid.h"

namespace quadrille {

/// When atoms migrate. The forces are right however far they stray from their domains, but the halo grows
/// thicker and the clusters at its edge looser. Only counts decide, so all ranks agree, and runs repeat.
class MigrationRule {
public:
    MigrationRule(const RunInput& input, GridShape shape, bool onGpu);

    /// At each search: how far any atom is out of its domain, and the list's radius, in nm; and whether the
    /// work is uneven in a way that new boundaries could mend.
    void observe(double stray, double radius, bool isUneven);

    /// Before a search at this step.
    [[nodiscard]] bool isDue(std::int64_t step) const;
    void note(std::int64_t step);
    [[nodiscard]] int count() const { return count_; }

private:
    int leastInterval_;     ///< steps
    double thinnestDomain_; ///< nm, on average, along the axes that are cut
    std::int64_t lastStep_;
    int count_ = 0;
    std::optional<double> firstStray_; ///< nm, at the search after the last migration
    double spread_ = 0;                ///< nm, by which strays have grown since
    double radius_ = 0;
    bool isUneven_ = false;
};

} // namespace quadrille
