# The C calls, made without the GIL. _core.pyi gives the types.
#
# cython: language_level=3, c_string_type=unicode, c_string_encoding=utf8, auto_pickle=False

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uintptr_t
from libc.string cimport memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from ._c cimport *

cdef extern from "pthread.h" nogil:
    int pthread_atfork(void (*)() noexcept nogil, void (*)() noexcept nogil,
                       void (*)() noexcept nogil)

from threading import RLock

from ._errors import Error, Level, NotConverged, Report

VERSION = ritz_version()

cdef double SIGNAL_CHECK_INTERVAL_SECONDS = 0.05

cdef dict TYPES = {"d": RITZ_DOUBLE, "f": RITZ_FLOAT,
                   "D": RITZ_COMPLEX_DOUBLE, "F": RITZ_COMPLEX_FLOAT}
cdef dict STORED = {"whole": RITZ_WHOLE, "upper": RITZ_UPPER, "lower": RITZ_LOWER}
cdef dict WHICH = {"LA": RITZ_LARGEST, "SA": RITZ_SMALLEST, "LM": RITZ_LARGEST_MAGNITUDE,
                   "nearest": RITZ_NEAREST}
cdef dict METHODS = {}, PRECONDS = {}
cdef dict EXCEPTIONS = {RITZ_NOT_CONVERGED: NotConverged, RITZ_BAD_INPUT: ValueError,
                        RITZ_OUT_OF_MEMORY: MemoryError}

while ritz_method_name(<ritz_method>len(METHODS)):
    METHODS.setdefault(ritz_method_name(<ritz_method>len(METHODS)), len(METHODS))
while ritz_precond_name(<ritz_precond>len(PRECONDS)):
    PRECONDS.setdefault(ritz_precond_name(<ritz_precond>len(PRECONDS)), len(PRECONDS))


cdef int parse_enum(parameter, name, dict choices) except -1:
    if name not in choices:
        raise ValueError(f"{parameter} must be one of {', '.join(choices)}, not {name!r}")
    return choices[name]


cdef ritz_dense to_dense(tuple view) except *:
    if view is None:
        return ritz_view(RITZ_DOUBLE, NULL, 0, 0, RITZ_COLUMN_MAJOR, 0)
    address, code, rows, cols, is_row_major, stride = view
    return ritz_view(TYPES[code], <void *><uintptr_t>address, rows, cols,
                     RITZ_ROW_MAJOR if is_row_major else RITZ_COLUMN_MAJOR, stride)


cdef double get_monotonic_seconds() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


def get_current_gpu():
    return ritz_get_current_gpu()


def describe_parameters():
    cdef ritz_parameter_info info = ritz_parameter_describe(0)
    rows = []
    while info.key:
        rows.append((info.key, info.default_value, info.range, info.description))
        info = ritz_parameter_describe(len(rows))
    return rows


# Not os.register_at_fork: a child frees the objects of other threads before those hooks run.
cdef long fork_count = 0

cdef void count_fork() noexcept nogil:
    global fork_count
    fork_count += 1

if pthread_atfork(NULL, NULL, count_fork):
    raise MemoryError("pthread_atfork failed")


cdef bool poll_signals(void *user) noexcept nogil:
    return (<Context>user).is_interrupted()


