// devprint::cout and cerr, for device and host code. docs/device-library.md is the manual.
#pragma once

#include <devprint/detail/encode.hpp>

namespace devprint {
namespace detail {

// A value that is too large for its field counts as the largest.
DEVPRINT_INLINE constexpr wire::u64 setting(wire::stream_setting which, int value) {
  const auto most = static_cast<int>(wire::mask_of(which) >> static_cast<wire::u32>(which));
  return wire::head(wire::token::setting, static_cast<wire::u32>(value < most ? value : most),
                    static_cast<wire::u32>(which));
}

template <class Before, class T>
class statement;

}  // namespace detail

// Enumerators need no storage, so host and device code can use the same ones.
// NOLINTNEXTLINE(readability-enum-initial-value)
enum manipulator : wire::u64 {
  flush,
  endl,
  dec = detail::setting(wire::stream_setting::base, 0),
  hex = detail::setting(wire::stream_setting::base, 1),
  oct = detail::setting(wire::stream_setting::base, 2),
  defaultfloat = detail::setting(wire::stream_setting::float_style, 0),
  fixed = detail::setting(wire::stream_setting::float_style, 1),
  scientific = detail::setting(wire::stream_setting::float_style, 2),
  right = detail::setting(wire::stream_setting::left, 0),
  left = detail::setting(wire::stream_setting::left, 1),
  noboolalpha = detail::setting(wire::stream_setting::boolalpha, 0),
  boolalpha = detail::setting(wire::stream_setting::boolalpha, 1),
  noshowpos = detail::setting(wire::stream_setting::showpos, 0),
  showpos = detail::setting(wire::stream_setting::showpos, 1),
  noshowbase = detail::setting(wire::stream_setting::showbase, 0),
  showbase = detail::setting(wire::stream_setting::showbase, 1),
  nouppercase = detail::setting(wire::stream_setting::uppercase, 0),
  uppercase = detail::setting(wire::stream_setting::uppercase, 1),
};

DEVPRINT_INLINE constexpr manipulator setw(int width) {
  return manipulator{detail::setting(wire::stream_setting::width, width < 0 ? 0 : width)};
}
DEVPRINT_INLINE constexpr manipulator setprecision(int digits) {
  return manipulator{detail::setting(wire::stream_setting::precision, digits < 0 ? 6 : digits)};
}
DEVPRINT_INLINE constexpr manipulator setfill(char fill) {
  return manipulator{detail::setting(wire::stream_setting::fill, static_cast<wire::u8>(fill))};
}

namespace detail {

// A stream's message. It sums up its settings, so that the host can follow each thread's state
// without reading the tokens.
class insertions {
 public:
  DEVPRINT_INLINE explicit insertions(message& out) : out_(out) {}

  template <class T>
  DEVPRINT_INLINE void add(const T& value) {
    detail::encode(out_, value);
    change_.mask |= width;
    change_.bits &= ~width;
  }

  DEVPRINT_INLINE void add_setting(manipulator what) {
    out_.put(what);
    const auto next = wire::settings_change::from(what);
    change_ = {change_.mask | next.mask, (change_.bits & ~next.mask) | next.bits};
    has_settings_ = true;
  }

  DEVPRINT_INLINE void send(wire::u32 last_bits = 0) {
    if (has_settings_) {
      last_bits |= wire::label::has_settings;
      out_.put(wire::head(wire::token::end));
      out_.put(change_.mask);
      out_.put(change_.bits);
    }
    change_ = {};
    has_settings_ = false;
    if (last_bits != 0 || !out_.empty()) out_.send(last_bits);
  }

 private:
  static constexpr wire::u64 width = wire::mask_of(wire::stream_setting::width);

  message& out_;
  wire::settings_change change_{};
  bool has_settings_ = false;
};

}  // namespace detail

// What a type's operator<< writes to.
class ostream : public devprint_global_operators {
 public:
  // Sends each insertion by itself.
  DEVPRINT_INLINE constexpr explicit ostream(wire::u32 label_bits) : label_bits_(label_bits) {}
  // Adds to `open`. A nested stream is part of a larger value, and so cannot end a line.
  DEVPRINT_INLINE ostream(detail::insertions& open, bool is_nested)
      : open_(&open), is_nested_(is_nested) {}
  ostream(const ostream&) = delete;
  ostream& operator=(const ostream&) = delete;
  ~ostream() = default;

  template <class T, detail::only_if<!detail::has_operator<T>()> = 0,
            typename detail::by_value<T>::type = 0>
  DEVPRINT_INLINE ostream& operator<<(T value) {
    return add(value);
  }
  template <class T, detail::only_if<!detail::has_operator<detail::bare<T>>()> = 0,
            typename detail::by_reference<T>::type = 0>
  DEVPRINT_INLINE ostream& operator<<(const T& value) {
    return add(value);
  }

 private:
  template <class Before, class T>
  friend class detail::statement;

