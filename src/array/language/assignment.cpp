// a[...] = value. The host writes at once, in place if it can. For a device it is one more fused
// step, as a device's arrays are written only once.

#include <cmath>

#include "array/cpu/strided_copy.h"
#include "array/language/subscripts.h"
#include "array/plan/context.h"
#include "array/plan/evaluation.h"
#include "core/memory/buffer_pool.h"
#include "schedule/storage.h"

namespace inspan {

using namespace lazy;

namespace {

/// Less than this share of an array that the host has is not worth a device's pass over all of it.
constexpr std::size_t kSmallPart = 16;

Expr in_type_of(const Expr& a, const Expr& value) {
  if (is_complex(value.dtype()) && !is_complex(a.dtype()) && a.dtype() != DType::boolean) {
    refuse_type("complex numbers cannot be assigned to an array of {}; take their real parts",
                name_of(a.dtype()));
  }
  if (value.node()->is_weak && is_float(value.dtype()) && is_integer(a.dtype())) {
    const double whole = std::trunc(value.item());
    if (std::isnan(whole)) refuse("NaN cannot be assigned to an array of {}", name_of(a.dtype()));
    if (value.astype(a.dtype()).item() != whole)
      fail(Misuse::Of::range, "{} is out of range for {}", whole, name_of(a.dtype()));
  }
  return to_type(value, a.dtype());
}

/// With as many axes as the shape, to which it broadcasts.
Expr aligned_with(const Expr& value, const Shape& shape) {
  Shape own = value.shape();
  while (own.size() > shape.size() && own[0] == 1) own.erase(own.begin());
  if (own.size() < shape.size()) own.insert(own.begin(), shape.size() - own.size(), 1);
  const auto suits = [](std::size_t given, std::size_t wanted) {
    return given == 1 || given == wanted;
  };
  if (!std::ranges::equal(own, shape, suits)) {
    refuse("a value of shape {} cannot be assigned to a part of shape {}", to_text(value.shape()),
           to_text(shape));
  }
  return reshaped(value, std::move(own));
}

/// For a mask over the first axes, and a value that is the same for all that it chooses.
std::optional<Expr> with_mask(const Expr& a, const std::vector<Index>& indices, const Expr& value) {
  const Expr* mask = indices.size() == 1 ? std::get_if<Expr>(indices.data()) : nullptr;
  if (mask == nullptr || mask->dtype() != DType::boolean || mask->ndim() > a.ndim() ||
      !std::equal(mask->shape().begin(), mask->shape().end(), a.shape().begin()) ||
      (value.size() != 1 && value.ndim() > a.ndim() - mask->ndim()))
    return std::nullopt;
  Shape spread = mask->shape();
  spread.resize(a.ndim(), 1);
  const Shape rest(a.shape().begin() + std::ssize(mask->shape()), a.shape().end());
  return where(reshaped(*mask, spread), aligned_with(value, rest), a);
}

Expr with_view(const Expr& a, const Subscript& chosen, const Expr& value) {
  // The view's axes of more than one element are the cuts of more than one, in order.
  std::vector<std::int64_t> strides;
  const std::vector<std::int64_t> dense = strides_of(value.shape());
  for (std::size_t axis = 0; axis < value.ndim(); ++axis) {
    if (chosen.shape()[axis] > 1) strides.push_back(value.shape()[axis] > 1 ? dense[axis] : 0);
  }
  Expr is_inside = true;
  Expr places = zeros({}, DType::int64);
  auto stride = strides.begin();
  for (std::size_t axis = 0; axis < a.ndim(); ++axis) {
    const auto [start, step, count] = chosen.cuts()[axis];
    Shape line(a.ndim() - axis, 1);
    line[0] = a.shape()[axis];
    const Expr distance = step > 0 ? iota(line) - start : start - iota(line);
    const Expr steps = std::abs(step) == 1 ? distance : floor_divide(distance, std::abs(step));
    if (count < a.shape()[axis])
      is_inside &= (distance >= 0) & (steps < count) & (steps * std::abs(step) == distance);
    if (count > 1) places += steps * *stride++;
  }
  // A place outside is held in bounds by gather, and not chosen.
  return where(is_inside, value.size() == 1 ? reshaped(value, {}) : gather(value, places), a);
}

/// Elements on the host, which stay there for as long as this does.
struct HostElements {
  explicit HostElements(const Expr& a) : strides(strides_of(a.shape())) {
    const Node& node = *a.node();
    if (node.op == Op::constant) {
      constant = node.settings[0];
      std::ranges::fill(strides, 0);
      return;
    }
    memory = elements_on_host(as_result(a.node()));
    for (std::size_t axis = 0; axis < a.ndim(); ++axis)
      strides[axis] *= a.shape()[axis] > 1 ? 1 : 0;
  }

  [[nodiscard]] const std::byte* first() const {
    return static_cast<const std::byte*>(memory != nullptr ? memory.get() : &constant);
  }

