#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <regex>

#include "suites.hpp"
#include "sweep_rows.hpp"

namespace {

using namespace shoal;
using namespace shoal::bench;

constexpr const char* usage = R"(Usage: shoal-bench [options]

Times Shoal, the vendor's routine and the memory floor in one run, and checks every result.

  --suite NAME    may be repeated. The default is gpu, or cpu when there is no GPU
                    gpu, cpu                solves and least squares
                    routes                  the same at large sizes, by each route
                    sweep, sweep-cpu        the same at hundreds of shapes; lists the cliffs and
                                            the losses to a peer. bench/chart.py draws its JSON
                    spectral                eigh and svd
                    products                matmul and its kin
                    passes                  broadcast, transpose, diag_product, transposing copies
                    mixed, mixed-cpu        mixed sizes and arrays of pointers
                    regress, regress-cpu    regression
                    out-of-core             GEMM, Cholesky, LU and LINPACK under a memory budget
                    out-of-core-cpu         a small LINPACK row by the same schedule
                    latency, first-call     one small solve; compiling a kernel
                    cusolverdx              the rows of gpu, and the small solve, beside cuSolverDx
                    cusolverdx-build        the registers and spills of its kernels; needs no GPU
  --filter REGEX  only the rows whose name matches, such as 'lstsq f32.*col'
  --shape SHAPE   this shape in place of the built-in rows, such as solve_spd,f32,20 or
                  lstsq,f64,100x10,4 (four right-hand sides) or solve,f64,900@2 (a batch of two);
                  may be repeated
  --json FILE     also write the results as JSON
  --tune FILE     try every plan for the rows, and write the tuning table to FILE, normally
                  src/cuda/tuning_table.inc; rebuild to use it
  --help          this text

Exit status: 0; 1 for a wrong result or a failure; 2 for bad options.
)";

constexpr const char* suite_names =
    "gpu|cpu|routes|sweep|sweep-cpu|spectral|products|passes|mixed|mixed-cpu|regress|regress-cpu|"
    "out-of-core|out-of-core-cpu|latency|first-call|cusolverdx|cusolverdx-build";

#if defined(SHOAL_HAS_MATHDX)
constexpr bool has_mathdx = true;
#else
constexpr bool has_mathdx = false;
#endif

std::vector<row> built_in_rows(const std::string& suite) {
  if (suite == "cpu") return cpu_rows();
  if (suite == "routes") return large_rows();
  if (suite == "sweep") return gpu_sweep_rows();
  if (suite == "sweep-cpu") return cpu_sweep_rows();
  return suite == "spectral" ? spectral_rows() : gpu_rows();
}

struct options {
  std::vector<std::string> suites;
  std::vector<row> shapes;
  std::regex filter{""};
  std::string json, table;
  bool help = false;

  std::vector<row> rows(const std::string& suite) const {
    std::vector<row> chosen = shapes;
    if (chosen.empty()) chosen = built_in_rows(suite);
    std::erase_if(chosen, [&](const row& r) {
      return r.is_spectral() != (suite == "spectral") || !std::regex_search(r.name(), filter);
    });
    return chosen;
  }

  bool has_rows(const std::string& suite) const {
    if (suite.starts_with("regress")) return names_a_regression(filter);
    if (suite.starts_with("mixed")) return names_a_mixed_row(filter);
#if defined(SHOAL_HAS_CUDA)
    if (suite == "products") return names_a_product(filter);
#endif
    // These find out as they run.
    return suite == "passes" || suite.starts_with("out-of-core") || !rows(suite).empty();
  }
};

