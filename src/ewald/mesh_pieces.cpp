#include "ewald/mesh_pieces.h"

#include "ewald/kernels/mesh_mail.h"

#include <cstring>

namespace quadrille {

MeshPieces::MeshPieces(Device& device, Int4 mesh, const MeshOwners& owners, const Communicator& ranks)
    : ranks_(ranks), owners_(owners), mesh_(mesh), planes_(owners.partOf(ranks.rank(), mesh.x)),
      lanes_(lanesPerRow(device)), program_(device, "ewald/kernels/mesh_mail.h", {}, {.isLight = true}),
      window_(device, 1), pieces_(device, 0), firstPieces_(device, 0), toOwners_(device, ranks, sizeof(int)),
      fromOwners_(device, ranks, sizeof(float))
{
}

void MeshPieces::setWindow(const MeshWindow& window)
{
    const bool isNew = !own_ || std::memcmp(&*own_, &window, sizeof window) != 0;
    if (ranks_.sumOf(isNew ? 1 : 0) == 0) return;
    own_ = window;
    window_.write({&window, 1});
    plan(ranks_.allGather(std::span(&window, 1)));
}

std::vector<Route> MeshPieces::routesOfWindow(const MeshWindow& window) const
{
    const size_t area = size_t{1} * window.size.y * window.size.z;
    std::vector<Route> routes;
    for (int rank = 0; owners_.isReplicated && rank < ranks_.size(); ++rank)
        routes.push_back({rank, area * window.size.x});
    for (int n = 0; !owners_.isReplicated && n < window.size.x; ++n) {
        const int owner = owners_.ownerOf(wrapped(window.origin.x + n, mesh_.x), mesh_.x);
        if (routes.empty() || routes.back().rank != owner) routes.push_back({owner, 0});
        routes.back().count += area;
    }
    return routes;
}

void MeshPieces::plan(std::span<const MeshWindow> windows)
{
    std::vector<std::vector<MeshPiece>> piecesOfPlane(planes_.end - planes_.begin);
    std::vector<Route> arriving;
    int arrived = 0, left = 0;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
        const MeshWindow& w = windows[rank];
        const int area = w.size.y * w.size.z;
        const bool returns = !owners_.isReplicated || rank == ranks_.rank();
        for (int n = 0, lastOwn = -2; n < w.size.x; ++n) {
            const int x = wrapped(w.origin.x + n, mesh_.x);
            if (x < planes_.begin || x >= planes_.end) continue;
            piecesOfPlane[x - planes_.begin].push_back(
                {arrived, returns ? left : -1, w.origin.y, w.origin.z, w.size.y, w.size.z});
            arrived += area;
            left += returns ? area : 0;
            // A window that reaches round the mesh may leave a slab and enter it again.
            if (std::exchange(lastOwn, n) != n - 1) arriving.push_back({rank, 0});
            arriving.back().count += area;
        }
    }
    std::vector<Route> leaving = arriving;
    if (owners_.isReplicated)
        std::erase_if(leaving, [&](Route route) { return route.rank != ranks_.rank(); });

    std::vector<MeshPiece> pieces;
    std::vector<int> firstPieces{0};
    for (const std::vector<MeshPiece>& ofPlane : piecesOfPlane) {
        pieces.insert(pieces.end(), ofPlane.begin(), ofPlane.end());
        firstPieces.push_back(static_cast<int>(pieces.size()));
    }
    pieces_.makeAmpleRoom(pieces.size());
    pieces_.write(pieces);
    firstPieces_.store(firstPieces);

    const std::vector<Route> ofWindow = routesOfWindow(windows[ranks_.rank()]);
    toOwners_.setRoutes(ofWindow, arriving);
    fromOwners_.setRoutes(leaving, owners_.isReplicated ? leaving : ofWindow);
}

void MeshPieces::collect(Buffer<int>& sums, float unit, Buffer<float>& slab, Buffer<Status>& status)
{
    // About as many as a window has, if it is a cube.
    const auto rowsAtOnce = static_cast<int>(std::pow(sums.size(), 2.0 / 3));
    program_.launch(NAMED(sendMeshSums), lanes_ * rowsAtOnce, lanes_, rowsAtOnce, window_, sums,
                    toOwners_.routing(), toOwners_.mail());
    toOwners_.run();
    program_.launch(NAMED(sumMeshPieces), lanes_ * (planes_.end - planes_.begin) * mesh_.y, lanes_, mesh_,
                    unit, firstPieces_, pieces_, toOwners_.routing(), toOwners_.mail(), slab, status);
}

void MeshPieces::distribute(const Buffer<float>& slab, Buffer<float>& potential)
{
    const int shareCount = lanes_ == 1 || owners_.isReplicated ? 1 : std::min(ranks_.size(), 4);
    program_.launch(NAMED(sendMeshPieces), lanes_ * shareCount * (planes_.end - planes_.begin) * mesh_.y,
                    lanes_, shareCount, mesh_, firstPieces_, pieces_, slab, fromOwners_.routing(),
                    fromOwners_.mail());
    fromOwners_.run();
    fromOwners_.emptyInto(potential);
}

} // namespace quadrille
