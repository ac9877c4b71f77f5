/* Quadrille's C interface: nonbonded forces on CPUs and GPUs, and whole simulations. docs/library.md is its
 * manual.
 *
 * Units are nm, ps, e and kJ/mol, and atoms count from 0. An array of vectors is x, y, z of one atom after
 * another. A box is its three vectors, one after another. Arrays are copied or used at once, never kept.
 *
 * Each function that returns int returns a qdr_status. A handle may be used by one thread at a time, any
 * thread; one that is passed as const, by many. Later releases add functions and constants, and change none.
 */
#ifndef QUADRILLE_QUADRILLE_H
#define QUADRILLE_QUADRILLE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Errors ---- */

enum qdr_status {
    QDR_OK = 0,
    QDR_ERROR_ARGUMENT = 1,    /* a bad shape, index, number or file */
    QDR_ERROR_UNSUPPORTED = 2, /* a valid request for something that Quadrille lacks */
    QDR_ERROR_DEVICE = 3,      /* a device is missing, full or broken */
    QDR_ERROR_NUMERICAL = 4,   /* atoms overlap, or the system has blown up */
    QDR_ERROR_MEMORY = 5,      /* the host has none left */
    QDR_ERROR_INTERNAL = 6,
    QDR_ERROR_CALLBACK = 7, /* one of yours has failed */
    QDR_ERROR_OUTPUT = 8    /* a file can't be written */
};

/* The message of the last call that failed in this thread. It lasts until the next one does. */
const char* qdr_last_error(void);

/* Of the library that is loaded, such as "1.0.0". */
const char* qdr_version(void);

/* ---- Options ---- */

typedef struct qdr_options qdr_options;

enum qdr_coulomb {
    QDR_COULOMB_PME = 0,
    QDR_COULOMB_REACTION_FIELD = 1,
    QDR_COULOMB_SHIFTED_CUTOFF = 2,
    QDR_COULOMB_PLAIN_CUTOFF = 3
};

enum qdr_lj_modifier {
    QDR_LJ_POTENTIAL_SHIFT = 0,
    QDR_LJ_UNMODIFIED = 1,
    QDR_LJ_FORCE_SWITCH = 2,
    QDR_LJ_POTENTIAL_SWITCH = 3
};

enum qdr_backend { QDR_BACKEND_AUTO = 0, QDR_BACKEND_CPU = 1, QDR_BACKEND_CUDA = 2, QDR_BACKEND_OPENCL = 3 };

/* Defaults are in brackets. */
enum qdr_option {
    /* The potential, which a system from a .tpr has already. Whole numbers: */
    QDR_OPTION_COULOMB = 1,       /* a qdr_coulomb [QDR_COULOMB_PME] */
    QDR_OPTION_LJ_MODIFIER = 2,   /* a qdr_lj_modifier [QDR_LJ_POTENTIAL_SHIFT] */
    QDR_OPTION_PERIODIC_AXES = 3, /* 2 for a slab, which repeats along the first two box vectors alone [3] */
    /* Real numbers: */
    QDR_OPTION_CUTOFF = 20,        /* [1] */
    QDR_OPTION_LJ_CUTOFF = 21,     /* [0, which means the same] */
    QDR_OPTION_LJ_SWITCH = 22,     /* where a switch begins [0] */
    QDR_OPTION_EPSILON_R = 23,     /* the relative permittivity [1] */
    QDR_OPTION_EPSILON_RF = 24,    /* that beyond a reaction field's cut-off [0, which means infinity] */
    QDR_OPTION_PME_TOLERANCE = 25, /* the relative error of the Coulomb forces [1e-4] */
    QDR_OPTION_PME_CUTOFF = 26,    /* where PME's sum over pairs ends [0, which leaves it to the library] */

    /* Terms that are left out unless this is 1. Whole numbers: */
    QDR_OPTION_DISPERSION_CORRECTION = 30, /* for Lennard-Jones beyond its cut-off [0] */
    QDR_OPTION_PAIRS_14 = 31,              /* those of a .tpr [0] */

