// Users' own kernels. They are called as operations are.

#include <nanobind/stl/string.h>

#include "conversions.h"
#include "ops/catalog.h"
#include "ops/kernel/user_kernel.h"
#include "report/json.h"

namespace inspan {

const Operation& operation_of(nb::handle target) {
  if (nb::isinstance<nb::str>(target)) return find_operation(nb::cast<std::string>(target));
  return nb::cast<const UserKernel&>(target).operation();
}

void bind_kernels(nb::module_& module) {
  nb::class_<UserKernel>(module, "Kernel")
      .def("__init__",
           [](UserKernel* self, const nb::bytes& signature, const nb::bytes& source,
              const nb::bytes& language, const nb::bytes& name, std::int64_t version,
              const nb::bytes& threads) {
             const auto text = [](nb::handle bytes) { return std::string(view_of(bytes)); };
             new (self) UserKernel({text(signature), text(source), text(language), text(name),
                                    version, text(threads)});
           })
      .def_prop_ro("language", [](const UserKernel& self) { return self.definition().language; })
      .def_prop_ro("source",
                   [](const UserKernel& self) {
                     return to_python(std::string_view(self.definition().source));
                   })
      .def("operation_json",
           [](const UserKernel& self) { return operation_json(self.operation()); });
}

}  // namespace inspan
