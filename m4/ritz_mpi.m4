dnl Finds MPI and NCCL, if asked to. Sets MPI_CFLAGS, MPI_LIBS, NCCL_LIBS, the conditional HAVE_MPI
dnl and, for the summary, ritz_mpi.
AC_DEFUN([RITZ_MPI], [
  AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi@<:@=PACKAGE@:>@],
    [build libritz_mpi, with the MPI that pkg-config knows by this name @<:@mpi-c@:>@])])
  ritz_mpi="no: see --with-mpi"
  AS_IF([test "${with_mpi:-no}" != no], [
    AS_IF([test "$with_mpi" = yes], [with_mpi=mpi-c])
    PKG_CHECK_MODULES([MPI], [$with_mpi], [],
      [AC_MSG_ERROR([$with_mpi was not found (Debian: libopenmpi-dev); MPI_CFLAGS and MPI_LIBS name any other MPI])])
    AC_DEFINE([HAVE_MPI], [1], [Define if the apps run under MPI.])
    ritz_mpi="yes ($with_mpi), without NCCL"
    AS_IF([test -z "$ritz_cuda_fault"], [_RITZ_NCCL])])
  AM_CONDITIONAL([HAVE_MPI], [test "${with_mpi:-no}" != no])
  AC_SUBST([NCCL_LIBS])
])

AC_DEFUN([_RITZ_NCCL], [
  ritz_flags=$CPPFLAGS ritz_libs=$LIBS
  ritz_nccl="$ritz_cuda_ldflags -lnccl"
  CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$ritz_nccl $LIBS"
  AC_MSG_CHECKING([for NCCL])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <nccl.h>], [return ncclGroupStart();])], [
    AC_MSG_RESULT([yes])
    AC_DEFINE([HAVE_NCCL], [1], [Define if GPUs may talk through NCCL.])
    NCCL_LIBS=$ritz_nccl ritz_mpi="yes ($with_mpi), with NCCL"], [AC_MSG_RESULT([no])])
  CPPFLAGS=$ritz_flags LIBS=$ritz_libs
])
