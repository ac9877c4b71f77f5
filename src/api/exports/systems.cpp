// The functions of quadrille.h for errors, options and systems.
#include "api/exports/handles.h"

using namespace quadrille;
using namespace quadrille::api;

const char* qdr_last_error()
{
    return lastError();
}

const char* qdr_version()
{
    return QUADRILLE_VERSION;
}

int qdr_options_create(qdr_options** options)
{
    return guarded([&] {
        qdr_options*& made = emptied("options", options);
        made = new qdr_options;
    });
}

int qdr_options_set_int(qdr_options* options, int option, int value)
{
    return guarded([&] { required("options", options).setInteger(option, value); });
}

int qdr_options_set_real(qdr_options* options, int option, double value)
{
    return guarded([&] { required("options", options).setReal(option, value); });
}

int qdr_options_set_file(qdr_options* options, const char* flag, const char* name)
{
    return guarded(
        [&] { required("options", options).run.setFile(&required("flag", flag), &required("name", name)); });
}

void qdr_options_destroy(qdr_options* options)
{
    delete options;
}

int qdr_system_create(int atom_count, qdr_system** system)
{
    return guarded([&] {
        qdr_system*& made = emptied("system", system);
        made = new qdr_system(atom_count);
    });
}

int qdr_system_set_charges(qdr_system* system, int atom_count, const double* charges)
{
    return guarded([&] { required("system", system).setCharges(atom_count, charges); });
}

int qdr_system_set_lj(qdr_system* system, int atom_count, const double* sigmas, const double* epsilons,
                      int combination_rule)
{
    return guarded([&] { required("system", system).setLj(atom_count, sigmas, epsilons, combination_rule); });
}

int qdr_system_set_lj_table(qdr_system* system, int atom_count, const int* types, int type_count,
                            const double* c6, const double* c12)
{
    return guarded([&] { required("system", system).setLjTable(atom_count, types, type_count, c6, c12); });
}

int qdr_system_set_exclusions(qdr_system* system, int pair_count, const int* exclusions)
{
    return guarded([&] { required("system", system).setExclusions(pair_count, exclusions); });
}

int qdr_system_set_scaled_pairs(qdr_system* system, int pair_count, const int* scaled_pairs,
                                const double* coulomb_scales, const double* lj_scales,
                                const double* pair_sigmas, const double* pair_epsilons)
{
    return guarded([&] {
        required("system", system)
            .setScaledPairs(pair_count, scaled_pairs, coulomb_scales, lj_scales, pair_sigmas, pair_epsilons);
    });
}

int qdr_system_read_tpr(const char* path, qdr_system** system)
{
    return guarded([&] {
        qdr_system*& made = emptied("system", system);
        made = new qdr_system(std::filesystem::path(&required("path", path)));
    });
}

int qdr_system_get_atom_count(const qdr_system* system, int* atom_count)
{
    return guarded([&] {
        required("atom_count", atom_count) = required("system", system).input().topology.atomCount();
    });
}

int qdr_system_get_array(const qdr_system* system, int array, int64_t size, double* values)
{
    return guarded([&] { copyOut(required("system", system).numbersOf(array), size, values); });
}

void qdr_system_destroy(qdr_system* system)
{
    delete system;
}
