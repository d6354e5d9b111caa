/* gzip through zlib, which verifies the CRC-32 and length of each member. libarchive does not. */
#ifndef RZ_MMIO_GZIP_H
#define RZ_MMIO_GZIP_H

#include "mmio/input.h"

typedef struct rz_gzip_reader rz_gzip_reader;

/* Returns NULL after a failure. */
rz_gzip_reader *rz_gzip_open(const rz_input *compressed);

/* Points *block at the next decompressed bytes. Returns their count, 0 at the end, or -1. */
ssize_t rz_gzip_read(rz_gzip_reader *reader, const void **block);

void rz_gzip_close(rz_gzip_reader *reader);

#endif
