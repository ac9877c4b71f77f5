! The Fortran 2018 module of quadrille.h, which describes each constant and function. Compile it with your program.
!
! A handle is a type(c_ptr), and a text is a Fortran string, whose trailing blanks don't count. What may be NULL in C is
! optional. Each column of an array of vectors, or of a box, is a vector. Atoms count from 0.
module quadrille
    use, intrinsic :: iso_c_binding
    implicit none
    private :: or_null, to_c, from_c

    ! ---- Errors ----

    enum, bind(c) ! qdr_status
        enumerator :: QDR_OK = 0
        enumerator :: QDR_ERROR_ARGUMENT = 1
        enumerator :: QDR_ERROR_UNSUPPORTED = 2
        enumerator :: QDR_ERROR_DEVICE = 3
        enumerator :: QDR_ERROR_NUMERICAL = 4
        enumerator :: QDR_ERROR_MEMORY = 5
        enumerator :: QDR_ERROR_INTERNAL = 6
        enumerator :: QDR_ERROR_CALLBACK = 7
        enumerator :: QDR_ERROR_OUTPUT = 8
    end enum

    ! ---- Options ----

    enum, bind(c) ! qdr_coulomb
        enumerator :: QDR_COULOMB_PME = 0
        enumerator :: QDR_COULOMB_REACTION_FIELD = 1
        enumerator :: QDR_COULOMB_SHIFTED_CUTOFF = 2
        enumerator :: QDR_COULOMB_PLAIN_CUTOFF = 3
    end enum

    enum, bind(c) ! qdr_lj_modifier
        enumerator :: QDR_LJ_POTENTIAL_SHIFT = 0
        enumerator :: QDR_LJ_UNMODIFIED = 1
        enumerator :: QDR_LJ_FORCE_SWITCH = 2
        enumerator :: QDR_LJ_POTENTIAL_SWITCH = 3
    end enum

    enum, bind(c) ! qdr_backend
        enumerator :: QDR_BACKEND_AUTO = 0
        enumerator :: QDR_BACKEND_CPU = 1
        enumerator :: QDR_BACKEND_CUDA = 2
        enumerator :: QDR_BACKEND_OPENCL = 3
    end enum

    enum, bind(c) ! qdr_option
        enumerator :: QDR_OPTION_COULOMB = 1
        enumerator :: QDR_OPTION_LJ_MODIFIER = 2
        enumerator :: QDR_OPTION_PERIODIC_AXES = 3
        enumerator :: QDR_OPTION_CUTOFF = 20
        enumerator :: QDR_OPTION_LJ_CUTOFF = 21
        enumerator :: QDR_OPTION_LJ_SWITCH = 22
        enumerator :: QDR_OPTION_EPSILON_R = 23
        enumerator :: QDR_OPTION_EPSILON_RF = 24
        enumerator :: QDR_OPTION_PME_TOLERANCE = 25
        enumerator :: QDR_OPTION_PME_CUTOFF = 26
        enumerator :: QDR_OPTION_DISPERSION_CORRECTION = 30
        enumerator :: QDR_OPTION_PAIRS_14 = 31
        enumerator :: QDR_OPTION_BACKEND = 40
        enumerator :: QDR_OPTION_DEVICE = 41
        enumerator :: QDR_OPTION_THREADS = 42
        enumerator :: QDR_OPTION_REPRODUCIBLE = 43
        enumerator :: QDR_OPTION_COMMUNICATOR = 44
    end enum

    enum, bind(c) ! qdr_run_option
        enumerator :: QDR_OPTION_STEPS = 100
        enumerator :: QDR_OPTION_MAX_HOURS = 101
        enumerator :: QDR_OPTION_CHECKPOINT_MINUTES = 102
        enumerator :: QDR_OPTION_NUMBERED_CHECKPOINTS = 103
        enumerator :: QDR_OPTION_APPEND = 104
        enumerator :: QDR_OPTION_BACKUP = 105
        enumerator :: QDR_OPTION_FINAL_CONFIGURATION = 106
        enumerator :: QDR_OPTION_TUNE_PME = 107
        enumerator :: QDR_OPTION_EXCHANGE_INTERVAL = 110
        enumerator :: QDR_OPTION_EXCHANGE_TRIALS = 111
        enumerator :: QDR_OPTION_EXCHANGE_SEED = 112
        enumerator :: QDR_OPTION_EXCHANGE_HAMILTONIANS = 113
    end enum

    interface
        integer(c_int) function qdr_options_create(options) bind(c)
            import
            type(c_ptr), intent(out) :: options
        end function
        integer(c_int) function qdr_options_set_int(options, option, value) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: option, value
        end function
        integer(c_int) function qdr_options_set_real(options, option, value) bind(c)
            import
            type(c_ptr), value :: options
            integer(c_int), value :: option
            real(c_double), value :: value
        end function
        subroutine qdr_options_destroy(options) bind(c)
            import
            type(c_ptr), value :: options
        end subroutine
    end interface

    ! ---- Systems ----

    enum, bind(c) ! qdr_combination_rule
        enumerator :: QDR_LORENTZ_BERTHELOT = 0
        enumerator :: QDR_GEOMETRIC = 1
    end enum

    enum, bind(c) ! qdr_array
        enumerator :: QDR_ARRAY_POSITIONS = 1
        enumerator :: QDR_ARRAY_VELOCITIES = 2
        enumerator :: QDR_ARRAY_BOX = 3
        enumerator :: QDR_ARRAY_CHARGES = 4
        enumerator :: QDR_ARRAY_MASSES = 5
        enumerator :: QDR_ARRAY_TEMPERATURES = 20
        enumerator :: QDR_ARRAY_LAMBDAS = 21
        enumerator :: QDR_ARRAY_FORCES = 22
        enumerator :: QDR_ARRAY_DHDL = 23
        enumerator :: QDR_ARRAY_DIFFERENCES = 24
    end enum

    interface
        integer(c_int) function qdr_system_create(atom_count, system) bind(c)
            import
            integer(c_int), value :: atom_count
            type(c_ptr), intent(out) :: system
        end function
        integer(c_int) function qdr_system_set_charges(system, atom_count, charges) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: atom_count
            real(c_double), intent(in) :: charges(*)
        end function
        integer(c_int) function qdr_system_set_lj(system, atom_count, sigmas, epsilons, combination_rule) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: atom_count, combination_rule
            real(c_double), intent(in) :: sigmas(*), epsilons(*)
        end function
        integer(c_int) function qdr_system_set_lj_table(system, atom_count, types, type_count, c6, c12) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: atom_count, type_count
            integer(c_int), intent(in) :: types(*)
            real(c_double), intent(in) :: c6(*), c12(*)
        end function
        integer(c_int) function qdr_system_set_exclusions(system, pair_count, exclusions) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: pair_count
            integer(c_int), intent(in) :: exclusions(2, *)
        end function
        integer(c_int) function qdr_system_set_scaled_pairs(system, pair_count, scaled_pairs, coulomb_scales, &
                lj_scales, pair_sigmas, pair_epsilons) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: pair_count
            integer(c_int), intent(in) :: scaled_pairs(2, *)
            real(c_double), intent(in), optional :: coulomb_scales(*), lj_scales(*), pair_sigmas(*), pair_epsilons(*)
        end function
        integer(c_int) function qdr_system_get_atom_count(system, atom_count) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), intent(out) :: atom_count
        end function
        integer(c_int) function qdr_system_get_array(system, array, size, values) bind(c)
            import
            type(c_ptr), value :: system
            integer(c_int), value :: array
            integer(c_int64_t), value :: size
            real(c_double), intent(out) :: values(*)
        end function
        subroutine qdr_system_destroy(system) bind(c)
            import
            type(c_ptr), value :: system
        end subroutine
    end interface

    ! ---- Calculators ----

    enum, bind(c) ! qdr_call_flag
        enumerator :: QDR_CALL_F64 = 1
        enumerator :: QDR_CALL_CUDA = 2
        enumerator :: QDR_CALL_NO_WAIT = 4
        enumerator :: QDR_CALL_TERMS = 8
    end enum

    enum, bind(c) ! qdr_energy
        enumerator :: QDR_ENERGY_TOTAL = 0
        enumerator :: QDR_ENERGY_LJ = 1
        enumerator :: QDR_ENERGY_COULOMB = 2
        enumerator :: QDR_ENERGY_LJ_REAL = 3
        enumerator :: QDR_ENERGY_LJ_MESH = 4
        enumerator :: QDR_ENERGY_COULOMB_REAL = 5
        enumerator :: QDR_ENERGY_COULOMB_MESH = 6
        enumerator :: QDR_ENERGY_LJ_14 = 7
        enumerator :: QDR_ENERGY_COULOMB_14 = 8
        enumerator :: QDR_ENERGY_DISPERSION_CORRECTION = 9
    end enum

    enum, bind(c) ! qdr_mesh_number
        enumerator :: QDR_MESH_SIZE_A = 0
        enumerator :: QDR_MESH_SIZE_B = 1
        enumerator :: QDR_MESH_SIZE_C = 2
        enumerator :: QDR_MESH_ORDER = 3
        enumerator :: QDR_MESH_CUTOFF = 4
        enumerator :: QDR_MESH_EWALD_RTOL = 5
        enumerator :: QDR_MESH_TERMS = 6
        enumerator :: QDR_MESH_BANDWIDTH = 7
        enumerator :: QDR_MESH_THICKNESS = 8
        enumerator :: QDR_MESH_HEIGHT = 9
        enumerator :: QDR_MESH_COPIES_A = 10
        enumerator :: QDR_MESH_COPIES_B = 11
        enumerator :: QDR_MESH_COPIES_C = 12
        enumerator :: QDR_MESH_NUMBER_COUNT = 13
    end enum

    enum, bind(c) ! qdr_calculator_fact
        enumerator :: QDR_CALCULATOR_ATOM_COUNT = 1
        enumerator :: QDR_CALCULATOR_BACKEND = 2
        enumerator :: QDR_CALCULATOR_DEVICE = 3
        enumerator :: QDR_CALCULATOR_SEARCH_COUNT = 4
    end enum

    interface
        integer(c_int) function qdr_calculator_set_charges(calculator, atom_count, charges) bind(c)
            import
            type(c_ptr), value :: calculator
            integer(c_int), value :: atom_count
            real(c_double), intent(in) :: charges(*)
        end function
        integer(c_int) function qdr_compute_f32(calculator, atom_count, numbers, positions, box, forces, energy) &
                bind(c)
            import
            type(c_ptr), value :: calculator
            integer(c_int), value :: atom_count
            integer(c_int), intent(in), optional :: numbers(*)
            real(c_float), intent(in) :: positions(3, *)
            real(c_double), intent(in) :: box(3, 3)
            real(c_float), intent(out), optional :: forces(3, *)
            real(c_double), intent(out), optional :: energy
        end function
        integer(c_int) function qdr_compute_f64(calculator, atom_count, numbers, positions, box, forces, energy) &
                bind(c)
            import
            type(c_ptr), value :: calculator
            integer(c_int), value :: atom_count
            integer(c_int), intent(in), optional :: numbers(*)
            real(c_double), intent(in) :: positions(3, *), box(3, 3)
            real(c_double), intent(out), optional :: forces(3, *), energy
        end function
        integer(c_int) function qdr_calculator_check(calculator) bind(c)
            import
            type(c_ptr), value :: calculator
        end function
        integer(c_int) function qdr_calculator_get_energy(calculator, term, energy) bind(c)
            import
            type(c_ptr), value :: calculator
            integer(c_int), value :: term
            real(c_double), intent(out) :: energy
        end function
        integer(c_int) function qdr_calculator_get_virial(calculator, virial) bind(c)
            import
            type(c_ptr), value :: calculator
            real(c_double), intent(out) :: virial(3, 3)
        end function
        integer(c_int) function qdr_calculator_get_mesh(calculator, mesh) bind(c)
            import
            type(c_ptr), value :: calculator
            real(c_double), intent(out) :: mesh(0:QDR_MESH_NUMBER_COUNT - 1)
        end function
        integer(c_int) function qdr_calculator_fix_mesh(calculator, mesh) bind(c)
            import
            type(c_ptr), value :: calculator
            real(c_double), intent(in), optional :: mesh(0:QDR_MESH_NUMBER_COUNT - 1)
        end function
        integer(c_int) function qdr_calculator_release_mesh(calculator) bind(c)
            import
            type(c_ptr), value :: calculator
        end function
        integer(c_int) function qdr_calculator_get_int(calculator, fact, value) bind(c)
            import
            type(c_ptr), value :: calculator
            integer(c_int), value :: fact
            integer(c_int64_t), intent(out) :: value
        end function
        subroutine qdr_calculator_destroy(calculator) bind(c)
            import
            type(c_ptr), value :: calculator
        end subroutine
    end interface

    ! ---- Batches ----

    interface
        integer(c_int) function qdr_batch_check(batch) bind(c)
            import
            type(c_ptr), value :: batch
        end function
        integer(c_int) function qdr_batch_get_int(batch, fact, value) bind(c)
            import
            type(c_ptr), value :: batch
            integer(c_int), value :: fact
            integer(c_int64_t), intent(out) :: value
        end function
        subroutine qdr_batch_destroy(batch) bind(c)
            import
            type(c_ptr), value :: batch
        end subroutine
    end interface

    ! ---- Simulations ----

    abstract interface
        integer(c_int) function qdr_force_callback(data, step, time, atom_count, positions, box, forces, energy, &
                virial) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_int64_t), value :: step
            real(c_double), value :: time
            integer(c_int), value :: atom_count
            real(c_double), intent(in) :: positions(3, *), box(3, 3)
            real(c_double), intent(inout) :: forces(3, *)
            real(c_double), intent(inout), optional :: energy, virial(3, 3)
        end function
    end interface

    abstract interface
        integer(c_int) function qdr_force_callback_cuda(data, step, time, atom_count, positions, box, forces, energy, &
                virial, stream) bind(c)
            import
            type(c_ptr), value :: data, stream
            integer(c_int64_t), value :: step
            real(c_double), value :: time
            integer(c_int), value :: atom_count
            real(c_float), intent(in) :: positions(3, *)
            real(c_double), intent(in) :: box(3, 3)
            real(c_float), intent(inout) :: forces(3, *)
            real(c_double), intent(inout), optional :: energy, virial(3, 3)
        end function
    end interface

    abstract interface
        integer(c_int) function qdr_report_callback(data, step, next_step) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_int64_t), value :: step
            integer(c_int64_t), intent(inout) :: next_step
        end function
    end interface

    enum, bind(c)
        enumerator :: QDR_STOP = 1
    end enum

    abstract interface
        integer(c_int) function qdr_poll_callback(data, step) bind(c)
            import
            type(c_ptr), value :: data
            integer(c_int64_t), value :: step
        end function
    end interface

    enum, bind(c) ! qdr_simulation_fact
        enumerator :: QDR_SIMULATION_ATOM_COUNT = 1
        enumerator :: QDR_SIMULATION_STEP = 2
        enumerator :: QDR_SIMULATION_FINISHED = 3
        enumerator :: QDR_SIMULATION_ENERGY_STEP = 4
        enumerator :: QDR_SIMULATION_ENERGY_COUNT = 5
        enumerator :: QDR_SIMULATION_STOPPED = 6
        enumerator :: QDR_SIMULATION_LAST_STEP = 7
        enumerator :: QDR_SIMULATION_TEMPERATURE_COUNT = 8
        enumerator :: QDR_SIMULATION_LAMBDA_STATE_COUNT = 9
        enumerator :: QDR_SIMULATION_LAMBDA_STATE = 10
        enumerator :: QDR_SIMULATION_TIME = 20
        enumerator :: QDR_SIMULATION_TIME_STEP = 21
    end enum

    interface
        integer(c_int) function qdr_simulation_advance(simulation, step_count) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int64_t), value :: step_count
        end function
        integer(c_int) function qdr_simulation_checkpoint(simulation) bind(c)
            import
            type(c_ptr), value :: simulation
        end function
        integer(c_int) function qdr_simulation_minimise(simulation, tolerance, step_count, greatest_force) bind(c)
            import
            type(c_ptr), value :: simulation
            real(c_double), value :: tolerance
            integer(c_int64_t), value :: step_count
            real(c_double), intent(out), optional :: greatest_force
        end function
        integer(c_int) function qdr_simulation_get_int(simulation, fact, value) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), value :: fact
            integer(c_int64_t), intent(out) :: value
        end function
        integer(c_int) function qdr_simulation_get_real(simulation, fact, value) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), value :: fact
            real(c_double), intent(out) :: value
        end function
        integer(c_int) function qdr_simulation_get_array(simulation, array, size, values) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), value :: array
            integer(c_int64_t), value :: size
            real(c_double), intent(out) :: values(*)
        end function
        integer(c_int) function qdr_simulation_set_array(simulation, array, size, values) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), value :: array
            integer(c_int64_t), value :: size
            real(c_double), intent(in) :: values(*)
        end function
        integer(c_int) function qdr_simulation_set_lambda_state(simulation, state) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), value :: state
        end function
        integer(c_int) function qdr_simulation_draw_velocities(simulation, temperature, seed) bind(c)
            import
            type(c_ptr), value :: simulation
            real(c_double), value :: temperature
            integer(c_int64_t), value :: seed
        end function
        integer(c_int) function qdr_simulation_evaluate(simulation, term_count) bind(c)
            import
            type(c_ptr), value :: simulation
            integer(c_int), intent(out), optional :: term_count
        end function
        subroutine qdr_simulation_destroy(simulation) bind(c)
            import
            type(c_ptr), value :: simulation
        end subroutine
        integer(c_int) function qdr_simulations_advance(count, simulations, step_count) bind(c)
            import
            integer(c_int), value :: count
            type(c_ptr), intent(in) :: simulations(*)
            integer(c_int64_t), value :: step_count
        end function
    end interface

    ! ---- Devices ----

    enum, bind(c) ! qdr_device_fact
        enumerator :: QDR_DEVICE_ID = 1
        enumerator :: QDR_DEVICE_BACKEND = 2
        enumerator :: QDR_DEVICE_USABLE = 3
        enumerator :: QDR_DEVICE_NAME = 20
        enumerator :: QDR_DEVICE_STATUS = 21
        enumerator :: QDR_DEVICE_REASON = 22
    end enum

    interface
        integer(c_int) function qdr_devices_create(devices, count) bind(c)
            import
            type(c_ptr), intent(out) :: devices
            integer(c_int), intent(out) :: count
        end function
        integer(c_int) function qdr_devices_get_int(devices, index, fact, value) bind(c)
            import
            type(c_ptr), value :: devices
            integer(c_int), value :: index, fact
            integer(c_int64_t), intent(out) :: value
        end function
        subroutine qdr_devices_destroy(devices) bind(c)
            import
            type(c_ptr), value :: devices
        end subroutine
    end interface