@cython.final
@cython.no_gc_clear
cdef class Context:
    """Every C call runs inside `with context`, since any thread may use or free an object."""

    cdef ritz_context *handle
    cdef object lock
    cdef int call_depth
    cdef long fork_count     # of the process that created `lock`
    cdef object exception    # raised by a callback or a signal handler during the running call
    cdef double next_signal_check
    cdef readonly object gpu, fallback_reason

    def __cinit__(self, device, gpu):
        cdef ritz_context_options options
        cdef ritz_status status
        self.lock, self.fork_count = RLock(), fork_count
        memset(&options, 0, sizeof(options))
        options.device = {"auto": RITZ_DEVICE_AUTO, "cpu": RITZ_DEVICE_CPU,
                          "gpu": RITZ_DEVICE_GPU}[device]
        if gpu is not None:
            options.gpu, options.gpu_is_explicit = gpu, True
        with nogil:
            status = ritz_context_create(&self.handle, &options)
        self.check_status(status)
        ritz_context_set_interrupt_handler(self.handle, poll_signals, <void *>self)
        cdef ritz_context_info info = ritz_context_describe(self.handle)
        if info.device == RITZ_DEVICE_GPU:
            self.gpu = info.gpu
        elif info.fallback_reason:
            self.fallback_reason = info.fallback_reason

    def __dealloc__(self):
        if self.is_usable():
            ritz_context_destroy(self.handle)

    cpdef bint is_usable(self):
        """False in a forked child for a GPU context, or for one that was inside a call. Such a
        context and its objects are never freed."""
        if self.fork_count != fork_count and self.gpu is None and not self.call_depth:
            self.lock, self.fork_count = RLock(), fork_count  # its owner may not exist here
        return self.fork_count == fork_count

    def __enter__(self):
        if not self.is_usable():
            cause = "another call was using it" if self.gpu is None else "it is on a GPU"
            raise Error(f"this object cannot be used after fork() because {cause}: "
                        "create it in the child, or use the spawn start method")
        self.lock.acquire()
        self.call_depth += 1

    def __exit__(self, exception_type, exception, traceback):
        self.call_depth -= 1
        self.lock.release()

    cdef check_status(self, ritz_status status):
        exception, self.exception = self.exception, None
        if exception is not None:
            raise exception
        if status:
            raise EXCEPTIONS.get(status, Error)(ritz_error(self.handle))

    cdef bint is_interrupted(self) noexcept nogil:
        """Rate-limited, since acquiring the GIL from another thread takes milliseconds."""
        if get_monotonic_seconds() < self.next_signal_check:
            return False
        with gil:
            try:
                PyErr_CheckSignals()
            except BaseException as error:
                self.exception = error
            if self.exception is None:
                self.next_signal_check = get_monotonic_seconds() + SIGNAL_CHECK_INTERVAL_SECONDS
            return self.exception is not None

    @property
    def bytes(self):
        return ritz_context_describe(self.handle).bytes

    def wait(self):
        with self:
            with nogil:
                status = ritz_wait(self.handle)
            self.check_status(status)

    def trim(self):
        with self:
            with nogil:
                status = ritz_context_trim(self.handle)
            self.check_status(status)

    def copy(self, uintptr_t destination, uintptr_t source, size_t size):
        with self:
            with nogil:
                status = ritz_copy(self.handle, <void *>destination, <void *>source, size)
            self.check_status(status)


cdef int call_product(ritz_dense X, ritz_dense Y, void *stream, void *user) noexcept with gil:
    cdef Operator A = <Operator>user
    try:
        A.product(<uintptr_t>X.data, <uintptr_t>Y.data)
    except BaseException as error:
        A.context.exception = error
        return 1
    return 0


ctypedef fused sparse:
    ritz_csr
    ritz_csc
    ritz_coo


cdef fill_sparse(sparse *matrix, shape, tuple values, stored, products, updatable):
    memset(matrix, 0, sizeof(matrix[0]))
    matrix.rows, matrix.cols = shape
    matrix.values, matrix.type = to_dense(values).data, to_dense(values).type
    matrix.stored = <ritz_stored>parse_enum("stored", stored, STORED)
    matrix.plan.products, matrix.plan.updatable = products, updatable


cdef set_indices(const int32_t **indices32, const int64_t **indices64, tuple view):
    if view[1] == "i":
        indices32[0] = <int32_t *><uintptr_t>view[0]
    else:
        indices64[0] = <int64_t *><uintptr_t>view[0]


