#include "cli/inspect/amd_metadata.hpp"

#include <algorithm>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>
#include <span>

#include "binary/bytes.hpp"

namespace devprint::inspect {
namespace {

msgpack::object_handle unpack(std::string_view note) {
  // msgpack allocates a container as soon as it has read its count, so the counts need limits.
  // Each item takes at least a byte of the note.
  const size_t size = note.size();
  constexpr size_t depth = 16;
  const msgpack::unpack_limit limits(size, size / 2, size, size, size, depth);
  try {
    return msgpack::unpack(note.data(), note.size(), nullptr, nullptr, limits);
  } catch (const msgpack::depth_size_overflow&) {
    throw refusal("its metadata is nested too deeply");
  } catch (const msgpack::parse_error&) {
    throw refusal("its metadata is malformed");
  } catch (const msgpack::unpack_error&) {
    throw refusal("it is truncated");
  }
}

std::string_view text_of(const msgpack::object& value) {
  if (value.type != msgpack::type::STR) return {};
  return {value.via.str.ptr, value.via.str.size};
}

std::span<const msgpack::object> items_of(const msgpack::object& value) {
  if (value.type != msgpack::type::ARRAY) return {};
  return {value.via.array.ptr, value.via.array.size};
}

msgpack::object field(const msgpack::object& map, std::string_view key) {
  if (map.type != msgpack::type::MAP) return {};
  for (const msgpack::object_kv& each : std::span(map.via.map.ptr, map.via.map.size)) {
    if (text_of(each.key) == key) return each.val;
  }
  return {};
}

bool has_argument(const msgpack::object& kernel, std::string_view kind) {
  return std::ranges::any_of(items_of(field(kernel, ".args")), [&](const msgpack::object& each) {
    return text_of(field(each, ".value_kind")) == kind;
  });
}

}  // namespace

amd_metadata parse_amd_metadata(std::string_view note) {
  const msgpack::object_handle root = unpack(note);
  amd_metadata result;
  result.target = text_of(field(*root, "amdhsa.target"));
  result.has_formats = !items_of(field(*root, "amdhsa.printf")).empty();
  for (const msgpack::object& kernel : items_of(field(*root, "amdhsa.kernels"))) {
    result.kernels.push_back({std::string(text_of(field(kernel, ".name"))),
                              has_argument(kernel, "hidden_hostcall_buffer"),
                              has_argument(kernel, "hidden_printf_buffer")});
  }
  return result;
}

}  // namespace devprint::inspect
