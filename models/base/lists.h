#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace gluesim {

/// Appends the item unless the list has it. For short lists whose order matters, such as warnings.
template <class T, class Item>
void add_once(std::vector<T>& list, Item&& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.emplace_back(std::forward<Item>(item));
}

template <class T>
void add_each_once(std::vector<T>& list, const std::vector<T>& items) {
  for (const T& item : items) add_once(list, item);
}

}  // namespace gluesim
