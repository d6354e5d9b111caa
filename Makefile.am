# Each directory's module.am adds its files to the lists below.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(srcdir)/lib -I$(srcdir)
AM_CFLAGS = -std=gnu11 $(WARNINGS) $(OPENMP_CFLAGS) $(COMPLEX_CFLAGS) -fvisibility=hidden
AM_CXXFLAGS = -std=gnu++17 $(WARNINGS) -fvisibility=hidden
LDADD = libritz.la -lm

SOURCES_LIB =
SOURCES_CUDA =
KERNELS =
TYPED_CPU =
TYPED_CUDA =
SOURCES_TESTS =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
dist_man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = configure.gen LICENSE README.md CHANGELOG.md setup.sh CONTRIBUTING.md \
    $(wildcard $(srcdir)/docs/*.*)

include_HEADERS = lib/ritz.h
pkginclude_HEADERS = \
    lib/ritz/context.h \
    lib/ritz/dense.h \
    lib/ritz/eigen.h \
    lib/ritz/files.h \
    lib/ritz/functions.h \
    lib/ritz/kinds.h \
    lib/ritz/many.h \
    lib/ritz/operator.h \
    lib/ritz/parameters.h \
    lib/ritz/preconditioner.h \
    lib/ritz/ranks.h \
    lib/ritz/solver.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = ritz.pc

# A directory includes headers only from itself and those before it: see tests/layers.sh.
include lib/core/module.am
include lib/backend/module.am
include lib/comm/module.am
include lib/dense/module.am
include lib/sparse/module.am
include lib/operators/module.am
include lib/mmio/module.am
include solvers/analysis/module.am
include solvers/spectrum/module.am
include solvers/precond/module.am
include solvers/krylov/module.am
include solvers/linear/module.am
include solvers/eigen/module.am
include apps/module.am
include apps/eigs/module.am
include bench/module.am
include tests/module.am
include examples/module.am
include lib/library.am
include lib/comm/mpi/module.am
include bindings/module.am

# Regenerates docs/api.md and the table in docs/parameters.md.
.PHONY: docs
docs: libritz.la
	$(srcdir)/docs/generate.py --library .libs/libritz.so
