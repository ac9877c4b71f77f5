#pragma once

#include "core/run_input.h"
#include "gpu_utils/buffer.h"
#include "gpu_utils/conversions.h"
#include "gpu_utils/kernels/status.h"

namespace quadrille {

/// What forces are computed from and into, on a device, in the topology's order. Forces leave w unused.
struct Particles {
    Particles(Device& device, const Frame& frame)
        : positions(device, toFloat4s(frame.positions)), forces(device, frame.positions.size()),
          box(device, std::vector{toPeriodicBox(frame.box)}),
          status(device, std::vector{Status{frame.step, 0, noFault, 0, 0}})
    {
    }

    /// Takes on a frame of as many atoms, in the same buffers.
    void overwrite(const Frame& frame)
    {
        positions.write(toFloat4s(frame.positions));
        forces.zero();
        box.write(std::vector{toPeriodicBox(frame.box)});
        status.write(std::vector{Status{frame.step, 0, noFault, 0, 0}});
    }

    [[nodiscard]] int count() const { return static_cast<int>(positions.size()); }

    /// Waits for the device.
    [[nodiscard]] Box readBox() const { return toBox(box.read().front()); }

    /// nm, in any periodic image: molecules need not be whole. Only the integrator uses w.
    Buffer<Float4> positions;
    Buffer<Float4> forces;   ///< kJ/mol/nm
    Buffer<PeriodicBox> box; ///< one
    Buffer<Status> status;   ///< one
};

} // namespace quadrille
