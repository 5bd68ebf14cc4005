// The vprintf that is grafted into CUDA modules.
//
// The driver's vprintf takes none of the calling thread's stack, so ours may not need any either.
// It uses what is free below the caller. Where that is too little, it moves the innermost bytes of
// the stack to a locker in device memory, works in their place, and puts them back:
//
//   devprint_vprintf_v1 ─┬─ write
//                        ├─ find_locker ─ take_locker ─ borrow ─ write_on_loan ─ give_back
//                        └─ the driver's vprintf, if the host has not bound the module
//
// A call would need stack for its return address, so each step jumps to the next. CUDA cannot say
// that. A step returns a `jump`, and writer.cpp changes its return instruction to follow it. Only
// the two steps that write may have a frame, so each of the others must do with 14 registers.
#include <devprint/detail/cuda_warp.hpp>
#include <devprint/detail/printf_writer.hpp>

#include "writer_state.hpp"

namespace {

using devprint::cuda::stack_locker;
using devprint::cuda::writer_stack_bytes;
using devprint::cuda::writer_state;
using devprint::wire::u32;
using devprint::wire::u64;
using warp = devprint::detail::cuda_warp;

// Passed and returned in R4 to R15, so that one step's result is the next one's argument, and its
// start is vprintf's arguments.
struct jump {
  const char* format;
  const void* arguments;
  union {
    stack_locker* locker;
    u32* kept;  // from take_locker on, in the lane's part of it: a step has no registers for both
  };
  u32 result;
  u32 callers_stack;
  u32 lent_bytes;
  u32 stack;  // the next step's
  const void* target;
};
static_assert(sizeof(jump) == 48 && offsetof(jump, stack) == 36 && offsetof(jump, target) == 40);

__device__ u32 stack_pointer() {
  u32 address = 0;
  asm volatile("stacksave.u32 %0;" : "=r"(address));
  return address;
}

// The lowest address of the thread's stack. PTX has no name for the register that debug builds
// check their stack against, so this reads a stand-in, which writer.cpp replaces.
__device__ u32 stack_end() {
  u32 address = 0;
  asm volatile("mov.u32 %0, %%lanemask_gt;" : "=r"(address));
  return address;
}

__device__ u32* on_stack(u32 address) {
  return static_cast<u32*>(__cvta_local_to_generic(address));
}

// Finds what was in the lent part of the stack in the locker.
struct read_around_loan {
  const void* lent;
  u32 lent_bytes;
  const void* kept;

  template <class T>
  __device__ T operator()(const T* address) const {
    const u64 offset = reinterpret_cast<u64>(address) - reinterpret_cast<u64>(lent);
    return *(offset < lent_bytes
                 ? reinterpret_cast<const T*>(static_cast<const char*>(kept) + offset)
                 : address);
  }
};

}  // namespace

