/* One JSON object, written member by member to standard output. */
#ifndef JSON_H
#define JSON_H

#include "app.h"

/* Start with `json out = {0};` and json_open(&out, NULL). */
typedef struct {
    FILE *stream;
    int depth;
    bool needs_comma;
} json;

void json_open(json *out, const char *key);
void json_close(json *out);

/* A null text becomes null. */
void json_write_string(json *out, const char *key, const char *text);
void json_write_bool(json *out, const char *key, bool value);
void json_write_integer(json *out, const char *key, int64_t value);
void json_write_integers(json *out, const char *key, const int64_t *values, int64_t count);

/* Numbers read back exactly. One that is not finite becomes null. */
void json_write_number(json *out, const char *key, double value);
void json_write_numbers(json *out, const char *key, const double *values, int64_t count);

/* The member "seconds". */
void json_write_timings(json *out, timings seconds);

#endif
