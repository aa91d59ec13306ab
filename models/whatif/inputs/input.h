#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/base/private_folder.h"
#include "models/glue/catalogue.h"
#include "models/recording/event_log.h"
#include "models/recording/run_records.h"
#include "models/workload/workload.h"

/// Everything here throws InputError.
namespace gluesim::whatif {

/// An event log or a driver log, AWS's records, or a scenario.
using Input = std::variant<recording::Recording, recording::Records, workload::Workload>;

/// Reads one file, rolling folder, s3:// URL or "-", whose kind it tells by content.
Input read_input(const std::string& path, const glue::Catalogue& catalogue = glue::built_in_catalogue(),
                 const recording::ReadOptions& options = {});

/// The files and rolling folders that a path stands for: itself, or those in and below a folder or S3 prefix.
/// What is on S3 is copied to a temporary folder, which lasts as long as this does.
class InputSet {
 public:
  /// Is given an input's path below the folder.
  using Filter = std::function<bool(std::string_view)>;

  /// Has no inputs of its own, but can read any.
  InputSet() = default;
  /// Without a filter the inputs are to be one job's, so a very large prefix is refused.
  explicit InputSet(const std::string& path, const Filter& wanted = {});

  /// In order. Each starts with the path that was given.
  const std::vector<std::string>& names() const { return names_; }

  /// Reads one of names(), or any other input. Safe to call from many threads.
  Input read(const std::string& name, const glue::Catalogue& catalogue,
             const recording::ReadOptions& options) const;

 private:
  void copy_from_s3(const Filter& wanted);

  std::string root_;
  std::shared_ptr<const PrivateFolder> folder_;
  std::optional<std::string> copy_;  ///< Where root_ is on disk, if it is on S3.
  std::vector<std::string> names_;
};

}  // namespace gluesim::whatif
