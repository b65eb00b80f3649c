#include "ops/plates/text_recogniser.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::size_t kFirstLetter = 10;
/// Each digit, and the letter that looks like it.
constexpr std::array<std::pair<std::size_t, std::size_t>, 2> kTwins = {
    {{0, kPlateSigns.find('O')}, {1, kPlateSigns.find('I')}}};

}  // namespace

Transcription::Transcription(std::vector<Step> steps) : steps_(std::move(steps)) {
  std::size_t before = SIZE_MAX;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    const Probabilities& signs = steps_[at].signs;
    const auto best = static_cast<std::size_t>(std::ranges::max_element(signs) - signs.begin());
    const bool is_blank = signs.at(best) <= steps_[at].blank;
    if (!is_blank && best != before) {
      text_ += kPlateSigns[best];
      peaks_.push_back(at);
    } else if (!is_blank && signs.at(best) > steps_[peaks_.back()].signs.at(best)) {
      peaks_.back() = at;
    }
    before = is_blank ? SIZE_MAX : best;
  }
}

PlateReading Transcription::reading() const {
  PlateReading reading;
  for (std::size_t at = 0; at < peaks_.size(); ++at) {
    const Step& step = steps_[peaks_[at]];
    const auto is_letter = [&](std::size_t place) {
      return place < text_.size() && text_[place] > '9';
    };
    const float needed = is_letter(at - 1) || is_letter(at + 1) ? 0.5F : 0.95F;
    Probabilities& signs = reading.emplace_back(step.signs);
    for (const auto& [digit, letter] : kTwins) {
      if (step.is_letter > needed * (step.signs[0] + step.signs[1]))
        std::swap(signs.at(digit), signs.at(letter));
    }
  }
  return reading;
}

std::size_t Transcription::small_letters() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(peaks_, [&](std::size_t at) { return steps_[at].small > 0.5F; }));
}

double Transcription::chance_of(std::string_view text) const {
  // The states are the characters, with a blank before, between and after them.
  std::vector<double> chances(2 * text.size() + 1);
  chances[0] = 1;
  for (const Step& step : steps_) {
    for (std::size_t state = chances.size(); state-- > 0;) {
      const bool is_sign = state % 2 == 1;
      const bool may_skip = is_sign && state > 1 && text[state / 2] != text[state / 2 - 1];
      const double reached = chances[state] + (state > 0 ? chances[state - 1] : 0) +
                             (may_skip ? chances[state - 2] : 0);
      chances[state] =
          reached * (is_sign ? step.signs.at(kPlateSigns.find(text[state / 2])) : step.blank);
    }
  }
  return chances.back() + (text.empty() ? 0 : chances[chances.size() - 2]);
}

TextRecogniser::TextRecogniser(std::shared_ptr<Network> network) : network_(std::move(network)) {
  const std::string listed = network_->session().metadata("character").value_or("");
  const std::vector<std::string_view> characters = split(listed, '\n');
  const auto class_of = [&](char sign) {
    const auto found = std::ranges::find(characters, std::string_view(&sign, 1));
    if (found == characters.end())
      fail(ErrorCode::bad_input,
           "{} does not list its characters; inspan models get plates downloads one that does",
           network_->name());
    return static_cast<std::size_t>(found - characters.begin()) + 1;  // The first is the blank.
  };
  for (std::size_t sign = 0; sign < kPlateSigns.size(); ++sign)
    classes_.at(sign) = {class_of(kPlateSigns[sign]),
                         class_of(static_cast<char>(std::tolower(kPlateSigns[sign])))};
}

Transcription TextRecogniser::read(const Array& image8, Point centre, Point width, Point height,
                                   double stretch, Job& job) const {
  constexpr int kHeight = 48;
  constexpr int kStepWidth = 8;
  const double natural = kHeight * stretch * length_of(width) / length_of(height) / kStepWidth;
  const Size size{kStepWidth * static_cast<int>(std::lround(std::clamp(natural, 8.0, 32.0))),
                  kHeight};
  const Array output =
      network_->run(tensor_of(image8, ImageView::around(centre, width, height, size), kPpOcrPixels),
                    network_->session().output_names(), job)[0];
  const auto highest = [](const std::array<std::size_t, 2>& pair) {
    return std::max(pair[0], pair[1]);
  };
  if (output.ndim() != 3 || output.shape()[0] != 1 ||
      output.shape()[2] <= highest(std::ranges::max(classes_, {}, highest)))
    fail(ErrorCode::bad_input, "{} is not PP-OCR's recogniser", network_->name());

  std::vector<Transcription::Step> steps(output.shape()[1]);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const auto chances = output.values<float>().subspan(at * output.shape()[2]);
    Transcription::Step& step = steps[at];
    for (std::size_t sign = 0; sign < kPlateSigns.size(); ++sign) {
      const float small = sign < kFirstLetter ? 0 : chances[classes_.at(sign)[1]];
      step.signs.at(sign) = chances[classes_.at(sign)[0]] + small;
      step.small += small;
    }
    for (const auto& [digit, letter] : kTwins) {
      step.is_letter += step.signs.at(letter);
      step.signs.at(digit) += std::exchange(step.signs.at(letter), 0);
    }
    step.blank = std::max(0.0F, 1 - std::reduce(step.signs.begin(), step.signs.end()));
  }
  return Transcription(std::move(steps));
}

}  // namespace inspan
