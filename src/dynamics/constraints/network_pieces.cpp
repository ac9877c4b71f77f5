#include "dynamics/constraints/network_pieces.h"

#include <span>

namespace quadrille {
namespace {

/// Some of a network's links and atoms, each numbered in the order of its joining. An atom is named by its
/// place in NetworkTables::atoms.
class Piece {
public:
    explicit Piece(const NetworkTables& network)
        : network_(network), placeOfAtom_(network.atoms.back() + 1), numberOfLink_(network.links.size(), -1),
          numberOfAtom_(network.atoms.size(), -1)
    {
        for (int place = 0; place < std::ssize(network.atoms); ++place)
            placeOfAtom_[network.atoms[place]] = place;
    }

    /// Becomes the piece that owns these atoms, and says whether it fits.
    bool surround(Items owned, int reach, size_t size)
    {
        for (const int link : std::exchange(links_, {}))
            numberOfLink_[link] = -1;
        for (const int atom : std::exchange(atoms_, {}))
            numberOfAtom_[atom] = -1;
        ownedCount_ = owned.end - owned.begin;
        for (int atom = owned.begin; atom < owned.end; ++atom)
            join(atom, atoms_, numberOfAtom_);
        size_t next = 0;
        for (int round = 0; round <= reach && next < atoms_.size(); ++round)
            for (const size_t end = atoms_.size(); next < end; ++next) {
                for (const int link : linksOf(atoms_[next])) {
                    join(link, links_, numberOfLink_);
                    for (const int atom : {network_.links[link].from, network_.links[link].to})
                        join(placeOfAtom_[atom], atoms_, numberOfAtom_);
                }
                if (std::max(links_.size(), atoms_.size()) > size) return false;
            }
        return true;
    }

    void appendTo(NetworkPieces& pieces) const
    {
        const size_t end = pieces.links.size() + pieces.size;
        for (const int link : links_)
            pieces.links.push_back(describeLink(link));
        for (const int atom : atoms_)
            pieces.atoms.push_back(describeAtom(atom));
        pieces.links.resize(end, {.number = -1});
        pieces.atoms.resize(end, {.atom = -1});
    }

private:
    static void join(int member, std::vector<int>& members, std::vector<int>& numbers)
    {
        if (numbers[member] >= 0) return;
        numbers[member] = static_cast<int>(members.size());
        members.push_back(member);
    }

    [[nodiscard]] std::span<const int> linksOf(int atom) const
    {
        const int* links = network_.linksOfAtom.data();
        return {links + network_.linkStarts[atom], links + network_.linkStarts[atom + 1]};
    }

    [[nodiscard]] PieceLink describeLink(int link) const
    {
        PieceLink own{network_.links[link]};
        own.link.from = numberOfAtom_[placeOfAtom_[own.link.from]];
        own.link.to = numberOfAtom_[placeOfAtom_[own.link.to]];
        own.number = own.link.from < ownedCount_ ? link : -1;
        for (int n = 0, at = network_.couplingStarts[link]; at < network_.couplingStarts[link + 1];
             ++n, ++at) {
            const LinkCoupling& coupling = network_.couplings[at];
            if (numberOfLink_[coupling.other] < 0) continue;
            own.others[n] = static_cast<short>(numberOfLink_[coupling.other]);
            own.factors[n] = coupling.factor;
            own.triangles |= coupling.inTriangle << n;
        }
        return own;
    }

    [[nodiscard]] PieceAtom describeAtom(int atom) const
    {
        PieceAtom own{network_.atoms[atom], numberOfAtom_[atom] < ownedCount_};
        for (const int link : linksOf(atom))
            if (numberOfLink_[link] >= 0)
                own.links[own.linkCount++] = static_cast<short>(
                    2 * numberOfLink_[link] + (network_.links[link].to == own.atom ? 1 : 0));
        return own;
    }

    const NetworkTables& network_;
    std::vector<int> placeOfAtom_;
    std::vector<int> numberOfLink_, numberOfAtom_; ///< -1 outside the piece
    std::vector<int> links_, atoms_;
    int ownedCount_ = 0; ///< the first so many atoms
};

int longestStretch(std::span<const int> starts)
{
    int longest = 0;
    for (size_t n = 1; n < starts.size(); ++n)
        longest = std::max(longest, starts[n] - starts[n - 1]);
    return longest;
}

} // namespace

std::optional<NetworkPieces> cutIntoPieces(const NetworkTables& network, int reach, int size)
{
    NetworkPieces pieces{size, longestStretch(network.couplingStarts)};
    if (pieces.couplingCount > mostCouplings || longestStretch(network.linkStarts) > mostLinksOfAtom)
        return {};

    // Beyond this share of surroundings, a launch for each stage costs less.
    const int fewestOwned = size / 16, atomCount = static_cast<int>(network.atoms.size());
    Piece piece(network);
    for (int first = 0, count = size; first < atomCount;
         first += count, count = std::min(count + count / 4, size)) {
        while (!piece.surround({first, std::min(first + count, atomCount)}, reach, size)) {
            count -= count / 8;
            if (count < fewestOwned) return {};
        }
        piece.appendTo(pieces);
    }
    return pieces;
}

} // namespace quadrille
