/* The Krylov methods, by ritz_method. The automatic choice prefers the lowest enumerator. */
#include "solvers/krylov/method.h"

#define EACH_METHOD(X)           \
    X(RITZ_METHOD_CG, rz_cg_ops) \
    X(RITZ_METHOD_MINRES, rz_minres_ops)

#define DECLARE(method, ops) extern const rz_method_ops ops;
#define REGISTER(method, ops) [method] = &ops,
EACH_METHOD(DECLARE)

static const rz_method_ops *const registry[] = {EACH_METHOD(REGISTER)};

const rz_method_ops *rz_get_method(ritz_method method)
{
    return (unsigned)method < RZ_COUNT(registry) ? registry[method] : NULL;
}

const char *ritz_method_name(ritz_method method)
{
    return method == RITZ_METHOD_AUTO ? "auto"
           : rz_get_method(method)    ? rz_get_method(method)->name
                                      : NULL;
}

ritz_method rz_find_method(unsigned matrix_class)
{
    for (int method = 0; method < RZ_COUNT(registry); method++)
        if (registry[method] && registry[method]->matrix_classes & matrix_class)
            return method;
    return RITZ_METHOD_AUTO;
}

const rz_parameter *rz_get_method_parameters(int index)
{
    if (index >= RZ_COUNT(registry))
        return NULL;
    return registry[index] && registry[index]->parameters ? registry[index]->parameters
                                                          : rz_no_parameters;
}
