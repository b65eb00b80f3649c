// The native half of _cards.py: arrays that pass to and from other libraries on a CUDA card.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array/language/build.h"
#include "array/plan/evaluation.h"
#include "array_object.h"
#include "core/element_types.h"
#include "core/elements.h"
#include "core/fail.h"
#include "device/dialect.h"
#include "schedule/engine.h"
#include "schedule/interchange.h"

namespace inspan {
namespace {

/// Any thread may let go of it.
std::shared_ptr<const void> held(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* owner) {
            if (!nb::is_alive()) return;
            const HeldGil gil;
            Py_DECREF(owner);
          }};
}

DeviceSlot& card(int ordinal) {
  return Engine::of(Job()).find(fmt::format("cuda:{}", ordinal));
}

/// Unlike view_of, it gives a step of its own even if that changes nothing.
Expr shown(const Expr& a, Shape shape, std::int64_t base,
           const std::vector<std::int64_t>& strides) {
  lazy::Settings settings = {base};
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    settings.push_back(shape[axis] > 1 ? strides[axis] : 0);
  return Expr(lazy::make_node(lazy::Op::view, a.dtype(), std::move(shape), {a.node()},
                              std::move(settings)));
}

std::optional<int> card_of_array(const Expr& given) {
  const Expr array(given.node());  // Another thread may assign to it.
  DeviceSlot* slot = lazy::lender_of(*array.node());
  const PythonContext context;
  lazy::Context::run_here(
      [&](Job& job) {
        const DeviceChoice choice = choose_devices(job);
        if (slot == nullptr && !array.node()->is_borrowed && array.size() > 0)
          slot = lazy::compute({&array.node(), 1}, lazy::Destination::anywhere, job)->maker();
        if (slot == nullptr && choice.named.size() == 1) slot = choice.named[0];
      },
      array.node()->home);
  const Interchange* interchange = slot != nullptr ? slot->device().interchange() : nullptr;
  return interchange != nullptr ? std::optional(interchange->ordinal()) : std::nullopt;
}

/// What the card is waited for may itself need the GIL.
void end_loan(const CardLoan* loan) {
  std::optional<ReleasedGil> released;
  if (nb::is_alive() && holds_gil()) released.emplace();
  delete loan;
}

/// Null for an empty array.
std::shared_ptr<CardLoan> lend(const Expr& array, int ordinal, std::optional<std::uintptr_t> reader,
                               bool copies) {
  if (array.size() == 0) return nullptr;
  const Expr lent = copies || array.node()->is_borrowed
                        ? shown(array, array.shape(), 0, lazy::strides_of(array.shape()))
                        : array;
  const PythonContext context;
  std::shared_ptr<CardLoan> loan;
  lazy::Context::run_here([&](Job& job) {
    const StoragePtr storage = lazy::compute({&lent.node(), 1}, lazy::Destination::anywhere, job);
    loan = {new CardLoan(*storage, card(ordinal), reader, job), end_loan};
  });
  return loan;
}

template <class... Flags>
nb::object as_tensor(const Expr& array, int ordinal, std::uintptr_t address, nb::handle loan) {
  const std::vector<std::int64_t> strides = lazy::strides_of(array.shape());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the card's address, which the host only passes on.
  void* first = reinterpret_cast<void*>(address);
  return nb::ndarray<nb::array_api, Flags...>(first, array.ndim(), array.shape().data(), loan,
                                              strides.data(), dlpack_type(array.dtype()),
                                              nb::device::cuda::value, ordinal)
      .cast(nb::rv_policy::reference);
}

/// Takes the capsule's tensor: its owner, address, shape, strides in elements, type code and bits.
nb::tuple open_capsule(const nb::ndarray<nb::ro>& tensor) {
  using Tensor = nb::ndarray<nb::ro>;
  const nb::capsule owner(new Tensor(tensor),
                          [](void* own) noexcept { delete static_cast<Tensor*>(own); });
  return nb::make_tuple(owner, reinterpret_cast<std::uintptr_t>(tensor.data()),
                        std::vector(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()),
                        std::vector(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()),
                        tensor.dtype().lanes == 1 ? tensor.dtype().code : -1, tensor.dtype().bits);
}

