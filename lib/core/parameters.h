/* Tuning parameters. A module keeps its values in a settings struct, and lists them in a table:
 *
 *     typedef struct { double strength; } settings;
 *     static const rz_parameter table[] = {
 *         {RZ_REAL_PARAMETER("amg", settings, strength, 0.25, 0, 1), "The threshold of ..."}, {0}};
 *
 * rz_parse_parameters() checks the caller's string against all tables, and rz_load_parameters()
 * fills one module's struct. */
#ifndef RZ_CORE_PARAMETERS_H
#define RZ_CORE_PARAMETERS_H

#include "core/context.h"

/* The name of a choice; "" for an index that is not allowed, and null past the last. */
typedef const char *rz_choice_names(int index);

typedef struct {
    const char *key; /* null ends a table */
    size_t offset;   /* of a double in the settings struct, or of an int if `is_integer` */
    bool is_integer;
    double default_value, min, max;
    rz_choice_names *get_choice_name; /* null for a number */
    const char *description;
} rz_parameter;

#define RZ_REAL_PARAMETER(prefix, Settings, member, default_value, min, max) \
    prefix "." #member, offsetof(Settings, member), false, default_value, min, max, NULL
#define RZ_INTEGER_PARAMETER(prefix, Settings, member, default_value, min, max) \
    prefix "." #member, offsetof(Settings, member), true, default_value, min, max, NULL
#define RZ_CHOICE_PARAMETER(prefix, Settings, member, default_index, get_name) \
    prefix "." #member, offsetof(Settings, member), true, default_index, 0, 0, get_name

/* Enumerates the tables that a call accepts; null past the last. */
typedef const rz_parameter *rz_parameter_tables(int index);

/* The table of a module that has no parameters. */
extern const rz_parameter rz_no_parameters[];

/* The values that differ from the defaults. Zeroed, it holds none. */
typedef struct {
    struct rz_assignment *assignments;
    int count;
} rz_parameters;

/* Parses "key=value" items that white space or commas separate; `text` may be null. A repeated key
 * takes its last value. An unknown key or a bad value sets RITZ_BAD_INPUT. */
RZ_C rz_parameters rz_parse_parameters(rz_arena *arena, const char *text,
                                       rz_parameter_tables *get_table);

RZ_C void rz_load_parameters(rz_parameters parameters, const rz_parameter *table, void *settings);

/* A hash of the assignments, by which ranks compare them. */
RZ_C double rz_hash_parameters(rz_parameters parameters);

/* Writes the values that a parameter accepts, such as "a number from 0 to 1". */
RZ_C void rz_format_parameter_range(const rz_parameter *parameter, char *text, size_t size);

#endif
