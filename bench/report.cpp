#include "report.hpp"

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "shoal/error.hpp"

namespace shoal::bench {

std::vector<figure> comparison::figures() const {
  return {{"batch", static_cast<double>(batch)},
          {"shoal_ms", shoal_ms},
          {"vendor_ms", vendor_ms},
          {"floor_ms", floor_ms},
          {"floors", shoal_ms / floor_ms},
          {"target", target > 0 ? target : NAN},
          {"speed_up", vendor_ms / shoal_ms},
          error};
}

report report::silent() {
  report made;
  made.prints_ = false;
  return made;
}

void report::begin(const std::string& title, const std::string& facts) {
  tables_.push_back({title, facts});
}

void report::add(const std::string& name, const std::vector<figure>& figures,
                 const std::vector<label>& labels) {
  table& last = tables_.back();
  last.rows.push_back({name, figures, labels});
  if (!prints_) return;
  if (last.rows.size() == 1) {
    std::printf("\n%s: %s\n%-30s", last.title.c_str(), last.facts.c_str(), "");
    for (const figure& f : figures) std::printf(" %12s", f.key.c_str());
    std::printf("\n");
  }
  std::printf("%-30s", name.c_str());
  for (const figure& f : figures) std::printf(f.value >= 1000 ? " %12.0f" : " %12.4g", f.value);
  std::printf("\n");
  std::fflush(stdout);
}

void report::list(const std::string& title, const std::vector<finding>& findings) {
  tables_.back().lists[title] = findings;
  print(title, findings);
}

void report::fail(const std::string& name, const std::string& why) {
  has_failures_ = true;
  tables_.back().lists["failures"].push_back({name, why});
  if (prints_) std::fprintf(stderr, "shoal-bench: %s failed: %s\n", name.c_str(), why.c_str());
}

void report::list_failures() { print("failures", tables_.back().lists["failures"]); }

void report::print(const std::string& title, const std::vector<finding>& findings) const {
  if (!prints_) return;
  std::printf("\n%s: %zu\n", title.c_str(), findings.size());
  for (const finding& f : findings) std::printf("  %-30s %s\n", f.name.c_str(), f.words.c_str());
  std::fflush(stdout);
}

void report::write_json(const std::string& path) const {
  using json = nlohmann::ordered_json;
  json all = json::object();
  for (const table& t : tables_) {
    if (t.rows.empty() && t.lists.empty()) continue;
    all[t.title]["facts"] = t.facts;
    for (const auto& [name, figures, labels] : t.rows) {
      json& fields = all[t.title]["rows"][name];
      for (const figure& f : figures) fields[f.key] = f.value;
      for (const label& l : labels) {
        std::visit([&](const auto& value) { fields[l.key] = value; }, l.value);
      }
    }
    for (const auto& [title, findings] : t.lists) {
      json& entries = all[t.title][title] = json::array();
      for (const finding& f : findings) entries.push_back({{"row", f.name}, {"why", f.words}});
    }
  }
  replace_file(path, all.dump(2) + "\n");
}

void replace_file(const std::string& path, const std::string& text) {
  const std::string draft = path + ".part";
  std::ofstream file(draft);
  file << text;
  file.close();
  std::error_code failure;
  if (file) std::filesystem::rename(draft, path, failure);
  if (!file || failure) {
    std::filesystem::remove(draft, failure);
    throw error("cannot write " + path);
  }
}

}  // namespace shoal::bench
