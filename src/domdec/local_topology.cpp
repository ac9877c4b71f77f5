#include "domdec/local_topology.h"

#include "core/errors.h"
#include "core/outline.h"
#include "domdec/first_rank.h"

#include <unordered_set>

namespace quadrille {
namespace {

/// `homeAtoms` are those of all ranks.
[[noreturn]] void throwMiscount(const Topology& whole, std::span<const int> homeAtoms)
{
    std::vector<int> homes(whole.atomCount());
    for (const int atom : homeAtoms)
        ++homes[atom];

    const char* advice = "This is a fault in Quadrille: please report it.";
    for (const InteractionList& list : whole.interactions)
        for (int n = 0; n < list.size(); ++n) {
            const int times = homes[list.atomsOf(n)[0]];
            if (times == 1) continue;
            std::string names;
            for (const int atom : list.atomsOf(n))
                names += (names.empty() ? "" : ", ") + whole.describe(atom);
            throw SimulationError("The interaction of {} is on {} ranks, not one. {}", names, times, advice);
        }
    for (int atom = 0; atom < whole.atomCount(); ++atom)
        if (homes[atom] != 1)
            throw SimulationError("{} ranks, not one, are home to {}. {}", homes[atom], whole.describe(atom),
                                  advice);
    throw SimulationError("The ranks' interactions don't add up to those of the topology. {}", advice);
}

} // namespace

LocalTopology::LocalTopology(const RunInput& input, bool sitesReturnForces, const Communicator& ranks)
    : whole_(input.topology), sitesReturnForces_(sitesReturnForces),
      patterns_(fromFirst(ranks, [&] { return AtomPatterns(input); })), local_(outlineOf(whole_))
{
    local_.omitted = {};
}

int LocalTopology::searchAtHome(int globalNumber, int begin, int end) const
{
    const int* numbers = local_.globalNumbers.data();
    const int* found = std::lower_bound(numbers + begin, numbers + end, globalNumber);
    return found != numbers + end && *found == globalNumber ? static_cast<int>(found - numbers) : -1;
}

int LocalTopology::find(int globalNumber) const
{
    const auto copy = copies_.find(globalNumber);
    return copy != copies_.end() ? copy->second : searchAtHome(globalNumber, 0, homeCount_);
}

void LocalTopology::describeFrom(int first)
{
    const int count = static_cast<int>(local_.globalNumbers.size());
    const bool hasLabels = patterns_.hasLabels();
    patternNumbers_.resize(count);
    local_.atoms.resize(count);
    local_.labels.resize(hasLabels ? count : 0);
    for (int atom = first, block = 0; atom < count; ++atom) {
        const auto [number, residueNumber] = patterns_.repeats().at(local_.globalNumbers[atom], block);
        const AtomPatterns::Pattern& pattern = patterns_[number];
        patternNumbers_[atom] = number;
        local_.atoms[atom] = isRecharged_ ? whole_.atoms[local_.globalNumbers[atom]] : pattern.atom;
        if (hasLabels) local_.labels[atom] = {pattern.name, pattern.residueName, residueNumber};
    }
}

void LocalTopology::recharge()
{
    assert(!whole_.isOutline());
    isRecharged_ = true;
    for (int atom = 0; atom < local_.atomCount(); ++atom)
        local_.atoms[atom].charge = whole_.atoms[local_.globalNumbers[atom]].charge;
}

int LocalTopology::admitCopy(int globalNumber)
{
    const auto [copy, isNew] =
        copies_.try_emplace(globalNumber, static_cast<int>(local_.globalNumbers.size()));
    if (isNew) local_.globalNumbers.push_back(globalNumber);
    return copy->second;
}

int LocalTopology::admit(int globalNumber)
{
    const int atHome = searchAtHome(globalNumber, 0, homeCount_);
    return atHome >= 0 ? atHome : admitCopy(globalNumber);
}

void LocalTopology::assign(std::span<const int> homeAtoms, const Communicator& ranks)
{
    homeCount_ = static_cast<int>(homeAtoms.size());
    local_.globalNumbers.assign(homeAtoms.begin(), homeAtoms.end());
    copies_.clear();
    for (InteractionList& list : local_.interactions) {
        list.atoms.clear();
        list.parameterSet.clear();
    }
    describeFrom(0);
    std::int64_t owned = takeTermsAtHome();
    for (const int atom : patterns_.perturbedAtoms())
        admit(atom);
    constructCopiedSites();
    owned += extendNetworks();
    describeFrom(homeCount_);
    local_.copyCount = local_.atomCount() - homeCount_;

    std::array<std::int64_t, 2> counts{homeCount_, owned};
    ranks.sum(counts);
    for (const InteractionList& list : whole_.interactions)
        counts[1] -= whole_.countOf(list.kind);
    if (counts[0] != whole_.atomCount() || counts[1] != 0) reportMiscount(ranks);
}

std::int64_t LocalTopology::takeTermsAtHome()
{
    std::int64_t count = 0;
    for (int atom = 0; atom < homeCount_; ++atom)
        patterns_.forEachTerm(patternOf(atom), [&](const AtomPatterns::Term& term) {
            InteractionList& list = local_.interactions[term.list];
            list.atoms.push_back(atom);
            for (const int offset : term.toOthers) {
                const int other = findAtHome(atom, offset);
                list.atoms.push_back(other >= 0 ? other : admitCopy(local_.globalNumbers[atom] + offset));
            }
            list.parameterSet.push_back(term.parameterSet);
            ++count;
        });
    return count;
}

void LocalTopology::constructCopiedSites()
{
    copiesForForces_.clear();
    // The list grows on the way, as a site may be built on atoms, or sites, that are not here yet.
    for (int copy = homeCount_; copy < std::ssize(local_.globalNumbers); ++copy) {
        const int atom = local_.globalNumbers[copy];
        bool isSite = false;
        patterns_.forEachTerm(patterns_.of(atom), [&](const AtomPatterns::Term& term) {
            InteractionList& list = local_.interactions[term.list];
            if (!isVirtualSite(list.kind)) return;
            list.atoms.push_back(copy);
            for (const int offset : term.toOthers)
                list.atoms.push_back(admit(atom + offset));
            list.parameterSet.push_back(term.parameterSet);
            isSite = true;
        });
        if (!isSite || sitesReturnForces_) copiesForForces_.push_back(atom);
    }
}

std::int64_t LocalTopology::extendNetworks()
{
    copiesForConstraints_.clear();
    if (!patterns_.hasNetworks()) return 0;
    struct Found {
        AtomPatterns::Tie tie;
        std::array<int, 2> atHome; ///< the local numbers of its ends, or -1
    };
    std::vector<Found> constraints;
    std::unordered_set<int> reached;
    const auto reach = [&](int atom) {
        if (reached.insert(atom).second) copiesForConstraints_.push_back(atom);
    };
    for (int atom = 0; atom < homeCount_; ++atom) {
        if (patternOf(atom).network == patternOf(atom).exclusions) continue;
        const int number = local_.globalNumbers[atom];
        patterns_.forEachTie(number, [&](const AtomPatterns::Tie& tie) {
            const std::array ends{findAtHome(atom, tie.from - number), findAtHome(atom, tie.to - number)};
            if (ends[0] < 0 || ends[1] < 0) reach(ends[0] < 0 ? tie.from : tie.to);
            if (tie.from == number || ends[0] < 0) constraints.push_back({tie, ends});
        });
    }
    // Each round goes on from the copies that the one before has reached.
    size_t next = 0;
    for (int distance = 1; distance < patterns_.networkReach(); ++distance)
        for (const size_t end = copiesForConstraints_.size(); next < end; ++next) {
            const int number = copiesForConstraints_[next];
            patterns_.forEachTie(number, [&](const AtomPatterns::Tie& tie) {
                const int partner = tie.from == number ? tie.to : tie.from;
                if (searchAtHome(partner, 0, homeCount_) >= 0) return;
                constraints.push_back({tie, {-1, -1}});
                reach(partner);
            });
        }

    std::ranges::sort(constraints, {}, &Found::tie);
    InteractionList& list =
        *std::ranges::find(local_.interactions, Interaction::Constraint, &InteractionList::kind);
    std::int64_t owned = 0;
    for (size_t n = 0; n < constraints.size(); ++n) {
        const auto& [tie, atHome] = constraints[n];
        if (n > 0 && tie == constraints[n - 1].tie) continue;
        list.atoms.push_back(atHome[0] >= 0 ? atHome[0] : admitCopy(tie.from));
        list.atoms.push_back(atHome[1] >= 0 ? atHome[1] : admitCopy(tie.to));
        list.parameterSet.push_back(tie.parameterSet);
        owned += atHome[0] >= 0 ? 1 : 0;
    }
    return owned;
}

void LocalTopology::reportMiscount(const Communicator& ranks) const
{
    const std::vector<int>& numbers = local_.globalNumbers;
    const std::vector<int> all =
        joined(ranks.gather(std::vector(numbers.begin(), numbers.begin() + homeCount_)));
    onFirst(ranks, [&] { throwMiscount(whole_, all); });
}

} // namespace quadrille
