// PLUMED as an external force. docs/plumed.md describes it for users.
#pragma once

#include "external/external_force.h"
#include "plumed/history_files.h"
#include "plumed/kernel.h"
#include "plumed/script.h"
#include "plumed/working_folder.h"

namespace quadrille {

/// The references outlive the Plumed.
struct PlumedSetup {
    PlumedKernel& kernel;
    const RunInput& input;
    std::filesystem::path folder;          ///< of its files, if not the process's own
    std::optional<int> replica;            ///< the simulation's number in a set, which those files get
    const ForceHistory* history = nullptr; ///< of the checkpoint that the run goes on from
    std::optional<int> walkers; ///< the Fortran handle of a communicator with a rank for each replica
};

/// One thread makes it, calls it and destroys it. Any call may throw an Error with PLUMED's reason.
class Plumed final : public ExternalForce {
public:
    Plumed(const PlumedSetup& setup, const PlumedScript& script);
    ~Plumed() override;

    std::optional<ExternalRequest> request(std::int64_t step, bool wantsEnergy) override;
    void compute(ExternalCall& call) override;

    /// The bias as it is after the last step, for other configurations. It takes no samples.
    [[nodiscard]] ExternalForce& probe() { return probe_; }

    /// Before the step of a checkpoint, and after it. PLUMED takes no sample at the first step of a run, so
    /// the history includes the step that a continuation repeats.
    void expectCheckpoint() { isCheckpoint_ = true; }
    void save(ForceHistory& history) const;

    [[nodiscard]] bool asksToStop() const { return stopFlag_ != 0; }
    /// Closes its files. If the run `isComplete`, actions that wait for the end do their work first.
    void finish(bool isComplete);

    /// Those that have come since the last call.
    [[nodiscard]] std::string takeLog() { return instance_.takeLog(); }
    [[nodiscard]] std::string takeWarning() { return std::exchange(warning_, {}); }

private:
    class Probe final : public ExternalForce {
    public:
        explicit Probe(Plumed& plumed) : plumed_(plumed) {}
        std::optional<ExternalRequest> request(std::int64_t step, bool wantsEnergy) override;
        void compute(ExternalCall& call) override { plumed_.calculate(call, /*isSample=*/false); }

    private:
        Plumed& plumed_;
    };

    void introduce(const PlumedSetup& setup);
    void inPlumed(const std::function<void()>& work);
    [[nodiscard]] ExternalRequest prepare();
    void calculate(ExternalCall& call, bool isSample);

    WorkingFolder folder_;
    PlumedFiles files_;
    PlumedInstance instance_;
    Probe probe_{*this};
    std::vector<double> scriptDigest_;
    bool isEmpty_;
    bool watchesBox_; ///< it changes, and may be needed at any step
    std::string warning_;

    // PLUMED indexes these by the atom's number, but reads only the atoms that it has asked for.
    std::vector<double> masses_, charges_;
    std::vector<Vec3> positions_, forces_;

    std::int64_t step_ = 0;
    std::vector<int> atoms_;
    bool needsPotential_ = false;
    Box box_; ///< as it was last seen
    bool isCheckpoint_ = false;
    bool repeatsStep_ = false; ///< the next, whose lines its files already have
    int stopFlag_ = 0;
};

} // namespace quadrille
