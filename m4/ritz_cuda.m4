dnl Finds the CUDA Toolkit. Sets NVCC, CUDA_ARCH_FLAGS, CUDA_CPPFLAGS, CUDA_LIBS, the conditional
dnl HAVE_CUDA and, for the summary, ritz_cuda. A toolkit that was asked for must be usable.
m4_define([RITZ_CUDA_NEEDED], [12.4])

AC_DEFUN([RITZ_CUDA], [
  AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
    [use the CUDA Toolkit in DIR; --without-cuda builds the CPU back end alone])])
  AC_ARG_WITH([cuda-arch], [AS_HELP_STRING([--with-cuda-arch=LIST],
    [GPU architectures, such as 90 or 80,90; `all' serves every GPU from sm_75 up
     @<:@default: those of this machine's GPUs, or else 75 with PTX@:>@])],
    [], [with_cuda_arch=native])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
  : "${NVCCFLAGS=-O3}"

  ritz_cuda_fault=
  AS_CASE([$with_cuda],
    [no], [ritz_cuda_fault="it was turned off"],
    [yes|""], [AC_PATH_PROG([NVCC], [nvcc], [], [${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
  AS_IF([test -z "$ritz_cuda_fault$NVCC"], [ritz_cuda_fault="nvcc was not found"])
  AS_IF([test -z "$ritz_cuda_fault"], [_RITZ_CUDA_VERSION])
  AS_IF([test -z "$ritz_cuda_fault"], [_RITZ_CUDA_ARCHITECTURES _RITZ_CUDA_FLAGS])
  AS_IF([test -z "$ritz_cuda_fault"], [_RITZ_CUDA_LINKS])

  AS_IF([test -z "$ritz_cuda_fault"], [
    ritz_cuda="yes (CUDA $ritz_cuda_version in $ritz_cuda_home, sm $with_cuda_arch$ritz_cuda_advice)"
    AC_DEFINE([HAVE_CUDA], [1], [Define to build the GPU back end.])
  ], [test "${with_cuda:-no}" != no], [AC_MSG_ERROR([cannot use CUDA: $ritz_cuda_fault])
  ], [
    ritz_cuda="no, the CPU back end alone: $ritz_cuda_fault"
    CUDA_CPPFLAGS= CUDA_LIBS=])
  AM_CONDITIONAL([HAVE_CUDA], [test -z "$ritz_cuda_fault"])
  AC_SUBST([CUDA_ARCH_FLAGS])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBS])
])

AC_DEFUN([_RITZ_CUDA_VERSION], [
  AC_MSG_CHECKING([the CUDA version])
  ritz_cuda_home=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
  ritz_cuda_version=$("$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
  AC_MSG_RESULT([${ritz_cuda_version:=unknown}])
  AS_VERSION_COMPARE(["$ritz_cuda_version"], [RITZ_CUDA_NEEDED], [
    ritz_cuda_fault="CUDA $ritz_cuda_version in $ritz_cuda_home is too old; RITZ_CUDA_NEEDED or later is needed"])
])

dnl Expands `native' and `all', within what the toolkit can compile. `all' has one architecture for each
dnl family of binary-compatible GPUs, Blackwell's two included.
AC_DEFUN([_RITZ_CUDA_ARCHITECTURES], [
  AS_CASE([$with_cuda_arch],
    [all], [ritz_requested="75 80 90 100 120"],
    [native], [ritz_requested=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
      tr -d . | sort -nu)],
    [ritz_requested=])
  ritz_supported=
  for ritz_arch in $ritz_requested; do
    AS_IF(["$NVCC" --list-gpu-code | grep -qxF -e "sm_$ritz_arch" && test "$ritz_arch" -ge 75],
      [ritz_supported=${ritz_supported:+$ritz_supported,}$ritz_arch])
  done
  AS_IF([test "$with_cuda_arch,$ritz_supported" = native,], [
    ritz_cuda_advice=" with PTX, as no GPU was found; --with-cuda-arch gives faster code for newer GPUs"])
  AS_CASE([$with_cuda_arch], [all|native], [with_cuda_arch=${ritz_supported:-75}])
])

dnl The last architecture also gets PTX, which the driver compiles for newer GPUs.
AC_DEFUN([_RITZ_CUDA_FLAGS], [
  for ritz_arch in $(echo "$with_cuda_arch" | sed 's/sm_//g; s/,/ /g'); do
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$ritz_arch,code=sm_$ritz_arch"
  done
  CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode=arch=compute_$ritz_arch,code=compute_$ritz_arch"
  CUDA_LIBS="-lcusparse -lcublas -lcudart_static -ldl -lrt -lpthread"
  _RITZ_CUDA_DIRECTORIES
  AS_IF([test "$ritz_cuda_home" != /usr], [
    CUDA_CPPFLAGS="-isystem $ritz_cuda_include"
    ritz_cuda_ldflags="-L$ritz_cuda_lib -Wl,-rpath,$ritz_cuda_lib"
    CUDA_LIBS="$ritz_cuda_ldflags $CUDA_LIBS"])
])

dnl NVIDIA's installer has lib64, its wheels have lib, and conda has targets/*/lib. Without a match the
dnl linker would take another toolkit's libraries from the system.
AC_DEFUN([_RITZ_CUDA_DIRECTORIES], [
  ritz_cuda_lib=
  for ritz_dir in "$ritz_cuda_home"/lib64 "$ritz_cuda_home"/targets/*/lib "$ritz_cuda_home"/lib; do
    AS_IF([test -z "$ritz_cuda_lib" && test -f "$ritz_dir/libcudart_static.a"], [
      ritz_cuda_lib=$ritz_dir ritz_cuda_include=$(dirname "$ritz_dir")/include])
  done
  AS_IF([test -z "$ritz_cuda_lib" && test "$ritz_cuda_home" != /usr], [
    ritz_cuda_fault="the toolkit in $ritz_cuda_home has no libcudart_static.a"])
])

AC_DEFUN([_RITZ_CUDA_LINKS], [
  AC_MSG_CHECKING([whether a CUDA program builds])
  cat >conftest.cu <<EOF
@%:@include <cusparse.h>
int main() { return cusparseCreateCsr == nullptr || cusparseSpMV_preprocess == nullptr; }
EOF
  AS_IF([$NVCC $CUDA_ARCH_FLAGS -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
         $CXX $LDFLAGS conftest.o $CUDA_LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     ritz_cuda_fault="the toolkit in $ritz_cuda_home cannot build for sm $with_cuda_arch with the cuSPARSE and cuBLAS of CUDA RITZ_CUDA_NEEDED or later (see config.log)"])
  rm -f conftest conftest.cu conftest.o
])
