#pragma once

#include <fmt/core.h>

#include <array>
#include <string>
#include <string_view>

/// Written scenarios of any size. Each grows in one way and keeps the rest as it is.
namespace gluesim::bench {

inline std::string scenario_on(int workers, std::string_view body) {
  return fmt::format(R"({{"cluster": {{"worker_type": "G.1X", "workers": {}, "timeout": "7d"}},)"
                     "\n{},\n"
                     R"("expect": {{"outcome": "succeeds"}}}})"
                     "\n",
                     workers, body);
}

inline std::string stage(int number, int tasks, std::string_view after) {
  return fmt::format(
      R"({}{{"name": "s{}", "tasks": {}, "time": {{"min": "1s", "max": "3s"}}, "after": [{}]}})",
      number == 0 ? "" : ",\n", number, tasks, after);
}

/// A scan, a join and a write, with about this many scan tasks.
inline std::string many_tasks(int tasks) {
  return scenario_on(
      101, fmt::format(R"("sources": {{"facts": {{"format": "parquet", "files": {}, "file_size": "100 MB"}},
  "small": {{"format": "parquet", "size": "1 MB"}}}},
"steps": [{{"read": "facts"}}, {{"join": "small"}}, {{"filter": "0.01%"}}, {{"distinct": 1}}, {{"write": "out"}}])",
                       tasks));
}

/// A tangled graph: each stage waits for two of the twenty before it.
inline std::string many_stages(int stages) {
  std::string list;
  for (int i = 0; i < stages; ++i) {
    list +=
        stage(i, 20, i < 20 ? "" : fmt::format(R"("s{}", "s{}")", i - 1 - i * 7 % 10, i - 11 - i * 3 % 10));
  }
  return scenario_on(26, "\"stages\": [\n" + list + "]");
}

/// Stages that are all ready at once.
inline std::string many_ready_stages(int stages) {
  std::string list;
  for (int i = 0; i < stages; ++i) list += stage(i, 20, "");
  return scenario_on(26, "\"stages\": [\n" + list + "]");
}

/// One action after another, each with a broadcast join and a shuffle.
inline std::string many_jobs(int jobs) {
  return scenario_on(
      11, fmt::format(R"("sources": {{"facts": {{"format": "parquet", "size": "100 MB", "files": 20}},
  "small": {{"format": "parquet", "size": "1 MB"}}}},
"steps": [{{"repeat": {}, "steps": [
  {{"read": "facts"}}, {{"join": "small"}}, {{"aggregate": true, "groups": 100}}, {{"write": "out"}}]}}])",
                      jobs));
}

/// Ten stages in a row, which fill the cluster twice over whatever its size.
inline std::string many_executors(int executors) {
  std::string list;
  for (int i = 0; i < 10; ++i) list += stage(i, 8 * executors, i == 0 ? "" : fmt::format(R"("s{}")", i - 1));
  return scenario_on(executors + 1, "\"stages\": [\n" + list + "]");
}

struct Graph {
  std::string_view name;
  std::string (*generate)(int size);
  int usual_size;
};

constexpr std::array<Graph, 5> graphs = {{{"tasks", many_tasks, 50'000},
                                          {"stages", many_stages, 1000},
                                          {"ready-stages", many_ready_stages, 1000},
                                          {"jobs", many_jobs, 500},
                                          {"executors", many_executors, 300}}};

}  // namespace gluesim::bench
