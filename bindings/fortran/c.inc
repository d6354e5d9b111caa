! The constants, structs and calls of ritz.h. layouts.sh compares the first two with the header.

    enum, bind(c)
        enumerator :: RITZ_OK, RITZ_NOT_CONVERGED, RITZ_BAD_INPUT, RITZ_OUT_OF_MEMORY
        enumerator :: RITZ_DEVICE_FAILURE, RITZ_FILE_FAILURE, RITZ_CALLBACK_FAILURE
        enumerator :: RITZ_INTERRUPTED
        enumerator :: RITZ_DEVICE_AUTO = 0, RITZ_DEVICE_CPU, RITZ_DEVICE_GPU
        enumerator :: RITZ_DOUBLE = 0, RITZ_FLOAT, RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT
        enumerator :: RITZ_COLUMN_MAJOR = 0, RITZ_ROW_MAJOR
        enumerator :: RITZ_WHOLE = 0, RITZ_UPPER, RITZ_LOWER
        enumerator :: RITZ_PLAIN = 0, RITZ_TRANSPOSE, RITZ_CONJUGATE_TRANSPOSE
        enumerator :: RITZ_METHOD_AUTO = 0, RITZ_METHOD_CG, RITZ_METHOD_MINRES
        enumerator :: RITZ_PRECOND_AUTO = 0, RITZ_PRECOND_NONE, RITZ_PRECOND_JACOBI
        enumerator :: RITZ_PRECOND_BLOCK_JACOBI, RITZ_PRECOND_CHEBYSHEV, RITZ_PRECOND_IC0
        enumerator :: RITZ_PRECOND_FSAI, RITZ_PRECOND_AMG, RITZ_PRECOND_CUSTOM
        enumerator :: RITZ_REASON_CONVERGED = 0, RITZ_REASON_STEP_LIMIT, RITZ_REASON_STAGNATED
        enumerator :: RITZ_REASON_INDEFINITE, RITZ_REASON_INCONSISTENT, RITZ_REASON_BREAKDOWN
        enumerator :: RITZ_REASON_STOPPED
        enumerator :: RITZ_PHASE_ANALYSIS = 0, RITZ_PHASE_SETUP, RITZ_PHASE_ITERATION
        enumerator :: RITZ_PHASE_VERIFICATION, RITZ_PHASE_COUNT, RITZ_MAX_LEVELS = 24
        enumerator :: RITZ_LARGEST = 0, RITZ_SMALLEST, RITZ_LARGEST_MAGNITUDE, RITZ_NEAREST
        enumerator :: RITZ_EIGEN_AUTO = 0, RITZ_EIGEN_LANCZOS, RITZ_EIGEN_FILTERED
        enumerator :: RITZ_EIGEN_SHIFT_INVERT, RITZ_EIGEN_LOBPCG
    end enum

    type, bind(c) :: ritz_context_options
        integer(c_int) :: device = 0, gpu = 0
        type(c_ptr) :: stream = c_null_ptr
        logical(c_bool) :: gpu_is_explicit = .false.
    end type

    type, bind(c) :: ritz_scalar
        real(c_double) :: re = 0, im = 0
    end type

    type, bind(c) :: ritz_dense
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: rows = 0, cols = 0, stride = 0
        integer(c_int) :: order = 0, type = 0
    end type

    type, bind(c) :: ritz_plan
        integer(c_int64_t) :: products = 0, columns = 0
        logical(c_bool) :: updatable = .false.
        integer(c_int) :: format = 0
    end type

    type, bind(c) :: ritz_csr
        integer(c_int64_t) :: rows = 0, cols = 0
        type(c_ptr) :: row_start = c_null_ptr, column = c_null_ptr
        type(c_ptr) :: row_start64 = c_null_ptr, column64 = c_null_ptr
        type(c_ptr) :: values = c_null_ptr
        integer(c_int) :: type = 0, base = 1, stored = 0
        type(ritz_plan) :: plan
    end type

    type, bind(c) :: ritz_operator_info
        integer(c_int64_t) :: rows = 0, cols = 0, entries = 0
        integer(c_int) :: type = 0, format = 0, block = 0
        logical(c_bool) :: half_stored = .false.
        integer(c_size_t) :: bytes = 0
    end type

    type, bind(c) :: ritz_progress
        integer(c_int64_t) :: column = 0, iterations = 0
        real(c_double) :: residual = 0
    end type

    type, bind(c) :: ritz_solver_options
        real(c_double) :: tolerance = 0
        integer(c_int64_t) :: max_iterations = 0
        integer(c_int) :: method = 0, precond = 0
        logical(c_bool) :: guess = .false.
        type(ritz_dense) :: coordinates, near_null_space, null_space
        type(c_ptr) :: custom = c_null_ptr
        logical(c_bool) :: custom_varies = .false.
        type(c_funptr) :: monitor = c_null_funptr
        type(c_ptr) :: user = c_null_ptr
        integer(c_int) :: window = 0
        real(c_double) :: absolute_tolerance = 0
        type(c_ptr) :: precond_matrix = c_null_ptr, parameters = c_null_ptr
    end type

    type, bind(c) :: ritz_preconditioner_options
        integer(c_int) :: precond = 0
        type(ritz_dense) :: coordinates, near_null_space
        type(c_ptr) :: parameters = c_null_ptr
        integer(c_int64_t) :: columns = 0
    end type

    type, bind(c) :: ritz_report
        integer(c_int) :: reason = 0
        integer(c_int64_t) :: iterations = 0
        real(c_double) :: residual = 0, condition = 0
        integer(c_int) :: method = 0, precond = 0
        character(kind=c_char) :: why(160) = c_null_char
        real(c_double) :: setup_seconds = 0
        real(c_double) :: phase_seconds(0:RITZ_PHASE_COUNT-1) = 0
        integer(c_int) :: level_count = 0
        integer(c_int64_t) :: level_rows(RITZ_MAX_LEVELS) = 0, level_nonzeros(RITZ_MAX_LEVELS) = 0
        real(c_double) :: operator_complexity = 0
    end type

    type, bind(c) :: ritz_eigen_options
        integer(c_int) :: which = 0
        real(c_double) :: shift = 0
        type(c_ptr) :: mass = c_null_ptr
        real(c_double) :: tolerance = 0
        integer(c_int64_t) :: max_iterations = 0
        integer(c_int) :: method = 0, block = 0
        integer(c_int64_t) :: seed = 0
        integer(c_int) :: precond = 0
        type(ritz_dense) :: coordinates, near_null_space
        type(c_ptr) :: custom = c_null_ptr
        type(c_funptr) :: monitor = c_null_funptr
        type(c_ptr) :: user = c_null_ptr, parameters = c_null_ptr
    end type

    type, bind(c) :: ritz_eigenpairs
        integer(c_int64_t) :: count = 0
        type(c_ptr) :: values = c_null_ptr
        type(ritz_dense) :: vectors
        type(c_ptr) :: residuals = c_null_ptr, converged = c_null_ptr
    end type

    type, bind(c) :: ritz_eigen_report
        integer(c_int) :: reason = 0
        integer(c_int64_t) :: converged = 0, iterations = 0, products = 0
        integer(c_int) :: method = 0
        character(kind=c_char) :: why(160) = c_null_char
    end type

    interface
        integer(c_int) function ritz_context_create(ctx, options) bind(c)
            import
            type(c_ptr), intent(out) :: ctx
            type(ritz_context_options), intent(in), optional :: options
        end function
        subroutine ritz_context_destroy(ctx) bind(c)
            import
            type(c_ptr), value :: ctx
        end subroutine
        integer(c_int) function ritz_wait(ctx) bind(c)
            import
            type(c_ptr), value :: ctx
        end function
        integer(c_int) function ritz_allocate(ctx, pointer, bytes) bind(c)
            import
            type(c_ptr), value :: ctx
            type(c_ptr), intent(out) :: pointer
            integer(c_size_t), value :: bytes
        end function
        subroutine ritz_free(ctx, pointer) bind(c)
            import
            type(c_ptr), value :: ctx, pointer
        end subroutine
        integer(c_int) function ritz_copy(ctx, to, from, bytes) bind(c)
            import
            type(c_ptr), value :: ctx, to, from
            integer(c_size_t), value :: bytes
        end function
        subroutine ritz_operator_destroy(A) bind(c)
            import
            type(c_ptr), value :: A
        end subroutine
        type(ritz_operator_info) function ritz_operator_describe(A) bind(c)
            import
            type(c_ptr), value :: A
        end function
        subroutine ritz_solver_destroy(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end subroutine
    end interface

    ! ritz.F90 and typed.inc add to these.
    interface ritz_solver_create
        integer(c_int) function ritz_solver_create(solver, A, options) bind(c)
            import
            type(c_ptr), intent(out) :: solver
            type(c_ptr), value :: A
            type(ritz_solver_options), intent(in), optional :: options
        end function
    end interface
    interface ritz_preconditioner_create
        integer(c_int) function ritz_preconditioner_create(M, A, options) bind(c)
            import
            type(c_ptr), intent(out) :: M
            type(c_ptr), value :: A
            type(ritz_preconditioner_options), intent(in), optional :: options
        end function
    end interface
    interface ritz_csr_create
        integer(c_int) function ritz_csr_create(A, ctx, csr) bind(c)
            import
            type(c_ptr), intent(out) :: A
            type(c_ptr), value :: ctx
            type(ritz_csr), intent(in) :: csr
        end function
    end interface
    interface ritz_operator_update
        integer(c_int) function ritz_operator_update(A, values) bind(c)
            import
            type(c_ptr), value :: A, values
        end function
    end interface
    interface
        integer(c_int) function ritz_operator_update_from(A, values) bind(c)
            import
            type(c_ptr), value :: A
            type(ritz_dense), value :: values
        end function
    end interface
    interface ritz_multiply
        integer(c_int) function ritz_multiply(A, op, alpha, X, beta, Y) bind(c)
            import
            type(c_ptr), value :: A
            integer(c_int), value :: op
            type(ritz_scalar), value :: alpha, beta
            type(ritz_dense), value :: X, Y
        end function
    end interface
    interface ritz_solve
        integer(c_int) function ritz_solve(solver, b, x, report) bind(c)
            import
            type(c_ptr), value :: solver
            type(ritz_dense), value :: b, x
            type(ritz_report), intent(out), optional :: report
        end function
    end interface
    interface ritz_solver_compute_backward_error
        integer(c_int) function ritz_solver_compute_backward_error(solver, b, x, error) bind(c)
            import
            type(c_ptr), value :: solver
            type(ritz_dense), value :: b, x
            real(c_double), intent(out) :: error
        end function
    end interface
    interface ritz_eigs
        integer(c_int) function ritz_eigs(A, options, pairs, report) bind(c)
            import
            type(c_ptr), value :: A
            type(ritz_eigen_options), intent(in), optional :: options
            type(ritz_eigenpairs), value :: pairs
            type(ritz_eigen_report), intent(out), optional :: report
        end function
    end interface
