#include "core/fail.h"
#include "io/json.h"
#include "service/routes/routes.h"

namespace inspan {
namespace {

/// Without its closing brace.
std::string job_opening(const Service& service, const JobRecord& job) {
  std::string json = fmt::format(
      R"({{"id":"{}","operation":{},"state":"{}","progress":{},"stage":{},"priority":{})", job.id,
      json_string(job.operation), job.state, job.progress, json_string(job.stage), job.priority);
  json += fmt::format(R"(,"input":{}{})", json_string(job.input), place_json(job));
  const double expires = job.finished > 0 ? job.finished + service.settings.expiry_seconds : 0;
  for (const auto& [name, time] : {std::pair("created", job.created),
                                   {"deadline", job.deadline},
                                   {"started", job.started},
                                   {"finished", job.finished},
                                   {"expires", expires}}) {
    if (time > 0) json += fmt::format(R"(,"{}":{:.6f})", name, time);
  }
  if (job.state == "failed")
    json += fmt::format(R"(,"error":{},"code":"{}")", json_string(job.error), job.error_code);
  return json;
}

bool flag_argument(const HttpRequest& request, const std::string& name) {
  return std::get<bool>(
      Parameter{.name = name, .help = {}}.parse(request.argument(name).value_or("false")));
}

JobRecord named_job(Service& service, const HttpRequest& request) {
  return service.jobs.find(request.client, request.captures[0])->record();
}

void screen_job(Service& service, const HttpRequest& request) {
  screen_form(service, request);
  // One that is sent again gives the earlier job, and needs no room.
  if (!request.header("idempotency-key").empty()) return;
  DiskBudget::Claim(service.disk, request.client)
      .resize(parse_number<std::size_t>(request.header("content-length")).value_or(0));
}

HttpResponse submit(Service& service, const HttpRequest& request) {
  constexpr std::size_t kLongestKey = 255;
  const std::string key(request.header("idempotency-key"));
  if (key.size() > kLongestKey)
    fail(ErrorCode::invalid_argument, "an idempotency key has at most {} bytes", kLongestKey);
  const JobRecord job =
      service.jobs.submit(request.client, worker_request_of_form(service, request), key);
  // Its key may have gone while its input was being written.
  if (service.access.is_removed(request.client)) service.jobs.cancel(request.client, job.id, true);
  HttpResponse response = json_response(job_opening(service, job) + "}", 202);
  response.headers.emplace_back("Location", "/v1/jobs/" + job.id);
  return response;
}

HttpResponse list_jobs(Service& service, const HttpRequest& request) {
  const auto most = static_cast<std::size_t>(number_argument(request, "limit", 100, 1, 10'000));
  const auto skipped = static_cast<std::size_t>(number_argument(request, "offset", 0, 0, 1e15));
  std::vector<std::string> described;
  for (const JobRecord& job : service.jobs.list(request.client, most, skipped))
    described.push_back(job_opening(service, job) + "}");
  return json_response(fmt::format(R"({{"jobs":[{}]}})", join(described, ",")));
}

HttpResponse show_job(Service& service, const HttpRequest& request) {
  const JobRecord job = named_job(service, request);
  const bool has_json = job.state == "done" && job.media_type == Content().type;
  const Bytes result = has_json ? service.jobs.result_of(job).pieces[0] : Bytes("null");
  return {.content = {.pieces = {job_opening(service, job) + R"(,"result":)", result, "}"}}};
}

HttpResponse result(Service& service, const HttpRequest& request) {
  return {.content = service.jobs.result_of(named_job(service, request))};
}

HttpResponse follow(Service& service, const HttpRequest& request) {
  const auto after = static_cast<std::size_t>(number_argument(request, "after", 0, 0, 1e15));
  return {.content = {"application/x-ndjson"},
          .stream = LiveJob::follow(service.jobs.find(request.client, request.captures[0]), after,
                                    flag_argument(request, "attached"))};
}

HttpResponse cancel(Service& service, const HttpRequest& request) {
  return json_response(job_opening(service, service.jobs.cancel(request.client, request.captures[0],
                                                                flag_argument(request, "forget"))) +
                       "}");
}

}  // namespace

std::vector<Route> job_routes() {
  constexpr Route::Kind kSlow = Route::Kind::slow;
  return {{"GET", "/v1/jobs", kSlow, list_jobs},
          {"POST", "/v1/jobs/{name}", kSlow, submit, nullptr, screen_job},
          {"GET", "/v1/jobs/{id}", kSlow, show_job},
          {"DELETE", "/v1/jobs/{id}", kSlow, cancel},
          {"GET", "/v1/jobs/{id}/result", kSlow, result},
          {"GET", "/v1/jobs/{id}/events", kSlow, follow}};
}

}  // namespace inspan
