dnl Finds a Fortran compiler. Sets FC, which is empty if the module is not to be built, the
dnl conditional HAVE_FORTRAN and, for the summary, ritz_fortran. It must come before LT_INIT.
AC_DEFUN([RITZ_FORTRAN], [
  AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [leave out the Fortran module])])
  AC_REQUIRE([AC_PROG_FC])
  ritz_fortran="no: it was turned off"
  AS_IF([test "$enable_fortran" = no], [FC=], [
    AC_MSG_CHECKING([for Fortran with assumed-rank arrays])
    AC_LANG_PUSH([Fortran])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      contains
      subroutine any_rank(x)
      real x(..)
      end subroutine]])],
      [ritz_fortran="yes ($FC)"],
      [ritz_fortran="no: no Fortran 2018 compiler was found" FC=])
    AC_LANG_POP([Fortran])
    AC_MSG_RESULT([${FC:-no}])])
  AS_IF([test "$enable_fortran" = yes && test -z "$FC"],
    [AC_MSG_ERROR([no Fortran 2018 compiler was found])])
  AM_CONDITIONAL([HAVE_FORTRAN], [test -n "$FC"])
])