extern "C" {

// The host sets this in each context, before the module's first launch there.
__device__ writer_state* devprint_state_v1;

// The code of the function that is named after "jump_to_". CUDA would take a function's address
// through a table.
extern __device__ const char jump_to_vprintf[];
extern __device__ const char jump_to_devprint_write_v1[];
extern __device__ const char jump_to_devprint_find_locker_v1[];
extern __device__ const char jump_to_devprint_take_locker_v1[];
extern __device__ const char jump_to_devprint_borrow_v1[];
extern __device__ const char jump_to_devprint_write_on_loan_v1[];
extern __device__ const char jump_to_devprint_give_back_v1[];

__device__ __noinline__ jump devprint_vprintf_v1(const char* format, const void* arguments) {
  jump call{format, arguments};
  call.stack = stack_pointer();
  call.target = call.stack < stack_end() + writer_stack_bytes ? jump_to_devprint_find_locker_v1
                                                              : jump_to_devprint_write_v1;
  if (devprint_state_v1 == nullptr) call.target = jump_to_vprintf;
  return call;
}

__device__ __noinline__ int devprint_write_v1(const char* format, const void* arguments) {
  return devprint::detail::write_printf<warp>(devprint_state_v1->ring, format, arguments);
}

static __device__ devprint::wire::warp_debts& own_debts() {
  return devprint_state_v1->ring.debts[warp::slot()];
}

__device__ __noinline__ jump devprint_find_locker_v1(const char* format, const void* arguments) {
  warp::set_bits(own_debts().lockers, warp::own_bit());
  jump call{
      format, arguments, {&devprint_state_v1->lockers[warp::slot() % writer_state::locker_count]}};
  call.stack = stack_pointer();
  call.target = jump_to_devprint_take_locker_v1;
  return call;
}

// Lanes that run together take their parts all or none, so that none holds a part while it waits.
// They count heads for that, since a vote would need a frame.
__device__ __noinline__ jump devprint_take_locker_v1(const char* format, const void* arguments,
                                                     stack_locker* locker) {
  constexpr u32 nap_ns = 2048;
  __builtin_assume(__isGlobal(locker) != 0);
  DEVPRINT_KEEP_LOOP
  for (;;) {
    const u32 lanes = __activemask();
    if ((warp::poll_device(locker->taken) & lanes) == 0 &&
        (atomicOr(&locker->taken, warp::own_bit()) & warp::own_bit()) == 0) {
      if (__activemask() == lanes) break;
      warp::clear_bits(locker->taken, warp::own_bit());
    }
    // As in the ring, other lanes of this warp may be what everyone is waiting for.
    const u64 debts = warp::peek(reinterpret_cast<const u64&>(own_debts()));
    warp::nap(lanes, nap_ns, (static_cast<u32>(debts | debts >> 32) & ~lanes) != 0);
  }
  jump next{format, arguments};
  next.kept = locker->kept[warp::lane()];
  next.stack = stack_pointer();
  next.target = jump_to_devprint_borrow_v1;
  return next;
}

__device__ __noinline__ jump devprint_borrow_v1(const char* format, const void* arguments,
                                                u32* kept) {
  jump call{format, arguments};
  DEVPRINT_KEEP_LOOP
  for (call.stack = stack_pointer(); call.stack < stack_end() + writer_stack_bytes;
       call.stack += sizeof(u32))
    *kept++ = *on_stack(call.stack);
  call.kept = kept;
  call.callers_stack = stack_pointer();
  call.lent_bytes = call.stack - call.callers_stack;
  call.target = jump_to_devprint_write_on_loan_v1;
  return call;
}

__device__ __noinline__ jump devprint_write_on_loan_v1(jump call) {
  call.kept -= call.lent_bytes / sizeof(u32);  // NOLINT(bugprone-sizeof-expression): to words
  const read_around_loan read{on_stack(call.callers_stack), call.lent_bytes, call.kept};
  call.result = static_cast<u32>(devprint::detail::write_printf<warp>(
      devprint_state_v1->ring, call.format, call.arguments, read));
  call.format = nullptr;  // these two need not be kept until now
  call.arguments = nullptr;
  call.stack = call.callers_stack;
  call.target = jump_to_devprint_give_back_v1;
  return call;
}

__device__ __noinline__ int devprint_give_back_v1(jump call) {
  DEVPRINT_KEEP_LOOP
  for (u32 at = 0; at < call.lent_bytes; at += sizeof(u32))
    *on_stack(stack_pointer() + at) = call.kept[at / sizeof(u32)];
  __threadfence();  // the next warp may overwrite what has been read
  // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): it is small
  auto* const locker = reinterpret_cast<stack_locker*>(reinterpret_cast<char*>(call.kept) -
                                                       warp::lane() * writer_stack_bytes -
                                                       offsetof(stack_locker, kept));
  warp::clear_bits(locker->taken, warp::own_bit());
  warp::clear_bits(own_debts().lockers, warp::own_bit());
  return static_cast<int>(call.result);
}

// Takes the place of a trap, in a copy within the program's own function. The driver's printf is
// slow enough to let other threads report before the first one ends the kernel. So a trap that
// comes soon after a call on the same multiprocessor waits for the calls on all of them to cease.
__device__ __noinline__ void devprint_trap_v1() {
  constexpr u32 quiet_cycles = 1'000'000;
  constexpr u32 most_cycles = 32 * quiet_cycles;
  if (devprint_state_v1 == nullptr) __trap();
  const devprint::wire::device_state& ring = devprint_state_v1->ring;
  const u64 latest =
      warp::peek(ring.latest_calls[warp::slot() / devprint::wire::warps_per_processor]);
  if (latest >> 32 != warp::moment() >> 32) __trap();
  const u32 began = warp::cycles();
  u32 quiet_since = static_cast<u32>(latest);
  u32 head = static_cast<u32>(warp::poll_device(ring.head));
  DEVPRINT_KEEP_LOOP
  while (warp::cycles() - quiet_since < quiet_cycles && warp::cycles() - began < most_cycles) {
    const u32 before = head;
    head = static_cast<u32>(warp::poll_device(ring.head));
    quiet_since = head != before ? warp::cycles() : quiet_since;
  }
  __trap();
}
}
