#include "parameters.h"

#include <stdlib.h>
#include <string.h>

void parameters_handle_help(const char *text)
{
    if (!text || strcmp(text, "help") != 0)
        return;
    for (int index = 0; is_first_rank(); index++) {
        ritz_parameter_info info = ritz_parameter_describe(index);
        if (!info.key)
            break;
        printf("%s (default %s; %s)\n    %s\n", info.key, info.default_value, info.range,
               info.description);
    }
    exit_all_ranks(EXIT_SUCCESS);
}

void parameters_validate(const char *text, parameters_trial *run_trial)
{
    if (!text)
        return;
    const int32_t row_offsets[] = {0, 1};
    const double one = 1;
    ritz_csr identity = {1, 1, row_offsets, row_offsets, .values = &one};
    ritz_context *ctx;
    ritz_status status = ritz_context_create(&ctx, &(ritz_context_options){RITZ_DEVICE_CPU});
    exit_on_failure(status, ctx, NULL);
    ritz_operator *A;
    exit_on_failure(ritz_csr_create(&A, ctx, &identity), ctx, NULL);
    if (run_trial(A, text) == RITZ_BAD_INPUT)
        exit_with_error(EXIT_BAD_INPUT, "%s; \"--parameters help\" lists the keys",
                        ritz_error(ctx));
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
}
