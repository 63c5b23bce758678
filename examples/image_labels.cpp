// From pixels to labels with one upload and one download: scale, network and argmax all stay on the device.
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <vector>

#include <lamina/lamina.hpp>

namespace {

constexpr std::size_t side = 28;
constexpr std::size_t pixel_count = side * side;
constexpr std::size_t classes = 4;

std::size_t quadrant_of(std::size_t pixel) {
  return pixel / side / (side / 2) * 2 + pixel % side / (side / 2);
}

/// Scores each quadrant by its brightness. A trained model would come from lamina::load_onnx.
lamina::Model brightest_quadrant() {
  std::vector<float> weights(classes * pixel_count);
  for (std::size_t pixel = 0; pixel < pixel_count; ++pixel)
    weights[quadrant_of(pixel) * pixel_count + pixel] = 1;
  lamina::Model model{pixel_count};
  model.dense(classes, weights, {}, lamina::Activation::softmax);
  return model;
}

/// Image i is brightest in quadrant i % 4.
std::vector<std::uint8_t> draw_images(std::size_t count) {
  std::vector<std::uint8_t> pixels(count * pixel_count);
  for (std::size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = quadrant_of(i % pixel_count) == i / pixel_count % classes ? 200 : 30;
  return pixels;
}

}  // namespace

int main() {
  const lamina::Context context;
  lamina::Network<float> net{context, brightest_quadrant()};

  const lamina::Array<std::uint8_t> images{context, draw_images(1000), pixel_count};  // the upload
  const lamina::Array<float> scaled = images / 255.0F;
  lamina::Array<float> scores{context, lamina::Shape{images.rows(), classes}};
  net.submit(scaled, scores);
  const std::vector<std::int64_t> labels = row_argmax(scores).to_vector();  // the download

  std::size_t right = 0;
  for (std::size_t i = 0; i < labels.size(); ++i)
    right += labels[i] == static_cast<std::int64_t>(i % classes) ? 1U : 0U;
  std::cout << right << " of " << labels.size() << " labels are right on " << context.device().name << '\n';
  return right == labels.size() ? 0 : 1;
}
