! Ritz for Fortran: `use ritz`. The names are those of ritz.h, which documents them.

! The C interface as it is. Contexts, operators and solvers are of type(c_ptr).
module ritz_c
    use, intrinsic :: iso_c_binding
    implicit none
#include "c.inc"
contains
    ! Returns the address of a null-terminated copy of the string, which `buffer` owns.
    type(c_ptr) function copy_to_c_string(string, buffer)
        character(*), intent(in) :: string
        character(:, c_char), allocatable, target, intent(inout) :: buffer
        buffer = string // c_null_char
        copy_to_c_string = c_loc(buffer)
    end function
end module

! Forms of the calls that take Fortran's arrays, for each scalar type.
module ritz_d
#define SCALAR real(c_double)
#define SCALAR_TYPE RITZ_DOUBLE
#include "typed.inc"
end module

module ritz_s
#define SCALAR real(c_float)
#define SCALAR_TYPE RITZ_FLOAT
#include "typed.inc"
end module

module ritz_z
#define SCALAR complex(c_double_complex)
#define SCALAR_TYPE RITZ_COMPLEX_DOUBLE
#include "typed.inc"
end module

module ritz_cs
#define SCALAR complex(c_float_complex)
#define SCALAR_TYPE RITZ_COMPLEX_FLOAT
#include "typed.inc"
end module

module ritz
    use ritz_c
    use ritz_d
    use ritz_s
    use ritz_z
    use ritz_cs
    implicit none
    private :: copy_to_c_string, create_solver, create_preconditioner

    ! Forms that take `parameters` as a Fortran string.
    interface ritz_solver_create
        module procedure create_solver
    end interface
    interface ritz_preconditioner_create
        module procedure create_preconditioner
    end interface
contains
    integer(c_int) function create_solver(solver, A, options, parameters)
        type(c_ptr), intent(out) :: solver
        type(c_ptr), intent(in) :: A
        type(ritz_solver_options), intent(in), optional :: options
        character(*), intent(in) :: parameters
        character(:, c_char), allocatable, target :: text
        type(ritz_solver_options) :: merged
        if (present(options)) merged = options
        merged%parameters = copy_to_c_string(parameters, text)
        create_solver = ritz_solver_create(solver, A, merged)
    end function

    integer(c_int) function create_preconditioner(M, A, options, parameters)
        type(c_ptr), intent(out) :: M
        type(c_ptr), intent(in) :: A
        type(ritz_preconditioner_options), intent(in), optional :: options
        character(*), intent(in) :: parameters
        character(:, c_char), allocatable, target :: text
        type(ritz_preconditioner_options) :: merged
        if (present(options)) merged = options
        merged%parameters = copy_to_c_string(parameters, text)
        create_preconditioner = ritz_preconditioner_create(M, A, merged)
    end function

    ! The cause of the last call's failure, or "".
    function ritz_error(ctx) result(message)
        type(c_ptr), intent(in) :: ctx
        character(:), allocatable :: message
        interface
            type(c_ptr) function c_error(ctx) bind(c, name="ritz_error")
                import
                type(c_ptr), value :: ctx
            end function
            integer(c_size_t) function strlen(text) bind(c)
                import
                type(c_ptr), value :: text
            end function
        end interface
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(c_error(ctx), characters, [strlen(c_error(ctx))])
        message = transfer(characters, repeat(" ", size(characters)))
    end function
end module
