// The console's own files.

#include <algorithm>

#include "service/routes/routes.h"

namespace inspan {
namespace {

struct ConsoleFile {
  std::string_view path;
  std::string_view text;
};

// clang-format off
constexpr ConsoleFile kConsoleFiles[] = {
    {"/",
#include "service/console/index.html.inc"
    }, {"/console.css",
#include "service/console/console.css.inc"
    }, {"/console.js",
#include "service/console/console.js.inc"
    }, {"/dom.js",
#include "service/console/dom.js.inc"
    }, {"/downloads.js",
#include "service/console/downloads.js.inc"
    }, {"/file_field.js",
#include "service/console/file_field.js.inc"
    }, {"/form.js",
#include "service/console/form.js.inc"
    }, {"/job_list.js",
#include "service/console/job_list.js.inc"
    }, {"/load.js",
#include "service/console/load.js.inc"
    }, {"/outcome.js",
#include "service/console/outcome.js.inc"
    }, {"/results.js",
#include "service/console/results.js.inc"
    }, {"/runs.js",
#include "service/console/runs.js.inc"
    }, {"/server.js",
#include "service/console/server.js.inc"
    }, {"/tables.js",
#include "service/console/tables.js.inc"
    }};
// clang-format on

HttpResponse show_console(Service& /*service*/, const HttpRequest& request) {
  const std::string& path = request.path;
  const Pieces text = {{std::ranges::find(kConsoleFiles, path, &ConsoleFile::path)->text, nullptr}};
  if (path.ends_with(".css")) return {200, {"text/css; charset=utf-8", text}};
  if (path.ends_with(".js")) return {200, {"text/javascript; charset=utf-8", text}};
  return {200,
          {"text/html; charset=utf-8", text},
          {{"Content-Security-Policy",
            "default-src 'self'; img-src 'self' data: blob:; media-src blob:; base-uri "
            "'none'; form-action 'none'; frame-ancestors 'none'"}}};
}

}  // namespace

std::vector<Route> console_routes() {
  std::vector<Route> routes;
  for (const ConsoleFile& file : kConsoleFiles)
    routes.push_back({"GET", file.path, Route::Kind::open, show_console});
  return routes;
}

}  // namespace inspan