/// `strides` are in elements, and the array is not empty.
nb::object borrow_tensor(nb::handle owner, int ordinal, std::uintptr_t address,
                         std::string_view type, const std::vector<std::size_t>& extents,
                         const std::vector<std::int64_t>& strides) {
  const std::optional<DType> named = dtype_named(type);
  if (!named) fail(ErrorCode::invalid_argument, "there are no arrays of {}", type);
  const DType dtype = *named;
  const std::size_t bytes = size_of(dtype);
  std::uintptr_t lowest = address;
  std::uintptr_t highest = address;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) +=
        static_cast<std::uintptr_t>(strides[axis]) * (extents[axis] - 1) * bytes;
  }
  StoragePtr storage;
  const std::uintptr_t first = lowest / kPackBytes * kPackBytes;
  {
    const std::shared_ptr<const void> kept = held(owner);
    const ReleasedGil released;
    DeviceSlot& slot = card(ordinal);
    if (!slot.device().interchange()->holds(lowest) || !slot.device().interchange()->holds(highest))
      fail(ErrorCode::bad_input, "the array's memory is not on {}", slot.id());
    storage = borrow_on_card(slot, first, highest + bytes - first, kept);
  }
  const bool is_boolean = dtype == DType::boolean;
  const Expr whole(
      lazy::make_stored(is_boolean ? DType::uint8 : dtype, {storage->bytes() / bytes}, storage));
  whole.node()->is_borrowed = true;
  Expr array = shown(whole, {extents.begin(), extents.end()},
                     static_cast<std::int64_t>((address - first) / bytes), strides);
  array.node()->is_borrowed = true;
  if (is_boolean) array = array.astype(dtype);  // Any byte but 0 is true.
  array.node()->is_borrowed = true;
  return to_array(array);
}

nb::object copy_on_card(const Expr& array, int ordinal) {
  const Expr copy(lazy::as_result(array.node()));
  const PythonContext context(fmt::format("cuda:{}", ordinal));
  if (copy.size() > 0) evaluate({copy});
  return to_array(copy);
}

std::optional<int> card_holding(std::uintptr_t address) {
  for (const DeviceInfo& info : list_devices().devices) {
    if (!info.id.starts_with("cuda:")) continue;
    Interchange& interchange = *Engine::of(Job()).find(info.id).device().interchange();
    if (interchange.holds(address)) return interchange.ordinal();
  }
  return std::nullopt;
}

}  // namespace

void bind_cards(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<CardLoan>(module, "CardLoan").def_prop_ro("address", &CardLoan::address);
  module.def("is_borrowed", [](const Expr& array) { return array.node()->is_borrowed; }, "node"_a);
  module.def("card_of", card_of_array, "node"_a);
  module.def("card_holding", card_holding, "address"_a, nb::call_guard<ReleasedGil>());
  module.def(
      "kernel_stream",
      [](int ordinal) {
        Job job;
        return kernel_stream(card(ordinal), job);
      },
      "ordinal"_a, nb::call_guard<ReleasedGil>());
  module.def("lend", lend, "node"_a, "ordinal"_a, "reader"_a.none(), "copies"_a);
  module.def(
      "as_tensor",
      [](const Expr& array, int ordinal, nb::handle loan, bool is_writable) {
        const std::uintptr_t address =
            loan.is_none() ? 0 : nb::cast<const CardLoan&>(loan).address();
        return is_writable ? as_tensor<>(array, ordinal, address, loan)
                           : as_tensor<nb::ro>(array, ordinal, address, loan);
      },
      "node"_a, "ordinal"_a, "loan"_a.none(), "is_writable"_a);
  module.def("copy_on_card", copy_on_card, "node"_a, "ordinal"_a);
  module.def("open_capsule", open_capsule, "capsule"_a);
  module.def("borrow_on_card", borrow_tensor, "owner"_a, "ordinal"_a, "address"_a, "dtype"_a,
             "shape"_a, "strides"_a);
}

}  // namespace inspan
