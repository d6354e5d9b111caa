! Tests each form of each call on the second difference, whose answers are known.
program calls
    use ritz
    implicit none
    integer, parameter :: n = 4
    integer, parameter :: ia(n + 1) = [1, 3, 5, 7, 8], ja(7) = [1, 2, 2, 3, 3, 4, 4]
    real(c_double), parameter :: upper(7) = [2, -1, 2, -1, 2, -1, 2], exact(n) = [2, 3, 3, 2]
    type(c_ptr) :: ctx, A, solver

    call expect_ok(ritz_context_create(ctx))
    call columns_and_sections
    call other_types
    call device_memory_and_updates
    call eigenpairs
    call parameter_strings
    call tolerance_and_diagnostics
    call preconditioners
    call failures
    call ritz_context_destroy(ctx)
contains
    subroutine expect_ok(status)
        integer(c_int), intent(in) :: status
        if (status /= RITZ_OK) error stop ritz_error(ctx)
    end subroutine

    subroutine check(condition, label)
        logical, intent(in) :: condition
        character(*), intent(in) :: label
        if (.not. condition) error stop label
    end subroutine

    subroutine destroy
        call ritz_solver_destroy(solver)
        call ritz_operator_destroy(A)
    end subroutine

    subroutine columns_and_sections
        real(c_double) :: b(n, 2), x(n, 2), wide(3, n)
        type(ritz_report) :: report
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A))
        b = spread([1, 2], 1, n)
        call expect_ok(ritz_solve(solver, b, x, report))
        call check(all(abs(x - b * spread(exact, 2, 2)) < 1d-7), "two columns")
        call check(report%iterations > 0 .and. report%method == RITZ_METHOD_CG, "the report")
        wide = 1
        call expect_ok(ritz_solve(solver, wide(1, :), wide(3, :)))
        call check(all(abs(wide(3, :) - exact) < 1d-7) .and. all(wide(2, :) == 1), "sections")
        call expect_ok(ritz_multiply(A, exact, x(:, 1)))
        call check(all(x(:, 1) == 1), "the product")
        call destroy
    end subroutine

    subroutine other_types
        complex(c_double_complex), parameter :: i = (0, 1)
        real(c_float) :: s(n)
        complex(c_float_complex) :: c(n)
        complex(c_double_complex) :: z(n)
        call expect_ok(ritz_csr_create(A, ctx, int(ia, c_int64_t), int(ja, c_int64_t), &
                                       real(upper, c_float), RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A))
        call expect_ok(ritz_solve(solver, spread(1.0_c_float, 1, n), s))
        call destroy
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, cmplx(upper, kind=c_float), RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A))
        call expect_ok(ritz_solve(solver, spread(cmplx(i, kind=c_float), 1, n), c))
        call destroy
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, cmplx(upper, kind=c_double), RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A))
        call expect_ok(ritz_solve(solver, spread(i, 1, n), z))
        call destroy
        call check(all(abs(s - exact) + abs(c - i * exact) + abs(z - i * exact) < 1d-3), "types")
    end subroutine

    subroutine device_memory_and_updates
        real(c_double), target :: b(n), x(n)
        type(c_ptr) :: device_x
        b = 1
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER, &
                                       plan=ritz_plan(updatable=.true.)))
        call expect_ok(ritz_solver_create(solver, A))
        call expect_ok(ritz_operator_update(A, 2 * upper))
        call check(ritz_operator_update(A, real(upper, c_float)) == RITZ_BAD_INPUT, "other values")
        call check(index(ritz_error(ctx), "type float; expected double") > 0, "their message")
        call check(ritz_operator_update(A, upper(2:)) == RITZ_BAD_INPUT, "too few values")
        call check(index(ritz_error(ctx), "are needed") > 0, "their number")
        call expect_ok(ritz_allocate(ctx, device_x, c_sizeof(x)))
        call expect_ok(ritz_solve(solver, ritz_view(b), ritz_dense(device_x, n, 1)))
        call expect_ok(ritz_copy(ctx, c_loc(x), device_x, c_sizeof(x)))
        call expect_ok(ritz_wait(ctx))
        call check(all(abs(2 * x - exact) < 1d-7), "the updated matrix")
        call ritz_free(ctx, device_x)
        call destroy
    end subroutine

    subroutine eigenpairs
        real(c_double) :: values(2), vectors(n, 2), image(n, 2)
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call expect_ok(ritz_eigs(A, ritz_eigen_options(which=RITZ_SMALLEST), values, vectors))
        call expect_ok(ritz_multiply(A, vectors, image))
        call check(all(abs(values - 2 + 2 * cos([1, 2] * acos(-1d0) / (n + 1))) < 1d-9), "values")
        call check(all(abs(image - vectors * spread(values, 1, n)) < 1d-7), "vectors")
        call ritz_operator_destroy(A)
    end subroutine

    subroutine parameter_strings
        character(40) :: padded = "precond.precision=double"
        real(c_double) :: x(n), values(1), vectors(n, 1)
        type(ritz_report) :: report
        type(c_ptr) :: M
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call check(ritz_solver_create(solver, A, parameters="a.b=1") == RITZ_BAD_INPUT, "solver")
        call check(index(ritz_error(ctx), '"a.b"') > 0, "the solver's unknown key")
        call check(ritz_preconditioner_create(M, A, parameters="c.d=1") == RITZ_BAD_INPUT, "M")
        call check(index(ritz_error(ctx), '"c.d"') > 0, "the preconditioner's unknown key")
        call check(ritz_eigs(A, ritz_eigen_options(), values, vectors, parameters="e.f=1") &
                   == RITZ_BAD_INPUT, "eigs")
        call check(index(ritz_error(ctx), '"e.f"') > 0, "the eigensolver's unknown key")
        call expect_ok(ritz_eigs(A, ritz_eigen_options(), values, vectors, parameters=padded))
        call expect_ok(ritz_solver_create(solver, A, &
                                          ritz_solver_options(precond=RITZ_PRECOND_AMG), padded))
        call expect_ok(ritz_solve(solver, spread(1d0, 1, n), x, report))
        call check(all(abs(x - exact) < 1d-12) .and. report%iterations == 1, "double precision")
        call check(report%level_count == 1 .and. report%level_rows(1) == n, "level_rows")
        call check(any(report%level_nonzeros(1) == [10, n * n]), "level_nonzeros") ! or one block
        call check(report%operator_complexity == 1, "operator_complexity")
        call check(report%phase_seconds(RITZ_PHASE_ANALYSIS) > 0, "phase_seconds")
        call destroy
    end subroutine

    ! |b| = 2; and x = 2 b gives b - A x = (-1, 1, 1, -1), with |A| = 4.
    subroutine tolerance_and_diagnostics
        real(c_double) :: b(n), x(n), error
        b = 1
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A, ritz_solver_options(absolute_tolerance=3)))
        call expect_ok(ritz_solve(solver, b, x))
        call check(all(x == 0), "absolute_tolerance")
        call expect_ok(ritz_solver_compute_backward_error(solver, b, 2 * b, error))
        call check(abs(error - 1d0 / (4 * 2 + 1)) < 1d-15, "the backward error")
        call destroy
    end subroutine

    subroutine preconditioners
        real(c_double) :: x(n)
        type(ritz_report) :: report
        type(c_ptr) :: M, P
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call expect_ok(ritz_preconditioner_create(M, A, &
                       ritz_preconditioner_options(precond=RITZ_PRECOND_JACOBI)))
        call expect_ok(ritz_multiply(M, exact, x))
        call check(all(abs(2 * x - exact) < 1d-5), "Jacobi") ! the scale factors are rounded
        call ritz_operator_destroy(M)

        ! IC(0) of A itself is exact, and would take one iteration.
        call expect_ok(ritz_csr_create(P, ctx, ia, ja, max(upper, 0d0), RITZ_UPPER))
        call expect_ok(ritz_solver_create(solver, A, &
                       ritz_solver_options(precond=RITZ_PRECOND_IC0, precond_matrix=P)))
        call expect_ok(ritz_solve(solver, spread(1d0, 1, n), x, report))
        call check(all(abs(x - exact) < 1d-7) .and. report%iterations == 2, "precond_matrix")
        call destroy
        call ritz_operator_destroy(P)
    end subroutine

    subroutine failures
        real(c_double) :: x(n), short(n - 1)
        call check(ritz_csr_create(A, ctx, ia, ja, upper(:6), RITZ_UPPER) == RITZ_BAD_INPUT, &
                   "too few values")
        call check(index(ritz_error(ctx), "values is NULL or too short: expected 7") > 0, &
                   "the short values")
        call check(ritz_csr_create(A, ctx, int(ia, c_int64_t), int(ja(:6), c_int64_t), upper, &
                                   RITZ_UPPER) == RITZ_BAD_INPUT, "too few columns")
        call check(index(ritz_error(ctx), "column is NULL or too short: expected 7") > 0, &
                   "the short columns")
        call expect_ok(ritz_csr_create(A, ctx, ia, ja, upper, RITZ_UPPER))
        call check(ritz_error(ctx) == "", "no message")
        call expect_ok(ritz_solver_create(solver, A, ritz_solver_options(max_iterations=1)))
        call check(ritz_solve(solver, upper(:n), x) == RITZ_NOT_CONVERGED, "the iteration limit")
        call check(ritz_solve(solver, exact, short) == RITZ_BAD_INPUT, "a short x")
        call check(index(ritz_error(ctx), "x is 3x1") > 0, "the message")
        call destroy
    end subroutine
end program
