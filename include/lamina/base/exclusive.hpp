#pragma once

#include <mutex>
#include <utility>

namespace lamina::detail {

/// An object that one thread uses at a time: it can only be reached through its lock.
template <class T, class Mutex = std::mutex>
class Exclusive {
 public:
  class Locked {
   public:
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }

   private:
    friend Exclusive;
    explicit Locked(Exclusive& owner) : lock_(owner.mutex_), object_(&owner.object_) {}

    std::lock_guard<Mutex> lock_;
    T* object_;
  };

  template <class... Arguments>
  explicit Exclusive(Arguments&&... arguments) : object_(std::forward<Arguments>(arguments)...) {}

  [[nodiscard]] Locked lock() { return Locked{*this}; }

 private:
  Mutex mutex_;
  T object_;
};

}  // namespace lamina::detail
