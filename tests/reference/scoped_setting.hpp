#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace shoal::reference {

/// Sets an environment variable for as long as it lives.
class scoped_setting {
 public:
  scoped_setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) before_ = old;
    setenv(name, value.c_str(), 1);
  }
  scoped_setting(const scoped_setting&) = delete;
  scoped_setting& operator=(const scoped_setting&) = delete;
  ~scoped_setting() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace shoal::reference
