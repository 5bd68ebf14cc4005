// What one thread can print. library_cases.py has the text that each scenario must give.
#ifdef __HIP__
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif

#include <cstdint>
#include <type_traits>
#define DEVPRINT_MIN_LEVEL debug
#include <devprint/log.hpp>

#include "anywhere.cuh"

using devprint::cout;
using devprint::endl;
using devprint::println;

enum plain_enum : uint8_t { seven = 7 };
enum class colour : int8_t { red = -1, green };
enum class named : uint8_t { off, on };

struct metres {
  double value;
};
struct ray {
  float3 from;
  metres length;
};
struct bar {
  int id;
  ray inner;
};
struct node {
  int value;
  const node* next;
};
struct any_stream {
  int a, b;
};
namespace other {
struct foreign {
  int id;
};
}  // namespace other

template <>
struct devprint::formatter<named> {
  static __host__ __device__ const char* format(named value) {
    return value == named::on ? "on" : "off";
  }
};
template <>
struct devprint::formatter<metres> {
  static __host__ __device__ double format(const metres& length) { return length.value; }
};
template <>
struct devprint::formatter<ray> {
  static __host__ __device__ auto format(const ray& value) {
    const char local[] = {'r', 'a', 'y', 0};
    return devprint::format("{}{} {}", local, value.from,
                            devprint::format("{:.1f} m", value.length));
  }
};

__host__ __device__ devprint::ostream& operator<<(devprint::ostream& out, const bar& value) {
  return out << "bar#" << value.id << " <" << value.inner << '>';
}
// NOLINTNEXTLINE(misc-no-recursion)
__host__ __device__ devprint::ostream& operator<<(devprint::ostream& out, const node& list) {
  out << list.value;
  return list.next != nullptr ? out << "->" << *list.next : out;
}
__host__ __device__ devprint::ostream& operator<<(devprint::ostream& out, other::foreign value) {
  return out << devprint::hex << value.id;
}
template <class Stream>
__host__ __device__ Stream& operator<<(Stream& out, const any_stream& value) {
  return out << value.a << '/' << value.b;
}

// None of these may capture other types' values.
struct implicit {
  __host__ __device__ implicit(float /*value*/) {}
};
__host__ __device__ devprint::ostream& operator<<(devprint::ostream& out,
                                                  const implicit& /*value*/) {
  return out << "implicit";
}
template <class T>
__host__ __device__ float to_float(T /*value*/) {
  return 0;
}

struct deduced {
  int a;
};
template <class Stream>
__host__ __device__ auto& operator<<(Stream& out, const deduced& value) {
  out << value.a;
  return out;
}

struct every_other {
  const int* first;
  [[nodiscard]] __host__ __device__ const int* data() const { return first; }
  [[nodiscard]] static __host__ __device__ size_t size() { return 2; }
  __host__ __device__ int operator[](size_t at) const { return first[2 * at]; }
};

constexpr int tile = 128;

ANYWHERE(odd_types) {
  const int numbers[] = {1, 2, 3};
  const node nodes[] = {{10, nullptr}, {11, nullptr}};
  println("{} {}", tile, int2{tile, 1});
  println("{} {} {}", std::integral_constant<int, 16777217>(), every_other{numbers}, implicit(1));
  cout << tile << ' ' << tile << ' ' << deduced{4} << ' ' << devprint::hex << nodes << endl;
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  println("{}", threadIdx);
#else
  println("(0, 0, 0)");
#endif
}

ANYWHERE(scalars) {
  const char* const null = nullptr;
  const volatile int shaky = 5;
  println("{} {} {} {} {}", -1, 4000000000U, INT64_MIN, UINT64_MAX, shaky);
  println("{} {} {:#x}", int8_t{-8}, uint8_t{200}, __uint128_t{1} << 100);
  println("{} {} {:#g} {} {:d} {:?}", 0.1F, 1e100, 0.05, true, 'A', '\n');
  println("{} {} {:p}", null, nullptr, reinterpret_cast<const int*>(0x1234));
  println("{} {} {:>4} {{}}", seven, colour::red, named::on);
  devprint::print("{1}{0}{1} ", 'a', "-");
  devprint::print("{:*^{}.{}f}|", 3.14159, 8, 2);
  println();
  DEVPRINT_PRINT("no arguments, ");
  DEVPRINT_PRINTLN("{:+06}", 42);
}

