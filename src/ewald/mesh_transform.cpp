#include "ewald/mesh_transform.h"

#include "ewald/kernels/mesh_mail.h"
#include "ewald/kernels/wave_tally.h"

namespace quadrille {
namespace {

int lengthOf(Items range)
{
    return range.end - range.begin;
}

} // namespace

MeshTransform::Transposition::Transposition(Device& device, Int4 mesh, const MeshOwners& owners,
                                            const Communicator& ranks)
    : lanes(lanesPerRow(device)), rowLength(mesh.z / 2 + 1),
      program(device, "ewald/kernels/mesh_mail.h", {}, {.isLight = true}), ofSlab(device, 0), rows(device, 0),
      toRows(device, ranks, sizeof(Float2)), fromRows(device, ranks, sizeof(Float2))
{
    const int planeCount = lengthOf(owners.partOf(ranks.rank(), mesh.x)),
              rowCount = lengthOf(owners.partOf(ranks.rank(), mesh.y));
    std::vector<int> order;
    std::vector<Route> leaving, arriving;
    for (int slab = 0; slab < owners.slabCount; ++slab) {
        const int rank = owners.rankOf(slab);
        const Items theirs = owners.partOf(rank, mesh.y);
        leaving.push_back({rank, size_t{1} * rowLength * planeCount * lengthOf(theirs)});
        arriving.push_back({rank, size_t{1} * rowLength * rowCount * lengthOf(owners.partOf(rank, mesh.x))});
        for (int x = 0; x < planeCount; ++x)
            for (int y = theirs.begin; y < theirs.end; ++y)
                order.push_back(x * mesh.y + y);
    }
    ofSlab.reset(order.size() * rowLength);
    rows.assign(order);
    toRows.setRoutes(leaving, arriving);
    fromRows.setRoutes(arriving, leaving);
}

void MeshTransform::Transposition::forward(Buffer<Float2>& spectrum)
{
    program.launch(NAMED(sendSpectrumRows), lanes * static_cast<int>(rows.size()), lanes, rowLength, rows,
                   ofSlab, toRows.routing(), toRows.mail());
    toRows.run();
    toRows.emptyInto(spectrum);
}

void MeshTransform::Transposition::backward(const Buffer<Float2>& spectrum)
{
    fromRows.fillFrom(spectrum);
    fromRows.run();
    program.launch(NAMED(receiveSpectrumRows), lanes * static_cast<int>(rows.size()), lanes, rowLength, rows,
                   fromRows.routing(), fromRows.mail(), ofSlab);
}

MeshTransform::MeshTransform(Device& device, Int4 mesh, const MeshOwners& owners, const Communicator& ranks,
                             bool hasChanges)
    : mesh_(mesh), planes_(owners.partOf(ranks.rank(), mesh.x)), rows_(owners.partOf(ranks.rank(), mesh.y)),
      tallies_(!owners.isReplicated || ranks.isFirst()), program_(device, "ewald/kernels/points.h"),
      spectrum_(device, 0), slab_(device, 0)
{
    using enum FftShape::Axes;
    const bool isCut = owners.slabCount > 1;
    const FftShape slab{lengthOf(planes_), mesh.y, mesh.z, isCut ? YZ : All};
    const FftShape rows{mesh.x, lengthOf(rows_), mesh.z, X};
    const bool isFused =
        convolutionDefines(mesh, slab.x, rows.y) && device.traits().backend != Backend::Host && slab.x > 0;
    takesBoth_ = hasChanges && isFused && ranks.isAlone();
    const int densityCount = takesBoth_ ? 2 : 1;
    spectrum_.reset(densityCount * rows.waveCount());
    if (isFused) {
        convolution_.emplace(device, mesh, convolutionDefines(mesh, densityCount * slab.x, rows.y).value(),
                             rows_.begin);
    } else {
        inSlab_ = makeFft(device, slab);
        if (isCut) alongX_ = makeFft(device, rows);
        if (device.traits().reproducible && inSlab_) tally_.emplace(device, "ewald/kernels/wave_tally.h");
    }
    if (ranks.isAlone()) return;
    slab_.reset(slab.pointCount());
    pieces_.emplace(device, mesh, owners, ranks);
    if (isCut) transposition_.emplace(device, mesh, owners, ranks);
}

void MeshTransform::solve(const MeshTerm& term, Buffer<int>& sums, Particles& particles,
                          const InfluenceTables& tables, bool energies, Totals& totals,
                          Buffer<float>& potential, Totals* ofSecond)
{
    if (takesBoth_) convolution_->takeBoth(ofSecond != nullptr);
    const float unit = 1 / term.scale;
    Buffer<float>& slab = pieces_ ? slab_ : potential;
    if (pieces_) pieces_->collect(sums, unit, slab, particles.status);
    if (convolution_)
        convolution_->forward(pieces_ ? 0 : unit, sums, slab, slabSpectrum(), particles.status);
    else if (!pieces_)
        program_.launch(NAMED(takeMeshSums), mesh_.x * mesh_.y * mesh_.z, unit, sums, slab, particles.status);
    if (inSlab_) inSlab_->run(FftWay::ToSpectrum, slab, slabSpectrum());

    if (transposition_) transposition_->forward(spectrum_);
    convolve(term, particles, tables, energies && tallies_, totals, ofSecond);
    if (transposition_) transposition_->backward(spectrum_);

    if (convolution_) convolution_->backward(slabSpectrum(), slab);
    if (inSlab_) inSlab_->run(FftWay::FromSpectrum, slab, slabSpectrum());
    if (pieces_) pieces_->distribute(slab, potential);
}

void MeshTransform::convolve(const MeshTerm& term, Particles& particles, const InfluenceTables& tables,
                             bool energies, Totals& totals, Totals* ofSecond)
{
    if (convolution_)
        return convolution_->solve(term, particles.box, tables, energies, totals, spectrum_, ofSecond);
    if (alongX_) alongX_->run(FftWay::ToSpectrum, slab_, spectrum_);
    if (energies && tally_) {
        tally_->launch(NAMED(tallyWaves), std::min<int>(mesh_.x, threadsOfLine) * mesh_.y * (mesh_.z / 2 + 1),
                       mesh_, term.smooth, particles.box, tables.sharpening, tables.cubics, spectrum_,
                       totals.buffer());
        energies = false;
    }
    // Each item adds to the totals, so then there should be few.
    const int lanes = std::min(lanesPerRow(slab_.device()), energies ? 4 : mesh_.z);
    program_.launch(NAMED(solveOnMesh), lanes * mesh_.x * lengthOf(rows_), lanes, mesh_, rows_.begin,
                    lengthOf(rows_), term.smooth, energies, particles.box, tables.sharpening, tables.cubics,
                    spectrum_, totals.buffer());
    if (alongX_) alongX_->run(FftWay::FromSpectrum, slab_, spectrum_);
}

} // namespace quadrille
