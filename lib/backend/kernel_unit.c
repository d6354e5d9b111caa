/* The build puts a back end's kernel skeleton and one module's *_kernels.h before this file. */
