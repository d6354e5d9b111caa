! The body of a module for the type SCALAR. Vectors and matrices have rank 1 or 2, and the compiler
! packs a non-contiguous section.
    use ritz_c
    implicit none
    private
    public :: ritz_view, ritz_csr_create, ritz_operator_update, ritz_multiply, ritz_solve, ritz_eigs
    public :: ritz_solver_compute_backward_error

    interface ritz_view
        module procedure view
    end interface
    interface ritz_csr_create
        module procedure create32, create64
    end interface
    interface ritz_operator_update
        module procedure update
    end interface
    interface ritz_multiply
        module procedure multiply
    end interface
    interface ritz_solve
        module procedure solve
    end interface
    interface ritz_solver_compute_backward_error
        module procedure compute_backward_error
    end interface
    interface ritz_eigs
        module procedure eigs
    end interface
contains
    ! For a struct's field. x must be a target; Ritz rejects a non-contiguous one as null.
    type(ritz_dense) function view(x)
        SCALAR, target, intent(in) :: x(..)
        integer(c_int64_t) :: extent(rank(x))
        extent = shape(x, c_int64_t)
        view = ritz_dense(rows=product(extent(:min(1, rank(x)))), cols=product(extent(2:)))
        view%type = SCALAR_TYPE
        if (size(x) > 0 .and. is_contiguous(x)) view%data = c_loc(x)
    end function

    ! Whether an array of this length holds all the nonzeros. If not, Ritz gets a null pointer.
    logical function is_long_enough(length, last_start)
        integer(c_int64_t), intent(in) :: length, last_start
        is_long_enough = last_start <= length + 1
    end function

    ! All of a ritz_csr but its indices. They count from 1, and the matrix is square by default.
    type(ritz_csr) function describe_csr(rows, last_start, values, stored, cols, plan) result(csr)
        integer, intent(in) :: rows
        integer(c_int64_t), intent(in) :: last_start
        SCALAR, target, intent(in) :: values(:)
        integer, intent(in), optional :: stored, cols
        type(ritz_plan), intent(in), optional :: plan
        csr%rows = rows
        csr%cols = rows
        csr%type = SCALAR_TYPE
        if (is_long_enough(size(values, kind=c_int64_t), last_start)) csr%values = c_loc(values)
        if (present(stored)) csr%stored = stored
        if (present(cols)) csr%cols = cols
        if (present(plan)) csr%plan = plan
    end function

    integer(c_int) function create32(A, ctx, row_start, column, values, stored, cols, plan)
        type(c_ptr), intent(out) :: A
        type(c_ptr), intent(in) :: ctx
        integer(c_int32_t), target, contiguous, intent(in) :: row_start(:), column(:)
        SCALAR, target, contiguous, intent(in) :: values(:)
        integer, intent(in), optional :: stored, cols
        type(ritz_plan), intent(in), optional :: plan
        type(ritz_csr) :: csr
        integer(c_int64_t) :: last_start
        last_start = maxval(row_start)
        csr = describe_csr(size(row_start) - 1, last_start, values, stored, cols, plan)
        csr%row_start = c_loc(row_start)
        if (is_long_enough(size(column, kind=c_int64_t), last_start)) csr%column = c_loc(column)
        create32 = ritz_csr_create(A, ctx, csr)
    end function

    integer(c_int) function create64(A, ctx, row_start, column, values, stored, cols, plan)
        type(c_ptr), intent(out) :: A
        type(c_ptr), intent(in) :: ctx
        integer(c_int64_t), target, contiguous, intent(in) :: row_start(:), column(:)
        SCALAR, target, contiguous, intent(in) :: values(:)
        integer, intent(in), optional :: stored, cols
        type(ritz_plan), intent(in), optional :: plan
        type(ritz_csr) :: csr
        integer(c_int64_t) :: last_start
        last_start = maxval(row_start)
        csr = describe_csr(size(row_start) - 1, last_start, values, stored, cols, plan)
        csr%row_start64 = c_loc(row_start)
        if (is_long_enough(size(column, kind=c_int64_t), last_start)) csr%column64 = c_loc(column)
        create64 = ritz_csr_create(A, ctx, csr)
    end function

    integer(c_int) function update(A, values)
        type(c_ptr), intent(in) :: A
        SCALAR, target, contiguous, intent(in) :: values(:)
        update = ritz_operator_update_from(A, view(values))
    end function

    ! y = A x.
    integer(c_int) function multiply(A, x, y)
        type(c_ptr), intent(in) :: A
        SCALAR, target, contiguous, intent(in) :: x(..)
        SCALAR, target, contiguous, intent(inout) :: y(..)
        multiply = ritz_multiply(A, RITZ_PLAIN, ritz_scalar(1), view(x), ritz_scalar(0), view(y))
    end function

    integer(c_int) function solve(solver, b, x, report)
        type(c_ptr), intent(in) :: solver
        SCALAR, target, contiguous, intent(in) :: b(..)
        SCALAR, target, contiguous, intent(inout) :: x(..)
        type(ritz_report), intent(out), optional :: report
        solve = ritz_solve(solver, view(b), view(x), report)
    end function

    integer(c_int) function compute_backward_error(solver, b, x, error)
        type(c_ptr), intent(in) :: solver
        SCALAR, target, contiguous, intent(in) :: b(..), x(..)
        real(c_double), intent(out) :: error
        compute_backward_error = ritz_solver_compute_backward_error(solver, view(b), view(x), error)
    end function

    ! Computes size(values) eigenpairs.
    integer(c_int) function eigs(A, options, values, vectors, report, parameters)
        type(c_ptr), intent(in) :: A
        type(ritz_eigen_options), intent(in) :: options
        real(c_double), target, contiguous, intent(inout) :: values(:)
        SCALAR, target, contiguous, intent(inout) :: vectors(:, :)
        type(ritz_eigen_report), intent(out), optional :: report
        character(*), intent(in), optional :: parameters
        character(:, c_char), allocatable, target :: text
        type(ritz_eigen_options) :: merged
        merged = options
        if (present(parameters)) merged%parameters = copy_to_c_string(parameters, text)
        eigs = ritz_eigs(A, merged, ritz_eigenpairs(size(values), c_loc(values), view(vectors)), &
                         report)
    end function
#undef SCALAR
#undef SCALAR_TYPE
