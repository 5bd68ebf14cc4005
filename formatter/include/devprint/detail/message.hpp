// Builds a message (see wire_message.hpp) and sends it, from wherever this code is running.
#pragma once

#include <devprint/wire_message.hpp>

#ifdef DEVPRINT_HAS_HOST
#include <devprint/devprint.h>
#endif
#ifdef __HIP_DEVICE_COMPILE__
#include <devprint/detail/hip_transport.hpp>
#elif defined(__CUDACC__) && !defined(__HIP__)
#include <devprint/detail/cuda_transport.hpp>
#endif

namespace devprint::detail {

#ifdef DEVPRINT_HAS_HOST
struct host_transport {
  static bool wants(wire::label /*label*/) { return true; }
  static void send(const wire::outgoing_chunk& chunk) {
    if (const devprint_api* api = devprint_find_api()) api->send_chunk(chunk.words);
  }
};

// Before any kernel is loaded, a library that was linked too late to be asked first takes its
// place.
inline const bool is_attached = (devprint_attach(), true);
#endif

template <int Unused = 0>
#ifdef DEVPRINT_TEST_TRANSPORT
using transport = DEVPRINT_TEST_TRANSPORT;
#elif defined(__HIP_DEVICE_COMPILE__)
using transport = hip_transport<Unused>;
#elif defined(__CUDA_ARCH__)
using transport = cuda_transport<Unused>;
#else
using transport = host_transport;
#endif

class message {
 public:
  // Clearing the buffer would be slow.
  DEVPRINT_INLINE explicit message(wire::u32 label_bits, wire::u32 value_bytes = 0)
      : label_{label_bits, value_bytes} {
    chunk_.site = 0;
  }
  DEVPRINT_INLINE message(wire::u32 label_bits, const char* format) : label_{label_bits, 0} {
    chunk_.site = reinterpret_cast<wire::u64>(format);
  }
  message(const message&) = delete;
  message& operator=(const message&) = delete;
  ~message() = default;

  [[nodiscard]] DEVPRINT_INLINE bool empty() const { return size_ == 1; }

  DEVPRINT_INLINE void put(wire::u64 word) {
    if (size_ == wire::chunk_words) send_part();
    chunk_.words[size_++] = word;
  }

  DEVPRINT_INLINE void put_text(const char* text, wire::u32 size) {
    text_ = text;
    text_left_ = size;
    put(wire::head(wire::token::text, size));
    while (!copy_text()) send_part();
  }

  // Reads up to a terminator, and at most `limit` bytes.
  DEVPRINT_INLINE void put_string(const char* text, wire::u32 limit = ~0U) {
    if (text == nullptr) text = "(null)";
    put_text(text, length_of(text, limit));
  }

  // Ends the message. What is put next begins another with the same label.
  template <int Unused = 0>
  DEVPRINT_INLINE void send(wire::u32 last_bits = 0) {
    send_chunk<Unused>(last_bits);
#ifdef __CUDA_ARCH__
    cuda_transport<Unused>::complain_if_unbound();
#endif
  }

 private:
  DEVPRINT_INLINE void send_part() { send_chunk(wire::label::has_more); }

  // A template, so that only a module that sends has the transport.
  template <int Unused = 0>
  DEVPRINT_ANYWHERE DEVPRINT_OUT_OF_LINE void send_chunk(wire::u32 bits) {
    DEVPRINT_ON_STACK(this);
    // The messages that a thread has open lie at different places in its stack.
    const auto id = static_cast<wire::u32>(reinterpret_cast<wire::u64>(this) / sizeof chunk_);
    chunk_.words[0] = label_.word() | bits | size_ | id << wire::label::id_shift;
    size_ = 1;
    label_.bits = bits == wire::label::has_more ? label_.bits | wire::label::continues
                                                : label_.bits & ~wire::u32{wire::label::continues};
    transport<Unused>::send(chunk_);
  }

  static DEVPRINT_ANYWHERE DEVPRINT_OUT_OF_LINE wire::u32 length_of(const char* text,
                                                                    wire::u32 limit) {
    wire::u32 size = 0;
    DEVPRINT_KEEP_LOOP
    while (size < limit && text[size] != 0) ++size;
    return size;
  }

  // Returns false if the chunk filled up first. It leaves sending to its caller, as the registers
  // of nested calls add up.
  DEVPRINT_ANYWHERE DEVPRINT_OUT_OF_LINE bool copy_text() {
    DEVPRINT_ON_STACK(this);
    const char* const text = text_;
    const wire::u32 room = (wire::chunk_words - size_) * wire::word_bytes;
    const wire::u32 size = text_left_ < room ? text_left_ : room;
    wire::u64 word = 0;
    DEVPRINT_KEEP_LOOP
    for (wire::u32 at = 0; at < size; ++at) {
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it cannot follow length_of()
      word |= wire::u64{static_cast<wire::u8>(text[at])} << (8 * (at % wire::word_bytes));
      if ((at + 1) % wire::word_bytes != 0 && at + 1 != size) continue;
      chunk_.words[size_++] = word;
      word = 0;
    }
    text_ = text + size;
    text_left_ -= size;
    return text_left_ == 0;
  }

  wire::outgoing_chunk chunk_;
  wire::label label_;
  wire::u32 size_ = 1;
  wire::u32 text_left_;  // of the text being put
  const char* text_;
};

}  // namespace devprint::detail
