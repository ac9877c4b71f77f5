// The file describes each type of molecule once, then how many of which follow each other.
#include "core/errors.h"
#include "fileio/tpr/interactions.h"

#include <limits>
#include <map>
#include <numbers>

namespace quadrille::tpr {
namespace {

struct Molecule {
    std::vector<Atom> atoms;
    std::vector<Perturbation> states; ///< of each atom
    std::vector<AtomLabel> labels;
    int residueCount = 0;
    Interactions interactions;
    Exclusions exclusions;

    [[nodiscard]] double entryCount() const
    {
        size_t count = exclusions.partners.size();
        for (const InteractionList& list : interactions.lists)
            count += list.atoms.size();
        return static_cast<double>(count);
    }
};

struct Block {
    const Molecule* molecule = nullptr;
    int copies = 0;
    std::array<std::vector<Vec3>, 2>
        referencePositions; ///< of all its atoms in A and B, if any is restrained
};

Exclusions readExclusions(Cursor& in, int atomCount)
{
    in.require(in.integer() == atomCount,
               "the exclusions are for another number of atoms, as an old `gmx convert-tpr -n` leaves them");
    const int length = in.count("i");
    const std::vector<int> starts = in.integers(static_cast<size_t>(atomCount) + 1);
    in.require(starts.front() == 0 && starts.back() == length && std::ranges::is_sorted(starts),
               "the exclusions are out of order");

    Exclusions exclusions;
    std::vector<int> row;
    for (int atom = 0; atom < atomCount; ++atom) {
        row.resize(starts[atom + 1] - starts[atom]);
        for (int& partner : row)
            partner = in.index(atomCount, "an excluded atom");
        std::erase(row, atom);
        std::ranges::sort(row);
        exclusions.partners.insert(exclusions.partners.end(), row.begin(),
                                   std::unique(row.begin(), row.end()));
        exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
    }
    for (int atom = 0; atom < atomCount; ++atom)
        for (const int partner : exclusions.of(atom))
            in.require(std::ranges::binary_search(exclusions.of(partner), atom), "an exclusion is one-sided");
    return exclusions;
}

Molecule readMolecule(Cursor& in, const ForceField& forceField, size_t nameCount)
{
    constexpr int shellParticle = 2, particleTypeCount = 5;
    in.skip("i"); // its name
    const int atomCount = in.count("rrrr hh iii");
    Molecule molecule{.atoms = std::vector<Atom>(atomCount),
                      .labels = std::vector<AtomLabel>(atomCount),
                      .residueCount = in.count("iib")};
    std::vector<int> residueOfAtom;
    bool hasShells = false;
    for (Atom& atom : molecule.atoms) {
        atom.mass = in.real();
        atom.charge = in.real();
        const double massB = in.real(), chargeB = in.real();
        atom.type = in.checkIndex(in.uint16(), forceField.lennardJones.typeCount, "an atom type");
        molecule.states.push_back({{atom.mass, massB}, {atom.charge, chargeB}, {atom.type, in.uint16()}});
        hasShells |= in.index(particleTypeCount, "a particle type") == shellParticle;
        residueOfAtom.push_back(in.index(molecule.residueCount, "a residue"));
        in.skip("i"); // atomic number
        in.require(atom.mass >= 0, "a mass is negative");
    }
    for (AtomLabel& label : molecule.labels)
        label.name = in.index(nameCount, "a name");
    in.skip("ii", atomCount); // the names of the atom types

    std::vector<AtomLabel> residues(molecule.residueCount);
    for (AtomLabel& residue : residues) {
        residue.residueName = in.index(nameCount, "a name");
        residue.residueNumber = in.integer();
        in.skip("b"); // insertion code
    }
    for (int atom = 0; atom < atomCount; ++atom) {
        molecule.labels[atom].residueName = residues[residueOfAtom[atom]].residueName;
        molecule.labels[atom].residueNumber = residues[residueOfAtom[atom]].residueNumber;
    }

    molecule.interactions = readInteractions(in, forceField, atomCount);
    molecule.interactions.refusals.addIf(hasShells, "[ atomtypes ] of ptype S (shell particles)");
    in.skip("i", in.count("i") + std::int64_t{1}); // charge groups
    molecule.exclusions = readExclusions(in, atomCount);
    return molecule;
}

std::vector<Block> readBlocks(Cursor& in, std::span<const Molecule> molecules, int atomCount)
{
    std::vector<Block> blocks(in.count("iiiii"));
    std::int64_t atomsLeft = atomCount;
    for (Block& block : blocks) {
        block.molecule = &molecules[in.index(molecules.size(), "a molecule type")];
        block.copies = in.index(static_cast<size_t>(atomCount) + 1, "a number of molecules");
        in.skip("i"); // atoms in each
        auto& [inA, inB] = block.referencePositions;
        inA = in.vectors(in.count("rrr"));
        inB = in.vectors(in.count("rrr"));
        if (inB.empty()) inB = inA;
        atomsLeft -= block.copies * std::ssize(block.molecule->atoms);
        in.require(atomsLeft >= 0, "the molecules have more atoms than the system");
    }
    in.require(atomsLeft == 0 && in.integer() == atomCount, "the system has more atoms than its molecules");
    std::erase_if(blocks,
                  [](const Block& block) { return block.copies == 0 || block.molecule->atoms.empty(); });
    return blocks;
}

/// The file's size bounds the atoms, as each has a position, but not the lists that every copy of a molecule
/// brings along. So those are added up before any copy is made.
void checkCopies(std::span<const Molecule> molecules, std::span<const Block> blocks, int atomCount)
{
    constexpr int mostPerAtom = 10000;
    double added = 0;
    for (const Molecule& molecule : molecules)
        added -= molecule.entryCount();
    for (const Block& block : blocks)
        added += block.copies * block.molecule->entryCount();
    if (added > 1.0 * mostPerAtom * atomCount)
        throw InputError(
            "The copies of its molecules have {:.0f} exclusions and bonded partners for each atom, "
            "over the limit of {}. Lower nrexcl, or copy the file again if it is damaged.",
            added / atomCount, mostPerAtom);
}

/// As in GROMACS, molecules of one residue are numbered in turn, after the highest number in any larger
/// molecule. Larger molecules, and a molecule that is alone in the system, keep their topology's numbers.
std::vector<AtomLabel> labelAtoms(std::span<const Molecule> molecules, std::span<const Block> blocks)
{
    if (blocks.size() == 1 && blocks[0].copies == 1) return blocks[0].molecule->labels;
    std::int64_t lastNumber = 0;
    for (const Molecule& molecule : molecules)
        if (molecule.residueCount > 1)
            for (const AtomLabel& label : molecule.labels)
                lastNumber = std::max<std::int64_t>(lastNumber, label.residueNumber);

    std::vector<AtomLabel> labels;
    for (const auto& [molecule, copies, referencePositions] : blocks)
        for (int copy = 0; copy < copies; ++copy) {
            if (molecule->residueCount == 1) ++lastNumber;
            for (AtomLabel label : molecule->labels) {
                if (molecule->residueCount == 1) label.residueNumber = static_cast<int>(lastNumber);
                labels.push_back(label);
            }
        }
    return labels;
}

/// Lays molecules end to end in a topology.
class Assembler {
public:
    Assembler(const Cursor& in, const ForceField& forceField, Topology& topology, Refusals& refusals)
        : in_(in), forceField_(forceField), topology_(topology), refusals_(refusals),
          setOfType_(forceField.types.size(), -1)
    {
    }

