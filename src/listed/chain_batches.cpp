#include "listed/chain_batches.h"

#include <unordered_map>

namespace quadrille {
namespace {

using Members = std::vector<const ListedChain*>;

/// What chains must have in common to share a batch.
std::vector<int> signatureOf(const ListedChain& chain)
{
    std::vector<int> signature{static_cast<int>(chain.atoms.size())};
    for (const ChainTerm& term : *chain.terms)
        signature.insert(signature.end(),
                         {term.form, static_cast<int>(term.parameters.size()), term.energySlot});
    return signature;
}

/// The batches of each signature are spread evenly through the result, so that a CPU thread's share of it
/// costs as much as any other's, and concerns one stretch of the atoms.
std::multimap<double, Members> formBatches(std::span<const ListedChain> chains)
{
    std::map<std::vector<int>, Members> alike;
    std::array<std::unordered_map<const ChainTerms*, Members*>, longestChain + 1> known; // by length
    for (const ListedChain& chain : chains) {
        Members*& members = known.at(chain.atoms.size())[chain.terms.get()];
        if (members == nullptr) members = &alike[signatureOf(chain)];
        members->push_back(&chain);
    }

    std::multimap<double, Members> byProgress;
    for (const auto& [signature, members] : alike)
        for (std::ptrdiff_t begin = 0; begin < std::ssize(members); begin += batchSize) {
            const std::ptrdiff_t end = std::min(begin + batchSize, std::ssize(members));
            byProgress.emplace(static_cast<double>(begin + end) / static_cast<double>(members.size()),
                               Members(members.begin() + begin, members.begin() + end));
        }
    return byProgress;
}

/// Appends one value for each member, and repeats the last to fill the row.
template <typename T, typename Function>
void appendRow(std::vector<T>& rows, const Members& members, Function valueOf)
{
    std::array<T, batchSize> row;
    for (size_t lane = 0; lane < batchSize; ++lane)
        row[lane] = valueOf(*members[std::min(lane, members.size() - 1)]);
    rows.insert(rows.end(), row.begin(), row.end());
}

} // namespace

struct ChainBatches::Layout {
    std::vector<Batch> batches;
    std::vector<BatchTerm> terms;
    std::vector<float> parameters;
    std::vector<int> atoms;
    std::vector<int> owners;                                ///< as `atoms`, without sites and repeats
    std::unordered_map<std::string, int> startOfParameters; ///< by their bytes

    explicit Layout(std::span<const ListedChain> chains)
    {
        for (const auto& [progress, members] : formBatches(chains)) {
            const ListedChain& first = *members.front();
            batches.push_back({static_cast<short>(members.size()), static_cast<short>(first.atoms.size()),
                               static_cast<int>(atoms.size()), static_cast<int>(terms.size()),
                               static_cast<int>(terms.size() + first.terms->size())});
            addAtoms(members);
            for (size_t term = 0; term < first.terms->size(); ++term)
                addTerm(members, term);
        }
    }

    void addAtoms(const Members& members)
    {
        for (size_t row = 0; row < members.front()->atoms.size(); ++row) {
            appendRow(atoms, members, [row](const ListedChain& chain) { return chain.atoms[row]; });
            owners.insert(owners.end(), atoms.end() - batchSize,
                          atoms.end() - batchSize + std::ssize(members));
            owners.resize(atoms.size(), noAtom);
        }
        if (members.front()->site)
            appendRow(atoms, members, [](const ListedChain& chain) { return *chain.site; });
        if (members.front()->fifthAtom)
            appendRow(atoms, members, [](const ListedChain& chain) { return *chain.fifthAtom; });
        owners.resize(atoms.size(), noAtom);
    }

    void addTerm(const Members& members, size_t term)
    {
        const ChainTerm& first = (*members.front()->terms)[term];
        std::vector<float> rows(first.parameters.size() * batchSize);
        for (size_t lane = 0; lane < batchSize; ++lane) {
            const ChainTerm& own = (*members[std::min(lane, members.size() - 1)]->terms)[term];
            for (size_t row = 0; row < own.parameters.size(); ++row)
                rows[row * batchSize + lane] = own.parameters[row];
        }

        // Repeated molecules have equal rows, which stay in the cache if they are kept once.
        const auto [known, isNew] = startOfParameters.try_emplace(
            std::string(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(float)),
            static_cast<int>(parameters.size()));
        if (isNew) parameters.insert(parameters.end(), rows.begin(), rows.end());
        terms.push_back(
            {first.form, static_cast<int>(first.parameters.size()), known->second, first.energySlot});
    }
};

ChainBatches::ChainBatches(Device& device, std::span<const ListedChain> chains)
    : ChainBatches(device, Layout(chains))
{
}

ChainBatches::ChainBatches(Device& device, const Layout& layout)
    : batches(device, layout.batches), terms(device, layout.terms), parameters(device, layout.parameters),
      atoms(device, layout.atoms), forces(device, layout.owners)
{
}

int ChainBatches::itemCount() const
{
    const bool onHost = batches.device().traits().backend == Backend::Host;
    return static_cast<int>(batches.size()) * (onHost ? 1 : batchSize);
}

} // namespace quadrille
