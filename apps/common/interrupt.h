/* Ctrl-C and SIGTERM. They end the program, unless it has offered to stop by itself. */
#ifndef INTERRUPT_H
#define INTERRUPT_H

#include <ritz.h>

/* From now on a signal sets is_interrupted(), for a monitor to see. If none does in time, the call
 * on ctx fails with RITZ_INTERRUPTED. Another signal, over a second later, ends the program. */
void interrupt_defer(ritz_context *ctx);
bool is_interrupted(void);

/* A file to delete if the program is terminated or fails; null for none. The name is not copied. */
void delete_on_exit(const char *path);

#endif