@cython.final
@cython.no_gc_clear
cdef class Operator:
    """One of the set_* methods fills it, once."""

    cdef ritz_operator *handle
    cdef object product
    cdef readonly Context context
    cdef Operator source  # of a preconditioner, which must not outlive it
    cdef long update_count

    def __cinit__(self, Context context not None):
        self.context = context

    def __dealloc__(self):
        if self.handle and self.context.is_usable():
            with self.context:
                ritz_operator_destroy(self.handle)

    def set_sparse(self, layout, shape, outer, inner, values, stored, products, updatable):
        cdef ritz_csr csr
        cdef ritz_csc csc
        cdef ritz_coo coo
        with self.context:
            if layout == "csr":
                fill_sparse(&csr, shape, values, stored, products, updatable)
                set_indices(&csr.row_start, &csr.row_start64, outer)
                set_indices(&csr.column, &csr.column64, inner)
                with nogil:
                    status = ritz_csr_create(&self.handle, self.context.handle, &csr)
            elif layout == "csc":
                fill_sparse(&csc, shape, values, stored, products, updatable)
                set_indices(&csc.column_start, &csc.column_start64, outer)
                set_indices(&csc.row, &csc.row64, inner)
                with nogil:
                    status = ritz_csc_create(&self.handle, self.context.handle, &csc)
            else:
                fill_sparse(&coo, shape, values, stored, products, updatable)
                set_indices(&coo.row, &coo.row64, outer)
                set_indices(&coo.column, &coo.column64, inner)
                coo.entries = to_dense(values).rows
                with nogil:
                    status = ritz_coo_create(&self.handle, self.context.handle, &coo)
            self.context.check_status(status)

    def set_dense(self, view, stored):
        cdef ritz_dense matrix = to_dense(view)
        cdef ritz_stored triangle = <ritz_stored>parse_enum("stored", stored, STORED)
        with self.context:
            with nogil:
                status = ritz_dense_create(&self.handle, self.context.handle, matrix, triangle)
            self.context.check_status(status)

    def set_callback(self, shape, code, product):
        cdef ritz_callback callback
        memset(&callback, 0, sizeof(callback))
        callback.rows, callback.cols = shape
        callback.type = TYPES[code]
        callback.hermitian = callback.rows == callback.cols
        callback.multiply, callback.user = call_product, <void *>self
        self.product = product
        with self.context:
            self.context.check_status(ritz_callback_create(&self.handle, self.context.handle, &callback))

    def set_preconditioner(self, Operator A not None, precond, coordinates, near_null_space,
                           const char *parameters, columns):
        cdef ritz_preconditioner_options options
        memset(&options, 0, sizeof(options))
        options.precond = <ritz_precond>parse_enum("precond", precond, PRECONDS)
        options.coordinates = to_dense(coordinates)
        options.near_null_space = to_dense(near_null_space)
        options.parameters, options.columns = parameters, columns
        self.source = A
        with self.context:
            with nogil:
                status = ritz_preconditioner_create(&self.handle, A.handle, &options)
            self.context.check_status(status)

    @property
    def version(self):
        """Increases whenever the values may have changed."""
        return self.update_count if self.source is None else self.source.version

    @property
    def format(self):
        return ritz_format_name(ritz_operator_describe(self.handle).format)

    def update(self, values):
        cdef void *data = to_dense(values).data
        with self.context:
            with nogil:
                status = ritz_operator_update(self.handle, data)
            if status != RITZ_BAD_INPUT:
                self.update_count += 1
            self.context.check_status(status)

    def multiply(self, x, y, adjoint):
        cdef ritz_dense X = to_dense(x), Y = to_dense(y)
        cdef ritz_op op = RITZ_CONJUGATE_TRANSPOSE if adjoint else RITZ_PLAIN
        with self.context:
            with nogil:
                status = ritz_multiply(self.handle, op, ritz_real(1), X, ritz_real(0), Y)
            self.context.check_status(status)

    def eigs(self, values, vectors, which, shift, Operator mass, tolerance, max_iterations, precond,
             Operator custom, const char *parameters):
        cdef ritz_eigen_options options
        cdef ritz_eigenpairs pairs
        memset(&options, 0, sizeof(options))
        options.which, options.shift = WHICH[which], shift
        options.tolerance, options.max_iterations = tolerance, max_iterations
        options.precond = <ritz_precond>parse_enum("precond", precond, PRECONDS)
        options.mass, options.custom = get_handle(mass), get_handle(custom)
        options.parameters = parameters
        memset(&pairs, 0, sizeof(pairs))
        pairs.count, pairs.values = to_dense(values).rows, <double *>to_dense(values).data
        pairs.vectors = to_dense(vectors)
        with self.context:
            with nogil:
                status = ritz_eigs(self.handle, &options, pairs, NULL)
            self.context.check_status(status)


