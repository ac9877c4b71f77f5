#include "listed/site_levels.h"

#include "core/errors.h"
#include "listed/kernel_forms.h"

namespace quadrille {
namespace {

std::vector<ListedChain> listSites(const Topology& topology)
{
    std::vector<ListedChain> sites;
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; isVirtualSite(list.kind) && n < list.size(); ++n) {
            const std::span<const int> atoms = list.atomsOf(n);
            if (list.kind == Interaction::VirtualSiteN && n > 0 && list.atomsOf(n - 1)[0] == atoms[0]) {
                sites.back().atoms.push_back(atoms[1]);
                sites.back().terms[0].parameters.push_back(static_cast<float>(list.parametersOf(n)[0]));
                continue;
            }
            const KernelForm site = kernelFormOf(list.kind, list.parametersOf(n));
            const ChainTerm term{site.form, {site.parameters.begin(), site.parameters.end()}};
            sites.push_back({{atoms.begin() + 1, atoms.end()}, {term}, atoms.front()});
        }
    return sites;
}

} // namespace

std::vector<std::vector<ListedChain>> sitesByLevel(const Topology& topology)
{
    std::vector<ListedChain> sites = listSites(topology);
    std::vector<bool> unplaced(topology.atoms.size());
    for (const ListedChain& chain : sites) {
        if (unplaced[*chain.site])
            throw InputError("The topology constructs the virtual site at {} twice.",
                             topology.describe(*chain.site));
        unplaced[*chain.site] = true;
    }

    std::vector<std::vector<ListedChain>> levels;
    while (!sites.empty()) {
        std::vector<ListedChain> ready, waiting;
        for (ListedChain& chain : sites) {
            const bool mustWait = std::ranges::any_of(chain.atoms, [&](int atom) { return unplaced[atom]; });
            (mustWait ? waiting : ready).push_back(std::move(chain));
        }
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
