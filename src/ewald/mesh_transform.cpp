#include "ewald/mesh_transform.h"

#include "ewald/kernels/points.h"

namespace quadrille {
namespace {

int lengthOf(Items range)
{
    return range.end - range.begin;
}

/// Adds a range, which joins the last if it can.
void extend(std::vector<Route>& routes, Route route, bool mayJoin)
{
    if (mayJoin && !routes.empty() && routes.back().rank == route.rank)
        routes.back().count += route.count;
    else
        routes.push_back(route);
}

} // namespace

MeshTransform::MeshTransform(Device& device, Int4 mesh, const Communicator& ranks)
    : ranks_(ranks), ownerCount_(device.traits().reproducible ? 1 : ranks.size()), mesh_(mesh),
      planes_(ownedBy(ranks.rank(), mesh.x)), rows_(ownedBy(ranks.rank(), mesh.y)),
      lanes_(lanesPerRow(device)), program_(device, "ewald/kernels/points.h"), spectrum_(device, 0),
      pieces_(device, 0), firstPieces_(device, 0), pieceSums_(device, 0), piecePotentials_(device, 0),
      slab_(device, 0), slabSpectrum_(device, 0), packed_(device, 0), packing_(device, 0),
      unpacking_(device, 0), toOwners_(device, ranks), fromOwners_(device, ranks), toRows_(device, ranks),
      fromRows_(device, ranks)
{
    using enum FftShape::Axes;
    const FftShape slab{lengthOf(planes_), mesh.y, mesh.z, ownerCount_ == 1 ? All : YZ};
    const FftShape rows{mesh.x, lengthOf(rows_), mesh.z, X};
    const std::optional<Defines> fused = convolutionDefines(mesh);
    if (fused && device.traits().backend != Backend::Host && ownerCount_ == 1 && ranks.isFirst()) {
        convolution_.emplace(device, mesh, *fused);
    } else {
        inSlab_ = makeFft(device, slab);
        spectrum_.reset(rows.waveCount());
    }
    if (ranks.isAlone()) return;
    slab_.reset(slab.pointCount());
    if (ownerCount_ == 1) return;
    alongX_ = makeFft(device, rows);
    slabSpectrum_.reset(slab.waveCount());
    packed_.reset(slab.waveCount());
    planTransposes();
}

Items MeshTransform::ownedBy(int rank, int count) const
{
    return rank < ownerCount_ ? shareOf(count, rank, ownerCount_) : Items{count, count};
}

void MeshTransform::planTransposes()
{
    const size_t rowLength = mesh_.z / 2 + 1, ownPlane = rowLength * lengthOf(rows_);
    std::vector<int> packing, unpacking(size_t{1} * lengthOf(planes_) * mesh_.y);
    std::vector<Route> ofSlab, ofRows;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
        const Items rows = ownedBy(rank, mesh_.y), planes = ownedBy(rank, mesh_.x);
        ofSlab.push_back({rank, packing.size() * rowLength, rowLength * lengthOf(planes_) * lengthOf(rows)});
        ofRows.push_back({rank, ownPlane * planes.begin, ownPlane * lengthOf(planes)});
        for (int x = 0; x < lengthOf(planes_); ++x)
            for (int y = rows.begin; y < rows.end; ++y) {
                unpacking[x * mesh_.y + y] = static_cast<int>(packing.size());
                packing.push_back(x * mesh_.y + y);
            }
    }
    packing_.store(packing);
    unpacking_.store(unpacking);
    toRows_.setRoutes(ofSlab, ofRows);
    fromRows_.setRoutes(ofRows, ofSlab);
}

void MeshTransform::setWindow(const MeshWindow& window)
{
    if (ranks_.isAlone()) return;
    std::vector<MeshWindow> windows = ranks_.allGather(std::span(&window, 1));
    if (std::ranges::equal(std::as_bytes(std::span(windows)), std::as_bytes(std::span(windows_)))) return;
    windows_ = std::move(windows);
    planPieces();
}