ANYWHERE(small_floats) {
#ifdef __HIP__
  println("{} {:.2f} {} {}", __half(1.5F), hip_bfloat16(2.25F), 0.5, -4);
#else
  println("{} {:.2f} {} {}", __half(1.5F), __nv_bfloat16(2.25F), __nv_fp8_e4m3(0.5F),
          __nv_fp8_e5m2(-4.0F));
#endif
  println("{}", __half2(__half(1.0F), __half(0.25F)));
}

ANYWHERE(collections) {
  const int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const float reals[] = {0.5F, 1.25F};
  const char unterminated[3] = {'a', 'b', 'c'};
  const char* const words[] = {"one", "t\"wo"};
  println("{} {:.1f} {} {:x}", dim3(2, 3), float2{1, 2.25F}, char4{-1, 2, 3, 4}, uint3{10, 11, 12});
  println("{} {:n} {:n:n:02}", grid, grid[0], grid);
  println("{:>14}|{::>5}|{:6.2f}", reals, reals, reals);
  println("{} {} {} {::}", unterminated, devprint::span("abcdef", 2), words, words);
  println("{} {}", devprint::span(&grid[0][1], 2), devprint::span(reals, 0));
}

ANYWHERE(user_types) {
  const bar nested{3, {{1, 2, 3}, {4.25}}};
  const node last{2, nullptr};
  println("{:8.3f}|{}|{:>30}", metres{2}, nested.inner, nested);
  println("[{:^9}] {} {} {}", devprint::format("{}:{}", 1, 2), node{1, &last}, other::foreign{255},
          255);
  cout << nested << ' ' << devprint::setw(6) << devprint::format("{}:{}", 1, 2) << endl;
  cout << any_stream{1, 2} << ' ' << any_stream{3, 4} << ' ' << named::off << endl;
  println("{}", any_stream{5, 6});
}

static __host__ __device__ void describe(devprint::ostream& out, int value) {
  out << "value " << devprint::setw(4) << value << endl;
}

static __host__ __device__ int counted(int& calls) { return ++calls; }

ANYWHERE(streams) {
  using namespace devprint;  // NOLINT(google-build-using-namespace)
  const int pair[] = {10, 11};
  cout << 1 << ' ' << 2.5F << ' ' << 1e-7 << ' ' << true << ' ' << 3.14159265 << endl;
  cout << hex;
  cout << 255 << ' ' << int16_t{-1} << ' ' << pair << endl;
  cout << showbase << uppercase << 255 << ' ' << 0 << dec << noshowbase << nouppercase << endl;
  cout << setprecision(3) << 3.14159 << ' ' << fixed << 2.0 << ' ' << scientific << 1234.5 << endl;
  cout << setw(5);
  cout << 42 << 43 << setw(9) << 1;
  cout << 2 << setw(3) << dec;
  cout << 3 << left << setfill('.') << setw(4) << "a" << boolalpha << false << showpos << 1 << endl;
  int count = 255;
  cerr << count << ' ' << counted(count) << endl;
  cout << right << setfill(' ') << noshowpos;
  describe(cout, 7);
  cout << "two\nlines" << flush;
  cout << " and an open one";
}

ANYWHERE(long_text) {
  char text[1500];
  int numbers[300];
  for (int at = 0; at < 1500; ++at) text[at] = static_cast<char>('a' + at % 26);
  for (int at = 0; at < 300; ++at) numbers[at] = at;
  println("{:>1502}{}", text, numbers);
  cout << text << (println("{}", text), devprint::hex) << 255 << endl;
}

ANYWHERE(run_time_formats) {
  const char* const formats[] = {"{:d} {}", "{} {} {}", "{}",      "{} {",
                                 "{0} {}",  "{:q} {}",  "{0:{1}}", "{1} {0:.1f}"};
  for (const char* const format : formats) println(format, 1.5, "a");
  char built[] = "{:{}}\n";
  devprint::print(built, 1, -2);
}

ANYWHERE(logs) {
  int calls = 0;
  DEVPRINT_LOG_TRACE("{}", counted(calls));
  devprint::log_trace("hidden");
#line 100
  DEVPRINT_LOG_DEBUG("{} call", counted(calls));
  devprint::log_info("{:.1f}", 2.25);
  devprint::log_warn("careful");
  DEVPRINT_LOG_ERROR("{}", "failed");
  println("goes on");
}

int main(int count, char** words) { return scenario::run(count, words); }
