// A healfft_points with the arrays that fill it.
#pragma once

#include <memory>

#include "support/buffer.h"

namespace healfft_test {

// Those of healfft_points_set, for tests to alter.
struct SetArguments {
  healfft_stream stream;
  healfft_points* points;
  int32_t precision;
  const void* positions;
  const void* rotations;
  healfft_call call;
};
healfft_status invoke(const SetArguments& arguments);

class PointSet {
 public:
  // Not yet filled. Takes the call's flags and placement; without a workspace, the set's memory is the library's too.
  PointSet(const healfft_plan* plan, int32_t backend, const PointList& list, const Call& call = {});

  SetArguments arguments(healfft_stream stream = nullptr) const;
  // Sets the points and waits. Throws if an input or any guard was written.
  healfft_status fill() const;
  // For the next fill: as many points, of the same precision, and with rotations if the first list had them.
  void replace(const PointList& list);

  healfft_points* get() const { return points_.get(); }
  Array& positions() { return positions_; }
  Buffer& memory() { return *memory_; }

 private:
  struct Destroy {
    void operator()(healfft_points* points) const { healfft_points_destroy(nullptr, points); }
  };

  int32_t backend_;
  PointList list_;
  Array positions_;
  Array rotations_;
  std::unique_ptr<Buffer> memory_;
  std::unique_ptr<Buffer> workspace_;
  healfft_call call_ = healfft_default_call();
  std::unique_ptr<healfft_points, Destroy> points_;
};

}  // namespace healfft_test
