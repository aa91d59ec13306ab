#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "models/inputs/aws/fetch.h"

namespace gluesim::inputs {

struct FetchedAccount {
  std::vector<FetchedJob> jobs;
  std::size_t kept = 0;                ///< The jobs that an unfinished fetch had brought already.
  std::vector<std::string> pipelines;  ///< Their names.
  std::vector<std::string> problems;   ///< With the pipelines.
};

/// Every job, and every workflow and state machine that runs one. It goes on from where a fetch of the same
/// runs into `root` stopped in the last day. A job that AWS refuses stops no other. Throws InputError for
/// bad credentials, and when AWS goes on throttling for about a minute.
FetchedAccount fetch_account(AwsCli aws, RunChoice choice, const std::filesystem::path& root);

}  // namespace gluesim::inputs
