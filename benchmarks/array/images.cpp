// The total intensity of each image, and a classifier from pixels to labels.
#include <algorithm>
#include <cstdint>
#include <numeric>

#include "array/job.hpp"

namespace lamina::bench {
namespace {

template <class Pixel>
std::vector<Pixel> random_pixels(std::size_t count) {
  const std::vector<std::int8_t> bytes = noise<std::int8_t>(count, 3, 127);
  std::vector<Pixel> pixels(count);
  std::transform(bytes.begin(), bytes.end(), pixels.begin(),
                 [](int byte) { return static_cast<Pixel>(byte + 128); });
  return pixels;
}

template <class Pixel>
struct Totals {
  static constexpr std::size_t width = std::size_t{300} * 300;
  static constexpr double tolerance = 0;

  explicit Totals(std::size_t images) : pixels(random_pixels<Pixel>(images * width)), totals(images) {}

  [[nodiscard]] std::uint64_t total(std::size_t image) const {
    const Pixel* first = pixels.data() + image * width;
    return std::accumulate(first, first + width, std::uint64_t{0});
  }

  void loop() {
    for (std::size_t image = 0; image < totals.size(); ++image) totals[image] = total(image);
  }

  [[nodiscard]] double error() const {
    return sampled_error(totals, [this](std::size_t image) { return total(image); });
  }

  struct OnDevice {
    Totals& host;
    Array<Pixel> pixels{context(), Shape{host.totals.size(), width}};
    Array<std::uint64_t> totals{context(), Shape{host.totals.size()}};

    void upload() { pixels.write(host.pixels); }
    void compute() { totals = row_sum(pixels); }
    void download() const { totals.read(host.totals); }
  };

  std::vector<Pixel> pixels;
  std::vector<std::uint64_t> totals;
};

struct Classifier {
  static constexpr std::size_t width = std::size_t{28} * 28;
  static constexpr std::size_t classes = 10;
  static constexpr double tolerance = test::tolerance<float>;

  explicit Classifier(std::size_t images)
      : pixels(random_pixels<std::uint8_t>(images * width)), labels(images) {}

  [[nodiscard]] std::vector<float> scaled(std::size_t image) const {
    std::vector<float> x(width);
    for (std::size_t i = 0; i < width; ++i) x[i] = static_cast<float>(pixels[image * width + i]) / 255;
    return x;
  }

  static std::vector<float> through(const Layer& layer, const std::vector<float>& x) {
    std::vector<float> y(layer.outputs);
    for (std::size_t i = 0; i < y.size(); ++i) {
      const float* weights = floats_of(layer.weights) + i * x.size();
      y[i] = std::max(0.0F, std::inner_product(x.begin(), x.end(), weights, floats_of(layer.bias)[i]));
    }
    return y;
  }

  void loop() {
    for (std::size_t image = 0; image < labels.size(); ++image) {
      std::vector<float> x = scaled(image);
      for (const Layer& layer : net.layers) x = through(layer, x);
      labels[image] = static_cast<std::uint8_t>(std::max_element(x.begin(), x.end()) - x.begin());
    }
  }

  /// How far the chosen classes' right scores fall short of the best, so that a near tie may go either way.
  [[nodiscard]] double error() const {
    double worst = 0;
    for (std::size_t image = 0; image < labels.size(); image += labels.size() / 100 + 1) {
      const std::vector<double> scores = reference(net.model, scaled(image));
      worst = std::max(worst, *std::max_element(scores.begin(), scores.end()) - scores.at(labels[image]));
    }
    return worst;
  }

  struct OnDevice {
    Classifier& host;
    Network<float> net{context(), host.net.model};
    Array<std::uint8_t> pixels{context(), Shape{host.labels.size(), width}};
    Array<float> x{context(), pixels.shape()};
    Array<float> scores{context(), Shape{pixels.rows(), classes}};
    Array<std::uint8_t> labels{context(), Shape{pixels.rows()}};

    void upload() { pixels.write(host.pixels); }
    void compute() {
      x = pixels / 255.0F;
      net.submit(x, scores);
      labels = row_argmax(scores);
    }
    void download() const { labels.read(host.labels); }
  };

  const Workload& net = workload({"classifier", {width, 128, classes}, Activation::relu});
  std::vector<std::uint8_t> pixels;
  std::vector<std::uint8_t> labels;
};

const Cases image_cases{[] {
  for (const std::size_t images : {1U, 160U, 1000U}) {
    add_job<Totals<std::uint32_t>>("totals_uint32", images);
    add_job<Totals<std::uint8_t>>("totals_uint8", images);
  }
  for (const std::size_t images : {1U, 10U, 100U, 10'000U}) add_job<Classifier>("classify", images);
}};

}  // namespace
}  // namespace lamina::bench
