#include "models/platform/private_folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

#include "models/base/error.h"

namespace gluesim {
namespace {

/// Starts a process that removes the folder once the pipe closes. Returns its id, or zero. A fork() would
/// copy the whole of the program that uses the library, and run its handlers.
pid_t remove_when_closed(int pipe, std::string folder) {
  std::string shell = "/bin/sh", option = "-c", script = R"(read -r _; exec /bin/rm -rf -- "$0")";
  const std::array<char*, 5> words{shell.data(), option.data(), script.data(), folder.data(), nullptr};
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, pipe, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t own_group;  // Out of Ctrl-C's reach.
  posix_spawnattr_init(&own_group);
  posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int refused = posix_spawn(&child, shell.c_str(), &streams, &own_group, words.data(), environ);
  posix_spawnattr_destroy(&own_group);
  posix_spawn_file_actions_destroy(&streams);
  return refused == 0 ? child : 0;
}

}  // namespace

PrivateFolder::PrivateFolder() {
  std::error_code error;
  std::string folder = (std::filesystem::temp_directory_path(error) / "gluesim-XXXXXX").string();
  std::array<int, 2> ends{};
  if (error || mkdtemp(folder.data()) == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw InputError("cannot make a temporary folder; set TMPDIR to a folder that you can write to");
  }
  path_ = folder;
  sweeper_ = remove_when_closed(ends[0], folder);
  close(ends[0]);
  lifeline_ = ends[1];
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  if (sweeper_ > 0) {
    kill(sweeper_, SIGKILL);  // A child of this process may hold the pipe open.
    while (waitpid(sweeper_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  close(lifeline_);
}

}  // namespace gluesim