void MeshTransform::planPieces()
{
    std::vector<int> ownerOfPlane;
    for (int rank = 0; rank < ranks_.size(); ++rank)
        ownerOfPlane.resize(ownedBy(rank, mesh_.x).end, rank);

    std::vector<std::vector<MeshPiece>> piecesOfPlane(lengthOf(planes_));
    std::vector<Route> ofWindow, ofPieces;
    size_t held = 0;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
        const MeshWindow& w = windows_[rank];
        const size_t area = size_t{1} * w.size.y * w.size.z;
        for (int n = 0, lastOwner = -1; n < w.size.x; ++n) {
            const int x = wrapped(w.origin.x + n, mesh_.x), owner = ownerOfPlane[x];
            const bool runsOn = std::exchange(lastOwner, owner) == owner;
            if (rank == ranks_.rank()) extend(ofWindow, {owner, n * area, area}, runsOn);
            if (owner != ranks_.rank()) continue;
            extend(ofPieces, {rank, held, area}, runsOn);
            piecesOfPlane[x - planes_.begin].push_back(
                {static_cast<int>(held), w.origin.y, w.origin.z, w.size.y, w.size.z});
            held += area;
        }
    }

    std::vector<MeshPiece> pieces;
    std::vector<int> firstPieces{0};
    for (const std::vector<MeshPiece>& ofPlane : piecesOfPlane) {
        pieces.insert(pieces.end(), ofPlane.begin(), ofPlane.end());
        firstPieces.push_back(static_cast<int>(pieces.size()));
    }
    pieces_.store(pieces);
    firstPieces_.store(firstPieces);
    pieceSums_.makeRoom(held);
    piecePotentials_.makeRoom(held);
    toOwners_.setRoutes(ofWindow, ofPieces);
    fromOwners_.setRoutes(ofPieces, ofWindow);
}

void MeshTransform::reorder(const Buffer<int>& sourceRows, const Buffer<Float2>& from,
                            Buffer<Float2>& to) const
{
    program_.launch(NAMED(reorderMeshRows), lanes_ * lengthOf(planes_) * mesh_.y, lanes_, mesh_.z / 2 + 1,
                    sourceRows, from, to);
}

void MeshTransform::solve(const MeshTerm& term, Buffer<int>& sums, Particles& particles,
                          const InfluenceTables& tables, bool energies, Totals& totals,
                          Buffer<float>& potential)
{
    const float unit = 1 / term.scale;
    const int slabItems = lanes_ * lengthOf(planes_) * mesh_.y;
    Buffer<float>& slab = ranks_.isAlone() ? potential : slab_;
    if (!ranks_.isAlone()) {
        toOwners_.run(sums, pieceSums_);
        sums.zero();
        program_.launch(NAMED(sumMeshPieces), slabItems, lanes_, mesh_, unit, firstPieces_, pieces_,
                        pieceSums_, slab, particles.status);
        if (convolution_) convolution_->begin(slab, particles.status);
    } else if (convolution_) {
        convolution_->begin(sums, unit, particles.status);
    } else {
        program_.launch(NAMED(takeMeshSums), mesh_.x * mesh_.y * mesh_.z, unit, sums, slab, particles.status);
    }

    if (convolution_) {
        convolution_->finish(term, particles.box, tables, energies, totals, slab);
    } else {
        forward(slab);
        // Each item adds to the totals, so then there should be few.
        const int lanes = std::min(lanes_, energies ? 4 : mesh_.z);
        program_.launch(NAMED(solveOnMesh), lanes * mesh_.x * lengthOf(rows_), lanes, mesh_, rows_.begin,
                        lengthOf(rows_), term.smooth, energies, particles.box, tables.sharpening,
                        tables.cubics, spectrum_, totals.buffer());
        backward(slab);
    }

    if (ranks_.isAlone()) return;
    program_.launch(NAMED(cutMeshPieces), slabItems, lanes_, mesh_, firstPieces_, pieces_, slab,
                    piecePotentials_);
    fromOwners_.run(piecePotentials_, potential);
}

void MeshTransform::forward(Buffer<float>& slab)
{
    if (inSlab_) inSlab_->run(FftWay::ToSpectrum, slab, ownerCount_ == 1 ? spectrum_ : slabSpectrum_);
    if (ownerCount_ == 1) return;
    reorder(packing_, slabSpectrum_, packed_);
    toRows_.run(packed_, spectrum_);
    if (alongX_) alongX_->run(FftWay::ToSpectrum, slab, spectrum_);
}

void MeshTransform::backward(Buffer<float>& slab)
{
    if (ownerCount_ > 1) {
        if (alongX_) alongX_->run(FftWay::FromSpectrum, slab, spectrum_);
        fromRows_.run(spectrum_, packed_);
        reorder(unpacking_, packed_, slabSpectrum_);
    }
    if (inSlab_) inSlab_->run(FftWay::FromSpectrum, slab, ownerCount_ == 1 ? spectrum_ : slabSpectrum_);
}

} // namespace quadrille
