#include <algorithm>

#include "core/fail.h"
#include "core/text_decoder.h"
#include "io/json.h"
#include "ops/catalog.h"
#include "service/routes/routes.h"

namespace inspan {
namespace {

void require_enabled(Service& service, const HttpRequest& /*request*/) {
  if (!service.settings.has_kernels)
    fail(ErrorCode::forbidden,
         "this server takes no kernels; its operator can allow them with --kernels");
}

KernelDefinition definition_in(const HttpRequest& request) {
  if (request.body.view.size() > 4 * UserKernel::kLongestSource) {
    fail(ErrorCode::too_large, "a kernel's source may have {} MiB",
         UserKernel::kLongestSource / kMebibyte);
  }
  if (!lower_case(request.header("content-type")).starts_with(kFormType))
    return kernel_from_json(request.body.view);
  std::vector<std::string> members;
  for (const FormPart& part : parse_form(request.header("content-type"), request.body)) {
    TextDecoder decoder;
    members.push_back(json_string(part.name) + ":" +
                      json_string(decoder.decode(part.content.view)));
  }
  return kernel_from_json("{" + join(members, ",") + "}");
}

void add(Service& service, const ExchangePtr& exchange) {
  KernelDefinition definition = definition_in(exchange->request);
  const std::int64_t version = std::exchange(definition.version, 1);
  const auto kernel = std::make_shared<const UserKernel>(std::move(definition));
  const std::string& name = kernel->definition().name;
  if (std::ranges::count(operations(), name, &Operation::name) > 0)
    fail(ErrorCode::conflict, "{} is built in; choose another name", name);
  run_for(
      service, exchange,
      {.kind = WorkerRequest::Kind::check_kernel, .operation_name = name, .kernel = kernel},
      [&service, kernel, version, client = exchange->request.client](const Content& /*nothing*/) {
        KernelDefinition checked = kernel->definition();
        checked.version = version;
        const auto [stored, is_new] = service.kernels.add(client, std::move(checked));
        return json_response(kernel_json(stored->definition()), is_new ? 201 : 200);
      });
}

HttpResponse list_kernels(Service& service, const HttpRequest& request) {
  std::vector<std::string> described;
  for (const auto& kernel : service.kernels.list(request.client))
    described.push_back(kernel_json(kernel->definition()));
  return json_response(fmt::format(R"({{"enabled":{},"kernels":[{}]}})",
                                   service.settings.has_kernels, join(described, ",")));
}

HttpResponse show_kernel(Service& service, const HttpRequest& request) {
  const auto kernel = service.kernels.find(request.client, request.captures[0]);
  if (kernel == nullptr)
    fail(ErrorCode::not_found, "there is no kernel {}", quote(request.captures[0]));
  return json_response(kernel_json(kernel->definition()));
}

HttpResponse remove_kernel(Service& service, const HttpRequest& request) {
  service.kernels.remove(request.client, request.captures[0]);
  return json_response("{}");
}

}  // namespace

std::vector<Route> kernel_routes() {
  constexpr Route::Kind kSlow = Route::Kind::slow;
  return {{"POST", "/v1/kernels", kSlow, nullptr, add, require_enabled},
          {"GET", "/v1/kernels", kSlow, list_kernels},
          {"GET", "/v1/kernels/{name}", kSlow, show_kernel},
          {"DELETE", "/v1/kernels/{name}", kSlow, remove_kernel, nullptr, require_enabled}};
}

}  // namespace inspan
