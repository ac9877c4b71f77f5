// The versions are plain numbers here, so that a wrong constant in the readers shows.
#include "fuzz/old_files.h"

#include "fileio/xdr.h"
#include "fuzz/readers.h"

#include <algorithm>
#include <vector>

namespace quadrille::test {
namespace {

using Numbers = std::vector<double>;

struct Term {
    int function; ///< as GROMACS 2019 numbers them
    std::string_view layout;
    Numbers parameters, atoms;
};

constexpr int atomCount = 8;

class TprWriter : OldTpr {
public:
    explicit TprWriter(const OldTpr& file) : OldTpr(file) {}

    std::string write()
    {
        text("VERSION old");
        put("i", {isDouble ? 8.0 : 4.0, 1.0 * version, 26});
        text("release");
        put("iiir iiiiii", {atomCount, 1, 0, 0, 1, 1, version == 112 ? 128.0 : 1.0, 0, 0, 1}); // as 2018 does
        put("r", {3, 0, 0, 0, 3, 0, 0, 0, 3});
        put("r", Numbers(9 + 9 + 1));
        writeTopology();
        put("r", {1, 1, 1, 1.1, 1, 1, 0.9667, 1.0943, 1, 1.007, 1.009, 1});
        put("r", {1.5, 1.4, 1.3, 1.65, 1.4, 1.3, 1.7, 1.54, 1.3, 1.8, 1.58, 1.41});
        writeIntegration();
        writeForces();
        writeMethods();
        writeGroups();
        return std::string(out_.bytes());
    }

private:
    /// The layout's last letter serves all further numbers.
    void put(std::string_view layout, const Numbers& numbers)
    {
        std::string letters(layout);
        std::erase(letters, ' ');
        for (size_t n = 0; n < numbers.size(); ++n)
            switch (const char letter = letters[std::min(n, letters.size() - 1)]) {
            case 'i': out_.int32(static_cast<int>(numbers[n])); break;
            case 'l': out_.int64(static_cast<int>(numbers[n])); break;
            default: letter == 'd' || isDouble ? out_.float64(numbers[n]) : out_.float32(numbers[n]);
            }
    }
    void putIf(bool condition, std::string_view layout, const Numbers& numbers)
    {
        if (condition) put(layout, numbers);
    }
    void text(std::string_view words)
    {
        out_.int32(std::ssize(words) + 1);
        out_.string(words);
    }

    /// The functions that this version has.
    [[nodiscard]] std::vector<int> functions() const
    {
        std::vector<int> all;
        for (int function = 0; function < 91; ++function) {
            const bool isMartini = function == 12 || function == 21 || function == 22;
            if (version >= (isMartini ? 98 : function == 46 ? 93 : function == 53 ? 90 : 0))
                all.push_back(function);
        }
        return all;
    }

    void writeTopology()
    {
        std::vector<Term> terms{{37, "r", {2e-3, 2e-6}},
                                {37, "r", {0, 0}},
                                {37, "r", {0, 0}},
                                {37, "r", {0, 0}},
                                {0, "r", {0.15, 9000, 0.16, 8000}, {4, 5}},
                                {16, "r", {110, 300, 0.25, 900, 110, 300, 0.25, 900}, {4, 5, 6}},
                                {24, "r", {120, 40, 120, 40}, {4, 5, 6, 7}},
                                {33, "r", {1e-3, 1e-6, 1e-3, 1e-6}, {4, 7}},
                                {60, "r", {60, 10, 5, 60, 10, 5}, {4, 5, 6, 7}},
                                {62, "r", {0.15, 0.15}, {6, 7}},
                                {64, "r", {0.1, 0.1633}, {0, 1, 2}},
                                {66, "r", {0.1, 0.1}, {3, 0, 1, 2}}};
        if (content == Refused && version < 113) terms.push_back({28, "r", {1, 1, 1, 1, 1}, {4, 5}});
        const std::vector<int> known = functions();
        put("i", {2});
        text("Old");
        text("A");
        put("i", {0, 2, 1.0 * terms.size()});
        for (const Term& term : terms)
            put("i", {1.0 * (std::ranges::find(known, term.function) - known.begin())});
        put("dr", {12, 0.5});
        for (const Term& term : terms)
            put(term.layout, term.parameters);

        put("i", {1, 0, atomCount, 1}); // one type of molecule, of one residue
        constexpr double masses[]{16, 1, 1, 0, 12, 12, 12, 12},
            charges[]{0, 0.5, 0.5, -1, 0.3, -0.1, 0, -0.2};
        for (int n = 0; n < atomCount; ++n) {
            const double type = masses[n] > 1 ? 0 : 1;
            put("rrrr i",
                {masses[n], charges[n], masses[n], charges[n], type, type, n == 3 ? 4.0 : 0.0, 0, 1});
        }
        put("i", Numbers(3 * atomCount + 1, 1)); // names
        put("i", {1, ' '});
        for (const int function : known) {
            const auto term = std::ranges::find(terms, function, &Term::function);
            const bool isListed = term != terms.end() && !term->atoms.empty();
            put("i", {isListed ? 1.0 + term->atoms.size() : 0});
            putIf(isListed, "i", {1.0 * (term - terms.begin())});
            if (isListed) put("i", term->atoms);
        }
        put("i", {1, 0, atomCount}); // a charge group
        put("i", {atomCount, 32, 0, 4, 8, 12, 16, 20, 24, 28, 32});
        for (int n = 0; n < atomCount; ++n)
            put("i", n < 4 ? Numbers{0, 1, 2, 3} : Numbers{4, 5, 6, 7});
        put("i", {1, 0, 1, atomCount, 0, 0, atomCount}); // one block
        putIf(version >= 103, "i", {0});

        put("i", {2}); // atom types, with the radii of implicit solvent
        putIf(version < 113, "r", Numbers(6, -1));
        put("i", {6, 1});
        putIf(version < 113, "r", Numbers(4, -1));
        put("i", {0, 0}); // CMAP
        for (int kind = 0; kind < 10; ++kind)
            put("i", {1, 0});
        put("i", {1, 0});
        put("i", Numbers(10));
    }

