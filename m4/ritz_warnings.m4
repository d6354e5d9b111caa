dnl Sets WARNINGS for C and C++, and NVCC_WARNINGS. --enable-werror makes them errors.
AC_DEFUN([RITZ_WARNINGS], [
  AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
  WARNINGS="-Wall -Wextra -Wshadow -Wno-missing-field-initializers"
  NVCC_WARNINGS="-Xcompiler -Wall"
  AS_IF([test "$enable_werror" = yes], [
    WARNINGS="$WARNINGS -Werror"
    NVCC_WARNINGS="$NVCC_WARNINGS -Werror all-warnings"])
  AC_SUBST([WARNINGS])
  AC_SUBST([NVCC_WARNINGS])

  dnl Without this flag GCC calls a library routine for each complex product.
  ritz_saved=$CFLAGS
  CFLAGS="$CFLAGS -Werror -fcx-fortran-rules"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [AC_SUBST([COMPLEX_CFLAGS], [-fcx-fortran-rules])])
  CFLAGS=$ritz_saved
])
