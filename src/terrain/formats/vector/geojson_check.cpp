#include "core/fail.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "terrain/formats/crs.h"
#include "terrain/formats/vector/vector_file.h"

namespace inspan {
namespace {

/// Sees each part of the text once, and builds no tree.
class CrsCheck final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }

  bool key(string_t& name) override {
    // GDAL finds members in any case, and ends a name at a zero.
    key_ = lower_case(name.substr(0, name.find('\0')));
    return true;
  }
  bool start_object(std::size_t /*size*/) override {
    if (depth_in_crs_ > 0 || key_ == "crs") ++depth_in_crs_;
    return true;
  }
  bool end_object() override {
    if (depth_in_crs_ > 0) --depth_in_crs_;
    key_.clear();
    return true;
  }
  bool string(string_t& text) override {
    const std::string word = lower_case(text);
    const bool is_harmless =
        key_ == "type" ? word == "name" || word == "epsg" || word == "ogc" : is_crs_code(text);
    if (depth_in_crs_ == 0 || is_harmless) return true;
    fail(ErrorCode::bad_input,
         "its crs must be named by a code such as EPSG:32632, as no link is followed; it has {}",
         quote(text));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    fail(ErrorCode::bad_input, "it is no GeoJSON: {}", json_error_cause(error));
  }

 private:
  std::string key_;
  std::size_t depth_in_crs_ = 0;
};

}  // namespace

void check_geojson(std::string_view text) {
  CrsCheck check;
  Json::sax_parse(text, &check);
}

}  // namespace inspan
