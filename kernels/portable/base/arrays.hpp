// Arrays whose precision is chosen at run time. Every index and stride counts reals.
#pragma once

#include <cstdint>

#include "kernels/portable/base/complex.hpp"
#include "kernels/portable/base/precision.hpp"

namespace healfft::core {

struct RealArray {
  void* data = nullptr;
  Precision precision = Precision::kDouble;
  bool accumulate = false;  // stores add to what is there

  HEALFFT_HD bool is_float() const { return precision == Precision::kFloat; }

  HEALFFT_HD RealArray operator+(int64_t offset) const {
    return {static_cast<char*>(data) + offset * (is_float() ? 4 : 8), precision, accumulate};
  }

  template <class T = double>
  HEALFFT_HD T load(int64_t index) const {
    return is_float() ? static_cast<T>(at<float>(index)[0]) : static_cast<T>(at<double>(index)[0]);
  }

  template <class T>
  HEALFFT_HD void store(int64_t index, T value) const {
    if (accumulate) value += load<T>(index);
    if (is_float()) {
      at<float>(index)[0] = static_cast<float>(value);
    } else {
      at<double>(index)[0] = static_cast<double>(value);
    }
  }

  template <class T = double>
  HEALFFT_HD Complex<T> load_complex(int64_t index) const {
    return is_float() ? read(at<float>(index)).template as<T>() : read(at<double>(index)).template as<T>();
  }

  template <class T>
  HEALFFT_HD void store_complex(int64_t index, Complex<T> value) const {
    if (accumulate) value = value + load_complex<T>(index);
    if (is_float()) {
      write(at<float>(index), value.template as<float>());
    } else {
      write(at<double>(index), value.template as<double>());
    }
  }

  // Lets the compiler drop the other precision's branches.
  template <class T>
  HEALFFT_HD void assume() {
    precision = kPrecisionOf<T>;
  }

  template <class T>
  HEALFFT_HD T* at(int64_t index) const {
    return static_cast<T*>(data) + index;
  }

 private:
  // A caller's complex array may be aligned only to its reals.
  template <class T>
  static HEALFFT_HD Complex<T> read(const T* reals) {
#ifdef __CUDA_ARCH__
    if (reinterpret_cast<uintptr_t>(reals) % sizeof(Complex<T>) == 0)
      return *reinterpret_cast<const Complex<T>*>(reals);
#endif
    return {reals[0], reals[1]};
  }

  template <class T>
  static HEALFFT_HD void write(T* reals, Complex<T> value) {
#ifdef __CUDA_ARCH__
    if (reinterpret_cast<uintptr_t>(reals) % sizeof(Complex<T>) == 0) {
      *reinterpret_cast<Complex<T>*>(reals) = value;
      return;
    }
#endif
    reals[0] = value.re;
    reals[1] = value.im;
  }
};

// A batch of items with `components` arrays each. A field is one component of one item.
struct Fields {
  RealArray array;
  int64_t item_stride = 0;
  int64_t component_stride = 0;
  int32_t components = 1;

  HEALFFT_HD RealArray operator[](int32_t field) const {
    return array + (field / components * item_stride + field % components * component_stride);
  }

  // Whether each field starts this many reals after the one before it.
  bool are_packed(int64_t reals) const {
    return item_stride == components * reals && (components == 1 || component_stride == reals);
  }

  HEALFFT_HD Fields from_item(int64_t item) const {
    return {array + item * item_stride, item_stride, component_stride, components};
  }

  HEALFFT_HD Fields select(int32_t first_component, int32_t count) const {
    return {array + first_component * component_stride, item_stride, component_stride, count};
  }
};

}  // namespace healfft::core
