#include "rows.hpp"

#include <algorithm>
#include <array>
#include <regex>

namespace shoal::bench {
namespace {

using enum scalar_type;

row spd(scalar_type type, index_t n, int log_count, double target) {
  return {routine::solve_spd, type, n, n, 1, index_t{1} << log_count, target};
}

row general(scalar_type type, index_t n, int log_count, double target) {
  return {routine::solve, type, n, n, 1, index_t{1} << log_count, target};
}

row fit(scalar_type type, index_t m, index_t n, int log_count, double target) {
  return {routine::lstsq, type, m, n, 1, index_t{1} << log_count, target};
}

std::vector<row> in_both_orders(const std::vector<row>& shapes) {
  std::vector<row> rows;
  for (row r : shapes) {
    rows.push_back(r);
    r.order = layout::col_major;
    rows.push_back(r);
  }
  return rows;
}

}  // namespace

std::string row::name() const {
  std::string text = std::string(detail::name(what)) + " " + short_name(type) + " ";
  if (what == routine::lstsq) text += std::to_string(m) + "x";
  text += std::to_string(n);
  if (k != 1) text += " k" + std::to_string(k);
  text += order == layout::row_major ? " row" : " col";
  return has_chosen_batch ? text + " @" + std::to_string(count) : text;
}

double row::bytes() const {
  index_t entries = m * n + m * k + n * k;
  if (is_spectral()) entries = (what == routine::svd ? 3 : 2) * n * n + n;
  return static_cast<double>(count * entries * detail::bytes_of(type));
}

std::vector<row> gpu_rows() {
  return in_both_orders(
      {spd(f64, 6, 20, 1.2), spd(f32, 16, 18, 1.3), spd(f32, 32, 16, 2), spd(f64, 16, 18, 1.15),
       spd(f64, 32, 16, 1.2), spd(f32, 64, 14, 2.8), spd(f64, 64, 14, 3), spd(f32, 128, 12, 4.5),
       general(f64, 6, 20, 1.3), general(f32, 16, 18, 2.1), general(f32, 32, 16, 3.5),
       general(f32, 64, 14, 7), general(f32, 128, 12, 12), fit(f32, 32, 4, 20, 1.4),
       fit(f64, 64, 8, 18, 1.5), fit(f32, 256, 16, 15, 2.2), fit(f32, 1024, 32, 12, 5)});
}

std::vector<row> spectral_rows() {
  const auto of = [](routine what, index_t n, int log_count, double target) {
    return row{what, f32, n, n, 1, index_t{1} << log_count, target};
  };
  using enum routine;
  return in_both_orders({of(eigh, 3, 20, 2), of(eigh, 16, 16, 18), of(eigh, 32, 14, 45),
                         of(svd, 3, 20, 2), of(svd, 16, 16, 25), of(svd, 32, 14, 45)});
}

std::vector<row> large_rows() {
  std::vector rows{
      spd(f32, 320, 10, 0),        spd(f64, 256, 10, 0),        spd(f64, 1024, 4, 0),
      spd(f32, 257, 0, 0),         spd(f32, 512, 0, 0),         spd(f64, 4096, 0, 0),
      general(f32, 256, 11, 0),    general(f64, 256, 10, 0),    general(f32, 512, 9, 0),
      general(f64, 1024, 4, 0),    general(f64, 1024, 0, 0),    general(f64, 4096, 0, 0),
      fit(f64, 512, 128, 9, 0),    fit(f64, 2048, 512, 0, 0),   fit(f32, 1 << 22, 8, 0, 0),
      fit(f64, 1 << 19, 32, 0, 0), fit(f32, 1 << 20, 40, 0, 0), fit(f32, 30000, 500, 0, 0),
      fit(f32, 8192, 2048, 0, 0),  fit(f64, 4096, 4096, 0, 0)};
  for (row& r : rows) r.has_chosen_batch = true;
  return rows;
}

std::vector<row> cpu_rows() {
  return in_both_orders({spd(f64, 6, 19, 5), spd(f64, 16, 16, 3), spd(f64, 32, 14, 2),
                         fit(f64, 32, 4, 17, 3), fit(f64, 64, 8, 15, 3)});
}

std::vector<row> custom_rows(const std::string& description) {
  const std::string size = "([1-9][0-9]{0,7})";
  const std::regex form("(solve|solve_spd|lstsq|eigh|svd),(f32|f64|c64|c128),(?:" + size + "x)?" +
                        size + "(?:," + size + ")?(?:@" + size + ")?");
  std::smatch found;
  if (!std::regex_match(description, found, form) || (found[1] == "lstsq") != found[3].matched) {
    throw error("--shape is \"" + description +
                "\"; expected something like solve_spd,f32,20 or lstsq,f64,100x10,4");
  }
  constexpr std::array routines{routine::solve, routine::solve_spd, routine::lstsq, routine::eigh,
                                routine::svd};
  constexpr std::array types{f32, f64, c64, c128};
  const auto number = [&](int group, index_t otherwise) {
    return found[group].matched ? std::stoll(found[group]) : otherwise;
  };
  const index_t n = number(4, 0);
  row r{*std::ranges::find(routines, found.str(1), [](routine what) { return detail::name(what); }),
        *std::ranges::find(types, found.str(2), short_name),
        number(3, n),
        n,
        number(5, 1),
        1};
  constexpr double batch_bytes = 4e8;
  const double each = r.bytes();
  r.count = number(6, static_cast<index_t>(batch_bytes / each));
  r.has_chosen_batch = found[6].matched;
  if (each > batch_bytes || each * static_cast<double>(r.count) > 10 * batch_bytes || r.m < r.n) {
    throw error("--shape is \"" + description +
                "\"; expected m >= n, at most 400 MB a problem and 4 GB in all");
  }
  return in_both_orders({r});
}

}  // namespace shoal::bench
