/* The command line. One table drives both the parser and --help. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "app.h"

/* The name of a choice: "" if it is not offered, and null past the last. */
typedef const char *choice_names(int index);

typedef struct {
    const char *name;     /* without the dashes */
    const char *argument; /* its name in the help; null for a switch */
    const char *help;
    const char **value; /* gets the argument, or "" for a switch; untouched if not given */
    char letter;
    choice_names *get_choice_name; /* if set, the help ends with the choices */
} option_entry;

typedef struct {
    const char *name, *usage, *about;
    const option_entry *options;   /* up to one without a name */
    void (*print_more_help)(void); /* prints what follows the options; may be null */
} command_line;

/* What both solver apps take. */
typedef struct {
    const char *parameters, *device, *json, *history, *plot, *quiet;
} shared_options;

/* clang-format off */
#define DEVICE_OPTION(value) \
    {"device", "DEVICE", "auto (the GPU if there is one), cpu, gpu or gpu:N", value}
#define SHARED_OPTIONS(shared) \
    {"parameters", "TEXT", "tuning parameters, as \"KEY=VALUE ...\"; \"help\" lists them", \
     &(shared).parameters}, \
    DEVICE_OPTION(&(shared).device), \
    {"json", NULL, "print one JSON object to standard output", &(shared).json}, \
    {"history", "FILE.csv", "save the residual of each iteration", &(shared).history}, \
    {"plot", "FILE.svg", "save a plot of the result", &(shared).plot}, \
    {"quiet", NULL, "print no progress and no report, only errors", &(shared).quiet, 'q'}
/* clang-format on */

/* Serves --help and --version. Returns the arguments that are not options, and their count. */
char **parse_options(const command_line *command, int argc, char **argv, int *count);

_Noreturn void exit_with_usage(const command_line *command, const char *cause);

/* These exit unless the text is a finite number, a positive integer, or one of the names. */
double parse_number(const char *option, const char *text);
int64_t parse_count(const char *option, const char *text);
int parse_choice(const char *option, const char *text, choice_names *get_name);

/* The number of --tol. Exits unless it lies between 0 and 1. */
double parse_tolerance(const char *text);

#endif
