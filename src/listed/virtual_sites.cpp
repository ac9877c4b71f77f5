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
        if (domain_.forceSums() == nullptr) return;
        meanLevelCount_ = levelsUpToLastWith(&Level::means);
        chainLevelCount_ = levelsUpToLastWith(&Level::chains);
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
        for (size_t level = std::max({levels_.size(), meanLevelCount_, chainLevelCount_}); level-- > 0;) {
            const bool isHere = level < levels_.size();
            if (isHere && levels_[level].means) levels_[level].means->spread(call.particles, call.sums);
            // In a reproducible run, parts of a force would be rounded apart, so each site waits for the
            // whole.
            if (level < meanLevelCount_) domain_.returnForces(call.particles);
            if (isHere && levels_[level].chains) spreadChains(*levels_[level].chains, call);
            if (level < chainLevelCount_) domain_.returnForces(call.particles);
        }
    }

    /// The other virials are taken with the forces still on the sites. This is zero for the linear kinds.
    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, chainVirialSlot};
    }

private:
    /// Over all ranks.
    [[nodiscard]] size_t levelsUpToLastWith(auto Level::*sites) const
    {
        int count = static_cast<int>(levels_.size());
        while (count > 0 && !(levels_[count - 1].*sites))
            --count;
        return static_cast<size_t>(domain_.ranks().maximumOf(count));
    }

    void spreadChains(ChainBatches& chains, const ForceCall& call)
    {
        Particles& particles = call.particles;
        const SpreadTarget target = call.sums != nullptr || chains.forces.atomsAreShared() ? toSlots
                                    : device_.traits().reproducible                        ? toForcesRounded
                                                                                           : toForces;
        program_->launch(NAMED(spreadSiteForces), chains.itemCount(), chains.batches, chains.terms,
                         chains.parameters, chains.atoms, particles.positions, particles.box,
                         chains.forces.places(), chains.forces.slots(), target, particles.forces,
                         call.work.energies, totals_.buffer(), particles.status);
        if (target == toSlots) chains.forces.addTo(particles, call.sums);
    }

    Totals totals_{device_, symmetricTensorSlots, "the virial of the virtual sites"};
    /// A site's level is the same on every rank, but a rank may lack the higher ones.
    std::vector<Level> levels_;
    size_t meanLevelCount_ = 0, chainLevelCount_ = 0; ///< those after which ranks return sums of forces
    std::optional<Program> program_;                  ///< if any level has chains
};

} // namespace

const ForceKind virtualSites{.isIn = [](const RunInput& input) { return input.topology.has(isVirtualSite); },
                             .make = makeProvider<VirtualSites>,
                             .addToSample = addNoForce};

} // namespace quadrille