    void writeIntegration()
    {
        const bool isVerlet = content != Refused;
        put("ii ill ii", {0, 0, 0, 20, 0, 1, 5});
        put("iiii r ii", {isVerlet == (version < 94) ? 1.0 : 0.0, 0, 10, 2, 0.05, 10, 0});
        putIf(version < 100, "i", {1000});
        put("ii iiiiii dd rrr", {900, 9, 10, 20, 0, 20, 5, 0, 1.5, 0.001, 1000, 0.005, 1.05});
        putIf(version < 108, "r", {1.05});
        putIf(version != 90, "i", {0});
    }

    void writeForces()
    {
        put("iirr iirr i r", {3, 1, 0, 1, 0, 1, 0, 1, 1, 1, 0, 1});
        putIf(version < 113, "iirr i rrrrr i r",
              {0, 1, 1, 0, content == Refused ? 1.0 : 0.0, 80, 1, 0.8, 4.85, 0.009, 0, 2});
        put("r iiii r", {0.12, 25, 25, 25, 4, 1e-5});
        putIf(version >= 93, "r", {1e-3});
        put("ir", {0, 0});
        putIf(version < 100, "i", {1});
        putIf(version >= 93, "i", {0});
        put("iiii iii r", {0, 1, 0, 10, 0, 0, 10, 1}); // Berendsen's thermostat, and no barostat
        put("r", Numbers(18));
        put("i r", {0, 0, 0, 0, 0, 0, 0, 1e-4});

        put("i idd i", {1, -1, 0.25, 0, 0}); // free energy
        put("rirr i iii id i", {0.5, 1, 6, 0.3, 0, 10, 0, 0, 0, 0.1, 0});
        putIf(version != 90 && version != 91, "i", {1});
        put("ii iii rri rri", {0, 0, 0, 0, 0, 1000, 0, 100, 0, 0, 100});
        put("rr iir iiri r", {0.01, 10, 0, 20, 0, 0, 4, 30, 1, 0});
        put(version >= 97 ? "l" : "i", {-7});
        put("r", Numbers(10));
        put("iiii r", {1, 2, 3, 4, 5, 6, 7, 8});
    }

    void writeMethods()
    {
        putIf(version < 106, "i", {content == Refused ? 1.0 : 0.0});
        putIf(version < 106 && content == Refused, "i rrr ii rrr i r i",
              {1, 1, 1, 1, 0, 0, 0, 0, 0, 1, 0, 2, 0, 0, 1, 1});
        const bool pulls = version >= 95 || content != Plain;
        put("i", {pulls ? 1.0 : 0.0});
        if (pulls) writePulling();
        putIf(version >= 112, "i", {0}); // AWH
        put("i", {0});                   // rotation
        putIf(version >= 99, "i", {0});  // IMD
    }

