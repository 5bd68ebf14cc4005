// Sends values from a running kernel to the host. docs/channels.md is the manual.
#pragma once

#include <devprint/detail/message.hpp>
#include <devprint/detail/traits.hpp>

namespace devprint {

#ifdef DEVPRINT_HAS_HOST
// While this lives, a channel's values go to its callback.
class subscription {
 public:
  // `owned` is passed to `receive`, and at the end to `destroy`.
  subscription(const char* name, size_t value_size, devprint_value_callback receive, void* owned,
               void (*destroy)(void*))
      : handle_(devprint_subscribe(name, value_size, receive, owned)),
        owned_(owned),
        destroy_(destroy) {}
  subscription(subscription&& other) noexcept
      : handle_(other.handle_), owned_(other.owned_), destroy_(other.destroy_) {
    other.handle_ = nullptr;
    other.owned_ = nullptr;
  }
  subscription(const subscription&) = delete;
  subscription& operator=(const subscription&) = delete;
  // Delivers the values that have been sent.
  ~subscription() {
    if (handle_ != nullptr) devprint_unsubscribe(handle_);
    if (owned_ != nullptr) destroy_(owned_);
  }

  // False if it could not be made; the reason is then on stderr.
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  devprint_subscription* handle_;
  void* owned_;
  void (*destroy_)(void*);
};
#endif

// Channels of one name are the same channel, in any module and in Python.
template <class T>
class channel {
  static_assert(__is_trivially_copyable(T),
                "devprint: a channel's type must be trivially copyable");

 public:
  template <detail::size_type Size>
  DEVPRINT_INLINE constexpr explicit channel(const char (&name)[Size]) {
    static_assert(Size <= sizeof name_ + 1, "devprint: a channel's name may have at most 32 bytes");
    for (wire::u32 at = 0; at + 1 < Size && name[at] != 0; ++at) {
      name_[at / wire::word_bytes] |= wire::u64{static_cast<wire::u8>(name[at])}
                                      << (8 * (at % wire::word_bytes));
    }
  }

  // Waits if the host is behind.
  DEVPRINT_INLINE void send(T value) const {
    wire::u64 words[(sizeof(T) + wire::word_bytes - 1) / wire::word_bytes] = {};
    memcpy(words, &value, sizeof(T));
    detail::message out(wire::label::is_value, sizeof(T));
    for (const wire::u64 word : name_) out.put(word);
    for (const wire::u64 word : words) out.put(word);
    out.send();
  }

#ifdef DEVPRINT_HAS_HOST
  // Calls callback(const T&) for each value, on a thread of its own.
  template <class Callback>
  [[nodiscard]] subscription subscribe(Callback callback) const {
    char name[sizeof name_ + 1] = {};
    memcpy(name, name_, sizeof name_);
    using owned = receiver<Callback>;
    return {name, sizeof(T), owned::receive, new owned{static_cast<Callback&&>(callback)},
            owned::end};
  }
#endif

 private:
#ifdef DEVPRINT_HAS_HOST
  // A callback may end its own subscription, and must then outlive the call.
  template <class Callback>
  struct receiver {
    Callback callback;
    bool is_running = false;
    bool has_ended = false;

    static void receive(const void* values, detail::size_type count, void* owned) {
      receiver& self = *static_cast<receiver*>(owned);
      self.is_running = true;
      for (detail::size_type at = 0; at < count && !self.has_ended; ++at) {
        alignas(T) char value[sizeof(T)];
        memcpy(value, static_cast<const char*>(values) + at * sizeof(T), sizeof(T));
        self.callback(*reinterpret_cast<const T*>(value));
      }
      self.is_running = false;
      if (self.has_ended) delete &self;
    }

    static void end(void* owned) {
      receiver& self = *static_cast<receiver*>(owned);
      self.has_ended = true;
      if (!self.is_running) delete &self;
    }
  };
#endif

  wire::u64 name_[wire::channel_name_words] = {};
};

}  // namespace devprint
