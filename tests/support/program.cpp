#include "tests/support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace gluesim::testing {

Result run_program(const std::vector<std::string>& command, const RunOptions& options) {
  const TemporaryFolder streams;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, streams.write("input", options.input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, streams.write("output", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, streams.write("errors", "").c_str(), O_WRONLY, 0);
  if (!options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());

  const char* path = std::getenv("PATH");
  std::vector<std::string> words = {"env", std::string("PATH=" PROGRAM_FOLDER ":") + (path ? path : "")};
  for (const auto& [name, value] : options.environment) words.emplace_back(name).append("=").append(value);
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  pid_t child = 0;
  const int error = posix_spawnp(&child, "env", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.read("output"),
          streams.read("errors")};
}

Result run_gluesim(const std::vector<std::string>& arguments, const RunOptions& options) {
  std::vector<std::string> command = {PROGRAM_FOLDER "/gluesim"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command, options);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "gluesim-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::operator/(std::string_view name) const { return path_ / name; }

std::string TemporaryFolder::write(std::string_view name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  return *this / name;
}

std::string TemporaryFolder::read(std::string_view name) const {
  const std::ifstream file(path_ / name, std::ios::binary);
  if (!file) throw std::runtime_error("no such file: " + *this / name);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

}  // namespace gluesim::testing