    void writePulling()
    {
        const Numbers first{1, 4, 0, -1}, second{2, 6, 7, 0, 6};
        const bool isRelative = content == Rare && version >= 102;
        put("i", version >= 95 ? Numbers{3, 1} : Numbers{1});
        putIf(version < 101, "iiii r", {content == Refused ? 3.0 : 1.0, 1, 1, 0, 1});
        put("r", {1.5, 1e-6});
        putIf(version >= 95, "i", {1});
        putIf(version >= 101 && version < 109, "i", {0});
        putIf(version >= 101, "i", {1, 0});
        put("i", {5, 10});
        putIf(version >= 114, "i", {0});
        if (version < 95) {
            put("i", first);
            put("r", Numbers(9));
            put("i", second);
            return put("r", {0.6, 0.8, 0, 0.2, 0, 0, 0.5, 700, 800});
        }
        for (const Numbers& group : {Numbers{0, 0, -1}, first, second})
            put("i", group);
        const Numbers kind{0, isRelative ? 4.0 : 1.0};
        if (version >= 107) {
            put("i", kind);
            put("i", isRelative ? Numbers{4, 1, 2, 2, 1} : Numbers{2, 1, 2});
        } else {
            put("i", {1, 2});
            putIf(version >= 101, "i", kind);
            putIf(isRelative, "i", {2, 1});
        }
        putIf(version >= 101, "i", {1, 1, 0});
        put("r", {0, 0, 0, 0.6, 0.8, 0});
        putIf(version >= 101, "i", {1});
        put("r", {0.2, 0.5, 700, 800});
    }

    void writeGroups()
    {
        put("iiiii rrr iii rrr i", {1, 1, 1, 1, 1, 14, 300, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0});
        put("iir ii r", {0, 0, -1, -1, -1, 0, 0, 3}); // walls
        if (version < 111) {
            put("ii", {0, 0});
            put("ii r", content == Refused ? Numbers{2, 0, 1, 1, 0, 0} : Numbers{0, 0});
            put("ii r", content == Rare ? Numbers{1, 3, 0.5, 0, 30, 1.5, 0.25, 0, 0, 0}
                                        : Numbers{1, 1, 0.5, 0, 30, 0});
        }
        const bool swaps = content == Refused && version < 105;
        putIf(version >= 96, "i", {swaps ? 3.0 : 0.0});
        if (version >= 96 && swaps) {
            put("iiiiii ii r", {2, 1, 1, 0, 1, 0, 10, 5, 1, 1, 1, 1, 1, 1, 1});
            put("i", {4, 5, 0, 6, 7, -1, -1, -1, -1});
            putIf(version >= 104, "r", {0, 0});
        }
        put("ii r i", {0, 0, 1, 0});     // QM/MM
        putIf(version >= 111, "i", {0}); // no module has options
    }

    XdrEncoder out_;
};

} // namespace

std::string encode(const OldTpr& file)
{
    return TprWriter(file).write();
}

std::string agedCheckpoint(const std::string& bytes, int version)
{
    std::string aged;
    size_t place = 0;
    const auto copy = [&](size_t size, int since = 0) {
        if (version >= since) aged += bytes.substr(place, size);
        place += size;
    };
    const auto copyText = [&](int since = 0) { copy(4 + (wordAt(bytes, place) + 3) / 4 * 4, since); };
    const auto copyWords = [&](std::initializer_list<int> versions) {
        for (const int since : versions)
            copy(4, since);
    };
    copy(4);
    for (int text = 0; text < 6; ++text)
        copyText();
    copyWords({0});
    setWord(aged, aged.size() - 4, version);
    copyWords({13});
    copyText(12);
    copyWords({0, 0, 10, 11, 14, 0, 3, 5, 0, 0, 0, 0, 0, 0, 0, 0});
    const std::uint32_t mask = wordAt(bytes, place);
    const size_t maskPlace = aged.size();
    copyWords({0, 4, 4, 14, 15, 16, 17, 18, 22});

    constexpr int velocitiesBit = 8, randomBits = 3 << 11;
    for (int bit = 0; bit <= velocitiesBit; ++bit)
        if ((mask >> bit & 1) != 0)
            copy(8 + size_t{wordAt(bytes, place)} * (wordAt(bytes, place + 4) == 2 ? 8 : 4));
    if (version < 16) {
        setWord(aged, maskPlace, mask | randomBits);
        XdrEncoder arrays;
        for (const int word : {2, 0, 77, 88, 1, 0, 1})
            arrays.int32(word);
        aged += arrays.bytes();
    }

    copy(bytes.rfind("md.log") - 4 - place);
    for (std::uint32_t left = wordAt(bytes, place - 4); left > 0; --left) {
        copyText();
        copy(8);
        copy(4 + 4 * 16, 8);
    }
    copyWords({21, 22, 2});
    return aged;
}

} // namespace quadrille::test
