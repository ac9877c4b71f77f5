#include "domdec/atom_patterns.h"

#include "domdec/atom_links.h"

#include <unordered_map>

namespace quadrille {
namespace {

/// For each constraint, `highestFrom` and `place` of its Tie. Unlike its index, those are the same in every
/// copy of a molecule, as seen from its atoms.
std::vector<std::pair<int, int>> orderOfConstraints(const Topology& topology)
{
    std::vector<std::pair<int, int>> order;
    const InteractionList* list = topology.find(Interaction::Constraint);
    int highestFrom = -1, place = 0;
    for (int n = 0; list != nullptr && n < list->size(); ++n) {
        const int from = list->atomsOf(n)[0];
        place = from > highestFrom ? 0 : place + 1;
        highestFrom = std::max(highestFrom, from);
        order.emplace_back(highestFrom, place);
    }
    return order;
}

/// Spells out one atom after another.
class Speller {
public:
    explicit Speller(const RunInput& input)
        : topology_(input.topology), baths_(input.settings.thermostat.groupOfAtom), links_(input),
          order_(orderOfConstraints(topology_))
    {
    }

    [[nodiscard]] const AtomLinks& links() const { return links_; }

    /// The pattern's places are among the `words` that it leaves.
    AtomPatterns::Pattern spell(int atom, std::vector<int>& words) const
    {
        const auto place = [&] { return static_cast<int>(words.size()); };
        words.clear();
        for (const AtomLinks::Link link : links_.startingAt(atom)) {
            const std::span<const int> others = atomsOf(topology_, link).subspan(1);
            words.insert(words.end(), {link.list, parameterSetOf(link), static_cast<int>(others.size())});
            for (const int other : others)
                words.push_back(other - atom);
        }
        const int network = place();
        for (const AtomLinks::Link link : links_.networkAt(atom)) {
            const std::span<const int> ends = atomsOf(topology_, link);
            const auto [highestFrom, among] = order_[link.index];
            words.insert(words.end(),
                         {highestFrom - atom, among, ends[0] - atom, ends[1] - atom, parameterSetOf(link)});
        }
        const int exclusions = place();
        for (const int partner : topology_.exclusions.of(atom))
            words.push_back(partner - atom);

        const AtomLabel label = topology_.labels.empty() ? AtomLabel() : topology_.labels[atom];
        return {.atom = topology_.atoms[atom],
                .name = label.name,
                .residueName = label.residueName,
                .bath = baths_.empty() ? 0 : baths_[atom],
                .toLeader = links_.leaderOf(atom) - atom,
                .mayBeCopied = links_.mayBeCopied(atom) ? 1 : 0,
                .terms = 0,
                .network = network,
                .exclusions = exclusions,
                .end = place()};
    }

private:
    [[nodiscard]] int parameterSetOf(AtomLinks::Link link) const
    {
        return topology_.interactions[link.list].parameterSet[link.index];
    }

    const Topology& topology_;
    const std::vector<int>& baths_;
    AtomLinks links_;
    std::vector<std::pair<int, int>> order_;
};

/// Two patterns are the same if these bytes are.
void makeKey(const AtomPatterns::Pattern& pattern, std::span<const int> words, std::string& key)
{
    static_assert(sizeof(Atom) == 2 * sizeof(double) + 6 * sizeof(int),
                  "Padding would tell equal atoms apart.");
    key.assign(reinterpret_cast<const char*>(&pattern), offsetof(AtomPatterns::Pattern, end));
    key.append(reinterpret_cast<const char*>(words.data()), words.size_bytes());
}

} // namespace

AtomPatterns::AtomPatterns(const RunInput& input) : hasLabels_(!input.topology.labels.empty())
{
    const Topology& topology = input.topology;
    const Speller speller(input);
    networkReach_ = speller.links().networkReach();
    anyMayBeCopied_ = speller.links().anyMayBeCopied();

    std::vector<Repeats::Entry> entries(topology.atomCount());
    std::unordered_map<std::string, int> numbers;
    std::vector<int> words;
    std::string key;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        if (topology.atoms[atom].isPerturbed()) perturbedAtoms_.push_back(atom);
        Pattern pattern = speller.spell(atom, words);
        makeKey(pattern, words, key);
        const auto [known, isNew] = numbers.try_emplace(key, static_cast<int>(patterns_.size()));
        entries[atom] = {known->second, hasLabels_ ? topology.labels[atom].residueNumber : 0};
        if (!isNew) continue;
        hasNetworks_ |= pattern.network != pattern.exclusions;
        for (int* place : {&pattern.terms, &pattern.network, &pattern.exclusions, &pattern.end})
            *place += static_cast<int>(words_.size());
        patterns_.push_back(pattern);
        words_.insert(words_.end(), words.begin(), words.end());
    }
    repeats_ = Repeats(entries);
}

} // namespace quadrille
