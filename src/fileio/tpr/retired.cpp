// The sections of old files whose methods GROMACS has since dropped.
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {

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
