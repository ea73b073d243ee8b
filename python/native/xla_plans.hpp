// The plans of compiled XLA programs. XLA does not say when a program has gone, so they stay until Python releases
// them.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <vector>

#include "owners.hpp"

namespace healfft::python {

// The place of one description's plan on one device.
class PlanSlot {
 public:
  // Holds off release(), for as long as a call reads the plan.
  std::shared_lock<std::shared_mutex> use() { return std::shared_lock(in_use_); }

  // The owner keeps it until release().
  void borrow(const healfft_plan* plan) {
    const auto used = use();
    const healfft_plan* none = nullptr;
    plan_.compare_exchange_strong(none, plan);
  }

  // Needs use(). A second caller waits rather than plan too, since destroying the spare plan would wait for the device.
  const healfft_plan* plan(std::span<const int64_t> words, int32_t device) {
    if (plan_ != nullptr) return plan_;  // On a GPU, every run of a program comes here twice.
    const std::scoped_lock lock(planning_);
    if (plan_ != nullptr) return plan_;
    healfft_plan* made = nullptr;
    check(healfft_plan_create(Description(words, device).desc(), &made));
    owned_.reset(made);
    const healfft_plan* none = nullptr;
    plan_.compare_exchange_strong(none, made);  // A graph may already hold one that was borrowed meanwhile.
    return plan_;
  }

  // Whether there was a plan. One that the slot has made goes with the slot.
  bool release() {
    const std::unique_lock lock(in_use_);
    return plan_.exchange(nullptr) != nullptr;
  }

 private:
  struct Destroy {
    void operator()(healfft_plan* plan) const { healfft_plan_destroy(plan); }
  };

  std::shared_mutex in_use_;
  std::mutex planning_;
  std::atomic<const healfft_plan*> plan_ = nullptr;
  std::unique_ptr<healfft_plan, Destroy> owned_;
};

class PlanTable {
 public:
  static PlanTable& instance() {
    static auto* table = new PlanTable;  // Programs may still run as the process exits.
    return *table;
  }

  // Every call of a program comes here, so finding a slot neither reads the description nor copies it.
  // Unless `is_kept`, a new one lasts only while the caller holds it.
  std::shared_ptr<PlanSlot> slot(std::span<const int64_t> words, int32_t device, bool is_kept = true) {
    const std::scoped_lock lock(mutex_);
    auto found = slots_.find(words);
    if (found != slots_.end() && found->second.contains(device)) return found->second[device];
    if (!is_kept) return std::make_shared<PlanSlot>();
    return slots_[Words(words.begin(), words.end())][device] = std::make_shared<PlanSlot>();
  }

  std::vector<Words> descriptions() {
    const std::scoped_lock lock(mutex_);
    std::vector<Words> all;
    all.reserve(slots_.size());
    for (const auto& [words, slots] : slots_) all.push_back(words);
    return all;
  }

  // Drops a description's plans on all devices, and counts them. It waits for the calls that are reading them.
  size_t release(const Words& words) {
    std::unique_lock lock(mutex_);
    const auto entry = slots_.extract(words);
    lock.unlock();
    if (entry.empty()) return 0;
    return std::ranges::count_if(entry.mapped(), [](const auto& on_device) { return on_device.second->release(); });
  }

 private:
  struct Before {
    using is_transparent = void;
    bool operator()(std::span<const int64_t> a, std::span<const int64_t> b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  std::mutex mutex_;
  std::map<Words, std::map<int32_t, std::shared_ptr<PlanSlot>>, Before> slots_;
};

}  // namespace healfft::python
