#include "listed/site_levels.h"

#include "core/errors.h"
#include "listed/kernel_forms.h"

namespace quadrille {
namespace {

/// Consecutive interactions with the same site each give one of its atoms, and that atom's weight.
void addMeanSites(const InteractionList& list, std::vector<ListedChain>& sites)
{
    for (int n = 0; n < list.size();) {
        ListedChain site{.site = list.atomsOf(n)[0]};
        ChainTerm term;
        for (; n < list.size() && list.atomsOf(n)[0] == site.site; ++n) {
            site.atoms.push_back(list.atomsOf(n)[1]);
            const KernelForm part = kernelFormOf(list.kind, list.parametersOf(n));
            term.form = part.form;
            term.parameters.insert(term.parameters.end(), part.parameters.begin(), part.parameters.end());
        }
        site.terms = onlyTerm(term);
        sites.push_back(std::move(site));
    }
}

void addChainSites(const InteractionList& list, std::vector<ListedChain>& sites)
{
    std::vector<std::shared_ptr<const ChainTerms>> bySet(list.parameterSets.size());
    sites.reserve(sites.size() + list.size());
    for (int n = 0; n < list.size(); ++n) {
        std::shared_ptr<const ChainTerms>& terms = bySet[list.parameterSet[n]];
        if (!terms) {
            const KernelForm form = kernelFormOf(list.kind, list.parametersOf(n));
            terms = onlyTerm({form.form, {form.parameters.begin(), form.parameters.end()}});
        }
        const std::span<const int> atoms = list.atomsOf(n);
        sites.push_back({{atoms.begin() + 1, atoms.end()}, terms, atoms.front()});
    }
}

} // namespace

std::vector<std::vector<ListedChain>> sitesByLevel(const Topology& topology)
{
    std::vector<ListedChain> sites;
    for (const InteractionList& list : topology.interactions)
        if (isVirtualSite(list.kind))
            (list.kind == Interaction::VirtualSiteN ? addMeanSites : addChainSites)(list, sites);
    std::vector<bool> unplaced(topology.atoms.size());
    for (const ListedChain& chain : sites) {
        if (unplaced[*chain.site])
            throw InputError("The topology constructs the virtual site at {} twice.",
                             topology.describe(*chain.site));
        unplaced[*chain.site] = true;
    }

    std::vector<std::vector<ListedChain>> levels;
    while (!sites.empty()) {
        const auto isReady = [&](const ListedChain& chain) {
            return std::ranges::none_of(chain.atoms, [&](int atom) { return unplaced[atom]; });
        };
        std::vector<ListedChain> ready = std::move(sites), waiting;
        std::ranges::remove_copy_if(ready, std::back_inserter(waiting), isReady);
        std::erase_if(ready, std::not_fn(isReady));
        if (ready.empty())
            throw InputError(
                "The virtual site at {} can't be constructed: it depends on a site that is built "
                "on itself.",
                topology.describe(*waiting.front().site));
        for (const ListedChain& chain : ready)
            unplaced[*chain.site] = false;
        levels.push_back(std::move(ready));
        sites = std::move(waiting);
    }
    return levels;
}

} // namespace quadrille