    /* Where and how it runs. Whole numbers: */
    QDR_OPTION_BACKEND = 40,      /* a qdr_backend [QDR_BACKEND_AUTO] */
    QDR_OPTION_DEVICE = 41,       /* a GPU's id [-1, which means the best] */
    QDR_OPTION_THREADS = 42,      /* on the CPU [0, which means OMP_NUM_THREADS, or else all] */
    QDR_OPTION_REPRODUCIBLE = 43, /* 1 for bits that depend on a call's inputs alone [0] */
    QDR_OPTION_COMMUNICATOR = 44  /* as Fortran has it, or as MPI_Comm_c2f gives it [none] */
};

/* How a simulation runs, each with the flag of mdrun that it stands for. Either setter takes them. */
enum qdr_run_option {
    QDR_OPTION_STEPS = 100,                /* -nsteps; -1 for no end [-2, which means the .tpr's] */
    QDR_OPTION_MAX_HOURS = 101,            /* -maxh, from when it is created [0, which means no limit] */
    QDR_OPTION_CHECKPOINT_MINUTES = 102,   /* -cpt; infinity is allowed, and below 0 there are none [15] */
    QDR_OPTION_NUMBERED_CHECKPOINTS = 103, /* -cpnum [0] */
    QDR_OPTION_APPEND = 104,               /* -append [-1, which means if it is possible] */
    QDR_OPTION_BACKUP = 105,               /* -backup [1] */
    QDR_OPTION_FINAL_CONFIGURATION = 106,  /* -confout [1] */
    QDR_OPTION_TUNE_PME = 107,             /* -tunepme [1] */
    /* For qdr_simulations_create: */
    QDR_OPTION_EXCHANGE_INTERVAL = 110,    /* -replex [0] */
    QDR_OPTION_EXCHANGE_TRIALS = 111,      /* -nex [0] */
    QDR_OPTION_EXCHANGE_SEED = 112,        /* -reseed [-1] */
    QDR_OPTION_EXCHANGE_HAMILTONIANS = 113 /* -hrex [0] */
};

int qdr_options_create(qdr_options** options);
int qdr_options_set_int(qdr_options* options, int option, int value);
int qdr_options_set_real(qdr_options* options, int option, double value);
/* Names a simulation's file by mdrun's flag, without the dash; "" is the default name. Only with "deffnm",
 * the prefix, is any written. "cpi" resumes, and each "tableb" adds a table. */
int qdr_options_set_file(qdr_options* options, const char* flag, const char* name);
/* Like every other destroy, it takes NULL too. */
void qdr_options_destroy(qdr_options* options);

/* ---- Systems ---- */

typedef struct qdr_system qdr_system;

enum qdr_combination_rule { QDR_LORENTZ_BERTHELOT = 0, QDR_GEOMETRIC = 1 };

/* Atoms without charges, Lennard-Jones or exclusions. Each setter replaces what there was. */
int qdr_system_create(int atom_count, qdr_system** system);
int qdr_system_set_charges(qdr_system* system, int atom_count, const double* charges);
/* 4 epsilon ((sigma/r)^12 - (sigma/r)^6), with each atom's own two numbers. */
int qdr_system_set_lj(qdr_system* system, int atom_count, const double* sigmas, const double* epsilons,
                      int combination_rule);
/* c12/r^12 - c6/r^6, with each atom's type, and two symmetric tables of type_count x type_count. */
int qdr_system_set_lj_table(qdr_system* system, int atom_count, const int* types, int type_count,
                            const double* c6, const double* c12);
/* Two atoms for each pair, in any order. */
int qdr_system_set_exclusions(qdr_system* system, int pair_count, const int* exclusions);
/* Pairs, such as the 1-4 pairs of a force field, that are excluded and have plain Coulomb and Lennard-Jones
 * terms instead, at any distance. The last four arrays have a number for each pair. Scales that are NULL are
 * 1, and if `pair_sigmas` and `pair_epsilons` are NULL, Lennard-Jones is that of the two atoms. */
int qdr_system_set_scaled_pairs(qdr_system* system, int pair_count, const int* scaled_pairs,
                                const double* coulomb_scales, const double* lj_scales,
                                const double* pair_sigmas, const double* pair_epsilons);

/* All that a GROMACS run input holds. The setters refuse such a system. */
int qdr_system_read_tpr(const char* path, qdr_system** system);