cdef ritz_operator *get_handle(Operator A) noexcept:
    return NULL if A is None else A.handle


cdef bool call_monitor(const ritz_progress *progress, void *user) noexcept with gil:
    cdef Solver solver = <Solver>user
    try:
        return solver.context.exception is not None or solver.monitor(
            progress.column, progress.iterations, progress.residual)
    except BaseException as error:
        solver.context.exception = error
        return True


@cython.final
@cython.no_gc_clear
cdef class Solver:
    cdef ritz_solver *handle
    cdef Context context
    cdef Operator A, custom, precond_matrix
    cdef object monitor
    cdef ritz_report last_report
    cdef bint has_solved

    def __cinit__(self, Operator A not None, *, tolerance, max_iterations, method, precond,
                  Operator custom, guess, window, coordinates, near_null_space, null_space,
                  monitor, absolute_tolerance, Operator precond_matrix, const char *parameters):
        cdef ritz_solver_options options
        self.context, self.A, self.custom, self.monitor = A.context, A, custom, monitor
        self.precond_matrix = precond_matrix
        memset(&options, 0, sizeof(options))
        options.tolerance, options.max_iterations = tolerance, max_iterations
        options.method = <ritz_method>parse_enum("method", method, METHODS)
        options.precond = <ritz_precond>parse_enum("precond", precond, PRECONDS)
        options.custom, options.precond_matrix = get_handle(custom), get_handle(precond_matrix)
        options.absolute_tolerance, options.parameters = absolute_tolerance, parameters
        options.guess, options.window = guess, window
        options.coordinates = to_dense(coordinates)
        options.near_null_space, options.null_space = to_dense(near_null_space), to_dense(null_space)
        if monitor is not None:
            options.monitor, options.user = call_monitor, <void *>self
        with self.context:
            with nogil:
                status = ritz_solver_create(&self.handle, A.handle, &options)
            self.context.check_status(status)

    def __dealloc__(self):
        if self.handle and self.context.is_usable():
            with self.context:
                ritz_solver_destroy(self.handle)

    def get_dirichlet_rows(self):
        """The device address of a bool for each row, or 0."""
        with self.context:
            return <uintptr_t>ritz_solver_get_dirichlet_rows(self.handle)

    def solve(self, b, x):
        cdef ritz_dense B = to_dense(b), X = to_dense(x)
        with self.context:
            with nogil:
                status = ritz_solve(self.handle, B, X, &self.last_report)
            self.has_solved = True
            if status == RITZ_INTERRUPTED:
                self.last_report.reason = RITZ_REASON_STOPPED
            self.context.check_status(status)

    def compute_backward_error(self, b, x):
        cdef ritz_dense B = to_dense(b), X = to_dense(x)
        cdef double error
        with self.context:
            with nogil:
                status = ritz_solver_compute_backward_error(self.handle, B, X, &error)
            self.context.check_status(status)
        return error

    @property
    def report(self):
        cdef ritz_report *report = &self.last_report
        if self.has_solved:
            phase_seconds = {ritz_phase_name(<ritz_phase>phase): report.phase_seconds[phase]
                             for phase in range(<int>RITZ_PHASE_COUNT)}
            levels = [Level(report.level_rows[level], report.level_nonzeros[level])
                      for level in range(report.level_count)]
            return Report(ritz_reason_name(report.reason), report.iterations, report.residual,
                          report.condition, ritz_method_name(report.method),
                          ritz_precond_name(report.precond), report.why, report.setup_seconds,
                          phase_seconds, tuple(levels), report.operator_complexity)
