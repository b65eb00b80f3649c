#include "buffers.h"

#include <algorithm>
#include <cstring>

#include "array/language/build.h"
#include "core/element_types.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

/// Any thread may let go of it.
class HeldBuffer {
 public:
  explicit HeldBuffer(nb::handle values) {
    if (PyObject_GetBuffer(values.ptr(), &view_, PyBUF_RECORDS_RO) != 0) PyErr_Clear();
  }
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() {
    if (view_.obj == nullptr || !nb::is_alive()) return;
    const HeldGil held;
    PyBuffer_Release(&view_);
  }

  [[nodiscard]] const Py_buffer& view() const { return view_; }

 private:
  Py_buffer view_{};
};

/// The codes of Python's struct module. NumPy puts a prefix on those of unaligned or swapped data.
std::optional<DType> type_in(const Py_buffer& view) {
  if (view.obj == nullptr) return std::nullopt;
  const std::string_view format = view.format;
  if (format == "Zf" || format == "Zd")
    return format == "Zf" ? DType::complex64 : DType::complex128;
  if (format.size() != 1) return std::nullopt;
  using enum NumberKind;
  for (const auto& [kind, codes] : {std::pair{boolean, "?"},
                                    {unsigned_integer, "BHILQ"},
                                    {signed_integer, "bhilq"},
                                    {floating, "efd"}}) {
    if (std::strchr(codes, view.format[0]) != nullptr)
      return dtype_with(kind, static_cast<std::size_t>(view.itemsize));
  }
  return std::nullopt;
}

/// NumPy takes any byte but 0 for true, and Pillow gives 255. Kernels count on 1.
Expr taken_booleans(const Array& elements, Taking taking) {
  const std::span<const std::byte> bytes = elements.bytes();
  if (taking == Taking::borrow) {
    const Array raw(DType::uint8, elements.shape(),
                    {std::make_shared<Array>(elements), bytes.data()});
    Expr truths = lazy::sharing(raw, true).astype(DType::boolean);
    truths.node()->is_borrowed = true;
    return truths;
  }
  Buffer<bool> truths(bytes.size());
  std::ranges::transform(bytes, truths.data(), [](std::byte byte) { return byte != std::byte{0}; });
  return std::move(truths).into_array(elements.shape());
}

Expr taken(const Array& elements, Taking taking) {
  if (elements.dtype() == DType::boolean) return taken_booleans(elements, taking);
  return taking == Taking::copy ? array(elements)
                                : lazy::sharing(elements, taking == Taking::borrow);
}

}  // namespace

std::optional<Expr> array_in_buffer(nb::handle values, Taking taking, bool widens) {
  const auto held = std::make_shared<HeldBuffer>(values);
  const Py_buffer& view = held->view();
  const std::optional<DType> dtype = type_in(view);
  if (!dtype || (widens && !is_basic(*dtype) && !is_complex(*dtype))) return std::nullopt;
  Shape shape(view.shape, view.shape + view.ndim);
  if (view.len == 0) return zeros(shape, *dtype);
  if (PyBuffer_IsContiguous(&view, 'C') != 0)
    return taken({*dtype, std::move(shape), {held, view.buf}}, taking);

  // A view of the memory from the lowest element to the highest.
  std::vector<std::int64_t> strides;
  std::int64_t before = 0;
  std::int64_t span = 1;
  for (int axis = 0; axis < view.ndim; ++axis) {
    if (view.strides[axis] % view.itemsize != 0) return std::nullopt;  // Complex fields of records.
    const std::int64_t reach =
        strides.emplace_back(view.strides[axis] / view.itemsize) * (view.shape[axis] - 1);
    before += std::max<std::int64_t>(-reach, 0);
    span += std::abs(reach);
  }
  if (taking == Taking::copy && span * view.itemsize > view.len) return std::nullopt;
  const void* lowest = static_cast<const std::byte*>(view.buf) - before * view.itemsize;
  const Expr whole = taken({*dtype, {static_cast<std::size_t>(span)}, {held, lowest}}, taking);
  Expr shown = lazy::view_of(whole, std::move(shape), before, strides);
  shown.node()->is_borrowed = taking == Taking::borrow;
  return shown;
}

}  // namespace inspan