contains

    ! ---- The functions that take or give a text, or an optional pointer ----

    function qdr_last_error() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_last_error() bind(c, name='qdr_last_error')
                import
            end function
        end interface
        text = from_c(c_last_error())
    end function

    function qdr_version() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function c_version() bind(c, name='qdr_version')
                import
            end function
        end interface
        text = from_c(c_version())
    end function

    integer(c_int) function qdr_options_set_file(options, flag, name) result(status)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: flag, name
        interface
            integer(c_int) function c_options_set_file(options, flag, name) bind(c, name='qdr_options_set_file')
                import
                type(c_ptr), value :: options
                character(kind=c_char), intent(in) :: flag(*), name(*)
            end function
        end interface
        status = c_options_set_file(options, to_c(flag), to_c(name))
    end function

    integer(c_int) function qdr_system_read_tpr(path, system) result(status)
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: system
        interface
            integer(c_int) function c_system_read_tpr(path, system) bind(c, name='qdr_system_read_tpr')
                import
                character(kind=c_char), intent(in) :: path(*)
                type(c_ptr), intent(out) :: system
            end function
        end interface
        status = c_system_read_tpr(to_c(path), system)
    end function

    integer(c_int) function qdr_calculator_create(system, options, calculator) result(status)
        type(c_ptr), intent(in) :: system
        type(c_ptr), intent(in), optional :: options
        type(c_ptr), intent(out) :: calculator
        interface
            integer(c_int) function c_calculator_create(system, options, calculator) &
                    bind(c, name='qdr_calculator_create')
                import
                type(c_ptr), value :: system, options
                type(c_ptr), intent(out) :: calculator
            end function
        end interface
        status = c_calculator_create(system, or_null(options), calculator)
    end function

    integer(c_int) function qdr_compute_cuda_f32(calculator, atom_count, numbers, positions, box, forces, energy, &
            stream) result(status)
        type(c_ptr), intent(in) :: calculator
        integer(c_int), value :: atom_count
        integer(c_int), intent(in), optional :: numbers(*)
        real(c_float), intent(in) :: positions(3, *)
        real(c_double), intent(in) :: box(3, 3)
        real(c_float), intent(out), optional :: forces(3, *)
        real(c_double), intent(out), optional :: energy
        type(c_ptr), intent(in), optional :: stream
        interface
            integer(c_int) function c_compute_cuda_f32(calculator, atom_count, numbers, positions, box, forces, &
                    energy, stream) bind(c, name='qdr_compute_cuda_f32')
                import
                type(c_ptr), value :: calculator, stream
                integer(c_int), value :: atom_count
                integer(c_int), intent(in), optional :: numbers(*)
                real(c_float), intent(in) :: positions(3, *)
                real(c_double), intent(in) :: box(3, 3)
                real(c_float), intent(out), optional :: forces(3, *)
                real(c_double), intent(out), optional :: energy
            end function
        end interface
        status = c_compute_cuda_f32(calculator, atom_count, numbers, positions, box, forces, energy, or_null(stream))
    end function

    integer(c_int) function qdr_compute_cuda_f64(calculator, atom_count, numbers, positions, box, forces, energy, &
            stream) result(status)
        type(c_ptr), intent(in) :: calculator
        integer(c_int), value :: atom_count
        integer(c_int), intent(in), optional :: numbers(*)
        real(c_double), intent(in) :: positions(3, *), box(3, 3)
        real(c_double), intent(out), optional :: forces(3, *), energy
        type(c_ptr), intent(in), optional :: stream
        interface
            integer(c_int) function c_compute_cuda_f64(calculator, atom_count, numbers, positions, box, forces, &
                    energy, stream) bind(c, name='qdr_compute_cuda_f64')
                import
                type(c_ptr), value :: calculator, stream
                integer(c_int), value :: atom_count
                integer(c_int), intent(in), optional :: numbers(*)
                real(c_double), intent(in) :: positions(3, *), box(3, 3)
                real(c_double), intent(out), optional :: forces(3, *), energy
            end function
        end interface
        status = c_compute_cuda_f64(calculator, atom_count, numbers, positions, box, forces, energy, or_null(stream))
    end function

    integer(c_int) function qdr_evaluate(calculator, flags, atom_count, numbers, positions, charges, box, forces, &
            potentials, totals, stream) result(status)
        type(c_ptr), intent(in) :: calculator
        integer(c_int), value :: flags, atom_count
        integer(c_int), intent(in), optional :: numbers(*)
        type(*), intent(in) :: positions(*)
        type(*), intent(in), optional :: charges(*)
        real(c_double), intent(in) :: box(3, 3)
        type(*), intent(inout), optional :: forces(*), potentials(*)
        real(c_double), intent(out), optional :: totals(*)
        type(c_ptr), intent(in), optional :: stream
        interface
            integer(c_int) function c_evaluate(calculator, flags, atom_count, numbers, positions, charges, box, &
                    forces, potentials, totals, stream) bind(c, name='qdr_evaluate')
                import
                type(c_ptr), value :: calculator, stream
                integer(c_int), value :: flags, atom_count
                integer(c_int), intent(in), optional :: numbers(*)
                type(*), intent(in) :: positions(*)
                type(*), intent(in), optional :: charges(*)
                real(c_double), intent(in) :: box(3, 3)
                type(*), intent(inout), optional :: forces(*), potentials(*)
                real(c_double), intent(out), optional :: totals(*)
            end function
        end interface
        status = c_evaluate(calculator, flags, atom_count, numbers, positions, charges, box, forces, potentials, &
                totals, or_null(stream))
    end function

    integer(c_int) function qdr_batch_create(options, batch) result(status)
        type(c_ptr), intent(in), optional :: options
        type(c_ptr), intent(out) :: batch
        interface
            integer(c_int) function c_batch_create(options, batch) bind(c, name='qdr_batch_create')
                import
                type(c_ptr), value :: options
                type(c_ptr), intent(out) :: batch
            end function
        end interface
        status = c_batch_create(or_null(options), batch)
    end function

    integer(c_int) function qdr_batch_evaluate(batch, flags, structure_count, atom_counts, positions, charges, boxes, &
            forces, potentials, totals, stream) result(status)
        type(c_ptr), intent(in) :: batch
        integer(c_int), value :: flags, structure_count
        integer(c_int), intent(in) :: atom_counts(*)
        type(*), intent(in) :: positions(*), charges(*)
        real(c_double), intent(in), optional :: boxes(3, 3, *)
        type(*), intent(inout), optional :: forces(*), potentials(*)
        real(c_double), intent(out), optional :: totals(*)
        type(c_ptr), intent(in), optional :: stream
        interface
            integer(c_int) function c_batch_evaluate(batch, flags, structure_count, atom_counts, positions, charges, &
                    boxes, forces, potentials, totals, stream) bind(c, name='qdr_batch_evaluate')
                import
                type(c_ptr), value :: batch, stream
                integer(c_int), value :: flags, structure_count
                integer(c_int), intent(in) :: atom_counts(*)
                type(*), intent(in) :: positions(*), charges(*)
                real(c_double), intent(in), optional :: boxes(3, 3, *)
                type(*), intent(inout), optional :: forces(*), potentials(*)
                real(c_double), intent(out), optional :: totals(*)
            end function
        end interface
        status = c_batch_evaluate(batch, flags, structure_count, atom_counts, positions, charges, boxes, forces, &
                potentials, totals, or_null(stream))
    end function

    integer(c_int) function qdr_simulation_create(system, options, simulation) result(status)
        type(c_ptr), intent(in) :: system
        type(c_ptr), intent(in), optional :: options
        type(c_ptr), intent(out) :: simulation
        interface
            integer(c_int) function c_simulation_create(system, options, simulation) &
                    bind(c, name='qdr_simulation_create')
                import
                type(c_ptr), value :: system, options
                type(c_ptr), intent(out) :: simulation
            end function
        end interface
        status = c_simulation_create(system, or_null(options), simulation)
    end function

    integer(c_int) function qdr_simulation_add_force(simulation, name, atom_count, numbers, has_virial, callback, &
            data) result(status)
        type(c_ptr), intent(in) :: simulation
        character(*), intent(in) :: name
        integer(c_int), value :: atom_count, has_virial
        integer(c_int), intent(in), optional :: numbers(*)
        procedure(qdr_force_callback) :: callback
        type(c_ptr), intent(in), optional :: data
        interface
            integer(c_int) function c_simulation_add_force(simulation, name, atom_count, numbers, has_virial, &
                    callback, data) bind(c, name='qdr_simulation_add_force')
                import
                type(c_ptr), value :: simulation, data
                character(kind=c_char), intent(in) :: name(*)
                integer(c_int), value :: atom_count, has_virial
                integer(c_int), intent(in), optional :: numbers(*)
                procedure(qdr_force_callback) :: callback
            end function
        end interface
        status = c_simulation_add_force(simulation, to_c(name), atom_count, numbers, has_virial, callback, &
                or_null(data))
    end function

    integer(c_int) function qdr_simulation_add_force_cuda(simulation, name, atom_count, numbers, has_virial, callback, &
            data) result(status)
        type(c_ptr), intent(in) :: simulation
        character(*), intent(in) :: name
        integer(c_int), value :: atom_count, has_virial
        integer(c_int), intent(in), optional :: numbers(*)
        procedure(qdr_force_callback_cuda) :: callback
        type(c_ptr), intent(in), optional :: data
        interface
            integer(c_int) function c_simulation_add_force_cuda(simulation, name, atom_count, numbers, has_virial, &
                    callback, data) bind(c, name='qdr_simulation_add_force_cuda')
                import
                type(c_ptr), value :: simulation, data
                character(kind=c_char), intent(in) :: name(*)
                integer(c_int), value :: atom_count, has_virial
                integer(c_int), intent(in), optional :: numbers(*)
                procedure(qdr_force_callback_cuda) :: callback
            end function
        end interface
        status = c_simulation_add_force_cuda(simulation, to_c(name), atom_count, numbers, has_virial, callback, &
                or_null(data))
    end function

    integer(c_int) function qdr_simulation_add_reporter(simulation, interval, offset, callback, data) result(status)
        type(c_ptr), intent(in) :: simulation
        integer(c_int64_t), value :: interval, offset
        procedure(qdr_report_callback) :: callback
        type(c_ptr), intent(in), optional :: data
        interface
            integer(c_int) function c_simulation_add_reporter(simulation, interval, offset, callback, data) &
                    bind(c, name='qdr_simulation_add_reporter')
                import
                type(c_ptr), value :: simulation, data
                integer(c_int64_t), value :: interval, offset
                procedure(qdr_report_callback) :: callback
            end function
        end interface
        status = c_simulation_add_reporter(simulation, interval, offset, callback, or_null(data))
    end function

    integer(c_int) function qdr_simulation_set_poll(simulation, callback, data) result(status)
        type(c_ptr), intent(in) :: simulation
        procedure(qdr_poll_callback), optional :: callback
        type(c_ptr), intent(in), optional :: data
        interface
            integer(c_int) function c_simulation_set_poll(simulation, callback, data) &
                    bind(c, name='qdr_simulation_set_poll')
                import
                type(c_ptr), value :: simulation, data
                procedure(qdr_poll_callback), optional :: callback
            end function
        end interface
        status = c_simulation_set_poll(simulation, callback, or_null(data))
    end function

    integer(c_int) function qdr_simulation_get_energy(simulation, index, name, value) result(status)
        type(c_ptr), intent(in) :: simulation
        integer(c_int), value :: index
        character(:), allocatable, intent(out) :: name
        real(c_double), intent(out) :: value
        type(c_ptr) :: name_in_c
        interface
            integer(c_int) function c_simulation_get_energy(simulation, index, name, value) &
                    bind(c, name='qdr_simulation_get_energy')
                import
                type(c_ptr), value :: simulation
                integer(c_int), value :: index
                type(c_ptr), intent(out) :: name
                real(c_double), intent(out) :: value
            end function
        end interface
        status = c_simulation_get_energy(simulation, index, name_in_c, value)
        name = ''
        if (status == QDR_OK) name = from_c(name_in_c)
    end function

    integer(c_int) function qdr_simulation_get_term(simulation, index, name, value) result(status)
        type(c_ptr), intent(in) :: simulation
        integer(c_int), value :: index
        character(:), allocatable, intent(out) :: name
        real(c_double), intent(out) :: value
        type(c_ptr) :: name_in_c
        interface
            integer(c_int) function c_simulation_get_term(simulation, index, name, value) &
                    bind(c, name='qdr_simulation_get_term')
                import
                type(c_ptr), value :: simulation
                integer(c_int), value :: index
                type(c_ptr), intent(out) :: name
                real(c_double), intent(out) :: value
            end function
        end interface
        status = c_simulation_get_term(simulation, index, name_in_c, value)
        name = ''
        if (status == QDR_OK) name = from_c(name_in_c)
    end function

    integer(c_int) function qdr_simulations_create(count, systems, folders, options, simulations) result(status)
        integer(c_int), value :: count
        type(c_ptr), intent(in) :: systems(*)
        character(*), intent(in), optional :: folders(count)
        type(c_ptr), intent(in), optional :: options
        type(c_ptr), intent(out) :: simulations(*)
        character(kind=c_char), allocatable, target :: letters(:, :)
        type(c_ptr), allocatable :: starts(:) ! which is absent unless it is allocated
        integer :: n
        interface
            integer(c_int) function c_simulations_create(count, systems, folders, options, simulations) &
                    bind(c, name='qdr_simulations_create')
                import
                integer(c_int), value :: count
                type(c_ptr), intent(in) :: systems(*)
                type(c_ptr), intent(in), optional :: folders(*)
                type(c_ptr), value :: options
                type(c_ptr), intent(out) :: simulations(*)
            end function
        end interface
        if (present(folders)) then
            allocate(letters(len(folders) + 1, count), starts(count))
            do n = 1, count
                letters(:len_trim(folders(n)) + 1, n) = transfer(to_c(folders(n)), [c_null_char])
                starts(n) = c_loc(letters(1, n))
            end do
        end if
        status = c_simulations_create(count, systems, starts, or_null(options), simulations)
    end function

    integer(c_int) function qdr_devices_get_text(devices, index, fact, text) result(status)
        type(c_ptr), intent(in) :: devices
        integer(c_int), value :: index, fact
        character(:), allocatable, intent(out) :: text
        type(c_ptr) :: text_in_c
        interface
            integer(c_int) function c_devices_get_text(devices, index, fact, text) &
                    bind(c, name='qdr_devices_get_text')
                import
                type(c_ptr), value :: devices
                integer(c_int), value :: index, fact
                type(c_ptr), intent(out) :: text
            end function
        end interface
        status = c_devices_get_text(devices, index, fact, text_in_c)
        text = ''
        if (status == QDR_OK) text = from_c(text_in_c)
    end function

    type(c_ptr) function or_null(pointer)
        type(c_ptr), intent(in), optional :: pointer
        or_null = c_null_ptr
        if (present(pointer)) or_null = pointer
    end function

    function to_c(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: to_c
        to_c = trim(text) // c_null_char
    end function

    function from_c(pointer) result(text)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(text) bind(c)
                import
                type(c_ptr), value :: text
            end function
        end interface
        call c_f_pointer(pointer, letters, [strlen(pointer)])
        text = transfer(letters, repeat(' ', size(letters)))
    end function

end module
