// What a qdr_system holds. Every function checks the caller's arguments, and changes nothing if it throws.
#pragma once

#include "core/run_input.h"

#include <filesystem>

namespace quadrille::api {

class System {
public:
    explicit System(int atomCount);
    explicit System(const std::filesystem::path& tpr);

    void setCharges(int atomCount, const double* charges);
    void setLj(int atomCount, const double* sigmas, const double* epsilons, int rule);
    void setLjTable(int atomCount, const int* types, int typeCount, const double* c6, const double* c12);
    void setExclusions(int pairCount, const int* pairs);
    void setScaledPairs(int pairCount, const int* pairs, const double* coulombScales, const double* ljScales,
                        const double* sigmas, const double* epsilons);

    [[nodiscard]] bool isFromTpr() const { return isFromTpr_; }
    /// Unless it is from a .tpr, this has only atoms, their table, their exclusions and the list of
    /// `assignScaledPairs`, whose pairs a calculator excludes too.
    [[nodiscard]] const RunInput& input() const { return input_; }
    [[nodiscard]] std::uint64_t fingerprint() const;
    /// Of a .tpr: its name, and its options as a log lists them.
    [[nodiscard]] const std::filesystem::path& tprPath() const { return tprPath_; }
    [[nodiscard]] const std::string& parameters() const { return parameters_; }

    /// `array` is a qdr_array.
    [[nodiscard]] std::vector<double> numbersOf(int array) const;

private:
    Topology& editable();

    RunInput input_;
    bool isFromTpr_ = false;
    std::filesystem::path tprPath_;
    std::string tprDigest_, parameters_;
};

void assignCharges(Topology& topology, int atomCount, const double* charges);

/// The positions, the velocities or the box, by their qdr_array.
std::vector<double> numbersOf(const Frame& frame, int array);

} // namespace quadrille::api
