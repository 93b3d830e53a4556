// The regression functions of shoal._native.
#pragma once

#include <nanobind/nanobind.h>

namespace shoal::python {

void define_regression(nanobind::module_& module);

}  // namespace shoal::python
