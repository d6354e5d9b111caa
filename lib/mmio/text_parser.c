/* The text is split into chunks at line boundaries. Threads first count the entries of each chunk,
 * which validates the size line before any allocation, and then parse each chunk into its final
 * position. They only record a malformed line; diagnose_line() finds the reason. Each rank does
 * this for one byte range. */
#include "mmio/text_parser.h"

#include "mmio/matrix_market.h"
#include "mmio/octave.h"
#include "mmio/table.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

enum { BYTES_PER_ENTRY = 32 }; /* of typical text, to size the batches */

typedef struct {
    rz_cursor text;
    int64_t first, count; /* of its data lines */
    const char *bad_line;
} text_chunk;

static bool parse_nonstandard_number(rz_cursor *text, double *value)
{
    const char *begin = text->at;
    text->at = rz_find_field_end(text);
    return rz_parse_number(begin, text->at, value) == RZ_NUMBER;
}

static inline bool parse_value(rz_cursor *text, double *value)
{
    if (!rz_find_field(text))
        return false;
    const char *end = rz_scan_double(text->at, text->end, value);
    if (!end || !rz_is_field_end(text, end))
        return parse_nonstandard_number(text, value);
    text->at = end;
    return true;
}

static bool is_index(double value, int64_t limit)
{
    return value >= 1 && value <= (double)limit && value == floor(value);
}

static inline bool parse_index(rz_cursor *text, int64_t limit, int32_t *index)
{
    double value;
    if (!parse_value(text, &value) || !is_index(value, limit))
        return false;
    *index = (int32_t)value - 1;
    return true;
}

/* Parses a line that matches the layout into entry k, and moves to the next line. */
static bool parse_line(rz_cursor *text, const rz_text_layout *layout, const rz_coo *coo, int64_t k)
{
    if ((layout->indices > 0 && !parse_index(text, coo->rows, &coo->row[k])) ||
        (layout->indices > 1 && !parse_index(text, coo->cols, &coo->column[k])))
        return false;
    for (int64_t n = 0; n < layout->numbers; n++)
        if (!parse_value(text, &coo->values[k * layout->numbers + n]))
            return false;
    if (!layout->numbers)
        coo->values[k] = 1;
    if (rz_find_field(text))
        return false;
    rz_skip_line(text);
    return true;
}

/* Parses up to eight digits and one or two blanks. Returns the end, or NULL. */
static inline const char *parse_index_fast(const char *at, int64_t limit, int32_t *index)
{
    rz_digit_word bytes = rz_load_digit_word(at);
    int length = bytes.non_digits ? __builtin_ctzll(bytes.non_digits) / 8 : 8;
    uint64_t global = length ? rz_combine_digits(bytes.digits << (64 - 8 * length)) : 0;
    at += length;
    *index = (int32_t)(global - 1);
    if (global - 1 >= (uint64_t)limit || (*at != ' ' && *at != '\t'))
        return NULL;
    return at[1] == ' ' ? at + 2 : at + 1;
}

/* Fast path for "row column value" lines, from entry k. Returns the first unparsed entry. */
static int64_t parse_lines_fast(rz_cursor *text, rz_coo coo, int64_t k, int64_t last)
{
    enum { MAX_INDEX_BYTES = 10 };
    const char *line = text->at, *end = text->end;
    for (; k < last && end - line > 2 * MAX_INDEX_BYTES; k++) {
        int32_t i, j;
        const char *at = parse_index_fast(line, coo.rows, &i);
        at = at ? parse_index_fast(at, coo.cols, &j) : NULL;
        at = at ? rz_scan_double(at, end - 1, &coo.values[k]) : NULL;
        if (!at || (*at != '\n' && (*at != '\r' || ++at == end || *at != '\n')))
            break;
        coo.row[k] = i;
        coo.column[k] = j;
        line = at + 1;
    }
    text->at = line;
    return k;
}

/* Returns the first line that does not match the layout, or NULL. */
static const char *parse_chunk(const text_chunk *chunk, const rz_text_layout *layout,
                               const rz_coo *coo)
{
    rz_cursor text = chunk->text;
    bool use_fast_path = layout->indices == 2 && layout->numbers == 1 && text.newline == '\n';
    for (int64_t k = chunk->first, last = k + chunk->count; k < last && rz_find_data(&text);) {
        const char *line = text.at;
        if (use_fast_path)
            k = parse_lines_fast(&text, *coo, k, last);
        if (text.at == line && !parse_line(&text, layout, coo, k++))
            return line;
    }
    return NULL;
}

static ritz_status diagnose_index(const rz_input *input, rz_cursor field, const char *name,
                                  double value, int64_t limit)
{
    if (value == 0)
        return rz_input_reject(input, field.at,
                               "there is no %s 0: indices start at 1, and this file looks 0-based",
                               name);
    return rz_input_reject(input, field.at, "%s %s is not an integer from 1 to %" PRId64, name,
                           rz_quote_field(field).text, limit);
}

