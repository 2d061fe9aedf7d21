#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace nostos {

/// Lends copies of something that only one thread at a time can use, and makes as many as are wanted at once. A thread
/// gets back one that it has had, which is in its cache, and not one that is in another's.
template <class T>
class Spares {
 public:
  struct GiveBack {
    void operator()(T* copy) const {
      std::unique_ptr<T> returned(copy);
      const std::scoped_lock lock(owner->mutex_);
      if (owner->idle_.size() < kMostIdle) owner->idle_.push_back({std::move(returned), user});
    }
    Spares* owner = nullptr;
    std::thread::id user;
  };
  using Loan = std::unique_ptr<T, GiveBack>;

  explicit Spares(std::function<std::unique_ptr<T>()> make) : make_(std::move(make)) {}

  /// Any thread.
  Loan borrow() {
    constexpr std::size_t kMostIdleForOthers = 4;
    const std::thread::id user = std::this_thread::get_id();
    const std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(idle_, user, &Idle::user);
    if (found == idle_.end() && idle_.size() <= kMostIdleForOthers) {
      // So that giving back never allocates.
      idle_.reserve(kMostIdle);
      return {make_().release(), {this, user}};
    }
    if (found == idle_.end()) found = idle_.begin();
    Loan loan(found->copy.release(), {this, user});
    idle_.erase(found);
    return loan;
  }

 private:
  static constexpr std::size_t kMostIdle = 16;

  struct Idle {
    std::unique_ptr<T> copy;
    std::thread::id user;
  };

  std::function<std::unique_ptr<T>()> make_;
  std::mutex mutex_;
  std::vector<Idle> idle_;
};

}  // namespace nostos
