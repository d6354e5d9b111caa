/* The option --parameters. */
#ifndef PARAMETERS_H
#define PARAMETERS_H

#include "app.h"

/* If the text is "help", lists the parameters and exits. It may be null. */
void parameters_handle_help(const char *text);

/* Passes the text to the library call that will receive it, for a 1 x 1 matrix. */
typedef ritz_status parameters_trial(ritz_operator *A, const char *text);

/* Exits if the library rejects the text, so that no file is read in vain. It may be null. */
void parameters_validate(const char *text, parameters_trial *run_trial);

#endif