static ritz_status diagnose_line(const rz_input *input, const rz_text_layout *layout,
                                 const rz_coo *coo, const char *line)
{
    rz_cursor text = layout->body;
    text.at = line;
    int64_t field_count = 0;
    for (; rz_find_field(&text); field_count++) {
        rz_cursor field = text;
        double value;
        if (rz_expect_number(input, &text, &value))
            return RITZ_BAD_INPUT;
        int64_t limit = field_count ? coo->cols : coo->rows;
        if (field_count < layout->indices && !is_index(value, limit))
            return diagnose_index(input, field, field_count ? "column" : "row", value, limit);
    }
    return rz_input_reject(input, line, "this line has %" PRId64 " number%s, but %s %" PRId64,
                           field_count, field_count == 1 ? "" : "s",
                           layout->headerless ? "the first has" : "the header declares",
                           layout->indices + layout->numbers);
}

/* Where every line starts with a digit or a minus, counting newlines is enough, and vectorises. */
static int64_t count_data_lines(rz_cursor text)
{
    enum { BLOCK = 240 }; /* so that a byte holds the count */
    int64_t lines = 0;
    while (rz_find_data(&text)) {
        const char *at = text.at;
        for (; text.end - at > BLOCK; at += BLOCK) {
            unsigned char newlines = 0, irregular = 0;
            for (int k = 0; k < BLOCK; k++) {
                unsigned char ends = at[k] == text.newline, next = at[k + 1];
                newlines += ends;
                irregular |= ends & ((unsigned char)(next - '-') > '9' - '-');
            }
            if (irregular)
                break;
            lines += newlines;
        }
        text.at = at;
        lines++;
        rz_skip_line(&text);
        for (int slow = 0; slow < BLOCK && rz_find_data(&text); slow++, lines++)
            rz_skip_line(&text);
    }
    return lines;
}

/* Returns the end of the line that contains this byte offset. */
static const char *find_line_boundary(rz_cursor body, int64_t offset)
{
    body.at += offset;
    if (offset)
        rz_skip_line(&body);
    return body.at;
}

/* Fetches the range through the end of its last line. The preceding byte is included so that lines
 * are also counted for an empty range. */
static void fetch_local_range(rz_input *input, rz_cursor body, rz_partition bytes)
{
    const char *after = body.at + bytes.first + bytes.count;
    const char *begin = input->begin + rz_max(body.at - input->begin + bytes.first - 1, 0);
    for (int64_t lookahead = 1 << 12; !input->arena->ctx->status; lookahead *= 64) {
        input->lines_before = rz_input_fetch_range(input, begin, after - begin + lookahead);
        input->local_range = begin;
        if (lookahead >= body.end - after || memchr(after, body.newline, lookahead))
            return;
    }
}

static rz_cursor get_local_text(rz_input *input, rz_cursor body)
{
    rz_partition bytes =
        rz_partition_evenly(input->arena->ctx, input->distributed, body.end - body.at);
    if (input->fetch)
        fetch_local_range(input, body, bytes);
    rz_cursor local_text = body;
    local_text.at = find_line_boundary(body, bytes.first);
    local_text.end = find_line_boundary(body, bytes.first + bytes.count);
    return local_text;
}

/* Returns the total number of data lines. */
static int64_t split_into_chunks(ritz_context *ctx, rz_cursor body, text_chunk *chunks,
                                 int64_t count)
{
    const char *begin = body.at;
    int64_t chunk_bytes = rz_ceil_div(body.end - begin, rz_max(count, 1));
    for (int64_t p = 0; p < count; p++) {
        chunks[p].text = body;
        const char *target = begin + rz_min((p + 1) * chunk_bytes, body.end - begin);
        if (target > body.at) {
            body.at = target;
            rz_skip_line(&body);
        }
        chunks[p].text.end = body.at;
    }
    RZ_FOR_EACH_BATCH (ctx, first, end, count, (body.end - begin) / BYTES_PER_ENTRY) {
#pragma omp parallel for schedule(dynamic) if (count > 1)
        for (int64_t p = first; p < end; p++)
            chunks[p].count = count_data_lines(chunks[p].text);
    }
    int64_t lines = 0;
    for (int64_t p = 0; p < count; lines += chunks[p++].count)
        chunks[p].first = lines;
    return lines;
}

/* Infers the size from the data lines, or validates the size line against them. */
static ritz_status validate_entry_count(const rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    int64_t lines = layout->lines.total;
    rz_cursor first = layout->body;
    if (layout->headerless) {
        coo->rows = lines;
        if (__builtin_mul_overflow(lines, coo->cols, &coo->count) ||
            coo->count > (int64_t)input->size)
            return rz_input_reject(input, first.at,
                                   "this line has more numbers than those after it");
        return RITZ_OK;
    }
    if (lines == coo->count)
        return RITZ_OK;
    rz_find_data(&first);
    int64_t fields = rz_count_fields(first);
    bool vector = !coo->has_indices && (coo->rows == 1 || coo->cols == 1);
    if (vector && lines == 1 && fields == coo->count * coo->component_count) {
        layout->numbers = fields;
        return RITZ_OK;
    }
    if (lines && coo->count && fields != layout->indices + layout->numbers)
        return diagnose_line(input, layout, coo, first.at);
    /* The rank with the first surplus line reports the error, or else the last rank. */
    ritz_context *ctx = input->arena->ctx;
    int64_t surplus = coo->count - layout->lines.first;
    if (surplus < 0 || (surplus >= layout->lines.count && layout->local_text.end < first.end))
        return rz_allreduce_status(ctx);
    return rz_input_reject(input, rz_find_entry(layout->local_text, surplus),
                           "too %s entries: the header declares %" PRId64
                           ", but the file has %" PRId64,
                           lines < coo->count ? "few" : "many", coo->count, lines);
}