    void add(const Block& block)
    {
        const Molecule& molecule = *block.molecule;
        const int first = topology_.atomCount(), size = static_cast<int>(molecule.atoms.size());
        Exclusions& exclusions = topology_.exclusions;
        const int firstPartner = exclusions.starts.back();
        const std::vector<Atom> atoms = atomsOf(molecule);
        for (int copy = 0; copy < block.copies; ++copy)
            topology_.atoms.insert(topology_.atoms.end(), atoms.begin(), atoms.end());
        repeat(exclusions.partners, molecule.exclusions.partners, block.copies, first, size);
        repeat(exclusions.starts, std::span(molecule.exclusions.starts).subspan(1), block.copies,
               firstPartner, molecule.exclusions.starts.back());
        add(molecule.interactions, block.copies, first, size, block.referencePositions);
    }

    void add(const Interactions& interactions, int copies = 1, int firstAtom = 0, int atomsPerCopy = 0,
             const std::array<std::vector<Vec3>, 2>& referencePositions = {})
    {
        for (const std::string& feature : interactions.refusals.features)
            refusals_.add(feature);
        topology_.hasBondConstraints |= interactions.hasBondConstraints;
        for (const InteractionList& source : interactions.lists) {
            InteractionList& list = listOf(source.kind);
            if (traitsOf(list.kind).role == InteractionRole::Nmr)
                refusals_.addIf(copies > 1 || setOfType_[source.parameterSet[0]] >= 0,
                                "distance or orientation restraints in several copies of a molecule ([ bonds "
                                "] function 10 may do instead)");
            repeat(list.atoms, source.atoms, copies, firstAtom, atomsPerCopy);
            if (isPositionRestraint(list.kind)) {
                placeRestraints(list, source, firstAtom, referencePositions);
                continue;
            }
            std::vector<int> sets;
            for (const int type : source.parameterSet) {
                if (setOfType_[type] < 0) {
                    setOfType_[type] = static_cast<int>(list.parameterSets.size());
                    list.parameterSets.push_back(forceField_.types[type].parameters);
                    list.parameterSetsB.push_back(forceField_.types[type].parametersB);
                }
                sets.push_back(setOfType_[type]);
            }
            repeat(list.parameterSet, sets, copies, 0, 0);
        }
    }

private:
    /// With the numbers of their perturbations.
    std::vector<Atom> atomsOf(const Molecule& molecule)
    {
        std::vector<Atom> atoms = molecule.atoms;
        std::vector<Perturbation>& all = topology_.perturbations;
        for (size_t n = 0; n < atoms.size(); ++n) {
            const auto& [mass, charge, type] = molecule.states[n];
            if (mass[0] == mass[1] && charge[0] == charge[1] && type[0] == type[1]) continue;
            const auto [known, isNew] =
                numberOfPerturbation_.try_emplace(molecule.states[n], static_cast<int>(all.size()));
            if (isNew) all.push_back(molecule.states[n]);
            atoms[n].perturbation = known->second;
        }
        return atoms;
    }

