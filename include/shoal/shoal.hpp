// The routines that run inside a kernel, or in a host thread. Header-only, and fit for NVRTC.
#pragma once

#include "shoal/core/group.hpp"
#include "shoal/core/status.hpp"
#include "shoal/core/storage.hpp"
#include "shoal/core/view.hpp"
#include "shoal/ops/cholesky.hpp"
#include "shoal/ops/cholesky_solve.hpp"
#include "shoal/ops/lstsq.hpp"
#include "shoal/ops/lu.hpp"
#include "shoal/ops/lu_solve.hpp"
#include "shoal/ops/pivoted_qr.hpp"
#include "shoal/ops/qr.hpp"
#include "shoal/ops/running_regression.hpp"
#include "shoal/ops/solve.hpp"
#include "shoal/ops/solve_spd.hpp"
#include "shoal/ops/solve_triangular.hpp"
