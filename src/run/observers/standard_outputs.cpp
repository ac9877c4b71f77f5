#include "run/observers/dhdl.h"
#include "run/observers/electric_field.h"
#include "run/observers/energies.h"
#include "run/observers/frames.h"
#include "run/observers/pulling.h"

namespace quadrille {

/// A checkpoint must list the log first. The final structure comes last, because scripts take it as a sign
/// that all the other files are complete.
std::vector<OutputKind> standardOutputs()
{
    return {
        OutputKind::of<LogOutput>(logRole),
        OutputKind::of<EdrOutput>(energiesRole),
        OutputKind::of<TrrOutput>({"o", "traj", ".trr", "Full-precision trajectory"}),
        OutputKind::of<XtcOutput>({"x", "traj_comp", ".xtc", "Compressed trajectory"}),
        OutputKind::of<DhdlOutput>(DhdlOutput::role),
        OutputKind::of<PullTableOutput<PullTable::Positions>>(pullPositionsRole),
        OutputKind::of<PullTableOutput<PullTable::Forces>>(pullForcesRole),
        OutputKind::of<FieldOutput>(FieldOutput::role),
        OutputKind::of<FinalStructure>(
            {"c", "confout", ".gro .g96 .pdb .ent .brk", "Final configuration, as .gro, .pdb or .g96"},
            /*isWrittenWhole=*/true),
    };
}

} // namespace quadrille
