// Where C meets C++: arguments are checked on the way in, and exceptions become statuses on the way out.
#pragma once

#include <lamina/lamina.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <lamina/lamina.hpp>

namespace lamina::c {

/// The status of the exception being handled, whose message becomes the thread's last.
lamina_status status_of_exception() noexcept;

template <class Action>
lamina_status guarded(const Action& action) noexcept try {
  action();
  return LAMINA_OK;
} catch (...) {
  return status_of_exception();
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer != nullptr) return pointer;
  throw ArgumentError("the argument \"" + std::string{name} + "\" is null; pass one that was created");
}

/// An empty list may be null.
template <class T>
std::span<T> list(T* first, std::size_t count, std::string_view name) {
  if (first != nullptr || count == 0) return {first, count};
  throw ArgumentError("the argument \"" + std::string{name} + "\" is null, and its count is " +
                      std::to_string(count) + "; pass that many, or a count of 0");
}

/// Hands out the handle that `make` returns. After a failure it is null, and so safe to destroy.
template <class Handle, class Make>
lamina_status create(Handle** handle, std::string_view name, const Make& make) noexcept {
  return guarded([&] {
    *required(handle, name) = nullptr;
    *handle = std::make_unique<Handle>(Handle{make()}).release();
  });
}

/// A share of an OpenCL object, as the cl::CommandQueue, cl::Buffer or cl::Event that releases it.
template <class Owner, class Handle>
Owner retained(Handle handle, std::string_view name) {
  return Owner{required(handle, name), /*retainObject=*/true};
}

// C counts the types from 1, so that one that was never set is an error.
constexpr lamina_type c_type(ElementType type) { return static_cast<lamina_type>(type) + 1; }
static_assert(c_type(ElementType::boolean) == LAMINA_BOOL && c_type(ElementType::float64) == LAMINA_FLOAT64);

inline ElementType element_type(lamina_type type) {
  if (type >= LAMINA_BOOL && type <= LAMINA_FLOAT64) return static_cast<ElementType>(type - 1);
  throw ArgumentError(std::to_string(type) + " is no element type; pass one such as LAMINA_FLOAT32");
}

}  // namespace lamina::c
