/* The manual's C samples, compiled. */
#include <shoal.h>
#include <stdio.h>

void streamed_solve(const double* a, const double* b, double* x, int* statuses, int count, int n) {
#include "samples/c-and-fortran/c.inc"
}