static void parse_chunks(const rz_input *input, const rz_text_layout *layout, const rz_coo *coo,
                         text_chunk *chunks, int64_t count)
{
    int64_t finished = 0;
    int64_t entry_count = (layout->local_text.end - layout->local_text.at) / BYTES_PER_ENTRY;
    RZ_FOR_EACH_BATCH (input->arena->ctx, first, end, count, entry_count) {
        /* Consecutive chunks go to one thread, so that two seldom fault on the same huge page. */
#pragma omp parallel for schedule(dynamic, \
                                  1 + (end - first) / (6 * omp_get_max_threads())) if (count > 1)
        for (int64_t p = first; p < end; p++) {
            chunks[p].bad_line = parse_chunk(&chunks[p], layout, coo);
            rz_input_discard_range(input, chunks[p].text.at, chunks[p].text.end);
            int64_t done = __atomic_add_fetch(&finished, 1, __ATOMIC_RELAXED);
            if (input->options.monitor && omp_get_thread_num() == 0)
                input->options.monitor((double)done / (double)count, input->options.user);
        }
    }
    for (int64_t p = 0; p < count && !input->arena->ctx->status; p++)
        if (chunks[p].bad_line)
            diagnose_line(input, layout, coo, chunks[p].bad_line);
}

/* Fetches the banner, the size line and the first entry, however long the comments are. */
static void fetch_header(const rz_input *input)
{
    unsigned char char_classes[256];
    rz_input prefix = *input;
    for (int64_t bytes = 1 << 12; input->fetch; bytes *= 4) {
        rz_input_fetch_range(input, input->begin, bytes);
        prefix.size = rz_min(bytes, (int64_t)input->size);
        if (prefix.size == input->size || input->arena->ctx->status ||
            rz_find_entry(rz_create_cursor(&prefix, char_classes), 3) < prefix.begin + prefix.size)
            return;
    }
}

/* Detects the text format and reads its header. */
static ritz_status read_header(rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    if (rz_input_detect_content(input, NULL) == RZ_CONTENT_TEXT)
        fetch_header(input);
    layout->body = rz_create_cursor(input, layout->char_classes);
    const char *description;
    if (rz_input_detect_content(input, &description) != RZ_CONTENT_TEXT)
        return rz_input_reject(input, input->begin,
                               "this is %s: save it as Matrix Market, in ASCII or UTF-8",
                               description);
    if (rz_find_banner(input, &layout->body))
        return rz_read_matrix_market_header(input, layout, coo);
    ritz_status status = input->arena->ctx->status;
    if (status)
        return status;
    return rz_is_octave_text(layout->body) ? rz_read_octave_header(input, layout, coo)
                                           : rz_prepare_table(input, layout, coo);
}

ritz_status rz_read_text(rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    ritz_context *ctx = input->arena->ctx;
    read_header(input, layout, coo);
    coo->distributed = input->distributed;
    if (rz_coo_validate_same_shape(ctx, coo))
        return ctx->status;
    layout->local_text = get_local_text(input, layout->body);
    int64_t bytes = layout->local_text.end - layout->local_text.at;
    int64_t count = rz_ceil_div(bytes, rz_get_chunk_bytes(bytes));
    text_chunk *chunks = rz_arena_allocate_host(input->arena, count, sizeof *chunks);
    if (!chunks)
        return ctx->status;
    layout->lines = rz_scan_local_count(ctx, input->distributed,
                                        split_into_chunks(ctx, layout->local_text, chunks, count));
    if (ctx->status || validate_entry_count(input, layout, coo))
        return ctx->status;
    /* For a table, a malformed line is a more useful error than a wrong row count. */
    rz_input before_parsing = *input;
    if (layout->headerless)
        before_parsing.options.rows = 0;
    if (rz_input_validate_size(&before_parsing, coo))
        return ctx->status;
    rz_coo global = *coo;
    int64_t entries_per_line = coo->count / rz_max(layout->lines.total, 1);
    coo->first = layout->lines.first * entries_per_line;
    coo->count = layout->lines.count * entries_per_line;
    rz_coo_allocate(input->arena, coo);
    if (!ctx->status)
        parse_chunks(input, layout, coo, chunks, count);
    if (input->distributed)
        rz_allreduce_status(ctx);
    return ctx->status ? ctx->status : rz_input_validate_size(input, &global);
}
