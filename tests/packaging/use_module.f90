! Tries what the module does beyond declaring C's functions: texts, optional pointers and callbacks.
module pushes
    use quadrille
    implicit none
contains
    integer(c_int) function push(data, step, time, atom_count, positions, box, forces, energy, virial) bind(c)
        type(c_ptr), value :: data
        integer(c_int64_t), value :: step
        real(c_double), value :: time
        integer(c_int), value :: atom_count
        real(c_double), intent(in) :: positions(3, *), box(3, 3)
        real(c_double), intent(inout) :: forces(3, *)
        real(c_double), intent(inout), optional :: energy, virial(3, 3)
        forces(:, :atom_count) = 1
        if (present(energy)) energy = 42
        push = merge(1, 0, c_associated(data) .or. present(virial) .or. step < 0 .or. time < 0 .or. atom_count /= 2)
    end function
end module

program use_module
    use pushes
    implicit none
    character(40) :: padded = 'topol.tpr'
    character(:), allocatable :: text
    type(c_ptr) :: system, options, simulation, set(2), devices
    real(c_double) :: energy
    integer(c_int) :: n

    if (scan(qdr_version(), '0123456789') /= 1 .or. len_trim(qdr_last_error()) /= 0) error stop 'version'
    if (qdr_system_read_tpr('missing.tpr', system) /= QDR_ERROR_ARGUMENT) error stop 'status'
    if (index(qdr_last_error(), 'missing.tpr') == 0) error stop 'message'

    call check(qdr_devices_create(devices, n))
    call check(qdr_devices_get_text(devices, 0, QDR_DEVICE_STATUS, text))
    call qdr_devices_destroy(devices)
    if (text /= 'compatible' .or. len(text) /= 10) error stop 'text'

    call check(qdr_system_read_tpr(padded, system))
    call check(qdr_simulation_create(system, simulation=simulation))
    call check(qdr_simulation_add_force(simulation, 'Push', 2, [0, 3], 0, push))
    call check(qdr_simulation_advance(simulation, 2_c_int64_t))
    n = 0
    do while (text /= 'Push')
        call check(qdr_simulation_get_energy(simulation, n, text, energy))
        n = n + 1
    end do
    if (abs(energy - 42) > 1d-3) error stop 'energy'
    call qdr_simulation_destroy(simulation)

    call check(qdr_simulations_create(2, [system, system], simulations=set))
    call check(qdr_simulation_set_poll(set(1)))
    call check(qdr_simulations_advance(2, set, 1_c_int64_t))
    call destroy_set()

    call execute_command_line('mkdir a longer')
    call check(qdr_options_create(options))
    call check(qdr_options_set_file(options, 'deffnm', 'run'))
    call check(qdr_simulations_create(2, [system, system], ['a     ', 'longer'], options, set))
    call check(qdr_simulations_advance(2, set, 1_c_int64_t))
    call destroy_set()
    call qdr_options_destroy(options)
    call qdr_system_destroy(system)

contains

    subroutine destroy_set()
        call qdr_simulation_destroy(set(1))
        call qdr_simulation_destroy(set(2))
    end subroutine

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= QDR_OK) error stop qdr_last_error()
    end subroutine

end program