  template <class T>
  DEVPRINT_INLINE ostream& add(const T& value) {
    if (open_ != nullptr) {
      insert(*open_, is_nested_, value);
    } else {
      send_alone(label_bits_, value);
    }
    return *this;
  }

  template <class T>
  static DEVPRINT_INLINE void insert(detail::insertions& open, bool /*is_nested*/, const T& value) {
    open.add(value);
  }

  static DEVPRINT_INLINE void insert(detail::insertions& open, bool is_nested, manipulator what) {
    if (what != endl && what != flush) {
      open.add_setting(what);
    } else if (!is_nested) {
      open.send(what == endl ? wire::label::closes | wire::label::adds_newline
                             : wire::label::closes);
    } else if (what == endl) {
      open.add('\n');
    }
  }

  template <class T>
  static DEVPRINT_ANYWHERE DEVPRINT_OUT_OF_LINE void send_alone(wire::u32 label_bits,
                                                                const T& value) {
    detail::message out(label_bits);
    detail::insertions alone(out);
    insert(alone, false, value);
    alone.send();
  }

  detail::insertions* open_ = nullptr;
  wire::u32 label_bits_ = 0;
  bool is_nested_ = false;
};

namespace detail {

template <class T>
DEVPRINT_ANYWHERE void encode_by_operator(message& out, const T& value) {
  insertions group(out);
  ostream nested(group, true);
  out.put(wire::head(wire::token::group));
  operator<<(nested, value);
  out.put(wire::head(wire::token::end));
}

#if defined(__CUDACC__) || defined(__HIP__)
// Nothing changes it. It exists so that cout can be passed as an ostream&.
template <wire::u32 LabelBits>
__device__ ostream device_stream{LabelBits};
#endif

// An operator<< that takes any stream at all.
struct unrelated_stream : devprint_global_operators {
  // For the body of one whose result is deduced.
  template <class T>
  DEVPRINT_INLINE unrelated_stream& operator<<(const T& /*value*/) {
    return *this;
  }
};
template <class T>
using generic_operator_result = decltype(operator<<(lvalue<unrelated_stream>(), lvalue<const T>()));

// The insertions of one full expression so far. The last of these sends them all as it ends. None
// has a buffer, because nvcc would give each temporary its own place in the stack.
template <class Before, class T>
class statement {
 public:
  using stream_type = typename Before::stream_type;

  DEVPRINT_INLINE statement(const Before& before, const T& value)
      : before_(before), value_(value) {}
  statement(const statement&) = delete;
  statement& operator=(const statement&) = delete;
  DEVPRINT_INLINE ~statement() {
    if (is_last_) send();
  }

  template <class Next, typename by_value<Next>::type = 0>
  DEVPRINT_INLINE statement<statement, Next> operator<<(Next next) && {
    is_last_ = false;
    return {*this, next};
  }
  template <class Next, typename by_reference<Next>::type = 0>
  DEVPRINT_INLINE statement<statement, Next> operator<<(const Next& next) && {
    is_last_ = false;
    return {*this, next};
  }

  // For `return os << x;` in an operator<< that takes any stream, and was given cout.
  DEVPRINT_INLINE operator const stream_type&() const { return before_; }

  DEVPRINT_INLINE void insert_into(insertions& out) const {
    before_.insert_into(out);
    if constexpr (has_operator<bare<T>>()) {
      ostream stream(out, false);
      stream << value_;
    } else {
      ostream::insert(out, false, value_);
    }
  }

 private:
  DEVPRINT_INLINE void send() const {
    message out(stream_type::label_bits);
    insertions all(out);
    insert_into(all);
    all.send();
  }

  const Before& before_;
  // A number or a pointer is copied, as the rest of its expression may change it.
  either<is_passed_by_value<bare<T>>() || is_pointer<bare<T>>, bare<T>, const T&> value_;
  bool is_last_ = true;
};

template <wire::u32 LabelBits>
struct standard_stream : devprint_global_operators {
  using stream_type = standard_stream;
  static constexpr wire::u32 label_bits = LabelBits;

  template <class T, only_if<!compiles<generic_operator_result, T>> = 0,
            typename by_value<T>::type = 0>
  DEVPRINT_INLINE statement<standard_stream, T> operator<<(T value) const {
    return {*this, value};
  }
  template <class T, only_if<!compiles<generic_operator_result, T>> = 0,
            typename by_reference<T>::type = 0>
  DEVPRINT_INLINE statement<standard_stream, T> operator<<(const T& value) const {
    return {*this, value};
  }

  DEVPRINT_INLINE void insert_into(insertions& /*out*/) const {}

  DEVPRINT_INLINE operator ostream&() const {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    return device_stream<LabelBits>;
#else
    static ostream host_stream{LabelBits};
    return host_stream;
#endif
  }
};

}  // namespace detail

DEVPRINT_CONSTANT detail::standard_stream<wire::label::is_stream> cout{};
DEVPRINT_CONSTANT detail::standard_stream<wire::label::is_stream | wire::label::to_stderr> cerr{};

}  // namespace devprint
