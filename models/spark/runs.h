#pragma once

#include <cstddef>
#include <iterator>
#include <vector>

namespace gluesim::spark {

/// A list that keeps equal neighbours once. A terabyte scan has thousands of tasks and a handful of kinds.
template <class T>
class Runs {
 public:
  struct Run {
    T value{};
    std::size_t count = 1;
  };

  /// Visits every item, and so takes as long as a plain list.
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;

    explicit Iterator(const Run* run = nullptr) : run_(run) {}
    const T& operator*() const { return run_->value; }
    Iterator& operator++() {
      if (++passed_ == run_->count) *this = Iterator(run_ + 1);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Run* run_;
    std::size_t passed_ = 0;
  };

  Runs() = default;
  Runs(std::size_t count, const T& value) { add(value, count); }

  /// In this form the compiler keeps the value in registers, which makes it several times as fast.
  [[gnu::always_inline]] void add(T value, std::size_t count = 1) {
    if (count == 0) return;
    size_ += count;
    if (!runs_.empty() && runs_.back().value == value) {
      runs_.back().count += count;
    } else {
      Run& run = runs_.emplace_back();
      run.value = value;
      run.count = count;
    }
  }
  void add_all(const Runs& more) {
    for (const Run& run : more.runs_) add(run.value, run.count);
  }
  void reserve(std::size_t runs) { runs_.reserve(runs); }

  /// `change` gets a reference to each run's value.
  template <class Change>
  void change_each(Change change) {
    for (Run& run : runs_) change(run.value);
  }
  /// Of `amount(item)`, over every item.
  template <class Amount>
  double sum(Amount amount) const {
    double total = 0;
    for (const Run& run : runs_) total += amount(run.value) * static_cast<double>(run.count);
    return total;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const std::vector<Run>& runs() const { return runs_; }
  const T& front() const { return runs_.front().value; }
  const T& back() const { return runs_.back().value; }
  Iterator begin() const { return Iterator(runs_.data()); }
  Iterator end() const { return Iterator(runs_.data() + runs_.size()); }

 private:
  std::vector<Run> runs_;
  std::size_t size_ = 0;
};

}  // namespace gluesim::spark
