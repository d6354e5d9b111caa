#include "output.h"

#include "interrupt.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_FILES = 16, BYTES_PER_NUMBER = 20 };

/* The file that a path refers to. */
typedef struct {
    const char *path;
    bool exists, is_input;
    bool standard; /* it is standard output */
    bool direct;   /* it is written in place: that, a device or a pipe */
    struct stat about;
    char directory[PATH_MAX], target[2 * PATH_MAX]; /* without links */
} resolved_path;

static resolved_path named[MAX_FILES], current;
static int named_count;
static char temporary[PATH_MAX + 16];
static FILE *stream;

static _Noreturn void exit_with_write_error(const char *path, int error)
{
    exit_with_error(EXIT_BAD_INPUT, "%s: cannot write: %s", path, strerror(error));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void resolve_path(resolved_path *p, const char *path)
{
    bool dash = strcmp(path, "-") == 0;
    *p = (resolved_path){dash ? "standard output" : path};
    struct stat standard = {0};
    p->exists = (dash ? fstat(STDOUT_FILENO, &p->about) : stat(path, &p->about)) == 0;
    if (!p->exists && (errno != ENOENT || !*path || path[strlen(path) - 1] == '/'))
        exit_with_write_error(p->path, errno);
    p->standard = fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&p->about, &standard);
    if (S_ISDIR(p->about.st_mode))
        exit_with_write_error(path, EISDIR);
    if (p->exists && !p->standard && access(path, W_OK) != 0)
        exit_with_write_error(path, errno);
    p->direct = p->standard || (p->exists && !S_ISREG(p->about.st_mode));
    if (p->direct)
        return;

    char resolved[PATH_MAX], copy[PATH_MAX];
    if (!realpath(path, resolved))
        snprintf(resolved, sizeof resolved, "%s", path);
    if (!realpath(dirname(memcpy(copy, resolved, sizeof copy)), p->directory))
        exit_with_error(EXIT_BAD_INPUT, "%s: cannot write: its directory does not exist", path);
    snprintf(p->target, sizeof p->target, "%s/%s", p->directory, basename(resolved));
}

static int create_temporary(const resolved_path *p)
{
    snprintf(temporary, sizeof temporary, "%s/.ritz-XXXXXX", p->directory);
    delete_on_exit(temporary);
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        exit_with_write_error(p->path, errno);
    return descriptor;
}

void output_register_input(const char *input)
{
    resolved_path *p = &named[named_count];
    if (!input || named_count == MAX_FILES - 1)
        return;
    *p = (resolved_path){input, .exists = true, .is_input = true};
    bool dash = strcmp(input, "-") == 0;
    named_count += (dash ? fstat(STDIN_FILENO, &p->about) : stat(input, &p->about)) == 0 &&
                   S_ISREG(p->about.st_mode);
}

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

void output_register(const char *path)
{
    static const char *const compressed[] = {".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar"};
    if (!path || !is_first_rank())
        return;
    resolved_path *p = &named[named_count];
    resolve_path(p, path);
    bool discarded = S_ISCHR(p->about.st_mode);
    for (const resolved_path *other = named; other < p && !discarded; other++) {
        if (p->exists ? !is_same_file(&p->about, &other->about)
                      : strcmp(p->target, other->target) != 0)
            continue;
        exit_with_error(EXIT_BAD_INPUT, "%s: this is also %s: choose another name", p->path,
                        other->is_input ? "an input, which is never overwritten"
                                        : "another output");
    }
    for (size_t k = 0; k < sizeof compressed / sizeof *compressed; k++)
        if (has_extension(path, compressed[k]))
            exit_with_error(EXIT_BAD_INPUT, "%s: output is not compressed: remove the extension %s",
                            path, compressed[k]);
    named_count += named_count < MAX_FILES - 1;
    if (!p->direct) {
        close(create_temporary(p));
        unlink(temporary);
        delete_on_exit(NULL);
    }
}

void output_check_free_space(const char *path, int64_t numbers)
{
    if (!path || !is_first_rank())
        return;
    resolved_path p;
    resolve_path(&p, path);
    struct statvfs disk;
    if (p.direct || statvfs(p.directory, &disk) != 0 || !disk.f_blocks)
        return;
    double available = (double)(geteuid() ? disk.f_bavail : disk.f_bfree) * (double)disk.f_frsize;
    double needed = BYTES_PER_NUMBER * (double)numbers;
    if (available < needed)
        exit_with_error(EXIT_BAD_INPUT,
                        "%s: cannot write: about %.3g MB of space are needed, and %.3g are free",
                        path, 1e-6 * needed, 1e-6 * available);
}

FILE *output_open(const char *path)
{
    progress_clear();
    resolve_path(&current, path);
    if (current.direct) {
        stream = current.standard ? stdout : fopen(path, "w");
    } else {
        int descriptor = create_temporary(&current);
        mode_t mask = umask(0);
        umask(mask);
        fchmod(descriptor, current.exists ? current.about.st_mode & 0777 : 0666 & ~mask);
        stream = fdopen(descriptor, "w");
    }
    if (!stream)
        exit_with_write_error(path, errno);
    return stream;
}

void output_close(void)
{
    if (fflush(stream) != 0 || ferror(stream) || (stream != stdout && fclose(stream) != 0) ||
        (!current.direct && rename(temporary, current.target) != 0))
        exit_with_write_error(current.path, errno);
    delete_on_exit(NULL);
}

void output_write_dense(ritz_context *ctx, const char *path, ritz_dense matrix, const char *comment)
{
    if (!path)
        return;
    FILE *opened = output_open(path);
    exit_on_failure(
        ritz_dense_write(ctx, opened, matrix, &(ritz_write_options){.comment = comment}), ctx,
        current.path);
    output_close();
}
