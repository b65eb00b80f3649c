#include "core/fail.h"
#include "io/npy.h"
#include "remote/answer.h"
#include "service/routes/routes.h"

namespace inspan {
namespace {

/// What a form may have besides its file.
constexpr std::size_t kBytesAroundFile = 16384;

void screen_upload(Service& service, const HttpRequest& request) {
  const std::size_t stated =
      parse_number<std::size_t>(request.header("content-length")).value_or(0);
  service.arrays.require_room(request.client, stated - std::min(stated, kBytesAroundFile));
}

HttpResponse upload(Service& service, const HttpRequest& request) {
  const double seconds =
      number_argument(request, "ttl", ArrayStore::kUsualSeconds, 0.001, 7 * 86400);
  FormPart kept{"", request.body};
  if (lower_case(request.header("content-type")).starts_with(kFormType)) {
    const Form form = parse_form(request.header("content-type"), request.body);
    // A larger form would stay in memory whole, though only the file is counted.
    if (form.size() != 1 ||
        request.body.view.size() > size_of(form[0].pieces()) + kBytesAroundFile) {
      fail(ErrorCode::invalid_argument, "the form must hold one file and nothing else");
    }
    kept = form[0];
  }
  if (kept.content.view.empty() && !kept.is_array())
    fail(ErrorCode::bad_input, "the body is empty; send a .npy file");
  if (!kept.is_array() &&
      (kept.content.view.starts_with(kNpyMagic) || request.header("content-type") == kNpyType)) {
    kept = FormPart::of_npy("the body", kept.content);
  }
  kept.name = random_hex(24);
  kept.file_name = kept.file_name.value_or("");
  request.memory->resize(0);  // It is about to count as kept.
  service.arrays.add(request.client, {kept}, seconds);
  HttpResponse response = json_response(handle_json(kept.name, kept), 201);
  response.headers.emplace_back("Location", "/v1/arrays/" + kept.name);
  return response;
}

HttpResponse list_arrays(Service& service, const HttpRequest& request) {
  return json_response(service.arrays.list_json(request.client));
}

HttpResponse download(Service& service, const HttpRequest& request) {
  const FormPart kept = service.arrays.use(request.client, request.captures[0]);
  return {.content = {std::string(kept.is_array() ? kNpyType : "application/octet-stream"),
                      kept.pieces()},
          .is_kept = true};
}

HttpResponse remove_array(Service& service, const HttpRequest& request) {
  service.arrays.remove(request.client, request.captures[0]);
  return json_response("{}");
}

}  // namespace

std::vector<Route> array_routes() {
  return {{"POST", "/v1/arrays", Route::Kind::quick, upload, nullptr, screen_upload},
          {"GET", "/v1/arrays", Route::Kind::quick, list_arrays},
          {"GET", "/v1/arrays/{id}", Route::Kind::quick, download},
          {"DELETE", "/v1/arrays/{id}", Route::Kind::slow, remove_array}};
}

}  // namespace inspan
