// Results, printed as they come and kept for the JSON file.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace shoal::bench {

struct figure {
  std::string key;
  double value;
};

/// Says what a row is. It goes to the JSON file and is not printed.
struct label {
  std::string key;
  std::variant<std::string, long long> value;
};

/// A remark on the row with that name.
struct finding {
  std::string name, words;
};

/// A batch on the GPU, timed beside the vendor's routine and the floor. A target of 0 is none.
struct comparison {
  long long batch;
  double shoal_ms, vendor_ms, floor_ms, target;
  figure error;

  std::vector<figure> figures() const;
};

class report {
 public:
  struct line {
    std::string name;
    std::vector<figure> figures;
    std::vector<label> labels;
  };
  struct table {
    std::string title, facts;
    std::vector<line> rows = {};
    std::map<std::string, std::vector<finding>> lists = {};
  };

  /// One that keeps its results and prints nothing.
  static report silent();

  /// Starts a table. `facts` describe the machine and the run.
  void begin(const std::string& title, const std::string& facts);
  /// The rows of one table have the same keys.
  void add(const std::string& name, const std::vector<figure>& figures,
           const std::vector<label>& labels = {});
  /// Follows the table's rows with a list, which may be empty.
  void list(const std::string& title, const std::vector<finding>& findings);
  /// Notes a failure that does not end the run, for the table's list of "failures".
  void fail(const std::string& name, const std::string& why);
  void list_failures();

  const table& current() const { return tables_.back(); }
  bool has_failures() const { return has_failures_; }
  void write_json(const std::string& path) const;

 private:
  void print(const std::string& title, const std::vector<finding>& findings) const;

  std::vector<table> tables_;
  bool prints_ = true;
  bool has_failures_ = false;
};

/// Writes under another name and renames, so that a failure leaves the old file whole.
void replace_file(const std::string& path, const std::string& text);

}  // namespace shoal::bench