/* What the getters of arrays take. Their `size` is the number of doubles, and must be right. */
enum qdr_array {
    QDR_ARRAY_POSITIONS = 1,
    QDR_ARRAY_VELOCITIES = 2,
    QDR_ARRAY_BOX = 3,
    QDR_ARRAY_CHARGES = 4, /* this and the next are of systems only */
    QDR_ARRAY_MASSES = 5,
    /* Of simulations only: */
    QDR_ARRAY_TEMPERATURES = 20, /* the thermostat's, in K, by temperature group */
    QDR_ARRAY_LAMBDAS = 21,      /* 6: fep, mass, coul, vdw, bonded and restraint */
    /* Of their last qdr_simulation_evaluate: */
    QDR_ARRAY_FORCES = 22,
    QDR_ARRAY_DHDL = 23,       /* 6, like the lambdas; fep has those that the .tpr gives no vector */
    QDR_ARRAY_DIFFERENCES = 24 /* the potential energy in each lambda state, less the present one */
};

int qdr_system_get_atom_count(const qdr_system* system, int* atom_count);
/* Only a system from a .tpr has more than charges. */
int qdr_system_get_array(const qdr_system* system, int array, int64_t size, double* values);
void qdr_system_destroy(qdr_system* system);

/* ---- Calculators ---- */

typedef struct qdr_calculator qdr_calculator;

/* `options` may be NULL, and both may be destroyed afterwards. With a communicator, every rank gives the
 * whole system, and all make the calls that create, compute and destroy together. */
int qdr_calculator_create(const qdr_system* system, const qdr_options* options, qdr_calculator** calculator);

/* Of the whole system, and the same on every rank. */
int qdr_calculator_set_charges(qdr_calculator* calculator, int atom_count, const double* charges);

/* Overwrites `forces` and `energy`, the total. Either may be NULL, and without the energy a call is faster.
 * `numbers` says which atoms of the system these are, and NULL means 0, 1, 2 and so on. Between them, the
 * ranks must give each atom once. After an error the outputs mean nothing, and the calculator is still
 * usable. */
int qdr_compute_f32(qdr_calculator* calculator, int atom_count, const int* numbers, const float* positions,
                    const double* box, float* forces, double* energy);
int qdr_compute_f64(qdr_calculator* calculator, int atom_count, const int* numbers, const double* positions,
                    const double* box, double* forces, double* energy);

/* Likewise, with `positions` and `forces` in the memory of the calculator's CUDA device. The work follows all
 * that has been given to `stream`, a cudaStream_t or CUstream of the primary context, and is complete on
 * return. */
int qdr_compute_cuda_f32(qdr_calculator* calculator, int atom_count, const int* numbers,
                         const float* positions, const double* box, float* forces, double* energy,
                         void* stream);
int qdr_compute_cuda_f64(qdr_calculator* calculator, int atom_count, const int* numbers,
                         const double* positions, const double* box, double* forces, double* energy,
                         void* stream);

/* They are combined with |. */
enum qdr_call_flag {
    QDR_CALL_F64 = 1,     /* the arrays by atom hold doubles, and else floats */
    QDR_CALL_CUDA = 2,    /* they and the totals are on the CUDA device, and the work follows `stream` */
    QDR_CALL_NO_WAIT = 4, /* with that: later work on `stream` follows the call, which may return early */
    QDR_CALL_TERMS = 8    /* the getters of the energy and the virial may be used afterwards */
};

/* All that the four above do, and more. Each array but `positions` and `box` may be NULL. `charges` are those
 * of these atoms, and stand in for the calculator's in this call. `potentials` gets the slope of the energy
 * by each one, in kJ/mol/e. `totals` gets 10 numbers: the energy, and then the virial. */
int qdr_evaluate(qdr_calculator* calculator, int flags, int atom_count, const int* numbers,
                 const void* positions, const void* charges, const double* box, void* forces,
                 void* potentials, double* totals, void* stream);

/* If a call fails after it has returned, its outputs are NaN, and so are those of later ones until a call
 * reports the error. This one waits for all that have gone before, and so is sure to. */
int qdr_calculator_check(qdr_calculator* calculator);

/* The total is LJ and Coulomb. Each of those is its real-space part, its mesh's and its scaled pairs', and LJ
 * also has the dispersion correction. */