options parse(int argc, char** argv) {
  static constexpr std::array<option, 7> known{{{"suite", required_argument, nullptr, 's'},
                                                {"filter", required_argument, nullptr, 'f'},
                                                {"shape", required_argument, nullptr, 'p'},
                                                {"json", required_argument, nullptr, 'j'},
                                                {"tune", required_argument, nullptr, 't'},
                                                {"help", no_argument, nullptr, 'h'},
                                                {}}};
  options chosen;
  for (int code = 0; (code = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
    const std::string value = optarg == nullptr ? "" : optarg;
    if (code == '?') throw error("see --help");
    if (code == 'h') chosen.help = true;
    if (code == 'j') chosen.json = value;
    if (code == 't') chosen.table = value;
    if (code == 'p') {
      for (const row& r : custom_rows(value)) chosen.shapes.push_back(r);
    }
    if (code == 's') {
      if (!std::regex_match(value, std::regex(suite_names))) {
        throw error("--suite is \"" + value + "\"; expected one of " + suite_names);
      }
      if (value.starts_with("cusolverdx") && !has_mathdx) {
        throw error("--suite " + value +
                    " needs a build with -DSHOAL_MATHDX_DIR=FOLDER, after "
                    "pip install --target FOLDER nvidia-libmathdx-cu13");
      }
      chosen.suites.push_back(value);
    }
    try {
      if (code == 'f') chosen.filter = std::regex(value);
    } catch (const std::regex_error&) {
      throw error("--filter is \"" + value + "\"; expected a regular expression");
    }
  }
  if (optind < argc) throw error("unexpected argument \"" + std::string(argv[optind]) + "\"");
  if (chosen.suites.empty() && chosen.table.empty() && !chosen.help) {
    chosen.suites.emplace_back(gpu_available() ? "gpu" : "cpu");
  }
  if (!chosen.table.empty()) chosen.suites.emplace_back("tune");
  for (const std::string& suite : chosen.suites) {
    if (!chosen.has_rows(suite)) throw error("--filter matches no row");
  }
  return chosen;
}

void run(const std::string& suite, const options& chosen, report& out) {
  if (suite == "cpu") return run_cpu(chosen.rows(suite), out);
  if (suite == "sweep-cpu") return run_cpu_sweep(chosen.rows(suite), out);
  if (suite == "regress-cpu") return run_cpu_regressions(chosen.filter, out);
  if (suite == "mixed-cpu") return run_mixed(cpu{}, chosen.filter, out);
  if (suite == "out-of-core-cpu") return run_out_of_core(cpu{}, chosen.filter, out);
#if defined(SHOAL_HAS_MATHDX)
  if (suite == "cusolverdx-build") return run_cusolverdx_build(chosen.rows(suite), out);
  if (suite == "cusolverdx") return run_cusolverdx(chosen.rows(suite), out);
#endif
  synchronize(gpu{});  // Says why, if there is no GPU.
#if defined(SHOAL_HAS_CUDA)
  if (suite == "gpu") run_gpu(chosen.rows(suite), out);
  if (suite == "routes") run_routes(chosen.rows(suite), out);
  if (suite == "sweep") run_gpu_sweep(chosen.rows(suite), out);
  if (suite == "regress") run_gpu_regressions(chosen.filter, out);
  if (suite == "spectral") run_spectral(chosen.rows(suite), out);
  if (suite == "products") run_products(chosen.filter, out);
  if (suite == "passes") run_passes(chosen.filter, out);
  if (suite == "mixed") run_mixed(gpu{}, chosen.filter, out);
  if (suite == "out-of-core") run_out_of_core(gpu{}, chosen.filter, out);
  if (suite == "latency") run_latency(out);
  if (suite == "first-call") run_first_call(chosen.rows(suite), out);
  if (suite == "tune") tune(chosen.rows(suite), chosen.table, out);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  int failure = 2;
  try {
    const options chosen = parse(argc, argv);
    if (chosen.help) return std::fputs(usage, stdout) < 0 ? 1 : 0;
    failure = 1;
    // NVRTC has a cache of its own, which would make a cold call look warm.
    if (std::ranges::count(chosen.suites, "first-call") > 0) setenv("CUDA_CACHE_DISABLE", "1", 1);
    report out;
    for (const std::string& suite : chosen.suites) run(suite, chosen, out);
    if (!chosen.json.empty()) out.write_json(chosen.json);
    return out.has_failures() ? 1 : 0;
  } catch (const std::exception& e) {
    std::fprintf(stderr, "shoal-bench: %s\n", e.what());
    return failure;
  }
}
