// Cuts and changes the bytes of good files. Under the sanitizers this finds stray accesses.

#include <gtest/gtest.h>

#include <random>

#include "draw/canvas.h"
#include "image/formats/files.h"
#include "inspan/error.h"
#include "ops/hough/samples.h"
#include "remote/form.h"

namespace inspan {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto changes = 1 + random() % 3; changes > 0; --changes) {
    // Headers are at the start, or in a TIFF at the end.
    const std::size_t offset =
        random() % std::min<std::size_t>(bytes.size(), random() % 2 == 0 ? 200 : 100000);
    bytes[random() % 3 == 0 ? bytes.size() - 1 - offset : offset] =
        static_cast<char>(random() % 3 == 0 ? random() % 10 : random());
  }
  return bytes;
}

/// False if it was refused, which must be as the caller's fault.
bool is_read(const std::string& file) {
  Job job;
  try {
    load_image(file, "file", job);
    return true;
  } catch (const Error& error) {
    EXPECT_TRUE(is_callers_fault(error.code())) << error.what();
    return false;
  }
}

TEST(Damage, NeverCrashesAnImageReader) {
  const Array grey = speckles(20, 12, 0.3, 1);
  std::mt19937 random(1);
  for (const Array& image : {grey, Canvas(grey).finish()}) {
    for (const char* extension : {".png", ".jpg", ".tif", ".bmp", ".pnm", ".npy"}) {
      SCOPED_TRACE(extension);
      const std::string file = encode_image(image, extension);
      EXPECT_TRUE(is_read(file));
      // A JPEG may lack its end marker, and a TIFF its link to a next image.
      for (std::size_t size = 0; size + 4 < file.size(); ++size) {
        EXPECT_FALSE(is_read(file.substr(0, size))) << size;
      }
      for (int round = 0; round < 400; ++round) is_read(mutated(file, random));
    }
  }
}

TEST(Damage, NeverCrashesTheFormReader) {
  const std::string type = R"(multipart/form-data; charset=utf-8; boundary="a;b")";
  const std::string form =
      "preamble\r\n--a;b\r\nContent-Type: x\r\ncontent-disposition: form-data; "
      "filename=\"n\\\";name=z\"; name=image\r\n"
      "\r\n\r\n--a\r\n\r\n--a;b\r\nContent-Disposition: form-data; name=\"rho\"\r\n\r\n\r\n--a;b--";
  const std::vector<FormPart> parts = parse_form(type, form);
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[0].name, "image");
  EXPECT_EQ(parts[0].file_name, "n\";name=z");
  EXPECT_EQ(parts[0].content.view, "\r\n--a\r\n");
  EXPECT_EQ(parts[1].content.view, "");

  for (std::size_t size = 0; size < form.size(); ++size) {
    EXPECT_THROW(parse_form(type, form.substr(0, size)), Error);
  }
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    try {
      parse_form(round % 4 == 0 ? mutated(type, random) : type, mutated(form, random));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::invalid_argument);
    }
  }
}

}  // namespace
}  // namespace inspan
