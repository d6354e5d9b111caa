#!/bin/sh
# A CUDA Toolkit that is too old: configure names the version needed and goes on with the CPU back
# end alone, unless CUDA was asked for.
set -eux
top=$(cd "${srcdir:?}" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# configure refuses a source tree that has been configured in place, so it gets a view without that.
mkdir bin source
ln -s "$top"/* source
rm -f source/config.status
printf '#!/bin/sh\necho "Cuda compilation tools, release 9.1, V9.1.85"\n' >bin/nvcc
chmod +x bin/nvcc
unset NVCC CUDA_HOME
PATH=$scratch/bin:$PATH
too_old='CUDA 9\.1 in .* is too old; [0-9.]* or later is needed'

source/configure --config-cache --disable-dependency-tracking >out
grep "no, the CPU back end alone: $too_old" out
grep 'undef HAVE_CUDA' config.h

if source/configure --config-cache --with-cuda >out 2>err; then exit 1; fi
grep "cannot use CUDA: $too_old" err