enum qdr_energy {
    QDR_ENERGY_TOTAL = 0,
    QDR_ENERGY_LJ = 1,
    QDR_ENERGY_COULOMB = 2,
    QDR_ENERGY_LJ_REAL = 3,
    QDR_ENERGY_LJ_MESH = 4,
    QDR_ENERGY_COULOMB_REAL = 5,
    QDR_ENERGY_COULOMB_MESH = 6,
    QDR_ENERGY_LJ_14 = 7,
    QDR_ENERGY_COULOMB_14 = 8,
    QDR_ENERGY_DISPERSION_CORRECTION = 9
};

/* Of the last computation, which must have asked for the energy. The virial is 9 numbers: -1/2 the sum over
 * pairs of r (x) F, which is half the slope of the energy with strain. */
int qdr_calculator_get_energy(const qdr_calculator* calculator, int term, double* energy);
int qdr_calculator_get_virial(const qdr_calculator* calculator, double* virial);

/* The places in an array of doubles that holds all that decides a calculator's Ewald sum. */
enum qdr_mesh_number {
    QDR_MESH_SIZE_A = 0, /* along the lattice's three shortest vectors, in the order of the box's */
    QDR_MESH_SIZE_B = 1,
    QDR_MESH_SIZE_C = 2,
    QDR_MESH_ORDER = 3,
    QDR_MESH_CUTOFF = 4,     /* where the sum over pairs ends */
    QDR_MESH_EWALD_RTOL = 5, /* erfc(beta cutoff), of the Gaussian split by which the energy is reported */
    QDR_MESH_TERMS = 6, /* of the polynomial split that is computed; if there are none, the Gaussian is */
    QDR_MESH_BANDWIDTH = 7,
    QDR_MESH_THICKNESS = 8, /* of a slab, and else 0: the room for its atoms */
    QDR_MESH_HEIGHT = 9,    /* likewise: that of the cell which the mesh fills */
    QDR_MESH_COPIES_A =
        10, /* of a box that is too small for the cut-off, and else 1. The mesh fills them all */
    QDR_MESH_COPIES_B = 11,
    QDR_MESH_COPIES_C = 12,
    QDR_MESH_NUMBER_COUNT = 13
};

/* The fixed mesh, or else that of the last computation. Without one, all numbers are 0. */
int qdr_calculator_get_mesh(const qdr_calculator* calculator, double* mesh);
/* Keeps a mesh, whatever the box and the charges do, until it is released. NULL means the present one, or if
 * there is none the next. Every rank must do the same. */
int qdr_calculator_fix_mesh(qdr_calculator* calculator, const double* mesh);
int qdr_calculator_release_mesh(qdr_calculator* calculator);

enum qdr_calculator_fact {
    QDR_CALCULATOR_ATOM_COUNT = 1,
    QDR_CALCULATOR_BACKEND = 2,     /* a qdr_backend */
    QDR_CALCULATOR_DEVICE = 3,      /* its id, which under CUDA is the device's ordinal; -1 for the CPU */
    QDR_CALCULATOR_SEARCH_COUNT = 4 /* how often the pair list has been built */
};

int qdr_calculator_get_int(const qdr_calculator* calculator, int fact, int64_t* value);
void qdr_calculator_destroy(qdr_calculator* calculator);

/* ---- Batches ---- */

typedef struct qdr_batch qdr_batch;

/* The Coulomb terms of many small structures in one call, by Ewald's sum. `options` may be NULL. Of the
 * potential it takes QDR_OPTION_PME_TOLERANCE and QDR_OPTION_EPSILON_R, and it takes no communicator. */
int qdr_batch_create(const qdr_options* options, qdr_batch** batch);

/* The arrays by atom hold one structure after another, and `flags` says what and where they are.
 * `atom_counts` and `boxes` are on the host. A box may be of any size and shape. A vector of zeros is an axis
 * that is not periodic: a slab has one, and a molecule three. If `boxes` is NULL, all are molecules.
 *
 * Any output may be NULL. `potentials` is dE/dq, and `totals` has 10 numbers for each structure: its energy
 * and its virial. A structure with a bad position or charge, or with two charges in one place, gets NaN. The
 * others get their results, and the call fails; with QDR_CALL_NO_WAIT, a later call or check may instead. */
int qdr_batch_evaluate(qdr_batch* batch, int flags, int structure_count, const int* atom_counts,
                       const void* positions, const void* charges, const double* boxes, void* forces,
                       void* potentials, double* totals, void* stream);
