#include "ewald/convolution.h"

#include "ewald/kernels/line_tile.h"
#include "ewald/kernels/points.h"
#include "ewald/line_plan.h"
#include "generated/ewald_kernels.h"

namespace quadrille {
namespace {

std::vector<Float2> rootsOfAxes(Int4 mesh)
{
    std::vector<Float2> roots;
    for (const int length : {mesh.x, mesh.y, mesh.z})
        std::ranges::copy(rootsOf(length), std::back_inserter(roots));
    return roots;
}

void launchOnLines(const Program& program, auto kernel, int lineCount, auto&&... arguments)
{
    program.launchGroups(kernel, (lineCount + linesInTile - 1) / linesInTile, lineThreads, arguments...);
}

} // namespace

std::optional<Defines> convolutionDefines(Int4 mesh, int planeCount, int rowCount)
{
    const int x = radicesInTile(mesh.x), y = radicesInTile(mesh.y), z = radicesInTile(mesh.z);
    if (x == 0 || y == 0 || z == 0) return {};
    return Defines{
        {"X_RADICES", x},        {"Y_RADICES", y},
        {"Z_RADICES", z},        {"PLANE_COUNT", planeCount},
        {"ROW_COUNT", rowCount}, {"HAS_SMALL_PLANES", POINTS_OF_PLANE(mesh.y, mesh.z) <= mostPointsInTile}};
}

Convolution::Convolution(Device& device, Int4 mesh, const Defines& defines, int firstRow)
    : mesh_(mesh), hasSmallPlanes_(defines.at("HAS_SMALL_PLANES") != 0),
      planeCount_(defines.at("PLANE_COUNT")), firstRow_(firstRow), rowCount_(defines.at("ROW_COUNT")),
      wavesInRow_(mesh.z / 2 + 1), program_(device, convolutionFile, defines),
      roots_(device, rootsOfAxes(mesh))
{
}

int Convolution::linesAlongZ() const
{
    const int rowsInRun = ROWS_IN_RUN(planeCount_, mesh_.y);
    return planeCount_ * mesh_.y / rowsInRun * ((rowsInRun + rowsInTile - 1) / rowsInTile) * linesInTile;
}

void Convolution::forward(float unit, Buffer<int>& sums, const Buffer<float>& density,
                          Buffer<Float2>& spectrum, Buffer<Status>& status)
{
    if (hasSmallPlanes_)
        return program_.launchGroups(transformPlane, planeCount_, planeThreads, unit, roots_, sums, density,
                                     spectrum, status);
    launchOnLines(program_, transformAlongZ, linesAlongZ(), unit, roots_, sums, density, spectrum, status);
    launchOnLines(program_, transformAlongY, planeCount_ * wavesInRow_, 0, roots_, spectrum);
}

void Convolution::solve(const MeshTerm& term, const Buffer<PeriodicBox>& box, const InfluenceTables& tables,
                        bool energies, Totals& totals, Buffer<Float2>& spectrum, Totals* ofSecond)
{
    const int groupCount = (rowCount_ * wavesInRow_ + linesInTile - 1) / linesInTile;
    program_.launchGroups(solveAlongX, (ofSecond != nullptr ? 2 : 1) * groupCount, lineThreads, firstRow_,
                          term.smooth, static_cast<int>(energies), box, tables.sharpening, tables.cubics,
                          roots_, spectrum, totals.buffer(),
                          (ofSecond != nullptr ? *ofSecond : totals).buffer());
}

void Convolution::backward(Buffer<Float2>& spectrum, Buffer<float>& potential)
{
    if (hasSmallPlanes_)
        return program_.launchGroups(returnPlane, planeCount_, planeThreads, roots_, spectrum, potential);
    launchOnLines(program_, transformAlongY, planeCount_ * wavesInRow_, 1, roots_, spectrum);
    launchOnLines(program_, returnAlongZ, linesAlongZ(), roots_, spectrum, potential);
}

} // namespace quadrille