    InteractionList& listOf(Interaction kind)
    {
        std::vector<InteractionList>& lists = topology_.interactions;
        const auto place = std::ranges::lower_bound(lists, kind, {}, &InteractionList::kind);
        return place != lists.end() && place->kind == kind ? *place : *lists.insert(place, {.kind = kind});
    }

    /// Gives each of the list's new atoms a set of parameters of its own, with its reference position as
    /// offset.
    void placeRestraints(InteractionList& list, const InteractionList& source, int firstAtom,
                         const std::array<std::vector<Vec3>, 2>& referencePositions) const
    {
        // A flat-bottomed restraint has no state B.
        const std::vector<Vec3>&inA = referencePositions[0],
              &inB = referencePositions[list.kind == Interaction::PositionRestraint ? 1 : 0];
        const auto placed = [](InteractionParameters p, Vec3 reference) {
            for (int axis = 0; axis < 3; ++axis)
                p[offsetParameter + axis] = reference[axis];
            return p;
        };
        for (int n = 0; list.size() < std::ssize(list.atoms); n = (n + 1) % source.size()) {
            const size_t atom = list.atoms[list.size()] - firstAtom;
            in_.require(atom < std::min(inA.size(), inB.size()), "a restraint has no reference position");
            list.parameterSet.push_back(list.size());
            const ForceField::Type& type = forceField_.types[source.parameterSet[n]];
            list.parameterSets.push_back(placed(type.parameters, inA[atom]));
            list.parameterSetsB.push_back(placed(type.parametersB, inB[atom]));
        }
    }

    /// Appends the indices `copies` times, raised by `offset` the first time and by `stride` more each next.
    void repeat(std::vector<int>& all, std::span<const int> indices, int copies, int offset, int stride) const
    {
        size_t next = all.size();
        const size_t size = next + indices.size() * copies;
        in_.require(size <= std::numeric_limits<int>::max(), "a list has over 2^31 entries");
        all.resize(size);
        for (int copy = 0; copy < copies; ++copy)
            for (const int index : indices)
                all[next++] = index + offset + copy * stride;
    }

