// What `ptxas -v` says of a kernel.
#pragma once

#include <gtest/gtest.h>

#include <regex>
#include <string>

namespace shoal::testing {

/// For the kernel of a target row.
inline constexpr int most_local_bytes = 64;

/// The stack frame in the assembler's report: spills, and arrays that missed the registers. A
/// warning there fails the test.
inline int local_bytes(const std::string& report) {
  std::smatch found;
  EXPECT_EQ(report.find("warning"), std::string::npos) << report;
  if (std::regex_search(report, found, std::regex("([0-9]+) bytes stack frame"))) {
    return std::stoi(found[1]);
  }
  ADD_FAILURE() << "no resource report in: " << report;
  return 0;
}

}  // namespace shoal::testing
