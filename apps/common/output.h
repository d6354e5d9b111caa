/* Output files. Each is written under a temporary name and then renamed, so that a failure leaves
 * any earlier file intact. "-" is standard output. These calls exit on failure, and ignore a null
 * path. Only the first rank writes: the others skip the checks, and must open nothing. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "app.h"

/* Before the work: register every input, and then every output. An output is rejected if it is one
 * of the files registered before it, or cannot be created. */
void output_register_input(const char *input);
void output_register(const char *path);

/* Rejects an output whose file system lacks space for about this many numbers. */
void output_check_free_space(const char *path, int64_t numbers);

/* One is open at a time. */
FILE *output_open(const char *path);
void output_close(void);

/* Saves a host matrix as Matrix Market. */
void output_write_dense(ritz_context *ctx, const char *path, ritz_dense matrix,
                        const char *comment);

bool has_extension(const char *path, const char *extension);

#endif