/* Waits for all calls so far, and fails if one of them has. */
int qdr_batch_check(qdr_batch* batch);
/* `fact` is QDR_CALCULATOR_BACKEND or QDR_CALCULATOR_DEVICE. */
int qdr_batch_get_int(const qdr_batch* batch, int fact, int64_t* value);
void qdr_batch_destroy(qdr_batch* batch);

/* ---- Simulations ---- */

typedef struct qdr_simulation qdr_simulation;

/* Dynamics or a minimisation as `quadrille mdrun` runs it. docs/simulations.md is its manual. `system` must
 * be from a .tpr. With a communicator, all ranks make every call together. */
int qdr_simulation_create(const qdr_system* system, const qdr_options* options, qdr_simulation** simulation);

/* A force of your own. It is called exactly once for each step, in their order, on the thread that advances,
 * and with a communicator on rank 0 only. qdr_simulation_evaluate and qdr_simulation_minimise call it too,
 * with the step that is next. It must not use or destroy its simulation.
 *
 * `positions` are in any periodic image, which may change from one step to the next. The outputs begin as
 * zero. `energy` is NULL at a step that has no use for it, and so is `virial`, which is also NULL unless the
 * force has one. That is 9 numbers, as for a calculator. The arrays last only for the call.
 *
 * It returns 0. Anything else ends the simulation, with QDR_ERROR_CALLBACK. */
typedef int (*qdr_force_callback)(void* data, int64_t step, double time, int atom_count,
                                  const double* positions, const double* box, double* forces, double* energy,
                                  double* virial);
/* Likewise, with `positions` and `forces` in the memory of the simulation's CUDA device, whose primary
 * context is current. Give the work on them to `stream`, a cudaStream_t or CUstream. There is no need to wait
 * for it. */
typedef int (*qdr_force_callback_cuda)(void* data, int64_t step, double time, int atom_count,
                                       const float* positions, const double* box, float* forces,
                                       double* energy, double* virial, void* stream);

/* Before the first step. `name` is that of the force's term among the energies. `numbers` are the atoms that
 * it sees and acts on, and NULL means 0, 1, 2 and so on. `has_virial` is 0 or 1: without a virial a barostat
 * is refused, and the term "Pressure" is NaN. `data` is kept, and is passed to the callback. */
int qdr_simulation_add_force(qdr_simulation* simulation, const char* name, int atom_count, const int* numbers,
                             int has_virial, qdr_force_callback callback, void* data);
/* It needs the CUDA back end, and one rank. */
int qdr_simulation_add_force_cuda(qdr_simulation* simulation, const char* name, int atom_count,
                                  const int* numbers, int has_virial, qdr_force_callback_cuda callback,
                                  void* data);

/* It is called between two steps, on every rank, and may read and set its simulation, but not advance or
 * destroy it. `next_step` has the step at which it is next due, and may be changed to any later one. It
 * returns 0, or QDR_STOP to make the advance return. Anything else does so with QDR_ERROR_CALLBACK. The
 * simulation can go on in both cases. */
typedef int (*qdr_report_callback)(void* data, int64_t step, int64_t* next_step);
enum { QDR_STOP = 1 };

/* It is due whenever the simulation has advanced to `offset` plus a multiple of `interval`. */
int qdr_simulation_add_reporter(qdr_simulation* simulation, int64_t interval, int64_t offset,
                                qdr_report_callback callback, void* data);

/* It is called wherever mdrun heeds signals, and must not use its simulation. If it returns other than 0 on
 * any rank, a checkpoint is written if the simulation has those, and the advance returns. NULL removes it. */
typedef int (*qdr_poll_callback)(void* data, int64_t step);
int qdr_simulation_set_poll(qdr_simulation* simulation, qdr_poll_callback callback, void* data);

/* Runs so many steps, or as many as are left, unless it is stopped. */
int qdr_simulation_advance(qdr_simulation* simulation, int64_t step_count);

/* Writes one of the present state. */
int qdr_simulation_checkpoint(qdr_simulation* simulation);

/* Runs a minimiser's .tpr to its end. In dynamics it lowers the energy of the present positions by L-BFGS,
 * and takes no step. `tolerance` is for the greatest force, and 0 means emtol. A `step_count` of -1 means
 * the minimiser's nsteps, and in dynamics no limit. `greatest_force` gets the outcome, and may be NULL. */
