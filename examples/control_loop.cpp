// A 500 Hz control loop: a small network swings a simulated pendulum upright, one row at a time.
#include <lamina/lamina.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds period{2};

/// The angle is 0 when it stands upright.
struct Pendulum {
  float angle = 1;
  float speed = 0;

  void step(float torque) {
    const float seconds = std::chrono::duration<float>{period}.count();
    speed += (9.81F * std::sin(angle) + torque) * seconds;
    angle += speed * seconds;
  }
};

/// A hand-made policy from (angle, speed) to a bounded torque. A trained one would come from load_onnx.
lamina::Model policy() {
  lamina::Model model{2};
  model.dense(2, {2.0, 0.0, 0.0, 0.5}, {}, lamina::Activation::tanh).dense(1, {-25.0, -25.0}, {});
  return model;
}

}  // namespace

int main() try {
  const lamina::Context context;
  // The idle time is well above the period, so the kernel stays from one step to the next.
  lamina::Network<float> net{context, policy(), {.resident = true, .idle_seconds = 0.05}};
  const lamina::PlanReport plan = net.plan();
  std::printf("%s: rows are %s\n", context.device().name.c_str(),
              std::string(name_of(plan.transfer)).c_str());
  for (const std::string& note : plan.notes) std::printf("  %s\n", note.c_str());

  Pendulum pendulum;
  std::array<float, 1> torque{};
  std::vector<double> microseconds(1000);
  Clock::time_point tick = Clock::now();
  for (double& taken : microseconds) {
    std::this_thread::sleep_until(tick += period);
    const Clock::time_point start = Clock::now();
    net.run(std::array{pendulum.angle, pendulum.speed}, torque);
    taken = std::chrono::duration<double, std::micro>{Clock::now() - start}.count();
    pendulum.step(torque[0]);
  }

  std::sort(microseconds.begin(), microseconds.end());
  std::printf("angle after %zu steps: %.4f\n", microseconds.size(), static_cast<double>(pendulum.angle));
  std::printf("each run: median %.1f us, slowest %.1f us\n", microseconds[microseconds.size() / 2],
              microseconds.back());
  return std::abs(pendulum.angle) < 0.01F ? 0 : 1;
} catch (const lamina::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
