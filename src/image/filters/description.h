#pragma once

#include "image/kinds.h"
#include "image/pixels.h"
#include "inspan/stages.h"
#include "schema/description.h"

namespace inspan {

/// For an operation that turns an image into an image.
template <class Parameters, class Outputs = ImageResult>
class FilterDescription : public Description<Parameters, Outputs> {
 protected:
  using Body = typename Description<Parameters, Outputs>::Body;

  FilterDescription(const char* name, const char* summary, Body body, const char* gives)
      : Description<Parameters, Outputs>(name, summary, body) {
    this->input("image", kImage, kImageFormats);
    this->template output<Array>(&Outputs::image, {"image", kImage, gives});
    this->template output_on_request<Array>(&Parameters::picture, &Outputs::picture,
                                            {"picture", kImage, "The same image"});
    this->limits({kImageLimit});
    this->example({{"image", "@photo.jpg"}});
  }
  ~FilterDescription() = default;
};

inline ImageResult filter_result(const Array& image, bool is_drawn) {
  return {{}, image, is_drawn ? image : Array()};
}

}  // namespace inspan
