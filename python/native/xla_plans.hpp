// The plans of compiled XLA programs. XLA does not say when a program has gone, so they stay until Python releases
// them.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <utility>
#include <vector>

#include "description.hpp"

namespace healfft::python {

// The place of one description's plan on one device. A slot itself lasts as long as the process.
class PlanSlot {
 public:
  // Every call of a program comes here, so finding a slot neither reads the description nor copies it.
  static PlanSlot& of(std::span<const int64_t> words, int32_t device);
  static std::vector<std::pair<std::span<const int64_t>, PlanSlot*>> all();

  // Holds off release(), for as long as a call reads the plan.
  std::shared_lock<std::shared_mutex> use() { return std::shared_lock(in_use_); }

  // Null until there is one. Never waits for planning.
  const healfft_plan* plan() const { return plan_; }

  // The owner keeps it until release().
  void borrow(const healfft_plan* plan) {
    const auto used = use();
    const healfft_plan* none = nullptr;
    plan_.compare_exchange_strong(none, plan);
  }

  // Needs use(). A second caller waits rather than plan too, since destroying the spare plan would wait for the device.
  healfft_status fill(const Description& description) {
    const std::scoped_lock lock(planning_);
    if (plan_ != nullptr) return HEALFFT_SUCCESS;
    if (const healfft_status status = healfft_plan_create(description.desc(), &owned_)) return status;
    const healfft_plan* none = nullptr;
    plan_.compare_exchange_strong(none, owned_);  // A graph may already hold one that was borrowed meanwhile.
    return HEALFFT_SUCCESS;
  }

  // Whether there was a plan.
  bool release() {
    std::unique_lock lock(in_use_);
    const bool was_filled = plan_.exchange(nullptr) != nullptr;
    healfft_plan* owned = std::exchange(owned_, nullptr);
    lock.unlock();
    healfft_plan_destroy(owned);
    return was_filled;
  }

 private:
  struct Table;
  static Table& table();

  std::shared_mutex in_use_;
  std::mutex planning_;
  std::atomic<const healfft_plan*> plan_ = nullptr;
  healfft_plan* owned_ = nullptr;
};

struct PlanSlot::Table {
  struct Before {
    using is_transparent = void;
    bool operator()(std::span<const int64_t> a, std::span<const int64_t> b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  std::mutex mutex;
  std::map<int32_t, std::map<Words, PlanSlot, Before>> slots_by_device;
};

inline PlanSlot::Table& PlanSlot::table() {
  static auto* table = new Table;  // Programs may still run as the process exits.
  return *table;
}

inline PlanSlot& PlanSlot::of(std::span<const int64_t> words, int32_t device) {
  const std::scoped_lock lock(table().mutex);
  auto& slots = table().slots_by_device[device];
  if (const auto found = slots.find(words); found != slots.end()) return found->second;
  return slots.try_emplace(Words(words.begin(), words.end())).first->second;
}

inline std::vector<std::pair<std::span<const int64_t>, PlanSlot*>> PlanSlot::all() {
  const std::scoped_lock lock(table().mutex);
  std::vector<std::pair<std::span<const int64_t>, PlanSlot*>> found;
  for (auto& [device, slots] : table().slots_by_device) {
    for (auto& [words, slot] : slots) found.emplace_back(words, &slot);
  }
  return found;
}

}  // namespace healfft::python
