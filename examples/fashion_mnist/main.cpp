// Trains 784-128-10 on Fashion-MNIST, saves it as ONNX, loads it again and scores it on the test set.
//
//   example_fashion_mnist [OUTPUT.onnx [DATA_FOLDER]]
//
// The data is Debian's package dataset-fashion-mnist.
#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <lamina/onnx.hpp>
#include <lamina/train.hpp>

namespace {

constexpr std::size_t pixels = 784;
constexpr std::size_t classes = 10;

/// The `count` bytes that follow the header of an IDX file.
std::vector<std::uint8_t> read_idx(const std::string& path, long header_bytes, std::size_t count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rb"), gzclose};
  std::vector<std::uint8_t> bytes(count);
  if (!file || gzseek(file.get(), header_bytes, SEEK_SET) < 0 ||
      gzfread(bytes.data(), 1, count, file.get()) != count)
    throw std::runtime_error("cannot read " + path + "; install dataset-fashion-mnist, or name its folder");
  return bytes;
}

struct Images {
  Images(const std::string& stem, std::size_t count)
      : values(read_idx(stem + "-images-idx3-ubyte.gz", 16, count * pixels)),
        labels(read_idx(stem + "-labels-idx1-ubyte.gz", 8, count)) {}

  std::vector<std::uint8_t> values;
  std::vector<std::uint8_t> labels;
};

/// It takes raw pixels: the scaling is a fixed part of the model, and is saved with it.
lamina::Model untrained_model() {
  lamina::Model model{pixels};
  const lamina::Value scaled = model.apply(lamina::Function::divide, {model.last(), model.constant({255})});
  const lamina::Value hidden = lamina::add_random_layer(model, scaled, 128, lamina::Activation::tanh, 1);
  return model.output("output",
                      lamina::add_random_layer(model, hidden, classes, lamina::Activation::identity, 2));
}

lamina::Model train(const lamina::Context& context, const Images& images) {
  lamina::Trainer<float> trainer{context, untrained_model(), {.loss = lamina::Loss::cross_entropy}};
  trainer.set_data(images.values, images.labels);
  const auto report = [&](const lamina::Epoch& epoch) {
    std::cout << "epoch " << epoch.number << ": loss " << epoch.loss << '\n' << std::flush;
    if (epoch.number == 8) trainer.set_optimizer(lamina::Adam{.rate = 2e-4});  // Smaller steps settle it.
    return true;
  };
  const auto start = std::chrono::steady_clock::now();
  trainer.fit(10, {.on_epoch = report});
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << "trained in " << time.count() << " s on " << context.device().name << '\n';
  return trainer.model();
}

double accuracy(const lamina::Context& context, const lamina::Model& model, const Images& images) {
  const std::size_t count = images.labels.size();
  const std::vector<float> scores =
      lamina::Network<float>{context, model, {.rows = count}}.run(images.values);
  std::size_t right = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const float* row = &scores[i * classes];
    if (std::max_element(row, row + classes) - row == images.labels[i]) ++right;
  }
  return static_cast<double>(right) / static_cast<double>(count);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "fashion_mnist.onnx";
  const std::string folder = argc > 2 ? argv[2] : "/usr/share/datasets/fashion-mnist";
  const lamina::Context context;
  lamina::save_onnx(train(context, {folder + "/train", 60'000}), path);
  const double share = accuracy(context, lamina::load_onnx(path), {folder + "/t10k", 10'000});
  std::cout << path << " labels " << 100 * share << "% of the test images right\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
