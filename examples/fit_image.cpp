// Fits a picture with a hash grid and a small network.
//
//   example_fit_image RESULT.ppm [PICTURE.ppm]
//
// Pictures are binary PPM or PGM files of 8 bits, as from `convert photo.jpg photo.ppm`. Without one, it
// draws its own.
#include <lamina/train.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Picture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t channels = 0;
  /// From 0 to 1, as [row][column][channel].
  std::vector<float> colours = {};

  /// The centre of each pixel.
  [[nodiscard]] std::vector<float> positions() const {
    const auto side = static_cast<float>(std::max(width, height));
    std::vector<float> all;
    for (std::size_t y = 0; y < height; ++y) {
      for (std::size_t x = 0; x < width; ++x)
        all.insert(all.end(), {(static_cast<float>(x) + 0.5F) / side, (static_cast<float>(y) + 0.5F) / side});
    }
    return all;
  }
};

Picture read_picture(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  const auto number = [&] {
    while ((file >> std::ws).peek() == '#') file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    std::size_t value = 0;
    file >> value;
    return value;
  };
  std::string kind;
  file >> kind;
  Picture picture{number(), number(), kind == "P6" ? 3U : 1U};
  const auto fits = [](std::size_t side) { return side > 0 && side <= 16384; };
  if ((kind != "P5" && kind != "P6") || number() != 255 || !fits(picture.width) || !fits(picture.height))
    throw std::runtime_error("cannot read " + path +
                             "; pass a binary PPM or PGM file of 8 bits, up to 16384 pixels a side");
  file.ignore();
  const std::size_t count = picture.width * picture.height * picture.channels;
  for (char byte = 0; picture.colours.size() < count && file.get(byte);)
    picture.colours.push_back(static_cast<float>(static_cast<unsigned char>(byte)) / 255);
  if (picture.colours.size() < count) throw std::runtime_error(path + " ends before its last pixel");
  return picture;
}

void write_picture(const Picture& picture, const std::string& path) {
  std::ofstream file{path, std::ios::binary};
  file << (picture.channels == 3 ? "P6\n" : "P5\n") << picture.width << ' ' << picture.height << "\n255\n";
  for (const float colour : picture.colours) file.put(static_cast<char>(std::lround(255 * colour)));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

/// A Julia set, which has detail at every scale.
Picture draw_picture(std::size_t side) {
  Picture picture{side, side, 3};
  const std::vector<float> positions = picture.positions();
  for (std::size_t i = 0; i < positions.size(); i += 2) {
    std::complex<double> z{3 * positions[i] - 1.5, 3 * positions[i + 1] - 1.5};
    double steps = 0;
    for (; steps < 60 && std::norm(z) < 256; ++steps) z = z * z + std::complex{-0.8, 0.156};
    steps -= std::norm(z) < 256 ? 0 : std::log2(std::log(std::norm(z)));
    for (const double phase : {3.0, 3.6, 4.2})
      picture.colours.push_back(static_cast<float>(0.5 + 0.5 * std::cos(0.15 * steps + phase)));
  }
  return picture;
}

lamina::Model field(std::size_t channels) {
  using lamina::Activation;
  lamina::Model model{2};
  lamina::Value x = lamina::add_hash_grid(model, model.last());
  x = lamina::add_random_layer(model, x, 64, Activation::relu, 1);
  x = lamina::add_random_layer(model, x, 64, Activation::relu, 2);
  return model.output("output", lamina::add_random_layer(model, x, channels, Activation::identity, 3));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2 && count != 3) throw std::runtime_error("usage: example_fit_image RESULT.ppm [PICTURE.ppm]");
  const lamina::Context context;
  const bool is_gpu = context.device().kind == lamina::DeviceKind::gpu;
  const Picture picture = count == 3 ? read_picture(arguments[2]) : draw_picture(is_gpu ? 1024 : 256);
  const std::vector<float> positions = picture.positions();

  const std::size_t pixels = picture.width * picture.height;
  const std::size_t batch = std::min<std::size_t>(pixels, is_gpu ? 1U << 18U : 1U << 12U);
  lamina::Adam adam{.rate = 0.01, .beta2 = 0.99, .epsilon = 1e-15};
  lamina::AnyTrainer trainer{context,
                             field(picture.channels),
                             is_gpu ? lamina::ElementType::float16 : lamina::ElementType::float32,
                             {.optimizer = adam, .batch_rows = batch}};
  trainer.set_data(positions, picture.colours);
  const std::size_t epoch_steps = (pixels + batch - 1) / batch;
  const std::size_t epochs = std::max<std::size_t>(1, (is_gpu ? 2000 : 200) / epoch_steps);
  const auto start = std::chrono::steady_clock::now();
  trainer.fit(epochs - epochs / 5);
  adam.rate /= 10;  // At the first rate the loss keeps jumping, and the last step may be a bad one.
  trainer.set_optimizer(adam);
  trainer.fit(epochs / 5);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  Picture result = picture;
  result.colours = lamina::Network<float>{context, trainer.model(), {.rows = pixels}}.run(positions);
  double squares = 0;
  for (std::size_t i = 0; i < result.colours.size(); ++i) {
    result.colours[i] = std::clamp(result.colours[i], 0.0F, 1.0F);
    squares += std::pow(result.colours[i] - picture.colours[i], 2);
  }
  write_picture(result, arguments[1]);
  std::printf("%zu steps of %zu pixels in %.2f s on %s: PSNR %.1f dB\n", epochs * epoch_steps, batch,
              time.count(), context.device().name.c_str(),
              -10 * std::log10(squares / static_cast<double>(result.colours.size())));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
