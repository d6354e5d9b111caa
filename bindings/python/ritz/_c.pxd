# The parts of ritz.h that the module uses. Layouts and values come from the header itself.
from libc.stdint cimport int32_t, int64_t, uint64_t

cdef extern from "ritz.h" nogil:
    ctypedef bint bool
    ctypedef enum ritz_status:
        RITZ_OK, RITZ_NOT_CONVERGED, RITZ_BAD_INPUT, RITZ_OUT_OF_MEMORY, RITZ_INTERRUPTED
    ctypedef enum ritz_device:
        RITZ_DEVICE_AUTO, RITZ_DEVICE_CPU, RITZ_DEVICE_GPU
    ctypedef enum ritz_type:
        RITZ_DOUBLE, RITZ_FLOAT, RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT
    ctypedef enum ritz_order:
        RITZ_COLUMN_MAJOR, RITZ_ROW_MAJOR
    ctypedef enum ritz_stored:
        RITZ_WHOLE, RITZ_UPPER, RITZ_LOWER
    ctypedef enum ritz_op:
        RITZ_PLAIN, RITZ_CONJUGATE_TRANSPOSE
    ctypedef enum ritz_which:
        RITZ_LARGEST, RITZ_SMALLEST, RITZ_LARGEST_MAGNITUDE, RITZ_NEAREST
    ctypedef enum ritz_format: pass
    ctypedef enum ritz_method: pass
    ctypedef enum ritz_precond: pass
    ctypedef enum ritz_phase: pass
    enum: RITZ_PHASE_COUNT
    ctypedef enum ritz_reason:
        RITZ_REASON_STOPPED

    ctypedef struct ritz_context
    ctypedef struct ritz_context_options:
        ritz_device device
        int gpu
        bool gpu_is_explicit
    ctypedef struct ritz_context_info:
        ritz_device device
        int gpu
        size_t bytes
        const char *fallback_reason
    ctypedef bool ritz_interrupt_handler(void *) noexcept
    const char *ritz_version()
    int ritz_get_current_gpu()
    void ritz_context_set_interrupt_handler(ritz_context *, ritz_interrupt_handler *, void *)
    ritz_status ritz_context_create(ritz_context **, const ritz_context_options *)
    void ritz_context_destroy(ritz_context *)
    ritz_context_info ritz_context_describe(const ritz_context *)
    ritz_status ritz_context_trim(ritz_context *)
    const char *ritz_error(const ritz_context *)
    ritz_status ritz_wait(ritz_context *)
    ritz_status ritz_copy(ritz_context *, void *, const void *, size_t)

    ctypedef struct ritz_scalar: pass
    ctypedef struct ritz_dense:
        void *data
        int64_t rows, cols
        ritz_type type
    size_t ritz_type_size(ritz_type)
    ritz_scalar ritz_real(double)
    ritz_dense ritz_view(ritz_type, const void *, int64_t, int64_t, ritz_order, int64_t)

    ctypedef struct ritz_operator
    ctypedef struct ritz_plan:
        int64_t products
        bool updatable
    ctypedef struct ritz_csr:
        int64_t rows, cols
        const int32_t *row_start
        const int32_t *column
        const int64_t *row_start64
        const int64_t *column64
        const void *values
        ritz_type type
        ritz_stored stored
        ritz_plan plan
    ctypedef struct ritz_csc:
        int64_t rows, cols
        const int32_t *column_start
        const int32_t *row
        const int64_t *column_start64
        const int64_t *row64
        const void *values
        ritz_type type
        ritz_stored stored
        ritz_plan plan
    ctypedef struct ritz_coo:
        int64_t rows, cols, entries
        const int32_t *row
        const int32_t *column
        const int64_t *row64
        const int64_t *column64
        const void *values
        ritz_type type
        ritz_stored stored
        ritz_plan plan
    ctypedef int ritz_product(ritz_dense, ritz_dense, void *, void *) noexcept
    ctypedef struct ritz_callback:
        int64_t rows, cols
        ritz_type type
        ritz_product *multiply
        bool hermitian
        void *user
    ctypedef struct ritz_operator_info:
        ritz_format format
    ritz_status ritz_csr_create(ritz_operator **, ritz_context *, const ritz_csr *)
    ritz_status ritz_csc_create(ritz_operator **, ritz_context *, const ritz_csc *)
    ritz_status ritz_coo_create(ritz_operator **, ritz_context *, const ritz_coo *)
    ritz_status ritz_dense_create(ritz_operator **, ritz_context *, ritz_dense, ritz_stored)
    ritz_status ritz_callback_create(ritz_operator **, ritz_context *, const ritz_callback *)
    void ritz_operator_destroy(ritz_operator *)
    ritz_operator_info ritz_operator_describe(const ritz_operator *)
    const char *ritz_format_name(ritz_format)
    ritz_status ritz_operator_update(ritz_operator *, const void *)
    ritz_status ritz_multiply(ritz_operator *, ritz_op, ritz_scalar, ritz_dense, ritz_scalar,
                              ritz_dense)

    ctypedef struct ritz_solver
    ctypedef struct ritz_progress:
        int64_t column, iterations
        double residual
    ctypedef bool ritz_monitor(const ritz_progress *, void *) noexcept
    ctypedef struct ritz_solver_options:
        double tolerance
        int64_t max_iterations
        ritz_method method
        ritz_precond precond
        bool guess
        int window
        ritz_dense coordinates, near_null_space, null_space
        ritz_operator *custom
        ritz_monitor *monitor
        void *user
        double absolute_tolerance
        ritz_operator *precond_matrix
        const char *parameters
    ctypedef struct ritz_report:
        ritz_reason reason
        int64_t iterations
        double residual, condition
        ritz_method method
        ritz_precond precond
        char *why
        double setup_seconds
        double *phase_seconds
        int level_count
        int64_t *level_rows
        int64_t *level_nonzeros
        double operator_complexity
    ritz_status ritz_solver_create(ritz_solver **, ritz_operator *, const ritz_solver_options *)
    void ritz_solver_destroy(ritz_solver *)
    const void *ritz_solver_get_dirichlet_rows(const ritz_solver *)
    ritz_status ritz_solve(ritz_solver *, ritz_dense, ritz_dense, ritz_report *)
    const char *ritz_method_name(ritz_method)
    const char *ritz_precond_name(ritz_precond)
    const char *ritz_reason_name(ritz_reason)
    const char *ritz_phase_name(ritz_phase)
    ritz_status ritz_solver_compute_backward_error(ritz_solver *, ritz_dense, ritz_dense, double *)

    ctypedef struct ritz_preconditioner_options:
        ritz_precond precond
        ritz_dense coordinates, near_null_space
        const char *parameters
        int64_t columns
    ritz_status ritz_preconditioner_create(ritz_operator **, ritz_operator *,
                                           const ritz_preconditioner_options *)

    ctypedef struct ritz_parameter_info:
        const char *key
        const char *description
        char *default_value
        char *range
    ritz_parameter_info ritz_parameter_describe(int)

    ctypedef struct ritz_eigen_options:
        ritz_which which
        double shift
        ritz_operator *mass
        double tolerance
        int64_t max_iterations
        ritz_precond precond
        ritz_operator *custom
        const char *parameters
    ctypedef struct ritz_eigenpairs:
        int64_t count
        double *values
        ritz_dense vectors
    ritz_status ritz_eigs(ritz_operator *, const ritz_eigen_options *, ritz_eigenpairs, void *)
