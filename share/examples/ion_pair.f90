! Two ions that meet across the edge of the box. It checks Coulomb's law.
program ion_pair
    use quadrille
    implicit none

    real(c_double), parameter :: coulomb_constant = 138.935458d0, distance = 0.5d0
    real(c_double) :: positions(3, 2), box(3, 3), forces(3, 2), energy
    type(c_ptr) :: system, options, calculator

    ! Each column is a vector.
    box = reshape([3, 0, 0, 0, 3, 0, 0, 0, 3], [3, 3])
    positions = reshape([0.2d0, 1d0, 1d0, 2.7d0, 1d0, 1d0], [3, 2])

    call check(qdr_system_create(2, system))
    call check(qdr_system_set_charges(system, 2, [1d0, -1d0]))
    call check(qdr_options_create(options))
    call check(qdr_options_set_int(options, QDR_OPTION_COULOMB, QDR_COULOMB_PLAIN_CUTOFF))
    call check(qdr_calculator_create(system, options, calculator))
    call qdr_options_destroy(options)
    call qdr_system_destroy(system)

    call check(qdr_compute_f64(calculator, 2, positions=positions, box=box, forces=forces, energy=energy))
    call qdr_calculator_destroy(calculator)

    print '(a, f9.3, a, f9.3, a)', 'The energy is', energy, ' kJ/mol, and the force', forces(1, 1), ' kJ/mol/nm.'
    if (abs(energy + coulomb_constant / distance) > 1d-2) error stop 'The energy is wrong.'
    if (abs(forces(1, 1) + coulomb_constant / distance**2) > 1d-2) error stop 'The force is wrong.'

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= QDR_OK) error stop qdr_last_error()
    end subroutine

end program
