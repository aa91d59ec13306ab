#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "models/whatif/goal.h"
#include "models/whatif/predict.h"

namespace gluesim::whatif {

constexpr std::size_t max_sweep_size = 100'000;

/// The configurations to try: every type and count on every variant. With no counts the sweep chooses
/// them, and the types too if there are none. With counts and no types, the recorded type is kept.
struct SweepSpace {
  std::vector<std::string> worker_types;  ///< "all" stands for every batch type.
  std::vector<int> workers;
  /// Everything but the type and count. None means the recorded settings. Where neither types nor counts
  /// are given, a variant that leaves Auto Scaling open is tried both ways.
  std::vector<workload::Config> variants;
  /// Just these, each laid over every variant, in place of the types and counts.
  std::vector<workload::Config> candidates;
  bool keeps_type = false;  ///< Where the sweep would choose the types, it tries only today's.
};

struct SweepOptions {
  /// Ranges for the frontier and every named pick. Without this, only where a deadline needs them.
  bool ranges = true;
  /// Simulates every configuration, with its range. It is slower, and recommends the same.
  bool exhaustive = false;
  /// About how many tasks it may simulate for counts and ranges that cannot change the recommendation.
  std::int64_t effort = 2'000'000;
  int threads = 0;  ///< Zero means one for each core. The result does not depend on it.
};

struct Candidate {
  Prediction prediction;  ///< Without stages. Ranges are drawn only where they matter.
  bool on_frontier = false;
  std::optional<Note> ruled_out;  ///< Why it cannot be recommended.
  bool screened = false;  ///< Only a few rounds of the job's loop were simulated. Never so for a named pick.
};

/// One prediction less another. The ranges are over the draws that the two share.
struct Difference {
  Duration time{};
  Interval<Duration> time_range;
  Usd cost;
  Interval<Usd> cost_range;
  bool time_too_close = false, cost_too_close = false;  ///< The range holds zero.
};

struct Comparison {
  std::size_t candidate = 0, against = 0;
  Difference difference;
};

/// The one real run that would do most to settle the choice.
struct Trial {
  std::size_t candidate = 0;
  std::string reason;
};

/// A candidate that looks better than the pick, and why it is not the pick.
struct Alternative {
  std::size_t candidate = 0;
  Note risk;
};

/// Each std::size_t is a position in `candidates`.
struct Sweep {
  Prediction today;  ///< The recorded cluster, on the data and assumptions of the question.
  std::vector<Candidate> candidates;
  std::vector<std::size_t> frontier;  ///< Sound candidates that none beats on time and cost, cheapest first.
  /// By the rule in goal.h. Nothing where none meets the goal, or today's stays and was not listed.
  std::optional<std::size_t> recommended;
  bool keeps_today = false;
  bool is_judged = true;          ///< False where the evidence supports no pick at all.
  std::optional<Savings> saving;  ///< Nothing against a run that fails.
  std::optional<double> runs_per_month;
  /// What the predicted run must end within, for the heavy runs to meet the goal's deadline.
  std::optional<Duration> deadline;
  std::vector<Alternative> alternatives;
  std::string reason;  ///< What it is best at ("Cheapest within 30m"), or why nothing is recommended.
  std::optional<std::size_t> cheapest, fastest;
  std::optional<std::size_t> same_type;  ///< The best change of the worker count alone.
  /// With no deadline or budget: up to 10% slower than the goal allows, and at least that much cheaper than
  /// `recommended`.
  std::optional<std::size_t> nearly_as_fast;
  std::optional<std::size_t> plateau;  ///< More workers of its type than this buy nothing.
  std::optional<Prediction> flex;      ///< A separate offer, where the question did not name a class.
  std::optional<Duration> suggested_timeout;
  std::optional<Trial> trial;
  std::vector<Comparison> comparisons;  ///< For SweepSpace::candidates: each against the best.
  std::size_t bounded = 0;              ///< Configurations not simulated, since none of them could be picked.
  std::vector<std::string> skipped;     ///< Combinations that Glue refuses, and why.
  Notes notes;
  /// False for a log of one machine, where `today` is only the smallest cluster and nothing is saved against
  /// it.
  bool has_today = true;
};

/// The same inputs give the same result on any number of threads, and with any seed. Throws InputError for a
/// stream, and when Glue allows none of the configurations.
Sweep sweep(const workload::Workload& workload, const SweepSpace& space = {}, const Goal& goal = {},
            const SweepOptions& options = {}, const glue::Catalogue& catalogue = glue::built_in_catalogue());

Difference difference(const Prediction& of, const Prediction& from);

/// The share of a prediction's draws that end within the deadline. Nothing without a range.
std::optional<double> chance_within(const Prediction& prediction, Duration deadline);

}  // namespace gluesim::whatif
