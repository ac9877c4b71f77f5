#pragma once

#include "domdec/domain.h"

#include <optional>

namespace quadrille {

/// When atoms migrate. The forces are right however far they stray from their domains, but the halo grows
/// thicker and the clusters at its edge looser. Only counts decide, so all ranks agree, and runs repeat.
class MigrationRule {
public:
    /// What all ranks know at a search.
    struct Sighting {
        double stray = 0;      ///< nm, by which any atom is out of its domain
        double radius = 0;     ///< nm, of the list
        double work = 0;       ///< of the busiest rank's step, in pairs of that list
        bool isUneven = false; ///< the work, in a way that new boundaries could mend
    };

    /// All ranks make it together.
    MigrationRule(const RunInput& input, const Domain& domain, bool onGpu);

    void observe(const Sighting& sighting);

    /// Before a search at this step.
    [[nodiscard]] bool isDue(std::int64_t step) const;
    void note(std::int64_t step);
    [[nodiscard]] int count() const { return count_; }

private:
    double cost_;           ///< of a migration, in units of work
    double thinnestDomain_; ///< nm, on average, along the axes that are cut
    std::int64_t lastStep_;
    int count_ = 0;
    std::optional<double> firstStray_; ///< nm, at the search after the last migration
    Sighting latest_;
};

} // namespace quadrille
