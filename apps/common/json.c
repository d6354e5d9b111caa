#include "json.h"

#include "escape.h"
#include "output.h"

#include <math.h>
#include <stdlib.h>

static void put_key(json *out, const char *key)
{
    fputs(out->needs_comma ? ", \"" : "\"", out->stream);
    put_json_text(out->stream, key);
    fputs("\": ", out->stream);
    out->needs_comma = true;
}

void json_open(json *out, const char *key)
{
    if (out->depth++)
        put_key(out, key);
    else
        out->stream = output_open("-");
    fputc('{', out->stream);
    out->needs_comma = false;
}

void json_close(json *out)
{
    out->needs_comma = true;
    fputs(--out->depth ? "}" : "}\n", out->stream);
    if (!out->depth)
        output_close();
}

void json_write_string(json *out, const char *key, const char *text)
{
    put_key(out, key);
    if (!text) {
        fputs("null", out->stream);
        return;
    }
    fputc('"', out->stream);
    put_json_text(out->stream, text);
    fputc('"', out->stream);
}

void json_write_bool(json *out, const char *key, bool value)
{
    put_key(out, key);
    fputs(value ? "true" : "false", out->stream);
}

void json_write_integer(json *out, const char *key, int64_t value)
{
    put_key(out, key);
    fprintf(out->stream, "%" PRId64, value);
}

static void put_number(FILE *stream, double value)
{
    char text[32] = "null";
    for (int digits = 15; digits <= 17 && isfinite(value); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fputs(text, stream);
}

void json_write_number(json *out, const char *key, double value)
{
    put_key(out, key);
    put_number(out->stream, value);
}

void json_write_integers(json *out, const char *key, const int64_t *values, int64_t count)
{
    put_key(out, key);
    fputc('[', out->stream);
    for (int64_t k = 0; k < count; k++)
        fprintf(out->stream, "%s%" PRId64, k ? ", " : "", values[k]);
    fputc(']', out->stream);
}

void json_write_numbers(json *out, const char *key, const double *values, int64_t count)
{
    put_key(out, key);
    fputc('[', out->stream);
    for (int64_t k = 0; k < count; k++) {
        fputs(k ? ", " : "", out->stream);
        put_number(out->stream, values[k]);
    }
    fputc(']', out->stream);
}

void json_write_timings(json *out, timings seconds)
{
    json_open(out, "seconds");
    json_write_number(out, "read", seconds.read);
    json_write_number(out, "setup", seconds.setup);
    json_write_number(out, "solve", seconds.solve);
    json_close(out);
}
