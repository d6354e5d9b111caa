! Solves -u'' = 1 on five points, from the upper triangle of the matrix, with 1-based indices.
program poisson
    use ritz
    implicit none
    integer :: row_start(6) = [1, 3, 5, 7, 9, 10], column(9) = [1, 2, 2, 3, 3, 4, 4, 5, 5]
    double precision :: values(9) = [2, -1, 2, -1, 2, -1, 2, -1, 2], b(5) = 1, u(5)
    type(c_ptr) :: ctx, A, solver

    call check(ritz_context_create(ctx))
    call check(ritz_csr_create(A, ctx, row_start, column, values, stored=RITZ_UPPER))
    call check(ritz_solver_create(solver, A, ritz_solver_options(tolerance=1d-10)))
    call check(ritz_solve(solver, b, u))
    print "(f3.1)", u
    call ritz_solver_destroy(solver)
    call ritz_operator_destroy(A)
    call ritz_context_destroy(ctx)
contains
    subroutine check(status)
        integer, intent(in) :: status
        if (status /= RITZ_OK) error stop ritz_error(ctx)
    end subroutine
end program