    const Cursor& in_;
    const ForceField& forceField_;
    Topology& topology_;
    Refusals& refusals_;
    std::vector<int> setOfType_; ///< each type's place among the parameter sets of its list, or -1
    std::map<Perturbation, int> numberOfPerturbation_;
};

void checkVirtualSites(const Cursor& in, const Topology& topology, Refusals& refusals)
{
    std::vector<bool> isSite(topology.atoms.size());
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; isVirtualSite(list.kind) && n < list.size(); ++n) {
            const int site = list.atomsOf(n)[0];
            if (list.kind == Interaction::VirtualSiteN && n > 0 && list.atomsOf(n - 1)[0] == site) continue;
            in.require(topology.atoms[site].mass == 0, "a virtual site has mass");
            if (isSite[site]) refusals.add("a virtual site with two constructions");
            isSite[site] = true;
        }
    // Shells and sites of an unsupported kind are massless too, and have been named already.
    for (int atom = 0; atom < topology.atomCount() && refusals.features.empty(); ++atom)
        if (topology.atoms[atom].mass == 0 && !isSite[atom])
            refusals.add("a massless particle that no [ virtual_sites ] entry constructs: " +
                         topology.describe(atom));
}

Groupings readGroupings(Cursor& in, std::span<const std::string> names, int atomCount)
{
    enum {
        Temperature = 0,
        Energy = 1,
        Acceleration = 2,
        Freeze = 3,
        ComRemoval = 6,
        CompressedOutput = 7,
        OrientationFit = 8,
        Count = 10
    };
    std::array<std::vector<int>, Count> members;
    for (std::vector<int>& groups : members) {
        constexpr size_t mostGroups = 256; // an atom's group is one byte
        groups = in.integers(in.count("i"));
        in.require(groups.size() <= mostGroups, "an option has over 256 groups");
    }
    const std::vector<int> nameOfGroup = in.integers(in.count("i"));

    std::array<Grouping, Count> all;
    for (int kind = 0; kind < Count; ++kind) {
        Grouping& grouping = all[kind];
        for (const int group : members[kind]) {
            const int name = nameOfGroup[in.checkIndex(group, nameOfGroup.size(), "a group")];
            grouping.names.push_back(names[in.checkIndex(name, names.size(), "a name")]);
        }
        const int length = in.count("b");
        in.require(length == 0 || length == atomCount, "a group is for another number of atoms");
        grouping.groupOfAtom.resize(length);
        for (int& group : grouping.groupOfAtom)
            group =
                in.checkIndex(in.byte(), grouping.names.size() + (kind == Temperature ? 0 : 1), "a group");
        if (std::ranges::count(grouping.groupOfAtom, 0) == length) grouping.groupOfAtom = {};
    }
    return {std::move(all[Temperature]),      std::move(all[Energy]), std::move(all[ComRemoval]),
            std::move(all[CompressedOutput]), std::move(all[Freeze]), std::move(all[Acceleration]),
            std::move(all[OrientationFit])};
}

void assignEnergyGroups(const Cursor& in, const Grouping& grouping, Topology& topology)
{
    if (grouping.names.size() < 2) return;
    topology.energyGroups = grouping.names;
    for (size_t atom = 0; atom < grouping.groupOfAtom.size(); ++atom)
        topology.atoms[atom].energyGroup =
            in.checkIndex(grouping.groupOfAtom[atom], grouping.names.size(), "an energy group");
}

void readCorrectionMaps(Cursor& in, Topology& topology)
{
    constexpr double perRadian = 180 / std::numbers::pi;
    const int mapCount = in.count(""), width = in.count("");
    for (int n = 0; n < mapCount && width > 0; ++n) {
        in.expect("rrrr", std::int64_t{width} * width);
        CorrectionMap& map = topology.correctionMaps.emplace_back(CorrectionMap{width});
        map.points.resize(static_cast<size_t>(width) * width);
        for (CorrectionMap::Point& point : map.points)
            point = {in.real(), perRadian * in.real(), perRadian * in.real(),
                     perRadian * perRadian * in.real()};
    }
    if (const InteractionList* list = topology.find(Interaction::Cmap))
        for (const InteractionParameters& p : list->parameterSets)
            in.checkIndex(static_cast<int>(p[0]), topology.correctionMaps.size(), "a CMAP grid");
}

} // namespace

System readSystem(Cursor& in, int atomCount, Refusals& refusals)
{
    Topology topology;
    topology.names.resize(in.count("s"));
    for (std::string& name : topology.names) {
        name = in.string();
        in.require(name.find_first_of({'\n', '\0'}) == std::string::npos, "a name is not one line of text");
    }
    topology.title = topology.names[in.index(topology.names.size(), "a name")];

    ForceField forceField = readForceField(in, refusals);
    std::vector<Molecule> molecules;
    for (int left = in.count("iii"); left > 0; --left)
        molecules.push_back(readMolecule(in, forceField, topology.names.size()));
    const std::vector<Block> blocks = readBlocks(in, molecules, atomCount);
    checkCopies(molecules, blocks, atomCount);

    topology.atoms.reserve(atomCount);
    topology.labels = labelAtoms(molecules, blocks);
    Assembler assembler(in, forceField, topology, refusals);
    for (const Block& block : blocks)
        assembler.add(block);
    if (in.version >= since::intermolecularTerms && in.boolean())
        assembler.add(readInteractions(in, forceField, atomCount));
    checkVirtualSites(in, topology, refusals);
    topology.lennardJones = std::move(forceField.lennardJones);
    topology.coulomb14Scale = forceField.coulomb14Scale;

    if (in.version < since::noAtomicNumbers)
        in.skipList(in.version < since::noImplicitSolvent ? "rrr i rr" : "i");
    readCorrectionMaps(in, topology);
    Groupings groupings = readGroupings(in, topology.names, atomCount);
    assignEnergyGroups(in, groupings.energy, topology);
    if (in.version >= since::exclusionGroup) {
        const std::int64_t size = in.integer64();
        in.skip("i", size);
        refusals.addIf(size > 0, "atoms taken out of the force field, for QM/MM or a neural network");
    }
    return {std::move(topology), std::move(groupings)};
}

} // namespace quadrille::tpr
