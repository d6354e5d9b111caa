AC_PREREQ([2.69])
AC_INIT([Ritz], [0.1.0], [], [ritz])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
dnl `configure` is a committed stub, so the rebuild rule must write beside it.
AUTOCONF="$AUTOCONF -o configure.gen && touch configure"

: "${CFLAGS=-O2 -g}" "${CXXFLAGS=-O2 -g}"
AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_OPENMP
RITZ_FORTRAN
AM_PROG_AR
dnl The static library can then go into a shared one, such as the Python module.
LT_INIT([pic-only])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([$CC has no OpenMP])])

RITZ_WARNINGS
RITZ_CUDA
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([LAPACK], [lapacke blas], [],
  [AC_MSG_ERROR([BLAS and LAPACKE are needed (Debian: libopenblas-dev liblapacke-dev)])])
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [ritz_tests=yes],
  [ritz_tests="no: Check 0.13 or later was not found"])
AM_CONDITIONAL([HAVE_CHECK], [test "$ritz_tests" = yes])
RITZ_LIBARCHIVE
RITZ_MPI
AC_SUBST([PRIVATE_LIBS], ["$CUDA_LIBS $LAPACK_LIBS $LIBARCHIVE_LIBS $OPENMP_CFLAGS -lstdc++ -lm"])
AC_SUBST([enable_shared])
AC_SUBST([enable_static])

AC_CONFIG_FILES([Makefile ritz.pc lib/comm/mpi/ritz-mpi.pc bindings/fortran/ritz-fortran.pc
  bindings/cmake/ritz-config.cmake bindings/cmake/ritz-config-version.cmake])
AC_OUTPUT

cat <<EOF

Ritz $PACKAGE_VERSION will be built with:
  CPU back end      yes (OpenMP, $(echo $LAPACK_LIBS))
  GPU back end      $ritz_cuda
  several ranks     $ritz_mpi
  compressed files  $ritz_libarchive
  libraries         shared: $enable_shared, static: $enable_static
  Fortran module    $ritz_fortran
  unit tests        $ritz_tests
  prefix            $prefix

EOF
