#include "api/exports/handles.h"
#include "batch/direct_ewald.h"
#include "core/units.h"

using namespace quadrille;
using namespace quadrille::api;

struct qdr_batch : Lineage {
    static constexpr bool delaysForks = true;

    explicit qdr_batch(const Options& options)
        : selection(options.openDevice({})),
          sums(*selection.device, options.pmeTolerance(), coulombConstant / options.potential().epsilonR)
    {
    }

    [[nodiscard]] const Device& device() const { return *selection.device; }

    Selection selection;
    DirectEwald sums;
};

int qdr_batch_create(const qdr_options* options, qdr_batch** batch)
{
    const Options defaults;
    const Options& chosen = options != nullptr ? *options : defaults;
    return guardedOnDevice(chosen.mayUseGpu(), [&] {
        qdr_batch*& made = emptied("batch", batch);
        chosen.requireFitForBatch();
        made = new qdr_batch(chosen);
    });
}

int qdr_batch_evaluate(qdr_batch* batch, int flags, int structure_count, const int* atom_counts,
                       const void* positions, const void* charges, const double* boxes, void* forces,
                       void* potentials, double* totals, void* stream)
{
    return use("batch", batch, [&] {
        if ((flags & ~(QDR_CALL_F64 | QDR_CALL_CUDA | QDR_CALL_NO_WAIT)) != 0)
            throw InputError("flags is {}, which has a bit that a batch does not take.", flags);
        if (structure_count < 0) throw InputError("structure_count is {}.", structure_count);
        batch->sums.evaluate({.atomCounts = required("atom_counts", atom_counts, structure_count),
                              .boxes = {boxes, boxes != nullptr ? size_t{9} * structure_count : 0},
                              .positions = positions,
                              .charges = charges,
                              .forces = forces,
                              .potentials = potentials,
                              .totals = totals,
                              .isDouble = (flags & QDR_CALL_F64) != 0,
                              .isOnCuda = (flags & QDR_CALL_CUDA) != 0,
                              .waits = (flags & QDR_CALL_NO_WAIT) == 0,
                              .stream = stream});
    });
}

int qdr_batch_check(qdr_batch* batch)
{
    return use("batch", batch, [&] { batch->sums.check(); });
}

int qdr_batch_get_int(const qdr_batch* batch, int fact, int64_t* value)
{
    return guarded([&] {
        const Selection& selection = required("batch", batch).selection;
        if (fact != QDR_CALCULATOR_BACKEND && fact != QDR_CALCULATOR_DEVICE)
            throw InputError("fact is {}, which is no qdr_calculator_fact that a batch has.", fact);
        required("value", value) = fact == QDR_CALCULATOR_DEVICE
                                       ? selection.gpuId
                                       : publicBackend(selection.device->traits().backend);
    });
}

void qdr_batch_destroy(qdr_batch* batch)
{
    destroy(batch);
}
