// The benchmark's tables. Each checks every result, and throws on a wrong one.
#pragma once

#include <regex>

#include "report.hpp"
#include "rows.hpp"

namespace shoal::bench {

void run_cpu(const std::vector<row>& rows, report& out);
/// Starts a table with the GPU and its copy bandwidth, which it returns.
double begin_on_gpu(const std::string& suite, report& out);
void run_gpu(const std::vector<row>& rows, report& out);
/// Shoal by each route, beside the faster of the vendor's batched and single routines.
void run_routes(const std::vector<row>& rows, report& out);
/// The sweeps do not throw for a row: its failure goes into the report.
void run_gpu_sweep(const std::vector<row>& rows, report& out);
void run_cpu_sweep(const std::vector<row>& rows, report& out);
/// Rows of eigh and svd.
void run_spectral(const std::vector<row>& rows, report& out);

bool names_a_regression(const std::regex& filter);
void run_cpu_regressions(const std::regex& filter, report& out);
void run_gpu_regressions(const std::regex& filter, report& out);

bool names_a_mixed_row(const std::regex& filter);
/// Mixed sizes and arrays of pointers, beside the ordinary call.
void run_mixed(executor where, const std::regex& filter, report& out);
/// `broadcast`, `transpose`, `diag_product` and the copies that transpose.
void run_passes(const std::regex& filter, report& out);
bool names_a_product(const std::regex& filter);
void run_products(const std::regex& filter, report& out);

/// Matrices larger than a budget of GPU memory. On the CPU, only a small LINPACK row.
void run_out_of_core(executor where, const std::regex& filter, report& out);

/// Shoal beside cuSolverDx. These two exist only in a build with SHOAL_MATHDX_DIR.
void run_cusolverdx(const std::vector<row>& rows, report& out);
/// The registers and spills of cuSolverDx's kernels for sm_90. It needs no GPU.
void run_cusolverdx_build(const std::vector<row>& rows, report& out);

/// One 6 x 6 SPD solve in double precision, inside a kernel and as a host call.
void run_latency(report& out);
/// The time of each row's first call, with an empty kernel cache and with a full one.
void run_first_call(const std::vector<row>& rows, report& out);

/// Times every plan for each row, and writes the tuning table with those rows replaced.
void tune(const std::vector<row>& rows, const std::string& path, report& out);

}  // namespace shoal::bench
