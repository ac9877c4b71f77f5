// The compact form in which ranks know the whole system.
#include "core/outline.h"
#include "domdec/atom_patterns.h"
#include "systems/systems.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>

namespace quadrille::test {
namespace {

template <typename T>
std::string packed(T value)
{
    Parcel parcel;
    parcel(value);
    return parcel.take();
}

/// Appends copies of a molecule whose atoms have `size` patterns, in one residue or in many.
void addMolecules(std::vector<Repeats::Entry>& atoms, int firstPattern, int size, int copies,
                  bool isOneResidue)
{
    int residue = atoms.empty() ? 0 : atoms.back().residueNumber;
    for (int copy = 0; copy < copies; ++copy, ++residue)
        for (int n = 0; n < size; ++n)
            atoms.push_back({firstPattern + n, isOneResidue ? residue : n / 10});
}

void expectSameEntries(const Repeats& repeats, std::span<const Repeats::Entry> atoms)
{
    const int count = static_cast<int>(atoms.size());
    for (int n = 0, upwards = 0, downwards = 0; n < count; ++n) {
        ASSERT_TRUE(repeats.at(n, upwards) == atoms[n]) << n;
        ASSERT_TRUE(repeats.at(count - 1 - n, downwards) == atoms[count - 1 - n]) << count - 1 - n;
    }
}

TEST(Patterns, RepeatsGiveBackAnySequence)
{
    std::mt19937 random(1);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (int trial = 0; trial < 50; ++trial) {
        std::vector<Repeats::Entry> atoms;
        addMolecules(atoms, 0, 300, 1, false);
        for (int block = below(8); block > 0; --block)
            addMolecules(atoms, below(100), 1 + below(below(2) == 0 ? 5 : 200), below(200), below(2) == 0);
        for (int flaw = below(5); flaw > 0; --flaw)
            atoms[below(static_cast<int>(atoms.size()))] = {below(300),
                                                            std::numeric_limits<int>::min() + below(2)};
        expectSameEntries(Repeats(atoms), atoms);
    }
}

TEST(Patterns, RepeatsStoreEachMoleculeOnceEvenBetweenOthers)
{
    std::vector<Repeats::Entry> atoms;
    for (int cell = 0; cell < 8; ++cell) {
        addMolecules(atoms, 0, 5000, 1 + cell % 3, false);
        addMolecules(atoms, 5000, 130, 50 + cell, true);
        addMolecules(atoms, 5130, 3, 2000 + cell, true);
    }
    const Repeats repeats(atoms);
    expectSameEntries(repeats, atoms);
    EXPECT_EQ(repeats.entries().size(), 5133);
    EXPECT_EQ(repeats.blocks().size(), 3 * 8 + 1);
}

TEST(Patterns, TakeNoMoreRoomForALargerSystem)
{
    for (const auto make : {makeWater, makePolyCh2}) {
        const RunInput small = make(3000), large = make(30000);
        EXPECT_EQ(packed(AtomPatterns(large)).size(), packed(AtomPatterns(small)).size());
        EXPECT_EQ(packed(outlineOf(large)).size(), packed(outlineOf(small)).size());
    }
}

TEST(Patterns, AnOutlineKeepsTheCountsAndTheSettings)
{
    RunInput input = makeWater(3000), received;
    input.settings.thermostat.groups.at(0).annealing.points = {{0, 300}, {2, 400}};
    input.settings.thermostat.groupOfAtom.resize(3000);
    Parcel(packed(outlineOf(input)))(received);
    EXPECT_TRUE(received.topology.atoms.empty() && received.start.positions.empty());
    EXPECT_TRUE(received.settings.thermostat.groupOfAtom.empty());
    EXPECT_EQ(received.topology.atomCount(), 3000);
    EXPECT_EQ(received.topology.countOf(Interaction::Settle), 1000);
    EXPECT_EQ(received.topology.mass(), input.topology.mass());
    EXPECT_EQ(received.start.box, input.start.box);
    EXPECT_EQ(received.settings.thermostat.groups.at(0).temperatureAt(1), 350);
}

} // namespace
} // namespace quadrille::test
