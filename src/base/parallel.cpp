#include "envpack/base/parallel.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "envpack/base/signals.hpp"

namespace envpack {

void parallel_for(std::size_t count, unsigned threads, const Task& task) {
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
  const auto work = [&](unsigned worker) {
    try {
      for (auto item = next++; item < count; item = next++) {
        throw_if_interrupted();
        task(item, worker);
      }
    } catch (...) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < threads && i < count; ++i) helpers.emplace_back(work, i);
    work(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_in_order(std::size_t count, unsigned threads, const Task& produce,
                       const std::function<void(std::size_t)>& consume) {
  std::mutex mutex;
  std::condition_variable advanced;
  std::vector<bool> ready(count);
  std::size_t consumed = 0;
  bool consuming = false;
  bool failed = false;

  const auto step = [&](std::size_t item, unsigned worker) {
    std::unique_lock lock(mutex);
    advanced.wait(lock, [&] { return failed || item < consumed + window_for(threads); });
    if (failed) return;
    lock.unlock();
    produce(item, worker);
    lock.lock();
    ready[item] = true;
    // No thread is set aside for output: whoever completes the oldest item drains the queue.
    if (consuming) return;
    consuming = true;
    while (consumed < count && ready[consumed]) {
      const auto oldest = consumed;
      lock.unlock();
      consume(oldest);
      lock.lock();
      ++consumed;
      advanced.notify_all();
    }
    consuming = false;
  };
  // An item is claimed inside the try block, so nobody waits for one whose task was interrupted.
  std::atomic<std::size_t> next = 0;
  parallel_for(count, threads, [&](std::size_t, unsigned worker) {
    try {
      step(next++, worker);
    } catch (...) {
      const std::lock_guard lock(mutex);
      failed = true;
      advanced.notify_all();
      throw;
    }
  });
}

}  // namespace envpack
