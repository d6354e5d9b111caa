#!/bin/sh
# run.sh [SECONDS]: fuzzes the readers under the sanitizers. Run it in a built tree, which gets a
# directory build-fuzz with the corpus and any findings. Needs clang with libFuzzer, and libarchive.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:-600}
tool=$PWD/apps/mtx_tool
mkdir -p build-fuzz/corpus
cd build-fuzz

# The readers need only the core and the CPU back end, and run here on one thread.
grep -v HAVE_CUDA ../config.h >config.h
compile() {
    "$@" -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -include config.h \
        -I"$top"/lib -I.
}
compile clang++ -std=gnu++17 -c "$top"/lib/mmio/numbers.cc
set -- "$top"/lib/mmio/*.c "$top"/lib/core/*.c "$top"/lib/backend/cpu/*.c \
    "$top"/lib/comm/collectives.c "$top"/lib/comm/exchange.c
compile clang -std=gnu11 -o fuzz numbers.o "$top"/tests/fuzz/read.c "$@" -larchive -lz -lm \
    -l:libgomp.so.1

cd corpus
"$tool" make poisson2d 2 a.mtx
"$tool" make banded 3 a.petsc
printf '%%%%MatrixMarket matrix array real general\n4 1\n1\n2\n3\n4\n' >a_b.mtx
printf '%%%%MatrixMarket matrix coordinate complex hermitian\n3 3 2\n2 1 1 2\n2 3 0 4\n' >b.mtx
printf 'x,y\n1.5,2\n3,4\n' >c.csv
printf 'Title\n;0\n0;1,5\n1;1.234,5\n2;3\n' >d.csv
printf '"x"\n"1" 1.5\n"2" 2\n"3" 3\n' >e.txt
printf '# name: b\n# type: sparse matrix\n# nnz: 1\n# rows: 3\n# columns: 1\n2 1 5\n' >f.txt
"$tool" convert a_b.mtx b.petsc
tar -b 1 -cf a.tar a_b.mtx a.mtx
gzip -kf a.mtx a.tar
cd ..
OMP_NUM_THREADS=1 exec ./fuzz -max_total_time="$seconds" -max_len=4096 -timeout=5 \
    -dict="$top"/tests/fuzz/words.dict corpus