int qdr_simulation_minimise(qdr_simulation* simulation, double tolerance, int64_t step_count,
                            double* greatest_force);

enum qdr_simulation_fact {
    /* Whole numbers: */
    QDR_SIMULATION_ATOM_COUNT = 1,
    QDR_SIMULATION_STEP = 2,         /* the first that has not been run */
    QDR_SIMULATION_FINISHED = 3,     /* 1 once the last step has been run */
    QDR_SIMULATION_ENERGY_STEP = 4,  /* the latest that had energies; -1 before the first */
    QDR_SIMULATION_ENERGY_COUNT = 5, /* how many terms it had */
    QDR_SIMULATION_STOPPED = 6,   /* 1 if a reporter, the poll, the clock or PLUMED ended the last advance */
    QDR_SIMULATION_LAST_STEP = 7, /* -1 if there is none */
    QDR_SIMULATION_TEMPERATURE_COUNT = 8,
    QDR_SIMULATION_LAMBDA_STATE_COUNT = 9,
    QDR_SIMULATION_LAMBDA_STATE = 10, /* -1 if the lambdas were not given as a state */
    /* Real numbers: */
    QDR_SIMULATION_TIME = 20,
    QDR_SIMULATION_TIME_STEP = 21
};

int qdr_simulation_get_int(const qdr_simulation* simulation, int fact, int64_t* value);
int qdr_simulation_get_real(const qdr_simulation* simulation, int fact, double* value);
/* Names and units are those of `gmx energy`. The name lasts until the next advance. */
int qdr_simulation_get_energy(const qdr_simulation* simulation, int index, const char** name, double* value);
/* As the next step will find them, or as they were set. The velocities are half a step earlier. */
int qdr_simulation_get_array(qdr_simulation* simulation, int array, int64_t size, double* values);

/* Of the positions, the velocities, the box, the temperatures or the lambdas. For the last two, a `size` of 1
 * sets them all alike. Constraints are applied before the next step. */
int qdr_simulation_set_array(qdr_simulation* simulation, int array, int64_t size, const double* values);
int qdr_simulation_set_lambda_state(qdr_simulation* simulation, int state);
/* From Maxwell's distribution at so many K, along the constraints. */
int qdr_simulation_draw_velocities(qdr_simulation* simulation, double temperature, int64_t seed);

/* Computes the forces and the potential's terms for the present positions, and changes no bit of the run. The
 * results last until the simulation is next advanced, set or evaluated. */
int qdr_simulation_evaluate(qdr_simulation* simulation, int* term_count);
int qdr_simulation_get_term(const qdr_simulation* simulation, int index, const char** name, double* value);

void qdr_simulation_destroy(qdr_simulation* simulation);

/* Makes `count` simulations that share the cards or the cores, as under -multidir. The names of each one's
 * files are relative to its folder, and `folders` may be NULL if there are none. Each is destroyed by itself.
 * There can be no communicator. */
int qdr_simulations_create(int count, const qdr_system* const* systems, const char* const* folders,
                           const qdr_options* options, qdr_simulation** simulations);
/* Advances all of those at once, each on a thread that also calls its forces and reporters. Their polls are
 * called on this thread, and stop them all. If one fails, the others go on unless they depend on it. */
int qdr_simulations_advance(int count, qdr_simulation* const* simulations, int64_t step_count);

/* ---- Devices ---- */

typedef struct qdr_devices qdr_devices;

enum qdr_device_fact {
    /* Whole numbers: */
    QDR_DEVICE_ID = 1, /* for QDR_OPTION_DEVICE; -1 for the CPU */
    QDR_DEVICE_BACKEND = 2,
    QDR_DEVICE_USABLE = 3,
    /* Texts, which last as long as the list: */
    QDR_DEVICE_NAME = 20,
    QDR_DEVICE_STATUS = 21, /* as `quadrille devices` spells it, such as "compatible" */
    QDR_DEVICE_REASON = 22  /* why it has that status, and what to do; may be empty */
};

/* The CPU, and then every GPU. Each GPU that may be usable is tried. */
int qdr_devices_create(qdr_devices** devices, int* count);
int qdr_devices_get_int(const qdr_devices* devices, int index, int fact, int64_t* value);
int qdr_devices_get_text(const qdr_devices* devices, int index, int fact, const char** text);
void qdr_devices_destroy(qdr_devices* devices);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
