#include "listed/mean_sites.h"

#include "listed/kernels/mean_sites.h"

namespace quadrille {

MeanSites::MeanSites(Device& device, std::span<const ListedChain> chains) : device_(device)
{
    std::vector<int> sites, starts{0}, atoms;
    std::vector<float> weights;
    for (const ListedChain& chain : chains) {
        const std::vector<float>& own = chain.terms->front().parameters;
        sites.push_back(*chain.site);
        atoms.insert(atoms.end(), chain.atoms.begin(), chain.atoms.end());
        weights.insert(weights.end(), own.begin(), own.end());
        starts.push_back(static_cast<int>(atoms.size()));
    }
    sites_.assign(sites);
    starts_.assign(starts);
    atoms_.assign(atoms);
    weights_.assign(weights);
    forces_.emplace(device, atoms);
}

void MeanSites::construct(Particles& particles) const
{
    program_.launch(NAMED(constructMeanSites), static_cast<int>(sites_.size()), sites_, starts_, atoms_,
                    weights_, particles.positions, particles.box);
}

void MeanSites::spread(Particles& particles, Buffer<ForceSum>* sums)
{
    program_.launch(NAMED(spreadMeanSiteForces), static_cast<int>(sites_.size()), sites_, starts_, weights_,
                    forces_->places(), forces_->slots(), particles.forces);
    forces_->addTo(particles, sums);
}

} // namespace quadrille
