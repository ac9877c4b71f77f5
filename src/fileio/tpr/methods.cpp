// The sections of methods that Quadrille lacks. They are stepped through, so that what follows is read too.
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {

void readExtendedEnsembles(ParameterCursor& in, std::int64_t lambdaCount, Refusals& refusals)
{
    if (in.boolean("simulated-tempering")) {
        refusals.add("simulated-tempering");
        in.skip("irr");
        in.skip("r", lambdaCount);
    }
    if (in.boolean()) {
        refusals.add("nstexpanded (expanded ensemble)");
        in.skip("r", lambdaCount);
        if (lambdaCount > 0 && in.version < since::histogramCounts) in.skip("b");
        in.skip("iiiiiii rb iii rrrb iiii rr");
        if (in.version >= since::histogramCounts) in.skip("rr", lambdaCount);
    }
}

void readRotation(ParameterCursor& in, Refusals& refusals)
{
    if (!in.boolean("rotation")) return;
    refusals.add("rotation (enforced rotation)");
    const int groupCount = in.count("iii");
    in.skip("ii");
    for (int group = 0; group < groupCount; ++group) {
        in.skip("ii");
        in.skipList("i rrr"); // atoms and their reference positions
        in.skip("rrr rrr rrrrr iir");
    }
}

void readInteractiveMd(ParameterCursor& in, Refusals& refusals)
{
    if (!in.booleanSince(since::interactiveMd, "interactiveMD")) return;
    refusals.add("IMD-group (interactive MD)");
    in.skipList("i");
}

void readSwapping(ParameterCursor& in, Refusals& refusals)
{
    in.note("swapcoords", "no");
    if (in.version < since::swapping || in.choice({"no", "X", "Y", "Z"}, "swapcoords") == "no") return;
    refusals.add("swapcoords (computational electrophysiology)");
    if (in.version < since::swapGroups) {
        std::int64_t atomCount = 0; // of the ions, the solvent and the two channels
        for (const char* between : {"", "", "b", "b ii r rrr rrr"}) {
            atomCount += in.count("i");
            in.skip(between);
        }
        in.skip("i", atomCount);
        return in.skip(in.version >= since::swapOffsets ? "iiii rr" : "iiii");
    }
    for (int left = in.count("s iii"); left > 0; --left) {
        in.skip("s");
        in.skipList("i");
        in.skip("ii");
    }
    in.skip("bb ii r rrr rrr rr");
}

void readQmmm(ParameterCursor& in, Refusals& refusals)
{
    const bool active = in.boolean("QMMM");
    refusals.addIf(active, "QMMM");
    in.skip("i");
    in.skipUnset(); // once the scale of the charges
    const int groupCount = in.integer("ngQM");
    if (active) in.skip("iiii b ii rr iii", groupCount);
}

// GROMACS has since dropped the next two, so only old files have them.

void readImplicitSolvent(Cursor& in, Refusals& refusals)
{
    if (in.version >= since::noImplicitSolvent) return;
    in.skip("iirr");
    refusals.addIf(in.integer() > 0, std::string(implicitSolvent));
    in.skip("rrrrr i r");
}

void readAdress(Cursor& in, Refusals& refusals)
{
    if (in.version >= since::noAdress || !in.boolean()) return;
    refusals.add("adress (which needs GROMACS 5.1 or older)");
    in.skip("i rrr ii rrr");
    const std::int64_t forceGroupCount = in.count("i");
    in.skip("r");
    in.skip("i", 1 + forceGroupCount + in.count("i"));
}

} // namespace quadrille::tpr
