#pragma once

namespace quadrille::api {

/// The arguments of qdr_evaluate, of which each qdr_compute function has some.
struct Call {
    int atomCount = 0;
    const int* numbers = nullptr;
    const void* positions = nullptr;
    const double* box = nullptr;
    void* forces = nullptr;
    bool isDouble = false, isOnCuda = false;
    void* stream = nullptr;
    bool wantsEnergies = false; ///< term by term, on the host
    const void* charges = nullptr;
    void* potentials = nullptr;
    double* totals = nullptr;
    bool waits = true;
};

/// What is computed for a call, which all ranks agree on.
struct Wishes {
    bool forces = false, terms = false, totals = false, potentials = false;
    bool chargesOnDevice = false; ///< the call's own go straight there
    bool waits = true;

    [[nodiscard]] bool needEnergies() const { return terms || totals || potentials; }
};

} // namespace quadrille::api
