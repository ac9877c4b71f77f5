#include "listed/kernels/virtual_sites.h"
#include "forces/kinds.h"
#include "listed/mean_sites.h"
#include "listed/site_levels.h"

namespace quadrille {
namespace {

struct Level {
    std::optional<ChainBatches> chains;
    std::optional<MeanSites> means;

    Level(Device& device, std::vector<ListedChain> sites)
    {
        const auto isOnChain = [](const ListedChain& site) {
            return site.terms->front().form != meanSiteForm;
        };
        if (!std::ranges::is_partitioned(sites, isOnChain))
            std::stable_partition(sites.begin(), sites.end(), isOnChain);
        const auto firstMean = std::ranges::partition_point(sites, isOnChain);
        if (firstMean != sites.begin()) chains.emplace(device, std::span(sites.begin(), firstMean));
        if (firstMean != sites.end()) means.emplace(device, std::span(firstMean, sites.end()));
    }
};

class VirtualSites final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override
    {
        levels_.clear();
        for (std::vector<ListedChain>& level : sitesByLevel(domain_.topology()))
            if (levels_.emplace_back(device_, std::move(level)).chains && !program_)
                program_.emplace(device_, "listed/kernels/virtual_sites.h");
        levelCount_ = static_cast<int>(levels_.size());
        if (domain_.forceSums() != nullptr)
            levelCount_ = static_cast<int>(domain_.ranks().maximumOf(levelCount_));
    }

    void place(Particles& particles) override
    {
        for (const auto& [chains, means] : levels_) {
            if (means) means->construct(particles);
            if (chains)
                program_->launch(NAMED(constructSites), chains->itemCount(), chains->batches, chains->terms,
                                 chains->parameters, chains->atoms, particles.positions, particles.box);
        }
    }

    /// An external force may read the virial of the others before they are spread.
    void add(const ForceCall& call) override
    {
        if (call.work.energies && !input_.settings.externalTerms.empty()) totals_.zero();
    }

    void spread(const ForceCall& call) override
    {
        if (call.work.energies) totals_.zero();
        for (int level = levelCount_ - 1; level >= 0; --level) {
            if (level < std::ssize(levels_)) spreadLevel(levels_[level], call);
            // In a reproducible run, parts of a force would be rounded apart, so each site waits for the
            // whole.
            if (call.sums != nullptr) domain_.returnForces(call.particles);
        }
    }

    /// The other virials are taken with the forces still on the sites. This is zero for the linear kinds.
    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, chainVirialSlot};
    }

private:
    void spreadLevel(Level& level, const ForceCall& call)
    {
        Particles& particles = call.particles;
        auto& [chains, means] = level;
        if (means) means->spread(particles, call.sums);
        if (!chains) return;
        const bool direct = call.sums == nullptr && !chains->forces.atomsAreShared();
        program_->launch(NAMED(spreadSiteForces), chains->itemCount(), chains->batches, chains->terms,
                         chains->parameters, chains->atoms, particles.positions, particles.box,
                         chains->forces.places(), chains->forces.slots(), direct, particles.forces,
                         call.work.energies, totals_.buffer());
        if (!direct) chains->forces.addTo(particles, call.sums);
    }

    Totals totals_{device_, symmetricTensorSlots, "the virial of the virtual sites"};
    /// A site's level is the same on every rank, but a rank may lack the higher ones.
    std::vector<Level> levels_;
    int levelCount_ = 0;             ///< in a reproducible run, over all ranks
    std::optional<Program> program_; ///< if any level has chains
};

} // namespace

const ForceKind virtualSites{.isIn = [](const RunInput& input) { return input.topology.has(isVirtualSite); },
                             .make = makeProvider<VirtualSites>,
                             .addToSample = addNoForce};

} // namespace quadrille
