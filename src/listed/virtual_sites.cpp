#include "listed/virtual_sites.h"

#include "listed/kernels/virtual_sites.h"
#include "listed/mean_sites.h"
#include "listed/site_levels.h"

namespace quadrille {
namespace {

struct Level {
    std::optional<ChainBatches> chains;
    std::optional<MeanSites> means;

    Level(Device& device, std::vector<ListedChain> sites)
    {
        const auto firstMean = std::stable_partition(sites.begin(), sites.end(), [](const ListedChain& site) {
            return site.terms[0].form != meanSiteForm;
        });
        if (firstMean != sites.begin()) chains.emplace(device, std::span(sites.begin(), firstMean));
        if (firstMean != sites.end()) means.emplace(device, std::span(firstMean, sites.end()));
    }
};

} // namespace

struct VirtualSites::Parts {
    Totals totals;
    std::vector<Level> levels;
    std::optional<Program> program; ///< if any level has chains
    bool hasLists = false;          ///< even empty ones, which mean that other ranks have sites
};

VirtualSites::VirtualSites(Device& device, const Topology& topology)
    : parts_(std::make_unique<Parts>(
          Parts{Totals(device, symmetricTensorSlots, "the virial of the virtual sites")}))
{
    for (std::vector<ListedChain>& level : sitesByLevel(topology))
        if (parts_->levels.emplace_back(device, std::move(level)).chains && !parts_->program)
            parts_->program.emplace(device, "listed/kernels/virtual_sites.h");
    for (const InteractionList& list : topology.interactions)
        if (isVirtualSite(list.kind)) parts_->hasLists = true;
}

VirtualSites::~VirtualSites() = default;

void VirtualSites::construct(Particles& particles)
{
    for (const auto& [chains, means] : parts_->levels) {
        if (means) means->construct(particles);
        if (chains)
            parts_->program->launch(NAMED(constructSites), chains->itemCount(), chains->batches,
                                    chains->terms, chains->parameters, chains->atoms, particles.positions,
                                    particles.box);
    }
}

void VirtualSites::spread(Particles& particles, bool wantVirial)
{
    for (int level = levelCount() - 1; level >= 0; --level)
        spreadLevel(level, particles, nullptr, wantVirial);
}

int VirtualSites::levelCount() const
{
    return static_cast<int>(parts_->levels.size());
}

void VirtualSites::spreadLevel(int level, Particles& particles, Buffer<ForceSum>* sums, bool wantVirial)
{
    if (level >= levelCount()) return;
    if (wantVirial && level == levelCount() - 1) parts_->totals.zero();
    auto& [chains, means] = parts_->levels[level];
    if (means) means->spread(particles, sums);
    if (!chains) return;
    const bool direct = sums == nullptr && !chains->forces.atomsAreShared();
    parts_->program->launch(NAMED(spreadSiteForces), chains->itemCount(), chains->batches, chains->terms,
                            chains->parameters, chains->atoms, particles.positions, particles.box,
                            chains->forces.places(), chains->forces.slots(), direct, particles.forces,
                            wantVirial, parts_->totals.buffer());
    if (!direct) chains->forces.addTo(particles, sums);
}

std::optional<VirialPart> VirtualSites::virialPart() const
{
    if (parts_->levels.empty()) return {};
    return VirialPart{&parts_->totals, chainVirialSlot};
}

Tensor VirtualSites::virial(const Totals::Pooling& pool) const
{
    if (!parts_->hasLists) return {};
    return parts_->totals.read(pool).tensor(chainVirialSlot);
}

} // namespace quadrille
