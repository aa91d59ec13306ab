#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gluesim::testing {

struct Result {
  int status = 0;  ///< 128 plus the number of a signal that ended it, as in a shell.
  std::string output;
  std::string errors;
};

struct RunOptions {
  std::string input;                               ///< For standard input.
  std::map<std::string, std::string> environment;  ///< Set on top of the test's own.
  std::filesystem::path folder;                    ///< To run in. Empty means the repository's root.
};

/// Runs the gluesim program of this build.
Result run_gluesim(const std::vector<std::string>& arguments, const RunOptions& options = {});
/// Runs a program that is on the PATH, with no shell. `gluesim` is on that PATH.
Result run_program(const std::vector<std::string>& command, const RunOptions& options = {});

/// A new empty folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The path of an entry, which need not exist.
  std::string operator/(std::string_view name) const;
  /// Writes a file, and the folders above it. Returns its path.
  std::string write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace gluesim::testing
