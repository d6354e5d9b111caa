/* The keys that the `parameters` string of the solvers' options accepts. */
#ifndef RITZ_PARAMETERS_H
#define RITZ_PARAMETERS_H

#include "context.h"

typedef struct ritz_parameter_info {
    const char *key, *description; /* static strings; null past the last parameter */
    char default_value[32];
    char range[160]; /* such as "a number from 0 to 1" or "one of auto, single, double" */
} ritz_parameter_info;

/* The parameter with this index, from 0. */
RITZ_API ritz_parameter_info ritz_parameter_describe(int index);

#endif
