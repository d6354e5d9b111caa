/* The commands of mtx_tool that inspect a matrix: both triangles, real or complex double. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "apps/common/device.h"

/* Prints its properties, and the format that the device would store it in. */
void print_info(device *d, const ritz_file *file, const char *path);

/* Saves a plot of its sparsity pattern. */
void save_spy(const ritz_csr *A, const char *title, const char *path);

#endif