  std::vector<std::int64_t> strides;
  std::shared_ptr<const void> memory;
  Bits constant = 0;
};

/// Gives the node's elements for writing, and makes `node` a new one that holds them. It asks for
/// no job after its last look at `node`, so Python's other threads cannot come between.
std::byte* make_writable(NodePtr& node) {
  std::shared_ptr<const void> memory;
  for (NodePtr seen; seen != node;) memory = elements_on_host(as_result(seen = node));
  const DType dtype = node->dtype;
  const std::uint8_t home = node->home;
  const std::size_t bytes = node->bytes();
  const auto hold = [&] {
    node = make_stored(dtype, node->shape, std::make_shared<Storage>(memory, bytes));
    node->home = home;
  };
  // Letting go of the old node shows whether anything else holds its memory.
  hold();
  const std::shared_ptr<const void>& held = node->storage->host_memory();
  const void* const old = std::exchange(memory, nullptr).get();
  if (!BufferPool::is_sole_owner(held)) {
    const std::shared_ptr<void> copy = acquire_memory(bytes);
    std::memcpy(copy.get(), old, bytes);
    memory = copy;
    hold();
  }
  return node->storage->write();
}

/// For a constant that was never computed: its memory, filled only outside a box.
std::shared_ptr<void> filled_around(const Node& constant, std::span<const Subscript::Cut> box) {
  const std::size_t bytes = size_of(constant.dtype);
  std::shared_ptr<void> memory = acquire_memory(constant.bytes());
  const std::vector<std::int64_t> strides = strides_of(constant.shape);
  const std::vector<std::int64_t> still(strides.size());
  Shape part = constant.shape;
  auto* first = static_cast<std::byte*>(memory.get());
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const auto start = static_cast<std::size_t>(box[axis].start);
    const std::size_t step = static_cast<std::size_t>(strides[axis]) * bytes;
    for (const Range side :
         {Range{0, start}, Range{start + box[axis].count, constant.shape[axis]}}) {
      part[axis] = side.size();
      if (!side.empty())
        copy_strided(first + side.begin * step, strides,
                     reinterpret_cast<const std::byte*>(constant.settings.data()), still, part,
                     bytes);
    }
    part[axis] = box[axis].count;
    first += start * step;
  }
  return memory;
}

bool suits_host(const Expr& a, std::size_t count) {
  const Reach reach = Context::reach(a.node()->home);
  return reach == Reach::host || (reach == Reach::either && count * kSmallPart < a.size() &&
                                  settled_storage(*a.node()) != nullptr);
}

}  // namespace

void Expr::assign(const std::vector<Index>& indices, const Expr& value) & {
  const Expr fitted = in_type_of(*this, value);
  if (std::optional<Expr> masked = with_mask(*this, indices, fitted)) {
    *this = std::move(*masked);
    return;
  }
  const Shape whole = shape();
  const Subscript chosen(whole, indices);
  const std::optional<Expr> places =
      chosen.is_view() ? std::nullopt : std::optional(chosen.places());
  const Shape& part = places ? places->shape() : chosen.shape();
  const std::size_t count = element_count(part);
  const Expr aligned = aligned_with(fitted, part);
  if (count == 0) return;

  if (!places && count == size() && chosen.base() == 0) {
    const Expr all = reshaped(broadcast_to(aligned, part), whole);
    *this =
        on_device(Expr(as_result(all.node())), node_->home != 0 ? node_->home : all.node()->home);
  } else if (!suits_host(*this, count)) {
    *this = places ? reshaped(scatter_rows(ravel(*this), *places, aligned, Combine::set), whole)
                   : with_view(*this, chosen, aligned);
  } else if (places) {
    const HostElements from(aligned.size() == 1 ? aligned : broadcast_to(aligned, part));
    const std::shared_ptr<const void> at = elements_on_host(as_result(places->node()));
    const bool is_uniform = aligned.size() == 1 || from.memory == nullptr;
    const std::size_t bytes = size_of(dtype());
    std::byte* const to = make_writable(node_);
    copy_to_places({to, node_->bytes()}, {static_cast<const std::size_t*>(at.get()), count},
                   from.first(), is_uniform, bytes);
  } else {
    // The value is computed as it was given, which makes it let go of what it was made from.
    const HostElements given(fitted);
    const std::optional<Context::Brief> brief = Context::brief(node_->home);
    std::vector<std::int64_t> strides(part.size());
    std::copy_n(given.strides.rbegin(), std::min(strides.size(), given.strides.size()),
                strides.rbegin());
    const std::size_t bytes = size_of(dtype());
    if (node_->op == Op::constant && 2 * count > size() && settled_storage(*node_) == nullptr &&
        std::ranges::count(chosen.cuts(), 1, &Subscript::Cut::step) == std::ssize(whole)) {
      const std::uint8_t home = node_->home;
      node_ = make_stored(
          dtype(), whole,
          std::make_shared<Storage>(filled_around(*node_, chosen.cuts()), node_->bytes()));
      node_->home = home;
    }
    std::byte* const to = make_writable(node_) + static_cast<std::size_t>(chosen.base()) * bytes;
    copy_strided(to, chosen.strides(), given.first(), strides, part, bytes,
                 brief ? brief->threads : 1);
  }
}

}  // namespace inspan
