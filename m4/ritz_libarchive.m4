dnl Finds libarchive, and zlib for gzip, whose checksum libarchive skips. Sets LIBARCHIVE_CFLAGS,
dnl LIBARCHIVE_LIBS and, for the summary, ritz_libarchive.
AC_DEFUN([RITZ_LIBARCHIVE], [
  AC_ARG_WITH([libarchive],
    [AS_HELP_STRING([--without-libarchive], [do not read compressed files])])
  ritz_libarchive=no
  AS_IF([test "$with_libarchive" != no], [
    PKG_CHECK_MODULES([LIBARCHIVE], [libarchive zlib], [
      ritz_libarchive="yes (libarchive)"
      AC_DEFINE([HAVE_LIBARCHIVE], [1], [Define to read compressed files.])], [
      ritz_libarchive="no: libarchive or zlib was not found"
      AS_IF([test "$with_libarchive" = yes], [AC_MSG_ERROR([libarchive or zlib was not found])])])])
])
