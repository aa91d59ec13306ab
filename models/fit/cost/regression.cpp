#include "models/fit/cost/regression.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "models/base/statistics.h"

namespace gluesim::fit {
namespace {

constexpr int most_terms = 12;
using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most_terms, 1>;
using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most_terms, most_terms>;

Eigen::Map<const Vector> row_of(const Observations& observations, std::size_t row, Eigen::Index terms) {
  return {&observations.x[row * terms], terms};
}

/// Solves for steps from the priors, in units of their deviations. A step that would take a coefficient
/// below zero is held there, and the rest are solved again.
Vector solve_bounded(Square normal, Vector right, const Vector& lowest) {
  for (Eigen::Index round = 0;; ++round) {
    Vector steps = normal.llt().solve(right);
    Eigen::Index worst = 0;
    if ((steps - lowest).minCoeff(&worst) >= -1e-9 || round == right.size()) return steps;
    right -= normal.col(worst) * lowest[worst];
    normal.row(worst).setZero();
    normal.col(worst).setZero();
    normal(worst, worst) = 1;
    right[worst] = lowest[worst];
  }
}

/// The observations in units of their noise and of the priors' deviations. Most columns are all zero, as a
/// scan has no shuffle blocks, and those are left out.
class Scaled {
 public:
  Scaled(const Observations& observations, const Vector& start, const Vector& deviation)
      : terms_(start.size()) {
    const std::size_t rows = observations.y.size();
    for (Eigen::Index j = 0; j < terms_; ++j) {
      for (std::size_t i = 0; i < rows && deviation[j] != 0; ++i) {
        if (row_of(observations, i, terms_)[j] == 0) continue;
        columns_[width_++] = j;
        break;
      }
    }
    cells_.reserve(rows * (width_ + 1));
    for (std::size_t i = 0; i < rows; ++i) {
      const auto row = row_of(observations, i, terms_);
      for (std::size_t j = 0; j < width_; ++j)
        cells_.push_back(row[columns_[j]] * deviation[columns_[j]] / observations.noise[i]);
      cells_.push_back((observations.y[i] - row.dot(start)) / observations.noise[i]);
    }
  }

  /// Both sides of the normal equations, the priors included.
  std::pair<Square, Vector> equations(const std::vector<double>& weights) const {
    std::array<std::array<double, most_terms + 1>, most_terms> sums{};
    for (std::size_t j = 0; j < width_; ++j) sums[j][j] = 1;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const double* row = &cells_[i * (width_ + 1)];
      for (std::size_t j = 0; j < width_; ++j) {
        const double weighted = weights[i] * row[j];
        for (std::size_t k = 0; k <= width_; ++k) sums[j][k] += weighted * row[k];
      }
    }
    Square normal = Square::Identity(terms_, terms_);
    Vector right = Vector::Zero(terms_);
    for (std::size_t j = 0; j < width_; ++j) {
      for (std::size_t k = 0; k < width_; ++k) normal(columns_[j], columns_[k]) = sums[j][k];
      right[columns_[j]] = sums[j][width_];
    }
    return {normal, right};
  }

 private:
  Eigen::Index terms_;
  std::array<Eigen::Index, most_terms> columns_{};
  std::size_t width_ = 0;
  std::vector<double> cells_;  ///< Row by row: the columns, and then what the priors leave of y.
};

/// Huber's, for the errors that these coefficients leave.
std::vector<double> weights_for(const Observations& observations, const Vector& coefficients) {
  constexpr double huber_threshold = 1.345;
  std::vector<double> errors(observations.y.size());
  for (std::size_t i = 0; i < errors.size(); ++i) {
    errors[i] = std::abs(observations.y[i] - row_of(observations, i, coefficients.size()).dot(coefficients)) /
                observations.noise[i];
  }
  const double limit = std::max(1e-9, huber_threshold * 1.4826 * median(errors));
  for (double& error : errors) error = error > limit ? limit / error : 1;
  return errors;
}

}  // namespace

std::vector<double> regress(const Observations& observations, const std::vector<Prior>& priors) {
  const auto terms = std::ssize(priors);
  const std::size_t rows = observations.y.size();
  Vector start(terms);
  Vector deviation(terms);
  Vector lowest(terms);
  for (Eigen::Index j = 0; j < terms; ++j) {
    start[j] = priors[j].value;
    deviation[j] = priors[j].deviation;
    lowest[j] = deviation[j] > 0 ? -start[j] / deviation[j] : 0;
  }
  const Scaled scaled(observations, start, deviation);

  const int rounds = rows > 4 ? 3 : 1;  // So few show no stragglers.
  Vector coefficients = start;
  std::vector<double> weights(rows, 1.0);
  for (int round = 0; round < rounds; ++round) {
    if (round > 0) weights = weights_for(observations, coefficients);
    const auto [normal, right] = scaled.equations(weights);
    coefficients = (start + solve_bounded(normal, right, lowest).cwiseProduct(deviation)).cwiseMax(0.0);
  }
  return {coefficients.data(), coefficients.data() + terms};
}

}  // namespace gluesim::fit
